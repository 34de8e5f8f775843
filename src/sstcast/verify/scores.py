"""Scores of forecasts against observations.

Each score is a function of the means of per-sample statistics, so a bootstrap only has to reweight those.
Arrays are [sample, column]; each score has one value per column. A sample that is NaN is left out.
"""

from collections.abc import Callable, Collection
from functools import cache, partial

import numpy as np
from scipy.stats import rankdata

# A series whose spread is below this share of the other's is rounding error around a constant.
_FLAT = 1e-6

Statistics = dict[str, np.ndarray]
MeanOf = Callable[[str], np.ndarray]  # of the statistic of that name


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


def scores(
    of_samples: Statistics, weights: np.ndarray | None = None, names: Collection[str] | None = None
) -> dict[str, np.ndarray]:
    """Every score, or those `names`, from `statistics` and the probabilistic ones, if there are any.

    msss               1 - MSE / the reference's MSE
    cor                Pearson's r; `cor_detrended` is that of the residuals from each series' line
    rmse_std           RMSE / the standard deviation of the observations
    pod                events hit / events observed
    far                events forecast when the opposite one occurred / events forecast, as in Study A
    false_alarm_ratio  events forecast that did not occur / events forecast
    rpss, crpss        1 - the score / the climatology's; `_beyond_trend`, 1 - the score / the baseline's

    A column without a sample has NaN for every score. A ratio over zero is 0, except `false_alarm_ratio`.
    """
    mean_of = cache(lambda name: mean(of_samples[name], weights))
    formulas = _formulas(mean_of, of_samples)
    result = {name: formula() for name, formula in formulas.items() if names is None or name in names}
    if np.isnan(of_samples["squared_error"]).any():
        unscored = np.isnan(mean_of("squared_error"))
        return {name: np.where(unscored, np.nan, values) for name, values in result.items()}
    return result


def _formulas(mean_of: MeanOf, known: Collection[str]) -> dict[str, Callable[[], np.ndarray]]:
    """Of the scores that those statistics allow. Resampling a large grid is dear, so each waits to be asked for."""

    def skill_of(error: str, reference: str) -> np.ndarray:
        return skill(mean_of(error), mean_of(reference))

    formulas: dict[str, Callable[[], np.ndarray]] = {
        "msss": partial(skill_of, "squared_error", "reference_squared_error"),
        "cor": partial(_correlation, "", mean_of),
        "cor_detrended": partial(_correlation, "detrended/", mean_of),
        "rmse": lambda: np.sqrt(mean_of("squared_error")),
        "rmse_std": lambda: np.sqrt(_ratio(mean_of("squared_error"), _variance("observed", mean_of))),
        "mae": partial(mean_of, "absolute_error"),
        "pod": lambda: _ratio(mean_of("events_hit"), mean_of("events")),
        "far": lambda: _ratio(mean_of("events_opposite"), mean_of("events_forecast")),
        # Without an alarm there is no such ratio; zero would be a perfect score.
        "false_alarm_ratio": lambda: 1 - _ratio(mean_of("events_hit"), mean_of("events_forecast"), np.nan),
    }
    if "rps" not in known:
        return formulas
    for name in ("rps", "crps"):
        if f"climatology_{name}" in known:
            formulas[f"{name}s"] = partial(skill_of, name, f"climatology_{name}")
            formulas[f"climatology/{name}"] = partial(mean_of, f"climatology_{name}")
        formulas[f"{name}s_beyond_trend"] = partial(skill_of, name, f"baseline_{name}")
    for name in ("rps", "crps", "coverage"):
        formulas[name] = partial(mean_of, name)
        formulas[f"baseline/{name}"] = partial(mean_of, f"baseline_{name}")
    return formulas | {"rpss_equal_odds": formulas["rpss"]}


def skill(error: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """1 - error / reference. NaN where the error is not finite; otherwise 0 where the reference is 0 or NaN."""
    has_error = np.isfinite(error)
    gain = _ratio(reference - error, reference)
    return gain if has_error.all() else np.where(has_error, gain, np.nan)


def mean(values: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """Over the first axis, of the values that there are; NaN if there are none. Weights sum to 1."""
    if weights is None:
        weights = np.full(len(values), 1 / len(values))
    if not np.isnan(values.sum()):
        return weights @ values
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
    return _correlation("", cache(lambda name: mean(moments[name])))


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


def _variance(name: str, mean_of: MeanOf) -> np.ndarray:
    return mean_of(name + "_squared") - mean_of(name) ** 2


def _correlation(prefix: str, mean_of: MeanOf) -> np.ndarray:
    """Pearson's r from the means of `_moments`."""
    covariance = mean_of(prefix + "product") - mean_of(prefix + "observed") * mean_of(prefix + "forecast")
    observed, forecast = _variance(prefix + "observed", mean_of), _variance(prefix + "forecast", mean_of)
    both_vary = (observed > _FLAT**2 * forecast) & (forecast > _FLAT**2 * observed)
    variances = observed * forecast
    return _ratio(covariance, np.sqrt(variances if both_vary.all() else np.where(both_vary, variances, 0)))


def _ratio(part: np.ndarray, whole: np.ndarray, otherwise: float = 0.0) -> np.ndarray:
    """`otherwise` where the whole is 0 or NaN."""
    is_defined = whole > 0
    if is_defined.all():  # as is usual, and several times faster
        return part / whole
    return np.where(is_defined, part / np.where(is_defined, whole, 1), otherwise)
