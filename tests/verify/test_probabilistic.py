"""Against the `scores` package, SciPy, and the definitions written out."""

from itertools import permutations

import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose
from scipy import stats
from scores import probability
from sklearn.calibration import calibration_curve

from sstcast.verify import probabilistic
from sstcast.verify.distribution import Distribution, issued
from sstcast.verify.predictions import Predictions
from sstcast.verify.terciles import terciles

RNG = np.random.default_rng(0)
LOW, HIGH = np.array([-np.inf, 0, 0, -np.inf]), np.array([np.inf, np.inf, 9, 9])
MEAN, SPREAD = RNG.uniform(1, 4, (2, 60, 4))
FORECAST = Distribution(MEAN, SPREAD / 2, LOW, HIGH)
REFERENCE = Distribution(0 * MEAN + 2.5, 0 * MEAN + 1.6, LOW, HIGH)
CLIMATE = Distribution(0 * MEAN + 3, 0 * MEAN + 2, LOW, HIGH)
OBSERVED = np.abs(MEAN + RNG.normal(size=MEAN.shape))
TIME = 12 * np.arange(60)
LIMITS = terciles(TIME, OBSERVED, TIME)
ODDS = issued(FORECAST, REFERENCE, CLIMATE, LIMITS, LIMITS, OBSERVED)
PREDICTIONS = Predictions(
    TIME, OBSERVED, MEAN, REFERENCE.mean, {"climatology": CLIMATE.mean, "trend": REFERENCE.mean}, ODDS
)


def frozen(distribution, column):
    mean, spread = distribution.mean[:, column], distribution.spread[:, column]
    if column == 2:
        concentration = mean * (9 - mean) / spread**2 - 1
        return stats.beta(mean / 9 * concentration, (1 - mean / 9) * concentration, scale=9)
    if column == 3:  # a gamma that falls from the upper bound
        return stats.pearson3(-2 * spread / (9 - mean), mean, spread)
    return stats.gamma((mean / spread) ** 2, scale=spread**2 / mean) if column else stats.norm(mean, spread)


def crps_of(distribution, column):
    levels = np.linspace(-15, 40, 5501)
    cdf = xr.DataArray(frozen(distribution, column).cdf(levels[:, None]), {"threshold": levels}, ("threshold", "time"))
    return float(probability.crps_cdf(cdf, xr.DataArray(OBSERVED[:, column], dims="time")).total)


@pytest.mark.parametrize("column", range(4), ids=["normal", "gamma", "beta", "falling gamma"])
def test_chances_bounds_and_crps(column):
    exact, lower = frozen(FORECAST, column), np.quantile(OBSERVED[:, column], 1 / 3)
    assert_allclose([exact.mean(), exact.std()], [MEAN[:, column], SPREAD[:, column] / 2])
    assert_allclose(ODDS["p_below"][:, column], exact.cdf(lower), atol=1e-12)
    assert_allclose(PREDICTIONS.chances().sum(axis=0), 1)
    assert_allclose([ODDS["lower"][:, column], ODDS["upper"][:, column]], exact.interval(0.8))
    assert PREDICTIONS.column_scores()["crps"][column] == pytest.approx(crps_of(FORECAST, column), rel=1e-3)


def test_skill_is_against_climatology_and_beyond_the_trend_against_the_baseline():
    limits, found = np.quantile(OBSERVED[:, 1], [1 / 3, 2 / 3]), PREDICTIONS.take(targets=[1]).scores()

    def rps(chances_below):
        pairs = [
            (np.resize(chance, 60), OBSERVED[:, 1] < limit) for chance, limit in zip(chances_below, limits, strict=True)
        ]
        return sum(probability.brier_score(xr.DataArray(chance), xr.DataArray(1.0 * came)) for chance, came in pairs)

    ours, baseline = (rps(frozen(each, 1).cdf(limits[:, None])) for each in (FORECAST, REFERENCE))
    assert found["rpss"] == pytest.approx(float(1 - ours / rps([1 / 3, 2 / 3])))
    assert found["rpss_beyond_trend"] == pytest.approx(float(1 - ours / baseline))
    for name, reference in (("crpss", CLIMATE), ("crpss_beyond_trend", REFERENCE)):
        assert found[name] == pytest.approx(1 - crps_of(FORECAST, 1) / crps_of(reference, 1), abs=1e-3)


def test_groc_equals_the_comparison_of_every_pair():
    chances, category = PREDICTIONS.chances()[..., 0].T, PREDICTIONS.category[:, 0]
    higher = np.triu(np.ones((3, 3)), 1) - np.tril(np.ones((3, 3)), -1)
    pairs = [(i, j) for i, j in permutations(range(60), 2) if category[i] < category[j]]
    expected = np.mean([chances[i] @ higher @ chances[j] > 0 for i, j in pairs])
    assert probabilistic.generalised_roc(PREDICTIONS.chances(), PREDICTIONS.category)[0] == pytest.approx(expected)
    assert PREDICTIONS.scores()["baseline/groc"] == 0.5


def test_roc_and_reliability():
    chance, happened = ODDS["p_above"][:, 0].round(1), PREDICTIONS.category[:, 0] == 2
    theirs = probability.roc_curve_data(xr.DataArray(chance), xr.DataArray(1.0 * happened), np.linspace(0, 1, 21))
    false, hits = probabilistic.roc_curve(chance, happened)
    assert np.trapezoid(hits, false) == pytest.approx(float(theirs.AUC))
    given, came, _ = probabilistic.reliability(ODDS["p_above"][:, 0], happened, 5)
    assert_allclose([came, given], calibration_curve(happened, ODDS["p_above"][:, 0], n_bins=5))


def test_terciles_skip_gaps_and_mask_a_dry_place():
    rain = np.column_stack([np.arange(60.0), np.arange(60) > 40, np.maximum(np.arange(60) - 25, 0)])
    rain[::2, 0] = np.nan
    limits = terciles(TIME, rain, TIME[:1])[:, 0]
    assert_allclose(limits[:, 0], np.nanquantile(rain[:, 0], [1 / 3, 2 / 3]))
    assert np.isnan(limits[:, 1:]).all()


@pytest.mark.parametrize("level", [0.01, 0.1, 0.8, 0.9, 0.999])
def test_many_gamma_quantiles_at_one_level_are_scipys(level):
    spread = np.geomspace(1e-3, 5, 500)[None]
    found = Distribution(np.ones_like(spread), spread, np.zeros(500), np.full(500, np.inf)).quantile(np.array(level))
    np.testing.assert_allclose(found, stats.gamma(spread**-2, scale=spread**2).ppf(level), rtol=1e-9)
