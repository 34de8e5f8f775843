"""Providers' formats, with invented values."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from sstcast.data.tables import read_table, read_with_doubts
from sstcast.data.tables.hints import Hints
from sstcast.errors import InputError

nan = np.nan
ID = "KE000000001"
JANUARY = pd.date_range("1981-01-01", "1981-01-31")
TENTHS = [999, 55, 0, *[20] * 28]  # the second day failed its check
MM = [99.9, nan, 0, *[2] * 28]
DAYS = list(zip(JANUARY, TENTHS, [" ", "O", *" " * 29], strict=True))


def rows(header, row):
    return header + "".join(row(day, tenths, failed.strip()) + "\n" for day, tenths, failed in DAYS)


DAILY = {
    "ghcn .dly": "".join(
        f"{ID}198101{element}" + "".join(f"{value:5d} {failed}S" for _, value, failed in DAYS) + "\n"
        for element in ("PRCP", "TMAX", "WT01")
    ),
    "ghcn by station": rows("", lambda day, value, failed: f"{ID},{day:%Y%m%d},PRCP,{value},,{failed},S,0700"),
    "ghcn access": rows(
        '"STATION","DATE","LATITUDE","LONGITUDE","ELEVATION","NAME","PRCP","PRCP_ATTRIBUTES"\n',
        lambda day, value, failed: f'"{ID}","{day:%F}","-1.1","30.1","9.0","KARO, KE","{value:5d}",",{failed},S"',
    ),
    "cdo": rows(
        '"STATION","NAME","DATE","PRCP","PRCP_ATTRIBUTES"\n',
        lambda day, value, failed: f'"{ID}","KARO, KE","{day:%F}","{value / 10}",",{failed},S,"',
    ),
    "ecad": rows(
        "Made on: 01-02-2020\n\n24-28 RR   : precipitation amount in 0.1 mm\n\nSTAID, SOUID,    DATE,   RR, Q_RR\n",
        lambda day, value, failed: f"   162,100522,{day:%Y%m%d},{value:5d},{len(failed):5d}",
    ),
    "knmi": rows(
        "# STN  LON(east)  LAT(north)  ALT(m)  NAME\n# 901:  5.180  52.100  1.90  KARO\n"
        "# RH = Etmaalsom van de neerslag (in 0.1 mm) (-1 voor <0.05 mm);\n# STN,YYYYMMDD,   RH\n#\n",
        lambda day, value, failed: f"  901,{day:%Y%m%d},{'' if failed else value or -1:>5}",
    ),
    "bom": rows(
        "Product code,Bureau of Meteorology station number,Year,Month,Day,Rainfall amount (millimetres),"
        "Period over which rainfall was measured (days),Quality\n",
        lambda day, value, failed: f"IDCJAC0009,009021,{day:%Y,%m,%d},{value / 10},{3 if failed else 1},N",
    ),
}


@pytest.mark.parametrize("name", DAILY)
def test_daily_rain_is_in_millimetres_and_without_what_failed(tmp_path, name):
    (path := tmp_path / "station.txt").write_text(DAILY[name])
    table = read_with_doubts(path, Hints())
    assert len(table) == (2 if name == "ghcn .dly" else 1)
    rain = table[next(iter(table))]
    assert (rain.dims, rain.attrs) == (("time", "station"), {"units": "mm"})
    assert_array_equal(rain.time, JANUARY)
    assert_array_equal(rain[:, 0], MM)


MONTHS = [(500, " "), (-9999, " "), (999, " "), (700, "O"), *[(10, " ")] * 8]
MONTHLY = {
    "ghcnm.dat": (f"{ID}1981TAVG" + "".join(f"{10 * v if v > 0 else v:5d} {q}k" for v, q in MONTHS) + "\n", "TAVG"),
    "v2.prcp": ("1010000000101981" + "".join(f"{-9999 if q == 'O' else v:5d}" for v, q in MONTHS) + "\n", "PRCP"),
    "v4.csv": (
        "".join(
            f'{ID},"KARO, W"  ,  -1.1000,   30.1000,  1650.0,1981{month:02d},{value:6d}, ,{flag},D,    12\n'
            for month, (value, flag) in enumerate(MONTHS, 1)
        ),
        "PRCP",
    ),
}


@pytest.mark.parametrize("name", MONTHLY)
def test_ghcn_monthly(tmp_path, name):
    text, element = MONTHLY[name]
    (path := tmp_path / name).write_text(text)
    table = read_table(path)
    assert (list(table), table[element].units) == ([element], "mm" if element == "PRCP" else "°C")
    assert_allclose(table[element][:, 0], [50, nan, 99.9, nan, *[1] * 8])


def test_clicom(read):
    days = ["0,T", "-99999,M", *["3,"] * 26, *["-99999,M"] * 3]
    table = read(f"101,67774010,005,,1981-02,{','.join(days)}\n")
    assert (table.station.item(), table["005"].item()) == ("67774010", pytest.approx(78 / 27))


def test_a_cut_ghcn_file_is_refused_and_so_is_another_format(read):
    with pytest.raises(InputError, match="line 2: 229 characters"):
        read(DAILY["ghcn .dly"][:499])
    with pytest.raises(InputError, match="is not laid out as bom is; change or leave out format"):
        read(DAILY["knmi"], format="bom")
    assert read(DAILY["knmi"], format="table", real=[999]).RH.item() == pytest.approx((999 + 560) / 30)


def test_the_met_offices_stations_in_a_folder(tmp_path):
    for name, lon in (("karo", "-0.449"), ("oru", "1.5")):
        (tmp_path / f"{name}.txt").write_text(
            f"{name}\nLocation 5078E 1767N, Lat 51.479 Lon {lon}, 25m amsl\nEstimates are marked with a *.\n"
            "   yyyy  mm   tmax    rain     sun\n              degC      mm   hours\n"
            "   1948   1    8.9    85.0*    ---\n   1948   2    7.9*   26.0    41.2#  Provisional\nSite closed\n"
        )
    table = read_table(tmp_path)
    assert (table.rain.units, table.lon.values.tolist()) == ("mm", [359.551, 1.5])
    assert_array_equal(table.to_dataarray()[..., 1], [[8.9, 7.9], [85, 26], [nan, 41.2]])


LISTS = {
    "csv": "Gauges\nName;WMO;Latitude;Longitude\nOru Hill;77;2,5;-3\nKaro;63740;-1,25;30,5\n",
    "ecad": "STAID,STANAME ,CN,      LAT,       LON\n\n63740,KARO    ,KE,-01:15:00,+030:30:00\n"
    "   77,ORU HILL,KE,+02:30:00,-003:00:00\n",
}


@pytest.mark.parametrize("listing", LISTS)
def test_a_folder_with_a_list_of_coordinates(tmp_path, listing):
    (tmp_path / "stations.txt").write_text(LISTS[listing])
    (tmp_path / "README.txt").write_text("Rain at two gauges")
    (tmp_path / "karo.csv").write_text("date,Karo (mm)\n1981-01,1\n1981-02,2\n")
    (tmp_path / "rain_00077.csv").write_text("year,month,rain (mm)\n1981,2,3\n1981,3,4\n")
    for table in read_table(tmp_path), read_table(tmp_path / "*.csv", coordinates=tmp_path / "stations.txt"):
        assert_array_equal(table.value, [[1, nan], [2, 3], [nan, 4]])
        assert (table.lat.values.tolist(), table.lon.values.tolist()) == ([-1.25, 2.5], [30.5, 357])
    (tmp_path / "lemba.csv").write_text("date,x (mm)\n1981-01,1\n")
    with pytest.raises(InputError, match="does not list 1 of the 3 stations: 'lemba'"):
        read_table(tmp_path)
    (tmp_path / "lemba.csv").write_text("date,x (in)\n1981-01,1\n")
    with pytest.raises(InputError, match=r"lemba\.csv has 'value' in in, and others in mm"):
        read_table(tmp_path)


def test_coordinates_make_stations_of_columns_and_come_from_ghcns_inventory(tmp_path, read):
    (listing := tmp_path / "list.txt").write_text(
        f"{ID}  -1.1000   30.1000 1650.0    KARO 2.5 NE\nKE000000002   2.0000  -31.0000   12.0    ORU\n"
    )
    table = read(f"date,KE000000002,{ID}\n1981-01,1,2\n1981-02,3,4\n", coordinates=listing)
    assert (table.lon.values.tolist(), table.value.values.tolist()) == ([329, 30.1], [[1, 2], [3, 4]])
    assert read(DAILY["ghcn .dly"], coordinates=listing).lat.item() == -1.1


def test_files_that_share_no_date_are_one_record(tmp_path):
    for year in (1981, 1982):
        (tmp_path / f"{year}.csv").write_text(f"date,a,b\n{year}-01,1,{year - 1980}\n{year}-02,3,4\n")
    assert read_table(tmp_path).b.values.tolist() == [1, 4, 2, 4]
