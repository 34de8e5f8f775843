"""The folds' training sets, as a model gets them."""

from collections.abc import Callable, Sequence
from typing import overload

from sstcast.models.base import TrainingSet


class SetsOnDemand(Sequence[TrainingSet]):
    """Each is made when it is asked for, since each fold of a large grid has its own copy of the target."""

    def __init__(self, make: Callable[[int], TrainingSet], count: int) -> None:
        self.make = make
        self.numbers = range(count)

    def __len__(self) -> int:
        return len(self.numbers)

    @overload
    def __getitem__(self, index: int) -> TrainingSet: ...
    @overload
    def __getitem__(self, index: slice) -> list[TrainingSet]: ...
    def __getitem__(self, index: int | slice) -> TrainingSet | list[TrainingSet]:
        if isinstance(index, slice):
            return [self.make(number) for number in self.numbers[index]]
        return self.make(self.numbers[index])
