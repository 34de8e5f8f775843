"""Scores of forecasts against observations.

Each score is a function of the means of per-sample statistics, so a bootstrap only has to reweight those.
Arrays are [sample, column]; each score has one value per column. A sample that is NaN is left out.
"""

import numpy as np

# A series whose spread is below this share of the other's is rounding error around a constant.
_FLAT = 1e-6

Statistics = dict[str, np.ndarray]


def statistics(
    time: np.ndarray, observed: np.ndarray, forecast: np.ndarray, correlated: np.ndarray, reference: np.ndarray
) -> Statistics:
    """From anomalies with the same gaps: everything that `scores` needs the mean of.

    `correlated` is the forecast as correlations see it.
    """
    low, high = event_thresholds(observed)
    happened, called = ((series >= high).astype(int) - (series <= low) for series in (observed, forecast))
    counted = {
        "events": happened != 0,
        "events_forecast": called != 0,
        "events_hit": happened * called > 0,
        "events_opposite": happened * called < 0,
    }
    return {
        "squared_error": (forecast - observed) ** 2,
        "absolute_error": np.abs(forecast - observed),
        "reference_squared_error": (reference - observed) ** 2,
        **_moments("", observed, correlated),
        **_moments("detrended/", detrended(observed, time), detrended(correlated, time)),
        **{name: np.where(np.isnan(observed), np.nan, counts) for name, counts in counted.items()},
    }


def scores(means: Statistics) -> dict[str, np.ndarray]:
    """`far` is Study A's: only the opposite event counts as false."""
    error, alarms = means["squared_error"], means["events_forecast"]
    result = {
        "msss": skill(error, means["reference_squared_error"]),
        "cor": _correlation("", means),
        "cor_detrended": _correlation("detrended/", means),
        "rmse": np.sqrt(error),
        "rmse_std": np.sqrt(_ratio(error, means["aa"] - means["a"] ** 2)),
        "mae": means["absolute_error"],
        "pod": _ratio(means["events_hit"], means["events"]),
        "far": _ratio(means["events_opposite"], alarms),
        # Without an alarm there is no such ratio; zero would be a perfect score.
        "false_alarm_ratio": np.where(alarms > 0, _ratio(alarms - means["events_hit"], alarms), np.nan),
    }
    if "rps" in means:
        for name in ("rps", "crps"):
            if f"climatology_{name}" in means:
                result[f"{name}s"] = skill(means[name], means[f"climatology_{name}"])
                result[f"climatology/{name}"] = means[f"climatology_{name}"]
            result[f"{name}s_beyond_trend"] = skill(means[name], means[f"baseline_{name}"])
        for name in ("rps", "crps", "coverage"):
            result |= {name: means[name], f"baseline/{name}": means[f"baseline_{name}"]}
        result["rpss_equal_odds"] = result["rpss"]
    return {name: np.where(np.isnan(error), np.nan, values) for name, values in result.items()}


def skill(error: np.ndarray, reference: np.ndarray) -> np.ndarray:
    return _ratio(reference - error, reference) + 0 * error


def mean(values: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """Over the first axis, of the values that there are; NaN if there are none. Weights sum to 1."""
    if weights is None:
        weights = np.full(len(values), 1 / len(values))
    if np.isfinite(plain := weights @ values).all():
        return plain
    known = ~np.isnan(values)
    with np.errstate(invalid="ignore"):
        return weights @ np.where(known, values, 0) / (weights @ known)


def correlation(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Pearson's r along the first axis, of the samples that both have; 0 where either series is constant."""
    if not np.isfinite(a.sum() + b.sum()):
        a, b = a + 0 * b, b + 0 * a
    return _correlation("", {name: mean(values) for name, values in _moments("", a, b).items()})


def annual_cycle(values: np.ndarray, time: np.ndarray) -> np.ndarray:
    """For each sample, the mean of all those in its calendar month."""
    cycle = np.empty(values.shape)
    for month in np.unique(time % 12):
        cycle[time % 12 == month] = mean(values[time % 12 == month])
    return cycle


def detrended(values: np.ndarray, time: np.ndarray) -> np.ndarray:
    """Residuals from the least-squares line."""
    values = values - mean(values)
    steps = (time + 0 * values.T).T
    steps -= mean(steps)
    return values - steps * _ratio(mean(steps * values), mean(steps * steps))


def event_thresholds(anomalies: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mildest of the lowest quarter, rounded up, and of the highest, rounded down: 16 and 15 of 62."""
    ranked, n = np.sort(anomalies, axis=0), np.isfinite(anomalies).sum(axis=0, keepdims=True)  # gaps go last
    low, high = (np.take_along_axis(ranked, place, 0)[0] for place in (-(-n // 4) - 1, n - (n // 4).clip(min=1)))
    return low, high


def _moments(prefix: str, a: np.ndarray, b: np.ndarray) -> Statistics:
    a, b = a - mean(a), b - mean(b)  # so that no variance is a difference of large numbers
    return {prefix + name: value for name, value in {"a": a, "b": b, "aa": a * a, "bb": b * b, "ab": a * b}.items()}


def _correlation(prefix: str, means: Statistics) -> np.ndarray:
    a, b, aa, bb, ab = (means[prefix + name] for name in ("a", "b", "aa", "bb", "ab"))
    spread_a, spread_b = np.sqrt((aa - a * a).clip(min=0)), np.sqrt((bb - b * b).clip(min=0))
    varies = np.minimum(spread_a, spread_b) > _FLAT * np.maximum(spread_a, spread_b)
    return _ratio(ab - a * b, np.where(varies, spread_a * spread_b, 0))


def _ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return np.where(whole > 0, part / np.where(whole > 0, whole, 1), 0.0)
