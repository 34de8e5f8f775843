"""McKee's standardised precipitation index. Totals are [time, place] arrays, with NaN for a gap."""

import numpy as np
from scipy.special import gammainc, ndtri

LARGEST = 3.09  # once in a thousand years, which no record can tell from rarer
MIN_WET_TOTALS = 3
ROUNDING = 1e-4  # of the mean total. Packing leaves a zero as 1e-7 or so, whose logarithm would rule the fit


def spi(months: np.ndarray, totals: np.ndarray, fitted_on: np.ndarray | slice = slice(None)) -> np.ndarray:
    """Each total's place on a standard normal distribution, by a fit to its calendar month in the rows `fitted_on`.

    Examples
    --------
    >>> totals = np.array([[40.0], [80.0], [110.0], [130.0], [200.0]])
    >>> spi(12 * np.arange(5), totals).round(1).ravel()
    array([-1.6, -0.5,  0.1,  0.5,  1.4])
    """
    index = np.full(totals.shape, np.nan)
    known_months, known = months[fitted_on], totals[fitted_on]
    for month in np.unique(known_months % 12):
        rows = months % 12 == month
        fitted = known[known_months % 12 == month]
        least = ROUNDING * np.nansum(fitted, axis=0).clip(min=0) / np.isfinite(fitted).sum(axis=0).clip(min=1)
        dry_share, shape, scale = _fit(np.where(fitted < least, 0, fitted))
        chance = dry_share + (1 - dry_share) * gammainc(shape, np.where(totals[rows] < least, 0, totals[rows]) / scale)
        index[rows] = ndtri(chance).clip(-LARGEST, LARGEST)
    return index


def _fit(totals: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The share of zeros, and the others' gamma distribution by Thom's estimate. NaN where it cannot be fitted."""
    is_wet = totals > 0
    wet_count = np.where(is_wet.sum(axis=0) >= MIN_WET_TOTALS, is_wet.sum(axis=0), np.nan)
    mean = np.where(is_wet, totals, 0).sum(axis=0, dtype=float) / wet_count
    unevenness = np.log(mean) - np.log(np.where(is_wet, totals, 1), dtype=float).sum(axis=0) / wet_count
    unevenness[unevenness < 1e-9] = np.nan  # they are all alike
    shape = (1 + np.sqrt(1 + 4 * unevenness / 3)) / (4 * unevenness)
    return 1 - wet_count / np.isfinite(totals).sum(axis=0), shape, mean / shape
