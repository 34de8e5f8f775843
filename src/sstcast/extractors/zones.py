"""Means over zones of cells that vary together."""

import numpy as np
from scipy.sparse.csgraph import connected_components

from sstcast.climate.regions import neighbours
from sstcast.data.record import Columns
from sstcast.extractors.base import FieldExtractor
from sstcast.settings import hindcasts as settings


class Zones(settings.Zones, FieldExtractor):
    """The means of zones. Each is the free cell of largest variance, with the free cells that vary with it.

    Parameters
    ----------
    box : (south, north, west, east)
    zones : int
        There are fewer if the cells run out.
    threshold : float
        The correlation with that cell above which another joins its zone.
    contiguous : bool
        Whether only cells that connect to it may join.
    window : int, optional
        The months that a monthly task reads; by default one.

    Examples
    --------
    >>> Zones(zones=10, contiguous=True)
    Zones(contiguous=True, zones=10)
    """

    def patterns(self, x: np.ndarray, areas: np.ndarray, used: np.ndarray, cells: Columns) -> dict[str, np.ndarray]:
        spread = np.linalg.norm(x, axis=0)
        links = neighbours(np.asarray(cells.lat), np.asarray(cells.lon))[used][:, used] if self.contiguous else None
        free = np.ones(len(used), bool)
        patterns: dict[str, np.ndarray] = {}
        while free.any() and len(patterns) < self.zones:
            centre = np.where(free, spread, -1).argmax()
            zone = free & (x[:, centre] @ x > self.threshold * spread[centre] * spread)
            zone[centre] = True
            if links is not None:
                inside = np.flatnonzero(zone)
                _, patch = connected_components(links[inside][:, inside], directed=False)
                zone[inside] = patch == patch[inside == centre]
            patterns[f"zone{len(patterns) + 1}"] = areas * zone / areas[zone].sum()
            free &= ~zone
        return patterns
