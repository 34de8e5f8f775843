"""How often a hindcast's models chose each predictor, and how often none."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from sstcast.explain.attribution import evenly
from sstcast.hindcast import Hindcast

UNMOVED = 1e-4  # of the target's standard deviation: less is rounding
TRIED_SAMPLES = 16


@dataclass(frozen=True)
class Choices:
    years: np.ndarray  # that were tested
    idle_years: np.ndarray  # whose model no predictor could move
    years_read: pd.Series  # by predictor: the number of years whose model read it

    @classmethod
    def of(cls, result: Hindcast) -> Self:
        plan = result.plan
        years = plan.samples.timing.time // 12
        idle, read = set(), dict[str, set[int]]()
        for fold, prepared, forecaster in zip(plan.folds, plan.preparations, result.forecasters, strict=True):
            tested = years[fold.test].tolist()
            forecasts = forecaster.anomaly(prepared.windows[evenly(fold.train, TRIED_SAMPLES)])
            if not np.ptp(forecasts) > UNMOVED * np.max(forecaster.target_scaling.scale):
                idle.update(tested)
                continue
            for name in np.array(forecaster.names)[forecaster.predictors_read()].tolist():
                read.setdefault(name, set()).update(tested)
        counts = pd.Series({name: len(of_name) for name, of_name in read.items()}, dtype=int)
        return cls(np.unique(years[plan.tested]), np.array(sorted(idle), int), counts)
