"""From a forecast and its past errors to a distribution, and to probabilities. Arrays are [sample, target]."""

from dataclasses import dataclass

import numpy as np
from scipy.special import betaln, gammainc, gammaincinv, ndtr, ndtri

INTERVAL = 0.8
CATEGORIES = ("p_below", "p_normal", "p_above")
TRUST_PRECISION = 4  # before any error is seen, a forecast's anomaly is believed times 1 ± 0.5
LEAST_MEAN = 0.05  # of the usual value, for a target that cannot be negative
MIN_ERRORS = 5


@dataclass(frozen=True)
class Distribution:
    """Gamma where the target cannot be negative, else normal. Far from zero the two are alike."""

    mean: np.ndarray
    spread: np.ndarray
    skewed: np.ndarray  # [target]
    dry: np.ndarray | float = 0.0  # how often it has been exactly zero, which a gamma never is

    def cdf(self, values: np.ndarray, more_shape: int = 0) -> np.ndarray:
        result, (shape, scale) = ndtr((values - self.mean) / self.spread), self._gamma
        result[:, self.skewed] = gammainc(shape + more_shape, values[:, self.skewed].clip(min=0) / scale)
        return result

    def quantile(self, level: float) -> np.ndarray:
        result, (shape, scale) = self.mean + self.spread * ndtri(level), self._gamma
        result[:, self.skewed] = scale * gammaincinv(shape, level)
        return np.where(self.skewed & (self.dry >= level / 2) & (level < 0.5), 0 * result, result)

    def crps(self, observed: np.ndarray) -> np.ndarray:
        """In closed form: Gneiting et al. (2005), and Scheuerer and Möller (2015) for the gamma."""
        z, sign, (shape, scale) = (observed - self.mean) / self.spread, 2 * self.cdf(observed) - 1, self._gamma
        result = self.spread * (z * sign + np.sqrt(2 / np.pi) * np.exp(-z * z / 2) - 1 / np.sqrt(np.pi))
        distance = observed * sign - self.mean * (2 * self.cdf(observed, 1) - 1)
        result[:, self.skewed] = distance[:, self.skewed] - scale * np.exp(-betaln(0.5, shape))
        return result

    @property
    def _gamma(self) -> tuple[np.ndarray, np.ndarray]:
        mean, spread = self.mean[:, self.skewed], self.spread[:, self.skewed]
        return (mean / spread) ** 2, spread**2 / mean


@dataclass(frozen=True)
class Errors:
    trust: np.ndarray  # [target]: the share of a forecast anomaly that came true, from 0 to 1
    spread: np.ndarray  # [calendar month, target]: of what is left
    usual: np.ndarray  # [calendar month, target]: the mean observed
    dry: np.ndarray  # the same: the share of zeros

    def around(self, time: np.ndarray, forecast: np.ndarray, baseline: np.ndarray, floor: np.ndarray) -> Distribution:
        mean = baseline + self.trust * (forecast - baseline)
        spread, usual, skewed = self.spread[time % 12], self.usual[time % 12].clip(min=1e-12), floor == 0
        mean = np.where(skewed, np.maximum(mean, LEAST_MEAN * usual), mean)
        # Wet years vary more: the variance grows with the mean.
        return Distribution(mean, spread * np.sqrt(np.where(skewed, mean / usual, 1)), skewed, self.dry[time % 12])


def fit_errors(time: np.ndarray, observed: np.ndarray, forecast: np.ndarray, baseline: np.ndarray) -> Errors:
    """From forecasts made out of sample. A sample with a gap in any of the three is left out."""
    known = np.isfinite(observed + forecast + baseline)
    happened, called, values = (
        np.where(known, each, 0) for each in (observed - baseline, forecast - baseline, observed)
    )
    months = (time % 12 == np.arange(12)[:, None]).astype(float)
    counts = months @ known
    prior = TRUST_PRECISION * ((happened - called) ** 2).sum(axis=0) / known.sum(axis=0).clip(min=1) + 1e-30
    trust = (((happened * called).sum(axis=0) + prior) / ((called**2).sum(axis=0) + prior)).clip(0, 1)
    # Two fewer than the count widens a short record's distribution as Student's t would.
    variance = months @ (happened - trust * called) ** 2 / np.where(counts >= MIN_ERRORS, counts - 2, np.nan)
    usual, dry = (months @ each / counts.clip(min=1) for each in (values, known & (values == 0)))
    return Errors(trust, np.sqrt(variance).clip(min=1e-12), usual, dry)


def terciles(time: np.ndarray, observed: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """[lower and upper, wanted, target], by calendar month. NaN where ties leave a category empty: a dry place."""
    limits = np.full((2, 12, observed.shape[1]), np.nan)
    for month in np.intersect1d(wanted % 12, time % 12):
        ranked = np.sort(observed[time % 12 == month], axis=0)  # gaps go last
        position = np.outer([1 / 3, 2 / 3], (np.isfinite(ranked).sum(axis=0) - 1).clip(min=0))
        below, above = (np.take_along_axis(ranked, side(position).astype(int), 0) for side in (np.floor, np.ceil))
        lower, upper = below + (above - below) * (position % 1)
        limits[:, month] = np.where((ranked[0] < lower) & (lower < upper), [lower, upper], np.nan)
    return limits[:, wanted % 12]


def odds(
    forecast: Distribution, reference: Distribution, limits: np.ndarray, observed: np.ndarray
) -> dict[str, np.ndarray]:
    """What is issued and what is scored; the reference's under `baseline_`."""
    result = {"tercile_lower": limits[0], "tercile_upper": limits[1]}
    for prefix, own in (("", forecast), ("baseline_", reference)):
        below, not_above = own.cdf(limits[0]), own.cdf(limits[1])
        parts = dict(zip(CATEGORIES, (below, (not_above - below).clip(min=0), 1 - not_above), strict=True))
        parts |= {"lower": own.quantile((1 - INTERVAL) / 2), "upper": own.quantile((1 + INTERVAL) / 2)}
        result |= {prefix + name: values for name, values in (parts | {"crps": own.crps(observed)}).items()}
    return result
