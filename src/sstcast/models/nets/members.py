"""What goes into a stack, and what comes out."""

from dataclasses import dataclass
from functools import lru_cache
from math import ceil

import numpy as np

PADDING = -1  # in place of a row number


@dataclass(frozen=True)
class Group:
    """Members that read the same rows in the same order, and have nothing else in common."""

    x: np.ndarray  # [row, step, predictor]
    y: np.ndarray  # [row, target]
    fit: np.ndarray  # rows to train on
    held: np.ndarray  # rows to stop on; may be empty when there is no patience
    order_seed: int
    # One entry per member:
    target: np.ndarray
    seed: np.ndarray
    learning_rate: np.ndarray
    weight_decay: np.ndarray
    start: np.ndarray | None = None  # [member, weight], in place of those that the seeds would draw

    def batches(self, batch_size: int | None, epoch: int) -> np.ndarray:
        """An epoch's [batch, row], as nearly equal as can be and filled with PADDING. They depend on no other group."""
        count = self.batch_count(batch_size)
        if count == 1:
            return self.fit[None]
        places = _shuffled(len(self.fit), count, self.order_seed, epoch)
        return np.where(places == PADDING, PADDING, self.fit[places])

    def batch_count(self, batch_size: int | None) -> int:
        return ceil(len(self.fit) / batch_size) if batch_size else 1

    def batch_width(self, batch_size: int | None) -> int:
        return ceil(len(self.fit) / self.batch_count(batch_size))


@lru_cache(maxsize=256)  # the trials of a search, and the chunks of a map, all ask for the same
def _shuffled(rows: int, batches: int, seed: int, epoch: int) -> np.ndarray:
    width = ceil(rows / batches)
    sizes = np.full(batches, rows // batches)
    sizes[: rows % batches] += 1
    filled = np.arange(width) < sizes[:, None]
    places = np.full((batches, width), PADDING)
    places[filled] = np.random.default_rng([seed, epoch]).permutation(rows)
    return places


@dataclass(frozen=True)
class Schedule:
    epochs: int
    batch_size: int | None = None  # None: all rows at once
    patience: int | None = None  # None: every epoch runs and the last weights count
    init_scale: float = 1.0


@dataclass(frozen=True)
class Trained:
    """A group's members. Losses are mean squared errors."""

    weights: np.ndarray  # [member, weight], from each member's best epoch
    held_loss: np.ndarray  # [member], of those weights; infinite for a member that diverged
    train_curve: np.ndarray  # [member, epoch]; NaN once stopped
    held_curve: np.ndarray
