"""The mean of places that come and go. That of the places at hand would step whenever a wet or a cold one is away."""

import numpy as np

ENOUGH_YEARS = 10  # a place counts if it has these, or half as many as the fullest place
LEAST_OBSERVED = 1 / 3  # of the weight, in any one year
FEW_YEARS = 5  # an estimate from fewer is rough,
MOST_ROUGH = 0.2  # and such estimates may have only this share of the weight
MOST_RATIO = 10  # of a place to its zone; a few dry years can give any
ROUNDS = 20  # at most, of fitting the places' levels and the years' in turn
SETTLED = 1e-5  # a smaller change, as a share, ends them


def zone_mean(
    values: np.ndarray, weights: np.ndarray, *, by_ratio: bool, trained: np.ndarray | slice = slice(None)
) -> np.ndarray:
    """The weighted mean of [year, place] values of one calendar month or season. NaN where too much is missing.

    A place that is missing is estimated from the others, by how it compared with them in the `trained` years:
    `by_ratio` for an amount, and else by difference. No year's mean reads the values of any other.

    Examples
    --------
    >>> rain = np.array([[10, 30]] * 5 + [[20, np.nan]])
    >>> zone_mean(rain, np.ones(2), by_ratio=True).round(2).tolist()
    [20.0, 20.0, 20.0, 20.0, 20.0, 40.0]
    """
    members = _members(np.isfinite(values), weights)
    if not members.any():
        return np.full(len(values), np.nan)
    values, weights = values[:, members], weights[members] / weights[members].sum()
    if not has_gaps(values):
        return values @ weights
    known = np.isfinite(values)
    earlier_years = known.cumsum(axis=0) - known
    is_rough = ~known & (earlier_years < FEW_YEARS)
    is_sound = (known @ weights >= LEAST_OBSERVED - 1e-9) & (is_rough @ weights <= MOST_ROUGH)
    is_sound &= (known | (earlier_years > 0)).all(axis=1)
    ratio, difference = _levels(values[trained], weights, by_ratio)
    estimates = _common(values, weights, ratio, difference)[:, None] * ratio + difference
    return np.where(is_sound, np.where(known, values, estimates) @ weights, np.nan)


def has_gaps(values: np.ndarray) -> bool:
    """Whether some of the [year, place] values are missing in a year, and at a place, that have others."""
    known = np.isfinite(values)
    return not known[np.ix_(known.any(axis=1), known.any(axis=0))].all()


def _members(known: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """A place has no estimate before its first year, so either it is left out, or the years before it are.

    Of all the years at which the mean could begin, this takes the one that keeps the most observations.
    """
    first = known.argmax(axis=0)
    from_then_on = known[::-1].cumsum(axis=0)[::-1]
    enough = max(1, min(ENOUGH_YEARS, from_then_on[0].max(initial=0) / 2))
    starts = np.unique(first)
    members = (first <= starts[:, None]) & (from_then_on[starts] >= enough)
    return members[((members * from_then_on[starts]) @ weights).argmax()]


def _levels(values: np.ndarray, weights: np.ndarray, by_ratio: bool) -> tuple[np.ndarray, np.ndarray]:
    """Each place's ratio to what the places have in common, and its difference from it. Only one is fitted."""
    known = np.isfinite(values)
    own_sum, years = np.nansum(values, axis=0), known.sum(axis=0).clip(min=1)
    ratio, difference = np.ones(len(weights)), np.zeros(len(weights))
    common_sum = np.zeros(len(weights))
    for _ in range(ROUNDS):
        before, common_sum = common_sum, _common(values, weights, ratio, difference) @ known
        if np.abs(common_sum - before).max() < SETTLED * np.abs(common_sum).max():
            break
        if by_ratio:
            np.divide(own_sum, common_sum, out=ratio, where=common_sum > 0)
            ratio = ratio.clip(1 / MOST_RATIO, MOST_RATIO)
        else:
            difference = (own_sum - common_sum) / years
    return ratio, difference


def _common(values: np.ndarray, weights: np.ndarray, ratio: np.ndarray, difference: np.ndarray) -> np.ndarray:
    """What the places have in common in each year, at a level that does not depend on which of them report."""
    known = np.isfinite(values)
    reported = known @ (ratio * weights)
    return np.where(known, values - difference, 0) @ weights / np.where(reported > 0, reported, 1)


def zone_median(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The weighted median of [year, place] values, over the places that have one. NaN where too few have."""
    members = _members(np.isfinite(values), weights)
    if not members.any():
        return np.full(len(values), np.nan)
    values, weights = values[:, members], weights[members] / weights[members].sum()
    order = values.argsort(axis=1)  # gaps go last
    ranked = np.take_along_axis(values, order, axis=1)
    passed = (weights[order] * np.isfinite(ranked)).cumsum(axis=1)
    middle = (passed >= passed[:, -1:] / 2 - 1e-9).argmax(axis=1)
    return np.where(passed[:, -1] >= LEAST_OBSERVED - 1e-9, ranked[np.arange(len(ranked)), middle], np.nan)
