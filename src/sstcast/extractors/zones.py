"""Means over zones of cells that vary together."""

import numpy as np
from scipy.sparse.csgraph import connected_components

from sstcast.climate.regions import GLOBAL_OCEAN, Box, neighbours
from sstcast.data.record import Columns
from sstcast.extractors.base import FieldExtractor


class Zones(FieldExtractor):
    """Each zone is the free cell of largest variance with the free cells that correlate above `threshold`.

    With `contiguous`, only those that connect to it. There are fewer zones if the cells run out.
    """

    def __init__(
        self,
        box: Box = GLOBAL_OCEAN,
        zones: int = 20,
        threshold: float = 0.6,
        contiguous: bool = False,
        window: int | None = None,
    ) -> None:
        self.box = box
        self.zones = zones
        self.threshold = threshold
        self.contiguous = contiguous
        self.window = window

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
