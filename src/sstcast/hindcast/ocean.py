"""The ocean model's forecast of a monthly target, as one more predictor for `model=auto`."""

from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from threading import Lock

import numpy as np

from sstcast.climate.anomalies import trailing_mean
from sstcast.climate.baselines import Baselines
from sstcast.data.record import Columns
from sstcast.data.task import Driver, Task
from sstcast.extractors import Extractor
from sstcast.extractors.base import Surrounding
from sstcast.extractors.view import Detrending, Extraction, TrainingView
from sstcast.hindcast.surroundings import MOST_SPREADS, monthly_means
from sstcast.models.base import Feature
from sstcast.ocean import LEAST_COVERAGE, LONGEST_LEAD, Projection, shipped
from sstcast.ocean.reading import Reading
from sstcast.ocean.recognition import first_year, is_sst

SOURCE = "the ocean model"
_PROJECTION_LOCK = Lock()


@dataclass(frozen=True, kw_only=True)
class OceanDriver(Driver):
    """Its values are the target's, in the months of the SST."""

    projection: Projection
    lead: int

    @cached_property
    def present(self) -> np.ndarray:
        """A gap in the target costs no sample."""
        return np.ones(len(self.months), bool)

    @property
    def leads(self) -> range:
        """Of the months in a value of the target."""
        return range(self.lead - self.span + 1, self.lead + 1)


def with_ocean_model(task: Task) -> Task:
    """Of a cropped task. It is unchanged unless it forecasts months, within the model's leads, from enough SST."""
    if task.is_seasonal or task.models or task.kind != "forecast" or task.target.neighbours:
        return task
    leads = np.unique(task.target.months - task.last_usable)
    if len(leads) > 1 or leads[0] > LONGEST_LEAD or any(driver.role == "ocean" for driver in task.predictors):
        return task
    projection = next(filter(None, map(_projection, task.predictors)), None)
    if projection is None:
        return task
    months, names = projection.field.months, Columns(np.array(task.localities.names))
    target = monthly_means(task, months)
    driver = OceanDriver(
        months, target, names, task.target.span, name=SOURCE, role="ocean", projection=projection, lead=int(leads[0])
    )
    return replace(task, predictors=(*task.predictors, driver))


def _projection(field: Driver) -> Projection | None:
    """One for all the leads and folds; or None, if the model cannot read that driver."""
    if field.role or field.columns.grid is None or field.span > 1 or field.gap or (np.diff(field.months) != 1).any():
        return None
    with _PROJECTION_LOCK:
        if "projection" not in field.shared:
            projection = Projection(shipped(), field) if is_sst(field, field.called, field.units) else None
            is_enough = projection and projection.coverage(first_year(field)) >= LEAST_COVERAGE
            field.shared["projection"] = projection if is_enough else None
    return field.shared["projection"]


class OceanForecast(Surrounding):
    """For each locality, a row holds the forecast that starts in its month.

    It is what the forecast field reads as, plus what lasts of the misfit between the target and the field at the start.
    """

    driver_: OceanDriver
    view_: TrainingView
    coef_: np.ndarray  # [mode, locality]
    lasting_: np.ndarray  # [locality]

    def extract(self, driver: Driver, view: TrainingView) -> Extraction:
        assert isinstance(driver, OceanDriver)
        if view.earned_trend:  # the target has kept its trend
            view = replace(view, detrending=Detrending(trend=False), earned_trend=False)
        trained = view.baseline_rows
        now, later = _now_and_later(driver, driver.projection.amplitudes(view.anomalies), trained)
        target = _target_anomalies(driver, view)
        reading = Reading.fit(now, target, trained)
        misfit = np.nan_to_num(target - reading.of(now))
        starts = trained[np.isin(trained + driver.lead, trained)]
        lasting = _ratio((misfit[starts] * misfit[starts + driver.lead]).sum(axis=0), (misfit[starts] ** 2).sum(axis=0))
        squares = np.nansum(target[trained] ** 2, axis=0)
        lasting = lasting.clip(0, 1) * reading.explained  # a target that is no SST has its own last months for that
        series = reading.of(later) + lasting * misfit

        sizes = _ratio(series[trained].std(axis=0), np.sqrt(_ratio(squares, np.isfinite(target[trained]).sum(axis=0))))
        features = [
            Feature(f"ocean_model_{name}", source=SOURCE, kind="ocean model", weight=size, explained=share)
            for name, size, share in zip(np.asarray(driver.columns.names), sizes, reading.explained, strict=True)
        ]
        coef = reading.coef

        def fitted() -> Extractor:
            extractor = copy(self)
            extractor.names_ = [feature.name for feature in features]
            extractor.driver_, extractor.view_, extractor.coef_, extractor.lasting_ = driver, view, coef, lasting
            return extractor

        return Extraction(features, series, lasting * np.nan_to_num(target), view, fitted)

    def on_cells(self, gradient: np.ndarray, window: np.ndarray) -> np.ndarray:
        """[cell]: carries a tested sample's [locality] gradient back to the SST in its window of rows, oldest first."""
        driver, projection = self.driver_, self.driver_.projection
        response = projection.model.response(driver.months[window[-1]], driver.leads, len(window))
        slopes = response @ (self.coef_ @ gradient)
        if (lasting := self.lasting_ * np.isfinite(driver.values[window[-1]])).any():
            slopes[: driver.span] -= self.coef_ @ (lasting * gradient) / driver.span
        return projection.on_cells(slopes, window[::-1], self.view_.anomalies)


def _now_and_later(driver: OceanDriver, amplitudes: np.ndarray, trained: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """[month, mode] amplitudes over the target's span: up to each month, and as forecast from it.

    The history reaches back farther than a split's gaps, so a training month's has only training months in it.
    """
    is_trained = np.isin(np.arange(len(amplitudes)), trained)
    now, later = np.empty(amplitudes.shape), np.empty(amplitudes.shape)
    for rows, known in ((trained, amplitudes * is_trained[:, None]), (np.flatnonzero(~is_trained), amplitudes)):
        now[rows] = np.nan_to_num(trailing_mean(known, driver.span)[rows])
        later[rows] = driver.projection.model.forecast(known, driver.months, rows, driver.leads)
    return now, later


def _target_anomalies(driver: OceanDriver, view: TrainingView) -> np.ndarray:
    """With quiet calendar months scaled up, as the model sees them. A flood in such a month is cut short."""
    rows = view.baseline_rows
    anomalies = view.anomalies(driver.values)
    scale = Baselines.fit(driver.months[rows], driver.values[rows]).scale
    if not isinstance(scale, np.ndarray):
        return anomalies
    anomalies /= scale[driver.months % 12]
    limit = np.where((scale != 1).any(axis=0), MOST_SPREADS * np.nan_to_num(anomalies[rows]).std(axis=0), np.inf)
    return anomalies.clip(-limit, limit)


def _ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    return above / np.where(below > 0, below, np.inf)
