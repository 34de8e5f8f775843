"""One season's chances of three categories, at some places."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from sstcast.climate.seasons import Season
from sstcast.data.record import Columns
from sstcast.errors import InputError

THIRDS = (1 / 3, 1 / 3, 1 / 3)
NO_LEAN = 0.0075  # chances this near climatology's are climatology's, as 33, 34 and 33% are
SUM_ROUNDING = 0.051  # forums give chances in steps of 5%


@dataclass(frozen=True)
class Issued:
    source: str  # its file, for people
    last: int  # the season's last month
    span: int
    lead: int | None  # 1 if the season begins in the month after the last one read; None if the file does not say
    places: Columns  # a lone series is one station, whose name may be empty
    chances: np.ndarray  # [category, place], from the lowest up; NaN where there is no forecast
    shares: tuple[float, ...] = THIRDS  # climatology's chances
    called: str = ""  # what is forecast, in the file's words
    simulated: bool = False
    remarks: tuple[str, ...] = ()
    # Only an outlook of sstcast has the rest.
    terciles: np.ndarray | None = None  # [lower and upper, place]
    normal: np.ndarray | None = None  # [place]
    without_skill: np.ndarray | None = (
        None  # [place]: 1 where it gave climatology's chances, which ties may make uneven
    )
    normal_years: tuple[int, int] | None = None
    units: str = ""
    quantity: str | None = None
    target: Mapping[str, Any] = field(default_factory=dict)  # the keys with which its run read the target

    @property
    def season(self) -> Season:
        return Season(self.last % 12, self.span)

    @property
    def first(self) -> int:
        return self.last - self.span + 1

    @property
    def label(self) -> str:
        return self.season.of_year(self.last // 12)

    @cached_property
    def is_climatological(self) -> np.ndarray:
        """[place]: whether its chances are climatology's."""
        is_even = (abs(self.chances - np.array(self.shares)[:, None]) <= NO_LEAN).all(axis=0)
        return is_even if self.without_skill is None else is_even | (self.without_skill == 1)

    def at(self, places: Columns, columns: np.ndarray) -> Self:
        """At other places, each of which has its column here, or -1."""

        def taken(values: np.ndarray) -> np.ndarray:
            return np.where(columns >= 0, values[..., columns], np.nan)

        return replace(
            self,
            places=places,
            chances=taken(self.chances),
            terciles=None if self.terciles is None else taken(self.terciles),
            normal=None if self.normal is None else taken(self.normal),
            without_skill=None if self.without_skill is None else taken(self.without_skill),
        )

    def checked(self) -> Self:
        """With chances that add up to 1 exactly, and none where they are missing or do not add up."""
        total = self.chances.sum(axis=0)
        is_given = (self.chances > -0.001).all(axis=0) & (total > 0)
        adds_up = is_given & (abs(total - 1) <= SUM_ROUNDING)
        wrong = is_given & ~adds_up
        if 2 * wrong.sum() > is_given.sum():
            raise InputError(
                f"{self.source}: the three chances of {self.label} add up to {np.median(total[wrong]):.0%}, and not "
                "to 100%; give a file of probabilities"
            )
        remarks = self.remarks
        if wrong.any():
            remarks += (f"{self.source}: chances that do not add up to 100% are left out.",)
        return replace(self, chances=self.chances.clip(min=0) / np.where(adds_up, total, np.nan), remarks=remarks)


def undated(source: str) -> InputError:
    return InputError(f"{source} does not say which months it forecasts; name them, as in data.target.season=JJAS")
