"""Many runs of one variable, as series of a few shared patterns."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from sstcast.climate.anomalies import Climatology
from sstcast.climate.interpolation import interpolated
from sstcast.data.record import Columns
from sstcast.errors import InputError

FEWEST_YEARS = 30  # of a run: a shorter one says too little about its own climate
HELD_OUT_EVERY = 5  # one in so many families of climate models


class Run(NamedTuple):
    name: str
    model: str  # the climate model
    months: np.ndarray
    series: np.ndarray  # [month, mode]


@dataclass(frozen=True, eq=False)
class Simulations:
    """The anomalies are `series @ patterns`. The runs lie end to end, as rows."""

    runs: Sequence[Run]
    patterns: np.ndarray  # [mode, lat, lon]; NaN where there is no value
    grid: tuple[np.ndarray, np.ndarray]
    units: str = ""
    digest: str = ""  # of the files, and of how they were read
    shared: dict[Any, Any] = field(default_factory=dict, init=False, repr=False)  # between folds and hindcasts

    @cached_property
    def series(self) -> np.ndarray:
        """[row, mode]"""
        return np.concatenate([run.series for run in self.runs], dtype=np.float32)

    @cached_property
    def months(self) -> np.ndarray:
        return np.concatenate([run.months for run in self.runs])

    @cached_property
    def models(self) -> list[str]:
        return sorted({run.model for run in self.runs})

    @cached_property
    def cells(self) -> Columns:
        return Columns.of_grid(*self.grid)

    @cached_property
    def held_out(self) -> np.ndarray:
        """For each row: -1 if it is trained on, or else the number of its held-out climate model.

        Versions of one model are alike, so whole families are held out: every fifth, from the one that comes
        nearest to a fifth of the months. A lone family holds out models, a lone model
        runs, and a lone run its last fifth.
        """
        lengths = [len(run.months) for run in self.runs]
        models = np.array([run.model for run in self.runs])
        names = np.array([run.name for run in self.runs])
        for groups, units in (
            (np.array([_family(model) for model in models]), models),
            (models, models),
            (names, names),
        ):
            distinct = np.unique(groups)
            if len(distinct) > 1:
                firsts = range(min(HELD_OUT_EVERY, len(distinct)))
                choices = [np.isin(groups, distinct[::-1][first::HELD_OUT_EVERY]) for first in firsts]
                is_held = min(choices, key=lambda held: abs(HELD_OUT_EVERY * (held @ lengths) - sum(lengths)))
                numbers = np.full(len(groups), -1)
                numbers[is_held] = np.unique(units[is_held], return_inverse=True)[1]
                return numbers.repeat(lengths)
        return np.where(np.arange(lengths[0]) < lengths[0] * (1 - 1 / HELD_OUT_EVERY), -1, 0)

    def rows_with(self, before: int, after: int) -> np.ndarray:
        """Those with so many months on either side, all of one run, and all trained on or all held out."""
        run = np.repeat(np.arange(len(self.runs)), [len(run.months) for run in self.runs])
        breaks = (np.diff(run) != 0) | (np.diff(self.months) != 1) | (np.diff(self.held_out) != 0)
        stretch = np.concatenate([[0], breaks.cumsum()])
        rows = np.arange(before, len(stretch) - after)
        return rows[stretch[rows - before] == stretch[rows + after]]

    def patterns_at(self, lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
        """[mode, place]; NaN far from any cell."""
        return interpolated(self.patterns, self.grid, np.asarray(lat, float), np.asarray(lon, float))

    def paired_with(self, other: "Simulations") -> tuple[Self, "Simulations"]:
        """Both, with only the runs and the months that they share."""
        theirs = {run.name: run for run in other.runs}
        pairs = []
        for run in self.runs:
            if twin := theirs.get(run.name):
                months, ours, of_twin = np.intersect1d(run.months, twin.months, return_indices=True)
                if len(months) >= 12 * FEWEST_YEARS:
                    pairs.append(
                        [run._replace(months=months, series=part) for part in (run.series[ours], twin.series[of_twin])]
                    )
        if not pairs:
            raise InputError(
                f"pretrain.path and pretrain.target.path share no run of {FEWEST_YEARS} years: "
                f"one has {self.runs[0].name}, and the other {other.runs[0].name}"
            )
        digest = self.digest + other.digest
        first, second = zip(*pairs, strict=True)
        return replace(self, runs=first, digest=digest), replace(other, runs=second, digest=digest)

    def in_words(self) -> str:
        runs, models = len(self.runs), len(self.models)
        of_runs = f"{runs} runs" if runs > 1 else "1 run"
        of_models = f"{models} climate models" if models > 1 else "1 climate model"
        return f"{len(self.months) // 12:,} years in {of_runs} of {of_models}"


def anomalies_of(months: np.ndarray, values: np.ndarray) -> np.ndarray:
    """As for observed predictors: less each calendar month's mean, and a linear trend."""
    return values - Climatology.fit(months, values).at(months)


def _family(model: str) -> str:
    """CESM2-WACCM is a CESM."""
    found = re.match(r"[A-Za-z0-9]*?[A-Za-z]+(?=[\W\d_]|$)", model)
    return found[0].upper() if found else model
