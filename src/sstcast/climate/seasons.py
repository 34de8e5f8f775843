"""Runs of calendar months, as users spell them."""

import re
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from sstcast.errors import InputError

MONTHS = (
    "january", "february", "march", "april", "may", "june",
    "july", "august", "september", "october", "november", "december",
)  # fmt: skip
_INITIALS = "".join(name[0] for name in MONTHS) * 2

Spelling = str | int | Sequence[int | str]


class Season(NamedTuple):
    last: int  # 0 is January
    length: int

    @classmethod
    def parse(cls, spelling: Spelling, key: str) -> Self:
        """`DJF`, `jun`, `Jun-Sep`, `7` or `[12,1,2]`, in any letter case."""
        text = str(spelling).strip().lower()
        months = [_month(word) for word in re.findall(r"[^\s,\[\]()'\"\-–_/]+", text)]
        if len(months) == 2 and min(months) >= 0 and isinstance(spelling, str) and "," not in text:
            return cls(months[1], (months[1] - months[0]) % 12 + 1)
        runs = [cls((first + len(months) - 1) % 12, len(months)) for first in months]
        fits = [run for run in runs if sorted(run.months) == sorted(months)][:1]
        if months == [-1] and len(text) <= 12:
            fits = [cls((at + len(text) - 1) % 12, len(text)) for at in range(12) if _INITIALS.startswith(text, at)]
        if len(fits) != 1 or fits[0].length > 12:
            cause = "could be " + " or ".join(map(str, fits)) if len(fits) > 1 else "is no run of consecutive months"
            raise InputError(f"{key}={spelling} {cause}; write it like DJF, JJAS, jun or [12,1,2]")
        return fits[0]

    @property
    def months(self) -> list[int]:
        return [(self.last - back) % 12 for back in reversed(range(self.length))]

    def ending(self, ends: np.ndarray) -> np.ndarray:
        """[season, month]: the months of the seasons that end in these."""
        return ends[:, None] + np.arange(1 - self.length, 1)

    def __str__(self) -> str:
        if self.length == 1:
            return MONTHS[self.last].capitalize()
        return "".join(_INITIALS[month] for month in self.months).upper()


def _month(word: str) -> int:
    if word.isdecimal():
        return int(word) - 1 if 1 <= int(word) <= 12 else -1
    return next((number for number, name in enumerate(MONTHS) if len(word) > 2 and name.startswith(word)), -1)
