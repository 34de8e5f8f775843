import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from sstcast.climate.anomalies import CentredMean, Climatology, trailing_mean
from sstcast.climate.months import from_dates, month_index, to_dates


@given(st.integers(0, 1000))
def test_climatology_is_least_squares_on_month_dummies_and_time(seed):
    rng = np.random.default_rng(seed)
    months = 23000 + np.union1d(np.arange(24), rng.choice(400, 150))
    values = rng.normal(size=(len(months), 2)) + 0.01 * months[:, None]

    def design(at):
        return np.column_stack([at[:, None] % 12 == np.arange(12), at - 23000])

    later = np.arange(23500, 23530)
    expected = design(later) @ np.linalg.lstsq(design(months), values)[0]
    assert_allclose(Climatology.fit(months, values).at(later), expected)


def test_flat_climatology_is_each_months_mean():
    fitted = Climatology.fit(np.array([0, 1, 12, 13]), np.array([[1.0], [10], [3], [20]]), trend=False)
    assert_allclose(fitted.at(np.array([120, 121, 122]))[:, 0], [2, 15, np.nan])


def test_centred_mean_shrinks_at_the_ends():
    values = np.random.default_rng(0).normal(size=(40, 3))
    junes = month_index(1961, 6) + 12 * np.arange(40)
    expected = pd.DataFrame(values).rolling(21, center=True, min_periods=1).mean()
    assert_allclose(CentredMean(junes, values, 21).at(junes), expected)


def test_trailing_mean_looks_back_only_and_spreads_gaps():
    values = np.array([1, 2, 3, np.nan, 5, 6, 7.0])[:, None]
    assert_allclose(trailing_mean(values, 2)[:, 0], [np.nan, 1.5, 2.5, np.nan, np.nan, 5.5, 6.5])


def test_months_and_dates_agree():
    months = np.array([month_index(1854, 1), month_index(1997, 12)])
    assert to_dates(months).astype("datetime64[D]").astype(str).tolist() == ["1854-01-01", "1997-12-01"]
    assert (from_dates(to_dates(months)) == months).all()
