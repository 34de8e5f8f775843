"""Numbers, however they are spelled."""

import re
from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sstcast.data.tables.table import Table

NO_VALUE = re.compile(
    r"|[-+]?nan|n/?a|n\.a\.?|#n/a|<na>|#nv|null|nulo|none|nd|n\.d\.?|missing|no data|m|\\n|缺测|[-—*./?]+",
    re.IGNORECASE,
)
NUMBER = re.compile(r"[-+]?(?:\d+(?:[ ',.]\d{3})*(?:[.,]\d*)?|[.,]\d+)(?:[ed][-+]?\d+)?", re.IGNORECASE | re.ASCII)
TRACE = re.compile(r"t|tr\.?|traces?|traza|ip|nil|微量|0[.,]?0* ?t|< ?0[.,]\d+", re.IGNORECASE)
# A number may carry a mark: one of an estimate or an instrument leaves it as it is, and `?` rejects it.
_MARKED = re.compile(rf"({NUMBER.pattern})(?: ?[*#$†]+| ?e| ?(\?))?", re.IGNORECASE | re.ASCII)
_PLAIN = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"
_EITHER_WAY = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([ ',.])\d{3}(?:\1\d{3})*(?:(?!\1)([.,])\d*)?")


def is_number(text: str) -> bool:
    return bool(_MARKED.fullmatch(text))


def is_word(text: str) -> bool:
    return not _MARKED.fullmatch(text) and not NO_VALUE.fullmatch(text)


def read_numbers(table: Table, columns: list[int]) -> tuple[np.ndarray, list[str]]:
    """NaN for an empty cell and for words such as NA; and for each column, its first cell that is no number, if any."""
    cells = table.cells[:, columns]
    texts, separator = cells.texts.copy(), table.separator
    gaps = {word.casefold() for word in table.sheet.hints.missing if isinstance(word, str)}
    column = pa.array(texts, pa.string())
    plain = pc.if_else(pc.match_substring_regex(column, _PLAIN), column, None)
    values = pc.cast(plain, pa.float64()).to_numpy(zero_copy_only=False, writable=True)
    others = [index for index in np.flatnonzero(~np.isfinite(values)).tolist() if not NO_VALUE.fullmatch(texts[index])]
    causes = {}
    for index in others:
        marked = _MARKED.fullmatch(texts[index])
        if texts[index].casefold() in gaps or (marked and marked[2]):
            continue
        texts[index] = marked[1] if marked else texts[index]
        values[index] = 0 if TRACE.fullmatch(texts[index]) else _spelled(texts[index])
        if not np.isfinite(values[index]):
            values[index], causes[index] = np.nan, f"is not a number; {table.sheet.hints.advice('missing')}"
    if others or separator == ";":
        either = np.array([bool(_EITHER_WAY.fullmatch(text)) for text in texts])
        for mark in ".,":
            if not (unsure := [index for index in np.flatnonzero(either).tolist() if mark in texts[index]]):
                continue
            groups = _groups_thousands(mark, len(unsure), texts[~either & np.isfinite(values)], separator)
            if groups is None:
                for index in unsure:
                    readings = f"{values[index]:g} or {1000 * values[index]:.0f}"
                    causes[index] = f"could be {readings}; save the numbers with decimal points and no grouping"
            elif groups:
                values[unsure] = np.round(1000 * values[unsure])
    faults = [""] * len(columns)
    if causes:
        wrong = np.isin(cells.codes, list(causes))
        for at in np.flatnonzero(wrong.any(axis=0)).tolist():
            row = int(wrong[:, at].argmax())
            faults[at] = table.fault(row, columns[at], causes[cells.codes[row, at]])
    return values[cells.codes], faults


def _spelled(text: str) -> float:
    """A lone comma or point is taken as decimal."""
    if not NUMBER.fullmatch(text):
        return np.nan
    grouped = _GROUPED.fullmatch(text)
    if grouped and not _EITHER_WAY.fullmatch(text):
        text = text.replace(grouped[1], "")
    try:
        return float(text.replace(",", ".").lower().replace("d", "e"))
    except ValueError:
        return np.nan


def _groups_thousands(mark: str, unsure_count: int, clear: np.ndarray, separator: str) -> bool | None:
    """Whether the `mark` in 1.234 or 1,234 groups thousands, judged by the `clear` numbers. None if they cannot say."""
    other = "," if mark == "." else "."
    grouping = any(text.count(mark) > 1 or 0 <= text.find(mark) < text.find(other) for text in clear)
    hundreds = any(len(text) == 3 and text.isdigit() and text != "999" for text in clear)
    # How many numbers have each as their decimal mark.
    decimal = Counter(re.sub(r"[^.,]", "", text)[-1:] for text in clear if text.count(mark) < 2)
    if decimal[mark]:
        return None if grouping or decimal[other] > decimal[mark] else False
    if grouping or decimal[other] >= unsure_count:
        return True
    if decimal[other]:
        return None
    # Semicolons part the cells where commas are decimal.
    if separator == ";":
        return None if hundreds else False
    return False if mark == "." else hundreds or None
