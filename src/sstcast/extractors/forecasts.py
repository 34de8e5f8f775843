"""A dynamical model's forecasts as predictors: the series of their leading patterns, and their values at the places."""

from collections.abc import Iterator

import numpy as np

from sstcast.climate.interpolation import area_means, interpolated
from sstcast.climate.modes import leading_eigenvectors
from sstcast.climate.regions import cell_areas, distances, squares_of
from sstcast.data.record import Columns
from sstcast.data.task import Driver, can_be_calibrated
from sstcast.extractors.base import Surrounding
from sstcast.extractors.view import Extraction, TrainingView
from sstcast.models.base import Feature
from sstcast.models.forecasts import OF_ANY_PLACE
from sstcast.verify.scores import mean

Part = tuple[list[Feature], np.ndarray]  # with their [row, predictor] series

WIDTHS_REACHED = 3  # of the bell; cells that lie farther away do not count
POINTS_APART, MOST_ROWS = 1.5, 24  # degrees, unless that makes more rows or columns of points


class Forecasts(Surrounding):
    """Reads a driver as its `reading` says. The first predictor is 1 in the model's years. In others all are 0."""

    def extract(self, driver: Driver, view: TrainingView) -> Extraction:
        has_year = driver.has_year
        trained = view.baseline_rows[has_year[view.baseline_rows]]
        features = [Feature(f"{driver.prefix}has_year", "forecast", source=driver.name, kind="has year")]
        parts = [has_year[:, None].astype(float)]
        if can_be_calibrated(len(trained), len(view.baseline_rows)):
            for more_features, more_series in _parts(driver, view, trained):
                features += more_features
                parts.append(more_series)
        series = np.hstack(parts)
        series[~has_year] = 0
        return Extraction(features, series, np.broadcast_to(0.0, series.shape), view, lambda: self)


def _parts(driver: Driver, view: TrainingView, trained: np.ndarray) -> Iterator[Part]:
    """None, if the model never varies."""
    anomalies = _anomalies(driver.values, view, trained)
    examples = np.isin(np.arange(len(anomalies)), view.for_patterns) & driver.has_year
    variance = examples / examples.sum() @ anomalies**2
    if variance.max() <= 1e-20 * np.nanmax(driver.values[trained[0]] ** 2):
        return
    variance[variance <= 1e-12 * variance.max()] = np.inf

    if len(variance) == 1:
        yield [Feature(driver.name, "forecast", source=driver.name, kind="model patterns")], anomalies
    else:
        weights = variance**-driver.reading.standardising
        if view.area_weights and driver.is_field:
            weights *= cell_areas(np.asarray(driver.columns.lat))
        yield _patterns(driver, anomalies, examples, weights)
    if not driver.reading.at_places:
        return
    if "sites" not in driver.shared:
        driver.shared.setdefault("sites", _Sites(driver))
    sites = driver.shared["sites"]
    at_sites = _anomalies(sites.values, view, trained)
    yield sites.features["at places"], driver.reading.sign * at_sites
    if driver.reading.smoothing:
        around = at_sites if sites.bell is None else sites.around(anomalies / np.sqrt(variance))
        yield sites.features["around places"], driver.reading.sign * around


def _patterns(driver: Driver, anomalies: np.ndarray, examples: np.ndarray, weights: np.ndarray) -> Part:
    """The EOFs of the rows that are `examples`, in which each cell's variance counts by its weight."""
    weighted = anomalies * np.sqrt(weights)
    products = (weighted @ weighted.T)[:, examples]
    mixing, variances, shares = leading_eigenvectors(products[examples], driver.reading.modes)
    signs = np.where(mixing @ (anomalies @ weights)[examples] < 0, -1, 1)  # so that the loadings sum above zero
    features = [
        Feature(f"{driver.prefix}eof{rank}", "forecast", rank, driver.name, "model patterns", share**0.5)
        for rank, share in enumerate(shares, 1)
    ]
    return features, products @ mixing.T * signs / np.sqrt(variances)


def _anomalies(values: np.ndarray, view: TrainingView, rows: np.ndarray) -> np.ndarray:
    """A cell that any of those rows lacks has none."""
    anomalies = values - values[rows].mean(axis=0)
    np.copyto(anomalies, 0, where=np.isnan(anomalies))
    if view.detrending.trend:
        time = view.months - view.months[rows].mean()
        anomalies -= np.outer(time, time[rows] @ anomalies[rows] / (time[rows] @ time[rows]))
    return anomalies


class _Sites:
    """What all folds share of reading a driver at its `localities`. Nothing in it is fitted."""

    def __init__(self, driver: Driver) -> None:
        sites = driver.localities
        assert sites is not None
        places = Columns(np.array(sites.names), sites.lat, sites.lon)
        self.values = at_places(driver, places)
        names = sites.names if self.values.shape[1] > 1 else ["all"]
        self.features = {
            kind: [
                Feature(f"{driver.prefix}{kind.split()[0]}_{name}", "forecast", 1, driver.name, kind) for name in names
            ]
            for kind in OF_ANY_PLACE
        }
        self.bell = None
        if driver.reading.smoothing and driver.is_field and sites.lat is not None and sites.lon is not None:
            # A smooth field needs only a point in each small square.
            side = max(POINTS_APART, np.ptp(sites.lat) / MOST_ROWS, len(np.unique(sites.lon // 1)) / MOST_ROWS)
            self.point_of_site, _ = squares_of(sites.lat, sites.lon, side)
            counts = np.bincount(self.point_of_site)
            lat, lon = (np.bincount(self.point_of_site, axis) / counts for axis in (sites.lat, sites.lon % 360))
            cells = np.asarray(driver.columns.lat), np.asarray(driver.columns.lon)
            widths = distances(*cells, lat, lon) / driver.reading.smoothing
            self.cells = np.flatnonzero(widths.min(axis=1) <= WIDTHS_REACHED)
            self.bell = np.exp(-(widths[self.cells] ** 2) / 2) * (widths[self.cells] <= WIDTHS_REACHED)

    def around(self, standardised: np.ndarray) -> np.ndarray:
        """[row, cell] to [row, site]: sums, since each is scaled afterwards."""
        return (standardised.take(self.cells, axis=1) @ self.bell).take(self.point_of_site, axis=1)


def at_places(driver: Driver, places: Columns) -> np.ndarray:
    """[row, place] forecasts. Where the places cannot be found in them, their [row, 1] mean."""
    cells = driver.columns
    if cells.grid is not None and places.lat is not None and places.lon is not None:
        return interpolated(cells.placed(driver.values, "row").to_numpy(), cells.grid, places.lat, places.lon)
    if cells.grid is not None:
        return area_means(driver.values, np.asarray(cells.lat))
    column_of = {name.removeprefix(driver.prefix): number for number, name in enumerate(np.asarray(cells.names))}
    columns = np.array([column_of.get(name, -1) for name in ([] if places.names is None else places.names)], int)
    if len(column_of) > 1 and (columns >= 0).any():  # a model's own stations
        return np.where(columns >= 0, driver.values[:, columns], np.nan)
    return mean(driver.values.T)[:, None]
