"""Probabilities from the errors that a pipeline made out of sample, inside each fold's training period."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from sstcast.data.samples import Fold
from sstcast.hindcast.loop import Hindcast, Plan, inner_folds
from sstcast.hindcast.splits import anchors, contained, require_training_years
from sstcast.parallel import map_threads, threads_for
from sstcast.verify.distribution import Distribution, concatenated, fit_errors, issued
from sstcast.verify.predictions import Predictions
from sstcast.verify.terciles import limits_for_shape, terciles

BLOCKS = 5
LONG_RECORD, LONG_RECORD_BLOCKS = 360, 3  # samples: their fits are dear, and two thirds of them are plenty
MIN_YEARS = 3


@dataclass(frozen=True)
class Calibration:
    """Inner folds of the smallest training periods. Later folds add the errors of the folds before them."""

    plan: Plan
    of_fold: np.ndarray  # for each inner fold, the outer fold whose training rows it divides

    @classmethod
    def of(cls, outer: Plan) -> "Calibration":
        timing = outer.samples.timing
        of_fold, folds = [], []
        for anchor in np.unique(anchors(outer.folds)):
            rows = outer.folds[anchor].train
            blocks = LONG_RECORD_BLOCKS if len(rows) > LONG_RECORD else BLOCKS
            inner = inner_folds(outer.protocol, timing.take(rows), blocks)
            folds += [Fold(rows[train], rows[test]) for train, test in inner]
            of_fold += [anchor] * len(inner)
        require_training_years(folds, timing, MIN_YEARS, "widen data.years, or set probabilities=false")
        return cls(outer.with_folds(folds, [outer.extractors[number] for number in of_fold]), np.array(of_fold))

    def applied(self, result: Hindcast, inner: Predictions, normal: np.ndarray | None = None) -> Hindcast:
        """`normal` names the rows that terciles come from, in place of each fold's training rows."""
        parts = []
        for number, distributions in enumerate(self._distributions(result, inner)):
            samples = result.plan.preparations[number].samples
            train, test = result.plan.folds[number]
            rows = train if normal is None else normal
            normal_years = samples.timing.time[rows], samples.observed[rows], samples.timing.time[test]
            limits = terciles(*normal_years)
            read_at = limits_for_shape(*normal_years, limits, result.plan.preparations[number].bounds)
            parts.append(issued(*distributions, limits, read_at, samples.observed[test]))
        return replace(result, predictions=replace(result.predictions, odds=concatenated(parts)))

    def _distributions(
        self, result: Hindcast, inner: Predictions
    ) -> Iterator[tuple[Distribution, Distribution, Distribution]]:
        """For each fold: of its forecasts, of its baseline, and of the flat climatology."""
        plan, outer = result.plan, result.predictions
        # For each outer forecast, its fold; for each inner one, the outer fold whose training rows it lies in.
        made_by = np.repeat(np.arange(len(plan.folds)), [len(fold.test) for fold in plan.folds])
        divides = self.of_fold.repeat([len(fold.test) for fold in self.plan.folds])
        own_variances = _own_variances(result)
        for number, (anchor, within) in enumerate(zip(anchors(plan.folds), contained(plan.folds), strict=True)):
            earlier = within[made_by] & np.isin(plan.tested, plan.folds[number].train)
            of_anchor = divides == anchor
            time = np.concatenate([inner.time[of_anchor], outer.time[earlier]])
            observed, forecast, baseline, flat = (
                np.concatenate([inner.arrays[name][of_anchor], outer.arrays[name][earlier]])
                for name in ("observed", "forecast", "baseline", "climatology")
            )
            prepared = plan.preparations[number]
            now = outer.take(made_by == number)
            doubt = prepared.climatologies.doubt(now.time)
            normal = now.references["climatology"]
            errors = partial(fit_errors, time, observed, bounds=prepared.bounds)
            own_variance = own_variances[number]
            if own_variance is None:
                issued_now = errors(forecast, baseline).around(now.time, now.forecast, now.baseline, doubt)
            else:
                issued_now = errors(forecast, forecast).by_month(
                    now.time, now.forecast, own_variance, prepared.baseline
                )
            yield (
                issued_now,
                errors(baseline, baseline).around(now.time, now.baseline, now.baseline, doubt),
                errors(flat, flat).around(now.time, normal, normal),
            )


def _own_variances(result: Hindcast) -> list[np.ndarray | None]:
    """For each fold, those of a model that gives a distribution itself; of an ordinary month."""
    plan = result.plan
    if not result.forecasters[0].is_mean:
        return [None] * len(plan.folds)

    def of_fold(number: int) -> np.ndarray | None:
        test, prepared, forecaster = plan.folds[number].test, plan.preparations[number], result.forecasters[number]
        inputs = prepared.windows[test]
        variance = forecaster.variance(inputs)
        if variance is None:
            return None
        time = plan.samples.timing.time[test]
        unfollowed = prepared.climatologies.unfollowed(time) / prepared.baseline.scale_at(time)
        of_filled_gaps = forecaster.anomaly(prepared.windows.nudged()[test]) - forecaster.anomaly(inputs)
        return variance + unfollowed**2 + of_filled_gaps**2

    threads = threads_for(plan.samples.observed.size * 16, plan.threads)
    return map_threads(of_fold, range(len(plan.folds)), threads=threads, label="Distributions")
