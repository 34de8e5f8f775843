"""Networks with and without their linear start, beside the linear models. No year after 1981 is read.

The columns are `msss` on blocked hindcasts of the observed PDO under each protocol, and the share of variance explained
on four simulated oceans: as they are, and bent by the product of the latest Niño3.4 and NPI, which no line can follow.

    python benchmarks/choose_start.py [architecture ...]
"""

import sys
from dataclasses import replace

import numpy as np

from sstcast.data.datasets import pdo
from sstcast.data.observed import Observed
from sstcast.data.simulated import SimulatedOcean
from sstcast.extractors import Lags
from sstcast.hindcast.loop import Plan, plan
from sstcast.hindcast.protocols import Paper, Strict
from sstcast.hindcast.splits import Blocked, Holdout
from sstcast.models import Blend, Model, Ridge, Stepwise
from sstcast.models.nets import Net

BEND = 0.5  # in standard deviations of the target


def bent(x: np.ndarray, y: np.ndarray, bend: float) -> np.ndarray:
    return y + bend * x[:, -1, [0]] * x[:, -1, [1]]


def explained(model: Model, oceans: list[Plan], bend: float) -> float:
    sets = [replace(training, y=bent(training.x, training.y, bend)) for each in oceans for training in each.sets]
    shares = []
    for fitted, each in zip(model.fit_folds(sets), oceans, strict=True):
        x, y = each.preparations[0].scaled(each.tested)
        y = bent(x, y, bend)
        shares.append(1 - np.mean((fitted.predict(x) - y) ** 2) / y.var())
    return float(np.mean(shares))


def main() -> None:
    observed = pdo(Observed(), (1871, 1981))
    blocked = [plan(observed, Lags(), Blocked(4), protocol, by_month=False) for protocol in (Strict(), Paper())]
    simulated = [pdo(SimulatedOcean(seed), (1851, 2024)) for seed in range(100, 104)]
    oceans = [plan(task, Lags(), Holdout(1951), Strict(), by_month=False) for task in simulated]

    models: dict[str, Model] = {"lr": Stepwise(), "ridge": Ridge()}
    models["the start alone"] = Blend(dict(models))
    for architecture in sys.argv[1:] or ("mlp", "cnn", "gru", "lstm"):
        models[f"{architecture}, plain"] = Net(architecture, linear_start=False)
        models[architecture] = Net(architecture)

    print(f"{'':16}  strict   paper  oceans    bent")
    for name, model in models.items():
        scores = [each.run(model).predictions.scores()["msss"] for each in blocked]
        scores += [explained(model, oceans, bend) for bend in (0, BEND)]
        print(f"{name:16}", *(f"{score:7.3f}" for score in scores), flush=True)


if __name__ == "__main__":
    main()
