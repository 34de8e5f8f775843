"""The units of a table's columns, wherever it gives them."""

import re
from collections.abc import Sequence

from sstcast.data.tables.headers import role_of, season_named, units_in
from sstcast.data.tables.table import Table

_MORE_WORDS = r"(?: (?:/ ?\w+|per \w+|[a-z]+\W{0,2}-\d|\(daily \w+\)))*"  # of `mm per day` or `kg m-2 s-1`
_STATED = re.compile(
    rf"(?:^|[\s(])(?:units?|单位) ?[=:：] ?((?:0\.\d+ )?[^\s,;)\"]+{_MORE_WORDS})|^# \w+ \[([^\]]+)\]",
    re.IGNORECASE,
)
_INVERSE = r"\W{0,2}-1|⁻¹"
_RATE = re.compile(
    # `in` and `m` are also a word and an initial, so they need a clearer sign of division than `mm_d` does.
    r"(?<![a-z])(?P<amount>(?:0\.\d+ ?)?(?:(?P<clear>mm|cm|inch|inches|(?:m|ft)[3³])|in|m))"
    rf"(?:[ _]per[ _]| ?/ ?|[ _.](?=[a-z]+(?:{_INVERSE}))|(?(clear)(?:_?(?!s)| (?=day|d$)|(?<=[3³])_?)|_(?=day)))"
    r"(?P<time>day|d|hour|hr|h|sec|s)(?![a-z])|(?P<flux>kg[ _/]m\W{0,3}2[ _/]s)(?![a-z])",
    re.IGNORECASE,
)


def units_of(table: Table, columns: Sequence[int]) -> list[str]:
    """A column that is alone also takes a rate that a title or a note names."""
    _, under = table.under_header.get("units", (0, [""] * len(table.header)))
    stated = _of_table(table, alone=len(columns) == 1)
    return [under[column].strip("()[]") or units_named(table.header[column]) or stated for column in columns]


def shared_units(table: Table, columns: Sequence[int], title: str) -> str:
    """Of columns that are one variable: its months, or its stations."""
    if "units" in table.under_header or all(_rate_in(table.header[column]) for column in columns):
        found = set(units_of(table, columns))
        if len(found) == 1:
            return found.pop()
    stated = _of_table(table, alone=False) or units_named(title) or _of_table(table, alone=True)
    return stated or ("mm" if any("(mm)" in line for line in table.remarks) else "")


def units_named(name: str) -> str:
    """`rain (mm)` or `rain_mm_per_day`, but not `rain (OND)`."""
    bracketed = units_in(name)
    return bracketed if bracketed and not season_named(bracketed) else _rate_in(name)


def _of_table(table: Table, *, alone: bool) -> str:
    """From a line such as `units=degC`, the Climate Explorer's `# sst [degree_C] ...`, or a column of units."""
    for line in table.remarks:
        if match := _STATED.search(line):
            return match[1] or match[2]
    if not alone:
        return ""
    for column, name in enumerate(table.header):
        if role_of(name) == "units":
            texts = table.column(column).texts
            if len(texts) == 1:
                return texts[0]
    return next(filter(None, map(_rate_in, table.remarks)), "")


def _rate_in(text: str) -> str:
    match = _RATE.search(text[:1000])
    if not match:
        return ""
    return "kg m-2 s-1" if match["flux"] else f"{match['amount']}/{match['time']}"
