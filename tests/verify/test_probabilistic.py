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
from sstcast.verify.distribution import Distribution, odds, terciles
from sstcast.verify.predictions import Predictions

RNG = np.random.default_rng(0)
MEAN, SPREAD = RNG.uniform(1, 4, (2, 60, 2))
FORECAST = Distribution(MEAN, SPREAD / 2, np.array([False, True]))
REFERENCE = Distribution(0 * MEAN + 2.5, 0 * MEAN + 1.6, FORECAST.skewed)
OBSERVED = np.abs(MEAN + RNG.normal(size=MEAN.shape))
TIME = 12 * np.arange(60)
ODDS = odds(FORECAST, REFERENCE, terciles(TIME, OBSERVED, TIME), OBSERVED)
PREDICTIONS = Predictions(TIME, OBSERVED, MEAN, REFERENCE.mean, {"climatology": REFERENCE.mean}, ODDS)


def frozen(own, column):
    mean, spread = own.mean[:, column], own.spread[:, column]
    return stats.gamma((mean / spread) ** 2, scale=spread**2 / mean) if column else stats.norm(mean, spread)


@pytest.mark.parametrize("column", [0, 1], ids=["normal", "gamma"])
def test_chances_bounds_and_crps(column):
    exact, lower = frozen(FORECAST, column), np.quantile(OBSERVED[:, column], 1 / 3)
    assert_allclose(ODDS["p_below"][:, column], exact.cdf(lower))
    assert_allclose(PREDICTIONS.chances().sum(axis=0), 1)
    assert_allclose([ODDS["lower"][:, column], ODDS["upper"][:, column]], exact.interval(0.8))
    levels = np.linspace(-12, 40, 5201)
    cdf = xr.DataArray(exact.cdf(levels[:, None]), {"threshold": levels}, ("threshold", "time"))
    theirs = probability.crps_cdf(cdf, xr.DataArray(OBSERVED[:, column], dims="time"))
    assert PREDICTIONS.column_scores()["crps"][column] == pytest.approx(float(theirs.total), rel=1e-3)


def test_rpss_is_from_the_brier_scores_of_both_terciles():
    def rps(own):
        limits = np.quantile(OBSERVED[:, 1], [1 / 3, 2 / 3])
        pairs = [(frozen(own, 1).cdf(limit), OBSERVED[:, 1] < limit) for limit in limits]
        return sum(probability.brier_score(xr.DataArray(chance), xr.DataArray(1.0 * came)) for chance, came in pairs)

    assert PREDICTIONS.column_scores()["rpss"][1] == pytest.approx(float(1 - rps(FORECAST) / rps(REFERENCE)))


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
