import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from sstcast.data.tables import read_table
from sstcast.errors import InputError

STATIONS = [("00353", "New York", 40.7, -74.0), ("2001", "Hohhot", -8.5, 111.7)]
RAIN = [[10, 20], [11, np.nan], [12, 22]]
LONG = pd.DataFrame(
    [(1997 + step, *station, 1850, RAIN[step][at]) for step in range(3) for at, station in enumerate(STATIONS)],
    columns=["year", "station", "name", "lat", "lon", "elev", "rain"],
)
LAYOUTS = {
    "long": LONG.to_csv(index=False),
    "long, in another order": LONG[["rain", "lon", "station", "elev", "lat", "year"]].dropna().to_csv(index=False),
    "long, with numbered rows": LONG.to_csv(index_label="id"),
    "long, aligned": LONG.to_string(index=False),
    "long, in Chinese": LONG.to_csv(index=False, header=["年", "站号", "站名", "纬度", "经度", "海拔", "降水"]).encode(
        "gbk"
    ),
    "long, with hemispheres": LONG.assign(lat=["40.7N", "8°30'S"] * 3, lon=["74°W", "111.7 E"] * 3).to_csv(index=False),
    "a column each": "year,00353,2001\nlat,40.7,-8.5\nlon,-74,111.7\n1997,10,20\n1998,11,\n1999,12,22\n",
    "CPT version 9": "STN 00353 2001\nLAT 40.7 -8.5\nLON -74 111.7\n1997 10 20\n1998 11 -999\n1999 12 22\n",
    "a row each": "name,id,lat,lon,1997,1998,1999\nNew York,00353,40.7,-74,10,11,12\nHohhot,2001,-8.5,111.7,20,,22",
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_stations(read, layout):
    (rain,) = read(LAYOUTS[layout]).values()
    assert rain.dims == ("year", "station")
    assert_array_equal(rain, RAIN)
    assert {name: coord.values.tolist() for name, coord in rain.coords.items()} == {
        "year": [1997, 1998, 1999],
        "station": ["00353", "2001"],
        "lat": [40.7, -8.5],
        "lon": [286, 111.7],
    }


def test_station_year_and_twelve_months(read):
    header = "station,year,lat,lon,Jan,Feb,Mar,Apr,May,Jun,Jul,Aug,Sep,Oct,Nov,Dec\n"
    rows = [
        f"{s},{y},10,20,{','.join(str(100 * (y % 2) + 20 * s + m) for m in range(12))}\n"
        for s in (1, 2)
        for y in (1996, 1997)
    ]
    rain = read(header + "".join(rows)).value
    assert dict(rain.sizes) == {"time": 24, "station": 2}
    assert rain.sel(time="1997-03-01").values.tolist() == [122, 142]


@pytest.mark.parametrize("header", ["date,name,value", "date,index,value", ""])
def test_names_without_coordinates(read, header):
    dataset = read(f"{header}\n1998-01,pdo,1.5\n1998-01,amo,0.3\n1998-02,amo,0.4\n1998-02,pdo,1.6\n")
    assert (set(dataset.coords), dataset.station.values.tolist()) == ({"time", "station"}, ["pdo", "amo"])
    assert_array_equal(dataset.to_dataarray()[0], [[1.5, 0.3], [1.6, 0.4]])


def test_coordinates_without_names(read):
    dataset = read(LONG[["year", "lat", "lon", "rain"]].to_csv(index=False))
    assert dataset.lon.values.tolist() == [286, 111.7]
    assert_array_equal(dataset.rain, RAIN)


def test_a_latitude_that_changes_from_year_to_year_is_a_value(read):
    assert read("year,lat,lon\n1997,21.5,120\n1998,19.5,135\n").lat.values.tolist() == [21.5, 19.5]


def test_columns_named_by_numbers_are_not_years(read):
    assert list(read("year,2001,2002,2003\n1997,1,2,3\n1998,4,5,6\n")) == ["2001", "2002", "2003"]


@pytest.mark.parametrize(
    ("changed", "cause"),
    [
        (LONG.assign(year=[1997] * 3 + [1998] * 3), "line 4: 1997 appears more than once for station '00353'"),
        (LONG.rename(columns={"lat": "lon", "lon": "lat"}), "line 3, column 'lat': '111.7' is not a latitude"),
        (LONG.assign(lat=[30, -8.5, 40.7, -8.5, 40.7, -8.5]), "line 2, column 'lat': '30.0' is far from"),
    ],
)
def test_bad_stations(read, changed, cause):
    with pytest.raises(InputError, match=cause):
        read(changed.to_csv(index=False))


def test_a_workbook_gives_a_variable_for_each_sheet_of_data(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Made on", pd.Timestamp("2024-01-15")])
    for name, values in {"North": [1.234, 987], "South": [None, 2.5]}.items():
        sheet = book.create_sheet(name)
        for row in [["Monthly rain"], [], [None, "Date", "rain"]]:
            sheet.append(row)
        for month, value in enumerate(values, 1):
            sheet.append([None, pd.Timestamp(1998, month, 1), value])
    book.save(path := tmp_path / "book.xlsx")
    dataset = read_table(path)
    assert (list(dataset), dataset.time.dt.month.values.tolist()) == (["North", "South"], [1, 2])
    assert_array_equal(dataset.to_dataarray(), [[1.234, 987], [np.nan, 2.5]])

    book["North"]["C5"] = "dry"
    book.save(path)
    with pytest.raises(InputError, match="sheet 'North', row 5, column 'rain': 'dry' is not a number"):
        read_table(path)
    path.write_bytes(path.read_bytes()[:-200])
    with pytest.raises(InputError, match="cut off"):
        read_table(path)


@pytest.mark.parametrize("rows", ["MONTHLY/LAT,-1.5,2", "LAT,-1.5,2\nMONTHLY/ELV,900,40"])
def test_the_climate_data_tools_layout(read, rows):
    dataset = read(f"Stations,Abo,Bela\nLON,30,31.5\n{rows}\n198101,1,2\n198102,3,4\n198103,5,6\n")
    assert dataset.station.values.tolist() == ["Abo", "Bela"]
    assert (dataset.lat.values.tolist(), dataset.lon.values.tolist()) == ([-1.5, 2], [30, 31.5])
    assert dataset.value[0].values.tolist() == [1, 2]
