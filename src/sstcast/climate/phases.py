"""The SST indices that `data=enso` forecasts, and what their warm and cold phases are called."""

from typing import NamedTuple

from sstcast.climate.regions import NINO34, Box
from sstcast.settings.data import SstIndexName


class SstIndex(NamedTuple):
    """The mean anomaly of a `box`, `less` that of another if it is a dipole."""

    title: str
    box: Box
    threshold: float  # °C; a three-month mean that lies this far from normal, or farther, is in a phase
    phases: tuple[str, str, str]  # below, between and above
    less: Box | None = None

    @property
    def boxes(self) -> tuple[Box, ...]:
        return (self.box, self.less) if self.less else (self.box,)


SST_INDICES: dict[SstIndexName, SstIndex] = {
    "nino34": SstIndex("Niño3.4", NINO34, 0.5, ("La Niña", "neutral", "El Niño")),
    "iod": SstIndex(
        "Dipole mode index",
        Box(-10, 10, 50, 70),
        0.4,
        ("negative dipole", "neutral", "positive dipole"),
        less=Box(-10, 0, 90, 110),
    ),
    "tna": SstIndex("Tropical North Atlantic index", Box(5.5, 23.5, 302.5, 345), 0.3, ("cold", "neutral", "warm")),
    "atl3": SstIndex("ATL3", Box(-3, 3, 340, 360), 0.5, ("Atlantic Niña", "neutral", "Atlantic Niño")),
}
