import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sstcast.climate.months import month_label
from sstcast.data.datasets import pdo, wpshrl
from sstcast.data.samples import Samples, Timing
from sstcast.data.simulated import SimulatedOcean
from sstcast.errors import InputError
from sstcast.extractors import Lags
from sstcast.hindcast import Blocked, Forward, Holdout, LeaveOut, Paper, Strict, TwoWay, plan


def test_two_way_forecasts_every_year_from_one_side():
    timing = Samples.of(wpshrl(SimulatedOcean()), 3).timing
    years = timing.time // 12
    trained = {years[test].item(): years[train].tolist() for train, test in TwoWay(1992).folds(timing, Strict())}
    assert trained == {
        year: list(range(1961, year) if year >= 1992 else range(year + 1, 2023)) for year in range(1961, 2023)
    }


@pytest.mark.parametrize(("protocol", "last_trained"), [(Paper(), "1981-12"), (Strict(), "1981-07")])
def test_strict_drops_running_means_that_share_a_month_with_the_test(protocol, last_trained):
    timing = Samples.of(pdo(SimulatedOcean()), 24).timing
    ((train, test),) = Holdout(1982).folds(timing, protocol)
    assert [month_label(month) for month in timing.time[[0, train[-1], test[0]]]] == [
        "1873-05",
        last_trained,
        "1982-01",
    ]
    assert len(test) == 348


def test_forward_refits_monthly_data_once_a_year():
    folds = Forward(1992).folds(Samples.of(pdo(SimulatedOcean()), 24).timing, Strict())
    assert [len(fold.test) for fold in folds] == [12] * 19


def months(first, last):
    return {month for a, b in zip(first, last, strict=True) for month in range(a, b + 1)}


@given(
    span=st.integers(1, 7),
    lead=st.integers(0, 14),
    window=st.integers(1, 30),
    split=st.sampled_from([Holdout(2010), Forward(2017), TwoWay(2010), Blocked(3)]),
)
def test_strict_training_rows_keep_clear_of_the_test(span, lead, window, split):
    time = 12 * 2000 + np.arange(240)
    timing = Timing(time, time - span + 1, time, time - lead - window + 1, time - lead)
    for train_rows, test_rows in split.folds(timing, Strict()):
        train, test = timing.take(train_rows), timing.take(test_rows)
        tested = months(test.target_first, test.target_last)
        assert not tested & months(train.target_first, train.target_last)
        assert not tested & months(train.input_first, train.last_usable)
        known = train.target_last <= test.last_usable.min()
        assert (known | (split.trains_on_later_years & (train.time > test.time.max()))).all()


def test_inner_folds_keep_the_same_gaps():
    (training,) = plan(pdo(SimulatedOcean()), Lags(24), Holdout(1982), Strict(), by_month=False).sets
    inner = training.inner_folds(5)
    assert np.concatenate([fold.test for fold in inner]).tolist() == list(range(len(training.y)))
    fit, held = (training.timing.time[rows] for rows in inner[2])
    assert (held[0] - fit[fit < held[0]].max(), fit[fit > held[0]].min() - held[-1]) == (6, 29)


def test_leaving_years_out_wraps_round_at_the_ends_as_cpt_does():
    time = 12 * np.arange(1991, 2001) + 5
    folds = LeaveOut(3).folds(Timing(time, time, time + 2, time - 2, time - 2), Strict())
    assert [fold.test.tolist() for fold in folds] == [[year] for year in range(10)]
    left_out = [sorted(set(range(10)) - set(fold.train.tolist())) for fold in folds]
    assert (left_out[0], left_out[4], left_out[9]) == ([0, 1, 9], [3, 4, 5], [0, 8, 9])
    with pytest.raises(InputError, match="years=4: should be odd"):
        LeaveOut(4)
