import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from sstcast.data.tables import pick_column
from sstcast.errors import InputError

TIME = pd.date_range("1997-11", periods=15, freq="MS")
RAIN = [round(10.5 + 7.25 * step, 2) for step in range(15)]
NAMES = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]


def months(dataset):
    return dataset.time.dt.strftime("%Y-%m").values.tolist()


def table(spell="%Y-%m", header="date,rain", separator=","):
    rows = [
        f"{spell(t) if callable(spell) else t.strftime(spell)}{separator}{v}" for t, v in zip(TIME, RAIN, strict=True)
    ]
    return "\n".join([header, *rows]) + "\n"


def assert_is_the_rain(dataset, name="rain"):
    assert (list(dataset), dataset.attrs) == ([name], {"span": 1})
    assert months(dataset) == TIME.strftime("%Y-%m").tolist()
    assert_array_equal(dataset[name], RAIN)


SPELLINGS = [
    *["%Y-%m", "%Y-%m-15", "%Y%m", "%Y%m15", "%Y/%m", "%Y.%m", "%YM%m", "%b %Y", "%B %Y", "%b-%y", "%Y-%b", "%m.%Y"],
    *["15/%m/%Y", "%m/15/%Y", "01/%m/%Y", "%m/01/%Y", "01.%m.%y", "15 %b %Y", "15-%b-%y", "%Y年%m月", "%Y年%m月1日"],
    *["%Y-%m-01 00:00:00", "%Y-%m-01T00:00:00+08:00", "%Y-%m-16T12:00Z"],
    lambda t: f"{t.year + (t.month - 1) / 12 - 0.00005 * (t.month > 1):.4f}",
    lambda t: f"{t.year + (t.month - 0.5) / 12:.2f}",
    lambda t: f"{t.year + t.month / 100:g}",
    lambda t: (t - pd.Timestamp("1899-12-30")).days,
    lambda t: int(t.timestamp()),
    lambda t: f"{t + pd.offsets.MonthEnd():%d/%m/%Y}",
]


@pytest.mark.parametrize("separator", [",", "  "])
@pytest.mark.parametrize("spell", SPELLINGS)
def test_every_spelling_of_a_date(read, spell, separator):
    assert_is_the_rain(read(table(spell, f"date{separator}rain", separator)))


CLEAN = table()
FORMS = {
    "year and month": table("%Y,%m", "Year,MONTH,rain"),
    "month's name first": table("%B,%Y", "month,year,rain"),
    "yyyy mm": table("%Y %m", "yyyy mm rain", " "),
    "unknown words for them": table("%Y,%m", "rok,miesiac,rain"),
    "with a day": table("%Y,%m,15", "year,month,day,rain"),
    "merged years": table(lambda t: f"{t.year if t.month == 1 or t == TIME[0] else ''},{t.month}", "year,month,rain"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "decimal commas and spaces": CLEAN.replace(",", " ").replace(".", ","),
    "quoted": "".join(f'"{line.replace(",", chr(34) + "," + chr(34))}"\r\n' for line in CLEAN.splitlines()),
    "title and footer": f"Rain, 1997\nExported,2024-01-15\n,\n{CLEAN}Mean,61.2\n\n2019 saw a new gauge put in",
    "total with no label": f"{CLEAN},918.75\n",
    "empty rows and columns": "".join(f",{line.replace(',', ',,')},\n,,,,\n" for line in CLEAN.splitlines()),
    "newest first": "\n".join(["date,rain", *CLEAN.splitlines()[:0:-1]]),
    "commented header": f"# from the gauge\n# {CLEAN.replace(',', ' ')}",
    "header on each page": CLEAN.replace("1998-06", "date,rain\n1998-06"),
    "notes": table(header="date,rain,remarks").replace("10.5", '10.5,"gauge moved,\n12 m"'),
    "pandas' index": pd.DataFrame({"date": TIME, "rain": RAIN}).to_csv(),
    "R's row names": "date,rain\n" + pd.DataFrame({"t": TIME, "r": RAIN}, range(1, 16)).to_csv(header=False),
    "values first": pd.DataFrame({"rain": RAIN, "date": TIME}).to_csv(index=False),
    "markdown": "".join(f"| {line.replace(',', ' | ')} |\n" for line in CLEAN.replace("\n", "\n--,--\n", 1).split()),
}


@pytest.mark.parametrize("form", FORMS)
def test_untidy_files_give_the_clean_result(read, form):
    assert_is_the_rain(read(FORMS[form]))


@pytest.mark.parametrize(
    ("encoding", "header"),
    [
        *[(encoding, "年,月,降水量") for encoding in ("utf-8", "utf-8-sig", "utf-16", "gbk")],
        *[("utf-8", header) for header in ("year,month,Bèlë Kôrö-Façîlä", "year,month,Precipitação")],
        *[("gbk", header) for header in ("年份,月份,气温", "年,月,rain", "year,month,降水", "year,month,韶关")],
        *[("cp1252", header) for header in ("año,mes,précipitation", "Jahr,Monat,T °C", "an,mois,Niño3.4")],
        *[("cp1252", header) for header in ("ano,mês,Precipitação", "Jahr,Monat,Größe in °C")],
    ],
)
def test_encodings(read, encoding, header):
    assert_is_the_rain(read(table("%Y,%m", header).encode(encoding)), header.split(",")[-1])


def by_month(header, label=str, tail=""):
    rows = [",".join([label(year), *(f"{year - 1990}.{m:02d}" for m in range(1, 13))]) + tail for year in (1997, 1998)]
    return "\n".join([",".join(header), *rows]) + "\n"


@pytest.mark.parametrize(
    "text",
    [
        by_month(["YEAR", *NAMES, "Annual"], tail=",500"),
        by_month(["year", *map(str, range(1, 13))]),
        by_month(["年份", *(f"{month}月" for month in range(1, 13))]),
        by_month(["anno", "gen", "feb", "mar", "apr", "mag", "giu", "lug", "ago", "set", "ott", "nov", "dic"]),
        by_month(["", *"JFMAMJJASOND"]),
        by_month(NAMES).replace(",", "  "),
        by_month([]),
        "month,1996,1997,1998\n" + "".join(f"{name},,7.{m:02d},8.{m:02d}\n" for m, name in enumerate(NAMES, 1)),
    ],
)
def test_years_by_months(read, text):
    series = read(text).value.dropna("time")
    assert months(series)[::23] == ["1997-01", "1998-12"]
    assert_allclose(series, [year + month / 100 for year in (7, 8) for month in range(1, 13)])


def test_a_water_year_starts_in_the_year_before(read):
    header = ["year", *NAMES[9:], *NAMES[:9]]
    series = read(by_month(header, lambda year: f"{year}/{year - 1899}")).value
    assert (months(series)[::23], float(series.sel(time="1998-01-01"))) == (["1997-10", "1999-09"], 7.04)
    with pytest.raises(InputError, match="which year each month is in"):
        read(by_month(header))


def test_the_current_year_may_be_unfinished(read):
    series = read(by_month(["year", *NAMES]).replace(",", " ").replace(" 8.11 8.12", "")).value
    assert_array_equal(series[-3:], [8.1, np.nan, np.nan])


def test_aligned_text_may_have_empty_cells(read):
    dataset = read("date      a     b\n1998-01  1.5   2.5\n1998-02        3.5\n1998-03  4.5\n")
    assert_array_equal(dataset.to_dataarray(), [[1.5, np.nan, 4.5], [2.5, 3.5, np.nan]])


def test_a_season_has_the_year_of_its_middle_month(read):
    long = read("SEAS YR ANOM\nDJF 1998 2.24\nJFM 1998 1.93\nNDJ 1998 -1.57\n")
    assert (months(long), long.attrs) == (["1997-12", "1998-01", "1998-11"], {"span": 3})
    assert read("season,ANOM\nDJF 1998,2.24\nJFM 1998,1.93\n1998-NDJ,-1.57\n").identical(long)
    wide = read(by_month(["Year", *(("DJFMAMJJASOND" + "J")[first : first + 3] for first in range(12))]))
    assert (months(wide)[::23], wide.attrs, float(wide.value[0])) == (["1996-12", "1998-11"], {"span": 3}, 7.01)


@pytest.mark.parametrize(
    ("labels", "years", "attrs"),
    [
        (["1997", "1998.0"], [1997, 1998], {}),
        (["1998/99", "1999/00"], [1999, 2000], {"year_of": "last"}),
        (["2001-02", "2002-03"], [2002, 2003], {"year_of": "last"}),
        (["1997-1998", "1998-1999"], [1998, 1999], {"year_of": "last"}),
    ],
)
def test_years_alone(read, labels, years, attrs):
    dataset = read("year,mm\n" + "".join(f"{label},{number}\n" for number, label in enumerate(labels, 3)))
    assert (dataset.year.values.tolist(), dataset.mm.values.tolist(), dataset.attrs) == (years, [3, 4], attrs)


def test_a_pressure_is_not_taken_for_a_year(read):
    assert read("slp,jaar\n1013.5,1998\n1011.2,1999\n").year.values.tolist() == [1998, 1999]
    with pytest.raises(InputError, match="name its column"):
        read("slp,rain\n1013.5,3\n1011.2,4\n")


def test_years_of_two_digits_are_one_stretch(read):
    dataset = read("date,x\n" + "".join(f"Jul-{year % 100:02d},1\n" for year in range(1911, 2003)))
    assert months(dataset)[::91] == ["1911-07", "2002-07"]


@pytest.mark.parametrize(
    ("header", "spell", "step"),
    [
        ("date,t", "%d/%m/%Y", "D"),
        ("year,month,day,t", "%Y,%m,%d", "D"),
        ("", "%Y,%m,%d", "D"),
        ("time,t", "%Y-%m-%d %H:%M", "12h"),
        ("date,time,t", "%Y%m%d,%H:%M", "12h"),
    ],
)
def test_days_become_monthly_means_unless_five_in_a_row_are_missing(read, header, spell, step):
    days = pd.date_range("2000-01-01", "2000-04-30 23:00", freq=step)
    days = days[(days.day_of_year < 100) | (days.day_of_year > 104)]
    rows = [f"{t:{spell}},{-999 if (t.month, t.day) == (3, 16) else t.day + 0.5}" for t in days]
    dataset = read("\n".join([header, *rows]))
    assert dataset.attrs == {"span": 1, "daily": 1} | ({"hourly": 1} if step == "12h" else {})
    assert_allclose(dataset.to_dataarray(), [[16.5, 15.5, 16.5, np.nan]])


def test_day_and_month_order_is_the_users_where_the_dates_leave_it_open(read):
    text = "date,x\n01/07/1998,1\n01/07/1999,2\n"
    with pytest.raises(InputError, match=r"line 2, column 'date': '01/07/1998'.*set date_order"):
        read(text)
    assert months(read(text, date_order="dmy")) == ["1998-07", "1999-07"]
    assert months(read(text, date_order="mdy")) == ["1998-01", "1999-01"]


def test_names_units_and_the_choice_of_a_column(read):
    dataset = read("YR MON NINO3 ANOM NINO3.4 ANOM Rain (mm) Expl. Var.\n1998 1 28.7 3.1 28.9-99.90 12 55.1\n")
    assert list(dataset) == ["NINO3", "NINO3 ANOM", "NINO3.4", "NINO3.4 ANOM", "Rain (mm)", "Expl. Var."]
    for column, name in [("nino3.4anom", "NINO3.4 ANOM"), (2, "NINO3 ANOM"), ("3", "NINO3.4"), ("rain", "Rain (mm)")]:
        assert pick_column(dataset, column, "t", "key").name == name
    assert pick_column(dataset, "rain", "t", "key").attrs == {"span": 1, "units": "mm"}
    for column, choices in [("ANOM", "'NINO3 ANOM', 'NINO3.4 ANOM'$"), (None, "'NINO3', "), (7, "'NINO3', "), (0, "")]:
        with pytest.raises(InputError, match=f"set data.target.column to one of {choices}"):
            pick_column(dataset, column, "t", "data.target.column")


def test_two_tables_are_named_by_the_line_of_their_titles_that_differs(read):
    one = by_month(["YEAR", *NAMES]).replace(",", " ")
    dataset = read(f"PRESSURE\n  ANOMALY\n\n{one}PRESSURE\n  STANDARDIZED  DATA\n\n{one.replace(' 8.', '-9.')}")
    assert {name: float(dataset[name][12]) for name in dataset} == {"ANOMALY": 8.01, "STANDARDIZED DATA": -9.01}


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.tuples(*[st.none() | st.integers(-9_000, 9_000).map(lambda n: n / 8)] * 2), min_size=3, max_size=20),
    st.integers(12 * 1850, 12 * 2020),
    st.sampled_from([(",", "."), (";", "."), (";", ","), ("\t", ","), ("   ", "."), (" ", ",")]),
    st.sampled_from(["{y}-{m:02d}", "{y}{m:02d}", "28.{m}.{y}", "{y}/{m}/1"]),
    st.sampled_from(["NA", "nan", "-9999", "1e20"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_what_is_written_is_read(read, rows, start, marks, spell, gap, encoding):
    rows = [[None if value in (-999, -99, 999) else value for value in row] for row in rows]
    separator, decimal = marks
    lines = [separator.join(["Date", "a", "b"])]
    for month, row in enumerate(rows, start):
        cells = [gap if value is None else f"{value:.4f}".replace(".", decimal) for value in row]
        lines.append(separator.join([spell.format(y=month // 12, m=month % 12 + 1), *cells]))
    real = [value for row in rows for value in row if value]  # a whole negative number beside zeros may be a flag
    dataset = read("\n".join(lines).encode(encoding), real=real)
    assert months(dataset)[0] == f"{start // 12}-{start % 12 + 1:02d}"
    assert_array_equal(dataset[["a", "b"]].to_dataarray().T, np.array(rows, float))
