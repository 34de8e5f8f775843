import numpy as np
import pytest

from sstcast.data.tables import read_monthly_table
from sstcast.errors import InputError

ROWS = [
    "1997 " + " ".join(f"{m / 10:.1f}" for m in range(1, 13)),
    "1998 -1.5 -702 99.99 -99.99 -999 -999. 7 8 9 10 11 12",
]
VALUES = [m / 10 for m in range(1, 13)] + [-1.5, -702, *[np.nan] * 4, *range(7, 13)]
HEADER = "Year Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec"
NCEI = "\n".join([" An index:", HEADER, *ROWS]) + "\n"
LAYOUTS = {
    "ncei": NCEI,
    "psl": "\n".join([" 1997 1998", *ROWS, " -99.99", " 5N-5S 170W-120W", "Anomaly from 1981-2010"]),
    "long": "Index 0-60N\nYear month SSTA\n"
    + "\n".join(f"{1997 + i // 12} {i % 12 + 1} {-999 if np.isnan(v) else v}" for i, v in enumerate(VALUES)),
    "windows": "\ufeff" + NCEI.replace("\n", "\r\n\r\n"),
    "commas": NCEI.replace(" ", ","),
    "semicolons": NCEI.replace(" ", ";"),
    "decimal commas": NCEI.replace(" ", ";").replace("-999.", "-999").replace(".", ","),
    "tabs": NCEI.replace(" ", "\t"),
    "newest first": "\n".join([HEADER, *ROWS[::-1]]),
}


def read(tmp_path, text, **options):
    (path := tmp_path / "index.txt").write_bytes(text.encode())
    return read_monthly_table(path, **options)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_series(tmp_path, layout):
    series = read(tmp_path, LAYOUTS[layout])
    np.testing.assert_array_equal(series, VALUES)
    assert series.time.dt.strftime("%Y-%m").values[[0, 12, -1]].tolist() == ["1997-01", "1998-01", "1998-12"]


def test_numbered_columns_count_from_after_the_unnamed_date(tmp_path):
    series = read(tmp_path, "    1  2  3\n199712 10 20 30\n199801 11 -999.000 31\n", column=2)
    np.testing.assert_array_equal(series, [20, np.nan])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("<html><body>\n2027 1 5\n</body></html>", "is a web page"),
        ("", "no rows"),
        (NCEI[:-12], "line 4: 9 values"),
        (NCEI.replace("-702", "oops"), "line 4, column 'Feb': 'oops' is not a number"),
        (NCEI.replace("-1.5", "oops"), "line 4, column 'Jan': 'oops' is not a number"),
        (NCEI + ROWS[0], "1997-01 appears more than once"),
        ("1997 13 0.5\n1997 12 0.5", "line 1, column 2: '13' is not a month"),
        ("1997 1 2 3 4\n1998 1 2 3 4", "not a table of monthly series"),
    ],
)
def test_a_bad_table_names_the_file_and_the_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=f"index.txt.*{cause}"):
        read(tmp_path, text)
