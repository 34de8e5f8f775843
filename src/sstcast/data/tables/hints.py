"""What a user states about a table, where a guess would be wrong."""

import re
from dataclasses import dataclass
from typing import Self

import numpy as np
import xarray as xr

from sstcast.data.flags import Flags
from sstcast.data.stepped import MonthRule, by_month
from sstcast.data.tables.headers import without_units
from sstcast.errors import InputError
from sstcast.settings.data import Input

_ADVICE = {
    "header_row": "if the header was mistaken, give its line in {}, or 0 for none",
    "date_columns": "if the dates are in other columns, name them in {}, the year first",
    "station_column": "if another column names the station, give it in {}",
    "missing": "if it marks a gap, add it to {}",
    "format": "change or leave out {}",
    "path": "narrow {} by a pattern",
}


@dataclass(frozen=True)
class Hints(Input):
    prefix: str = ""  # of the keys, in messages: `data.target.` or `--`

    @classmethod
    def of(cls, given: Input, prefix: str) -> Self:
        return cls(**{key: getattr(given, key) for key in Input.config_keys()}, prefix=prefix)

    @property
    def flags(self) -> Flags:
        return Flags.of(self.missing, self.real)

    def by_month(self, table: xr.Dataset) -> xr.Dataset:
        if self.total and "hourly" in table.attrs:
            raise InputError(
                f"the table has several values a day; sum them into days, or leave out {self.key('total')}"
            )
        return by_month(
            table, MonthRule(self.missing_days, self.each_step, self.total, self.units, sums_days=self.total)
        )

    def key(self, name: str) -> str:
        return self.prefix + (name.replace("_", "-") if self.prefix == "--" else name)

    def advice(self, name: str) -> str:
        return _ADVICE[name].format(self.key(name))

    def listed(self, name: str) -> list[str | int]:
        value = getattr(self, name)
        return [] if value is None else np.atleast_1d(np.array(value, object)).tolist()

    def wants(self, name: str) -> bool:
        """Whether that column is asked for by its name."""
        return any(named([name], str(wanted)) for wanted in self.listed("column") + self.listed("variable"))

    def columns_in(self, header: list[str], key: str) -> list[int]:
        """Those that a key gives by name, or by their number among all the columns."""
        found = []
        for stated in self.listed(key):
            if matches := named(header, str(stated)):
                found.append(header.index(matches[0]))
            elif str(stated).isdecimal() and 1 <= int(stated) <= len(header):
                found.append(int(stated) - 1)
            else:
                raise InputError(
                    f"{self.key(key)} names {stated!r}, and the table's {len(header)} columns begin "
                    f"{', '.join(map(repr, header[:12]))}; {self.advice('header_row')}"
                )
        return found


def named(names: list[str], wanted: str) -> list[str]:
    """Those that are spelled so or, failing that, are so in another case or without their units."""

    def loose(name: str) -> str:
        return re.sub(r"[\s_]+", "", name).casefold()

    return (
        [name for name in names if name == wanted]
        or [name for name in names if loose(name) == loose(wanted)]
        or [name for name in names if loose(without_units(name)) == loose(wanted)]
    )
