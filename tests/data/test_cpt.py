import re
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_array_equal

from sstcast.climate.months import month_index, to_dates
from sstcast.data.cpt import write_cpt
from sstcast.data.tables import read_table
from sstcast.errors import InputError

PATH = Path("file.tsv")
TIME = {"time": to_dates([month_index(year, 12) for year in (1996, 1997)])}
IDS = {"station": ["007", "B"]}
SHAPES = {
    "series": (["time"], TIME),
    "stations": (["time", "station"], TIME | IDS | {"lat": ("station", [-5.5, 8]), "lon": ("station", [350, 20.25])}),
    "stations without coordinates": (["time", "station"], TIME | IDS),
    "grid": (["time", "lat", "lon"], TIME | {"lat": [-2.5, 2.5], "lon": [0.0, 5.0, 355.0]}),
}
OPENING = "xmlns:cpt=http://iri.columbia.edu/CPT/v10/\n"


def example(shape, categories=False):
    dims, coords = SHAPES[shape]
    sizes = [len(coords[dim]) for dim in dims] + [3] * categories
    values = np.random.default_rng(0).random(sizes)
    values[(1,) * len(dims)] = np.nan
    return xr.DataArray(values, coords, dims + ["category"] * categories, name="rain")


@pytest.mark.parametrize("rows", ["5,  1.5  ,  2.25\n0,  3.5  ,  4", "5,0 1,5 2,25\n0,0 3,5 4,0"])
def test_commas_between_padded_values_are_told_from_decimal_commas(rows):
    tags = "cpt:field=rain, cpt:T=1996-12, cpt:nrow=2, cpt:ncol=2, cpt:row=Y, cpt:col=X"
    PATH.write_text(f"{OPENING}{tags}\n 10 20\n{rows}\n")
    assert_array_equal(read_table(PATH).rain.sel(lat=[5, 0])[0], [[1.5, 2.25], [3.5, 4]])


@pytest.mark.parametrize("span", [1, 3, 12])
@pytest.mark.parametrize("categories", [False, True])
@pytest.mark.parametrize("shape", SHAPES)
def test_what_is_written_is_read_back(shape, categories, span):
    write_cpt(PATH, (array := example(shape, categories)).T, span=span, units="mm/day")
    dataset = read_table(PATH)
    xr.testing.assert_allclose(dataset.rain, array, rtol=1e-8)
    assert (dataset.attrs, dataset.rain.units) == ({"span": span}, "1" if categories else "mm/day")


def test_the_layout_of_probabilities_at_stations():
    array = example("stations", True)[:1].copy(data=[[[0.5, 0.3, 0.2], [np.nan] * 3]])
    write_cpt(PATH, array, span=3, units="mm")
    assert PATH.read_text() == OPENING + "cpt:ncats=3\n" + "".join(
        f"cpt:field=rain, cpt:C={number}, cpt:clim_prob=0.333333333333, cpt:nrow=1, cpt:ncol=2, cpt:row=T, "
        "cpt:col=station, cpt:units=probability (%), cpt:missing=-1\n"
        f"\t007\tB\ncpt:Y\t-5.5\t8\ncpt:X\t350\t20.25\n1996-12/1997-02\t{percent}\t-1\n"
        for number, percent in enumerate([50, 30, 20], 1)
    )


def test_a_grid_runs_from_north_to_south_and_across_greenwich():
    array = example("grid")[:1].copy(data=[[[1, 2, 3], [4, 5, 6]]]).assign_coords(time=to_dates([month_index(1979, 6)]))
    write_cpt(PATH, array, span=4, units="mm")
    assert PATH.read_text().splitlines()[2:] == [
        "cpt:T\t1979-06/09",
        "cpt:field=rain, cpt:T=1979-06/09, cpt:nrow=2, cpt:ncol=3, cpt:row=Y, cpt:col=X, "
        "cpt:units=mm, cpt:missing=-999",
        "\t-5\t0\t5",
        "2.5\t6\t4\t5",
        "-2.5\t3\t1\t2",
    ]


def test_one_station_picked_from_many_is_a_series():
    write_cpt(PATH, example("stations").copy(data=[[1, 2], [3, 4]]).sel(station="B"), span=1, units="mm")
    assert read_table(PATH).rain.values.tolist() == [2, 4]


def test_names_neither_break_the_format_nor_become_formulas():
    array = example("stations").rename("=SUM(A1), cpt:nrow=9\n").assign_coords(station=["-New\tYork", "-New York"])
    write_cpt(PATH, array, span=1, units="mm, cpt:ncol=7")
    cells = [
        cell.strip() for line in PATH.read_text().splitlines()[2:4] for cell in line.replace(",", "\t").split("\t")
    ]
    assert not [cell for cell in cells if cell.startswith(("=", "+", "-", "@"))]
    (rain,) = read_table(PATH).values()
    assert (rain.shape, rain.station.values.tolist()) == ((2, 2), ["_-New_York_1", "_-New_York_2"])


def test_values_that_look_like_flags_survive():
    write_cpt(PATH, example("stations").copy(data=[[-999, 99.99], [np.nan, -1200]]), span=1, units="mm")
    assert_array_equal(read_table(PATH).rain, [[-999, 99.99], [np.nan, -1200]])


def test_indices_and_tags_that_later_blocks_leave_out():
    PATH.write_text(
        f"{OPENING}cpt:nfields=2\t\t\ncpt:field=sst, cpt:nrow=2, cpt:ncol=2, cpt:row=T, cpt:col=index, cpt:units=C; "
        "cpt:missing=-9.\nnino3 nino4\n1998-1 1.5 -9.\n1998-2 2.5 3\n"
        "cpt:field=slp, cpt:ncol=1\nsoi\n1998-1 4\n1998-2 5\n"
    )
    dataset = read_table(PATH)
    assert list(dataset) == ["nino3", "nino4", "soi"]
    assert_array_equal(dataset.to_dataarray(), [[1.5, 2.5], [np.nan, 3], [4, 5]])


@pytest.mark.parametrize(("shape", "categories"), [("grid", False), ("grid", True), ("stations", True)])
def test_a_file_cut_after_any_line_is_refused(shape, categories):
    write_cpt(PATH, example(shape, categories), span=1, units="mm")
    lines = PATH.read_text().splitlines(keepends=True)
    for kept in range(1, len(lines)):
        PATH.write_text("".join(lines[:kept]))
        with pytest.raises(InputError, match=r"file\.tsv.*cut off"):
            read_table(PATH)


@pytest.mark.parametrize(
    ("shape", "times", "starts", "written"),
    [
        ("grid", [1, 0], [(1997, 10), (1996, 11)], [(2.5, "1996-11"), (3.5, "1997-10")]),
        ("stations", [0], [(1996, 11)], [(2.5, "1996-11")]),
        # IRI's reader fails on a start that two maps share, and on one above several rows.
        ("grid", [0, 1], [(1996, 11)], []),
        ("stations", [0, 1], [(1996, 11), (1997, 11)], []),
    ],
)
def test_starts_are_written_where_iris_reader_takes_them(shape, times, starts, written):
    array = example(shape)[times]
    write_cpt(PATH, array, span=3, units="mm", start=[month_index(*start) for start in starts])
    found = re.findall(r"cpt:L=(\S+) months, cpt:S=(\S+)-01T00:00,", PATH.read_text())
    assert [(float(lead), start) for lead, start in found] == written
    xr.testing.assert_allclose(read_table(PATH).rain, array.sortby("time"))


def test_names_that_iris_reader_takes_for_comments_or_dates_are_changed():
    array = example("stations without coordinates").assign_coords(station=["São Tomé #2", "12-3"])
    write_cpt(PATH, array, span=1, units="mm")
    assert read_table(PATH).station.values.tolist() == ["São_Tomé__2", "_12-3"]
