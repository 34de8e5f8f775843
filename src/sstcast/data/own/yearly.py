"""Tables with one row a year: a column whose name gives its months is dated by them."""

import re
from dataclasses import replace

import xarray as xr

from sstcast.climate.months import months_of, to_dates
from sstcast.climate.seasons import Season
from sstcast.data.own.columns import picked
from sstcast.data.own.inputs import Input
from sstcast.data.tables.dates import season_start
from sstcast.data.tables.season_names import (
    in_digits,
    joins_distant_seasons,
    opposite,
    quarters_of,
    seasons_of,
    vague_seasons_of,
    years_after_its_row,
)
from sstcast.errors import InputError

OCTOBER = 9
MOST_NAMES_SHOWN = 6
_NUMBERED_PATTERNS = re.compile(r"pc|eof|mode|cca|comp|station", re.IGNORECASE)


def seasons_as_columns(table: xr.Dataset) -> xr.Dataset:
    """Rows or a column of names may give seasons where others give stations."""
    if len(table) != 1 or set(table.dims) != {"time", "station"} or "lat" in table.coords:
        return table
    names = list(map(str, table.station.values))
    timed = [bool(season or vague) for season, vague in zip(seasons_of(names), vague_seasons_of(names), strict=True)]
    if any(map(str.isdecimal, names)) or not _mostly(timed):
        return table
    (only,) = table.values()
    return xr.Dataset(
        {name: only.isel(station=index, drop=True) for index, name in enumerate(names)}, attrs=table.attrs
    )


def in_their_own_years(table: xr.Dataset) -> xr.Dataset:
    """A row such as 1997/98 is kept as 1998, but its OND, and whatever comes before its JFM, belong to 1997."""
    if table.attrs.get("year_of") != "last":
        return table
    dated = _dated(table)
    earlier = []
    for index, (name, season) in enumerate(dated.items()):
        wraps_later = any(later.last < season.last for later in list(dated.values())[index:])
        if season.months[0] <= season.last and season.length < 12 and (wraps_later or season.months[0] >= OCTOBER):
            earlier.append(name)
    if not earlier:
        return table
    moved = _later(table[earlier], years=-1)
    return table.drop_vars(earlier).merge(moved, join="outer", compat="override")[list(table)]


def target_columns(table: xr.Dataset, given: Input, label: str) -> tuple[xr.Dataset, Input]:
    """The columns to forecast, and the settings that date them."""
    key = "data.target"
    dated = _dated(table)
    stated = _stated(given, key)
    wanted = given.wanted
    matching = [name for name in dated if dated[name] == stated]
    if wanted is None and len(matching) == 1:
        wanted = matching[0]
    chosen = picked(table, wanted, label, f"{key}.column")
    names = list(map(str, chosen))
    _refuse_unclear_names(names, dated, label, key)
    if len(names) > 2 and not _mostly([name in dated for name in names]):
        return chosen, given  # stations, of which one is Cape May
    seasons = {dated[name] for name in names if name in dated}
    if len(seasons) > 1:
        raise InputError(f"{label}: {_listed(names)} cover different months; choose one season's in {key}.column")
    if not seasons:
        return chosen, given
    (season,) = seasons
    name = next(name for name in names if name in dated)
    if stated and stated != season:
        raise _contradiction(given, key, label, name, season)
    return chosen, _dated_by(given, name, dated, label, key)


def predictor_columns(
    chosen: xr.Dataset, given: Input, label: str, key: str, target: Season
) -> tuple[list[tuple[xr.Dataset, Input]], list[str]]:
    """Sets of columns, each with the settings that date it, and a remark on those that are left out."""
    names = list(map(str, chosen))
    # A name is read beside all those of its table.
    dated = _dated(chosen, chosen.attrs.get("columns", names))
    stated = _stated(given, key)
    were_named = given.wanted not in (None, "all")
    _refuse_unclear_names(names, dated, label, key)
    if not were_named:
        _refuse_numbered_months(names, dated, label, key)

    def is_meant(season: Season, years: int) -> bool:
        if stated:
            return set(season.months) <= set(stated.months)
        return given.previous_year or years < 0 or not set(season.months) & set(target.months)

    groups: dict[tuple[Season | None, int], list[str]] = {}
    left_out = []
    for name in names:
        years = years_after_its_row(name)
        if name not in dated:
            _check_quarter(name, stated, given, label, key)
        if name not in dated or were_named or is_meant(dated[name], years):
            groups.setdefault((dated.get(name), years), []).append(name)
        else:
            left_out.append(name)
    if stated and not any(season is None or is_meant(season, years) for season, years in groups):
        raise _contradiction(given, key, label, names[0], dated[names[0]])
    if not groups:
        raise InputError(
            f"{label}: every column shares months with the target's {target}; "
            f"take those of the year before with {key}.previous_year=true"
        )
    reason = f"not of {stated}" if stated else f"months of the target's {target}"
    remarks = [f"left out, as {reason}: {_listed(left_out)}"] if left_out else []
    sets = []
    for (season, years), columns in groups.items():
        settings = _dated_by(given, columns[0], dated, label, key) if season else given
        if years < 0:
            settings = replace(settings, previous_year=True)
            # A row such as 1997/98 has had its earlier months moved already.
            is_split = chosen[columns[0]].attrs.get("year_of") == "last"
            if is_split or _is_read_from_the_targets_row(season or stated, settings, target):
                years = 0
        sets.append((_later(chosen[columns], years), settings))
    return sets, remarks


def _is_read_from_the_targets_row(season: Season | None, given: Input, target: Season) -> bool:
    """Then `MAM_prev_year` is the one that is meant. Moved to its own year, it would be read from the next row."""
    if season is None:
        return True
    ends = season.last
    if season.months[0] > season.last and given.year_of == "first":
        ends += 12
    return ends <= target.last - target.length


def _later(table: xr.Dataset, years: int) -> xr.Dataset:
    return table.assign_coords(time=to_dates(months_of(table.time) + 12 * years)) if years else table


def _dated(table: xr.Dataset, names: list[str] | None = None) -> dict[str, Season]:
    names = names or list(map(str, table))
    return {name: season for name, season in zip(names, seasons_of(names), strict=True) if season}


def _stated(given: Input, key: str) -> Season | None:
    return None if given.season is None else Season.parse(given.season, f"{key}.season")


def _dated_by(given: Input, name: str, dated: dict[str, Season], label: str, key: str) -> Input:
    season = dated[name]
    first = season.months[0]
    if first > season.last and given.year_of is None:
        # Providers name a winter by its last year, but put NDJ, or a DJF that follows SON, in its first.
        before = list(dated.values())[: list(dated).index(name)]
        follows_autumn = len(before) > 1 and before[0].last < before[-1].last and season.last < before[-1].last
        mostly_in_first_year = given.season is None and season_start(first, season.length) > 0
        if follows_autumn or mostly_in_first_year:
            raise InputError(
                f"{label}: {name!r} may begin or end in the year of its row; "
                f"set {key}.year_of=first if it begins then, or {key}.year_of=last"
            )
    year_of = given.year_of if first > season.last else None
    return replace(given, season=[month + 1 for month in season.months], year_of=year_of)


def _contradiction(given: Input, key: str, label: str, name: str, season: Season) -> InputError:
    return InputError(
        f"{key}.season={given.season}, but by its name {name!r} of {label} covers {season}; "
        f"change {key}.season or {key}.column, or rename the column"
    )


def _refuse_unclear_names(names: list[str], dated: dict[str, Season], label: str, key: str) -> None:
    if joined := [name for name in names if name not in dated and joins_distant_seasons(name)]:
        raise InputError(
            f"{label}: {joined[0]!r} joins seasons that may be of one year or of two; leave it out of {key}.column, "
            "or rename it by its first and last months, as in Sep-Feb"
        )
    vague = {
        name: part for name, part in zip(names, vague_seasons_of(names), strict=True) if part and name not in dated
    }
    if len(set(vague.values())) > 1:
        raise InputError(
            f"{label}: {_listed(list(vague))} do not say which months they cover; "
            f"choose one in {key}.column and give its months in {key}.season, or rename them as DJF and so on"
        )


def _check_quarter(name: str, stated: Season | None, given: Input, label: str, key: str) -> None:
    """`summer` may be either hemisphere's, but it is no spring."""
    quarter = quarters_of([name])[0]
    if quarter and stated and not {quarter.months[1], opposite(quarter).months[1]} & set(stated.months):
        raise InputError(
            f"{key}.season={given.season}, but by its name {name!r} of {label} covers about {quarter} or "
            f"{opposite(quarter)}; change {key}.season or {key}.column, or rename the column"
        )


def _refuse_numbered_months(names: list[str], dated: dict[str, Season], label: str, key: str) -> None:
    numbered: dict[str, list[str]] = {}
    for name, with_digits in zip(names, in_digits(names), strict=True):
        match = re.fullmatch(r"(\D*)\d\d?", with_digits)
        if match and name not in dated:
            numbered.setdefault(match[1], []).append(name)
    for stem, columns in numbered.items():
        if 12 <= len(columns) <= (13 if stem else 24) and not _NUMBERED_PATTERNS.search(stem):
            raise InputError(
                f"{label}: {_listed(columns)} may be the months of each year; name them Jan to Dec if they are, "
                f"and otherwise list the columns to read in {key}.column"
            )


def _mostly(flags: list[bool]) -> bool:
    return 2 * sum(flags) > len(flags)


def _listed(names: list[str]) -> str:
    shown = ", ".join(map(repr, names[:MOST_NAMES_SHOWN]))
    return f"{shown} and {len(names) - MOST_NAMES_SHOWN} more" if len(names) > MOST_NAMES_SHOWN else shown
