"""The settings of the extractors and the splits. The classes of those names take them, and document them."""

from dataclasses import dataclass
from typing import Annotated

from sstcast.settings.base import Settings
from sstcast.settings.limits import Blocks, Box, Count, Probability, Year, rule

NINO34_BOX = (-5, 5, 190, 240)
GLOBAL_BOX = (-50, 50, 0, 360)
ICE_FREE_BOX = (-55, 65, 0, 360)


@dataclass(eq=False, repr=False)
class Lags(Settings):
    window: Count = 24


@dataclass(eq=False, repr=False)
class BoxMean(Settings):
    box: Box = NINO34_BOX
    window: Count | None = None


@dataclass(eq=False, repr=False)
class Zones(Settings):
    box: Box = GLOBAL_BOX
    zones: Count = 20
    threshold: Probability = 0.6
    contiguous: bool = False
    window: Count | None = None


@dataclass(eq=False, repr=False)
class Eofs(Settings):
    box: Box = GLOBAL_BOX
    modes: Count = 20
    window: Count | None = None


@dataclass(eq=False, repr=False)
class Oceans(Settings):
    box: Box = ICE_FREE_BOX
    modes: Count | None = None
    window: Count | None = 12


@dataclass(frozen=True)
class FromYear(Settings):
    first: Year | None = None


@dataclass(frozen=True)
class Blocked(Settings):
    blocks: Blocks = 5


@dataclass(frozen=True)
class LeaveOut(Settings):
    years: Annotated[Count, rule(lambda years: years % 2, "should be odd, to centre on the year tested")] = 5


@dataclass(frozen=True)
class Protocol(Settings):
    """It is chosen by its name alone."""
