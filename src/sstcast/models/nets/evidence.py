"""What the held-out blocks say: which seeds are best, and whether networks improve on their linear start."""

from collections.abc import Sequence

import numpy as np

from sstcast.models.nets.members import Group, Trained


def ranked_members(groups: Sequence[Group], trained: Sequence[Trained], seeds: int) -> tuple[Trained, np.ndarray]:
    """All the groups' members, and their numbers as [target, seed], the best first.

    Losses on different blocks cannot be compared, so seeds are ranked within their own block.
    """
    target = np.concatenate([group.target for group in groups])
    block = np.repeat(np.arange(len(groups)), [len(group.target) for group in groups])
    by_field = zip(*(vars(of_group).values() for of_group in trained), strict=True)
    joined = Trained(*map(np.concatenate, by_field))
    order = np.lexsort((joined.held_loss, target, block))
    rivals = (block * (target.max() + 1) + target)[order]  # equal for the seeds of one block and target
    rank = np.empty_like(order)
    rank[order] = np.arange(len(order)) - rivals.searchsorted(rivals)
    return joined, np.lexsort((rank, target)).reshape(-1, seeds)


def improves_on_start(groups: Sequence[Group], trained: Sequence[Trained]) -> np.ndarray:
    """For each target: whether the mean gain on the held-out blocks exceeds its standard error.

    The groups' targets are what the start leaves, and they come block by block. One block cannot decide for its own
    network, since that network stopped where the block flattered it.
    """
    targets = groups[0].y.shape[1]
    if not len(groups[0].held):  # there is no evidence to ask for
        return np.ones(targets, bool)
    gains = np.concatenate([_gains(*pair) for pair in zip(groups, trained, strict=True)]).reshape(-1, targets)
    blocks = len(gains)
    with np.errstate(invalid="ignore"):  # seeds that diverged
        error = gains.std(axis=0, ddof=1) / np.sqrt(blocks) if blocks > 1 else 0
        return gains.mean(axis=0) > error


def _gains(group: Group, trained: Trained) -> np.ndarray:
    """For each of its targets. Of the middle seed, because the best would be flattered by being chosen."""
    targets = np.unique(group.target)
    of_start = np.mean(group.y[group.held][:, targets] ** 2, axis=0)
    return of_start - np.median(trained.held_loss.reshape(len(targets), -1), axis=1)
