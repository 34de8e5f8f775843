"""Whether a pipeline reads what a stored run read, so that the run's skill is its own."""

import numpy as np
import pandas as pd

from sstcast.climate.months import months_of
from sstcast.explain.overview import latest_predictors
from sstcast.hindcast import Plan
from sstcast.runs.stored import StoredRun
from sstcast.verify.predictions import MIN_TEST_SAMPLES
from sstcast.verify.scores import correlation, detrended

LEAST_CORRELATION = 0.95  # of an index with what it was
LEAST_FOR_A_FIELD = 0.8  # more years turn its patterns a little


def change_since(run: StoredRun, plan: Plan) -> str | None:
    """How the predictors of a plan for the run's first lead differ from the run's; None if they do not."""
    prepared, then = plan.preparations[-1], run.overview.predictors.to_pandas()
    now = pd.DataFrame(latest_predictors(prepared), columns=prepared.names)
    time, rows_then, rows_now = np.intersect1d(
        months_of(run.overview.time), plan.samples.timing.time, return_indices=True
    )
    if len(time) < MIN_TEST_SAMPLES:
        return "its predictors have too few dates in common with the run's"
    then, now = then.iloc[rows_then], now.iloc[rows_now]

    def likeness(name: str, candidates: list[str]) -> np.ndarray:
        series = then[[name]].to_numpy(), now[candidates].to_numpy()
        return correlation(*(detrended(each, time) for each in series))

    unmatched, names = set(then.columns), iter(prepared.names)
    for driver, extraction in zip(plan.task.drivers, prepared.windows.extractions, strict=True):
        own = [next(names) for _ in extraction.names]
        # Of a field only the leading pattern is compared: the later ones change places and signs as years are added.
        for name in own[:1] if driver.is_field else own:
            if name not in then:
                return f"the run had no predictor {name!r}"
            if driver.role or np.allclose(then[name], now[name], rtol=1e-4, atol=1e-9):
                continue
            found = np.abs(likeness(name, own)).max() if driver.is_field else likeness(name, [name])[0]
            if found < (LEAST_FOR_A_FIELD if driver.is_field else LEAST_CORRELATION):
                return f"its predictor {name!r} correlates only {found:.2f} with the run's"
        unmatched -= set(own)
        if driver.is_field:  # it may have had more patterns
            unmatched = {name for name in unmatched if name.rstrip("0123456789") != own[0].rstrip("0123456789")}
    return f"it lacks the run's predictor {min(unmatched)!r}" if unmatched else None
