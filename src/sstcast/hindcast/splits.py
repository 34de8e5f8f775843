"""Which rows are tested together, and from which side of them a model may learn."""

from abc import ABC, abstractmethod
from typing import ClassVar, Literal

import numpy as np

from sstcast.climate.months import month_label
from sstcast.data.samples import Fold, Timing
from sstcast.errors import InputError
from sstcast.hindcast.protocols import Protocol
from sstcast.settings import hindcasts as settings

Side = Literal["earlier", "later", "both"]

ROOMY_TRAINING_YEARS = 13  # the ten that a fold needs, and what windows and leads may take from them


class Split(ABC):
    trains_on_later_years: ClassVar[bool]

    @abstractmethod
    def test_blocks(self, years: np.ndarray) -> list[tuple[np.ndarray, Side]]:
        """Row numbers in time order, given each row's year."""

    def folds(self, timing: Timing, protocol: Protocol) -> list[Fold]:
        folds = []
        for test, side in self.test_blocks(timing.time // 12):
            earlier, later = protocol.clear_of(timing, test)
            train = np.flatnonzero((earlier & (side != "later")) | (later & (side != "earlier")))
            folds.append(Fold(train, test))
        return folds


class FromYear(settings.FromYear, Split):
    """`first` is the first year whose target is forecast from earlier years."""

    training_share: ClassVar[float] = 1 / 2  # of the years, without `first`

    def first_year(self, years: np.ndarray) -> int:
        distinct = np.unique(years)
        before = max(int(self.training_share * len(distinct)), min(ROOMY_TRAINING_YEARS, len(distinct) - 4))
        return self.first or int(distinct[before])

    def test_blocks(self, years: np.ndarray) -> list[tuple[np.ndarray, Side]]:
        first = self.first_year(years)
        if not years[0] < first <= years[-1]:
            raise InputError(
                f"split.first={first} must be after {years[0]} and no later than {years[-1]}, "
                "the years that have samples"
            )
        return self._blocks(years, first)

    @abstractmethod
    def _blocks(self, years: np.ndarray, first: int) -> list[tuple[np.ndarray, Side]]: ...


class Holdout(FromYear):
    """One model, of the years before `first`, for all the years from it.

    Parameters
    ----------
    first : int, optional
        By default the last third of the years is tested.

    Examples
    --------
    >>> Holdout().first_year(np.arange(1961, 2021))
    2001
    """

    trains_on_later_years = False
    training_share = 2 / 3

    def _blocks(self, years: np.ndarray, first: int) -> list[tuple[np.ndarray, Side]]:
        return [(np.flatnonzero(years >= first), "earlier")]


class Forward(FromYear):
    """Each year from `first`, by a model of all the years before it: as a forecaster would have had them.

    Parameters
    ----------
    first : int, optional
        By default the later half of the years is tested.

    Examples
    --------
    >>> len(Forward(2011).test_blocks(np.arange(1961, 2021)))
    10
    """

    trains_on_later_years = False

    def _blocks(self, years: np.ndarray, first: int) -> list[tuple[np.ndarray, Side]]:
        return [(np.flatnonzero(years == year), "earlier") for year in np.unique(years[years >= first])]


class TwoWay(FromYear):
    """As `Forward`, and each year before `first` by a model of all the later ones.

    Parameters
    ----------
    first : int, optional
        By default the middle year.

    Examples
    --------
    >>> len(TwoWay().test_blocks(np.arange(1961, 2021)))
    60
    """

    trains_on_later_years = True

    def _blocks(self, years: np.ndarray, first: int) -> list[tuple[np.ndarray, Side]]:
        return [(np.flatnonzero(years == year), "earlier" if year >= first else "later") for year in np.unique(years)]


class Blocked(settings.Blocked, Split):
    """Contiguous blocks of whole years, each by a model of the rest.

    Parameters
    ----------
    blocks : int

    Examples
    --------
    >>> [len(rows) for rows, _ in Blocked(3).test_blocks(np.arange(1961, 2021))]
    [20, 20, 20]
    """

    trains_on_later_years = True

    def test_blocks(self, years: np.ndarray) -> list[tuple[np.ndarray, Side]]:
        distinct = np.unique(years)
        if self.blocks > len(distinct):
            raise InputError(f"blocks={self.blocks} is more than the {len(distinct)} years to be divided")
        return [(np.flatnonzero(np.isin(years, block)), "both") for block in np.array_split(distinct, self.blocks)]


class LeaveOut(settings.LeaveOut, Split):
    """Each year by a model of all but the years around it, as in CPT: at the record's ends they wrap round.

    Parameters
    ----------
    years : int
        That are left out, with the one tested in their middle.

    Examples
    --------
    >>> len(LeaveOut(3).test_blocks(np.arange(1991, 2021)))
    30
    """

    trains_on_later_years = True

    def test_blocks(self, years: np.ndarray) -> list[tuple[np.ndarray, Side]]:
        return [(np.flatnonzero(years == year), "both") for year in np.unique(years)]

    def folds(self, timing: Timing, protocol: Protocol) -> list[Fold]:
        distinct, position = np.unique(timing.time // 12, return_inverse=True)
        folds = []
        for train, test in super().folds(timing, protocol):
            after_the_first = (position[train] - position[test[0]] + self.years // 2) % len(distinct)
            folds.append(Fold(train[after_the_first >= self.years], test))
        return folds


def contained(folds: list[Fold]) -> np.ndarray:
    """[fold, other]: whether the fold trains on every row that the other trains on."""
    trains = np.zeros((len(folds), 1 + max(fold.train[-1] for fold in folds)), np.float32)
    for number, fold in enumerate(folds):
        trains[number, fold.train] = 1
    return (1 - trains) @ trains.T == 0


def anchors(folds: list[Fold]) -> np.ndarray:
    """For each fold, the smallest one that it contains. What is learnt on that one's training rows, it may use."""
    return np.where(contained(folds), [len(fold.train) for fold in folds], np.inf).argmin(axis=1)


def require_training_years(folds: list[Fold], timing: Timing, years: int, advice: str) -> list[Fold]:
    """Every calendar month that a fold tests must occur in its training rows that many times."""
    for fold in folds:
        seen = np.bincount(timing.time[fold.train] % 12, minlength=12)[timing.time[fold.test] % 12].min()
        if seen < years:
            raise InputError(
                f"the block from {month_label(timing.time[fold.test[0]])} leaves {seen} years to train on, "
                f"and at least {years} are needed; {advice}"
            )
    return folds
