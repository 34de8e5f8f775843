"""How the models' default settings are chosen, without any year that the studies test.

Study B's models: blocked hindcasts of the observed PDO that end in 1981. Study A tests every year, so its
ensemble is chosen on simulated oceans. The score is the mean `msss` over both protocols.

    python benchmarks/choose_defaults.py [model ...]
"""

import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from sklearn.model_selection import ParameterGrid
from sklearn.svm import SVR
from xgboost import XGBRegressor

from sstcast.climate.regions import INDO_PACIFIC
from sstcast.data.datasets import pdo, pdo_cells, wpshrl
from sstcast.data.observed import Observed
from sstcast.data.simulated import SimulatedOcean
from sstcast.data.task import Task
from sstcast.extractors import Eofs, Extractor, Lags, Zones
from sstcast.hindcast.loop import Plan, plan
from sstcast.hindcast.protocols import Paper, Strict
from sstcast.hindcast.splits import Blocked
from sstcast.models.base import Model
from sstcast.models.estimator import Estimator
from sstcast.models.nets.net import Net

# Sizes and penalties are chosen for the papers' plain networks. choose_start.py then tries a linear start on them.
PLAIN = partial(Net, linear_start=False)
NET_GRID = [
    {"hidden": [8, 16, 32], "weight_decay": [0.03, 0.1, 0.3], "seeds": [blocks], "blocks": [blocks]}
    for blocks in (5, 10)
]
SEARCHES: dict[str, tuple[Callable[..., Model], object]] = {
    "ann": (partial(PLAIN, "mlp"), NET_GRID),
    "cnn": (partial(PLAIN, "cnn"), NET_GRID),
    "lstm": (partial(PLAIN, "lstm"), NET_GRID),
    "gru": (partial(PLAIN, "gru"), NET_GRID),
    "svr": (
        lambda **settings: Estimator(SVR(**settings)),
        {"C": [0.3, 1, 3, 10], "gamma": [0.0003, 0.001, 0.003, 0.01, "scale"], "epsilon": [0.1, 0.3]},
    ),
    "xgboost": (
        lambda **settings: Estimator(XGBRegressor(subsample=0.5, colsample_bytree=0.3, max_bin=64, **settings)),
        {"n_estimators": [100, 300], "max_depth": [1, 2, 4], "learning_rate": [0.02, 0.05]},
    ),
    "nn_ensemble": (
        partial(PLAIN, "mlp", hidden=4, screen=6, seeds=200, keep=10, epochs=300, batch_size=None, init_scale=0.3),
        {"weight_decay": [0.1, 0.3, 0.6, 1], "patience": [None, 30]},
    ),
}


# One network on its own stops at a noisy epoch, so for the maps a fixed schedule is tried too.
FIXED = {"patience": [None], "epochs": [15, 30], "learning_rate": [0.003]}
LONG_MEMORY = FIXED | {"weight_decay": [0.03, 0.1], "options": [{"memory": 1}, {"memory": 3}]}
SEARCHES |= {
    "ann_cells": (partial(PLAIN, "mlp", weight_decay=0.3, seeds=1), [{}, FIXED]),
    "cnn_cells": (partial(PLAIN, "cnn", weight_decay=0.3, seeds=1, blocks=5), [{}, FIXED]),
    "lstm_cells": (partial(PLAIN, "lstm", seeds=1), [{}, LONG_MEMORY]),
    "gru_cells": (partial(PLAIN, "gru", seeds=1), [{}, LONG_MEMORY]),
}


def plans_of(cases: list[tuple[Task, Extractor]]) -> list[Plan]:
    return [plan(*case, Blocked(4), protocol, by_month=False) for case in cases for protocol in (Strict(), Paper())]


def mean_msss(model: Model, plans: list[Plan]) -> float:
    return float(np.mean([each.run(model).predictions.scores()["msss"] for each in plans]))


def main() -> None:
    oceans = [wpshrl(SimulatedOcean(seed)) for seed in range(100, 106)]
    cells = pdo_cells(Observed(), (1871, 1981))
    plans = {
        "maps": plans_of([(replace(cells, target=cells.target.take_columns(np.arange(30, 1156, 60))), Lags())]),
        "A": plans_of([(task, extractor) for task in oceans for extractor in (Zones(), Eofs(INDO_PACIFIC))]),
        "B": plans_of([(pdo(Observed(), (1871, 1981)), Lags())]),
    }
    for name in sys.argv[1:] or SEARCHES:
        build, grid = SEARCHES[name]
        # A kernel width that suits 96 inputs leaves SVR flat on 20, so each study has its own.
        for study in {"nn_ensemble": "A", "svr": "AB"}.get(name, ["maps"] if name.endswith("_cells") else "B"):
            scored = [(mean_msss(build(**each), plans[study]), each) for each in ParameterGrid(grid)]
            for score, settings in sorted(scored, key=lambda pair: -pair[0])[:3]:
                print(f"{name:12} study {study}  msss {score:.3f}  {settings}", flush=True)


if __name__ == "__main__":
    main()
