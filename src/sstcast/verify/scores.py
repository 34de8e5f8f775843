"""Scores of forecasts against observations.

Each score is a function of the means of per-sample statistics, so a bootstrap only has to reweight those.
Arrays are [sample, column]; each score has one value per column. A sample that is NaN is left out.
"""

import numpy as np
from scipy.stats import rankdata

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
    happened = _event_sign(observed, low, high)
    called = _event_sign(forecast, low, high)
    missing = np.isnan(observed)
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
        **{name: np.where(missing, np.nan, counts) for name, counts in counted.items()},
    }


def scores(means: Statistics) -> dict[str, np.ndarray]:
    """Every score, from the means of `statistics` and of the probabilistic ones, if there are any.

    msss               1 - MSE / the reference's MSE
    cor                Pearson's r; `cor_detrended` is that of the residuals from each series' line
    rmse_std           RMSE / the standard deviation of the observations
    pod                events hit / events observed
    far                events forecast when the opposite one occurred / events forecast, as in Study A
    false_alarm_ratio  events forecast that did not occur / events forecast
    rpss, crpss        1 - the score / the climatology's; `_beyond_trend`, 1 - the score / the baseline's

    A column without a sample has NaN for every score. A ratio over zero is 0, except `false_alarm_ratio`.
    """
    error = means["squared_error"]
    alarms = means["events_forecast"]
    observed_variance = means["observed_squared"] - means["observed"] ** 2
    result = {
        "msss": skill(error, means["reference_squared_error"]),
        "cor": _correlation("", means),
        "cor_detrended": _correlation("detrended/", means),
        "rmse": np.sqrt(error),
        "rmse_std": np.sqrt(_ratio(error, observed_variance)),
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
            result[name] = means[name]
            result[f"baseline/{name}"] = means[f"baseline_{name}"]
        result["rpss_equal_odds"] = result["rpss"]
    unscored = np.isnan(error)
    return {name: np.where(unscored, np.nan, values) for name, values in result.items()}


def skill(error: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """1 - error / reference. NaN where the error is not finite; otherwise 0 where the reference is 0 or NaN."""
    has_error = np.isfinite(error)
    return np.where(has_error, _ratio(reference - error, reference), np.nan)


def mean(values: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """Over the first axis, of the values that there are; NaN if there are none. Weights sum to 1."""
    if weights is None:
        weights = np.full(len(values), 1 / len(values))
    without_gaps = weights @ values
    if np.isfinite(without_gaps).all():
        return without_gaps
    known = ~np.isnan(values)
    with np.errstate(invalid="ignore"):
        return weights @ np.where(known, values, 0) / (weights @ known)


def correlation(observed: np.ndarray, forecast: np.ndarray) -> np.ndarray:
    """Pearson's r along the first axis: the covariance over the product of the standard deviations.

    It is of the samples that both series have, and 0 where either is constant or there are none.
    """
    if not np.isfinite(observed.sum() + forecast.sum()):
        has_observed, has_forecast = np.isfinite(observed), np.isfinite(forecast)
        observed = np.where(has_forecast, observed, np.nan)
        forecast = np.where(has_observed, forecast, np.nan)
    moments = _moments("", observed, forecast)
    return _correlation("", {name: mean(values) for name, values in moments.items()})


def rank_correlation(observed: np.ndarray, forecast: np.ndarray) -> np.ndarray:
    """Spearman's correlation of series with the same gaps: Pearson's r of their ranks, where ties share theirs.

    0 where either is constant, and NaN where there is no sample.
    """
    known = np.isfinite(observed + forecast)
    ranks = (np.where(known, rankdata(np.where(known, each, np.inf), axis=0), np.nan) for each in (observed, forecast))
    both_vary = correlation(observed, forecast) != 0  # rounding errors around a constant have ranks too
    return np.where(known.any(axis=0), np.where(both_vary, correlation(*ranks), 0), np.nan)


def annual_cycle(values: np.ndarray, time: np.ndarray) -> np.ndarray:
    """For each sample, the mean of all those in its calendar month."""
    cycle = np.empty(values.shape)
    for month in np.unique(time % 12):
        in_month = time % 12 == month
        cycle[in_month] = mean(values[in_month])
    return cycle


def detrended(values: np.ndarray, time: np.ndarray) -> np.ndarray:
    """Residuals from the least-squares line through the values that there are. Gaps stay NaN."""
    values = values - mean(values)
    known = np.isfinite(values)
    elapsed = np.where(known.T, time, np.nan).T  # transposed, so that `time` runs down every column
    elapsed -= mean(elapsed)
    slope = _ratio(mean(elapsed * values), mean(elapsed * elapsed))
    return values - elapsed * slope


def event_thresholds(anomalies: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mildest of the lowest quarter, rounded up, and of the highest, rounded down: 16 and 15 of 62."""
    ranked = np.sort(anomalies, axis=0)  # gaps go last
    count = np.isfinite(anomalies).sum(axis=0, keepdims=True)
    low_events = np.ceil(count / 4).astype(int)
    high_events = (count // 4).clip(min=1)
    low = np.take_along_axis(ranked, low_events - 1, axis=0)[0]
    high = np.take_along_axis(ranked, count - high_events, axis=0)[0]
    return low, high


def _event_sign(anomalies: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """1 for a high event, -1 for a low one, 0 for neither."""
    return (anomalies >= high).astype(int) - (anomalies <= low)


def _moments(prefix: str, observed: np.ndarray, forecast: np.ndarray) -> Statistics:
    # Centred, so that no variance is a difference of large numbers.
    observed = observed - mean(observed)
    forecast = forecast - mean(forecast)
    return {
        prefix + "observed": observed,
        prefix + "forecast": forecast,
        prefix + "observed_squared": observed * observed,
        prefix + "forecast_squared": forecast * forecast,
        prefix + "product": observed * forecast,
    }


def _correlation(prefix: str, means: Statistics) -> np.ndarray:
    """Pearson's r from the means of `_moments`."""
    observed_mean = means[prefix + "observed"]
    forecast_mean = means[prefix + "forecast"]
    covariance = means[prefix + "product"] - observed_mean * forecast_mean
    observed_spread = np.sqrt((means[prefix + "observed_squared"] - observed_mean**2).clip(min=0))
    forecast_spread = np.sqrt((means[prefix + "forecast_squared"] - forecast_mean**2).clip(min=0))
    both_vary = np.minimum(observed_spread, forecast_spread) > _FLAT * np.maximum(observed_spread, forecast_spread)
    return _ratio(covariance, np.where(both_vary, observed_spread * forecast_spread, 0))


def _ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """0 where the whole is 0 or NaN."""
    return np.where(whole > 0, part / np.where(whole > 0, whole, 1), 0.0)
