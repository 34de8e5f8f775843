import pytest
from hypothesis import given
from hypothesis import strategies as st

from sstcast.climate.seasons import Season
from sstcast.errors import InputError


@pytest.mark.parametrize(
    ("spelling", "months"),
    [
        ("DJF", [12, 1, 2]), ("jjas", [6, 7, 8, 9]), ("ONDJFM", [10, 11, 12, 1, 2, 3]), ("jun", [6]), ("March", [3]),
        ("mam", [3, 4, 5]), ("may", [5]), ("MA", [3, 4]), (7, [7]), ([1, 2, 12], [12, 1, 2]), ([12, 1], [12, 1]),
        ("Nov-Feb", [11, 12, 1, 2]), (["jun", "jul"], [6, 7]), ("Sept", [9]),
    ],
)  # fmt: skip
def test_spellings(spelling, months):
    assert [month + 1 for month in Season.parse(spelling, "season").months] == months


@pytest.mark.parametrize(
    ("spelling", "cause"),
    [("J", "could be January or June or July"), ("JFA", "no run"), ([1, 3], "no run"), (13, "no run"), ("", "no run")],
)
def test_what_is_no_season_is_named(spelling, cause):
    with pytest.raises(InputError, match=f"data.target.season=.*{cause}"):
        Season.parse(spelling, "data.target.season")


@given(st.integers(0, 11), st.integers(1, 12))
def test_a_season_reads_back_from_its_name_and_from_its_numbers(last, length):
    season = Season(last, length)
    assert Season.parse(str(season), "") == Season.parse([month + 1 for month in season.months], "") == season
