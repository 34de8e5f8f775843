"""A ridge regression for each index, on the same terms but with penalties of its own."""

from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dposv

# On the prior's spreads in the target's equation, weighed by their evidence. Many targets only persist, or are noise.
TARGET_FACTORS = np.array([1.0, 0.3, 0.01])
FACTOR_CHANCES = np.array([0.2, 0.05, 0.75])


class Equations(NamedTuple):
    terms: np.ndarray  # [term, month]
    changes: np.ndarray  # [month, index]: in the next month, beyond the index's persistence. The target is first

    def solved(self, penalties: np.ndarray, left_out: list[slice]) -> np.ndarray:
        """[fit, index, term]: of all the months, and then without each of those stretches."""
        gram, moments = self._sums(slice(None))
        factor = self._target_factor(gram, moments[0], penalties[0])
        penalties = np.vstack([penalties[0] / factor**2, penalties[1:]])
        parts = map(self._sums, left_out)
        fits = [(gram, moments), *((gram - its_gram, moments - its_moments) for its_gram, its_moments in parts)]
        return np.array([_each_ridge(*sums, penalties) for sums in fits])

    def _sums(self, months: slice) -> tuple[np.ndarray, np.ndarray]:
        terms = self.terms[:, months]
        return terms @ terms.T, (terms @ self.changes[months]).T

    def _target_factor(self, gram: np.ndarray, moment: np.ndarray, penalty: np.ndarray) -> float:
        changes = self.changes[:, 0]
        log_evidence = np.empty(len(TARGET_FACTORS))
        for number, factor in enumerate(TARGET_FACTORS):
            root, coef = _ridge(gram, moment, penalty / factor**2)
            residual = max(changes @ changes - coef @ moment, 1e-12)
            log_determinant = np.log(root.diagonal() ** 2 * factor**2 / penalty).sum()
            log_evidence[number] = -(log_determinant + len(changes) * np.log(residual)) / 2
        return float(np.average(TARGET_FACTORS, weights=FACTOR_CHANCES * np.exp(log_evidence - log_evidence.max())))


def _each_ridge(gram: np.ndarray, moments: np.ndarray, penalties: np.ndarray) -> list[np.ndarray]:
    return [_ridge(gram, moment, penalty)[1] for moment, penalty in zip(moments, penalties, strict=True)]


def _ridge(gram: np.ndarray, moment: np.ndarray, penalty: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The Cholesky factor, and the coefficients."""
    penalised = gram.copy()
    penalised.flat[:: len(gram) + 1] += penalty
    root, coef, _ = dposv(penalised.T, moment, lower=True, overwrite_a=True)
    return root, coef
