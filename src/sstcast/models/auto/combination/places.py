"""The first step: one weight for each model's forecast at a place, the same at all the places."""

from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from sstcast.models.auto.regressions import CAUTION

SLOPES = np.linspace(0, 1, 41)  # of a place's standardised target, on a mix's standardised mean of the models
NO_SLOPE_CHANCE = 0.6
USUAL_SLOPE = 0.1  # the others' chances fall off past this as a Cauchy distribution's do
WIDTH_CHANCES = np.array([0.2, 0.8])  # of the forecast at the place, and of the smoothed one


class AtPlaces(NamedTuple):
    weights: np.ndarray  # [width, model]
    log_evidence: np.ndarray  # [mix]


def covariances(forecasts: np.ndarray, has_year: np.ndarray, site_shares: np.ndarray) -> np.ndarray:
    """[width, model, model], of [width, row, model, site] forecasts: over all places, and the years that both have."""
    products = (forecasts * site_shares @ forecasts.swapaxes(2, 3)).sum(axis=1)
    variances, axes = np.linalg.eigh(products / (has_year.T.astype(float) @ has_year).clip(min=1))
    # Pairs with different years may contradict each other.
    return axes * variances.clip(min=1e-9)[:, None] @ axes.swapaxes(1, 2)


def standing_in(covariance: np.ndarray, has_year: np.ndarray) -> np.ndarray:
    """[width, row, model, model there]: each model's forecast or, in a year that it lacks, what the others imply."""
    both = has_year[:, :, None] & has_year[:, None]
    identity = np.eye(has_year.shape[1])
    # The ridge keeps near copies from being played off against each other.
    inverse = np.linalg.inv(np.where(both, covariance[:, None] + 0.05 * identity, identity)) * both
    return np.where(has_year[:, :, None], identity, covariance[:, None] @ inverse)


def weigh(
    forecasts: np.ndarray,
    y: np.ndarray,
    site_shares: np.ndarray,
    shares: np.ndarray,
    log_prior: np.ndarray,
    variance: float,
) -> AtPlaces:
    """Of [width, row, model, site] forecasts, [row, site] means of targets of that variance, [mix, model] shares."""
    rows = len(y)
    weighted = y * site_shares
    with_target = np.einsum("wrms,rs->wm", forecasts, weighted) / rows
    covariance = (forecasts * site_shares @ forecasts.swapaxes(2, 3)).sum(axis=1) / rows
    spread = np.sqrt(np.einsum("jm,wmn,jn->wj", shares, covariance, shares))
    mixing = shares / np.where(spread > 1e-6, spread, np.inf)[..., None]  # [width, mix, model]
    product = np.einsum("wjm,wm->wj", mixing, with_target)[..., None]
    left = variance - 2 * SLOPES * product + SLOPES**2 * (spread > 1e-6)[..., None]  # [width, mix, slope]

    samples = (rows - 1) * _independent_places(forecasts[-1].mean(axis=1), weighted, site_shares, variance)
    chances = 1 / (1 + (SLOPES / USUAL_SLOPE) ** 2)
    chances = np.append(NO_SLOPE_CHANCE, (1 - NO_SLOPE_CHANCE) * chances[1:] / chances[1:].sum())
    log_joint = np.log(WIDTH_CHANCES[:, None, None] * chances) - CAUTION * samples / 2 * np.log(
        (left / variance).clip(min=1e-6)
    )
    posterior = np.exp(log_joint + log_prior[:, None] - logsumexp(log_joint + log_prior[:, None]))
    return AtPlaces(np.einsum("wj,wjm->wm", posterior @ SLOPES, mixing), logsumexp(log_joint, axis=(0, 2)))


def _independent_places(
    forecast: np.ndarray, weighted_y: np.ndarray, site_shares: np.ndarray, variance: float
) -> float:
    """By how little the target's map of one year resembles the forecast's of another."""
    products = weighted_y @ forecast.T
    by_chance = (products[~np.eye(len(products), dtype=bool)] ** 2).mean()
    of_one_place = variance * (forecast**2 @ site_shares).mean()
    return float(np.clip(of_one_place / max(by_chance, 1e-12), 1, np.count_nonzero(site_shares)))
