"""What a user may state, and what need not parse."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from sstcast.errors import InputError

nan = np.nan


def test_the_headers_row(read):
    text = "when,rain,sun\nof,the,gauge\n1998-01,1,2\n1998-02,3,4\n"
    assert list(read(text)) == ["the", "gauge"]
    assert list(read(text, header_row=1)) == ["rain", "sun"]
    assert list(read(text, header_row=0)) == ["1", "2"]


@pytest.mark.parametrize("stated", [["rok", "okres"], [3, 2]])
def test_the_dates_columns(read, stated):
    text = "entered,okres,rok,rain\n2020-05-01,7,1998,1\n2020-05-01,8,1998,2\n"
    with pytest.raises(InputError, match=r"appears more than once.*station_column.*date_columns"):
        read(text)
    table = read(text, date_columns=stated)
    assert (list(table), table.time.dt.strftime("%Y-%m").values.tolist()) == (["rain"], ["1998-07", "1998-08"])


def test_the_stations_column(read):
    text = "code,date,post,rain\nRR,1998-01,A,1\nRR,1998-01,B,2\nRR,1998-02,A,3\n"
    with pytest.raises(InputError, match="station_column"):
        read(text)
    assert_array_equal(read(text, station_column="post").rain, [[1, 2], [3, nan]])
    with pytest.raises(InputError, match=r"station_column names 'site', and the table's 4 columns begin 'code'"):
        read(text, station_column="site")


def test_only_the_columns_that_are_asked_for_must_parse(read):
    text = "date,rain,sun\n1998-01,1,s/d\n1998-02,3,4\n"
    assert read(text, column="rain").rain.values.tolist() == [1, 3]
    with pytest.raises(InputError, match=r"line 2, column 'sun': 's/d' is not a number.*missing.*column"):
        read(text, column="sun")
    assert_array_equal(read(text, missing=["S/D"]).sun, [nan, 4])


def test_a_gauge_is_a_station_or_what_it_measured(read):
    assert list(read("date,gauge,satellite\n1998-01,12,1\n1998-02,30,4\n")) == ["gauge", "satellite"]
    long = "1998-01,7,1.5\n1998-01,8,2.5\n1998-02,7,3.5\n1998-02,8,4.5\n"
    assert read(f"date,gauge,rain\n{long}").station.values.tolist() == ["7", "8"]
    assert read(f"date,station,gauge\n{long}").gauge.values.tolist() == [[1.5, 2.5], [3.5, 4.5]]


def test_traces_and_marks_on_values(read):
    cells = ["T", "tr", "<0.1", "0.0T", "12.5*", "3 E", "4#", "7?"]
    text = "year,rain\n" + "".join(f"{year},{cell}\n" for year, cell in enumerate(cells, 1991))
    assert_array_equal(read(text).rain, [0, 0, 0, 0, 12.5, 3, 4, nan])
    aligned = "year  rain   sun\n1991   1.0   2.0\n1992   3.0   4.0\n1993   5.0   6.0#  Provisional\n"
    assert read(aligned).sun.values.tolist() == [2, 4, 6]


def test_marks_in_a_column_of_their_own(read):
    text = "year,rain (mm),rain_flag,tmax,QC\n1991,,T,20,0\n1992,5,failed,21,0\n1993,6,S,22,3\n"
    table = read(text)
    assert_array_equal(table.to_dataarray(), [[0, nan, 6], [20, 21, 22]])
    assert (table["rain (mm)"].marks, table.tmax.marks) == (["S"], ["3"])
    assert_array_equal(read(text, bad_marks=["S", 3]).to_dataarray(), [[0, nan, nan], [20, 21, nan]])


@pytest.mark.parametrize(
    ("others", "expected"),
    [([0] * 20 + list(range(1, 62, 2)), 99.9), (range(160, 500, 17), 99.9), (np.arange(24, 36, 0.5), nan)],
)
def test_a_lone_99_9_is_rain_among_rain_and_a_gap_among_temperatures(read, others, expected):
    text = "year,x\n" + "".join(f"{year},{value}\n" for year, value in enumerate([99.9, *others], 1901))
    assert_array_equal(read(text).x[0], expected)


def test_a_note_or_a_header_deep_in_a_long_table_is_passed_over(read, monkeypatch):
    monkeypatch.setattr("sstcast.data.tables.finding.ENDS", 5)
    rows = [f"{year},{year % 7}" for year in range(1951, 1991)]
    for inserted in ([], ["year,x"], ["# 1970,5"], ['the 5" gauge was moved']):
        table = read("\n".join(["year,x", *rows[:20], *inserted, *rows[20:], "Mean,3"]))
        assert_array_equal(table.x, np.arange(1951, 1991) % 7)


def test_a_stated_encoding(read):
    assert list(read("year,Łódź\n1998,1\n".encode("cp1250"), encoding="cp1250")) == ["Łódź"]
    with pytest.raises(InputError, match="encoding=latin99: is no encoding"):
        read("year,x\n1998,1\n", encoding="latin99")
