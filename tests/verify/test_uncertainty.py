import numpy as np
import pytest
from scipy import signal, stats

from sstcast.verify.predictions import Predictions
from sstcast.verify.uncertainty import autocorrelation, correlation_p_value, gap_p_value, intervals

TRIALS = 300
# Samples, lag-1 autocorrelation and running mean: Study A, something between, and Study B.
RECORDS = [(62, 0.0, 1), (120, 0.6, 1), (348, 0.85, 6)]


def red_noise(rng, series, n, memory, smoothing):
    """AR(1) series of unit variance after smoothing."""
    kernel = signal.lfilter(np.ones(smoothing), [1, -memory], np.eye(1, 200)[0])
    return signal.lfilter(np.ones(smoothing), [1, -memory], rng.normal(size=(series, 200 + n)))[
        :, 200:
    ] / np.linalg.norm(kernel)


def hindcast_of(observed, forecast):
    zero = np.zeros((len(observed), 1))
    references = {"climatology": zero, "trend": zero}
    return Predictions(12 * np.arange(len(zero)), observed[:, None], forecast[:, None], zero, references)


@pytest.mark.parametrize("record", RECORDS)
def test_intervals_cover_the_true_scores_about_95_times_in_100(record):
    rng = np.random.default_rng(0)
    truth = {
        "cor": 0.6,
        "cor_detrended": 0.6,
        "msss": 0.36,
        "rmse": 0.8,
        "rmse_std": 0.8,
        "mae": 0.8 * (2 / np.pi) ** 0.5,
    }
    covered = dict.fromkeys(truth, 0)
    for _ in range(TRIALS):
        known, noise = red_noise(rng, 2, *record)
        bounds = intervals(hindcast_of(0.6 * known + 0.8 * noise, 0.6 * known))
        for name, value in truth.items():
            covered[name] += (bounds[name][0] <= value <= bounds[name][1]) / TRIALS
    assert covered == pytest.approx(dict.fromkeys(truth, 0.945), abs=0.04)


@pytest.mark.parametrize("record", RECORDS)
def test_equal_models_differ_5_times_in_100_and_unequal_ones_often(record):
    rng = np.random.default_rng(1)
    equal, unequal, related = [], [], []
    for _ in range(TRIALS):
        observed, one, other = red_noise(rng, 3, *record)
        first = hindcast_of(observed, observed + one)
        equal.append(gap_p_value(first, hindcast_of(observed, observed + other)) < 0.05)
        unequal.append(gap_p_value(first, hindcast_of(observed, observed + 2 * other)) < 0.05)
        related.append(correlation_p_value(one, other) < 0.05)
    assert [np.mean(equal), np.mean(related)] == pytest.approx([0.05, 0.05], abs=0.035)
    assert np.mean(unequal) > 0.6


def test_without_autocorrelation_the_p_value_is_pearsons():
    a, b = np.tile([1.0, -1], 20), np.tile([1.0, 1, -1, -1], 10)
    a, b = a + 0.6 * b, b + 0.1 * np.roll(b, 1)
    assert correlation_p_value(a, b) == pytest.approx(stats.pearsonr(a, b).pvalue)


def test_no_false_alarm_in_a_few_tries_is_not_certainty():
    observed = np.random.default_rng(0).normal(size=20)
    perfect = hindcast_of(observed, observed)
    assert intervals(perfect)["false_alarm_ratio"] == pytest.approx(
        tuple(stats.binomtest(0, 10).proportion_ci(method="wilson"))
    )
    assert gap_p_value(perfect, perfect) == 1


def test_an_interval_is_of_all_the_places():
    rng = np.random.default_rng(0)
    shared, noise = rng.normal(size=(2, 40, 1))
    observed, zero = np.tile(shared + noise, 70), np.zeros((40, 70))
    observed[:, 5] = np.nan
    alike = Predictions(12 * np.arange(40), observed, np.tile(shared, 70), zero, {"climatology": zero, "trend": zero})
    alone = intervals(hindcast_of(observed[:, 0], shared[:, 0]))["msss"]
    assert intervals(alike)["msss"] == pytest.approx(alone)
    assert list(intervals(alike, ["cor"])) == ["cor"]


def test_blocks_of_places_give_the_scores_and_intervals_of_the_whole(monkeypatch):
    rng = np.random.default_rng(0)
    observed, noise, trend = rng.normal(size=(3, 24, 45))
    observed[rng.random(observed.shape) < 0.05] = np.nan
    observed[6:, :8] = np.nan  # too short to be scored among the others, though not among themselves
    trend[:, 30:] = observed[:, 30:] + 0.5 * noise[:, 30:]  # the harder reference there, and not over all
    zero = np.zeros(observed.shape)

    def hindcast():
        references = {"climatology": zero, "trend": 1.3 * trend}
        return Predictions(12 * np.arange(24), observed, (observed + noise) / 2, zero, references)

    whole = hindcast()
    scores, bounds = whole.all_scores_by_place, intervals(whole)
    monkeypatch.setattr("sstcast.verify.predictions.BLOCK_VALUES", 24 * 7)
    parted = hindcast()
    assert len(list(parted.blocks())) == 7
    assert parted.places_left_out == 8
    for name, values in parted.all_scores_by_place.items():
        np.testing.assert_allclose(values, scores[name], atol=1e-12, err_msg=name)
    np.testing.assert_allclose(list(intervals(parted).values()), list(bounds.values()))

    weights = parted.resampled["bootstrap"].weights[:5]
    for counts, resampled in zip(np.rint(24 * weights).astype(int), parted.resampled["rmse"], strict=False):
        errors = np.repeat((parted.forecast - observed)[:, 8:], counts, axis=0)
        assert resampled == pytest.approx(np.sqrt(np.nanmean(errors**2, axis=0)).mean())


def test_many_columns_have_the_autocorrelation_of_the_few_that_they_repeat():
    series = np.random.default_rng(0).normal(size=(12, 3)).cumsum(axis=0)
    np.testing.assert_allclose(autocorrelation(np.tile(series, 5)), autocorrelation(series), atol=1e-12)
