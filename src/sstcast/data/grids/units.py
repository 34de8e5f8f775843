"""From stored values to °C, hPa and metres."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import xarray as xr

from sstcast.data.grids.axes import attribute
from sstcast.data.grids.variables import description_of, is_difference, is_sst

GRAVITY = 9.80665  # m/s²
UNSTATED_UNITS = ("", "units")
ZERO_CELSIUS = 273.15  # K
_HUGE = 1e15  # fill values start at 1e20, before any scaling
_SEA_WATER = (-5.0, 400.0)  # °C; the upper end spares kelvin that is labelled °C
_SURELY_KELVIN = 150  # above any °C or anomaly, and below any kelvin, of the weather
_DEGREES = {
    "C": ("c", "celsius", "celcius", "centigrade", "℃", "celsiusscale"),
    "F": ("f", "fahrenheit"),
    "K": ("k", "kelvin", "kelvins", "kelvinscale"),
}


@dataclass(frozen=True)
class Conversion:
    units: str
    scale: float = 1
    offset: float = 0
    note: str = ""
    valid: tuple[float, float] = (-_HUGE, _HUGE)  # in `units`

    def allows(self, stored: np.ndarray) -> np.ndarray:
        low, high = (np.float64(limit - self.offset) / self.scale for limit in self.valid)
        return np.logical_and(stored >= low, stored <= high)

    def __call__(self, stored: np.ndarray) -> np.ndarray:
        return stored if (self.scale, self.offset) == (1, 0) else stored * self.scale + self.offset


def stated_units(variable: xr.Variable, hours_apart: float = np.inf) -> str:
    """ECMWF labels an accumulation `m`, and says in its GRIB step type how long that accumulated."""
    units, step_type = attribute(variable, "units"), attribute(variable, "GRIB_stepType")
    if units.removesuffix(" of water equivalent") != "m":
        return units
    if step_type in ("avgad", "avgas"):  # monthly means of each day's accumulation
        return "m/day"
    return "m/hour" if step_type == "accum" and round(hours_apart, 2) == 1 else units


def conversion_for(name: str, variable: xr.Variable, stated: str, typical: Callable[[], float]) -> Conversion:
    """`typical` reads a typical stored value. It is called only where the `stated` units leave a doubt."""
    units, degrees = _bare(stated), temperature_scale(stated)
    difference = is_difference(name, variable)
    sst = is_sst(name, variable)
    valid = _SEA_WATER if sst else Conversion.valid
    if degrees == "C":
        return Conversion("°C", valid=valid)
    if degrees == "F":
        return Conversion("°C", 5 / 9, 0 if difference else -32 * 5 / 9, "°F to °C", valid)
    kelvin = degrees == "K"
    if kelvin or (sst and units in ("", "1", "none", "unknown")):
        if not difference and typical() > _SURELY_KELVIN:
            return Conversion("°C", 1, -ZERO_CELSIUS, "kelvin to °C" if kelvin else "unlabelled kelvin to °C", valid)
        return Conversion("°C", note="differences in kelvin are °C") if kelvin else Conversion("°C", valid=valid)
    if units in ("pa", "pascal", "pascals"):
        return Conversion("hPa", 0.01, note="Pa to hPa")
    if units in ("hpa", "mb", "mbar", "millibar", "millibars"):
        return Conversion("hPa")
    if units in ("m2s-2", "m2/s2") and (name.lower() == "z" or "geopotential" in description_of(name, variable)):
        return Conversion("m", 1 / GRAVITY, note="geopotential to metres")
    return Conversion(stated)


def temperature_scale(units: str) -> str | None:
    """`C`, `F` or `K`, however it is spelled."""
    return next((scale for scale, spellings in _DEGREES.items() if _bare(units) in spellings), None)


def _bare(units: str) -> str:
    return re.sub(r"degrees?|deg|[°_.*^\s]", "", units.lower())


def typical_of(stored: np.ndarray) -> float:
    """The median of the values that cannot be flags, or NaN. Zero is one: some models fill land with it."""
    plausible = stored[(stored > -100) & (stored < 900) & (stored != 0)]
    return float(np.median(plausible)) if len(plausible) else np.nan
