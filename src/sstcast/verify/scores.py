"""Scores of forecasts against observations.

Each score is a function of the means of per-sample statistics, so a bootstrap only has to reweight those.
Arrays are [sample, column] and hold no NaN; each score has one value per column.
"""

import numpy as np

# A series whose spread is below this share of the other's is rounding error around a constant.
_FLAT = 1e-6

Statistics = dict[str, np.ndarray]


def statistics(
    time: np.ndarray, observed: np.ndarray, forecast: np.ndarray, references: dict[str, np.ndarray]
) -> Statistics:
    """From anomalies: everything that `scores` needs the mean of."""
    low, high = event_thresholds(observed)
    happened, called = ((series >= high).astype(int) - (series <= low) for series in (observed, forecast))
    return {
        "squared_error": (forecast - observed) ** 2,
        "absolute_error": np.abs(forecast - observed),
        **{f"reference/{name}": (reference - observed) ** 2 for name, reference in references.items()},
        **_moments("", observed, forecast),
        **_moments("detrended/", detrended(observed, time), detrended(forecast, time)),
        "events": happened != 0,
        "events_forecast": called != 0,
        "events_hit": happened * called > 0,
        "events_opposite": happened * called < 0,
    }


def scores(means: Statistics) -> dict[str, np.ndarray]:
    """A ratio over nothing is 0. `far` is Study A's: only the opposite event counts as false."""
    error = means["squared_error"]
    references = {key.partition("/")[2]: value for key, value in means.items() if key.startswith("reference/")}
    best, alarms = np.min(list(references.values()), axis=0), means["events_forecast"]
    return {
        "msss": _ratio(best - error, best),
        "cor": _correlation("", means),
        "cor_detrended": _correlation("detrended/", means),
        "rmse": np.sqrt(error),
        "rmse_std": np.sqrt(_ratio(error, means["aa"] - means["a"] ** 2)),
        "mae": means["absolute_error"],
        "pod": _ratio(means["events_hit"], means["events"]),
        "far": _ratio(means["events_opposite"], alarms),
        "false_alarm_ratio": _ratio(alarms - means["events_hit"], alarms),
        **{f"{name}/rmse": np.sqrt(value) for name, value in references.items()},
    }


def correlation(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Pearson's r along the first axis; 0 where either series is constant."""
    return _correlation("", {name: values.mean(axis=0) for name, values in _moments("", a, b).items()})


def detrended(values: np.ndarray, time: np.ndarray) -> np.ndarray:
    """Residuals from the least-squares line."""
    design = np.column_stack([np.ones(len(time)), time - time.mean()])
    return values - design @ np.linalg.lstsq(design, values)[0]


def event_thresholds(anomalies: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mildest of the lowest quarter, rounded up, and of the highest, rounded down: 16 and 15 of 62."""
    ranked, n = np.sort(anomalies, axis=0), len(anomalies)
    return ranked[-(-n // 4) - 1], ranked[-max(n // 4, 1)]


def _moments(prefix: str, a: np.ndarray, b: np.ndarray) -> Statistics:
    a, b = a - a.mean(axis=0), b - b.mean(axis=0)  # so that no variance is a difference of large numbers
    return {prefix + name: value for name, value in {"a": a, "b": b, "aa": a * a, "bb": b * b, "ab": a * b}.items()}


def _correlation(prefix: str, means: Statistics) -> np.ndarray:
    a, b, aa, bb, ab = (means[prefix + name] for name in ("a", "b", "aa", "bb", "ab"))
    spread_a, spread_b = np.sqrt((aa - a * a).clip(min=0)), np.sqrt((bb - b * b).clip(min=0))
    varies = np.minimum(spread_a, spread_b) > _FLAT * np.maximum(spread_a, spread_b)
    return _ratio(ab - a * b, np.where(varies, spread_a * spread_b, 0))


def _ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return np.where(whole > 0, part / np.where(whole > 0, whole, 1), 0.0)
