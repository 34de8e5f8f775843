"""The terciles of some years, and how a distribution's chances are made to agree with them."""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np

from sstcast.climate.bounds import Bounds
from sstcast.verify import scores
from sstcast.verify.distribution import Distribution

MISFIT_BY_CHANCE = 0.5  # over the root of the years: about two standard errors of a tercile's share
_THIRDS = np.array([[1 / 3], [2 / 3]])
_TINY = 1e-12


def terciles(time: np.ndarray, observed: np.ndarray, wanted: np.ndarray, levels: np.ndarray = _THIRDS) -> np.ndarray:
    """[lower and upper, wanted, target], by calendar month. NaN where ties leave a category empty: a dry place."""
    limits = np.full((2, 12, observed.shape[1]), np.nan)
    for month in np.intersect1d(wanted % 12, time % 12):
        ranked = np.sort(observed[time % 12 == month], axis=0)  # gaps go last
        lower, upper = _thirds(ranked, levels)
        limits[:, month] = np.where((ranked[0] < lower) & (lower < upper), [lower, upper], np.nan)
    return limits[:, wanted % 12]


def terciles_of_days(time: np.ndarray, observed: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """As `terciles`, of whole days.

    Each lies between two days, where it leaves the share nearest to a third. So tied years share a category, and those
    with no onset are late however many they are.
    """
    limits = np.full((2, 12, observed.shape[1]), np.nan)
    for month in np.intersect1d(wanted % 12, time % 12):
        limits[:, month] = _cuts_between_days(observed[time % 12 == month])
    return limits[:, wanted % 12]


def _cuts_between_days(values: np.ndarray) -> np.ndarray:
    ranked, count = np.sort(values, axis=0), np.isfinite(values).sum(axis=0)
    usual = _thirds(ranked)
    cuts = np.array([np.ceil(usual) - 0.5, np.floor(usual) + 0.5])  # [choice, tercile, target]
    below = (values[:, None, None] < cuts).sum(axis=0)
    misses = np.where((below > 0) & (below < count), np.abs(below - _THIRDS * count), np.inf)
    choice = misses.argmin(axis=0)[None]
    (lower, upper), (fewer, more), miss = (np.take_along_axis(each, choice, 0)[0] for each in (cuts, below, misses))
    return np.where(np.isfinite(miss).all(axis=0) & (fewer < more), [lower, upper], np.nan)


def _thirds(ranked: np.ndarray, levels: np.ndarray = _THIRDS) -> np.ndarray:
    """[lower and upper, target]: the quantiles of values that are sorted, with their gaps last."""
    position = levels * (np.isfinite(ranked).sum(axis=0) - 1).clip(min=0)
    below, above = (np.take_along_axis(ranked, side(position).astype(int), 0) for side in (np.floor, np.ceil))
    return below + (above - below) * (position % 1)


def limits_for_shape(
    time: np.ndarray, observed: np.ndarray, wanted: np.ndarray, limits: np.ndarray, bounds: Bounds
) -> np.ndarray:
    """Where a distribution is read for the chances of the `terciles` that those values gave.

    No shape fits counts, or rain that is often zero. Where the shape's own climatology gives a tercile another share
    than the values do, by more than sampling explains, it is read at the value that gives their share.
    """
    moved = limits.copy()
    for month in np.intersect1d(wanted % 12, time % 12):
        values, is_wanted = observed[time % 12 == month], wanted % 12 == month
        of_month = limits[:, is_wanted.argmax()]
        count = np.isfinite(values).sum(axis=0).clip(min=1)
        shares = np.array([(values < of_month[0]).sum(axis=0), (values <= of_month[1]).sum(axis=0)]) / count
        centre = np.where(np.isfinite(of_month[0]), scores.mean(values), np.nan)
        shape = Distribution(centre, np.sqrt(scores.mean((values - centre) ** 2)), bounds.low, bounds.high)
        by_shape = shape.cdf(of_month)
        misfit = shares - by_shape
        believed = 1 - MISFIT_BY_CHANCE**2 / count / (misfit**2 + _TINY)
        places = np.flatnonzero((believed > 0).any(axis=0))
        if len(places):
            levels = (by_shape + misfit * believed.clip(min=0))[:, places].clip(0.001, 0.999)
            misfitted = Distribution(centre[places], shape.spread[places], bounds.low[places], bounds.high[places])
            moved[:, np.flatnonzero(is_wanted)[:, None], places] = misfitted.quantile(levels)[:, None]
    return moved


def chance_of_at_most(odds: Mapping[str, np.ndarray], values: np.ndarray) -> np.ndarray:
    """From what was `issued`. The shape's chances are stretched within each tercile, to agree with that tercile's."""
    distribution = Distribution.of(odds)
    by_shape = distribution.cdf(values)
    edges: list[np.ndarray | float] = [
        0.0,
        distribution.cdf(odds["tercile_lower"]),
        distribution.cdf(odds["tercile_upper"]),
        1.0,
    ]
    chances = odds["p_below"], 1 - odds["p_below"] - odds["p_above"], odds["p_above"]
    stretched = sum(
        chance * np.clip((by_shape - start) / np.maximum(end - start, _TINY), 0, 1)
        for chance, (start, end) in zip(chances, pairwise(edges), strict=True)
    )
    has_terciles = np.isfinite(odds["p_below"])
    chance = np.where(has_terciles, stretched, by_shape)
    if distribution.whole_days:
        return chance
    # No shape lies exactly on a floor, as rain does on zero. Such years keep their share of the lowest tercile.
    on_floor = np.where(has_terciles, odds["p_below"] * np.minimum(3 * distribution.at_low, 1), distribution.at_low)
    return np.maximum(chance, np.where(values >= distribution.low, on_floor, 0))
