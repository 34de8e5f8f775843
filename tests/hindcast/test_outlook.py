from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose

from sstcast.climate.months import month_index, month_label, months_of
from sstcast.data.observed import Observed
from sstcast.data.own import Input, monthly, seasonal
from sstcast.errors import InputError
from sstcast.explain.drivers import outlook_drivers
from sstcast.extractors import BoxMean, Eofs
from sstcast.hindcast import Forward, Holdout, Pipeline, Strict
from sstcast.hindcast.outlook import outlook
from sstcast.hindcast.pipeline import run_together
from sstcast.models import Lim, Ridge, Stepwise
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
    hindcasts = run_together(make(model=model, years=[1961, 2003]).by_case())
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


def with_latest(change, field=SST, months=slice("2012-03", "2012-05")):
    changed = field.copy()
    changed.loc[months] = change(field.loc[months])
    return changed


@pytest.mark.parametrize(
    ("field", "cause"),
    [
        (with_latest(lambda sst: sst + 273.15), "2012-03 is unlike anything in training.*seems to be in kelvin"),
        (with_latest(lambda sst: sst + 273.15, months=slice("2009", None)), "seems to be in kelvin"),
        (with_latest(lambda sst: sst + 273.15, months=slice("1985", None)), "seems to be in kelvin"),
        (with_latest(lambda sst: 1.8 * sst + 32), "seems to be in °F"),
        (with_latest(lambda sst: sst - SST.loc["2011-03":"2011-05"].values), "seems to hold anomalies"),
        (with_latest(lambda sst: sst.where(sst.lon < 280, 55), months="2012-05"), "2012-05 is unlike.*a flag"),
        (with_latest(lambda sst: sst.where(sst.lon < 65)), "lacks 88% of its cells in 2012-03"),
    ],
)
def test_a_latest_season_unlike_any_in_training_is_refused(field, cause):
    with pytest.raises(InputError, match=cause):
        outlook(of_seasons(field=field, outlook=True))


def test_a_few_missing_cells_pass_and_a_user_may_insist():
    usual = outlook(of_seasons(outlook=True)).predictions.forecast
    gappy = with_latest(lambda sst: sst.where(sst.lon != sst.lon[3]))
    assert outlook(of_seasons(field=gappy, outlook=True)).predictions.forecast == pytest.approx(usual, abs=0.05)
    warm = with_latest(lambda sst: sst + 20)
    assert abs(outlook(of_seasons(field=warm, outlook=True), accept_unusual=True).predictions.forecast - usual) > 1


def test_a_target_or_an_index_that_has_changed_units_is_named():
    kelvin = with_latest(lambda values: values + 273.15, PDO, slice("2010-06", None))
    with pytest.raises(InputError, match=r"'pdo' of target in 2010-11 .* kelvin"):
        outlook(of_months(kelvin, until(SST, month_index(2010, 12)), outlook=True))
    with pytest.raises(InputError, match=r"the target in 2010-06 .* in °C, and the rest in kelvin"):
        outlook(of_seasons(PDO.where(kelvin == PDO, PDO - 273.15) + 300, outlook=True))


def gauges(count=30, shape=16):
    """Summer rain, which at the default shape varies by a quarter."""
    coords = {"year": files.YEARS, "station": [f"s{number}" for number in range(count)]}
    return xr.DataArray(np.random.default_rng(0).gamma(shape, 100 / shape, (50, count)), coords, name="rain")


@pytest.mark.parametrize(
    ("part", "factor", "cause"),
    [
        ({"year": 2010}, 10, "the target in 2010-06 .* other units, at 1?[09] times"),
        ({"year": 2008}, 30, "the target in 2008-06 .* other units"),
        ({"year": slice(1990, None)}, 25.4, "other units"),
        ({"year": slice(2008, None), "station": "s7"}, 10, "the target at s7 in 2008-06 .* other units"),
    ],
)
def test_a_target_whose_latest_years_are_in_other_units_is_named(part, factor, cause):
    rain = gauges()
    rain.loc[part] *= factor
    with pytest.raises(InputError, match=cause):
        outlook(replace(of_seasons(rain, outlook=True), split=Holdout()))


@pytest.mark.parametrize("shape", [0.2, 1, 4, 16])
def test_the_floods_and_droughts_of_many_gauges_pass(shape):
    found = outlook(replace(of_seasons(gauges(2000, shape), model=Ridge(), outlook=True), split=Holdout()))
    assert np.isfinite(found.predictions.forecast).all()


def test_the_real_floods_and_droughts_of_the_countries_pass(real_data):
    if not (file := real_data.parent / "countries/rain.nc").exists():
        pytest.skip("needs the countries")
    for season, year in (("jan", 1996), ("jul", 1979), ("oct", 1980), ("jun", 2016)):
        task = seasonal(Input(file, season), Input(box=(-5, 5, 190, 240)), source=Observed(), outlook=True)
        pipeline = Pipeline(task, BoxMean(), Ridge(), Holdout(), Strict())
        assert outlook(pipeline, as_of=month_index(year, 12)).predictions.time[0] // 12 >= year


def test_a_temperature_that_has_turned_into_anomalies_is_named():
    warmth = (19 + 2 * PDO / PDO.std()).rename("t")
    anomalies = with_latest(lambda values: values - 19, warmth, slice("2010-10", None))
    with pytest.raises(InputError, match=r"'t' of target in 2010-11 .* seems to hold anomalies"):
        outlook(of_months(anomalies, until(SST, month_index(2010, 12)), outlook=True))


@pytest.mark.parametrize("box", [(-50, 30, 40, 290), (-5, 5, 190, 240), (-10, 0, 270, 280), (0, 60, 280, 358)])
def test_the_great_real_events_pass(real_data, box):
    noise = xr.DataArray(np.random.default_rng(0).normal(size=45), {"year": np.arange(1980, 2025)}, name="y")
    task = seasonal(Input(noise, "OND"), Input(box=box), source=Observed(), outlook=True)
    for year in (1997, 2015, 2023):
        found = outlook(Pipeline(task, BoxMean(box), Stepwise(), Holdout(), Strict()), as_of=month_index(year, 9))
        assert month_label(found.predictions.time[0]) == f"{year}-10"


@pytest.mark.parametrize("normal", [None, (1981, 2010)])
def test_the_drivers_add_up_to_the_anomaly_and_warming_is_the_trends(normal):
    rain = files.stations().set_index(["year", "station"]).rain.to_xarray()
    rain = rain + 5 * (rain.year - 1961)
    rain[:-3, 0] = np.nan  # too short to be forecast
    found = outlook(of_seasons(rain, model=Ridge(), outlook=True), normal=normal)
    (drivers,) = outlook_drivers(found).to_dict("records")
    assert sum(drivers.values()) == pytest.approx(np.nanmean(found.predictions.forecast - found.normal))
    assert drivers["trend"] == pytest.approx(5 * (2012 - np.mean(normal or (1961, 2010))), rel=0.1)
    assert abs(drivers["rest"]) < 3
