"""From rows of values to an array along time and stations."""

import numpy as np
import pandas as pd

from sstcast.climate.months import days_in, month_label, to_dates
from sstcast.data.tables.dates import Stamps
from sstcast.data.tables.table import Table
from sstcast.errors import InputError

MOST_VALUES = 200_000_000


def time_axis(stamps: Stamps, periods: np.ndarray) -> tuple[dict[str, np.ndarray], dict[str, object]]:
    """The coordinate and the dataset's attributes."""
    if stamps.month is None:
        return {"year": periods}, {"year_of": "last"} if stamps.split_years else {}
    return {"time": to_dates(periods)}, {"span": stamps.span}


def on_axes(
    table: Table, rows: np.ndarray, stamps: Stamps, values: np.ndarray, station: np.ndarray | None, ids: list[str]
) -> tuple[np.ndarray, dict[str, np.ndarray], dict[str, object]]:
    """An array of (period, station, column), with its time axis. `rows` are the table's rows that the values are in."""
    periods, period = np.unique(stamps.period, return_inverse=True)
    shape = (len(periods), 1 if station is None else len(ids), values.shape[1])
    if shape[0] * shape[1] * shape[2] > MOST_VALUES:
        raise InputError(f"{table.sheet.path}: {shape[0]} dates at {shape[1]} stations will not fit in memory")
    at = np.zeros(len(period), np.int64) if station is None else station
    slot = period * shape[1] + at
    daily = stamps.day is not None and len(slot) > 2 * len(pd.unique(slot))
    keys = pd.factorize(stamps.instant)[0] * shape[1] + at if daily else slot
    if (repeated := pd.Index(keys).duplicated()).any():
        second = int(repeated.argmax())
        when = str(stamps.year[second]) if stamps.month is None else month_label(stamps.period[second])
        when += f"-{stamps.day[second]:02d}" if daily and stamps.day is not None else ""
        where = "" if station is None else f" for station {ids[station[second]]!r}"
        first = "" if table.turned else f", first in line {table.lines[rows[(keys == keys[second]).argmax()]] + 1}"
        raise InputError(f"{table.place(rows[second])}: {when} appears more than once{where}{first}")
    coords, attrs = time_axis(stamps, periods)
    if daily:
        assert stamps.day is not None
        days = pd.DataFrame(values).groupby(32 * slot + stamps.day).mean()
        if len(days) < len(values):
            attrs["hourly"] = 1
        months = days.groupby(days.index // 32)
        slot = (means := months.mean()).index.to_numpy()
        needed = days_in(periods[slot // shape[1]])
        if not (months.size().to_numpy() >= needed).any():
            raise InputError(
                f"{table.place(0)}: the dates from {table.text(0, table.date_column)!r} on are several to a month, "
                "but no month has all its days; give daily or monthly values"
            )
        values = np.where(months.count().to_numpy() >= needed[:, None], means.to_numpy(), np.nan)
        attrs["daily"] = 1
    grid = np.full((shape[0] * shape[1], shape[2]), np.nan)
    grid[slot] = values
    return grid.reshape(shape), coords, attrs
