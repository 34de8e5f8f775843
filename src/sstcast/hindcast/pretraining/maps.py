"""How one fold's predictors and target are read from the simulations' modes. All is fitted on its training rows."""

from dataclasses import dataclass
from typing import Self
from weakref import WeakKeyDictionary

import numpy as np

from sstcast.climate.interpolation import area_means
from sstcast.climate.regions import Box
from sstcast.data.record import Columns
from sstcast.data.simulations import Simulations
from sstcast.data.simulations.runs import anomalies_of
from sstcast.data.task import Driver
from sstcast.errors import InputError
from sstcast.extractors.view import Extraction
from sstcast.hindcast.preparation import Preparation
from sstcast.hindcast.pretraining.course import Course
from sstcast.hindcast.pretraining.layout import readings_of
from sstcast.hindcast.pretraining.observed import ObservedField
from sstcast.models.base import TrainingSet

PENALTIES = np.logspace(-4, 2, 13)  # of the modes' mean sum of squares
FEWEST_ROWS = 3
LEAST_COVERED = 0.5  # of a field's cells


@dataclass(frozen=True)
class Maps:
    """Predictors and targets are in the fold's scaled units, but with no anomaly at zero."""

    read: np.ndarray  # which of the fold's predictors the simulations give
    calendar: np.ndarray
    shift: np.ndarray  # [predictor]: from scaled units to these
    wave_scale: np.ndarray  # from those to the calendar's cosine and sine
    to_predictors: np.ndarray  # [reading and mode, predictor read]
    missed: np.ndarray  # [row, step, predictor read]: what the observed predictors have, and the modes lack
    waves: np.ndarray  # [row, wave] of the same rows
    to_targets: np.ndarray  # [target mode, target]; zero for a place that the simulations lack
    target_shift: np.ndarray
    readable: np.ndarray  # [target]: the share of its variance that the map explains, in rows left out

    @classmethod
    def fit(
        cls, course: Course, observed: ObservedField, prepared: Preparation, training: TrainingSet, box: Box | None
    ) -> Self:
        """`box` is where a second simulated variable is averaged, for a target that has no coordinates."""
        layout, timing, modes = course.layout, training.timing, len(course.field.patterns)
        months = timing.months()
        series = np.pad(observed.modes(months), ((layout.lags, 0), (0, 0)), constant_values=np.nan)
        rows = timing.last_usable - months[0] + layout.lags
        windows = layout.windows(np.nan_to_num(series), rows)  # a month that is not read must not spoil its window
        is_whole = layout.windows(np.isnan(series[:, :1]).astype(float), rows).sum(axis=(1, 2)) == 0
        _require_rows(is_whole, "predictors'")
        windows, time = windows[is_whole], timing.time[is_whole]

        scaling = prepared.predictor_scaling
        shift = scaling.centre / scaling.scale
        x = training.x[is_whole] + shift
        firsts = np.cumsum([0, *(len(found.features) for found in prepared.windows.extractions)])
        read, blocks = [], []
        for number, reading in readings_of(prepared).items():
            driver, columns = prepared.task.predictors[number], np.arange(firsts[number], firsts[number + 1])
            of_reading = layout.readings.index(reading) * modes + np.arange(modes)
            block = np.zeros((windows.shape[2], len(columns)))
            if number == 0 and driver.is_field:
                block[of_reading] = _extracted(course.field, driver, prepared.windows.extractions[0])
                block /= scaling.scale[columns]
            else:
                block[of_reading] = _regression(time, windows[:, -1, of_reading], x[:, -1, columns])[0]
            read += columns.tolist()
            blocks.append(block)
        to_predictors = np.hstack(blocks)

        if course.target is course.field:
            spanned = timing.target_last[:, None] - np.arange(layout.target_span) - months[0] + layout.lags
            at_targets = series[spanned].mean(axis=1)
            is_known = np.isfinite(at_targets).all(axis=1)
            _require_rows(is_known, "target's")
            to_targets, readable = _regression(timing.time[is_known], at_targets[is_known], training.y[is_known])
        else:
            to_targets = _at_places(course, prepared.task.target.columns, box) * training.y.std(axis=0)
            readable = to_targets.any(axis=0).astype(float)

        calendar = np.array(training.with_role("calendar"), int)
        wave_scale = scaling.scale[calendar]
        return cls(
            read=np.array(read),
            calendar=calendar,
            shift=shift,
            wave_scale=wave_scale,
            to_predictors=to_predictors,
            missed=x[:, :, read] - windows @ to_predictors,
            waves=x[:, -1, calendar] * wave_scale,
            to_targets=to_targets,
            target_shift=prepared.target_scaling.centre / prepared.target_scaling.scale,
            readable=readable,
        )


def noise_of(missed: np.ndarray) -> np.ndarray:
    """The covariance of [row, column] values, drawn halfway to its diagonal: there may be few rows."""
    products = missed.T @ missed / len(missed)
    return (products + np.diag(np.diag(products))) / 2


def _extracted(simulations: Simulations, driver: Driver, extraction: Extraction) -> np.ndarray:
    """[mode, predictor]: what the fold's fitted extractor makes of each pattern. Surrogates find it again."""
    key = "simulated", simulations.digest
    if key not in driver.shared:
        patterns = simulations.patterns_at(np.asarray(driver.columns.lat), np.asarray(driver.columns.lon))
        if (covered := np.isfinite(patterns[0]).mean()) < LEAST_COVERED:
            raise InputError(
                f"pretrain.path covers only {covered:.0%} of the cells of {driver.name or 'the field'}; "
                "change extractor.box, or give runs that cover it"
            )
        driver.shared[key] = patterns, WeakKeyDictionary()
    patterns, known = driver.shared[key]
    if extraction.fitted not in known:
        known[extraction.fitted] = extraction.fitted().transform(patterns)
    return known[extraction.fitted] * (1 if extraction.signs is None else extraction.signs)


def _regression(time: np.ndarray, modes: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """[mode, column] by ridge, with each column's best penalty when rows are left out in turn; and its skill then."""
    values = anomalies_of(time, values)
    rows, sizes, axes = np.linalg.svd(modes, full_matrices=False)
    along = rows.T @ values
    shrinkage = sizes**2 / (sizes**2 + PENALTIES[:, None] * np.mean(sizes**2))  # [penalty, axis]
    errors = np.empty((len(PENALTIES), values.shape[1]))
    for number, kept in enumerate(shrinkage):
        leverage = rows**2 @ kept + 2 / len(rows)  # with that of the mean and the trend
        left_out = (values - (rows * kept) @ along) / (1 - leverage).clip(min=1e-3)[:, None]
        errors[number] = (left_out**2).sum(axis=0)
    coef = axes.T @ (shrinkage[errors.argmin(axis=0)].T * along / sizes.clip(min=1e-12)[:, None])
    return coef, 1 - errors.min(axis=0) / (values**2).sum(axis=0).clip(min=1e-12)


def _at_places(course: Course, places: Columns, box: Box | None) -> np.ndarray:
    """[mode, place], scaled so that each place has a variance of 1."""
    simulations = course.target
    if box:
        lat, lon = np.asarray(simulations.cells.lat), np.asarray(simulations.cells.lon)
        inside = box.holds(lat, lon)
        in_box = simulations.patterns.reshape(-1, len(lat))[:, inside]
        patterns = area_means(in_box, lat[inside]).repeat(places.count, axis=1)
    elif places.lat is None or places.lon is None:
        raise InputError(
            "pretrain.target.path is read at the target's places, which have no coordinates; set pretrain.target.box"
        )
    else:
        patterns = simulations.patterns_at(places.lat, places.lon)
    patterns = np.nan_to_num(patterns)
    variance = np.einsum("ip,ip->p", course.target_covariance @ patterns, patterns)
    return patterns / np.sqrt(variance.clip(min=1e-20))


def _require_rows(is_known: np.ndarray, whose: str) -> None:
    if is_known.sum() < FEWEST_ROWS:
        raise InputError(
            f"pretrain.path needs the observed field in the {whose} months and on the runs' cells; "
            "give data.field.path a file with every month"
        )
