import numpy as np
import pytest
from scipy.signal import lfilter

from sstcast.tuning.choice import MOST_LUCK, on_evidence
from sstcast.tuning.evidence import chances_of_luck, yearly_errors
from sstcast.verify.predictions import Predictions

YEARS = 20
DEFAULTS = np.full(YEARS, 0.5 / YEARS)  # an msss of 0.5
SWINGS = np.resize([1.0, -1.0], YEARS)


def gaining(gain, swing):
    return DEFAULTS - (gain + swing * SWINGS) / YEARS


def test_yearly_errors_weigh_places_alike_and_pass_over_gaps():
    observed = np.array([[1.0, 10, np.nan], [1, 10, np.nan], [1, np.nan, np.nan], [1, 10, np.nan], [1, 10, np.nan]])
    errors = np.array([[1.0, 0, 0], [0, 0, 0], [0, 0, 0], [0, 10, 0], [1, 10, 0]])
    zero = np.zeros((5, 3))
    time = 12 * np.array([2000, 2001, 2002, 2004, 2004]) + [0, 0, 0, 0, 1]
    found = Predictions(time, observed, observed + errors, zero, {"climatology": zero, "trend": zero})
    shares = yearly_errors(found, [2000, 2001, 2002, 2003, 2004, 2005])
    assert shares == pytest.approx([1 / 5 / 2, 0, 0, 0, (1 / 5 + 2 / 4) / 2, 0])
    assert sum(shares) == pytest.approx(1 - found.msss())


def test_four_gains_in_four_years_are_luck_once_in_sixteen():
    assert chances_of_luck(np.array([[1.0, 3, 1, 2]])) == pytest.approx(1 / 16, abs=0.025)


def test_trials_that_forecast_alike_count_as_one_and_others_raise_the_bar():
    rng = np.random.default_rng(0)
    gains = 0.3 + SWINGS[None]
    alone = chances_of_luck(gains)[0]
    assert chances_of_luck(gains.repeat(200, axis=0))[0] == alone < MOST_LUCK
    assert chances_of_luck(np.vstack([gains, rng.normal(size=(50, YEARS))]))[0] > 0.9


@pytest.mark.parametrize(("trials", "persistence", "most"), [(1, 0, 0.3), (50, 0, 0.3), (1, 0.6, 0.3), (50, 0.6, 0.45)])
def test_noise_is_taken_for_a_gain_about_as_often_as_the_limit_says(trials, persistence, most):
    """A little memory outlasts a spell, and the luckiest of many trials finds it."""
    noise = lfilter([1], [1, -persistence], np.random.default_rng(0).normal(size=(150, trials, 50)))
    fooled = np.mean([chances_of_luck(gains).min() < MOST_LUCK for gains in noise])
    assert 0.1 < fooled < most


@pytest.mark.parametrize(
    ("trials", "winner", "why"),
    [
        ({3: gaining(0.05, 0.01), 7: gaining(0.1, 0.01)}, 7, "it gains 0.100 on the defaults' inner msss of 0.500"),
        ({3: gaining(0.05, 0.01), 7: gaining(0.1, 5)}, 3, "trial 7 gains more, but less steadily"),
        ({3: gaining(-0.1, 0.01), 7: gaining(0.1, 5)}, None, "the best trial, 7, gains 0.100"),
        ({0: DEFAULTS, 1: gaining(1e-6, 0)}, None, "no trial gains 0.001"),
        ({}, None, "no trial gains 0.001"),
    ],
)
def test_the_best_steady_gain_wins_or_else_the_defaults(trials, winner, why):
    chosen, reason = on_evidence(DEFAULTS, trials)
    assert chosen == winner
    assert why in reason
