"""`data.target.zones`: from a target's cells or stations to the means of named zones."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

import numpy as np
import shapely

from sstcast.climate.geography import Zone, between, overlaps
from sstcast.climate.quantities import quantity_of
from sstcast.climate.regions import Box, cell_edges, unbroken
from sstcast.climate.seasons import Season
from sstcast.climate.zone_means import has_gaps, zone_mean, zone_median
from sstcast.data.grids.axes import extent
from sstcast.data.own.inputs import Opened
from sstcast.data.own.rain_statistics import Statistic, facts_of, rain_of
from sstcast.data.record import Columns, Record
from sstcast.data.shapes import ZONES_KEY, read_layer, zones_of
from sstcast.data.task import ZoneMeans
from sstcast.errors import InputError

SLIVER = 0.1  # a zone is left out if the data cover less of it than this, and it holds less of them
MANY_CELLS = 50_000  # of a larger grid, only the part around the zones is read
MOST_NAMED = 6  # in a remark


class Members(NamedTuple):
    columns: np.ndarray  # the places of a zone
    weights: np.ndarray


class CalendarMonth(NamedTuple):
    months: np.ndarray
    means: np.ndarray  # [year, zone], with gaps estimated from all the years
    ever_known: np.ndarray  # [place]
    estimated: dict[int, partial[np.ndarray]]  # by number, `zone_mean` of each zone that has gaps

    def means_from(self, trained: np.ndarray | None) -> np.ndarray:
        """With gaps estimated from those months alone."""
        if trained is None:
            return self.means
        means, rows = self.means.copy(), np.isin(self.months, trained)
        for number, mean in self.estimated.items():
            means[:, number] = mean(trained=rows)
        return means


def box_around_zones(goal: Opened) -> Box | None:
    """With a rim of cells, which keeps the edges of those inside. None if it has no zones, or is read whole."""
    if goal.given.zones is None or goal.given.box is not None:
        return None
    places = goal.read(goal.months[-1:]).columns
    if places.grid is None or places.count < MANY_CELLS:
        return None
    lat, lon = places.grid
    rim = 2 * max(np.diff(edges).max() for edges in cell_edges(lat, np.sort(unbroken(lon))))
    rows, columns = np.zeros(len(lat), bool), np.zeros(len(lon), bool)
    for west, south, east, north in shapely.bounds(np.concatenate(read_layer(goal.given.zones, ZONES_KEY).parts)):
        around = Box(south - rim, north + rim, west - rim, east + rim)
        rows |= around.holds_lat(lat)
        columns |= around.holds_lon(lon)
    if not (rows.any() and columns.any()):
        return None
    east_of = unbroken(lon[columns])
    return Box(float(lat[rows][0]), float(lat[rows][-1]), float(east_of.min()), float(east_of.max()))


def in_zones(goal: Opened, season: Season | None) -> Opened:
    """Its zones, if it has any, become its stations. Their remarks are of that season, or of every month."""
    given = goal.given
    if given.zones is None:
        if given.zone_name is not None:
            raise InputError(f"data.target.zone_name={given.zone_name} needs a file, as in {ZONES_KEY}=zones.shp")
        return goal
    layer = read_layer(given.zones, ZONES_KEY)
    every_zone = zones_of(layer, given.zone_name)
    ends = range(12) if season is None else season.months if goal.span == 1 else [season.last]
    months = goal.months[np.isin(goal.months % 12, ends)]
    if not len(months):
        return goal  # the choice of years will say that it lacks the season
    places = rain_of(goal).read(months[-1:]).columns  # one year has no SPI
    if places.lat is None or places.lon is None or not np.isfinite(places.lat + places.lon).any():
        raise InputError(f"{ZONES_KEY} needs a grid, or stations with coordinates, and {goal.label} has neither")

    found = {zone: members for zone in every_zone if len((members := _members(zone, places)).columns)}
    calendar_month = cache(partial(_calendar_month, goal, found))
    _, means, ever_known, _ = zip(*map(calendar_month, np.unique(months % 12)), strict=True)
    has_data, remarks = _with_data(found, places, np.vstack(means), np.any(ever_known, axis=0))
    if not has_data.any():
        raise InputError(_no_zone_has_data(layer.setting, every_zone, goal.label, places))
    kept = {zone.name for zone, is_kept in zip(found, has_data, strict=True) if is_kept}
    if lacking := [zone.name for zone in every_zone if zone.name not in kept]:
        remarks.append(f"left out for lack of data: {_listed(lacking)}")
    if len(every_zone) < len(layer.fields):
        remarks.append("features of one name are one zone")

    # Every season has the same columns, so a zone that lacks only this one's data keeps its own, empty.
    columns = Columns(np.array([zone.name for zone in found]), *np.transpose([zone.point for zone in found]))

    def read(wanted: np.ndarray, trained: np.ndarray | None = None) -> Record:
        values = np.full((len(wanted), len(found)), np.nan)
        is_held = np.isin(wanted, goal.months)
        for month in np.unique(wanted[is_held] % 12):
            rows, of_month = is_held & (wanted % 12 == month), calendar_month(month)
            values[rows] = of_month.means_from(trained)[of_month.months.searchsorted(wanted[rows])]
        return Record(wanted, np.where(has_data, values, np.nan), columns, goal.span)

    average = "median" if _is_in_days(goal) else "mean"
    zoned = replace(
        goal,
        read=read,
        read_as_trained=read,
        read_days=None,
        places=len(found),
        remarks=[*goal.remarks, f"each station is the {average} of a zone of {layer.path.name}", *remarks],
        provenance=lambda: goal.provenance() | layer.hashes,
        labelling=tuple(label for label in goal.labelling if label != "numbers"),
    )
    return replace(zoned, rain=in_zones(zoned.rain, season)) if isinstance(zoned, Statistic) else zoned


def zone_means_of(goal: Opened, span: int, places: np.ndarray) -> ZoneMeans | None:
    """For a target of those `places` whose values cover `span` months. None if it has no zones."""
    read, read_months = goal.read_as_trained, rain_of(goal).read_as_trained
    if read is None or read_months is None:
        return None

    def of_target(ends: np.ndarray, trained: np.ndarray) -> Record:
        steps = [read(ends - back, trained).take_columns(places) for back in range(span // goal.span)]
        total = np.sum([step.values for step in steps], axis=0)
        return Record(ends, total if goal.given.total else total / len(steps), steps[0].columns, span)

    return ZoneMeans(of_target, lambda months, trained: read_months(months, trained).take_columns(places))


def _members(zone: Zone, places: Columns) -> Members:
    """A cell counts by its area inside the zone, and the stations inside count alike."""
    if places.grid is not None:
        return Members(*overlaps(zone.shape, *places.grid))
    inside = np.flatnonzero(shapely.intersects_xy(between(zone.shape, 0, 360), places.lon, places.lat))
    return Members(inside, np.ones(len(inside)))


def _calendar_month(goal: Opened, zones: dict[Zone, Members], month: int) -> CalendarMonth:
    record = goal.read(goal.months[goal.months % 12 == month])
    means, estimated = np.full((len(record.months), len(zones)), np.nan), {}
    if record.ever_known.any():
        by_ratio = _is_an_amount(goal, record.values)
        for number, (columns, weights) in enumerate(zones.values()):
            values = record.values[:, columns]
            mean = partial(zone_mean, values, weights, by_ratio=by_ratio)
            means[:, number] = zone_median(values, weights) if _is_in_days(goal) else mean()
            if has_gaps(values) and not _is_in_days(goal):
                estimated[number] = mean
    return CalendarMonth(record.months, means, record.ever_known, estimated)


def _is_in_days(goal: Opened) -> bool:
    """Such a statistic's median is a whole day too and, unlike its mean, needs no date for "no onset"."""
    return "in_whole_days" in facts_of(goal)


def _is_an_amount(goal: Opened, values: np.ndarray) -> bool:
    quantity = quantity_of(goal.given.units or goal.units, f"{goal.name} {goal.called}", values)
    return quantity in ("rain", "flow", "amount") and np.nanmin(values) >= 0


def _with_data(
    zones: dict[Zone, Members], places: Columns, means: np.ndarray, ever_known: np.ndarray
) -> tuple[np.ndarray, list[str]]:
    """A mask of the zones that can be forecast, and remarks on what the zones and the data do not share."""
    has_data = np.isfinite(means).any(axis=0)
    if places.grid is None:
        outside = np.ones(places.count, bool)
        for members in zones.values():
            outside[members.columns] = False
        return has_data, [f"in no zone: {_listed(places.labels()['station'][outside])}"] if outside.any() else []
    covered = np.array([weights @ ever_known[columns] for columns, weights in zones.values()])
    shares = covered / [zone.shape.area * np.cos(np.deg2rad(zone.shape.centroid.y)) for zone in zones]
    has_data &= (shares >= SLIVER) | (covered >= SLIVER * covered.sum())
    in_part = [
        f"{zone.name} ({share:.0%})"
        for zone, share, is_kept in zip(zones, shares, has_data, strict=True)
        if is_kept and share < 0.5
    ]
    return has_data, [f"the data cover only part of {_listed(in_part)}"] if in_part else []


def _listed(names: Sequence[str] | np.ndarray) -> str:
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
