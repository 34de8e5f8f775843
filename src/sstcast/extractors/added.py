"""Predictors whose record may be far shorter than the target's."""

from copy import copy

import numpy as np

from sstcast.climate.anomalies import MIN_VALUES, Climatology
from sstcast.climate.baselines import Baselines
from sstcast.climate.modes import leading_modes
from sstcast.climate.regions import cell_areas
from sstcast.data.task import Driver
from sstcast.extractors.base import Extractor, Surrounding
from sstcast.extractors.view import Extraction, TrainingView
from sstcast.models.base import Feature

LEAST_YEARS = MIN_VALUES
FIELD_MODES = 6


def years_held(driver: Driver, rows: np.ndarray) -> int:
    """Among those rows: how many it has of the calendar month of which it has fewest."""
    return int(np.bincount(driver.months[rows[driver.present[rows]]] % 12, minlength=12).min())


def first_predictor(driver: Driver) -> str:
    """As a run names it."""
    return driver.prefix * driver.is_field + _names(driver)[0]


def _names(driver: Driver) -> list[str]:
    if driver.is_field:
        return [f"eof{rank}" for rank in range(1, FIELD_MODES + 1)]
    return np.asarray(driver.columns.names).tolist()


class Added(Surrounding):
    """Its indices in standard deviations, or its field's leading EOFs; and last, 1 in the months that it has.

    All are 0 in the other months, and throughout if it has too few training years.
    """

    def extract(self, driver: Driver, view: TrainingView) -> Extraction:
        names = _names(driver)
        series = np.zeros((len(driver.months), len(names) + 1))
        if years_held(driver, view.baseline_rows) >= LEAST_YEARS:
            months, values = driver.months[driver.present], driver.values[driver.present].astype(float)
            trained = np.isin(months, driver.months[view.baseline_rows])
            if driver.is_field:
                values = _components(months, values, trained, cell_areas(np.asarray(driver.columns.lat)))
            # The sea level rises, and a short record's own slope is mostly noise.
            anomalies = values - Baselines.fit(months[trained], values[trained]).named("auto").at(months)
            spreads = anomalies[trained].std(axis=0)
            varies = spreads > 1e-9 * np.abs(values[trained]).max(axis=0)
            # Indices have units of their own, whereas a field's later modes are expected to matter less.
            scales = np.where(varies, spreads.max(initial=0) if driver.is_field else spreads, np.inf)
            series[driver.present, : len(scales)] = anomalies / scales
            series[driver.present, -1] = 1
        features = [Feature(name, source=driver.name if driver.is_field else "") for name in names]
        known = Feature("known" if driver.is_field else f"{names[0]}_known", kind="has year")

        def fitted() -> Extractor:
            return copy(self)

        return Extraction([*features, known], series, np.zeros(series.shape), view, fitted)


def _components(months: np.ndarray, values: np.ndarray, trained: np.ndarray, areas: np.ndarray) -> np.ndarray:
    """[month, mode], of the cells that every training month has. A later gap counts as no anomaly."""
    cells = np.isfinite(values[trained]).all(axis=0)
    values = values[:, cells] * np.sqrt(areas[cells])
    anomalies = np.nan_to_num(values - Climatology.fit(months[trained], values[trained], trend=False).at(months))
    if not anomalies[trained].any():
        return np.zeros((len(months), 1))
    patterns, _ = leading_modes(anomalies[trained], FIELD_MODES)
    largest = np.take_along_axis(patterns, np.abs(patterns).argmax(axis=1)[:, None], axis=1)
    return anomalies @ (patterns * np.sign(largest)).T
