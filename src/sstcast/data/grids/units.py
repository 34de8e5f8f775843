"""From stored values to °C, hPa and metres, without flags."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import xarray as xr

from sstcast.data.grids.axes import attribute
from sstcast.data.grids.variables import description_of, is_difference, is_sst

GRAVITY = 9.80665  # m/s²
ZERO_CELSIUS = 273.15  # K
_HUGE = 1e15  # fill values start at 1e20, before any scaling
_SEA_WATER = (-5.0, 400.0)  # °C; the upper end spares kelvin that is labelled °C
_FLAGS = (-999.0, -999.9, -1000.0, -9999.0, -32767.0, -32768.0, -99999.0)
_SURELY_KELVIN = 150  # above any °C or anomaly, and below any kelvin, of the weather


@dataclass(frozen=True)
class Conversion:
    units: str
    scale: float = 1
    offset: float = 0
    note: str = ""
    valid: tuple[float, float] = (-_HUGE, _HUGE)  # in `units`
    flags: tuple[float, ...] = ()  # as stored

    def __call__(self, stored: np.ndarray) -> np.ndarray:
        """`stored` is never written to: it may be the user's own array."""
        values = stored if stored.dtype.kind == "f" else stored.astype(float)
        if self.flags and np.fmin.reduce(values, axis=None) <= max(self.flags):
            values = np.where(np.isin(values, np.array(self.flags, values.dtype)), np.nan, values)
        if (self.scale, self.offset) != (1, 0):
            values = values * self.scale + self.offset
        low, high = self.valid
        if np.fmin.reduce(values, axis=None) < low or np.fmax.reduce(values, axis=None) > high:
            values = np.where((values < low) | (values > high), np.nan, values)
        return values


def conversion_for(name: str, variable: xr.Variable, typical: Callable[[], float]) -> Conversion:
    """`typical` reads a typical stored value. It is called only where the attributes leave a doubt."""
    conversion = _by_units(name, variable, typical)
    fills = [np.asarray(variable.encoding.get(key)) for key in ("_FillValue", "missing_value")]
    declared = any(fill.dtype.kind in "iuf" and np.isfinite(fill).any() for fill in fills)
    return conversion if declared else replace(conversion, flags=_FLAGS)


def _by_units(name: str, variable: xr.Variable, typical: Callable[[], float]) -> Conversion:
    stated = attribute(variable, "units")
    units = re.sub(r"degrees?|deg|[°_.*^\s]", "", stated.lower())
    difference, sst = is_difference(name, variable), is_sst(name, variable)
    valid = _SEA_WATER if sst else Conversion.valid
    if units in ("c", "celsius", "celcius", "centigrade", "℃"):
        return Conversion("°C", valid=valid)
    if units in ("f", "fahrenheit"):
        return Conversion("°C", 5 / 9, 0 if difference else -32 * 5 / 9, "°F to °C", valid)
    if (kelvin := units in ("k", "kelvin", "kelvins")) or (sst and units in ("", "1", "none", "unknown")):
        if not difference and typical() > _SURELY_KELVIN:
            return Conversion("°C", 1, -ZERO_CELSIUS, f"{'' if kelvin else 'unlabelled '}kelvin to °C", valid)
        return Conversion("°C", note="differences in kelvin are °C") if kelvin else Conversion("°C", valid=valid)
    if units in ("pa", "pascal", "pascals"):
        return Conversion("hPa", 0.01, note="Pa to hPa")
    if units in ("hpa", "mb", "mbar", "millibar", "millibars"):
        return Conversion("hPa")
    if units in ("m2s-2", "m2/s2") and (name.lower() == "z" or "geopotential" in description_of(name, variable)):
        return Conversion("m", 1 / GRAVITY, note="geopotential to metres")
    return Conversion(stated)


def typical_of(stored: np.ndarray) -> float:
    """The median of the values that cannot be flags, or NaN. Zero is one: some models fill land with it."""
    plausible = stored[(stored > -100) & (stored < 900) & (stored != 0)]
    return float(np.median(plausible)) if len(plausible) else np.nan
