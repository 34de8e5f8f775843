"""Fields in which every cell has some gap."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from sstcast.climate.filling import filled
from sstcast.data.own import Input, seasonal
from sstcast.data.record import Columns
from sstcast.errors import InputError
from sstcast.extractors import BoxMean, Eofs
from sstcast.extractors.oceans import Oceans
from sstcast.hindcast import Forward, Pipeline, hindcast
from sstcast.hindcast.outlook import outlook
from sstcast.hindcast.protocols import Strict
from sstcast.models import Ridge
from tests.files import YEARS, spring_nino, sst

CELLS = Columns.of_grid(np.arange(3.0), np.arange(4.0))
MONTHS = np.arange(120)


def fill(values, trained=MONTHS[:72]):
    return filled(MONTHS, values, CELLS.lat, CELLS.lon, trained)


def test_a_gap_is_its_cells_normal_and_its_neighbours_anomaly():
    truth = np.arange(12) + np.cos(MONTHS % 12)[:, None] + 2.0 * (MONTHS >= 72)[:, None]
    values = np.where((MONTHS[:, None] + 3 * np.arange(12)) % 7 == 0, np.nan, truth)
    values[:, 0] = values[MONTHS % 12 == 0, 1] = values[100] = np.nan  # land, a winter's ice, and a month without a map
    whole = fill(values)
    assert_allclose(np.delete(whole, 100, 0)[:, 2:], np.delete(truth, 100, 0)[:, 2:])
    assert_array_equal(whole[:, :2], values[:, :2])
    assert np.isnan(whole[100]).all()


def test_no_month_outside_training_changes_another():
    rng = np.random.default_rng(0)
    values = np.where(rng.random((120, 12)) < 0.2, np.nan, rng.normal(size=(120, 12)))
    trained = np.r_[:48, 72:120]
    changed = values.copy()
    changed[48:60], changed[61:72] = 99, np.nan
    kept = np.r_[trained, 60]
    assert_array_equal(fill(changed, trained)[kept], fill(values, trained)[kept])
    values[trained] = 1
    assert fill(values, trained) is values  # gaps in other months do not bring the filling about


def task_of(field, **options):
    rain = pd.Series(
        spring_nino() + np.random.default_rng(1).normal(0, 0.45, len(YEARS)), pd.Index(YEARS, name="year"), name="index"
    )
    return seasonal(Input(rain, season="JJA"), field=Input(field, season="MAM"), **options)


def gappy():
    return sst().where(np.random.default_rng(0).random(sst().shape) > 0.3)


@pytest.mark.parametrize("extractor", [BoxMean(), Eofs(modes=3), Oceans(modes=1)])
def test_gaps_cost_little_skill_and_later_years_do_not_reach_a_forecast(extractor):
    def forecasts(field):
        return hindcast(task_of(field), extractor, Ridge(), Forward(first=2001)).predictions

    whole, with_gaps = forecasts(sst()), forecasts(gappy())
    assert with_gaps.scores()["cor"] > whole.scores()["cor"] - 0.05 > 0.6
    spoiled = forecasts(gappy().where(sst().time.dt.year <= 2005, sst() + 50))
    assert_allclose(spoiled.forecast[:5], with_gaps.forecast[:5], atol=1e-6)


def test_an_outlook_still_refuses_kelvin_and_a_month_that_is_mostly_missing():
    def issue(field):
        return outlook(Pipeline(task_of(field, outlook=True), BoxMean(), Ridge(), Forward(first=2009), Strict()))

    is_earlier = sst().time < np.datetime64("2012-05")
    assert issue(gappy()).predictions.time[0] // 12 == 2012
    with pytest.raises(InputError, match="kelvin"):
        issue(gappy().where(is_earlier, gappy() + 273.15))
    with pytest.raises(InputError, match="far more than in the training years"):
        issue(gappy().where(is_earlier | (sst().lon > 236) | (sst().lon < 190)).sel(lon=slice(190, 240)))
