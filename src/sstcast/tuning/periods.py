"""On which years settings may be chosen.

A fold may use settings that were chosen on a part of its own training rows. So one search serves all the folds
of `forward`, on the first one's rows; `two_way` needs one for each direction, and `blocked` one for each block.
"""

from dataclasses import dataclass

import numpy as np

from sstcast.data.samples import Fold, Timing
from sstcast.data.task import Case
from sstcast.errors import InputError
from sstcast.hindcast import Plan
from sstcast.hindcast.loop import MIN_TRAINING_YEARS
from sstcast.hindcast.protocols import Protocol
from sstcast.hindcast.splits import Side, Split, anchors

SPARE_YEARS = 3  # that windows and gaps may take from the first inner fold


@dataclass(frozen=True)
class Period(Split):
    """As a split: blocks of its later years, each forecast from its years before. Given in years, so that
    trials with other windows are scored on the same ones."""

    years: list[int]  # that it trains on
    blocks: list[list[int]]
    outer_test: list[int]  # the years next to them, that its rows must keep clear of
    serves: list[int]  # the first test year of each fold that uses its settings
    case: Case = Case()

    trains_on_later_years = False

    @property
    def label(self) -> str:
        runs = np.split(self.years, np.flatnonzero(np.diff(self.years) > 1) + 1)
        return ", ".join(f"{run[0]}-{run[-1]}" for run in runs) + self.case.words

    def test_blocks(self, years: np.ndarray) -> list[tuple[np.ndarray, Side]]:
        return [(np.flatnonzero(np.isin(years, block)), "earlier") for block in self.blocks]

    def folds(self, timing: Timing, protocol: Protocol) -> list[Fold]:
        years = timing.time // 12
        allowed = np.isin(years, self.years)
        outer = np.flatnonzero(np.isin(years, self.outer_test))
        if len(outer):
            allowed &= np.logical_or(*protocol.clear_of(timing, outer))
        rows = np.flatnonzero(allowed)
        if not all(np.isin(years[rows], block).any() for block in self.blocks):
            raise InputError("the window leaves an inner fold without samples")
        return [Fold(rows[train], rows[test]) for train, test in super().folds(timing.take(rows), protocol)]


def periods(plan: Plan, inner_folds: int) -> list[Period]:
    years = plan.samples.timing.time // 12
    anchor_of = anchors(plan.folds)
    found = []
    for anchor in np.unique(anchor_of):
        serves = np.array(plan.first_years)[anchor_of == anchor].tolist()
        trained, tested = (np.unique(years[rows]) for rows in plan.folds[anchor])
        start = max(len(trained) // 2, MIN_TRAINING_YEARS + SPARE_YEARS)
        needed = start + max(inner_folds, 4)
        if len(trained) < needed:
            raise InputError(
                f"tuning with tune.folds={inner_folds} needs {needed} training years, "
                f"and the fold that tests {tested[0]} has {len(trained)}; change the split or widen data.years"
            )
        blocks = [block.tolist() for block in np.array_split(trained[start:], inner_folds)]
        found.append(Period(trained.tolist(), blocks, tested.tolist(), serves, plan.task.case))
    return found
