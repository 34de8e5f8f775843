"""Providers' layouts with invented values. Each file has 31 days of January 1998, in which 49.6 mm fell."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from sstcast.data.tables import read_table, splitting
from sstcast.errors import InputError

DAYS = range(1, 32)  # on day d, d tenths of a mm


def rows(head, row):
    return head + "".join(f"{row(day)}\n" for day in DAYS)


def clicom(separator):
    values = [cell for day in DAYS for cell in (f"{day / 10}", "")]
    return "".join(separator.join(["1", "63740", "5", "", f"{year}-01", *values]) + "\n" for year in (1998, 1999))


FILES = {
    "KNMI's gauges, whose units are in a second line": (
        rows(
            "RD       = neerslag/\n           rain of a day in 0.1 mm\n\nSTN,YYYYMMDD,   RD,\n",
            lambda day: f" 89,199801{day:02d},{day:5d},",
        ),
        "mm",
    ),
    "KNMI's months": (
        "RAIN OF MONTHS (0.1 mm)\n\nSTN,YYYY,JAN,FEB,MAR,APR,MAY,JUN,JUL,AUG,SEP,OCT,NOV,DEC,YEAR\n"
        + "".join(f"260,{year}{',496' * 12},5952\n" for year in (1998, 1999)),
        "mm",
    ),
    "ECA&D, reworded": (rows("Sta Id,Sou Id,Date,Rr,Q Rr\n", lambda day: f"1,2,199801{day:02d},{day},0"), "mm"),
    "CDO with exponents": (rows("STATION,DATE,PRCP\n", lambda d: f"KE000000001,1998-01-{d:02d},{d / 10:.2e}"), "mm"),
    "CDO as text": (
        rows(
            f"STATION           STATION_NAME DATE     PRCP\n{'-' * 17} {'-' * 12} -------- ----\n",
            lambda day: f"GHCND:USC00000001 KARO 2 N US  199801{day:02d} {day}",
        ),
        "mm",
    ),
    "DWD": (rows("STATIONS_ID;MESS_DATUM;QN_4; RSK;eor\n", lambda d: f"  44;199801{d:02d};  5; {d / 10};eor"), "mm"),
    "AHCCD": (
        "1,KARO, mm, Updated to 2017\n1,KARO, mm, Mise à jour 2017\nYear Mo "
        + " ".join(f"Day{day:02d}" for day in DAYS)
        + "\n 1998  1"
        + "".join(f"{day / 10:8.2f}{'TAE '[day % 4]}" for day in DAYS)
        + f"\n 1998  2 {'-9999.99M' * 31}\n",
        "mm",
    ),
    "Climsoft": (rows("", lambda day: f"67774010,5,surface,1998-01-{day:02d} 06:00:00,{day / 10:.2f},"), None),
    "CLICOM with semicolons": (clicom(";"), None),
    "CLICOM with tabs": (clicom("\t"), None),
    "days under an unknown name": (rows("YEAR,MONTH,DT,RF\n", lambda day: f"1998,1,{day},{day / 10}"), None),
}


@pytest.mark.parametrize("name", FILES)
def test_january_has_its_rain(read, name):
    text, units = FILES[name]
    (rain,) = read(text, total=True).values()
    assert_allclose(rain[0].item(), 49.6)
    assert rain.attrs.get("units") == units


def test_cma_has_tenths_minutes_codes_and_marks(tmp_path):
    stored = {1: 32700, 2: 31002, 3: 30003}
    text = "".join(
        rows("", lambda d, at=at, code=code: f"{at} 313 1998 1 {d} 0 0 {stored.get(d, d)} 0 0 {code * (d == 9)}")
        for at, code in (("54511 3948 11630", 9), ("58362 3124 12127", 2))
    )
    (path := tmp_path / "SURF_CLI_CHN_MUL_DAY-PRE-13011-199801.TXT").write_text(text)
    rain = read_table(path, total=True).PRE
    assert_allclose([rain[0], rain.lat, rain.lon], [[49.5, np.nan], [39.8, 31.4], [116.5, 121.45]])


def test_power_gives_each_parameter_its_units(read):
    months = "JAN,FEB,MAR,APR,MAY,JUN,JUL,AUG,SEP,OCT,NOV,DEC"
    head = "-BEGIN HEADER-\nPRECTOTCORR_SUM   Sum (mm/day)\nT2M   Temperature (C)\n-END HEADER-\n"
    lines = [f"{name},{year}{',20' * 12}\n" for name in ("PRECTOTCORR_SUM", "T2M") for year in (1998, 1999)]
    assert [column.units for column in read(f"{head}PARAMETER,YEAR,{months}\n{''.join(lines)}").values()] == ["mm", "C"]


def test_a_code_for_a_trace_is_asked_about_and_then_read(read):
    text = rows("date,rain\n", lambda day: f"1998-01-{day:02d},{-1 if day < 4 else day if day > 25 else 0}")
    with pytest.raises(InputError, match=r"trace=\[-1\]"):
        read(text, total=True)
    assert read(text, total=True, trace=[-1]).rain.item() == pytest.approx(sum(range(26, 32)))


def test_hours_are_neither_stations_nor_a_days_total(read):
    text = rows("Data;Hora UTC;chuva\n", lambda d: f"1998/01/{d:02d};0000 UTC;1\n1998/01/{d:02d};1200 UTC;3")
    assert read(text).chuva.item() == 2
    with pytest.raises(InputError, match="several values a day"):
        read(text, total=True)


def test_numbers_to_31_in_every_month_may_be_days_or_stations(read):
    text = "year,month,no,rain\n" + "".join(rows("", lambda n, m=m: f"1998,{m},{n},{n / 7:.2f}") for m in (1, 2))
    with pytest.raises(InputError, match=r"station_column.*date_columns"):
        read(text)
    assert read(text, station_column="no").sizes == {"time": 2, "station": 31}
    assert read(text, date_columns=["year", "month", "no"]).sizes == {"time": 2}


def test_a_latitude_in_minutes_is_no_clock(read):
    assert read(rows("id,lat,lon,date,x\n", lambda d: f"A,12:30,30:15,1998-01-{d:02d},1")).lat.item() == 12.5


@pytest.mark.parametrize(
    "listing",
    [
        "station_file\tlatitude\tlongitude\ntable.txt\t52.5\t8.25\n",
        "Stations_id von_datum geoBreite geoLaenge Stationsname\n--- ---\n00044 19710301  52.5  8.25 Gross Karo\n",
    ],
)
def test_lists_of_climpact_and_dwd(read, tmp_path, listing):
    (path := tmp_path / "list.txt").write_text(listing)
    table = "date,x\n1998-01,1\n" if "file" in listing else "id,date,x\n44,1998-01,1\n"
    found = read(table, coordinates=path)
    assert (found.lat.item(), found.lon.item()) == (52.5, 8.25)


@pytest.mark.parametrize("options", [{}, {"sep": " "}, {"quoting": 2, "lineterminator": "\r\n"}, {"sep": "\t"}])
@pytest.mark.parametrize("flaw", ["", "\n", "# checked\n"])
def test_a_long_table_is_the_same_in_blocks(read, monkeypatch, options, flaw):
    monkeypatch.setattr(splitting, "ROWS_AT_ONCE", 100)
    rain = np.random.default_rng(0).gamma(2, 40, (240, 2))
    months = pd.date_range("1981-01", periods=240, freq="MS").strftime("%Y-%m")
    frame = pd.DataFrame({"station": ["São Tomé", "Karo"] * 240, "date": months.repeat(2), "rain": rain.ravel()})
    lines = frame.to_csv(index=False, **options).splitlines(keepends=True)
    found = read("".join([*lines[:240], flaw, *lines[240:]])).rain
    assert found.station.values.tolist() == ["São Tomé", "Karo"]
    assert_array_equal(found, rain)
