import numpy as np
import pytest
from numpy.testing import assert_array_equal

from sstcast.errors import InputError

nan = np.nan


def column(cells, separator=";", title=""):
    return f"{title}\nyear{separator}x\n" + "".join(f"{y}{separator}{cell}\n" for y, cell in enumerate(cells, 1951))


@pytest.mark.parametrize(
    "flag",
    [
        *["-999", "-999.", "-9999.000", "-99.9", "-99,99", "-999.9", "99.99", "+99.99", "1e20", "1.00000002E+20"],
        *["32766", "9.96921e+36", "NA", "n/a", "NaN", "", " ", "-", "***", "#N/A"],
    ],
)
def test_flags_never_become_numbers(read, flag):
    assert_array_equal(read(column([1.5, flag, -2.5])).x, [1.5, nan, -2.5])


@pytest.mark.parametrize(
    "values",
    [
        [20.5, 99.99, 180.25],
        [640, 999, 1210],
        [700, 999, 420],
        [-310.5, -99.9, 240.2],
        [-1500, -999, 800],
        [1, -702, 3],
    ],
)
def test_real_values_never_become_missing(read, values):
    assert_array_equal(read(column(values)).x, values)


def test_a_flag_of_the_values_own_size_is_known_by_repeating_or_by_another_column(read):
    assert_array_equal(read(column([-310, -99.9, -99.9, -99.9, -80])).x, [-310, nan, nan, nan, -80])
    assert_array_equal(read("year,a,b\n1951,-1500,1\n1952,-999,-999\n1953,-800,2\n").a, [-1500, nan, -800])
    assert_array_equal(read(column([-700, -999, 650])).x, [-700, nan, 650])


@pytest.mark.parametrize("title", ["Missing value: -88", "# _FillValue = -88.0", "-88 = missing", "缺测值为-88"])
def test_declared_flags(read, title):
    assert_array_equal(read(column([-90, -88, 12], title=title)).x, [-90, nan, 12])


def test_a_quoted_comma_does_not_make_the_last_row_look_cut_off(read):
    assert_array_equal(read(column(['"1,234.5"', '"2,345.5"', "987.5"], ",").rstrip()).x, [1234.5, 2345.5, 987.5])


def test_the_users_flags_and_no_others(read):
    text = column([0, 12, 3], title="Missing: 12 months")
    assert_array_equal(read(text, missing=[0]).x, [nan, 12, 3])


@pytest.mark.parametrize(
    ("cells", "separator", "values"),
    [
        (["15,808", "16,307"], ";", [15.808, 16.307]),
        (["15.808", "16.307"], ";", [15.808, 16.307]),
        (["1.234,5", "1.234", "12,5"], ";", [1234.5, 1234, 12.5]),
        (["1 234,5", "\N{MINUS SIGN}2,5"], ";", [1234.5, -2.5]),
        (['"1,234"', "987"], ",", [1234, 987]),
        (['"1,234.5"', "1.234"], ",", [1234.5, 1.234]),
        (["0.2035369E-01", "1.5D+02"], " ", [0.02035369, 150]),
    ],
)
def test_spellings_of_numbers(read, cells, separator, values):
    assert_array_equal(read(column(cells, separator)).x, values)


@pytest.mark.parametrize(
    ("cells", "separator"), [(["1.234", "987"], ";"), (["1,234", "2,345"], "\t"), (["1.234", "2.345", "1,5"], ";")]
)
def test_a_mark_that_could_be_decimal_or_grouping_is_refused(read, cells, separator):
    with pytest.raises(InputError, match=f"line 3, column 'x': '{cells[0]}' could be 1.234 or 1234"):
        read(column(cells, separator))


INDEX = np.random.default_rng(0).normal(size=60).round(2).tolist()
RAIN = [0] * 40 + list(range(1, 60, 3))


def test_minus_9_9_is_a_gap_among_anomalies_and_a_value_among_frosts(read):
    assert np.isnan(read(column([*INDEX, -9.9, -9.9])).x[-2:]).all()
    assert read(column([-12.5, -3.1, -9.9, 4.2])).x[2] == -9.9


@pytest.mark.parametrize(
    ("values", "odd"),
    [(INDEX, [-9]), (INDEX, [-88.8]), (INDEX, [77.7]), (RAIN, [-1]), (RAIN, [8888]), (RAIN, [3270] * 3)],
)
def test_another_value_like_a_flag_is_asked_about(read, values, odd):
    text = column([*values, *odd])
    with pytest.raises(InputError, match=rf"'x' holds {odd[0]}.*missing=\[{odd[0]}\].*real=\[{odd[0]}\]"):
        read(text)
    assert np.isnan(read(text, missing=odd).x[-1])
    assert read(text, real=odd).x[-1] == odd[0]


@pytest.mark.parametrize("values", [[*RAIN, 431], [*RAIN, -1e-7], [-1, 0, 0, *range(25)], [*INDEX, -4.44]])
def test_extremes_are_not_asked_about(read, values):
    assert_array_equal(read(column(values)).x, values)


def days(header, *rows):
    return header + "".join(f"\n2001-01-{day + 1:02d},{rows[day % len(rows)]}" for day in range(31))


def test_coded_days_never_enter_a_mean_but_a_trace_does(read):
    text = days("date,snow,dew,runoff", *["10,10,20000"] * 29, "31005,32001,31005", "32700,10,40000")
    assert_array_equal(read(text).to_dataarray()[:, 0], [290 / 30, 10, (29 * 20000 + 71005) / 31])


@pytest.mark.parametrize("remark", ["# RH = rain (-1 for <0.05 mm)", "# -1 means a trace", "# Trace: -1"])
def test_a_declared_trace_is_no_rain_and_leaves_temperatures_alone(read, remark):
    dataset = read(days(f"{remark}\ndate,RH,TG", *["-1,-1"] * 30, "31,-32"))
    assert (dataset.RH.item(), dataset.TG.item()) == (1, -2)


@pytest.mark.parametrize(
    ("heading", "units"),
    [
        ("units: kg m-2 s-1\nyear,x", "kg m-2 s-1"),
        ("Units = mm per day, from gauges\nyear,x", "mm per day"),
        ("Station 7\nMean rain in mm/day at the airport\nyear,x", "mm/day"),
        ("year,rain_mm_day", "mm/day"),
        ("year,rain mm d-1", "mm/d"),
        ("year,flow_m3s", "m3/s"),
        ("year,Rain mm d", "mm/d"),
        ("year,tp m s-1", "m/s"),
        ("units: mm day\N{MINUS SIGN}1\nyear,x", "mm day-1"),
        ("units: mm (daily mean)\nyear,x", "mm (daily mean)"),
        ("year,rain (OND)", None),
        ("Pluie en mm d'eau\nyear,x", None),
        ("year,ind", None),
        ("year,rain_mm_s", None),
        ("Rain in days of storm\nyear,rain_mm", None),
        ("Rain in day\nyear,rain_mm", None),
    ],
)
def test_units_wherever_they_are_given(read, heading, units):
    (only,) = read(f"{heading}\n1951,1.5\n1952,2.5\n1953,3.5\n").values()
    assert only.attrs.get("units") == units
