"""Predictors whose record is far shorter than the SST's."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from sstcast.climate.months import month_index
from sstcast.data.own import Input
from sstcast.errors import InputError
from sstcast.extractors import Lags
from sstcast.hindcast import Holdout, Pipeline, Strict, hindcast
from sstcast.hindcast.added import shortfalls
from sstcast.hindcast.outlook import outlook
from sstcast.models import Ridge
from sstcast.runs.forecasters import load_forecasters, save_forecasters
from tests.sst_indices import EFFECT, LEAD, TIME, grid, red, task_of, world

SST, HEAT = world()


def tried(heat=None, sst=SST, **settings):
    return hindcast(task_of(sst, heat, **settings), Lags(2), Ridge(1), Holdout(1982), probabilities=True)


@pytest.fixture(scope="module")
def alone():
    return tried()


def test_twenty_years_of_eighty_give_the_whole_effect_and_narrow_the_intervals(alone, tmp_path):
    result = tried(HEAT["1961":])
    assert_array_equal(result.plan.folds[0].train, alone.plan.folds[0].train)
    found = result.predictions
    heat = (HEAT.shift(LEAD)["1982":] - 20) / 3
    assert np.polyfit(heat, found.forecast[:, 0], 1)[0] == pytest.approx(EFFECT, abs=0.15)
    assert found.scores()["rmse"] < 0.7 < 0.9 < alone.predictions.scores()["rmse"]
    assert 0.72 < found.scores()["coverage"] < 0.86

    save_forecasters(tmp_path / "folds.npz", result.forecasters)
    assert_allclose(result.plan.forecast(load_forecasters(tmp_path / "folds.npz")).predictions.forecast, found.forecast)


def test_a_field_joins_in_through_its_eofs():
    noise = np.random.default_rng(1).standard_normal((len(TIME), 2, 2))
    level = grid(HEAT.to_numpy()[:, None, None] * [[1, -1], [1, -1]] + noise, "ssh").sel(time=slice("1961", None))
    assert tried(more={"ssh": Input(level)}).predictions.scores()["rmse"] < 0.7


def test_too_few_years_and_missing_months_change_nothing(alone):
    result = tried(HEAT["1980":])
    assert_array_equal(result.predictions.forecast, alone.predictions.forecast)
    assert shortfalls(result.plan) == ["indices changes no forecast: it needs 10 training years, and has 1."]

    ended = tried(HEAT["1961":"1999"]).predictions
    without = ended.time - LEAD >= month_index(2000, 1)
    for name, values in ended.arrays.items():
        assert_allclose(values[without], alone.predictions.arrays[name][without], atol=1e-9, err_msg=name)


def test_useless_records_do_no_harm(alone):
    noises = [pd.Series(red(np.random.default_rng(seed), 0.9), TIME)["1970":] for seed in range(1, 5)]
    errors = [tried(noise).predictions.scores()["rmse"] for noise in noises]
    assert np.mean(errors) < 1.005 * alone.predictions.scores()["rmse"]


def test_the_target_in_disguise_is_refused():
    with pytest.raises(InputError, match="in disguise"):
        tried(SST[:, 0, 0].to_series().shift(-LEAD)["1961":"2009"])


def test_an_outlook_goes_on_without_a_late_record_and_refuses_one_in_other_units():
    def issued(heat):
        return outlook(Pipeline(task_of(SST, heat, outlook=True), Lags(2), Ridge(1), Holdout(), Strict()))

    late = issued(HEAT["1961":"2010-10"])
    assert late.remarks == ["It does without indices, which lacks 2010-12."]
    assert_array_equal(late.predictions.forecast, issued(None).predictions.forecast)
    with pytest.raises(InputError, match="'heat' of indices in 2010-12 is unlike anything"):
        issued(HEAT["1961":].mask(lambda heat: heat.index == "2010-12-01", 2000))
