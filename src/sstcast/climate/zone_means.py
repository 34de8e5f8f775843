"""The mean of places that come and go. That of the places at hand would step whenever a wet or a cold one is away."""

import numpy as np

ENOUGH_YEARS = 10  # a place counts if it has these, or half as many as the fullest place
LEAST_OBSERVED = 1 / 3  # of the weight, in any one year
FEW_YEARS = 5  # an estimate from fewer is rough,
MOST_ROUGH = 0.2  # and such estimates may have only this share of the weight
MOST_RATIO = 10  # of a place to its zone; a few dry years can give any


def zone_mean(values: np.ndarray, weights: np.ndarray, *, by_ratio: bool) -> np.ndarray:
    """The weighted mean of [year, place] values of one calendar month or season. NaN where too much is missing.

    A place that is missing is estimated from the others, by how it compared with them in earlier years: `by_ratio`
    for an amount, and else by difference. No year's mean reads a later value.

    Examples
    --------
    >>> rain = np.array([[10, 30]] * 5 + [[20, np.nan]])
    >>> zone_mean(rain, np.ones(2), by_ratio=True).tolist()
    [20.0, 20.0, 20.0, 20.0, 20.0, 40.0]
    """
    members = _members(np.isfinite(values), weights)
    if not members.any():
        return np.full(len(values), np.nan)
    values, weights = values[:, members], weights[members] / weights[members].sum()
    known = np.isfinite(values)
    if (known.all(axis=1) | ~known.any(axis=1)).all():
        return values @ weights
    estimates, years = _estimates(values.astype(float), weights, by_ratio)
    is_rough = ~known & (years < FEW_YEARS)
    is_sound = (known @ weights >= LEAST_OBSERVED - 1e-9) & (is_rough @ weights <= MOST_ROUGH)
    return np.where(is_sound, np.where(known, values, estimates) @ weights, np.nan)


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


def _estimates(values: np.ndarray, weights: np.ndarray, by_ratio: bool) -> tuple[np.ndarray, np.ndarray]:
    """[year, place]: what each place would have had, and from how many earlier years that is known."""
    estimates, counts = np.full(values.shape, np.nan), np.zeros(values.shape)
    own_sum, common_sum, years = np.zeros((3, values.shape[1]))
    for year, row in enumerate(values):
        known = np.isfinite(row)
        usable = known & (years > 0) if years.any() else known
        if not usable.any():
            continue
        ratio, difference = np.ones(len(row)), np.zeros(len(row))
        if by_ratio:
            ratio = np.divide(own_sum, common_sum, out=ratio, where=common_sum > 0).clip(1 / MOST_RATIO, MOST_RATIO)
        else:
            difference = (own_sum - common_sum) / years.clip(min=1)
        # What the places have in common this year, at a level that does not depend on which of them report.
        common = (row - difference)[usable] @ weights[usable] / (ratio[usable] @ weights[usable])
        estimates[year], counts[year] = np.where(years > 0, common * ratio + difference, np.nan), years
        own_sum[known] += row[known]
        common_sum[known] += common
        years[known] += 1
    return estimates, counts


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
