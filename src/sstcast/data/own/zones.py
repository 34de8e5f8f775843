"""`data.target.zones`: from a target's cells or stations to the means of named zones."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import shapely

from sstcast.climate.geography import Zone, between, overlaps
from sstcast.climate.quantities import quantity_of
from sstcast.climate.regions import Box, cell_edges, unbroken
from sstcast.climate.zone_means import zone_mean
from sstcast.data.grids.axes import extent
from sstcast.data.own.inputs import Input, Opened
from sstcast.data.record import Columns, Record
from sstcast.data.shapes import read_layer, zones_of
from sstcast.errors import InputError

KEY = "data.target.zones"
SLIVER = 0.1  # a zone is left out if the data cover less of it than this, and it holds less of them
MOST_NAMED = 6  # in a remark


class Members(NamedTuple):
    columns: np.ndarray  # the places of a zone
    weights: np.ndarray


def in_zones(given: Input, open_places: Callable[[Input], Opened]) -> Opened:
    """The zones become stations. A cell counts by its area inside the zone, and the stations of a zone count alike."""
    if given.zones is None:
        raise InputError(f"data.target.zone_name={given.zone_name} needs the zones' file, as in {KEY}=zones.shp")
    layer = read_layer(given.zones, KEY)
    zones = zones_of(layer, given.zone_name)
    goal = open_places(given)
    sample = goal.read(goal.months[-1:])
    places = sample.columns
    if places.lat is None or places.lon is None or not np.isfinite(places.lat + places.lon).any():
        raise InputError(f"{KEY} needs a grid, or stations with coordinates, and {goal.label} has neither")

    members, read, read_days = _members(zones, places), goal.read, goal.read_days
    if places.grid is not None and given.box is None and (box := _box_around(members, places)):
        in_box = open_places(replace(given, box=box))  # a global file need not be read whole
        read, read_days = in_box.read, in_box.read_days
        narrowed = read(goal.months[-1:]).columns
        members, places = _members(zones, narrowed), narrowed
    means, ever_known = _means(goal, read, members, places.count)
    kept, remarks = _with_data(zones, members, places, means, ever_known)
    if not kept:
        raise InputError(_no_zone_has_data(layer.setting, zones, goal.label, sample.columns))
    if len(zones) < len(layer.fields):
        remarks.append("features of one name are one zone")

    lat, lon = np.transpose([zones[number].point for number in kept])
    columns = Columns(np.array([zones[number].name for number in kept]), lat, lon)

    def read_zones(months: np.ndarray) -> Record:
        values = np.full((len(months), len(kept)), np.nan)
        is_held = np.isin(months, goal.months)
        values[is_held] = means[goal.months.searchsorted(months[is_held])][:, kept]
        return Record(months, values, columns, sample.span)

    return replace(
        goal,
        read=read_zones,
        read_days=read_days,
        zones=[members[number] for number in kept],
        remarks=[*goal.remarks, f"each station is the mean of a zone of {layer.path.name}", *remarks],
        provenance=lambda: goal.provenance() | layer.hashes,
        labelling=tuple(label for label in goal.labelling if label != "numbers"),
    )


def _members(zones: list[Zone], places: Columns) -> list[Members]:
    if places.grid is not None:
        return [Members(*overlaps(zone.shape, *places.grid)) for zone in zones]
    inside = [shapely.intersects_xy(between(zone.shape, 0, 360), places.lon, places.lat) for zone in zones]
    return [Members(np.flatnonzero(mask), np.ones(mask.sum())) for mask in inside]


def _box_around(members: list[Members], grid: Columns) -> Box | None:
    """With a rim of cells, which keeps the edges of those inside. None if that would save little."""
    assert grid.grid is not None
    lat, lon = grid.grid
    rows, columns = np.divmod(np.concatenate([of_zone.columns for of_zone in members]), len(lon))
    if not len(rows):
        return None
    rim = 1.5 * max(np.diff(edges).max() for edges in cell_edges(lat, np.sort(unbroken(lon))))
    south, north = max(lat[rows].min() - rim, -90), min(lat[rows].max() + rim, 90)
    east = unbroken(lon[columns])
    if np.ptp(east) + 2 * rim >= 360:
        return None
    box = Box(float(south), float(north), float(east.min() - rim) % 360, float(east.max() + rim) % 360)
    return box if box.holds_lat(lat).mean() * box.holds_lon(lon).mean() < 0.5 else None


def _means(
    goal: Opened, read: Callable[[np.ndarray], Record], members: list[Members], places: int
) -> tuple[np.ndarray, np.ndarray]:
    """[month, zone]; and which of the places ever have a value."""
    means, ever_known = np.full((len(goal.months), len(members)), np.nan), np.zeros(places, bool)
    for calendar_month in np.unique(goal.months % 12):
        rows = np.flatnonzero(goal.months % 12 == calendar_month)
        record = read(goal.months[rows])
        if not record.ever_known.any():
            continue
        ever_known |= record.ever_known
        quantity = quantity_of(goal.given.units or goal.units, f"{goal.name} {goal.called}", record.values)
        by_ratio = quantity in ("rain", "flow", "amount") and np.nanmin(record.values) >= 0
        for number, (columns, weights) in enumerate(members):
            if len(columns):
                means[rows, number] = zone_mean(record.values[:, columns], weights, by_ratio=by_ratio)
    return means, ever_known


def _with_data(
    zones: list[Zone], members: list[Members], places: Columns, means: np.ndarray, ever_known: np.ndarray
) -> tuple[list[int], list[str]]:
    """The numbers of the zones that can be forecast, and remarks on the others and on what they lack."""
    has_data, remarks = np.isfinite(means).any(axis=0), []
    if places.grid is None:
        outside = np.setdiff1d(np.arange(places.count), np.concatenate([of_zone.columns for of_zone in members]))
        if len(outside):
            remarks.append(f"in no zone: {_listed(places.labels()['station'][outside].tolist())}")
    else:
        covered = np.array([weights @ ever_known[columns] for columns, weights in members])
        share = covered / [zone.shape.area * np.cos(np.deg2rad(zone.shape.centroid.y)) for zone in zones]
        has_data &= (share >= SLIVER) | (covered >= SLIVER * covered.sum())
        partial = [f"{zones[number].name} ({share[number]:.0%})" for number in np.flatnonzero(has_data & (share < 0.5))]
        if partial:
            remarks.append(f"the data cover only part of {_listed(partial)}")
    if not has_data.all():
        remarks.append(f"left out for lack of data: {_listed([zones[n].name for n in np.flatnonzero(~has_data)])}")
    return np.flatnonzero(has_data).tolist(), remarks


def _listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - MOST_NAMED:,} more" if len(names) > MOST_NAMED else ""
    return ", ".join(names[:MOST_NAMED]) + more


def _no_zone_has_data(setting: str, zones: list[Zone], label: str, places: Columns) -> str:
    def where(lat: np.ndarray, lon: np.ndarray) -> str:
        is_known = np.isfinite(lat + lon)
        return extent(np.unique(lat[is_known]), np.unique(lon[is_known] % 360))

    labels = places.labels()
    lon, lat = shapely.get_coordinates([zone.shape for zone in zones]).T
    return (
        f"{setting}: no zone has data; the zones lie in {where(lat, lon)}, "
        f"and {label} in {where(labels['lat'], labels['lon'])}"
    )
