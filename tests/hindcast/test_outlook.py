from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose

from sstcast.climate.months import month_index, month_label, months_of
from sstcast.data.own import Input, monthly, seasonal
from sstcast.errors import InputError
from sstcast.extractors import Eofs
from sstcast.hindcast import Forward, Holdout, Pipeline, Strict
from sstcast.hindcast.outlook import outlook
from sstcast.hindcast.pipeline import run_together
from sstcast.models import Lim, Stepwise
from sstcast.models.nets import Net
from tests import files

SST, PDO = files.sst(), files.indices().pdo.to_xarray().rename(date="time")


def until(array, month):
    return array.isel(time=months_of(array.time) <= month)


def of_seasons(target=PDO, field=SST, model=None, **options):
    task = seasonal(Input(target, "JJAS"), Input(field, "MAM"), **options)
    return Pipeline(task, Eofs(modes=4), model or Stepwise(), Forward(1995), Strict(), probabilities=True)


def of_months(target=PDO, field=SST, model=None, **options):
    task = monthly(Input(target), field=Input(field), leads=[1, 5, 12], **options)
    return Pipeline(task, Eofs(modes=4, window=2), model or Lim(), Forward(1998), Strict(), probabilities=True)


@pytest.mark.parametrize("model", [None, Net(seeds=2, epochs=2)], ids=["linear", "gru"])
@pytest.mark.parametrize(("make", "as_of"), [(of_seasons, month_index(2000, 5)), (of_months, month_index(2000, 9))])
def test_an_outlook_as_of_a_past_date_equals_the_forward_hindcast(make, as_of, model):
    """Whether the later data are in the files and ignored, or did not yet exist."""
    hindcasts = run_together(make(model=model, years=[1961, 2003]).by_lead())
    then = outlook(make(until(PDO, as_of), until(SST, as_of), model, outlook=True))
    for found in (then, outlook(make(model=model, outlook=True), as_of=as_of)):
        assert found.as_of == as_of
        assert np.isnan(found.predictions.observed).all()
        for number, result in enumerate(hindcasts):
            expected = result.predictions.take(result.predictions.time == found.predictions.time[number])
            for name in ("forecast", "baseline", "p_below", "p_above", "lower", "upper"):
                assert_allclose(found.predictions.arrays[name][number], expected.arrays[name][0], atol=1e-5)


def test_the_target_may_end_before_the_predictors():
    found = outlook(replace(of_seasons(outlook=True), split=Holdout(1995)))
    plan = found.results[0].plan
    assert [month_label(found.predictions.time[0]), month_label(found.as_of)] == ["2012-06", "2012-05"]
    assert (len(plan.folds), len(plan.folds[0].train)) == (1, 50)
    assert "past, but the outlook for 2013-06 needs field in 2013-03" in found.remarks[0]


def test_normal_sets_the_terciles_and_not_the_forecast():
    usual, recent = (outlook(of_seasons(outlook=True), normal=normal) for normal in (None, (1981, 2010)))
    summers = PDO[PDO.time.dt.month.isin([6, 7, 8, 9])].groupby("time.year").mean().sel(year=slice(1981, 2010))
    assert recent.normal[0, 0] == pytest.approx(float(summers.mean()))
    assert recent.predictions.odds["tercile_upper"][0, 0] == pytest.approx(float(summers.quantile(2 / 3)))
    assert recent.predictions.forecast == usual.predictions.forecast
    with pytest.raises(InputError, match="reaches past 1961-2010"):
        outlook(of_seasons(outlook=True), normal=(1991, 2020))


@pytest.mark.parametrize(
    ("make", "field", "as_of", "month"),
    [
        (of_seasons, SST.drop_sel(time="2012-04-01"), None, "2012-04"),
        (of_seasons, SST.drop_sel(time="2012-05-01"), None, "2012-05"),
        (of_seasons, until(SST, month_index(2011, 4)), None, "2011-05"),
        (of_seasons, SST, month_index(2013, 5), "2013-03"),
        (of_seasons, SST, month_index(2030, 5), "2013-01"),
        (partial(of_seasons, until(PDO, month_index(2005, 12))), until(SST, month_index(2011, 4)), None, "2011-05"),
        (of_months, SST.drop_sel(time="2010-11-01"), None, "2010-11"),
        (of_months, SST, month_index(2011, 1), "2011-01"),
    ],
)
def test_a_month_that_it_needs_is_named(make, field, as_of, month):
    with pytest.raises(InputError, match=f"in {month}, which is missing"):
        outlook(make(field=field, outlook=True), as_of=as_of)
