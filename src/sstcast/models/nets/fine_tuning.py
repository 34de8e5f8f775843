"""A pre-trained network for each target. Fitting it goes on from its weights."""

from collections.abc import Sequence
from math import ceil
from typing import TYPE_CHECKING, Self

import numpy as np

from sstcast.models.base import TrainingSet
from sstcast.models.nets.inputs import Shared
from sstcast.models.nets.members import Group, Schedule
from sstcast.models.nets.net import Net
from sstcast.models.nets.waves import Entry, Program
from sstcast.settings.commands import Pretrain

if TYPE_CHECKING:  # a stored run needs no Lightning
    from sstcast.models.nets.pretraining import Learnt

# A few small steps: the amount that is chosen afterwards decides how much of their change is kept.
STEPS, LEARNING_RATE = 30, 5e-4


class FineTunable(Net):
    """It reads the inputs that it was pre-trained on, as they are."""

    head_size_: np.ndarray  # the weights of the last layer, which come last

    @classmethod
    def like(cls, model: Net, settings: Pretrain) -> Self:
        """With the model's architecture, at the size that is pre-trained."""
        run_wide = {"seed": model.seed, "device": model.device, "threads": model.threads}
        plain = {"linear_start": False, "seeds": 1, "patience": None, "weight_decay": 0.0}
        return cls(
            model.architecture,
            hidden=settings.hidden,
            options=model.options,
            learning_rate=LEARNING_RATE,
            **plain,  # type: ignore[arg-type]
            **run_wide,  # type: ignore[arg-type]
        )

    def starting_from(self, learnt: "Learnt", heads: np.ndarray, inputs: int) -> Self:
        """`heads` is [target, weight]: the last layer of each."""
        targets = len(heads)
        weights = np.hstack([np.tile(learnt.body, (targets, 1)), heads], dtype=np.float32)
        return self.with_arrays(
            {
                "weights": weights[:, None],
                "head_size": np.array(heads.shape[1]),
                "inputs": np.empty((targets, 0), int),
                "x_scaling": np.array([np.zeros(inputs), np.ones(inputs)]),
                "y_scaling": np.array([np.zeros(targets), np.ones(targets)]),
                "train_loss": learnt.train_loss[None],
                "held_loss": learnt.held_loss[None],
            }
        )

    def rescaled(self, multiple: np.ndarray, added: np.ndarray) -> Self:
        weights = self.weights_.copy()
        weights[:, 0, -int(self.head_size_) :] *= multiple[:, None]
        weights[:, 0, -1] += added
        return self.with_arrays({"weights": weights})

    @property
    def separable(self) -> bool:
        return False  # its weights would have to be cut with the targets

    def _enlist(self, sets: Sequence[TrainingSet], shared: Shared) -> list[Entry]:
        entries = []
        targets = np.arange(len(self.weights_))
        seeds, rates = np.full(len(targets), self.seed), np.full(len(targets), self.learning_rate)
        for training in sets:
            x, y, rows = training.x.astype(np.float32), training.y.astype(np.float32), np.arange(len(training.y))
            group = Group(x, y, rows, rows[:0], self.seed, targets, seeds, rates, 0 * rates, self.weights_[:, 0])
            schedule = Schedule(ceil(STEPS / group.batch_count(self.batch_size)), self.batch_size)
            program = Program(self.network(x.shape), schedule, self.device, self.threads)
            entries.append(Entry(program, [group], self._with_best_members))
        return entries
