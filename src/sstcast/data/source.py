"""What a dataset may ask of the real ocean or of the simulated one."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np
import xarray as xr

from sstcast.climate.regions import Box
from sstcast.data.grids import Field


@dataclass(frozen=True)
class Gridded:
    """A field that is yet to be read."""

    label: str
    months: np.ndarray
    read: Callable[[np.ndarray, Box | None], xr.DataArray]
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, field: Field, label: str | None = None) -> Self:
        return cls(label or field.label, field.months, field.read, field.notes)


class Source(Protocol):
    """Arrays are monthly, on `time` and, for fields, ascending `lat` and `lon` in 0-360°."""

    simulated: bool

    def index(self, name: str) -> xr.DataArray:
        """One of `pdo`, `nino34`, `npi`, `ao`, `amo`."""

    def sst(self, months: np.ndarray, box: Box | None = None) -> xr.DataArray:
        """Sea surface temperature in °C, in those of `months` that exist; NaN on land."""

    def sst_months(self) -> np.ndarray:
        """The months that `sst` has, ascending."""

    def field(self, name: str) -> Gridded:
        """One of `sst`, `pressure` at sea level, `ssh`, and the ocean's `temperature`, whose `level` is depth."""

    def ridge_line(self, months: np.ndarray) -> xr.DataArray:
        """The latitude of the subtropical high's ridge, in as many of `months` as can be had."""

    def provenance(self) -> dict[str, dict[str, str]]:
        """What has been read so far, by name, each with a `sha256`."""


# Only a source that downloads has the two methods below.
def as_in_the_papers(source: Source) -> Source:
    """With their version of the SST."""
    return source.as_in_the_papers() if hasattr(source, "as_in_the_papers") else source


def ridge_line_at_hand(source: Source, months: np.ndarray) -> xr.DataArray:
    """Without fetching more for the months that are lacking, as those still to come always are."""
    return getattr(source, "ridge_line_at_hand", source.ridge_line)(months)
