"""Each provider's layout of starts, leads and members gives the months that it means."""

import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose

from sstcast.climate.months import month_index, month_label, to_dates
from sstcast.data.ensembles import part
from sstcast.data.own import Input, dynamical, monthly, seasonal
from sstcast.errors import InputError
from tests.data.hindcasts import BY_CELL, GRID, ORIGIN, YEARS, as_cpt, as_iri, expected, hindcast, observed, starts_in

MAY = hindcast()
JJA = expected(6, 7, 8)


def read(path, season="JJA", **keys):
    (driver,) = dynamical(Input(observed(), season=season), {"m": {"path": path, **keys}}).predictors
    return driver


def as_c3s(array, start="forecast_reference_time"):
    array = array.rename(init=start, lead="forecastMonth", member="number", lat="latitude", lon="longitude")
    return array.assign_coords(forecastMonth=array.forecastMonth + 1)


def with_lead(array, values, **attrs):
    return array.assign_coords(lead=("lead", np.asarray(values), attrs))


def seasonal_means():
    return MAY.isel(lead=slice(1, 4)).mean("lead").expand_dims(lead=[1])


def as_pycpt():
    first = starts_in(6)
    array = seasonal_means().squeeze("lead", drop=True).rename(init="T", member="M", lat="Y", lon="X")
    edges = {"Ti": ("T", to_dates(first)), "Tf": ("T", to_dates(first + 3) - np.timedelta64(1, "D"))}
    return array.assign_coords(T=to_dates(first + 1) + np.timedelta64(15, "D"), S=("T", to_dates(first - 1)), **edges)


def as_cfgrib():
    steps = (to_dates(starts_in(5)[0] + np.arange(1, 7)) - to_dates(starts_in(5)[0])).astype("timedelta64[ns]")
    return MAY.rename(init="time", lead="step", member="number").assign_coords(step=steps)


LAYOUTS = {
    "IRI": lambda: as_iri(MAY),
    "IRI, a season": lambda: as_iri(seasonal_means(), span=3),
    "IRI, turned about": lambda: as_iri(MAY).isel(Y=[1, 0], S=slice(None, None, -1)).assign_coords(X=[10, -10]).T,
    "C3S": lambda: as_c3s(MAY),
    "C3S, some months": lambda: as_c3s(MAY).isel(forecastMonth=[1, 2, 3]),
    "C3S, lagged": lambda: as_c3s(MAY, "indexing_time"),
    "C3S, by real starts": lambda: as_c3s(MAY.assign_coords(init=MAY.init - np.timedelta64(6, "D"))),
    "cfgrib's steps": as_cfgrib,
    "climpred": lambda: MAY,
    "climpred, from 1": lambda: with_lead(MAY[:, 1:], range(1, 6), units="months"),
    "upper case": lambda: MAY.rename(init="INIT", lead="LEAD", member="MEMBER"),
    "decimal years": lambda: MAY.rename(init="time", member="case").assign_coords(time=YEARS + 4.5 / 12),
    "PyCPT": as_pycpt,
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_gives_the_season_from_a_may_start(layout):
    (array := LAYOUTS[layout]()).to_netcdf("model.nc")
    for source in (array, "model.nc"):
        driver = read(source)
        assert_allclose(driver.values, JJA)
        assert driver.months.tolist() == starts_in(4).tolist()
        assert (driver.columns.lat.tolist(), driver.columns.lon.tolist()) == ([-5, -5, 5, 5], [10, 350, 10, 350])


def test_climpreds_seasons_are_three_months_each():
    seasons = with_lead(hindcast([3]).coarsen(lead=3).mean(), [0, 1], units="seasons")
    assert_allclose(read(seasons).values, JJA)


def test_leads_from_one_need_a_key_unless_a_convention_settles_them():
    from_one = with_lead(MAY, range(1, 7))
    with pytest.raises(InputError, match=r"data\.models\.m\.start_lead=1 if lead 1 is that month"):
        read(from_one)
    assert_allclose(read(from_one, start_lead=1).values, JJA)
    assert_allclose(read(from_one, start_lead=0).values, JJA - 1)


def test_lagged_starts_are_members_of_the_next_first():
    late = (MAY + 6).isel(member=[1]).assign_coords(init=MAY.init + np.timedelta64(15, "D"))
    Path("starts").mkdir()
    late.to_netcdf("starts/may_16.nc")
    hindcast([6], members=2).to_netcdf("starts/june_1.nc")
    driver = read("starts")
    assert_allclose(driver.values, JJA + 2)
    assert driver.months.tolist() == starts_in(5).tolist()
    with pytest.raises(InputError, match="a start after the first day of MJJ"):
        read(late, "MJJ")


def write_grib(path, lagged):
    import eccodes

    grid = {"Ni": 2, "Nj": 2, "iDirectionIncrementInDegrees": 20, "jDirectionIncrementInDegrees": 10}
    for edge, lat, lon in (("First", 5, -10), ("Last", -5, 10)):
        grid |= {f"latitudeOf{edge}GridPointInDegrees": lat, f"longitudeOf{edge}GridPointInDegrees": lon}
    message = eccodes.codes_grib_new_from_samples("regular_ll_sfc_grib1")
    kind = {"localDefinitionNumber": 12 if lagged else 16, "stream": "msmm", "type": "fcmean", "paramId": 165}
    eccodes.codes_set_key_vals(message, kind | grid | {"dataTime": 0, "bitsPerValue": 24})
    with path.open("wb") as file:
        for year, member, month in np.ndindex(len(YEARS), 2, 2):
            nominal = 10_000 * int(YEARS[year]) + 501
            keys = {"dataDate": nominal, "number": member, "forecastMonth": month + 1}
            if lagged:
                keys |= {"dataDate": nominal - 76 * member, "indexingDate": nominal, "indexingTime": 0}  # 25 April
            eccodes.codes_set_key_vals(message, keys | {"verifyingMonth": nominal // 100 + month})
            about = month_index(YEARS[year], 5) + month - ORIGIN
            eccodes.codes_set_values(message, (about + member - 0.5 + BY_CELL[::-1, ::-1]).ravel())
            eccodes.codes_write(message, file)
    eccodes.codes_release(message)


@pytest.mark.parametrize("lagged", [False, True])
def test_grib(lagged):
    write_grib(path := Path("model.grib"), lagged)
    assert_allclose(read(path, "jun").values, expected(6), atol=1e-3)
    assert list(Path().iterdir()) == [path]
    path.write_bytes(path.read_bytes()[:-50])
    with pytest.raises(InputError, match=r"model\.grib is cut off"):
        read(path, "jun")


def test_grib_names_the_extra_that_it_needs(monkeypatch):
    monkeypatch.setitem(sys.modules, "cfgrib", None)
    Path("model.grb").write_bytes(b"GRIB")
    with pytest.raises(InputError, match="pip install cfgrib"):
        read("model.grb")


def test_cpt_with_fields_levels_members_and_leads():
    blocks = [
        (
            f"cpt:field={field}, cpt:level={level} hPa, cpt:M={member}, cpt:S={month_label(start)}-01T00:00, "
            f"cpt:L={lead + 0.5} months, cpt:T={month_label(start + lead)}",
            sign * (start + lead - ORIGIN + member - 1.5 + BY_CELL) + level - 200,
        )
        for field, level, sign in (("v", 200, -1), ("u", 850, 1), ("u", 200, 1))
        for start in starts_in(5)
        for lead, member in ((1, 1), (1, 2), (2, 1), (2, 2))
    ]
    Path("model.tsv").write_text(as_cpt(blocks), newline="\r\n")
    assert_allclose(read("model.tsv", [6, 7], variable="U", level=200).values, expected(6, 7))
    with pytest.raises(InputError, match=r"set data\.models\.m\.variable to one of v, u"):
        read("model.tsv")


def test_cpt_blocks_that_leave_out_the_start_keep_the_lead():
    tags = [f"cpt:T={year}-12/{year + 1}-02" for year in YEARS]
    tags[0] = f"cpt:field=x, cpt:S=1991-10-20, {tags[0]}"
    Path("model.tsv").write_text(as_cpt(zip(tags, expected(12, 1, 2).reshape(-1, 2, 2), strict=True)))
    driver = read("model.tsv", "DJF")
    assert_allclose(driver.values, expected(12, 1, 2)[:-1])
    assert driver.months.tolist() == starts_in(10)[:-1].tolist()


def test_a_cpt_index_takes_its_lead_from_the_first_row():
    rows = "".join(f"{year}-06/08\t{value}\t0.5\n" for year, value in zip(YEARS, JJA[:, 0], strict=True))
    Path("model.tsv").write_text(
        "xmlns:cpt=http://iri.columbia.edu/CPT/v10/\ncpt:field=sst, cpt:S=1991-04-01T00:00, cpt:nrow=16, cpt:ncol=2, "
        f"cpt:row=T, cpt:col=index\n\tnino\tdmi\n{rows}"
    )
    driver = read("model.tsv", variable="nino")
    assert_allclose(driver.values, JJA[:, :1])
    assert (driver.columns.names.tolist(), driver.months.tolist()) == (["m"], starts_in(3).tolist())


@pytest.mark.parametrize("chunks", [None, (2, 20, 4, 10, 10, 18)])
def test_a_large_file_is_read_only_where_it_is_wanted(monkeypatch, chunks):
    monkeypatch.setattr(part, "SLAB", 0)
    grid = {"lat": np.arange(45.0, -50, -10), "lon": np.arange(-170.0, 180, 20)}
    array = hindcast([2, 5, 8, 11], members=10).reindex(lon=[10, 350]).assign_coords(lon=[10, -10])
    array = array.reindex(grid, fill_value=0.5).expand_dims(level=[850, 200]).astype("f4")
    array.to_netcdf("model.nc", encoding={"x": {"chunksizes": chunks}})
    target = Input(observed(), season="JJA")
    tracemalloc.start()
    task = dynamical(target, {"m": {"path": "model.nc", "box": [-5, 5, -10, 10], "level": 200}})
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert_allclose(task.predictors[0].values, JJA, atol=1e-3)
    assert peak < array.nbytes / 10


def test_members_that_are_flagged_or_missing_are_left_out_of_the_mean():
    array = MAY.copy()
    array[0, :, 0], array[1, :, 2] = np.nan, -77
    assert_allclose(read(array, missing=[-77]).values[:3] - JJA[:3], np.outer([0.5, -0.5, 0], np.ones(4)), atol=1e-9)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (lambda: observed(), "no axes of starts and leads"),
        (lambda: MAY.rename(member="region"), "3 values along 'region'"),
        (lambda: with_lead(MAY, range(6), units="days"), "give monthly or seasonal means"),
        (lambda: with_lead(MAY, np.arange(6) / 3), "neither whole months"),
        (lambda: MAY.expand_dims(level=[850, 200]), r"set data\.models\.m\.level to one of 200, 850"),
        (lambda: xr.merge([MAY, MAY.rename("z")]), r"set data\.models\.m\.variable to one of x, z"),
        (lambda: pd.Series([1.0]), "has the type Series"),
        (lambda: "none.nc", "none.nc does not exist"),
        (lambda: "table.csv", "no netCDF, GRIB or CPT file"),
        (lambda: "undated.tsv", "line 2 has no cpt:S"),
    ],
)
def test_what_cannot_be_read_names_the_cause(source, message):
    Path("table.csv").write_text("year,x\n1991,1\n")
    Path("undated.tsv").write_text(as_cpt([("cpt:field=x, cpt:T=1991-06/08", BY_CELL)]))
    with pytest.raises(InputError, match=message):
        read(source())


@pytest.mark.parametrize("layout", ["IRI, a season", "C3S", "cfgrib's steps", "PyCPT", "CPT"])
def test_a_hindcast_is_not_taken_for_observations(layout):
    if layout == "CPT":
        Path(path := "model.tsv").write_text(as_cpt([("cpt:field=x, cpt:S=1991-05-01, cpt:T=1991-06/08", BY_CELL)]))
    else:
        LAYOUTS[layout]().to_netcdf(path := "model.nc")
    advice = rf"choose data=dynamical, and give it as \+data\.models\.NAME\.path={path}"
    with pytest.raises(InputError, match=advice):
        seasonal(Input(observed(), season="JJA"), field=Input(path, season="JJA", previous_year=True))
    with pytest.raises(InputError, match=advice):
        monthly(Input(observed()), more={"m": Input(path)})


def test_a_reanalysis_with_a_reference_time_is_observations():
    field = (observed() ** 2).shift(time=7, fill_value=1) + xr.DataArray(BY_CELL, GRID)
    field.time.attrs["standard_name"] = "forecast_reference_time"
    field = field.assign_coords(step=np.timedelta64(12, "h"), number=0)
    assert seasonal(Input(observed(), season="JJA"), field=Input(field)).predictors[0].is_field


def test_observations_on_starts_and_leads_are_a_target():
    by_lead = hindcast([1, 7], leads=12).isel(member=1, lat=0, lon=0, drop=True)
    task = dynamical(Input(by_lead, season="JJA"), {"m": MAY})
    assert_allclose(task.target.values, JJA[:, :1])
    with pytest.raises(InputError, match=r"is a forecast.*different values for 1991-07"):
        dynamical(Input(by_lead + by_lead.lead, season="JJA"), {"m": MAY})


@pytest.mark.parametrize("layout", ["IRI", "PyCPT"])
def test_a_target_states_its_season_by_pointwidth_or_by_its_first_and_last_days(layout):
    target = as_pycpt().isel(M=[1]).drop_vars("S")
    if layout == "IRI":
        middles = ("T", starts_in(7) + 0.5 - ORIGIN, {"units": "months since 1960-01-01", "pointwidth": 3})
        target = target.drop_vars(["Ti", "Tf"]).assign_coords(T=middles)
    target.to_netcdf("target.nc")
    task = dynamical(Input("target.nc"), {"m": MAY})
    assert (task.target.span, task.time.tolist()) == (3, starts_in(6).tolist())
    assert_allclose(task.target.values, task.predictors[0].values)


def test_inspect_describes_a_hindcast(sstcast, capsys):
    as_c3s(hindcast([5, 11])).expand_dims(level=[850, 200]).to_netcdf("model.nc")
    sstcast("inspect", "model.nc")
    assert [line.strip() for line in capsys.readouterr().out.splitlines()[3:8]] == [
        "starts: 32, 1991-05 to 2006-11, on 1 May, 1 November",
        "leads: 6, for its months 1 to 6",
        "members: 3",
        "grid: 2 × 2 cells in -5 to 5°N, 350 to 10°E",
        "levels: 200, 850",
    ]


def test_a_stated_width_wins_over_start_lead():
    two_months = as_iri(hindcast(), span=2)
    found, stated = (
        dynamical({"path": observed(), "season": "JJ"}, {"m": {"path": two_months, **key}})
        for key in ({}, {"start_lead": 0})
    )
    assert_allclose(stated.predictors[0].values, found.predictors[0].values)
