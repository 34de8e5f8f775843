"""Ranks candidates for the defaults of `pdo_forecast` and `wpshrl` by rolling hindcasts that end in 1981.

The PDO is refitted every ten years from 1932, and the ridge line every year from 1962. No later year is read.
"""

import argparse
from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from typing import Self

import numpy as np
import pandas as pd
from sklearn.svm import SVR

from sstcast.climate.regions import INDO_PACIFIC, PACIFIC
from sstcast.data.datasets import pdo_forecast, wpshrl
from sstcast.data.observed import Observed
from sstcast.extractors import Eofs
from sstcast.hindcast import Forward, hindcasts
from sstcast.hindcast.splits import Side, Split
from sstcast.models import Blend, Cca, Estimator, Lim, Model, Ridge, Stepwise, TrainingSet
from sstcast.models.nets import Net

LAST_YEAR = 1981


class Decades(Split):
    trains_on_later_years = False

    def test_blocks(self, years: np.ndarray) -> list[tuple[np.ndarray, Side]]:
        return [(np.flatnonzero((years - first) // 10 == 0), "earlier") for first in range(1932, LAST_YEAR, 10)]


class OnResiduals(Model):
    """A net that learns what the inverse model leaves."""

    def __init__(self, net: Model) -> None:
        self.net = net

    def fit_folds(self, sets: Sequence[TrainingSet]) -> list[Self]:
        linear = Lim().fit_folds(sets)
        left = [replace(own, y=own.y - first.predict(own.x)) for own, first in zip(sets, linear, strict=True)]
        fitted = [copy(self) for _ in sets]
        for each, *parts in zip(fitted, linear, self.net.fit_folds(left), strict=True):
            each.parts = parts
        return fitted

    def predict(self, x: np.ndarray) -> np.ndarray:
        return sum(part.predict(x) for part in self.parts)

    def joined(self, parts: Sequence[Self]) -> Self:
        raise TypeError("it has one target")


class OnLongRuns(OnResiduals):
    """A net that learns the real years together with three times as many from a run of their inverse model."""

    def fit_folds(self, sets: Sequence[TrainingSet]) -> list[Model]:
        return self.net.fit_folds([_lengthened(own, lim) for own, lim in zip(sets, Lim().fit_folds(sets), strict=True)])


def _lengthened(real: TrainingSet, lim: Lim) -> TrainingSet:
    steps, lead, rows = real.x.shape[1], int(lim.lead_), 3 * len(real.x)
    a_month = lim.with_arrays({"lead": np.array(1), "read": np.arange(len(lim.state_))})
    noise = real.x[:, -1, lim.state_] - a_month.features(real.x[:, :-1])
    run, rng = list(real.x[0]), np.random.default_rng(0)
    for _ in range(rows + lead):
        month = run[-12].copy()  # for its calendar
        month[lim.state_] = a_month.features(np.array(run[-steps:])[None])[0] + rng.choice(noise)
        run.append(month)
    x = np.array([run[first : first + steps] for first in range(rows)])
    y = np.array(run[steps - 1 + lead :])[:rows, real.with_role("own past")]
    return replace(real, x=np.concatenate([real.x, x]), y=np.concatenate([real.y, y]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", choices=["pdo_forecast", "wpshrl"])
    equal = Ridge(mode_decay=0, lag_decay=0, own_weight=1, seasonal=0)
    plain = partial(Net, linear_start=False)
    models = {"lr": Stepwise(), "lim": Lim(), "ridge": Ridge(), "ridge, equal penalties": equal, "cca": Cca()}
    if parser.parse_args().data == "pdo_forecast":
        task = pdo_forecast(Observed(), (1871, LAST_YEAR), leads=(3, 6, 9, 12))
        extractor, split = Eofs(PACIFIC, 30, window=12), Decades()
        models |= {
            "lim, no seasons": Lim(seasonal=0),
            "lim, no memory": Lim(memory=0),
            "lim, little penalty": Lim(10),
            "ridge, lag_decay 0": Ridge(lag_decay=0),
            "ridge, lag_decay 2": Ridge(lag_decay=2),
            "gru": plain("gru", seeds=3, blocks=3),
            "a net on lim's residuals": OnResiduals(plain("gru", seeds=3, blocks=3)),
            "a net on long runs of lim": OnLongRuns(plain("gru", seeds=3, patience=None, epochs=8)),
        }
    else:
        task, extractor, split = wpshrl(Observed(), (1951, LAST_YEAR)), Eofs(INDO_PACIFIC), Forward(1962)
        ensemble = {"hidden": 4, "screen": 6, "seeds": 200, "keep": 10, "blocks": 5, "epochs": 300, "init_scale": 0.3}
        models |= {
            "ridge, mode_decay 1.5": Ridge(mode_decay=1.5),
            "svr": Estimator(SVR(C=10, epsilon=0.3, gamma=0.01)),
            "gru": plain("gru"),
            "nn_ensemble": plain("mlp", batch_size=None, patience=None, weight_decay=0.3, **ensemble),
        }
    models["blend"] = Blend()

    rows = {}
    for name, model in models.items():
        for result in hindcasts(task, extractor, model, split):
            scores, lead = result.predictions.scores(), result.plan.task.case.lead or ""
            for label, prefix in ((name, ""), ("damped persistence", "damped_persistence/")):
                rows.setdefault(label, {}).update({f"{each} {lead}": scores[prefix + each] for each in ("cor", "msss")})
    table = pd.DataFrame(rows).T
    print(
        table.assign(mean=table.filter(like="msss").mean(axis=1))
        .sort_values("mean", ascending=False)
        .round(3)
        .to_string()
    )


if __name__ == "__main__":
    main()
