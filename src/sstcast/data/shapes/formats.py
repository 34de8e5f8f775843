"""The features of a shapefile or of GeoJSON, zipped or not, in the file's own coordinates."""

import codecs
import json
import logging
import re
import struct
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path, PurePath
from typing import Any

import shapefile

from sstcast.errors import InputError
from sstcast.settings.data import MOST_BYTES_OF_SHAPES

_OF_A_SHAPEFILE = (".shp", ".shx", ".dbf", ".prj", ".cpg")
_OF_GEOJSON = (".geojson", ".json")
_WANTED = "give a shapefile (.shp, or a .zip of one) or GeoJSON"

Files = dict[PurePath, bytes]


@dataclass(frozen=True)
class Features:
    geometries: list[dict[str, Any] | None]  # as in GeoJSON
    fields: list[dict[str, Any]]  # of each. Text that could not be decoded has U+FFFD in it
    projection: str | None


def files_of(path: Path) -> Files:
    """The file first and, of a shapefile, those that belong to it. Any of those may be the one that is named."""
    if not path.is_file() and not path.is_dir():
        raise InputError("there is no such file")
    if path.is_dir():
        members = _of_one_layer([*path.iterdir()])
    elif path.suffix.lower() in _OF_A_SHAPEFILE:
        members = _of_one_layer([file for file in path.parent.iterdir() if file.stem == path.stem], (".shp",))
    else:
        members = [path]
    _refuse_too_large(sum(Path(member).stat().st_size for member in members))
    return {member: Path(member).read_bytes() for member in members}


def features_of(files: Files) -> Features:
    name, content = next(iter(files.items()))
    if content.startswith(b"PK"):
        files = _unzipped(content)
        name, content = next(iter(files.items()))
    if name.suffix.lower() == ".shp":
        return _of_shapefile({file.suffix.lower(): part for file, part in files.items()})
    return _of_geojson(content)


def _of_one_layer(names: list[Any], endings: tuple[str, ...] = (".shp", *_OF_GEOJSON)) -> list[PurePath]:
    visible = [name for name in names if not name.name.startswith(".")]  # macOS adds a hidden twin of each
    for ending in endings:
        layers = sorted(name for name in visible if name.suffix.lower() == ending)
        if len(layers) > 1:
            listed = ", ".join(layer.name for layer in layers[:8])
            raise InputError(f"it holds {len(layers)} layers ({listed}); unpack it if need be, and name one")
        if layers:
            beside = [name for name in visible if name.with_suffix(layers[0].suffix) == layers[0]]
            return [*layers, *sorted(name for name in beside if name.suffix.lower() in _OF_A_SHAPEFILE[1:])]
    raise InputError(f"no .shp file is there; {_WANTED}")


def _unzipped(content: bytes) -> Files:
    try:
        with zipfile.ZipFile(BytesIO(content)) as archive:
            entries = {PurePath(entry.filename): entry for entry in archive.infolist() if not entry.is_dir()}
            members = _of_one_layer(list(entries))
            _refuse_too_large(sum(entries[member].file_size for member in members))
            return {member: archive.read(entries[member]) for member in members}
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(f"it cannot be unzipped ({error})") from error


def _refuse_too_large(size: int) -> None:
    if size > MOST_BYTES_OF_SHAPES:
        raise InputError(
            f"it has {size / 1e6:,.0f} MB, and the limit is {MOST_BYTES_OF_SHAPES / 1e6:.0f}; "
            "save your own region of it, or simplify it"
        )


def _of_shapefile(parts: dict[str, bytes]) -> Features:
    streams = {ending[1:]: BytesIO(parts[ending]) for ending in (".shp", ".shx", ".dbf") if ending in parts}
    encoding = _encoding_of(parts.get(".cpg", b""))
    logging.getLogger(shapefile.__name__).setLevel(logging.ERROR)  # it remarks on each ring that runs the wrong way
    try:
        with warnings.catch_warnings(action="ignore"):
            reader = shapefile.Reader(**streams, encoding=encoding, encodingErrors="replace")
            geometries = [shape.__geo_interface__ if shape.points else None for shape in reader.iterShapes()]
            records = [reader.record(number) for number in range(len(geometries))] if "dbf" in streams else None
    except (shapefile.ShapefileException, shapefile.GeoJSON_Error, struct.error, ValueError, LookupError) as error:
        raise InputError(f"the shapefile is damaged or cut short ({' '.join(str(error).split())[:100]})") from error
    projection = parts.get(".prj", b"").decode("utf-8-sig", "replace").strip() or None
    if records is None:
        return Features(geometries, [{} for _ in geometries], projection)
    kept = [number for number, record in enumerate(records) if record is not None]  # the others are marked as deleted
    return Features([geometries[number] for number in kept], [records[number].as_dict() for number in kept], projection)


def _encoding_of(cpg: bytes) -> str:
    """ArcGIS writes a code page as `1252` or `ANSI 1252`, and ISO 8859-1 as `88591`."""
    stated = cpg.decode("utf-8-sig", "replace").strip() or "utf-8"
    name = re.sub(r"(?i)^(?:ansi |oem )?(\d+)$", r"cp\1", re.sub(r"^8859-?(\d+)$", r"iso8859-\1", stated))
    try:
        return codecs.lookup(name).name
    except (LookupError, ValueError):
        raise InputError(f"its .cpg says {stated[:40]!r}, which is no known encoding, such as UTF-8 or GBK") from None


def _of_geojson(content: bytes) -> Features:
    try:
        document = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise InputError(f"it is not JSON in UTF-8 ({error}); {_WANTED}") from error
    try:
        features = list(_features_in(document))
        projection = (document.get("crs") or {}).get("properties", {}).get("name")  # of GeoJSON before 2016
        fields = [dict(feature.get("properties") or {}) for feature in features]
        for feature, of_feature in zip(features, fields, strict=True):
            if "id" in feature:
                of_feature.setdefault("id", feature["id"])
        return Features([feature["geometry"] for feature in features], fields, projection)
    except (KeyError, TypeError, AttributeError, ValueError) as error:
        raise InputError(f"it is JSON, but not GeoJSON; {_WANTED}") from error


def _features_in(document: dict[str, Any]) -> Iterator[dict[str, Any]]:
    if document["type"] == "FeatureCollection":
        for feature in document["features"]:
            yield from _features_in(feature)
    elif document["type"] == "Feature":
        yield document
    elif document.keys() & {"coordinates", "geometries"}:
        yield {"geometry": document}
    else:
        raise KeyError("coordinates")
