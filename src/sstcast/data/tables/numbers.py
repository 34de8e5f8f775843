"""Numbers, however they are spelled."""

import re
from collections.abc import Callable
from typing import NoReturn

import numpy as np
import pandas as pd

from sstcast.data.tables.table import Cells, Table

NO_VALUE = re.compile(
    r"|[-+]?nan|n/?a|n\.a\.?|#n/a|<na>|#nv|null|none|nd|n\.d\.?|missing|no data|m|\\n|缺测|[-—*./?]+", re.IGNORECASE
)
NUMBER = re.compile(r"[-+]?(?:\d+(?:[ ',.]\d{3})*(?:[.,]\d*)?|[.,]\d+)(?:[ed][-+]?\d+)?", re.IGNORECASE | re.ASCII)
_EITHER_WAY = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([ ',.])\d{3}(?:\1\d{3})*(?:(?!\1)([.,])\d*)?")
_OTHER_MARK = {".": ",", ",": "."}

Refusal = Callable[[int, str], NoReturn]  # takes a cell's position in the flattened cells, and the cause


def is_number(text: str) -> bool:
    return bool(NUMBER.fullmatch(text))


def is_word(text: str) -> bool:
    return not NUMBER.fullmatch(text) and not NO_VALUE.fullmatch(text)


def read_numbers(table: Table, columns: list[int]) -> np.ndarray:
    def refuse(position: int, cause: str) -> NoReturn:
        table.refuse(position // len(columns), columns[position % len(columns)], cause)

    return to_numbers(table.cells[:, columns], table.separator, refuse)


def to_numbers(cells: Cells, separator: str, refuse: Refusal) -> np.ndarray:
    """NaN for an empty cell and for words such as NA. Any other word is refused."""

    def refuse_text(index: int, cause: str) -> NoReturn:
        refuse(int((cells.codes == index).argmax()), cause)

    texts = cells.texts
    values = np.full(len(texts), np.nan)
    plain = np.isfinite(pd.to_numeric(texts, errors="coerce").astype(float))
    values[plain] = texts[plain].astype(float)  # rounds correctly, which to_numeric does not promise
    others = [index for index in np.flatnonzero(~plain).tolist() if not NO_VALUE.fullmatch(texts[index])]
    for index in others:
        values[index] = _spelled(texts[index])
        if not np.isfinite(values[index]):
            refuse_text(index, "is not a number")
    if others or separator == ";":
        either = np.array([bool(_EITHER_WAY.fullmatch(text)) for text in texts])
        for mark in ".,":
            unsure = [index for index in np.flatnonzero(either).tolist() if mark in texts[index]]
            if not unsure:
                continue
            groups = _groups_thousands(mark, len(unsure), texts[~either & np.isfinite(values)], separator)
            if groups is None:
                readings = f"{values[unsure[0]]:g} or {1000 * values[unsure[0]]:.0f}"
                refuse_text(unsure[0], f"could be {readings}; save the numbers with decimal points and no grouping")
            if groups:
                values[unsure] = np.round(1000 * values[unsure])
    return values[cells.codes]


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
    other = _OTHER_MARK[mark]
    decimal = {mark: 0, other: 0}  # how many numbers have each as their decimal mark
    grouping = False
    hundreds = False
    for text in clear:
        last = max(text.rfind("."), text.rfind(","))
        if text.count(mark) > 1 or 0 <= text.find(mark) < text.find(other):
            grouping = True
        elif last >= 0:
            decimal[text[last]] += 1
        elif len(text) == 3 and text.isdigit() and text != "999":
            hundreds = True
    if decimal[mark]:
        return None if grouping or decimal[other] > decimal[mark] else False
    if grouping or decimal[other] >= unsure_count:
        return True
    if decimal[other]:
        return None
    # Semicolons part the cells where commas are decimal.
    if separator == ";":
        return None if hundreds else False
    if mark == ".":
        return False
    return True if hundreds else None
