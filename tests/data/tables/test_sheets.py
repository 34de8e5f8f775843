"""Days, pentads and dekads in each arrangement. Every day has a value of its own, so a shifted one shows."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from sstcast.data.tables import read_table, read_with_doubts
from sstcast.data.tables.hints import Hints

DAYS = pd.date_range("1983-01-01", "1985-12-31")
RAIN = pd.Series(np.random.default_rng(0).gamma(0.6, 9, len(DAYS)).round(1), DAYS)
LONG = pd.DataFrame({"year": DAYS.year, "month": DAYS.month, "day": DAYS.day, "doy": DAYS.day_of_year, "rain": RAIN})
NAMES = dict(enumerate(["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"], 1))


def sheet(down, across):
    return LONG.pivot(index=down, columns=across, values="rain").rename_axis(columns=None)


MONTH_ROWS = sheet(["year", "month"], "day")
DAY_ROWS = sheet(["year", "day"], "month").rename(columns=NAMES)
CALENDAR = sheet(["month", "day"], "year")
LABELS = [f"{day}-{NAMES[month]}" for month, day in CALENDAR.index]


def blocks(table, write):
    return "".join(write(year, block.droplevel("year")) for year, block in table.groupby("year"))


def ragged(table):
    return "".join(" ".join(f"{cell:g}" for cell in row if cell == cell) + "\n" for row in table.reset_index().values)


SHEETS = {
    "a row a day of the year": lambda: LONG[["year", "doy", "rain"]].to_csv(index=False),
    "a row a month": MONTH_ROWS.to_csv,
    "with a total": lambda: MONTH_ROWS.add_prefix("D").assign(Total=MONTH_ROWS.sum(axis=1)).to_csv(),
    "with no header": lambda: (
        "Rain\nFormat=Year, Month, 1-31 values.\n" + MONTH_ROWS.fillna(-99.99).to_csv(sep=" ", header=False)
    ),
    "with short rows": lambda: ragged(MONTH_ROWS),
    "with zeros for no day": lambda: MONTH_ROWS.fillna(0).rename(NAMES, level=1).to_csv(),
    "with merged years": lambda: (
        MONTH_ROWS.reset_index()
        .assign(year=lambda rows: rows.year.astype(str).where(rows.month == 1, ""))
        .to_csv(index=False)
    ),
    "days by months, under `Date`": lambda: DAY_ROWS.rename_axis(["Year", "Date"]).to_csv(),
    "days by months": DAY_ROWS.to_csv,
    "days by months, with no header": lambda: DAY_ROWS.fillna(-999).to_csv(sep=" ", header=False),
    "yearly blocks": lambda: blocks(
        DAY_ROWS, lambda year, block: f"Karo, 1850 m\nYear: {year}\n{block.to_csv()}Total{',9' * 12}\n\n"
    ),
    "aligned blocks": lambda: blocks(
        DAY_ROWS, lambda year, block: f"{year}\n{block.reset_index().to_string(index=False, na_rep='')}\n"
    ),
    "blocks with short rows": lambda: blocks(DAY_ROWS, lambda year, b: f"{year} {' '.join(b)}\n{ragged(b)}"),
    "blocks of months by days": lambda: blocks(
        MONTH_ROWS, lambda year, b: f"Rain in {year}\n{b.rename(NAMES).to_csv()}"
    ),
    "a column a year": sheet("doy", "year").to_csv,
    "a column a year, by month and day": CALENDAR.to_csv,
    "a column a year, by name": lambda: CALENDAR.set_axis(LABELS).to_csv(index_label="Date"),
    "a column a year, with a row for 29 February": lambda: CALENDAR.set_axis(range(1, 367)).to_csv(),
    "a row a year": sheet("year", "doy").to_csv,
    "a row a year, by name": lambda: CALENDAR.set_axis(LABELS).T.to_csv(index_label="year"),
}


def days_of(tmp_path, text, **keys):
    (path := tmp_path / "sheet.txt").write_text(text)
    return read_with_doubts(path, Hints(**keys))


@pytest.mark.parametrize("name", SHEETS)
def test_every_arrangement_gives_the_same_days(tmp_path, name):
    table = days_of(tmp_path, SHEETS[name]())
    (rain,) = table.values()
    assert (table.attrs["step"], rain.attrs.get("faults"), rain.attrs.get("doubtful")) == ("daily", None, None)
    assert_array_equal(rain.time, DAYS)
    assert_array_equal(rain, RAIN)


def test_stations_elements_and_a_flag_for_each_day(tmp_path):
    values = MONTH_ROWS.add_prefix("day")
    flags = pd.DataFrame("", values.index, [f"flag{day:02d}" for day in range(1, 32)])
    flags.iloc[0, 2] = "suspect"
    parts = {(at, what): (values + step).join(flags) for at, what, step in [(7, "RR", 0), (7, "TX", 20), (8, "RR", 1)]}
    table = days_of(tmp_path, pd.concat(parts, names=["stationId", "element"]).to_csv())
    expected = RAIN.where(DAYS != "1983-01-03").to_numpy()
    assert (list(table), table.station.values.tolist()) == (["RR", "TX"], ["7", "8"])
    assert_allclose(table.RR, np.column_stack([expected, expected + 1]))
    assert_allclose(table.TX, np.column_stack([expected + 20, expected * np.nan]))


def test_31_numbered_stations_are_not_days(read):
    months = pd.DataFrame(RAIN.to_numpy()[: 24 * 31].reshape(24, 31), MONTH_ROWS.index[:24], range(1, 32))
    assert len(read(months.to_csv())) == 31


def test_a_sheet_for_each_year(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as book:
        for year, block in DAY_ROWS.groupby("year"):
            block.droplevel("year").to_excel(book, sheet_name=str(year))
    assert_allclose(read_table(path, total=True).value, RAIN.resample("MS").sum())


def in_steps(length):
    number = np.minimum((LONG.day - 1) // length, 30 // length - 1) + 1
    steps = LONG.assign(n=number).groupby(["year", "month", "n"]).rain.sum().round(1).reset_index()
    return steps.assign(of_year=(steps.month - 1) * (30 // length) + steps.n)


@pytest.mark.parametrize(("word", "length"), [("dekad", 10), ("pentad", 5)])
@pytest.mark.parametrize("layout", ["in the month", "in the year", "across a month", "across a year", "down", "CDT"])
def test_pentads_and_dekads_sum_to_their_months(read, word, length, layout):
    steps = in_steps(length)
    by_year = steps.pivot(index="year", columns="of_year", values="rain")
    text = {
        "in the month": lambda: steps.iloc[:, :4].rename(columns={"n": word}).to_csv(index=False),
        "in the year": lambda: steps[["year", "of_year", "rain"]].rename(columns={"of_year": word}).to_csv(index=False),
        "across a month": steps.pivot(index=["year", "month"], columns="n", values="rain").add_prefix(word).to_csv,
        "across a year": by_year.add_prefix(word[:3]).to_csv,
        "down": lambda: by_year.T.to_csv(index_label=word),
        "CDT": lambda: (
            f"ID,Karo\nLon,30\nLat,-1\n{word}/ELV,900\n"
            + "".join(f"{row.year}{row.month:02d}{row.n},{row.rain}\n" for row in steps.itertuples())
        ),
    }[layout]()
    keys = {} if layout in ("in the month", "in the year", "CDT") else {"each_step": "total"}
    assert_allclose(read(text, **keys).to_dataarray().squeeze(), RAIN.resample("MS").sum())


def test_dekads_of_temperature_are_weighted_by_their_days(read):
    text = "Stations,Karo\nLON,30\nDEKADAL/LAT,-1\n1981011,20\n1981012,20\n1981013,23.1\n"
    assert read(text).value.item() == pytest.approx(21.1)
    assert read(text, each_step="total").value.item() == pytest.approx(63.1)
