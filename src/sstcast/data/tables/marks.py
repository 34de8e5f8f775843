"""Columns of quality marks, and what they do to the values beside them."""

import re
from unicodedata import normalize

import numpy as np

from sstcast.data.tables.headers import folded, without_units
from sstcast.data.tables.numbers import TRACE, is_number
from sstcast.data.tables.table import Table

MOST_CODES = 10  # a column with more distinct numbers holds values
_MARK = re.compile(r"(?<![a-z])(?:q_?flag|flags?|flg|qc|quality(?: code)?)(?![a-z])|^q_|_q$", re.IGNORECASE)
_FAILED = r"bad|fail(?:ed)?|suspect|suspicious|doubtful|invalid|erroneous|error|wrong|rejected|missing"
_LEGEND = re.compile(rf"(?<![\w.-])(\w) ?[=:] ?'?(?:{_FAILED})", re.IGNORECASE)  # 1='suspect'
_FAILED_MARK = re.compile(rf"{_FAILED}|[mx?]", re.IGNORECASE)
_PASSED_MARK = re.compile(r"|0|y|yes|ok|good|valid|pass(?:ed)?", re.IGNORECASE)


def mark_columns(table: Table) -> dict[int, int]:
    """By the column that each is about: the one that it names, as `rain_flag` and `flag07` do, or the one before it."""
    free = table.with_role(None, "notes")
    marks = [column for column in free if _MARK.search(table.header[column])]
    values = {folded(without_units(table.header[column])): column for column in free if column not in marks}
    numbered = {int(digits[0]): column for name, column in values.items() if (digits := re.search(r"\d+$", name))}
    found = {}
    for column in marks:
        stem = folded(_MARK.sub("", table.header[column]))
        before = max((other for other in values.values() if other < column), default=None)
        about = numbered.get(int(stem)) if stem.isdecimal() else values.get(stem) if stem else before
        are_codes = sum(map(is_number, table.column(column).texts)) <= MOST_CODES
        if about is not None and are_codes and not table.sheet.hints.wants(table.header[column]):
            found[about] = column
            table.spend(column)
    return found


def apply_marks(table: Table, column: int, values: np.ndarray) -> set[str]:
    """A value that failed its check becomes a gap, and a trace 0. Returns the marks whose meaning is not known."""
    cells = table.column(column)
    stated = [str(mark) for mark in table.sheet.hints.listed("bad_marks")]
    failed = {*stated, *(mark for line in table.remarks for mark in _LEGEND.findall(line))}
    only_marks_failures = folded(table.header[column]).startswith("qflag")  # as GHCN's
    unknown = set()
    for index, text in enumerate(normalize("NFKC", text).removesuffix(".0").rstrip(".") for text in cells.texts):
        if _PASSED_MARK.fullmatch(text) and text not in failed:
            continue
        if text in failed or only_marks_failures or _FAILED_MARK.fullmatch(text):
            values[cells.codes == index] = np.nan
        elif TRACE.fullmatch(text):
            values[(cells.codes == index) & np.isnan(values)] = 0
        else:
            unknown.add(text)
    return unknown
