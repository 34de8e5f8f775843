"""Where a field's cells lie, however its file says so."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np
import xarray as xr

from sstcast.data.grids.axes import Axes, Axis, attribute, rotation_of

if TYPE_CHECKING:
    from sstcast.data.grids.regridding import Mesh

_ROUNDING = 1e-4  # degrees


@dataclass(frozen=True)
class Places:
    """The regular grid that it is read on. With a `mesh`, that is not the grid that is stored."""

    dims: dict[str, str]  # the stored dimensions that stand for `lat` and `lon`; a list of cells has only the second
    lat: Axis
    lon: Axis
    mesh: "Mesh | None" = None

    @classmethod
    def of(cls, dataset: xr.Dataset, name: str, axes: Axes, label: str) -> Self:
        def axis(role: str, coordinate: str, variable: xr.Variable) -> Axis:
            return Axis.of(role, variable, f"{label}: {coordinate}")

        if axes.scattered is None:
            names = {role: axes.coordinates[role] for role in ("lat", "lon")}
            found = [axis(role, names[role], dataset.variables[names[role]]) for role in names]
            return cls({role: axes.dims[role] for role in names}, found[0], found[1])
        lat, lon = (_in_degrees(dataset.variables[coordinate]) for coordinate in axes.scattered)
        if pole := rotation_of(dataset, name) if lat.dims != lon.dims and lat.ndim == 1 else None:
            lat, lon = _unrotated(lat, lon, *pole)
        dims = [str(dim) for dim in dataset.variables[name].dims if dim in lat.dims]
        for y, x in (dims, dims[::-1]) if len(dims) == 2 else ():
            rows, columns = lat.isel({x: 0}), lon.isel({y: 0})
            if (abs(lat - rows) < _ROUNDING).all() and (abs(lon - columns) < _ROUNDING).all():
                lat_axis, lon_axis = axis("lat", axes.scattered[0], rows), axis("lon", axes.scattered[1], columns)
                return cls({"lat": y, "lon": x}, lat_axis, lon_axis)

        from sstcast.data.grids.regridding import Mesh, shared  # SciPy's trees are slow to import

        north, east = (np.atleast_2d(each.transpose(*dims).to_numpy()).astype(float) for each in (lat, lon))
        mesh = shared(Mesh(north, east, f"{label}: {name}"))
        regular = [Axis(values, np.arange(len(values))) for values in mesh.grid]
        return cls(dict(zip(("lat", "lon")[-len(dims) :], dims, strict=True)), regular[0], regular[1], mesh)

    @property
    def stored_shape(self) -> tuple[int, ...]:
        return self.mesh.shape if self.mesh else (len(self.lat.values), len(self.lon.values))

    @property
    def note(self) -> str:
        if self.mesh is None:
            return ""
        kind = "curvilinear" if "lat" in self.dims else "unstructured"
        size = " × ".join(f"{length:,}" for length in self.mesh.shape[-len(self.dims) :])
        return f"{size} {kind} cells averaged onto a grid of {self.mesh.step:g}°"


def _in_degrees(coordinate: xr.Variable) -> xr.Variable:
    coordinate = coordinate.to_base_variable().compute()
    return coordinate * (180 / np.pi) if attribute(coordinate, "units").startswith("rad") else coordinate


def _unrotated(lat: xr.Variable, lon: xr.Variable, pole_lat: float, pole_lon: float) -> tuple[xr.Variable, xr.Variable]:
    """The true [y, x] places of the axes of a grid whose north pole lies there."""
    north, east = np.meshgrid(np.deg2rad(lat.to_numpy()), np.deg2rad(lon.to_numpy()), indexing="ij")
    x, y, z = np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)
    sine, cosine = np.sin(np.deg2rad(pole_lat)), np.cos(np.deg2rad(pole_lat))
    true_lat = np.rad2deg(np.arcsin((cosine * x + sine * z).clip(-1, 1)))
    true_lon = np.rad2deg(np.arctan2(y, sine * x - cosine * z)) + pole_lon + 180
    return xr.Variable(lat.dims + lon.dims, true_lat), xr.Variable(lat.dims + lon.dims, true_lon)
