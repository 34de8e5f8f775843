"""Probabilities from the errors that a pipeline made out of sample, inside each fold's training period."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import NamedTuple, Self

import numpy as np

from sstcast.climate.bounds import Bounds
from sstcast.climate.quantities import QUANTITIES
from sstcast.climate.seasons import Season
from sstcast.data.samples import Fold
from sstcast.hindcast.loop import Hindcast, Plan, inner_folds
from sstcast.hindcast.preparation import Preparation
from sstcast.hindcast.splits import anchors, contained, require_training_years
from sstcast.parallel import map_threads, threads_for
from sstcast.verify.days import WholeDays, mean_and_spread
from sstcast.verify.distribution import UNBOUNDED, Distribution, fit_errors, issued
from sstcast.verify.predictions import Predictions
from sstcast.verify.terciles import limits_for_shape, terciles, terciles_of_days

BLOCKS = 5
LONG_RECORD, LONG_RECORD_BLOCKS = 360, 3  # samples: their fits are dear, and two thirds of them are plenty
MIN_YEARS = 3
BLOCK_VALUES = 2**18  # of [sample, target], calibrated at a time


class PastForecasts(NamedTuple):
    """Of one fold's training years, each made without its own year. Arrays are [sample, target]."""

    time: np.ndarray
    observed: np.ndarray
    forecast: np.ndarray
    baseline: np.ndarray
    flat: np.ndarray


@dataclass(frozen=True)
class InnerFolds:
    """Those of the smallest training periods. Later folds add the errors of the folds before them."""

    plan: Plan
    of_fold: np.ndarray  # for each inner fold, the outer fold whose training rows it divides

    @classmethod
    def of(cls, outer: Plan) -> Self:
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

    def past_forecasts(
        self, result: Hindcast, forecast: Callable[[slice], Predictions], folds: slice = slice(None)
    ) -> Iterator[PastForecasts]:
        """For each fold of the result, or for some. `forecast` is asked for one outer fold's inner folds at a time."""
        plan, outer, made_by = result.plan, result.predictions, _made_by(result.plan)

        @lru_cache(maxsize=1)
        def of_anchor(anchor: int) -> Predictions:
            return forecast(slice(*self.of_fold.searchsorted([anchor, anchor + 1])))

        of_folds = zip(plan.folds[folds], anchors(plan.folds)[folds], contained(plan.folds)[folds], strict=True)
        for fold, anchor, within in of_folds:
            inner, earlier = of_anchor(anchor), within[made_by] & np.isin(plan.tested, fold.train)
            yield PastForecasts(
                np.concatenate([inner.time, outer.time[earlier]]),
                *(
                    np.concatenate([inner.arrays[name], outer.arrays[name][earlier]])
                    for name in ("observed", "forecast", "baseline", "climatology")
                ),
            )


def left_out_forecasts(result: Hindcast) -> Iterator[PastForecasts]:
    """For each fold of a model that `leaves_rows_out`."""
    plan = result.plan
    for fold, prepared, training, forecaster in zip(
        plan.folds, plan.preparations, plan.sets, result.forecasters, strict=True
    ):
        time = training.timing.time
        anomaly = forecaster.target_scaling.undo(forecaster.model.left_out(training))
        forecast = prepared.bounds.clip(prepared.baseline.at(time) + anomaly * prepared.baseline.scale_at(time))
        flat = prepared.climatologies.named("flat").at(time)
        yield PastForecasts(time, prepared.samples.observed[fold.train], forecast, prepared.reference.at(time), flat)


def calibrated(
    result: Hindcast,
    past: Iterable[PastForecasts],
    variances: Iterable[np.ndarray | None],
    normal: np.ndarray | None = None,
    precision: type[np.floating] = np.float64,
) -> Hindcast:
    """With probabilities. `variances` are its `own_variances`.

    `normal` names the rows that terciles come from, in place of each fold's training rows.
    """
    plan, found = result.plan, result.predictions
    made_by, past = _made_by(plan), iter(past)
    stride = max(BLOCK_VALUES // len(plan.samples.observed), 1)
    odds: dict[str, np.ndarray] = {}
    for number, variance in enumerate(variances):
        prepared, of_fold, rows = plan.preparations[number], next(past), made_by == number
        for first in range(0, found.observed.shape[1], stride):
            places = slice(first, first + stride)
            some = prepared.of_places(places) if stride < found.observed.shape[1] else prepared
            past_there = PastForecasts(of_fold.time, *(values[:, places] for values in of_fold[1:]))
            variance_there = None if variance is None else variance[:, places]
            now = found.take(rows, places)
            for name, values in _odds(some, plan.folds[number], past_there, now, variance_there, normal).items():
                if name not in odds:  # a target may have a bound in some folds only
                    odds[name] = np.full(found.observed.shape, UNBOUNDED.get(name, np.nan), precision)
                odds[name][rows, places] = values
        del of_fold, past_there  # before the next are made
    return replace(result, predictions=replace(found, odds=odds))


def _odds(
    prepared: Preparation,
    fold: Fold,
    past: PastForecasts,
    now: Predictions,
    own_variance: np.ndarray | None,
    normal: np.ndarray | None,
) -> dict[str, np.ndarray]:
    samples = prepared.samples
    rows = fold.train if normal is None else normal
    normal_years = samples.timing.time[rows], samples.observed[rows], now.time
    if prepared.task.target.in_whole_days:
        limits = read_at = terciles_of_days(*normal_years)
        unbounded = Bounds.of(now.observed, (-np.inf, np.inf))
        normals = _distributions(prepared, past, now, own_variance, unbounded)
        distributions = _in_days(prepared, fold.train, now.time, normals)
    else:
        limits = terciles(*normal_years)
        read_at = limits_for_shape(*normal_years, limits, prepared.bounds)
        distributions = _distributions(prepared, past, now, own_variance, prepared.bounds)
    forecast, baseline, climatology = distributions
    return issued(forecast, baseline, climatology, limits, read_at, samples.observed[fold.test])


def _made_by(plan: Plan) -> np.ndarray:
    """The fold of each sample that is tested."""
    return np.repeat(np.arange(len(plan.folds)), [len(fold.test) for fold in plan.folds])


def _distributions(
    prepared: Preparation, past: PastForecasts, now: Predictions, own_variance: np.ndarray | None, bounds: Bounds
) -> list[Distribution]:
    """Of a fold's forecasts, of its baseline, and of the flat climatology."""
    doubt = prepared.climatologies.doubt(now.time)
    normal = now.references["climatology"]
    errors = partial(fit_errors, past.time, past.observed, bounds=bounds)
    if own_variance is None:
        issued_now = errors(past.forecast, past.baseline).around(now.time, now.forecast, now.baseline, doubt)
    else:
        issued_now = errors(past.forecast, past.forecast).by_month(
            now.time, now.forecast, own_variance, prepared.baseline
        )
    return [
        issued_now,
        errors(past.baseline, past.baseline).around(now.time, now.baseline, now.baseline, doubt),
        errors(past.flat, past.flat).around(now.time, normal, normal),
    ]


def _in_days(
    prepared: Preparation, train: np.ndarray, time: np.ndarray, normals: list[Distribution]
) -> list[Distribution]:
    """The training years' distribution of whole days, moved as far as each of these normal ones lies from theirs."""
    samples, bounds = prepared.samples, prepared.bounds
    quantity = QUANTITIES[prepared.task.target.quantity]
    no_onset = QUANTITIES["onset"].failure  # rains that outlast the season have not failed, and are only late
    failures = quantity.at_floor == no_onset, quantity.at_ceiling == no_onset
    by_month = {}
    for month in np.unique(time % 12).tolist():
        values = samples.observed[train[samples.timing.time[train] % 12 == month]]
        high = bounds.high if prepared.task.is_seasonal else np.minimum(bounds.high, Season(month, 1).most_days)
        by_month[month] = [*vars(WholeDays.fit(values, bounds.low, high, failures)).values(), *mean_and_spread(values)]
    *parameters, mean, spread = np.stack([by_month[month] for month in (time % 12).tolist()], axis=1)
    usual = WholeDays(*parameters)
    return [Distribution.of_days(usual.moved(each.mean - mean, each.spread / spread)) for each in normals]


def own_variances(result: Hindcast) -> list[np.ndarray | None]:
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
