"""The CF conventions' layouts of stations all give the same table."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose

from sstcast.data.own import Input
from sstcast.data.own.opening import open_target
from sstcast.data.own.totals import as_totals
from sstcast.errors import InputError

NAMES = ["Bobo-Dioulasso", "Ségou"]
DAYS = np.arange(59.0)
RAIN = np.array([np.ones(59), np.where(DAYS < 31, np.nan, DAYS)])  # the second station begins in February
TIME, MM = {"units": "days since 2001-01-01"}, {"units": "mm"}
STATION, DAY = np.nonzero(np.isfinite(RAIN))


def stations(names=NAMES, **variables):
    places = {"latitude": ("n", [11.0, 13], {"units": "degrees_north"}), "longitude": ("n", [-4.0, -6])}
    return xr.Dataset({"label": ("n", names, {"cf_role": "timeseries_id"}), **places, **variables})


def orthogonal(**names):
    marks = ("n", "time"), np.zeros(RAIN.shape, "i1"), {"flag_meanings": "good bad"}
    return stations(**names, time=("time", DAYS, TIME), pr=(("n", "time"), RAIN, MM), qc=marks)


def indexed():
    order = np.random.default_rng(0).permutation(len(DAY))
    ragged = stations(
        time=("obs", DAYS[DAY], TIME),
        pr=("obs", RAIN[STATION, DAY], MM),
        i=("obs", STATION, {"instance_dimension": "n"}),
    )
    return ragged.isel(obs=order)


LAYOUTS = {
    "orthogonal": lambda: orthogonal().assign_coords(n=[0, 1]),
    "characters": lambda: orthogonal(names=np.array([name.ljust(20).encode() for name in NAMES])),
    "Windows' characters": lambda: orthogonal(names=np.array([name.encode("cp1252") for name in NAMES])),
    "contiguous": lambda: stations(
        time=("obs", DAYS[DAY] + (7 + STATION) / 24, TIME),  # each reads its gauge at its own hour
        pr=("obs", RAIN[STATION, DAY], MM),
        row_size=("n", [59, 28], {"sample_dimension": "obs"}),
    ),
    "indexed": indexed,
    "incomplete": lambda: stations(
        time=(("n", "obs"), [DAYS, np.roll(RAIN[1], -31)], TIME),
        pr=(("n", "obs"), [RAIN[0], np.roll(RAIN[1], -31)], MM),
    ),
}


def assert_read(source):
    opened = as_totals(open_target(Input(source, total=True)))
    record = opened.read(opened.months)
    assert (record.columns.names.tolist(), record.columns.lat.tolist()) == (NAMES, [11, 13])
    assert_allclose(record.values, [[31, np.nan], [28, DAYS[31:].sum()]])
    assert_allclose(opened.read_days(np.array(["2001-02-03"], "datetime64[D]")), [[1, 33]])


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_as_a_file_and_as_an_object(layout):
    LAYOUTS[layout]().to_netcdf("stations.nc")
    assert_read("stations.nc")
    assert_read(xr.load_dataset("stations.nc"))
    assert "numbers" not in open_target(Input(xr.load_dataset("stations.nc"))).labelling


@pytest.mark.parametrize(
    "parts", [[{"n": 0}, {"n": 1}], [{"n": [0]}, {"n": [1]}], [{"time": slice(40)}, {"time": slice(40, 59)}]]
)
def test_files_of_other_stations_or_other_days_are_joined(parts, tmp_path):
    (tmp_path / "all").mkdir()
    for number, part in enumerate(parts):
        orthogonal().isel(part).to_netcdf(f"all/{number}.nc")
    assert_read("all")
    orthogonal().assign(pr=orthogonal().pr + 1).to_netcdf("all/revised.nc")
    with pytest.raises(InputError, match="revised"):
        open_target(Input("all/*.nc"))


def test_hours_and_a_models_days_make_months():
    hours = xr.DataArray(np.arange(236.0), {"time": pd.date_range("2001-02-01", periods=236, freq="6h")}, name="t")
    model = xr.DataArray(np.ones(60), {"time": ("time", np.arange(60), TIME | {"calendar": "360_day"})}, name="t")
    for series, means in ((hours, [55.5, 173.5]), (model, [1, 1])):
        series.to_netcdf("series.nc")
        opened = open_target(Input("series.nc", missing_days=0))
        assert_allclose(opened.read(opened.months).values[:, 0], means)


def test_counts_that_do_not_add_up_are_refused():
    ragged = LAYOUTS["contiguous"]()
    ragged.isel(obs=slice(80)).to_netcdf("stations.nc")
    with pytest.raises(InputError, match="add up to 87"):
        open_target(Input("stations.nc"))
