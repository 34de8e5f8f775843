import zipfile
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from sstcast.data.tables import files, read_table
from sstcast.errors import InputError

GOOD = "date,a,b\n1998-01,1.5,2\n1998-02,2.5,3\n1998-03,3.5,4\n1998-04,4.5,5\n"
PSL = " 1997 1999\n" + "".join(f"{year}{' 1.5' * 12}\n" for year in (1997, 1998))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (GOOD.replace("2.5", "dry"), "line 3, column 'a': 'dry' is not a number"),
        (GOOD.replace("2.5", "inf"), "line 3, column 'a': 'inf' is not a number"),
        (GOOD.replace(".5", ".5 mm"), "line 2, column 'a': '1.5 mm' is not a number"),
        (GOOD.replace("2.5", "2,5"), "line 3: 4 values where the table has 3 columns"),
        (GOOD.replace("2.5", '"2.5'), "line 3: a quotation mark"),
        (GOOD.replace("-03", "-02"), "line 4: 1998-02 appears more than once, first in line 3"),
        (GOOD.replace("-03", "-13"), "line 4, column 'date': '1998-13' is not a date"),
        (GOOD.replace("-03", "-04-31"), "line 4, column 'date': '1998-04-31' is not a date"),
        (GOOD.replace("-03", ""), "line 4, column 'date': '1998' has no month"),
        *[(GOOD.replace(f"1998-0{m}", f"l998-0{m}"), f"line {m + 1}, column 'date': 'l998") for m in (1, 2, 4)],
        (GOOD.replace("1998-02", "unknown"), "line 3, column 'date': 'unknown' is not a date"),
        (GOOD.replace("1998-02", ""), "line 3, column 'date': '' is not a date"),
        (GOOD[:-4], "line 5: 2 values where other rows have 3, ending at '4.'; the file is cut off"),
        (GOOD[:-8], "line 5: .*cut off"),
        (GOOD[:-11], "line 5: the file is cut off at '199'"),
        (GOOD.replace(",", " ").replace(" 2.5", ""), "line 3: 2 values where other rows have 3"),
        (PSL, "line 3: the file is cut off at 1998"),
        ("date,x\n" + "".join(f"1998-01-{day},1\n" for day in (1, 8, 15, 22)), "not days, pentads or dekads"),
        ("date,a,b\n", "no rows"),
        ("a,b\n1.5,2.5\n3.5,4.5\n", "no rows of a date"),
        ("year,weather\n1997,wet\n1998,dry\n", "no column of numbers"),
        (bytes(range(256)) * 4, "not text"),
        (b"\x89HDF\r\n\x1a\n", "a netCDF file"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", "save it as .xlsx"),
    ],
)
def test_bad_input_gets_one_line_with_the_file_the_place_and_the_value(read, content, cause):
    with pytest.raises(InputError, match=f"^[^\n]*table.txt[^\n]*{cause}[^\n]*$"):
        read(content)


def test_no_file(tmp_path):
    with pytest.raises(InputError, match=r"rain\.csv: no such file"):
        read_table(tmp_path / "rain.csv")
    with pytest.raises(InputError, match="is a folder"):
        read_table(tmp_path)


def test_a_table_past_the_limit_is_refused_unread(tmp_path, monkeypatch):
    with (path := tmp_path / "big.csv").open("wb") as file:
        file.truncate(201_000_000)
    with pytest.raises(InputError, match="is 201 MB, and the limit for a table is 200 MB"):
        read_table(path)
    monkeypatch.setattr(files, "MOST_TABLE_BYTES", 1_000_000)
    with zipfile.ZipFile(path := tmp_path / "big.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet1.xml", b" " * 2_000_000)
    with pytest.raises(InputError, match="is 2 MB unpacked"):
        read_table(path)


SAMPLES = [
    GOOD,
    PSL + "1999" + " 2" * 12 + "\n-999\n",
    "id,lat,lon,1997,1998,1999\nA,1,2,3,4,5\nB,6,7,8,9,10\n",
    "year month station lat lon x\n1997 1 A 1 2 3\n1997 1 B 4 5 6\n1997 2 A 1 2 7\n",
    "cpt:field=x, cpt:T=1979-06/09, cpt:nrow=2, cpt:ncol=2, cpt:row=Y, cpt:col=X\n\t1\t2\n5\t1\t2\n4\t3\t4\n",
    "cpt:field=x,cpt:nrow=1,cpt:ncol=2,cpt:row=T, cpt:col=station\n\tA\tB\ncpt:Y\t1\t2\ncpt:X\t1\t2\n1998-01\t3\t4\n",
]
EDITS = st.tuples(st.integers(0, 150), st.integers(0, 8), st.text('019-.,; \t\n"#ex年²', max_size=4))


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=150)
@given(st.sampled_from(SAMPLES), st.lists(EDITS, min_size=1, max_size=3))
def test_damage_raises_nothing_but_an_input_error(read, text, edits):
    for start, length, inserted in edits:
        text = text[: start % len(text)] + inserted + text[start % len(text) + length :]
    with suppress(InputError):
        read(text)
