"""All the oceans, basin by basin, in predictors that have names."""

import re
from collections.abc import Iterator
from copy import copy
from threading import Lock

import numpy as np

from sstcast.climate.modes import leading_modes
from sstcast.climate.regions import BASINS, NINO34, TROPICAL_NORTH_ATLANTIC, TROPICS, basin_of, distances
from sstcast.data.record import Columns
from sstcast.data.task import Driver
from sstcast.extractors.base import Extractor, FieldExtractor, Surrounding
from sstcast.extractors.squares import Squares, Sums
from sstcast.extractors.view import Extraction, TrainingView
from sstcast.models.base import Feature, Kind
from sstcast.settings import hindcasts as settings

MODES_OF_SEASONS, MODES_OF_MONTHS = 4, 6
NEAR = 800  # km, over which a square's weight falls by a factor of e
FARTHEST = 3000  # km; all land has a sea nearer than that, though not in every box
_SQUARES_LOCK = Lock()


class Oceans(settings.Oceans, FieldExtractor):
    """The field's mean, Niño3.4, the tropical North Atlantic less the tropics, and the leading EOFs of six basins.

    It is what `model=auto` reads unless another extractor is named. A part that lies outside the box is left out.

    Parameters
    ----------
    box : (south, north, west, east)
    modes : int, optional
        Of each basin. By default 4 for a seasonal task, and 6 for a monthly one.
    window : int, optional
        The months that a monthly task reads.

    Examples
    --------
    >>> Oceans(box=(-30, 30, 0, 360))
    Oceans(box=(-30, 30, 0, 360))
    """

    has_arbitrary_signs = True

    def patterns(self, x: np.ndarray, areas: np.ndarray, used: np.ndarray, cells: Columns) -> dict[str, np.ndarray]:
        lat, lon = np.asarray(cells.lat)[used], np.asarray(cells.lon)[used]
        parts = _parts(x * areas, areas, lat, lon, self.modes or MODES_OF_SEASONS)
        return {feature.name: weights * areas for feature, weights in parts}

    def floats_per_fold(self, driver: Driver) -> int:
        return min(driver.values.size, 1500 * len(driver.months))

    def extract(self, driver: Driver, view: TrainingView) -> Extraction:
        squares, sums = _summed(driver, view)
        examples = view.examples(sums.anomalies)
        modes = self.modes or (MODES_OF_SEASONS if view.is_seasonal else MODES_OF_MONTHS)
        parts = list(_parts(examples - examples.mean(axis=0), sums.areas, squares.lat, squares.lon, modes))
        if driver.prefix:  # a further field is seldom SST, and has no Niño3.4
            parts = [part for part in parts if part[0].kind not in ("enso", "ocean index", "warming")] or parts
        if not parts:
            raise self.nothing_varies()
        features = [feature for feature, _ in parts]
        if features[0].kind == "warming" and not _is_temperature(driver):
            features[0] = features[0]._replace(source="the field's mean")
        weights = np.array([of_feature for _, of_feature in parts])
        used = sums.used  # `fitted` outlives the fold, and must not keep its sums

        def fitted() -> Extractor:
            extractor = copy(self)
            extractor.names_ = [feature.name for feature in features]
            extractor.components_ = squares.on_cells(weights, used)
            return extractor

        series = sums.anomalies @ weights.T
        is_warming = np.array([feature.kind == "warming" for feature in features])
        kept_trend = view.unearned(series, weights @ sums.slopes, keeps_all=is_warming)
        signs = np.ones(len(features))
        return Extraction(features, series + kept_trend, kept_trend, view, fitted, signs)


def _parts(
    sums: np.ndarray, areas: np.ndarray, lat: np.ndarray, lon: np.ndarray, modes: int
) -> Iterator[tuple[Feature, np.ndarray]]:
    """Each predictor, with its weights on the centred [example, square] sums."""
    varies = np.einsum("ij,ij->j", sums, sums) > 1e-12 * len(sums) * areas**2
    if not varies.any():
        return

    def mean_over(inside: np.ndarray) -> np.ndarray:
        return inside / areas[inside].sum()

    yield Feature("ocean_mean", source="the oceans' warmth", kind="warming"), mean_over(areas > 0)
    if (in_nino34 := NINO34.holds(lat, lon) & varies).any():
        yield Feature("nino34", source="tropical Pacific", kind="enso"), mean_over(in_nino34)
    in_atlantic, in_tropics = (box.holds(lat, lon) & varies for box in (TROPICAL_NORTH_ATLANTIC, TROPICS))
    if 0 < 2 * in_atlantic.sum() < in_tropics.sum():
        relative = mean_over(in_atlantic) - mean_over(in_tropics)
        yield Feature("relative_atlantic", source="tropical Atlantic", kind="ocean index"), relative

    basins = basin_of(lat, lon)
    for number, basin in enumerate(BASINS):
        inside = np.flatnonzero((basins == number) & varies)
        if not len(inside):
            continue
        roots = np.sqrt(areas[inside])
        eofs, shares = leading_modes(sums[:, inside] / roots, modes)
        kind: Kind = "tropical basin" if basin.startswith("tropical") else "other basin"
        for rank, (eof, share) in enumerate(zip(eofs, shares, strict=True), 1):
            weights = np.zeros(len(areas))
            weights[inside] = np.copysign(1, eof @ roots) * eof / roots / np.sqrt(areas[inside].sum())
            name = f"{basin.lower().replace(' ', '_')}{rank}"
            yield Feature(name, rank=rank, source=basin, kind=kind, weight=share**0.5), weights


class SeaNear(Surrounding):
    """For each of a driver's `localities`, the mean of the nearest squares of its field."""

    squares_: Squares
    weights_: np.ndarray  # [locality, square]
    used_: np.ndarray

    def floats_per_fold(self, driver: Driver) -> int:
        return 0

    def to_columns(self, gradient: np.ndarray) -> np.ndarray:
        """Without `components_`, which would be as large as the field for each locality."""
        return self.squares_.on_cells(gradient @ self.weights_, self.used_)

    def extract(self, driver: Driver, view: TrainingView) -> Extraction:
        squares, sums = _summed(driver, view)
        localities = driver.localities
        assert localities and localities.lat is not None and localities.lon is not None
        if "closeness" not in driver.shared:
            driver.shared["closeness"] = np.exp(
                -distances(localities.lat, localities.lon, squares.lat, squares.lon) / NEAR
            )
        closeness = driver.shared["closeness"]
        totals, used = closeness @ sums.areas, sums.used
        totals[closeness.max(axis=1) < np.exp(-FARTHEST / NEAR)] = np.inf
        source = "the sea nearby" if _is_temperature(driver) else "the field nearby"
        features = [Feature(f"sea_near_{name}", source=source, kind="near") for name in localities.names]

        def fitted() -> Extractor:
            extractor = copy(self)
            extractor.names_ = [feature.name for feature in features]
            extractor.squares_, extractor.weights_, extractor.used_ = squares, closeness / totals[:, None], used
            return extractor

        series = sums.anomalies @ closeness.T / totals
        return Extraction(features, series, np.zeros(series.shape), view, fitted)


def _is_temperature(field: Driver) -> bool:
    """By its units. A field that is not, or states none, is not called a sea."""
    return bool(re.fullmatch(r"(°|deg\w*)?[ _]?(c|k|celsius|kelvins?)", field.units.strip(), re.IGNORECASE))


def _summed(driver: Driver, view: TrainingView) -> tuple[Squares, Sums]:
    with _SQUARES_LOCK:
        if "squares" not in driver.shared:
            driver.shared["squares"] = Squares(driver)
    squares: Squares = driver.shared["squares"]
    return squares, squares.sums(view)
