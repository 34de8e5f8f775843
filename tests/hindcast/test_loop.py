from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LinearRegression, Ridge

from sstcast.climate.months import month_index
from sstcast.data.datasets import pdo, wpshrl
from sstcast.data.record import Columns, at_months
from sstcast.data.simulated import SimulatedOcean
from sstcast.extractors import BoxMean, Eofs, FieldExtractor, Lags
from sstcast.hindcast import Forward, Holdout, Paper, Strict, hindcast, plan
from sstcast.hindcast.protocols import Patterns
from sstcast.models import Estimator, Stepwise

OCEAN = SimulatedOcean()


def test_a_strict_forecast_equals_one_made_by_hand():
    result = hindcast(wpshrl(OCEAN), BoxMean(), Stepwise(), Forward(2019), baseline="trend").predictions
    years = np.arange(1961, 2023)
    sst = OCEAN.sst(np.arange(month_index(1960, 12), month_index(2022, 3))).sel(lat=slice(-5, 5), lon=slice(190, 240))
    box = sst.weighted(np.cos(np.deg2rad(sst.lat))).mean(["lat", "lon"]).to_series()
    winter = box.rolling(3).mean()[box.index.month == 2].to_numpy()
    ridge = at_months(OCEAN.ridge_line(None), 12 * years + 5)
    # Detrending both and regressing one on the other is one regression on the predictor and time.
    x = np.column_stack([winter, years])
    assert result.forecast[-1, 0] == pytest.approx(LinearRegression().fit(x[:-1], ridge[:-1]).predict(x[-1:])[0])
    trend = np.polyval(np.polyfit(years[:-1], ridge[:-1], 1), 2022)
    assert [result.baseline[-1, 0], result.references["trend"][-1, 0]] == pytest.approx([trend, trend])
    assert result.references["climatology"][-1, 0] == pytest.approx(ridge[:-1].mean())


def test_the_paper_baseline_is_the_whole_record_curve():
    task = wpshrl(OCEAN)
    result = hindcast(task, BoxMean(), Stepwise(), Forward(1992), Paper()).predictions
    curve = pd.Series(task.target.values[:, 0]).rolling(21, center=True, min_periods=1).mean()
    assert_allclose(result.baseline[:, 0], curve[-31:])


def test_a_sequence_model_gets_the_months_whose_mean_the_others_get():
    by_month, mean = (
        plan(wpshrl(OCEAN), Eofs(), Holdout(2000), Strict(), by_month=flag).preparations[0].windows[:]
        for flag in (True, False)
    )
    assert (by_month.shape, mean.shape) == ((62, 3, 20), (62, 1, 20))
    assert_allclose(by_month.mean(axis=1), mean[:, 0])
    assert by_month.std(axis=1).min() > 0


@pytest.mark.parametrize("model", [Stepwise(), Estimator(Ridge())], ids=repr)
def test_each_column_of_a_wide_target_is_forecast_as_it_would_be_alone(model):
    task = pdo(OCEAN)
    values = np.column_stack([task.target.values, 10 + task.predictors[0].values[:, 1] ** 2])
    wide = replace(task, target=replace(task.target, values=values, columns=Columns(np.array(["a", "b"]))))
    together = hindcast(wide, Lags(3), model, Holdout(1982), baseline="trend").predictions
    for column in (0, 1):
        alone = hindcast(
            replace(wide, target=wide.target.take_columns([column])), Lags(3), model, Holdout(1982), baseline="trend"
        )
        assert_allclose(together.forecast[:, [column]], alone.predictions.forecast)


def test_a_gap_costs_exactly_the_samples_that_touch_it():
    class Gappy(SimulatedOcean):
        def index(self, name):
            series = super().index(name)
            return series.where((name != "ao") | (series.time != np.datetime64("1990-01-01")))

    time = hindcast(pdo(Gappy()), Lags(3), Stepwise(), Holdout(1982)).predictions.time
    lost = np.setdiff1d(np.arange(time[0], time[-1]), time)
    assert lost.tolist() == list(range(month_index(1990, 1), month_index(1990, 9)))


class Weighted(FieldExtractor):
    """Of every `stride`th cell."""

    def __init__(self, weights, stride=1):
        self.box, self.weights, self.stride = (-50, 50, 0, 360), weights, stride

    def reads(self, task, driver):
        return super().reads(task, driver)[:: self.stride]

    def patterns(self, x, areas, used, cells):
        weights = self.weights() if callable(self.weights) else self.weights
        return {"weighted": weights[1000 : 1000 + len(used)]}


def test_no_extractor_or_protocol_is_given_anothers_results():
    one, other = np.ones((2, 9000))
    other[1000:1300] = -5  # where printing leaves values out
    assert str(one) == str(other)
    parts = [(Weighted(each), Strict()) for each in (one, other, lambda: one, lambda: other)]
    parts += [
        (Weighted(one, stride=2), Strict()),
        (Eofs(modes=2), Strict()),
        (Eofs(modes=2), Strict(patterns=Patterns(area_weights=False))),
    ]
    shared = wpshrl(OCEAN)
    for extractor, protocol in parts:
        after_the_others, alone = (
            hindcast(task, extractor, Estimator(Ridge()), Holdout(2000), protocol) for task in (shared, wpshrl(OCEAN))
        )
        assert_allclose(after_the_others.predictions.forecast, alone.predictions.forecast)
