import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal, stats
from sklearn import metrics

from sstcast.verify import scores
from sstcast.verify.predictions import Predictions, Scoring, with_one_reference

YEARS = 12 * np.arange(40)


def predictions(observed, forecast, *, flat=0.0, trend=0.0, baseline=0.0, time=None, **scoring):
    observed = observed.reshape(len(observed), -1)
    forecast, flat, trend, baseline = (
        np.reshape(each, (-1, 1)) + 0 * np.nan_to_num(observed) if np.ndim(each) < 2 else each
        for each in (forecast, flat, trend, baseline)
    )
    time = 12 * np.arange(len(observed)) if time is None else time
    return Predictions(
        time, observed, forecast, baseline, {"climatology": flat, "trend": trend}, {}, Scoring(**scoring)
    )


@given(st.integers(0, 1000), st.booleans())
def test_scores_agree_with_scipy_and_scikit_learn(seed, as_the_papers):
    observed, forecast, baseline, flat, trend = np.random.default_rng(seed).normal(size=(5, 40))
    ours = predictions(observed, forecast, flat=flat, trend=trend, baseline=baseline, papers_anomalies=as_the_papers)
    a, b = (observed - baseline, forecast - baseline) if as_the_papers else (observed, forecast)
    error = metrics.mean_squared_error(observed, forecast)
    expected = {
        "n": 40,
        "cor": stats.pearsonr(a, b)[0],
        "cor_detrended": stats.pearsonr(signal.detrend(a), signal.detrend(b))[0],
        "rmse": error**0.5,
        "rmse_std": error**0.5 / a.std(),
        "mae": metrics.mean_absolute_error(observed, forecast),
        "msss": 1 - error / min(metrics.mean_squared_error(observed, each) for each in (flat, trend)),
    }
    assert {name: ours.scores()[name] for name in expected} == pytest.approx(expected)


def test_a_wrong_trend_in_the_baseline_earns_climatology_nothing():
    observed, rounding = np.random.default_rng(0).normal(size=(2, 40))
    result = predictions(observed, 1e-14 * rounding, baseline=0.1 * np.arange(40)).scores()
    assert (result["cor"], result["cor_detrended"], result["pod"]) == (0, 0, 0)
    assert result["msss"] == pytest.approx(0, abs=1e-9)


def test_a_monthly_correlation_is_without_the_annual_cycle():
    time, (noise, other) = np.arange(240), np.random.default_rng(0).normal(size=(2, 240))
    cycle = 10 * np.cos(time * np.pi / 6)
    found = predictions(cycle + noise, 0.9 * cycle + noise + other, flat=cycle, time=time)
    without_cycle = [
        (each.reshape(20, 12) - each.reshape(20, 12).mean(axis=0)).ravel() for each in (noise, noise + other)
    ]
    assert found.scores()["cor"] == pytest.approx(stats.pearsonr(*without_cycle)[0])
    one_year = predictions(cycle + noise, cycle + other, flat=cycle, time=time).take(slice(12))
    assert one_year.scores()["cor"] == pytest.approx(stats.pearsonr(noise[:12], other[:12])[0])


@given(st.integers(0, 1000))
def test_the_harder_climatology_scores_zero_and_the_other_less(seed):
    observed, flat, trend = np.random.default_rng(seed).normal(size=(3, 15, 30)) * np.arange(1, 31)
    found = predictions(observed, flat, flat=flat, trend=trend)
    other = {"trend": "climatology", "climatology": "trend"}[found.reference]
    assert found.scores()[f"{found.reference}/msss"] == 0 > found.scores()[f"{other}/msss"]
    reference = {"climatology": flat, "trend": trend}[found.reference]
    expected = 1 - ((flat - observed) ** 2).mean(axis=0) / ((reference - observed) ** 2).mean(axis=0)
    assert found.column_msss() == pytest.approx(expected)


def test_all_leads_and_months_share_one_reference():
    ones = np.ones(40)
    leads = [predictions(0 * ones, ones, flat=2, trend=trend) for trend in (1.9, 3)]
    assert [each.reference for each in leads] == ["trend", "climatology"]
    assert [each.take(slice(9)).msss() for each in with_one_reference(leads)] == pytest.approx([0.75, 0.75])


@pytest.mark.parametrize(("time", "held"), [(YEARS, 1), (YEARS, 9), (np.arange(180), 12)])
def test_a_station_that_closes_early_enters_no_mean(time, held):
    signal_, noise = np.random.default_rng(0).normal(size=(2, len(time), 30))
    observed = signal_ + noise
    observed[:held, 0], observed[held:, 0] = 1e-3, np.nan  # climatology is right by luck
    found, others = (predictions(observed[:, first:], signal_[:, first:], time=time).scores() for first in (0, 1))
    assert found == pytest.approx(others | {"places_left_out": 1}, nan_ok=True)
    assert found["places"] == 29


def test_sixty_two_years_have_sixteen_low_and_fifteen_high_events():
    observed = np.arange(62.0)
    assert scores.event_thresholds(observed) == (15, 47)
    perfect = predictions(observed, observed).scores()
    assert (perfect["events"], perfect["pod"], perfect["false_alarm_ratio"]) == pytest.approx((31, 1, 0))


def test_only_study_a_has_a_far_that_counts_only_the_opposite_event():
    observed, forecast = np.arange(8.0), np.array([0, 7, 0, 7, 3, 3, 3, 9.0])  # low: 0, 1; high: 6, 7
    result = predictions(observed, forecast, opposite_events=True).scores()
    assert (result["pod"], result["far"], result["false_alarm_ratio"]) == pytest.approx((2 / 4, 1 / 5, 3 / 5))
    assert not [name for name in predictions(observed, forecast).scores() if name.endswith("far")]


def test_raising_no_alarm_is_not_a_perfect_false_alarm_ratio():
    observed = np.arange(8.0)[:, None] + np.zeros(2)
    forecast = np.column_stack([np.full(8, 3.5), np.full(8, 9)])
    assert predictions(observed, forecast).scores()["false_alarm_ratio"] == pytest.approx(6 / 8)
    assert np.isnan(predictions(observed[:, 0], forecast[:, 0]).scores()["false_alarm_ratio"])
