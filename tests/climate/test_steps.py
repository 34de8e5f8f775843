import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from sstcast.climate.steps import days_in_steps, first_days, monthly_means, monthly_totals, step_of

DAYS = np.arange("1983-01-01", "1985-01-01", dtype="datetime64[D]")


@pytest.mark.parametrize(("step", "in_a_year"), [("pentad", 72), ("annual pentad", 73), ("dekad", 36)])
def test_steps_are_known_by_their_first_middle_or_last_days(step, in_a_year):
    firsts = np.unique(first_days(DAYS, step))
    lengths = days_in_steps(firsts, step)
    assert (len(firsts), lengths.sum()) == (2 * in_a_year, len(DAYS))
    assert [step_of(firsts + into) for into in (0, lengths // 2, lengths - 1)] == [step] * 3
    assert monthly_totals(2.0 * lengths[:, None], firsts, step).values[12:15, 0].tolist() == [62, 58, 62]


@pytest.mark.parametrize("apart", [7, 8, 10, 30])
def test_other_steps_are_not(apart):
    assert step_of(DAYS[::apart]) is None


def test_a_pentad_in_two_months_is_shared_by_its_days():
    firsts = np.unique(first_days(DAYS[:60], "annual pentad"))
    totals = np.where(firsts == np.datetime64("1983-01-31"), 10.0, 0)[:, None]
    assert monthly_totals(totals, firsts, "annual pentad").values[:2, 0].tolist() == [2, 8]


def test_wmos_rule_for_means_and_every_day_for_totals():
    lacking = [[], [0, 1, 2, 3], [0, 1, 2, 3, 4], range(0, 20, 2), range(0, 22, 2), range(31)]
    values = np.full((31, len(lacking)), 2.0)
    for place, days in enumerate(lacking):
        values[list(days), place] = np.nan
    means = monthly_means(values, DAYS[:31], "daily")
    assert_array_equal(means.values, [[2, 2, np.nan, 2, np.nan, np.nan]])
    assert means.lost.tolist() == [[False, False, True, False, True, False]]
    assert np.isfinite(monthly_totals(values, DAYS[:31], "daily").values).sum() == 1
    assert_allclose(monthly_totals(values, DAYS[:31], "daily", missing_days=5).values[0, :4], [62, 62, 62, np.nan])
