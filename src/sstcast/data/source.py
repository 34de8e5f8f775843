"""What a dataset may ask of the real ocean or of the simulated one."""

from typing import Protocol

import numpy as np
import xarray as xr

from sstcast.climate.regions import Box


class Source(Protocol):
    """Arrays are monthly, on `time` and, for fields, ascending `lat` and `lon` in 0-360°."""

    simulated: bool

    def index(self, name: str) -> xr.DataArray:
        """One of `pdo`, `nino34`, `npi`, `ao`, `amo`."""

    def sst(self, months: np.ndarray, box: Box | None = None) -> xr.DataArray:
        """Sea surface temperature in °C, in those of `months` that exist; NaN on land."""

    def sst_months(self) -> np.ndarray:
        """The months that `sst` has, ascending."""

    def ridge_line(self, months: np.ndarray) -> xr.DataArray:
        """The latitude of the subtropical high's ridge, in as many of `months` as can be had."""

    def provenance(self) -> dict[str, dict[str, str]]:
        """What has been read so far, by name, each with a `sha256`."""
