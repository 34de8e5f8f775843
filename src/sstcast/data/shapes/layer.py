"""A file's lines and polygons, valid and in degrees."""

import hashlib
from dataclasses import dataclass
from functools import lru_cache
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from shapely import Geometry
from shapely.affinity import translate
from shapely.errors import ShapelyError
from shapely.geometry import shape

from sstcast.climate.regions import unbroken
from sstcast.data.shapes.formats import features_of, files_of
from sstcast.errors import InputError

_SLACK = 0.5  # degrees by which an outline may pass a pole or a meridian's last value
_JUMP = 270  # degrees from one vertex to the next, beyond which a line is taken to go the short way round


@dataclass(frozen=True)
class Layer:
    path: Path
    key: str  # in the config, for messages
    parts: list[np.ndarray]  # of each feature: its single lines and polygons
    fields: list[dict[str, Any]]  # of each feature
    hashes: dict[str, dict[str, str]]  # as among a run's inputs

    @property
    def setting(self) -> str:
        return f"{self.key}={self.path}"

    def lines(self) -> Geometry:
        """Its lines, and its polygons' edges."""
        parts = np.concatenate(self.parts)
        is_line = shapely.get_dimensions(parts) == 1
        return shapely.multilinestrings([*parts[is_line], *shapely.get_parts(shapely.boundary(parts[~is_line]))])

    def area(self, features: list[int] | None = None) -> Geometry:
        """What those features, or all, enclose. Where they have no polygon, that is what their lines close round."""
        parts = np.concatenate(self.parts if features is None else [self.parts[number] for number in features])
        polygons = parts[shapely.get_dimensions(parts) == 2]
        if not len(polygons):
            polygons = shapely.get_parts(shapely.build_area(shapely.union_all(parts)))
        # Parts on either side of 180° are brought together.
        middle = shapely.get_x(shapely.centroid(polygons))
        turns = 360 * np.round((unbroken(middle) - middle) / 360)
        if len(polygons) and np.ptp(middle + turns) < np.ptp(middle) - 1:
            polygons = [translate(polygon, turn) for polygon, turn in zip(polygons, turns, strict=True)]
        return shapely.union_all(polygons)


def read_layer(path: str | PathLike[str], key: str) -> Layer:
    if not str(path).strip():
        raise InputError(f"{key} is empty; give a shapefile or GeoJSON")
    file = Path(path).expanduser()
    try:
        return _layer(file, key, tuple(files_of(file).items()))
    except (InputError, OSError) as error:
        raise InputError(f"{key}={path}: {getattr(error, 'strerror', None) or error}") from error


@lru_cache(maxsize=2)
def _layer(path: Path, key: str, files: tuple[tuple[Path, bytes], ...]) -> Layer:
    """Each season and each figure asks again for the same file."""
    features = features_of(dict(files))
    try:
        shapes = shapely.force_2d([shape(each) if each else None for each in features.geometries])
    except (ShapelyError, ValueError, TypeError, LookupError, AttributeError) as error:
        raise InputError(f"one of its shapes cannot be read ({error})") from error
    parts = [_valid_parts(each) for each in _in_degrees(shapes, features.projection)]
    kept = [number for number, of_feature in enumerate(parts) if len(of_feature)]
    if not kept:
        raise InputError("it has no polygon and no line, but only points or nothing")
    hashes = {file.name: {"sha256": hashlib.sha256(content).hexdigest()} for file, content in files}
    return Layer(path, key, [parts[number] for number in kept], [features.fields[number] for number in kept], hashes)


def _in_degrees(shapes: np.ndarray, projection: str | None) -> np.ndarray:
    if projection:
        from pyproj import Transformer
        from pyproj.exceptions import ProjError

        try:
            transformer = Transformer.from_crs(projection, "OGC:CRS84", always_xy=True)
        except ProjError as error:
            raise InputError(
                f"its projection, {str(projection)[:60]!r}, is not known; save it in WGS 84 (EPSG:4326)"
            ) from error
        shapes = shapely.transform(shapes, transformer.transform, interleaved=False)
    lon, lat = np.abs(shapely.get_coordinates(shapes)).T
    if not ((lon <= 360 + _SLACK) & (lat <= 90 + _SLACK)).all():
        cause = "do not fit the projection that it states" if projection else "are not longitudes and latitudes"
        advice = "" if projection else "put its .prj beside it, or "
        raise InputError(f"its coordinates {cause}; {advice}save it in WGS 84 (EPSG:4326)")
    return shapes


def _valid_parts(feature: Geometry | None) -> np.ndarray:
    """Outlines that cross themselves are common in official files."""
    parts = np.array([_without_jumps(part) for part in _single(np.array([feature]))], object)
    parts = _single(shapely.make_valid(parts, method="structure", keep_collapsed=False))
    return parts[(shapely.get_dimensions(parts) > 0) & ~shapely.is_empty(parts)]


def _single(shapes: np.ndarray) -> np.ndarray:
    """A collection may hold multipolygons."""
    return shapely.get_parts(shapely.get_parts(shapes))


def _without_jumps(part: Geometry) -> Geometry:
    """A step from 179° to -179° crosses 180°, and one from 359° to 1° crosses 0°."""
    lon = shapely.get_coordinates(part)[:, 0]
    steps = np.abs(np.diff(lon))
    if not ((steps > _JUMP) & (steps < 359.99)).any():  # a whole turn is the edge of a band round the globe
        return part
    west = 0 if lon.min() < 0 else -180
    return shapely.transform(part, lambda x, y: ((x - west) % 360 + west, y), interleaved=False)
