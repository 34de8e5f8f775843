"""How the models' default settings are chosen, without any year that the studies test.

Study B's models: blocked hindcasts of the observed PDO that end in 1981. Study A tests every year, so its
ensemble is chosen on simulated oceans. The score is the mean `msss` over both protocols.

    python benchmarks/choose_defaults.py [model ...]
"""

import sys
from collections.abc import Callable
from functools import partial

import numpy as np
from sklearn.model_selection import ParameterGrid
from sklearn.svm import SVR
from xgboost import XGBRegressor

from sstcast.climate.regions import INDO_PACIFIC
from sstcast.data.datasets import pdo, wpshrl
from sstcast.data.observed import Observed
from sstcast.data.simulated import SimulatedOcean
from sstcast.extractors.eofs import Eofs
from sstcast.extractors.lags import Lags
from sstcast.extractors.zones import Zones
from sstcast.hindcast.loop import Plan, plan
from sstcast.hindcast.protocols import PROTOCOLS
from sstcast.hindcast.splits import Blocked
from sstcast.models.base import Model
from sstcast.models.estimator import Estimator
from sstcast.models.nets.net import Net

NET_GRID = {"hidden": [8, 16], "learning_rate": [0.003, 0.01], "weight_decay": [0.01, 0.03, 0.1, 0.3]}
SEARCHES: dict[str, tuple[Callable[..., Model], dict[str, list[object]]]] = {
    "ann": (partial(Net, "mlp"), NET_GRID),
    "cnn": (partial(Net, "cnn"), NET_GRID),
    "lstm": (partial(Net, "lstm"), NET_GRID),
    "gru": (partial(Net, "gru"), NET_GRID),
    "svr": (
        lambda **settings: Estimator(SVR(**settings)),
        {"C": [0.1, 0.3, 1, 3], "gamma": [0.0003, 0.001, 0.003, "scale"], "epsilon": [0.1, 0.3]},
    ),
    "xgboost": (
        lambda **settings: Estimator(XGBRegressor(subsample=0.5, colsample_bytree=0.3, max_bin=64, **settings)),
        {"n_estimators": [100, 300], "max_depth": [1, 2, 4], "learning_rate": [0.02, 0.05]},
    ),
    "nn_ensemble": (
        partial(Net, "mlp", hidden=4, screen=6, seeds=200, keep=10, epochs=300, batch_size=None, init_scale=0.3),
        {"weight_decay": [0.01, 0.03, 0.1, 0.3], "patience": [None, 30]},
    ),
}


def plans_for(name: str) -> list[Plan]:
    if name == "nn_ensemble":
        tasks = [wpshrl(SimulatedOcean(seed)) for seed in range(100, 106)]
        cases = [(task, extractor) for task in tasks for extractor in (Zones(), Eofs(INDO_PACIFIC))]
    else:
        cases = [(pdo(Observed(), (1871, 1981)), Lags())]
    return [plan(*case, Blocked(4), protocol, by_month=False) for case in cases for protocol in PROTOCOLS.values()]


def main() -> None:
    for name in sys.argv[1:] or SEARCHES:
        build, grid = SEARCHES[name]
        plans = plans_for(name)
        scored = [
            (np.mean([each.run(build(**settings)).predictions.scores()["msss"] for each in plans]), settings)
            for settings in ParameterGrid(grid)
        ]
        for score, settings in sorted(scored, key=lambda pair: -pair[0])[:5]:
            print(f"{name:12} msss {score:.3f}  {settings}", flush=True)


if __name__ == "__main__":
    main()
