"""The first step: one weight for each model's forecast at a place, the same at all the places."""

from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from sstcast.models.auto.mixes import Mixes
from sstcast.models.auto.regressions import CAUTION

SLOPES = np.linspace(0, 1, 41)  # of a place's standardised target, on a mix's standardised mean of the models
NO_SLOPE_CHANCE = 0.6
USUAL_SLOPE = 0.1  # the others' chances fall off past this as a Cauchy distribution's do
WIDTH_CHANCES = np.array([0.2, 0.8])  # of the forecast at the place, and of the smoothed one


class Target(NamedTuple):
    """The places that vary, gathered at the sites where the models are read."""

    shares: np.ndarray  # [site]: of the places
    sums: np.ndarray  # [row, site]: its places' mean, times its share
    variance: float  # of a place, on average

    @classmethod
    def of(cls, y: np.ndarray, site: np.ndarray, varies: np.ndarray) -> Self:
        count = max(varies.sum(), 1)
        summing = sparse.csr_array((varies / count, (np.arange(len(site)), site)))
        return cls(summing.sum(axis=0), y @ summing, np.vdot(y, y) / (len(y) * count) + 1e-30)


def products(forecasts: np.ndarray, target: Target) -> np.ndarray:
    """[width, model, model], of [width, row, model, site] forecasts: summed over the rows, averaged over the places."""
    return (forecasts * target.shares @ forecasts.swapaxes(2, 3)).sum(axis=1)


def covariances(products: np.ndarray, has_year: np.ndarray) -> np.ndarray:
    """Each pair's is of the years that both have. Pairs may then contradict each other, which is mended."""
    variances, axes = np.linalg.eigh(products / (has_year.T.astype(float) @ has_year).clip(min=1))
    return axes * variances.clip(min=1e-9)[:, None] @ axes.swapaxes(1, 2)


def standing_in(covariance: np.ndarray, has_year: np.ndarray) -> np.ndarray:
    """[width, row, model, model there]: each model's forecast or, in a year that it lacks, what the others imply."""
    both = has_year[:, :, None] & has_year[:, None]
    identity = np.eye(has_year.shape[1])
    # The ridge keeps near copies from being played off against each other.
    inverse = np.linalg.inv(np.where(both, covariance[:, None] + 0.05 * identity, identity)) * both
    return np.where(has_year[:, :, None], identity, covariance[:, None] @ inverse)


def weigh(forecasts: np.ndarray, products: np.ndarray, target: Target, mixes: Mixes) -> tuple[np.ndarray, np.ndarray]:
    """The [width, model] weights, and the logarithm of each mix's evidence."""
    rows = len(target.sums)
    with_target = (forecasts @ target.sums[..., None]).mean(axis=1)  # [width, model, 1]
    spread = np.sqrt(np.einsum("jm,wmn,jn->wj", mixes.strengths, products / rows, mixes.strengths))[..., None]
    mixing = mixes.strengths / np.where(spread > 1e-6, spread, np.inf)  # [width, mix, model]
    # [width, mix, slope]: the share of the target's variance that is left.
    left = 1 + (SLOPES**2 * (spread > 1e-6) - 2 * SLOPES * (mixing @ with_target)) / target.variance

    chances = 1 / (1 + (SLOPES[1:] / USUAL_SLOPE) ** 2)
    chances = WIDTH_CHANCES[:, None, None] * np.append(NO_SLOPE_CHANCE, (1 - NO_SLOPE_CHANCE) * chances / chances.sum())
    samples = (rows - 1) * _independent_places(forecasts[-1].sum(axis=1), target)
    log_joint = np.log(chances) - CAUTION * samples / 2 * np.log(left.clip(min=1e-6))
    odds = np.exp(log_joint - log_joint.max())
    posterior = odds * np.exp(mixes.log_prior)[:, None]
    weights = np.einsum("wj,wjm->wm", posterior @ SLOPES / posterior.sum(), mixing)
    return weights, np.log(odds.sum(axis=(0, 2)) + 1e-300)


def _independent_places(forecast: np.ndarray, target: Target) -> float:
    """By how little the target's map of one year resembles the [row, site] forecast's of another."""
    by_years = target.sums @ forecast.T
    by_chance = (by_years[~np.eye(len(by_years), dtype=bool)] ** 2).mean()
    of_one_place = target.variance * (forecast**2 @ target.shares).mean()
    return float(max(min(of_one_place / max(by_chance, 1e-12), (target.shares > 0).sum()), 1))
