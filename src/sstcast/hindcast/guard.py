"""The last guard against a leak in the input files: no predictor may give the target away.

A forecast's predictors are known before its target, so they cannot tell it almost exactly. One that does is the target
in disguise: dated too early, or a centred mean from which the target's own past recovers it.
"""

from dataclasses import dataclass

import numpy as np

from sstcast.data.record import Record
from sstcast.data.task import Task
from sstcast.errors import InputError
from sstcast.hindcast.loop import Plan

# The least share of the squared error left by the target's own past that a predictor must leave. Where that past is a
# year old, the predictor may honestly stand in for it: December's Niño3.4 leaves 4% of January's.
LEAST_LEFT, LEAST_LEFT_OF_YEARLY = 0.05, 0.02
FEW_SAMPLES = 30  # fewer tell that share less well, and it is lowered in proportion
OWN_LAGS, PREDICTOR_LAGS = 24, 24  # months, at most
ROWS_PER_TERM = 3
MIN_ROWS = 10
ROUNDING = 1e-6
# The places tried are spread over the target, and are fewer if the lags are many.
MOST_STATIONS, MOST_CELLS, MOST_FLOATS = 200, 25, 2**23


@dataclass(frozen=True)
class Suspects:
    """Regressions of one size."""

    names: list[tuple[str, str]]  # for each suspect: what an error calls it, and the name that vouches for it
    terms: np.ndarray  # [suspect, sample, term]; the first terms are the likeliest to tell


def refuse_giveaways(plan: Plan) -> None:
    """It reads every year, but only to stop the run: no forecast depends on it."""
    task, samples = plan.task, plan.samples
    if task.kind == "reconstruction":
        return
    groups = _suspects(plan)
    if not groups:
        return
    time = samples.timing.time
    calendar_months = time[:, None] % 12 == np.unique(time % 12)
    trend = (time - time.mean()) / len(time)
    climatology = np.column_stack([calendar_months, trend])
    record, past_rows = _own_past(plan)
    least = LEAST_LEFT_OF_YEARLY if task.is_seasonal and task.target.by_month is None else LEAST_LEFT
    for place in _places_to_try(plan, groups):
        target = samples.observed[:, place]
        past = np.where(past_rows >= 0, record.values[past_rows, place], np.nan)
        threshold = least * min(np.isfinite(target).sum() / FEW_SAMPLES, 1)
        for group in groups:
            left = _error_left(target, climatology, past, group.terms)
            if left.min() < threshold:
                raise _refusal(task, group.names[left.argmin()], place, float(left.min()))


def _places_to_try(plan: Plan, groups: list[Suspects]) -> np.ndarray:
    places = plan.samples.observed.shape[1]
    most = MOST_STATIONS if plan.task.target.columns.grid is None else MOST_CELLS
    floats_per_place = sum(group.terms.size for group in groups)
    count = int(np.clip(MOST_FLOATS // floats_per_place, 1, min(places, most)))
    return np.unique(np.linspace(0, places - 1, count).astype(int))


def _suspects(plan: Plan) -> list[Suspects]:
    """Each predictor with its lags, each driver's predictors together, and those of all the files of indices."""
    prepared = plan.preparations[-1]
    task = plan.task
    last_usable = plan.samples.timing.last_usable
    groups, indices = [], []
    for driver, extraction, features in zip(
        task.predictors, prepared.windows.extractions, prepared.features_by_driver, strict=True
    ):
        vouched = {name.casefold() for name in driver.vouched}
        predictors = [feature.name for feature in features]
        tried = [number for number, name in enumerate(predictors) if name.casefold() not in vouched]
        if driver.role or driver.name.casefold() in vouched or not tried:
            continue
        rows = _rows_of(driver, driver.wanted(last_usable, PREDICTOR_LAGS)[:, ::-1])
        known = (rows >= 0) & driver.present[rows]
        lags = np.where(known[..., None], extraction.series[:, tried][rows], np.nan)  # [sample, lag, predictor]
        source = f" of {driver.name}" if driver.name else ""
        alone = [(f"the predictor {predictors[number]!r}{source}", predictors[number]) for number in tried]
        groups.append(Suspects(alone, lags.transpose(2, 0, 1)))
        if not driver.name:
            continue
        together = np.stack([lags[:, 0], lags.mean(axis=1)] if task.is_seasonal else [lags[:, 0]])
        if len(tried) > 1:
            subject = f"{driver.name!r}, with its predictors together,"
            groups.append(Suspects([(subject, driver.name)] * len(together), together))
        if not driver.is_field:
            indices.append((driver.name, together))
    if len(indices) > 1:
        files, terms = zip(*indices, strict=True)
        subject = f"{files[0]!r}, together with {' and '.join(map(repr, files[1:]))},"
        groups.append(Suspects([(subject, files[0])] * len(terms[0]), np.concatenate(terms, axis=2)))
    return groups


def _own_past(plan: Plan) -> tuple[Record, np.ndarray]:
    """A record of the target, and its [sample, lag] rows that were known, latest first; -1 where there is none."""
    task, timing = plan.task, plan.samples.timing
    if task.is_seasonal and task.target.by_month is None:
        return task.target, plan.samples.previous[:, None]
    record = task.target.by_month or task.target
    latest = np.minimum(timing.last_usable, timing.target_first - 1)
    return record, _rows_of(record, latest[:, None] - np.arange(OWN_LAGS))


def _rows_of(record: Record, months: np.ndarray) -> np.ndarray:
    rows = record.months.searchsorted(months).clip(max=len(record.months) - 1)
    return np.where(record.months[rows] == months, rows, -1)


def _error_left(target: np.ndarray, climatology: np.ndarray, past: np.ndarray, terms: np.ndarray) -> np.ndarray:
    """[suspect]: the leave-one-out squared error with it, as a share of that of the climatology and the past alone."""
    observed = np.isfinite(target)
    if observed.sum() < MIN_ROWS:
        return np.ones(len(terms))
    room = max(observed.sum() // ROWS_PER_TERM - climatology.shape[1] // 2, 2)
    past = past[:, : _lags_held(np.isfinite(past[observed]), max(room // 3, 1))]
    terms = terms[..., : _lags_held(np.isfinite(terms[0, observed]), room - past.shape[1] + 1)]
    rows = observed & np.isfinite(past).all(axis=1) & np.isfinite(terms[0]).all(axis=1)
    if rows.sum() < MIN_ROWS or not terms.shape[2] or not np.ptp(target[rows]):
        return np.ones(len(terms))

    basis = _orthonormal(np.hstack([climatology[rows], past[rows] - past[rows].mean(axis=0)]))
    residual = target[rows] - basis @ (basis.T @ target[rows])
    leverage = (basis**2).sum(axis=1)
    terms = terms[:, rows]
    added = _orthonormal(terms - basis @ (basis.T @ terms), np.linalg.norm(terms, axis=1))
    residuals = residual - (added @ (residual @ added)[..., None])[..., 0]
    leverages = leverage + np.einsum("ijk,ijk->ij", added, added)
    error_without = _leave_one_out_error(residual, leverage)
    if error_without < (ROUNDING * target[rows].std()) ** 2 * rows.sum():  # the past alone tells all
        return np.ones(len(terms))
    return _leave_one_out_error(residuals, leverages) / error_without


def _leave_one_out_error(residuals: np.ndarray, leverages: np.ndarray) -> np.ndarray:
    """The PRESS statistic of a regression, from [..., row] arrays."""
    return ((residuals / (1 - leverages).clip(min=1e-6)) ** 2).sum(axis=-1)


def _lags_held(known: np.ndarray, most: int) -> int:
    """How many of the first [sample, lag] lags, up to `most`, half of the samples have without a gap."""
    return int((np.logical_and.accumulate(known[:, :most], axis=1).mean(axis=0) >= 0.5).sum())


def _orthonormal(columns: np.ndarray, sizes: np.ndarray | None = None) -> np.ndarray:
    """A basis of [..., row, column]. What is tiny beside the columns' `sizes` is rounding error, and becomes zeros."""
    sizes = np.linalg.norm(columns, axis=-2) if sizes is None else sizes
    columns = columns / sizes.clip(min=1e-100)[..., None, :]
    variances, axes = np.linalg.eigh(columns.swapaxes(-1, -2) @ columns)
    scales = np.where(variances > 1e-11, variances.clip(min=1e-11) ** -0.5, 0)
    return columns @ (axes * scales[..., None, :])


def _refusal(task: Task, names: tuple[str, str], place: int, left: float) -> InputError:
    subject, predictor = names
    stations = task.target.columns.names
    where = f" at {stations[place]}" if task.gridded and stations is not None else ""
    return InputError(
        f"{subject} removes {min(1 - left, 0.999):.1%} of the error that the target's own past leaves{where}"
        f"{task.case.words}, which no real forecast does: it may be the target in disguise, a centred running mean, or "
        "dated too early. "
        f"Leave it out, say which months it covers, or if it truly is known in time add 'data.vouch=[{predictor}]'"
    )
