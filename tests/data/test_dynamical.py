"""From models' hindcasts to a task: starts, years, forecasts and units."""

from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose

from sstcast.climate.months import to_dates
from sstcast.data.own import Input, dynamical, seasonal
from sstcast.errors import InputError
from tests.data.hindcasts import YEARS, as_iri, expected, hindcast, observed, starts_in

MAY = hindcast()
JJA = expected(6, 7, 8)
SUMMER = Input(observed(), season="JJA")


def notes(task):
    return "\n".join(task.notes)


def test_each_model_gives_its_latest_start_and_observations_end_before_the_latest_of_all():
    index = observed().copy(data=np.arange(len(observed())) % 17 + 0.5).rename("index")
    models = {"early": hindcast([3, 7]), "late": hindcast([3, 5, 7]).isel(lat=0, lon=0)}
    task = dynamical(SUMMER, models, indices=Input(index))
    seen, early, late = task.predictors
    assert (task.name, task.kind, task.last_usable.tolist()) == ("dynamical", "forecast", starts_in(4).tolist())
    assert seen.months[:3].tolist() == starts_in(4)[:3].tolist()
    assert [(each.role, each.gap) for each in task.predictors] == [("", 0), ("forecast", 2), ("forecast", 0)]
    assert (early.months.tolist(), early.prefix, late.columns.names.tolist()) == (
        list(starts_in(2)),
        "early_",
        ["late"],
    )
    assert_allclose(early.values, JJA)
    assert "JJA from the 1 March start (its months 4 to 6); 3 members; 1991-2006" in notes(task)


def test_a_target_called_y_is_no_latitude():
    observed().to_netcdf("y.nc")
    assert_allclose(dynamical(Input("y.nc", "JJA"), {"a": MAY}).target.values[0], observed()[77:80].mean())


def test_leads_choose_the_start_and_leave_out_a_model_without_it():
    first, second = dynamical(SUMMER, {"a": hindcast([5, 6]), "b": MAY}, leads=[1, 2]).by_case()
    assert [first.last_usable[0], second.last_usable[0]] == starts_in(5, 4)[:2].tolist()
    assert [[each.name for each in task.predictors] for task in (first, second)] == [["a"], ["a", "b"]]
    assert "b: left out, with no forecast of all of JJA from the 1 June start" in notes(first)


@pytest.mark.parametrize(
    ("models", "keys", "message"),
    [
        ({"a": MAY, "b": hindcast([7])}, {}, r"b starts on 1 July.*refused.*data\.models\.b\.path"),
        ({"a": hindcast(leads=3)}, {}, "no model forecasts the whole of JJA: a starts on 1 May .* months 1 to 3"),
        ({"a": MAY}, {"leads": 3}, "no model forecasts JJA from 1 April, as lead 3 asks"),
        ({"a": hindcast(years=YEARS + 30)}, {}, "no model has a value for JJA in the target's years"),
        ({"a": MAY[:9]}, {}, "9 years are too few.*a has 1991-1999"),
        ({"a": MAY}, {"indices": Input(observed() ** 2, season="MAM")}, "MAM is not yet over"),
        ({"a": {"path": MAY, "box": [40, 50, 0, 9]}}, {}, "no cell in the box"),
        ({"a": {"forecast": MAY}}, {}, r"data\.models\.a\.path is not set"),
        ({}, {}, "needs a model's hindcast"),
    ],
)
def test_refusals(models, keys, message):
    with pytest.raises(InputError, match=message):
        dynamical(SUMMER, models, **keys)


def test_a_year_is_a_sample_if_any_model_has_it():
    task = dynamical(SUMMER, {"a": MAY.drop_isel(init=[0, 4, 5]), "b": MAY.drop_isel(init=[5, 15])})
    assert (task.time // 12).tolist() == [year for year in YEARS if year != 1996]
    assert [np.flatnonzero(np.isnan(each.values[:, 0])).tolist() for each in task.predictors] == [[0, 4], [14]]
    assert "lacks 1991, 1995-1996" in task.notes[1]
    assert "lacks 1996, 2006" in task.notes[2]


def test_a_file_of_several_models_gives_a_case_for_each_month_that_they_cover():
    both = xr.concat([hindcast([11], leads=3), hindcast([11], leads=2) + 1], "model", join="outer")
    cases = dynamical(Input(observed()), {"all": both.assign_coords(model=["long", "short"])}).by_case()
    assert [task.case.season for task in cases] == ["November", "December", "January"]
    assert [[each.name for each in task.predictors] for task in cases] == [["long", "short"]] * 2 + [["long"]]
    assert_allclose(cases[1].predictors[1].values, expected(12) + 1)
    assert_allclose(cases[2].predictors[0].values, expected(1)[1:])
    with pytest.raises(InputError, match=r"choose, as in data\.target\.season"):
        dynamical(Input(observed()), {"a": hindcast([5, 11])})


def test_a_forecast_file_is_read_for_an_outlook_alone():
    MAY.to_netcdf("past.nc")
    wider = hindcast(years=[2012], members=5).reindex(lat=[15, 5, -5], fill_value=0)
    as_iri(wider).to_netcdf("new.nc")
    hindcast([4], years=[2012]).to_netcdf("april.nc")
    files = {"on_time": "new.nc", "absent": "none.nc", "stale": "april.nc"}
    models = {name: {"path": "past.nc", "forecast": file} for name, file in files.items()}
    trained, task = dynamical(SUMMER, models), dynamical(SUMMER, models, outlook=True)
    assert (list(trained.inputs), trained.time[-1] // 12) == (["past.nc"], 2006)
    assert "none.nc is not there yet" in notes(trained)

    (row,) = np.flatnonzero(task.time // 12 == 2012)
    assert_allclose(
        [each.values[row] for each in task.predictors], [*expected(6, 7, 8, years=[2012]), *[[np.nan] * 4] * 2]
    )
    assert_allclose(task.predictors[0].values[: len(YEARS)], JJA)
    assert row < len(task.time) - 1
    for said in ("2012 from new.nc, 5 members", "so the model is late", "late: april.nc has no value for JJA"):
        assert said in notes(task)


def test_a_forecast_must_have_the_hindcasts_cells():
    moved = hindcast(years=[2007]).assign_coords(lat=[-4.5, 5.5])
    with pytest.raises(InputError, match="lacks cells of the model's hindcast"):
        dynamical(SUMMER, {"a": {"path": MAY, "forecast": moved}}, outlook=True)


def steady(value, units, span=1):
    """From 1 January, so that its February has leap years."""
    array = xr.full_like(hindcast([1], leads=3 if span == 1 else 1), value) * (1 + 1e-9 * hindcast([1]).lat)
    return as_iri(array, span).assign_attrs(units=units)


def winters(mean, units):
    """Whole seasons, JFM."""
    first = starts_in(1)
    values = mean * np.random.default_rng(0).uniform(0.9, 1.1, len(first))
    bounds = ("time", "edge"), to_dates(first[:, None] + [0, 3])
    return xr.Dataset({"y": ("time", values, {"units": units}), "time_bnds": bounds}, {"time": to_dates(first)})


DAYS = 90 + (YEARS % 4 == 0)


@pytest.mark.parametrize(
    ("model", "target", "units", "values"),
    [
        ((2 / 86_400_000, "m s**-1"), {"path": observed("mm/day")}, "mm/day", 2),
        ((2 / 86_400, "kg m-2 s-1"), {"path": observed("mm/day"), "total": True}, "mm", 2 * DAYS),
        ((2, "mm/day"), {"path": observed("mm")}, "mm", 2 * DAYS / 3),
        ((2, "mm/day"), {"path": observed("cm"), "total": True}, "cm", 0.2 * DAYS),
        ((2, "mm/day"), {"path": winters(200, "mm")}, "mm", 2 * DAYS),
        ((2, "mm/day"), {"path": winters(200, "mm/day")}, "mm", 2 * DAYS),
        ((2, "mm/day"), {"path": winters(20, "mm/day"), "units": "mm", "total": True}, "mm", 2 * DAYS),
        ((60, "mm"), {"path": winters(200, "mm")}, "mm", 180),
        ((180, "mm", 3), {"path": observed("mm/day")}, "mm/day", 180 / DAYS),
        ((180, "mm/day", 3), {"path": winters(200, "mm")}, "mm", 180),
        ((20, "mm/day", 3), {"path": winters(25, "mm")}, "mm", 20),
        ((20, "mm/day", 3), {"path": winters(25, "mm/day")}, "mm/day", 20),
        ((300, "K"), {"path": observed("degC")}, "degC", 26.85),
        ((20, "Celsius_scale"), {"path": observed("K").copy(data=observed() + 280)}, "K", 293.15),
        ((20, "degC"), {"path": observed("degF")}, "degF", 68),
    ],
)
def test_a_model_is_given_the_targets_units(model, target, units, values):
    task = dynamical(Input(season="JFM", **target), {"a": steady(*model)})
    assert (task.units, task.predictors[0].units) == (units, units)
    assert_allclose(task.predictors[0].values[:, 0], np.broadcast_to(values, len(YEARS)), rtol=1e-6)


@pytest.mark.parametrize(("value", "stated", "units", "kept"), [(8, "m/s", "m/s", 8), (300, "K", "°C", 26.85)])
def test_a_wind_or_a_temperature_is_not_summed_as_rain(value, stated, units, kept):
    (driver,) = dynamical(Input(observed("mm"), "JFM", total=True), {"a": steady(value, stated)}).predictors
    assert (driver.units, driver.values.mean()) == (units, pytest.approx(kept))


def test_the_notes_tell_totals_from_doubts_and_a_key_overrides_both():
    model = {"a": {"path": steady(200, "mm/day", 3), "units": "mm/month"}}
    sure, doubtful, stated = (
        dynamical(Input(winters(mean, "mm/day"), units=units), model)
        for mean, units in ((200, None), (25, None), (200, "mm/day"))
    )
    assert "so read as the season's total in mm" in sure.notes[0]
    assert "if those are totals, set data.target.units=mm" in doubtful.notes[0]
    assert [task.units for task in (sure, doubtful, stated)] == ["mm", "mm/day", "mm/day"]
    assert_allclose(sure.predictors[0].values, 600)


def test_a_total_that_no_rain_could_reach_is_refused():
    rain, totals = Input(observed("mm"), "JFM", total=True), steady(400, "mm/day", 3)
    for model in (totals, {"path": totals, "units": "mm/day"}):
        with pytest.raises(InputError, match=r"data\.models\.a\.units=mm\b"):
            dynamical(rain, {"a": model})
    with pytest.raises(InputError, match=r"which no rain has reached.*data\.target\.units=mm\b"):
        seasonal(Input(winters(400, "mm/day"), units="mm/day", total=True), indices=Input(observed()))


def test_a_forecast_is_converted_as_its_hindcast_unless_it_says_otherwise():
    def forecast_of(value, units):
        new = steady(value, units, 3)[:1]
        models = {"a": {"path": steady(180, "mm/day", 3)[1:], "forecast": new}}
        return dynamical(Input(winters(200, "mm")), models, outlook=True).predictors[0].values[0, 0]

    assert [forecast_of(14, "mm/day"), forecast_of(20, "cm")] == pytest.approx([14, 200])
    with pytest.raises(InputError, match="as if in other units"):
        forecast_of(2, "mm/day")


def test_a_forecast_without_units_has_those_of_its_hindcast():
    models = {"a": {"path": steady(300, "K")[1:], "forecast": steady(301, "")[:1]}}
    task = dynamical(Input(observed("degC"), "JFM"), models, outlook=True)
    assert_allclose(task.predictors[0].values[:2, 0], [27.85, 26.85], rtol=1e-6)


@pytest.fixture
def folder(real_data):
    if not (found := Path(real_data).parent / "dynamical").is_dir():
        pytest.skip("needs the models' hindcasts, in dynamical/ beside SSTCAST_DATA")
    return found


@pytest.mark.parametrize(
    ("target", "model", "units", "start", "years", "means"),
    [
        ("tanzania_ond/chirps_hindcast.nc", "cola_hindcast.nc", "mm/day", 9, (1982, 2018), (3.08, 3.91)),
        ("southasia_jja/UCSB.PRCP.nc", "CCSM4.PRCP.nc", "mm", 5, (1991, 2020), (571, 702)),
        ("bangladesh_djf/obs_PRCP_Dec-Feb.tsv", "NCEP-CFSv2_PRCP_Dec-Feb_iniNov.tsv", "mm", 11, (1983, 2018), (31, 46)),
        ("new_york_jjas/GHCN.PRCP.tsv", "CanSIPSIC3.PRCP.tsv", "mm", 5, (1981, 1995), (96, 440)),
    ],
)
def test_the_iri_librarys_files_need_no_key(folder, target, model, units, start, years, means):
    task = dynamical(Input(folder / target), {"m": (folder / target).with_name(model)})
    (driver,) = task.predictors
    assert (task.units, driver.units, (task.last_usable[0] + 1) % 12 + 1) == (units, units, start)
    assert tuple(task.time[[0, -1]] // 12) == years
    assert_allclose([np.nanmean(task.target.values), np.nanmean(driver.values)], means, rtol=0.02)


def test_nmmes_members_give_its_own_means(folder):
    path = folder / "nmme_nino34_june_starts.nc"
    cases = dynamical(Input(path, variable="obs_n34"), {"nmme": {"path": path, "variable": "ssta"}}).by_case()
    assert [len(task.predictors) for task in cases] == [7] * 9 + [6, 5, 5]
    with xr.open_dataset(path) as file:
        december = file.sel(lead=6.5).isel(init_time=slice(35))
        assert_allclose(cases[6].target.values[:, 0], december.obs_n34)
        assert_allclose(cases[6].predictors[2].values[:, 0], december.n34a.sel(model="CanESM5"), atol=1e-5)


def test_cesms_dipole_has_four_starts_a_year(folder):
    path = folder / "cesm_dipole_hindcast.nc"
    (driver,) = dynamical(Input(observed(), "SON"), {"cesm": path}).predictors
    with xr.open_dataset(path) as file:
        assert driver.values[1997 - 1985] == pytest.approx(file.dmi[4 * (1997 - 1880) + 2, :, 2:5].mean().item())


def test_a_target_holds_totals_if_a_model_with_its_label_does():
    task = dynamical(Input(winters(25, "mm/day")), {"a": steady(120, "mm/day", 3)})
    assert task.units == task.predictors[0].units == "mm"
    assert np.nanmean(task.predictors[0].values) == pytest.approx(120)
    assert "if those are totals" not in task.notes[0]
    doubtful = dynamical(Input(winters(10, "mm")), {"a": steady(4, "mm/day", 3)})
    assert "if those are totals, set data.models.a.units=mm" in doubtful.notes[1]


def test_a_dry_seasons_totals_are_told_by_the_other_source():
    of_model = dynamical(Input(winters(10, "mm")), {"a": steady(12, "mm/day", 3)})
    of_target = dynamical(Input(winters(10, "mm/day")), {"a": steady(0.1, "mm/day", 3)})
    assert of_model.units == of_target.units == "mm"
    assert np.nanmean(of_model.predictors[0].values) == pytest.approx(12)
    assert np.nanmean(of_target.predictors[0].values) == pytest.approx(9, abs=0.1)
