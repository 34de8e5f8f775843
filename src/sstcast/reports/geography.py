"""The geography of a run's maps: the borders that the user asks for, and the run's own zones."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from sstcast.climate.geography import Geography, Zone
from sstcast.data.shapes import ZONES_KEY, read_layer, zones_of
from sstcast.errors import InputError
from sstcast.runs.result import Result
from sstcast.settings.commands import BUILT_IN, Map

log = logging.getLogger(__name__)


def geography_of(
    runs: Result | Sequence[Result], settings: Map | None = None, data: Mapping[str, Any] | None = None
) -> Geography:
    """Of one run, or of all those on a page. `data` has a command's changes to their data, such as a moved file."""
    runs = [runs] if isinstance(runs, Result) else runs
    settings = settings or Map()
    outlines = geography_from(settings)
    by_file = {_zones_file(run, (data or {}).get("target", {})): run for run in runs}
    zones = [zone for file, run in by_file.items() if file for zone in _zones(*file, run)]
    real = [run.places for run in runs if run.places and ("target" in run.config["data"] or not run.simulated)]
    grids = tuple(places.grid for places in real if places.grid)
    geography = Geography(outlines.borders, outlines.clip, tuple(zones), grids)
    if real and not any(geography.holds(places.placed(np.ones(places.count))).any() for places in real):
        raise InputError(f"map.clip=true leaves nothing: no place of {runs[0].label} lies in {settings.file}")
    return geography


def geography_from(settings: Map) -> Geography:
    """For a map that is of no run."""
    if settings.file is None:
        return Geography(None if str(settings.borders).lower() == BUILT_IN else shapely.MultiLineString())
    layer = read_layer(settings.file, "map.borders")
    clip = layer.area() if settings.clip else None
    if clip is not None and clip.is_empty:
        raise InputError(f"map.clip=true needs polygons, and the lines of {settings.file} enclose nothing")
    return Geography(layer.lines(), clip)


def _zones_file(run: Result, changes: Mapping[str, Any]) -> tuple[Path, str | None] | None:
    """With the field of its names. A relative path is from where the run was made, or else from here."""
    target = {**(run.config["data"].get("target") or {}), **changes}
    if not target.get("zones"):
        return None
    typed = Path(target["zones"]).expanduser()
    there = Path(run.manifest["folder"], typed)
    return there if there.exists() and "zones" not in changes else typed, target.get("zone_name")


def _zones(path: Path, field: str | None, run: Result) -> list[Zone]:
    try:
        return zones_of(read_layer(path, ZONES_KEY), field)
    except InputError as error:
        log.warning("%s. The zones of %s are drawn as points", error, run.label)
        return []
