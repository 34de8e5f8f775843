"""Which dimension is which, and the values of the spatial ones."""

import re
from dataclasses import dataclass

import numpy as np
import xarray as xr

from sstcast.errors import InputError

_PRESSURE_UNITS = ("pa", "hpa", "mb", "mbar", "millibar", "millibars")
_STANDARD_NAMES = {
    "time": "time", "latitude": "lat", "longitude": "lon", "air_pressure": "level", "depth": "level", "height": "level",
}  # fmt: skip
_AXES = {"t": "time", "y": "lat", "x": "lon", "z": "level"}
_NAMES = {
    "time": r"t|(valid_?)?time.*|dates?|mon(th)?s?|years?|yyyymm",
    "lat": r"y|(nav_|x|g\d_)?lat(itude)?s?([_\d].*)?|yt_ocean",
    "lon": r"x|(nav_|x|g\d_)?lon(g|gitude)?s?([_\d].*)?|xt_ocean",
    "level": r"[zp]|[pz]?lev(el)?s?([_\d].*)?|depth.*|pres(sure)?(_level)?|isobaric.*|z_t|st_ocean|height",
}
_LARGEST = {"lat": 90.001, "lon": 720, "level": 1e9}


def attribute(variable: xr.Variable, name: str) -> str:
    return str(variable.attrs.get(name, "")).strip()


def role_of(name: str, variable: xr.Variable) -> str | None:
    """`time`, `lat`, `lon` or `level`: by the CF attributes or, failing those, by the name."""
    units = attribute(variable, "units").lower()
    standard = attribute(variable, "standard_name").lower()
    if " since " in units or variable.dtype.kind == "M":
        return "time"
    if match := re.fullmatch(r"degrees?[_ ]?(n|north|e|east)", units):
        return "lat" if match[1].startswith("n") else "lon"
    if standard.startswith(("grid_l", "projection_")):
        return None
    role = _STANDARD_NAMES.get(standard) or _AXES.get(attribute(variable, "axis").lower())
    if not role and (units in _PRESSURE_UNITS or "positive" in variable.attrs):
        return "level"
    role = role or next((role for role, names in _NAMES.items() if re.fullmatch(names, name.lower())), None)
    return None if role in ("lat", "lon") and units in ("m", "km", "meters", "metres") else role


@dataclass(frozen=True)
class Axes:
    """By role: a variable's dimensions, and the variables that hold their coordinates."""

    dims: dict[str, str]
    coordinates: dict[str, str]  # may have a scalar `time`, which has no dimension
    curvilinear: bool

    @classmethod
    def of(cls, dataset: xr.Dataset, name: str) -> "Axes":
        field_dims = dataset.variables[name].dims
        others = {str(other): variable for other, variable in dataset.variables.items() if other != name}
        dims: dict[str, str] = {}
        coordinates: dict[str, str] = {}
        for dim in sorted(map(str, field_dims), key=lambda dim: dataset.sizes[dim] == 1):  # long axes have first claim
            along = [other for other, variable in others.items() if variable.dims == (dim,)]
            for other in sorted(along, key=lambda other: other != dim):
                role = role_of(other, others[other])
                if role and role not in dims:
                    dims[role] = dim
                    coordinates[role] = other
                    break
        if "time" not in dims:
            times = [
                other for other, variable in others.items() if variable.ndim <= 1 and role_of(other, variable) == "time"
            ]
            if times and all(others[other].ndim == 0 for other in times):
                coordinates["time"] = min(times, key=lambda other: other.lower() not in ("time", "valid_time"))
        roles_in_2d = {
            role_of(other, variable)
            for other, variable in others.items()
            if variable.ndim == 2 and set(variable.dims) <= set(field_dims) - {dims.get("time")}
        }
        # Beside two-dimensional coordinates, plain x and y only count cells.
        in_degrees = "lat" in dims and attribute(others[coordinates["lat"]], "units").lower().startswith("degree")
        return cls(dims, coordinates, curvilinear={"lat", "lon"} <= roles_in_2d and not in_degrees)

    @property
    def is_map(self) -> bool:
        return self.curvilinear or {"lat", "lon"} <= set(self.dims)


@dataclass(frozen=True)
class Axis:
    values: np.ndarray  # ascending, without repeats
    stored_at: np.ndarray  # the place of each in the file

    @classmethod
    def of(cls, role: str, variable: xr.Variable, where: str) -> "Axis":
        """Latitude; longitude in 0-360°; or levels, in hPa or metres."""
        stored = variable.to_numpy()
        if not len(stored):
            raise InputError(f"{where} is empty")
        if stored.dtype.kind not in "iuf":
            raise InputError(f"{where} holds {str(stored[0])!r}, not numbers")
        # By way of text, so that a single-precision 0.1 becomes 0.1.
        values = (stored.astype(str) if stored.dtype == np.float32 else stored).astype(float)
        wrong = values[~(np.abs(values) <= _LARGEST[role])]  # NaN too
        if len(wrong):
            raise InputError(f"{where} holds {wrong[0]:g}, which is out of range")
        units = attribute(variable, "units").lower()
        unlabelled_pa = not units and values.max() >= 20_000  # too much for metres of depth, and for hPa
        if role == "level" and (unlabelled_pa or units in ("pa", "cm", "centimeters", "centimetres")):
            values = values / 100
        if role == "lon":
            values = values.round(6) % 360
        values = values.round(6)
        ascending, first, counts = np.unique(values, return_index=True, return_counts=True)
        # A meridian may come twice, a whole turn apart.
        if len(np.unique(stored)) < len(stored):
            raise InputError(f"{where} holds {ascending[counts > 1][0]:g} more than once")
        return cls(ascending, first)

    def matches(self, other: "Axis") -> bool:
        return self.values.shape == other.values.shape and np.allclose(self.values, other.values, rtol=0, atol=1e-3)


def extent(lat: np.ndarray, lon: np.ndarray) -> str:
    """The edges of a grid, with longitudes from the east side of their widest gap."""
    gaps = np.diff(lon, append=lon[0] + 360)
    last = int(gaps.argmax()) if gaps.max() > 1.5 * gaps[-1] else -1
    west, east = lon[(last + 1) % len(lon)], lon[last]
    if east == 0 and west != 0:
        east = 360
    return f"{lat[0]:g} to {lat[-1]:g}°N, {west:g} to {east:g}°E"
