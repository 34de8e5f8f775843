"""From rows of values to an array along time and series."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from sstcast.climate.months import days_in, month_label, to_dates
from sstcast.climate.steps import first_days, step_of
from sstcast.data.tables.dates import Stamps
from sstcast.data.tables.table import Table
from sstcast.errors import InputError
from sstcast.settings.sizes import MOST_TABLE_VALUES


def time_axis(stamps: Stamps, periods: np.ndarray) -> tuple[dict[str, np.ndarray], dict[str, object]]:
    """The coordinate and the dataset's attributes."""
    if stamps.month is not None:
        return {"time": to_dates(periods)}, {"span": stamps.span}
    return {"year": periods}, {"year_of": "last"} if stamps.split_years else {}


def check_fits(label: object, dates: int, series: int) -> None:
    if dates * series > MOST_TABLE_VALUES:
        raise InputError(f"{label}: {dates:,} dates of {series:,} series will not fit in memory; keep those you need")


@dataclass(frozen=True)
class Axes:
    """Where each row of values goes. Days, pentads and dekads keep their own dates; hours share their day's."""

    slots: np.ndarray  # counted along [date, series]; -1 for a day such as 30 February
    shape: tuple[int, int]
    coords: dict[str, np.ndarray]
    attrs: dict[str, object]

    @classmethod
    def of(cls, table: Table, stamps: Stamps, series: np.ndarray, names: list[str]) -> "Axes":
        """For each row of values: its date, and its index among the `names` of the series."""
        date_of_row, dates = _ranked(stamps.period)
        check_fits(table.sheet.path, len(dates), len(names))
        coords, attrs = time_axis(stamps, dates)
        slots = keys = date_of_row * len(names) + series
        if stamps.day is not None and len(slots) > 2 * _count_distinct(slots):
            day_of_row, days = _ranked(32 * stamps.period + stamps.day)
            exists = days % 32 <= days_in(days // 32)
            dates = (to_dates(days // 32).astype("datetime64[D]") + days % 32 - 1)[exists]
            if (step := step_of(dates)) is None:
                raise InputError(
                    f"{table.place(0)}: the dates from {table.text(0, table.date_column)!r} on are several to a month, "
                    f"but are not days, pentads or dekads; {table.sheet.hints.advice('date_columns')}"
                )
            date_of_day = np.full(len(days), -1)
            dates, date_of_day[exists] = np.unique(first_days(dates, step), return_inverse=True)
            check_fits(table.sheet.path, len(dates), len(names))
            coords, attrs["step"] = {"time": dates.astype("datetime64[s]")}, step
            slots = keys = np.maximum((date_of_day * len(names)).take(day_of_row) + series, -1)
            if stamps.moment is not None and _repeats(slots):
                attrs["hourly"] = 1
                keys = np.where(slots < 0, -1, pd.factorize(slots * (stamps.moment.max() + 1) + stamps.moment)[0])
        if _repeats(keys):
            rows = np.arange(len(keys)) * len(table.lines) // len(keys)  # a sheet's row has several dates
            second = int((pd.Index(keys).duplicated() & (keys >= 0)).argmax())
            when = str(stamps.year[second]) if stamps.month is None else month_label(stamps.period[second])
            if "step" in attrs and stamps.day is not None:
                when += f"-{stamps.day[second]:02d}"
            whose = names[series[second]] and f" for {names[series[second]]}"
            first = "" if table.turned else f", first in line {table.lines[rows[(keys == keys[second]).argmax()]] + 1}"
            advice = "; ".join(map(table.sheet.hints.advice, ("station_column", "date_columns")))
            raise InputError(f"{table.place(rows[second])}: {when} appears more than once{whose}{first}; {advice}")
        return cls(slots, (len(dates), len(names)), coords, attrs)

    def placed(self, values: np.ndarray) -> np.ndarray:
        """[date, series, column], from [row, column]."""
        slots = self.slots
        if "hourly" in self.attrs:
            days = pd.DataFrame(values).groupby(slots).mean()
            slots, values = days.index.to_numpy(), days.to_numpy()
        grid = np.full((self.shape[0] * self.shape[1] + 1, values.shape[1]), np.nan)  # the last row takes slot -1
        grid[slots] = values
        return grid[:-1].reshape(*self.shape, -1)


def _ranked(numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each one's index among the distinct numbers, and those in order. They lie close, so none need be sorted."""
    above_least = numbers - numbers.min()
    is_used = np.bincount(above_least) > 0
    return (np.cumsum(is_used) - 1).take(above_least), np.flatnonzero(is_used) + numbers.min()


def _count_distinct(slots: np.ndarray) -> int:
    is_used = np.zeros(slots.max() + 2, bool)
    is_used[slots] = True
    return int(np.count_nonzero(is_used[:-1]))


def _repeats(slots: np.ndarray) -> bool:
    return _count_distinct(slots) < int(np.count_nonzero(slots >= 0))
