"""Whether a pipeline reads what a finished run read, so that the run's skill is its own."""

from string import digits

import numpy as np
import pandas as pd

from sstcast.climate.months import months_of
from sstcast.data.task import SURROUNDINGS
from sstcast.hindcast import Plan
from sstcast.hindcast.added import with_added
from sstcast.runs.result import Result
from sstcast.verify.predictions import MIN_TEST_SAMPLES
from sstcast.verify.scores import correlation, detrended

LEAST_CORRELATION = 0.95  # of an index with what it was
LEAST_FOR_A_FIELD = 0.8  # more years turn its patterns a little


def change_since(run: Result, plan: Plan) -> str | None:
    """How the predictors of a plan for the run's first case differ from the run's; None if they do not."""
    plan = with_added(plan)
    prepared = plan.preparations[-1]
    time, rows_then, rows_now = np.intersect1d(
        months_of(run.overview.time), plan.samples.timing.time, return_indices=True
    )
    if len(time) < MIN_TEST_SAMPLES:
        return "its predictors have too few dates in common with the run's"
    then = run.overview.predictors.to_pandas().iloc[rows_then]
    now = pd.DataFrame(prepared.latest_predictors[rows_now], columns=prepared.names).loc[:, prepared.is_shown]

    def likeness(series: pd.Series, candidates: pd.DataFrame) -> pd.Series:
        one, others = series.to_numpy()[:, None], candidates.to_numpy()
        is_same = np.isclose(one, others, rtol=1e-4, atol=1e-9).all(axis=0)  # a straight line has nothing to correlate
        found = correlation(detrended(one, time), detrended(others, time))
        return pd.Series(np.where(is_same, 1, found), candidates.columns)

    unmatched = set(then.columns)
    for driver, features in zip(plan.task.predictors, prepared.features_by_driver, strict=True):
        if driver.role in SURROUNDINGS:
            continue
        names = [feature.name for feature in features if feature.name in now]
        if driver.role == "added" and not any(name in then and then[name].any() for name in names):
            unmatched -= set(names)  # it had too few years in the run, whose skill is the rest's
            continue
        # Of a field only the leading pattern is compared: the later ones change places and signs as years are added.
        has_patterns = driver.is_field or driver.role == "forecast"
        for name in names[:1] if has_patterns else names:
            former = name if name in then else str(likeness(now[name], then).abs().idxmax())  # it may be renamed
            if has_patterns:
                found, least = likeness(then[former], now[names]).abs().max(), LEAST_FOR_A_FIELD
                stems = {predictor.rstrip(digits) for predictor in (former, *names)}
                unmatched = {other for other in unmatched if other.rstrip(digits) not in stems}
            else:
                found, least = likeness(then[former], now[[name]]).item(), LEAST_CORRELATION
                unmatched.discard(former)
            if found < least and driver.role in ("", "forecast", "added"):
                return f"its predictor {name!r} correlates only {found:.2f} with the run's"
    return f"it lacks the run's predictor {min(unmatched)!r}" if unmatched else None
