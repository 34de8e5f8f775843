"""The second step: a Bayesian regression of each of the target's leading modes on all the sources' patterns.

A mix's prior covariance of a mode's series is K = X V X', where V holds its predictors' variances. The eigenvectors of
K give the evidence and the posterior mean for any multiple of it, so one decomposition serves every mode and strength.
"""

from typing import NamedTuple

import numpy as np

from sstcast.climate.modes import leading_eigenvectors
from sstcast.models.auto.mixes import Mixes

MODES = 12  # of the target
MULTIPLES = np.append(0, 2.0 ** np.arange(-6, 6))  # of K, in units of the noise's variance
# The usual multiple is USUAL for a mode with LARGE_SHARE of the variance or more, and less for a smaller one.
USUAL, LARGE_SHARE, BY_SHARE = 0.5, 0.5, 0.65
SPREAD = 0.5  # of the multiple's logarithm
WILD_CHANCE = 0.03  # that it may be any
NOTHING_CHANCE = 0.15  # that no mode can be predicted
CAUTION = 0.6  # the power of the evidence


class OfPatterns(NamedTuple):
    coef: np.ndarray  # [predictor, mode]
    patterns: np.ndarray  # [mode, target]
    left_out: np.ndarray  # [row, mode]: each row's forecast from the other rows


def regress(
    x: np.ndarray, y: np.ndarray, source_of: np.ndarray, variances: np.ndarray, mixes: Mixes, sharing: float
) -> OfPatterns:
    """Of centred [row, predictor] and [row, target] values.

    Each predictor has a source, and a share of its variance.
    """
    rows, (strengths, log_prior) = len(y), mixes
    series, _, shares = leading_eigenvectors(y @ y.T, MODES)
    series = series.T  # [row, mode], each of length 1
    kernels = np.array(
        [(x * variances)[:, own] @ x[:, own].T for own in source_of == np.arange(strengths.shape[1])[:, None]]
    )
    eigenvalues, axes = np.linalg.eigh(np.tensordot(strengths, kernels, 1))
    along = axes.swapaxes(1, 2) @ series  # [mix, axis, mode]
    kept = 1 / (1 + MULTIPLES[:, None] * eigenvalues.clip(min=0)[:, None])  # [mix, multiple, axis]: of the noise
    log_evidence = CAUTION * (np.log(kept).sum(axis=2, keepdims=True) - (rows - 1) * np.log(kept @ along**2)) / 2
    posterior = _posterior(log_evidence, log_prior, shares, sharing)  # [mix, multiple, mode]

    duals = axes @ ((kept * MULTIPLES[:, None]).swapaxes(1, 2) @ posterior * along)  # [mix, row, mode]
    by_source = np.tensordot(strengths.T, duals, 1)
    coef = np.zeros((x.shape[1], len(shares)))
    for source, of_source in enumerate(by_source):
        coef[source_of == source] = (x * variances)[:, source_of == source].T @ of_source
    leverage = (axes**2 @ ((1 - kept).swapaxes(1, 2) @ posterior)).sum(axis=0)
    left_out = series - (series - x @ coef) / (1 - leverage)
    return OfPatterns(coef, series.T @ y, left_out)


def _posterior(log_evidence: np.ndarray, log_prior: np.ndarray, shares: np.ndarray, sharing: float) -> np.ndarray:
    """Each mode also takes in the others' evidence for each mix, and for there being no skill at all."""
    usual = USUAL * np.minimum(shares / LARGE_SHARE, 1) ** BY_SHARE
    chances = np.exp(-((np.log(MULTIPLES[1:, None] / usual) / SPREAD) ** 2) / 2) + 1e-30
    chances = (1 - WILD_CHANCE) * np.vstack([np.zeros(len(shares)), chances / chances.sum(axis=0)])
    log_joint = log_evidence + np.log(chances + WILD_CHANCE / len(MULTIPLES))
    of_mixes = np.logaddexp.reduce(log_joint, axis=1)  # [mix, mode], against no skill
    say = sharing * np.sqrt(shares / shares[:1])
    lent = log_prior[:, None] + (of_mixes * say).sum(axis=1, keepdims=True) - of_mixes * say
    total = np.logaddexp(np.logaddexp.reduce(of_mixes + lent), np.log(NOTHING_CHANCE / (1 - NOTHING_CHANCE)))
    return np.exp(log_joint + (lent - total)[:, None])
