"""A dynamical model's forecasts as predictors: the series of their leading patterns, and their values at the places."""

import numpy as np

from sstcast.climate.interpolation import area_means, interpolated, smoothed
from sstcast.climate.modes import leading_eigenvectors
from sstcast.climate.regions import cell_areas
from sstcast.data.task import Driver
from sstcast.extractors.base import Surrounding
from sstcast.extractors.view import Extraction, TrainingView
from sstcast.models.base import Feature, Kind

ENOUGH_YEARS = 8  # to calibrate a model on; in a shorter fold, half of its years


class Forecasts(Surrounding):
    """Reads a driver as its `reading` says. The first predictor is 1 in the years that the model has; else all are 0."""

    def extract(self, driver: Driver, view: TrainingView) -> Extraction:
        has_year = driver.has_year
        for_baseline, for_patterns = (rows[has_year[rows]] for rows in (view.baseline_rows, view.for_patterns.ravel()))
        features = [Feature(f"{driver.prefix}has_year", "forecast", source=driver.name, kind="has year")]
        parts = [has_year[:, None].astype(float)]
        if len(for_baseline) >= min(ENOUGH_YEARS, max(len(view.baseline_rows) // 2, 3)):
            of_patterns, series = _patterns(driver, view, for_baseline, for_patterns)
            features += of_patterns
            parts.append(series)
            for width in driver.reading.widths if of_patterns else ():
                of_places, values = _kept_at_places(driver, width)
                features += of_places
                parts.append(_with_unearned_trend(view, *_anomalies(values, view, for_baseline)))
        series = np.hstack(parts)
        series[~has_year] = 0
        return Extraction(features, series, np.broadcast_to(0.0, series.shape), view, lambda: self)


def at_places(driver: Driver, lat: np.ndarray | None, lon: np.ndarray | None, width: float = 0) -> np.ndarray:
    """[row, place], smoothed over `width` km. An index, or a field's mean where places have no position, is [row, 1]."""
    grid = driver.columns.grid
    if grid is None:
        return driver.values
    if lat is None or lon is None:
        return area_means(driver.values, np.asarray(driver.columns.lat))
    maps = driver.columns.placed(driver.values, "row").to_numpy()
    return interpolated(smoothed(maps, grid, width) if width else maps, grid, lat, lon)


def _kept_at_places(driver: Driver, width: float) -> tuple[list[Feature], np.ndarray]:
    if (key := ("at places", width)) not in driver.shared:
        sites = driver.localities
        assert sites is not None
        values = at_places(driver, sites.lat, sites.lon, width)
        names = sites.names if values.shape[1] > 1 else ["all"]
        stem = f"{driver.prefix}{'around' if width else 'at'}"
        kind: Kind = "around places" if width else "at places"
        features = [Feature(f"{stem}_{name}", "forecast", source=driver.name, kind=kind) for name in names]
        driver.shared.setdefault(key, (features, values))
    return driver.shared[key]


def _patterns(
    driver: Driver, view: TrainingView, for_baseline: np.ndarray, for_patterns: np.ndarray
) -> tuple[list[Feature], np.ndarray]:
    """None, if it never varies."""
    anomalies, slopes = _anomalies(driver.values, view, for_baseline)
    examples = anomalies[for_patterns]
    variance = np.einsum("ij,ij->j", examples, examples) / len(examples)
    varies = variance > 1e-12 * variance.max()
    if variance.max() <= 1e-20 * np.nanmax(driver.values[for_patterns[0]] ** 2):
        return [], np.empty((len(anomalies), 0))
    if not driver.is_field:
        feature = Feature(driver.name, "forecast", source=driver.name, kind="model patterns")
        return [feature], _with_unearned_trend(view, anomalies, slopes)

    weights = np.where(varies, variance, np.inf) ** -driver.reading.standardising * varies  # squared, for each cell
    if view.area_weights:
        weights *= cell_areas(np.asarray(driver.columns.lat))
    weighted = examples * weights
    products = anomalies @ weighted.T  # [row, example]
    mixing, variances, shares = leading_eigenvectors(products[for_patterns], driver.reading.modes)
    to_series = mixing.T / np.sqrt(variances)
    to_series *= np.where(weighted.sum(axis=1) @ to_series < 0, -1, 1)
    features = [
        Feature(f"{driver.prefix}eof{rank}", "forecast", rank, driver.name, "model patterns", share**0.5)
        for rank, share in enumerate(shares, 1)
    ]
    return features, _with_unearned_trend(view, products @ to_series, weighted @ slopes @ to_series)


def _anomalies(values: np.ndarray, view: TrainingView, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """And the slopes that were taken out. A cell that any of those rows lacks has no anomaly."""
    centre, slopes = values[rows].mean(axis=0), np.zeros(values.shape[1])
    anomalies = values - centre
    anomalies[np.isnan(anomalies)] = 0
    if view.detrending.trend:
        time = view.months - view.months[rows].mean()
        slopes = time[rows] @ anomalies[rows] / (time[rows] @ time[rows])
        anomalies -= np.outer(time, slopes)
    return anomalies, slopes


def _with_unearned_trend(view: TrainingView, series: np.ndarray, slopes: np.ndarray) -> np.ndarray:
    return series + view.unearned(series, slopes) if view.earned_trend else series
