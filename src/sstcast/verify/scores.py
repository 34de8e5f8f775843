"""Scores of forecasts against observations.

Arrays are [sample] or [sample, column] and hold no NaN; each score has one value per column.
"""

import numpy as np

# A series whose spread is below this share of the other's is rounding error around a constant.
_FLAT = 1e-6


def correlation(observed: np.ndarray, forecast: np.ndarray) -> np.ndarray:
    """Pearson's r; 0 where either series is constant."""
    a, b = observed - observed.mean(axis=0), forecast - forecast.mean(axis=0)
    size_a, size_b = np.linalg.norm(a, axis=0), np.linalg.norm(b, axis=0)
    varies = np.minimum(size_a, size_b) > _FLAT * np.maximum(size_a, size_b)
    return np.where(varies, (a * b).sum(axis=0) / np.where(varies, size_a * size_b, 1), 0.0)


def detrended(values: np.ndarray, time: np.ndarray) -> np.ndarray:
    """Residuals from the least-squares line."""
    design = np.column_stack([np.ones(len(time)), time - time.mean()])
    return values - design @ np.linalg.lstsq(design, values)[0]


def mean_squared_error(observed: np.ndarray, forecast: np.ndarray) -> np.ndarray:
    return np.mean((forecast - observed) ** 2, axis=0)


def msss(observed: np.ndarray, forecast: np.ndarray, references: list[np.ndarray]) -> np.ndarray:
    """Mean squared skill score against the best of the references; 0 where that one makes no error."""
    best = np.min([mean_squared_error(observed, reference) for reference in references], axis=0)
    return np.where(best > 0, 1 - mean_squared_error(observed, forecast) / np.where(best > 0, best, 1), 0.0)


def event_thresholds(anomalies: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mildest of the lowest quarter, rounded up, and of the highest, rounded down: 16 and 15 of 62."""
    ranked, n = np.sort(anomalies, axis=0), len(anomalies)
    return ranked[-(-n // 4) - 1], ranked[-max(n // 4, 1)]


def event_scores(observed: np.ndarray, forecast: np.ndarray) -> dict[str, np.ndarray]:
    """Scores of the outer quartiles of observed anomalies. A ratio over no forecast events is 0.

    `far` is Study A's: only the opposite event counts as false. `false_alarm_ratio` is the usual one.
    """
    low, high = event_thresholds(observed)
    happened, called = ((series >= high).astype(int) - (series <= low) for series in (observed, forecast))
    events, alarms = np.abs(happened).sum(axis=0), np.abs(called).sum(axis=0)
    hits, opposites = (happened * called > 0).sum(axis=0), (happened * called < 0).sum(axis=0)
    return {
        "pod": hits / np.maximum(events, 1),
        "far": opposites / np.maximum(alarms, 1),
        "false_alarm_ratio": (alarms - hits) / np.maximum(alarms, 1),
        "events": events,
        "events_forecast": alarms,
        "events_hit": hits,
        "events_opposite": opposites,
    }
