"""Reading targets from the amplitudes of the SST patterns, by ridge regressions on the training months."""

from dataclasses import dataclass
from typing import Self

import numpy as np

BLOCKS = 5
PENALTIES = np.logspace(-2.5, 2.5, 11)  # times the amplitudes' mean variance


@dataclass(frozen=True)
class Reading:
    coef: np.ndarray  # [mode, target]
    blocks: list[np.ndarray]  # of the training rows
    coef_without: np.ndarray  # [block, mode, target]
    explained: np.ndarray  # [target]: the share of its variance, in the blocks left out

    @classmethod
    def fit(cls, amplitudes: np.ndarray, targets: np.ndarray, rows: np.ndarray) -> Self:
        """Of [month, column] anomalies. Each target has the penalty that does best on blocks that are left out.

        Trends are left out of the fit, since any two trends correlate.
        """
        line = np.linalg.qr(np.column_stack([np.ones(len(rows)), rows]))[0]
        is_known = np.isfinite(targets[rows])
        filled = np.where(is_known, targets[rows], 0) * len(rows) / is_known.sum(axis=0).clip(min=1)
        x, y = (values - line @ (line.T @ values) for values in (amplitudes[rows], filled))
        parts = np.array_split(np.arange(len(rows)), BLOCKS)
        with_itself = np.array([x[part].T @ x[part] for part in parts])
        with_targets = np.array([x[part].T @ y[part] for part in parts])
        all_itself, all_targets = with_itself.sum(axis=0), with_targets.sum(axis=0)

        without = np.array(
            [_ridges(all_itself - own, all_targets - ours) for own, ours in zip(with_itself, with_targets, strict=True)]
        )  # [block, penalty, mode, target]
        # The squared errors, less the targets' own squares.
        errors = (without * (with_itself[:, None] @ without - 2 * with_targets[:, None])).sum(axis=(0, 2))
        best = errors.argmin(axis=0)[None, None]
        coef = np.take_along_axis(_ridges(all_itself, all_targets), best, axis=0)[0]
        coef_without = np.take_along_axis(without, best[None], axis=1)[:, 0]
        squares = (y**2).sum(axis=0) * is_known.mean(axis=0)  # as if there were no gaps
        explained = (-errors.min(axis=0) / squares.clip(min=1e-100)).clip(0, 1)
        return cls(coef, [rows[part] for part in parts], coef_without, explained)

    def of(self, amplitudes: np.ndarray) -> np.ndarray:
        """[month, target]. A training month is read without its own block, to look no better than a new one."""
        read = amplitudes @ self.coef
        for rows, coef in zip(self.blocks, self.coef_without, strict=True):
            read[rows] = amplitudes[rows] @ coef
        return read


def _ridges(with_itself: np.ndarray, with_targets: np.ndarray) -> np.ndarray:
    """[penalty, mode, target], from sums of products."""
    variances, axes = np.linalg.eigh(with_itself)
    penalised = variances + PENALTIES[:, None] * max(variances.mean(), 1e-100)
    return axes / penalised[:, None] @ (axes.T @ with_targets)
