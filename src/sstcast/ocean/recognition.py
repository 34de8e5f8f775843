"""Whether a field is SST, or its anomalies. The model must be fed no other."""

import re

import numpy as np

from sstcast.climate.regions import Box
from sstcast.data.grids.units import UNSTATED_UNITS, ZERO_CELSIUS, temperature_scale
from sstcast.data.record import Record

_SST = re.compile(r"\b(\w*ssta?|sstk|tosa?|sstanom\w*)\b|sea.surface.(\w+ )?temp")
_OF_ITS_QUALITY = re.compile(r"\b(err|errors?|std|stdev|sd|deviation|uncertainty|tendency|count)\b")
_VAGUE_WORDS = {"field", "value", "data", "temp", "temperature", "monthly", "mean", "xarray", "dataarray", "variable"}
DEEP_TROPICS = Box(-15, 15, 0, 360)
TROPICAL_SST = (25.0, 31.0)  # °C
INLAND = (
    Box(18, 28, 0, 25),
    Box(35, 50, 75, 105),
    Box(35, 42, 250, 265),
    Box(-15, -5, 295, 310),
    Box(-28, -22, 125, 140),
)


def is_sst(field: Record, called: str, units: str) -> bool:
    """By its name and long name. Where those are vague, its first year must be as warm as SST, and blank on land."""
    words = called.lower().replace("_", " ")
    if temperature_scale(units) not in ("C", "K") and units not in UNSTATED_UNITS:
        return False
    if not _VAGUE_WORDS.issuperset(words.split()):
        return bool(_SST.search(words)) and not _OF_ITS_QUALITY.search(words)
    lat, lon = np.asarray(field.columns.lat), np.asarray(field.columns.lon)
    values = field.values[first_year(field)]
    is_known = np.isfinite(values)
    tropical = values[is_known & DEEP_TROPICS.holds(lat, lon)]
    if not tropical.size or any(is_known[:, box.holds(lat, lon)].any() for box in INLAND):
        return False
    coolest, warmest = TROPICAL_SST
    return any(coolest < np.median(tropical) - zero < warmest for zero in (0, ZERO_CELSIUS))


def first_year(field: Record) -> np.ndarray:
    """The rows that a field is judged by, so that no later month can change a forecast."""
    return np.flatnonzero(field.present)[:12]
