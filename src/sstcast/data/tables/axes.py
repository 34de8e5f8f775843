"""From rows of values to an array along time and stations."""

import numpy as np
import pandas as pd

from sstcast.climate.months import days_in, month_label, to_dates
from sstcast.climate.steps import first_days, step_of
from sstcast.data.tables.dates import Stamps
from sstcast.data.tables.table import Table
from sstcast.errors import InputError

MOST_VALUES = 200_000_000


def time_axis(stamps: Stamps, periods: np.ndarray) -> tuple[dict[str, np.ndarray], dict[str, object]]:
    """The coordinate and the dataset's attributes."""
    if stamps.month is not None:
        return {"time": to_dates(periods)}, {"span": stamps.span}
    if stamps.split_years:
        return {"year": periods}, {"year_of": "last"}
    return {"year": periods}, {}


def on_axes(
    table: Table, rows: np.ndarray, stamps: Stamps, values: np.ndarray, station: np.ndarray | None, ids: list[str]
) -> tuple[np.ndarray, dict[str, np.ndarray], dict[str, object]]:
    """An array of (period, station, column), with its time axis. `rows` are the table's rows that the values are in."""
    periods, period_of_row = np.unique(stamps.period, return_inverse=True)
    station_count = 1 if station is None else len(ids)
    if len(periods) * station_count * values.shape[1] > MOST_VALUES:
        raise InputError(f"{table.sheet.path}: {len(periods)} dates at {station_count} stations will not fit in memory")
    station_of_row = np.zeros(len(period_of_row), np.int64) if station is None else station
    slot = period_of_row * station_count + station_of_row  # one number for each pair of a period and a station
    daily = stamps.day is not None and len(slot) > 2 * len(pd.unique(slot))
    keys = pd.factorize(stamps.instant)[0] * station_count + station_of_row if daily else slot
    repeated = pd.Index(keys).duplicated()
    if repeated.any():
        second = int(repeated.argmax())
        when = str(stamps.year[second]) if stamps.month is None else month_label(stamps.period[second])
        if daily and stamps.day is not None:
            when += f"-{stamps.day[second]:02d}"
        message = f"{table.place(rows[second])}: {when} appears more than once"
        if station is not None:
            message += f" for station {ids[station[second]]!r}"
        if not table.turned:
            first = (keys == keys[second]).argmax()
            message += f", first in line {table.lines[rows[first]] + 1}"
        raise InputError(message)
    coords, attrs = time_axis(stamps, periods)
    if daily:
        assert stamps.day is not None
        exists = stamps.day <= days_in(stamps.period)  # model calendars give February 30 days
        dates = to_dates(stamps.period[exists]).astype("datetime64[D]") + stamps.day[exists] - 1
        if (step := step_of(dates)) is None:
            raise InputError(
                f"{table.place(0)}: the dates from {table.text(0, table.date_column)!r} on are several to a month, "
                "but are not days, pentads or dekads; give one of those, or monthly values"
            )
        periods, period_of_row = np.unique(first_days(dates, step), return_inverse=True)
        days = pd.DataFrame(values[exists]).groupby(period_of_row * station_count + station_of_row[exists]).mean()
        if len(days) < len(dates):
            attrs["hourly"] = 1
        slot, values = days.index.to_numpy(), days.to_numpy()
        coords, attrs["step"] = {"time": periods.astype("datetime64[s]")}, step
    grid = np.full((len(periods) * station_count, values.shape[1]), np.nan)
    grid[slot] = values
    return grid.reshape(len(periods), station_count, values.shape[1]), coords, attrs
