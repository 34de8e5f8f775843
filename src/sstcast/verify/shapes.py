"""Distributions of a given mean and spread, for a target with no bound, with one, or with two.

Arrays are [sample, target]. The closed forms of the CRPS are those of Gneiting et al. (2005) for the normal,
Scheuerer and Möller (2015) for the gamma, and Taillardat et al. (2016) for the beta. Each is
E|X - observed| - E|X - X'| / 2, for independent draws X and X', and is NaN where the observation or a parameter is.
"""

from functools import lru_cache

import numpy as np
from numpy.polynomial import Chebyshev
from scipy.special import betainc, betaincinv, betaln, gammainc, gammaincinv, ndtr, ndtri

MOST_BETA_VARIANCE = 0.9  # of the most that fits between the bounds

MANY = 200  # values


class Normal:
    def __init__(self, mean: np.ndarray, spread: np.ndarray, low: np.ndarray, high: np.ndarray) -> None:
        self.mean = mean
        self.spread = spread

    def cdf(self, values: np.ndarray) -> np.ndarray:
        return ndtr((values - self.mean) / self.spread)

    def quantile(self, levels: np.ndarray) -> np.ndarray:
        return self.mean + self.spread * ndtri(levels)

    def crps(self, observed: np.ndarray) -> np.ndarray:
        z = (observed - self.mean) / self.spread
        return self.spread * (z * (2 * ndtr(z) - 1) + np.sqrt(2 / np.pi) * np.exp(-z * z / 2) - 1 / np.sqrt(np.pi))


class Gamma:
    """Of the distance from the one bound, which may be the upper. Far from it, this is like the normal."""

    def __init__(self, mean: np.ndarray, spread: np.ndarray, low: np.ndarray, high: np.ndarray) -> None:
        self.rises = np.isfinite(low)
        self.bound = np.where(self.rises, low, high)
        self.direction = np.where(self.rises, 1, -1)
        distance = self._distance(mean)
        self.shape = (distance / spread) ** 2
        self.scale = spread**2 / distance

    def cdf(self, values: np.ndarray) -> np.ndarray:
        nearer = gammainc(self.shape, self._distance(values).clip(min=0) / self.scale)
        return np.where(self.rises, nearer, 1 - nearer)

    def quantile(self, levels: np.ndarray) -> np.ndarray:
        distance = self.scale * _gamma_quantile(self.shape, np.where(self.rises, levels, 1 - levels))
        return self.bound + self.direction * distance

    def crps(self, observed: np.ndarray) -> np.ndarray:
        distance = self._distance(observed) / self.scale
        nearer = gammainc(self.shape, distance.clip(min=0))
        nearer_of_next_shape = gammainc(self.shape + 1, distance.clip(min=0))
        mean_error = distance * (2 * nearer - 1) - self.shape * (2 * nearer_of_next_shape - 1)
        return self.scale * (mean_error - np.exp(-betaln(0.5, self.shape)))

    def _distance(self, values: np.ndarray) -> np.ndarray:
        return self.direction * (values - self.bound)


def _gamma_quantile(shape: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """As `gammaincinv`. For many values at one level, as of an interval, a polynomial is several times faster."""
    if levels.size < MANY or np.ptp(levels) or not 0.01 <= levels.flat[0] <= 0.99:
        return gammaincinv(shape, levels)
    quantiles = shape * _cube_root_of_quantile(float(levels.flat[0]))(shape.clip(min=1) ** -0.5) ** 3
    quantiles[shape < 1] = gammaincinv(shape[shape < 1], levels.flat[0])
    return quantiles


@lru_cache
def _cube_root_of_quantile(level: float) -> Chebyshev:
    """Of a gamma distribution with mean 1, as a function of its standard deviation, up to 1. It is nearly a line."""
    return Chebyshev.interpolate(lambda spread: np.cbrt(spread**2 * gammaincinv(spread**-2, level)), 16, (0, 1))


class Beta:
    def __init__(self, mean: np.ndarray, spread: np.ndarray, low: np.ndarray, high: np.ndarray) -> None:
        self.low = low
        self.width = high - low
        self.mean = self._share(mean)
        variance_share = (spread / self.width) ** 2 / (self.mean * (1 - self.mean))
        concentration = 1 / variance_share.clip(1e-9, MOST_BETA_VARIANCE) - 1
        self.alpha = self.mean * concentration
        self.beta = (1 - self.mean) * concentration

    def cdf(self, values: np.ndarray) -> np.ndarray:
        return betainc(self.alpha, self.beta, self._share(values).clip(0, 1))

    def quantile(self, levels: np.ndarray) -> np.ndarray:
        return self.low + self.width * betaincinv(self.alpha, self.beta, levels)

    def crps(self, observed: np.ndarray) -> np.ndarray:
        alpha, beta = self.alpha, self.beta
        share = self._share(observed)
        below = betainc(alpha, beta, share.clip(0, 1))
        below_of_next_shape = betainc(alpha + 1, beta, share.clip(0, 1))
        mean_error = share * (2 * below - 1) - self.mean * (2 * below_of_next_shape - 1)
        half_mean_difference = 2 * np.exp(betaln(2 * alpha, 2 * beta) - 2 * betaln(alpha, beta)) / (alpha + beta)
        return self.width * (mean_error - half_mean_difference)

    def _share(self, values: np.ndarray) -> np.ndarray:
        return (values - self.low) / self.width


SHAPES: tuple[type[Normal | Gamma | Beta], ...] = (Normal, Gamma, Beta)  # by the number of bounds
