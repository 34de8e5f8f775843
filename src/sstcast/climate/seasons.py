"""Runs of calendar months, as users spell them."""

import re
from typing import NamedTuple, Self

import numpy as np

from sstcast.climate.months import days_in, month_index
from sstcast.errors import InputError
from sstcast.settings.data import Spelling

MONTHS = (
    "january", "february", "march", "april", "may", "june",
    "july", "august", "september", "october", "november", "december",
)  # fmt: skip
_INITIALS = "".join(name[0] for name in MONTHS) * 2  # two years, for the seasons that span New Year
_NO_MONTH = -1
_MOST_DAYS = days_in(month_index(2000, 1) + np.arange(12)).tolist()


class Season(NamedTuple):
    last: int  # 0 is January
    length: int

    @classmethod
    def parse(cls, spelling: Spelling, key: str) -> Self:
        """`DJF`, `jun`, `Jun-Sep`, `7` or `[12,1,2]`, in any letter case."""
        text = str(spelling).strip().lower()
        months = [_month(word) for word in re.findall(r"[^\s,\[\]()'\"\-–_/]+", text)]
        is_range = len(months) == 2 and _NO_MONTH not in months and isinstance(spelling, str) and "," not in text
        if is_range:
            first, last = months
            return cls(last, (last - first) % 12 + 1)

        if months == [_NO_MONTH] and len(text) <= 12:  # one word that names no month may be initials
            fits = [cls._starting(first, len(text)) for first in range(12) if _INITIALS.startswith(text, first)]
        else:
            runs = [cls._starting(first, len(months)) for first in months]
            fits = [run for run in runs if sorted(run.months) == sorted(months)][:1]
        if len(fits) == 1 and fits[0].length <= 12:
            return fits[0]
        cause = "could be " + " or ".join(map(str, fits)) if len(fits) > 1 else "is no run of consecutive months"
        several = ", and give several in data.seasons" if key == "data.target.season" and "," in str(spelling) else ""
        raise InputError(f"{key}={spelling} {cause}; write it like DJF, JJAS, jun or [12,1,2]{several}")

    @classmethod
    def _starting(cls, first: int, length: int) -> Self:
        return cls((first + length - 1) % 12, length)

    @property
    def months(self) -> list[int]:
        return [(self.last - back) % 12 for back in reversed(range(self.length))]

    @property
    def most_days(self) -> int:
        """In a leap year."""
        return sum(_MOST_DAYS[month] for month in self.months)

    def ending(self, ends: np.ndarray) -> np.ndarray:
        """[season, month]: the months of the seasons that end in these."""
        return ends[:, None] + np.arange(1 - self.length, 1)

    def of_year(self, last_year: int) -> str:
        """As in "JJAS 2024" or "DJF 2023/2024"."""
        return f"{self} {last_year - 1}/{last_year}" if self.length > self.last + 1 else f"{self} {last_year}"

    def __str__(self) -> str:
        if self.length == 1:
            return MONTHS[self.last].capitalize()
        return "".join(_INITIALS[month] for month in self.months).upper()


def _month(word: str) -> int:
    """From 0, for a month's number or for three or more letters of its name."""
    if word.isdecimal():
        return int(word) - 1 if 1 <= int(word) <= 12 else _NO_MONTH
    for number, name in enumerate(MONTHS):
        if len(word) >= 3 and name.startswith(word):
            return number
    return _NO_MONTH
