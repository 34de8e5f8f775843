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
_MESH_DIMS = r"n?cells?|nod2d?|values|n?nodes?|ncol|n_face"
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
    scattered: tuple[str, str] | None  # its latitudes and longitudes, where they are not two plain axes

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
        if scattered := _scattered(dataset, name, dims, coordinates):
            taken = {dim for other in scattered for dim in others[other].dims}
            roles = [role for role in coordinates if role not in ("lat", "lon") and dims.get(role) not in taken]
            dims = {role: dims[role] for role in roles if role in dims}
            coordinates = {role: coordinates[role] for role in roles}
        return cls(dims, coordinates, scattered)

    @property
    def is_map(self) -> bool:
        return self.scattered is not None or {"lat", "lon"} <= set(self.dims)


def _scattered(dataset: xr.Dataset, name: str, dims: dict[str, str], axes: dict[str, str]) -> tuple[str, str] | None:
    """Two-dimensional coordinates, those of a list of a mesh's cells, or the axes of a rotated grid."""
    field, variables = dataset.variables[name], {str(other): each for other, each in dataset.variables.items()}
    named = str(field.encoding.get("coordinates") or attribute(field, "coordinates")).split()
    free = set(field.dims) - {dims.get("time")}
    # An ocean model also has the places of its cells' corners, such as ULAT beside TLAT.
    others = sorted(
        (
            other
            for other in variables
            if other != name and variables[other].ndim and set(variables[other].dims) <= free
        ),
        key=lambda other: (other not in named, other not in dataset.coords, other[0] in "uUvV"),
    )
    # Beside two-dimensional coordinates, plain x and y only count cells, or are nominal.
    has_axes = "lat" in dims and attribute(variables[axes["lat"]], "units").lower().startswith("degree")
    for ndim in (2, 1):
        lat, lon = (
            next(
                (
                    other
                    for other in others
                    if (variables[other].ndim, role_of(other, variables[other])) == (ndim, role)
                ),
                "",
            )
            for role in ("lat", "lon")
        )
        if not (lat and lon and set(variables[lat].dims) == set(variables[lon].dims)):
            continue
        if ndim == 2 and (
            not has_axes or lat in named or attribute(variables[lat], "units").lower().startswith("degree")
        ):
            return lat, lon
        if ndim == 1 and is_mesh(dataset, variables[lat]):
            return lat, lon
    rotated = {attribute(variables[other], "standard_name"): other for other in others if other in field.dims}
    if {"grid_latitude", "grid_longitude"} <= rotated.keys() and rotation_of(dataset, name):
        return rotated["grid_latitude"], rotated["grid_longitude"]
    return None


def is_mesh(dataset: xr.Dataset, lat: xr.Variable) -> bool:
    """Whether a list of places is a model's cells, which have corners and no names, and not stations."""
    if lat.size < 4 or any(
        "cf_role" in variable.attrs and variable.dims[:1] == lat.dims for variable in dataset.variables.values()
    ):
        return False
    corners = dataset.variables.get(attribute(lat, "bounds") or lat.encoding.get("bounds"))
    says_so = any(attribute(variable, "CDI_grid_type") == "unstructured" for variable in dataset.variables.values())
    return (
        says_so
        or bool(re.fullmatch(_MESH_DIMS, str(lat.dims[0]).lower()))
        or (corners is not None and corners.size > 2 * lat.size)
    )


def rotation_of(dataset: xr.Dataset, name: str) -> tuple[float, float] | None:
    """The latitude and longitude of the north pole of a variable's grid, if it states them."""
    field = dataset.variables[name]
    mapping = dataset.variables.get(attribute(field, "grid_mapping") or field.encoding.get("grid_mapping"))
    keys = ("grid_north_pole_latitude", "grid_north_pole_longitude")
    if mapping is None or not all(key in mapping.attrs for key in keys):
        return None
    return float(mapping.attrs[keys[0]]), float(mapping.attrs[keys[1]])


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
