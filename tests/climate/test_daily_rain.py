"""Against the definitions, written as plain loops over one place's days."""

from itertools import groupby, product

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from sstcast.climate import daily_rain
from sstcast.climate.daily_rain import Window, days_around
from sstcast.climate.spi import spi
from sstcast.settings.rain import RainRules

DAYS = 70


def plain_onset(rain, window, rules):
    rain = rain[window.before :]
    for day in range(window.onset_from, window.days):
        spell = rain[day : day + rules.onset_days]
        after = rain[day + rules.onset_days :][: rules.false_start_within]
        runs = [after[first:][: rules.false_start_days] for first in range(len(after) - rules.false_start_days + 1)]
        if rules.false_start_rain:
            is_false = any(sum(run) < rules.false_start_rain for run in runs)
        else:
            is_false = any(max(run) < rules.rainy_day for run in runs)
        rainy = [number for number, mm in enumerate(spell) if mm >= rules.rainy_day]
        if sum(spell) >= rules.onset_rain and len(rainy) >= rules.onset_rainy_days and not is_false:
            return min(day + rainy[0], window.days)
    return window.days


def plain_cessation(rain, window, rules, not_before=0):
    soil = [0]
    for mm in rain:
        soil.append(min(max(soil[-1] + mm - rules.evaporation, 0), rules.soil_capacity))
    soil = soil[1 + window.before :]
    days = range(max(window.cessation_from, not_before), window.days)
    return next((day for day in days if max(soil[day : day + rules.dry_soil_days]) < rules.dry_soil), window.days)


def plain_length(rain, window, rules):
    start = plain_onset(rain, window, rules)
    return 0 if start == window.days else plain_cessation(rain, window, rules, start + rules.onset_days) - start


def plain_spell(rain, window, rules):
    return max((len(list(run)) for is_dry, run in groupby(rain, lambda mm: mm < rules.rainy_day) if is_dry), default=0)


PAIRS = {
    "onset": (daily_rain.onset, plain_onset),
    "cessation": (daily_rain.cessation, plain_cessation),
    "season_length": (daily_rain.season_length, plain_length),
    "dry_spell": (lambda rain, _, rules: daily_rain.longest_dry_spell(rain, rules.rainy_day), plain_spell),
}
MARTEAU = {"onset_days": 2, "false_start_within": 20, "false_start_rain": 5}
OTHERS = {"rainy_day": 2.5, "onset_days": 5, "onset_rainy_days": 3, "onset_rain": 30, "false_start_within": 0}
STERN = {"soil_capacity": 100, "evaporation": 4, "dry_soil": 0.5, "dry_soil_days": 1}


def season(statistic, places, **settings):
    """In halves of a mm, so that thresholds are often met exactly; from a desert to a rain forest."""
    rules, rng = RainRules(statistic=statistic, **settings), np.random.default_rng(1)
    window = Window(DAYS, *days_around(rules), onset_from=5 if settings else 0, cessation_from=30)
    shape = window.before + DAYS + window.after, places
    return (
        (rng.random(shape) < np.linspace(0, 0.9, places)) * (2 * rng.gamma(0.8, 14, shape)).round() / 2,
        window,
        rules,
    )


@pytest.mark.parametrize("settings", [{}, MARTEAU | STERN, OTHERS])
@pytest.mark.parametrize("statistic", PAIRS)
def test_each_statistic_is_its_definition(statistic, settings):
    ours, plain = PAIRS[statistic]
    rain, window, rules = season(statistic, 60, **settings)
    expected = [plain(place, window, rules) for place in rain.T.tolist()]
    assert_array_equal(ours(rain, window, rules), expected)
    assert len(set(expected)) > 8


@pytest.mark.parametrize("statistic", PAIRS)
def test_missing_days_make_a_gap_only_where_they_could_change_the_answer(statistic):
    ours, _ = PAIRS[statistic]
    rain, window, rules = season(statistic, 150)
    missing = np.random.default_rng(2).integers(len(rain), size=(2, 150)), np.arange(150)
    answers = []
    for fills in product([0, 0.5, 3, 12, 500], repeat=2):
        rain[missing] = np.array(fills)[:, None]
        answers.append(ours(rain, window, rules))
    rain[missing] = np.nan
    found, is_certain = ours(rain, window, rules), np.ptp(answers, axis=0) == 0
    assert_array_equal(found, np.where(is_certain, answers[0], np.nan))
    assert 10 < is_certain.sum() < 140
    assert np.isnan(ours(np.full((len(rain), 1), np.nan), window, rules)).all()


def test_a_false_start_is_passed_over_and_the_onset_is_a_rainy_day():
    rules = RainRules(statistic="onset")
    window = Window(DAYS, *days_around(rules))
    rain = np.zeros((DAYS + window.after, 3))
    rain[[4, 30]] = 25
    rain[33::5, :2] = 2
    rain[9:30:7, 1] = 1  # six dry days in a row are no dry spell
    assert_array_equal(daily_rain.onset(rain, window, rules), [30, 4, DAYS])


def test_the_index_is_that_of_a_gamma_distribution_with_a_share_of_zeros():
    rng = np.random.default_rng(0)
    months = (12 * np.arange(60)[:, None] + [0, 6]).ravel()
    totals = rng.gamma(3, np.where(months % 12, 50, 5)[:, None], (120, 2))
    totals[:24:3, 1] = 0
    totals[30, 0] = np.nan
    found = spi(months, totals, np.arange(80))
    for place, first in product(range(2), repeat=2):
        series = totals[first::2, place]
        known = series[:40][np.isfinite(series[:40])]
        dry, fitted = (known == 0).mean(), stats.gamma(*stats.gamma.fit(known[known > 0], floc=0))
        expected = stats.norm.ppf(dry + (1 - dry) * fitted.cdf(series)).clip(-3.09, 3.09)
        assert_allclose(found[first::2, place], expected, atol=0.005)


def test_a_place_with_hardly_any_rain_has_no_index_and_a_first_dry_year_has_the_lowest():
    totals = np.array([[0, 0, 4, 0, 9, 0], [5, 5, 5, 5, 5, 5], [50, 70, 60, 90, 80, 0]], float).T
    found = spi(12 * np.arange(6), totals, np.arange(5))
    assert np.isnan(found[:, :2]).all()
    assert found[-1, 2] == -3.09


def test_zeros_that_packing_has_left_as_crumbs_give_the_same_index():
    rng = np.random.default_rng(0)
    totals = rng.gamma(2, 20, (40, 3)) * (rng.random((40, 3)) < 0.8)
    months, crumbs = 12 * np.arange(40), rng.normal(0, 1e-5, totals.shape)
    assert_allclose(spi(months, totals + crumbs), spi(months, totals), atol=1e-4)
