"""Where a target's places lie. Those of a large grid are gathered into localities, which share their surroundings."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from sstcast.climate.regions import distances, squares_of
from sstcast.data.record import Columns

MOST_LOCALITIES = 256
MOST_STATIONS = 500  # up to which each is a locality of its own


@dataclass(frozen=True)
class Localities:
    of_place: np.ndarray  # [place]: its locality
    central: np.ndarray  # [locality]: the place that stands for it
    names: list[str]
    lat: np.ndarray | None  # [locality]; None unless every place has its coordinates
    lon: np.ndarray | None

    @classmethod
    def of(cls, places: Columns, count: int, most: int = MOST_LOCALITIES) -> Self:
        """Of the first `count` columns: one network, where several lie side by side."""
        places = places.take(np.arange(count))
        lat, lon = places.lat, places.lon
        if lat is None or lon is None or not np.isfinite(lat + lon).all():
            lat = lon = None
        if count <= (most if places.grid else max(most, MOST_STATIONS)):
            of_place = central = np.arange(count)
        elif lat is None or lon is None:
            of_place = np.arange(count) * most // count
            central = np.unique(of_place, return_index=True)[1]
        else:
            of_place, central = _squares(lat, lon, most)
        names = [f"cell{place + 1}" if places.names is None else str(places.names[place]) for place in central]
        if lat is None or lon is None:
            return cls(of_place, central, names, None, None)
        return cls(of_place, central, names, lat[central].astype(float), lon[central].astype(float))

    @classmethod
    def unknown(cls, count: int) -> Self:
        return cls.of(Columns(), count)

    @cached_property
    def apart(self) -> np.ndarray | None:
        """[locality, locality] kilometres."""
        if self.lat is None or self.lon is None:
            return None
        return distances(self.lat, self.lon, self.lat, self.lon)

    def means(self, values: np.ndarray) -> np.ndarray:
        """[month, place] to [month, locality]. NaN unless all its places that ever have a value have one."""
        if len(self.central) == len(self.of_place):
            return values
        members = sparse.csr_array((np.ones(len(self.of_place)), (np.arange(len(self.of_place)), self.of_place)))
        known = np.isfinite(values)
        counts = known @ members
        # A mean of other places than before would step, and the step would pass for an anomaly.
        is_whole = (counts == np.maximum.accumulate(counts)) & (counts > 0)
        return np.where(is_whole, np.where(known, values, 0) @ members / counts.clip(min=1), np.nan)


def _squares(lat: np.ndarray, lon: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """Each place's square, of the smallest size that leaves few enough; and the place nearest each one's middle."""
    position = np.column_stack([lat + 90, lon % 360])
    side = max(np.ptp(lat), 1e-3) / (2 * most**0.5)
    while True:
        of_place, _ = squares_of(lat, lon, side)
        if of_place.max() < most:
            break
        side *= 1.25
    off_centre = np.linalg.norm(position / side % 1 - 0.5, axis=1)
    nearest_first = np.lexsort((off_centre, of_place))
    return of_place, nearest_first[np.unique(of_place[nearest_first], return_index=True)[1]]
