"""The Bayesian regression of every mix at many places at once.

With centred terms X whose weights have the prior variances V, in units of the noise's, the posterior mean is
(X'X + 1/V)⁻¹ X'y. The evidence is |1 + V X'X|^(-1/2) Q^(-freedom/2), where Q = y'y - y'X (X'X + 1/V)⁻¹ X'y and the
noise's variance has been integrated out. That inverse is W'W, with a whitener W that all places share. A place's local
terms then join one at a time, by Gaussian elimination.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dtrtri

SIZES = 4  # mixes are stacked in this many sizes, so that small ones are not padded to the largest
CAUTION = 0.8  # the power of the evidence, since real errors are neither normal nor stationary
LEAST_RESIDUAL = 1e-5  # of y'y: single precision can tell no less


class _Stack(NamedTuple):
    mixes: slice
    whiteners: np.ndarray  # [mix, direction, shared term]


class Regressions:
    def __init__(
        self, shared: np.ndarray, variances: np.ndarray, local_means: np.ndarray, rows_per_sample: float
    ) -> None:
        """Of centred [row, term] values, and the [mix, term] variances of those and then of the local terms.

        Mixes must be in order of their number of shared terms. That many rows count as one independent sample.
        """
        self.root = rows_per_sample**-0.5
        self.shared = (shared * self.root).astype(np.float32)
        self.samples = len(shared) / rows_per_sample
        self.local_variances = variances[:, shared.shape[1] :].T[..., None].astype(np.float32)  # [term, mix, 1]
        self.local_means = local_means.T[..., None].astype(np.float32)
        spreads = np.sqrt(variances[:, : shared.shape[1]])
        products = shared.T @ shared / rows_per_sample
        self.log_determinant = np.zeros((len(variances), 1), np.float32)
        self.stacks = [self._stack(mixes, spreads[mixes], products) for mixes in _stacks(spreads > 0)]

    def _stack(self, mixes: slice, spreads: np.ndarray, products: np.ndarray) -> _Stack:
        size = int(np.count_nonzero(spreads[-1]))
        terms = np.argsort(spreads == 0, axis=1, kind="stable")[:, :size]  # those of each mix, and then padding
        of_terms = np.take_along_axis(spreads, terms, axis=1)
        scaled = products[terms[:, :, None], terms[:, None]] * of_terms[:, :, None] * of_terms[:, None]
        factors = np.linalg.cholesky(scaled + np.eye(size))
        self.log_determinant[mixes, 0] = 2 * np.log(factors.diagonal(axis1=1, axis2=2)).sum(axis=1)
        whiteners = np.zeros((len(spreads), size, len(products)), np.float32)
        if size:
            inverses = np.array([dtrtri(factor, lower=True)[0] for factor in factors])
            np.put_along_axis(whiteners, terms[:, None], inverses * of_terms[:, None], axis=2)
        return _Stack(mixes, whiteners)

    def whitened(self, by_term: np.ndarray) -> list[np.ndarray]:
        """[shared term, column] to a [mix, direction, column] array for each stack."""
        by_term = by_term.astype(np.float32, copy=False)
        return [
            (whiteners.reshape(len(whiteners) * whiteners.shape[1], len(by_term)) @ by_term).reshape(
                *whiteners.shape[:2], by_term.shape[1]
            )
            for _, whiteners in self.stacks
        ]

    def fit(self, y: np.ndarray, local: np.ndarray) -> "Fits":
        """Of centred [row, place] targets, and their [term, row, place] local terms, or [term, row, 1] for all."""
        columns = [(values * self.root).astype(np.float32) for values in (*local, y)]
        whitened = [self.whitened(self.shared.T @ values) for values in columns]
        count = len(columns)
        # [column][later column]: [mix, place] products, less what the terms so far account for.
        left = [[np.empty(0)] * count for _ in range(count)]
        for one in range(count):
            for other in range(one, count):
                pairs = zip(whitened[one], whitened[other], strict=True)
                explained = np.vstack([_products(first, second) for first, second in pairs])
                left[one][other] = np.einsum("rp,rp->p", columns[one], columns[other]) - explained

        # What the local terms are expected to explain comes off the target first.
        for term, mean in enumerate(self.local_means):
            left[-1][-1] = left[-1][-1] - mean * (2 * left[term][-1] - mean * left[term][term])
            for other in range(count - 1):
                left[other][-1] = left[other][-1] - mean * left[min(term, other)][max(term, other)]

        log_determinant = self.log_determinant
        gains = []
        for term, variance in enumerate(self.local_variances):
            widening = 1 + variance * left[term][term].clip(min=0)
            log_determinant = log_determinant + np.log(widening)
            gains.append(variance / widening)
            for one in range(term + 1, count):
                share = gains[term] * left[term][one]
                for other in range(one, count):
                    left[one][other] = left[one][other] - share * left[term][other]

        squares = np.einsum("rp,rp->p", columns[-1], columns[-1])
        residual = np.maximum(left[-1][-1], LEAST_RESIDUAL * squares + 1e-20)
        log_evidence = -(log_determinant + (self.samples - 1) * np.log(residual / (squares + 1e-20))) / 2
        return Fits(self, whitened, left, gains, residual, CAUTION * log_evidence)


@dataclass(frozen=True)
class Fits:
    """Arrays are [mix, place]. Lists have an item for each local term and, last, for the target."""

    regressions: Regressions
    whitened: list[list[np.ndarray]]
    left: list[list[np.ndarray]]
    gains: list[np.ndarray]
    residual: np.ndarray
    log_evidence: np.ndarray

    @property
    def noise(self) -> np.ndarray:
        """Its variance. Student's t takes two more degrees of freedom than the intercept."""
        return self.residual / max(self.regressions.samples - 3, 1)

    def coefficients(self, weights: np.ndarray) -> np.ndarray:
        """[term, place]: their mean over the mixes, which have those weights. The local terms come last."""
        count = len(self.gains)
        of_local: list[np.ndarray] = [np.empty(0)] * count
        for term in reversed(range(count)):
            of_later = sum(self.left[term][later] * of_local[later] for later in range(term + 1, count))
            of_local[term] = self.gains[term] * (self.left[term][-1] - of_later)
        weighted = [
            weights * (mean + found) for mean, found in zip(self.regressions.local_means, of_local, strict=True)
        ]

        of_shared = np.zeros((self.regressions.shared.shape[1], weights.shape[1]), np.float32)
        for number, (mixes, whiteners) in enumerate(self.regressions.stacks):
            unexplained = self.whitened[-1][number] * weights[mixes, None]
            parts = [of_term[number] for of_term in self.whitened[:-1]]
            if parts and parts[0].shape[2] == 1:
                unexplained -= np.dstack(parts) @ np.stack([of_term[mixes] for of_term in weighted], axis=1)
            else:
                for part, of_term in zip(parts, weighted, strict=True):
                    unexplained -= part * of_term[mixes, None]
            directions = whiteners.shape[0] * whiteners.shape[1]
            of_shared += whiteners.reshape(directions, len(of_shared)).T @ unexplained.reshape(
                directions, weights.shape[1]
            )
        return np.vstack([of_shared, *(coefficient.sum(axis=0) for coefficient in weighted)])

    def variance(self, weights: np.ndarray, shared: np.ndarray, local: np.ndarray) -> np.ndarray:
        """[row, place]: of the forecasts from [row, term] and [term, row, place] values, centred as in training.

        It holds the noise, the doubt about each mix's coefficients, and the disagreement between the mixes.
        """
        regressions = self.regressions
        new = [part.transpose(0, 2, 1) for part in regressions.whitened(shared.T)]  # [mix, row, direction]
        leverage = np.vstack([np.einsum("mrd,mrd->mr", part, part) for part in new])[..., None]
        # [mix, row, place]: what the terms so far predict of each local term and of the target.
        predicted = [
            np.vstack([ours @ theirs for ours, theirs in zip(new, parts, strict=True)]) for parts in self.whitened
        ]
        for term, mean in enumerate(regressions.local_means):
            predicted[-1] += mean[:, None] * (local[term].astype(np.float32) - predicted[term])
        for term, gain in enumerate(self.gains):
            surprise = local[term].astype(np.float32) - predicted[term]
            step = gain[:, None] * surprise
            leverage = leverage + step * surprise
            for later in range(term + 1, len(predicted)):
                predicted[later] += step * self.left[term][later][:, None]

        forecasts = predicted[-1]
        disagreement = (forecasts - np.einsum("mp,mrp->rp", weights, forecasts)) ** 2
        return np.einsum(
            "mp,mrp->rp", weights, self.noise[:, None] * (1 + 1 / regressions.samples + leverage) + disagreement
        )


def _products(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Of [mix, direction, place] arrays, summed over the directions. The first may have one place for all."""
    if first.shape[2] == 1:
        return (first.transpose(0, 2, 1) @ second)[:, 0]
    return np.einsum("mdp,mdp->mp", first, second)


def _stacks(has_term: np.ndarray) -> list[slice]:
    """Runs of mixes of similar size. Those with every term are a run of their own."""
    sparse = np.count_nonzero(~has_term.all(axis=1))
    edges = np.unique([*np.linspace(0, sparse, SIZES + 1).astype(int), len(has_term)])
    return [slice(first, stop) for first, stop in pairwise(edges)]
