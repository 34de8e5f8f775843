"""What the text around a table says about its numbers."""

import re
from collections.abc import Sequence

import numpy as np

_FLAG = (
    r"(?<![a-z\d.-])(-\d+(?:[.,]\d+)?(?:e[-+]?\d+)?|\+?(?:9[9.,]*9|32\d{3}|8888|[\d.]+e\+?\d+)(?:[.,]0+)?)(?!\.?\w|%)"
)
_MISSING = r"(?:missing|fill_?value|no_?data|undef|缺测|缺失)"
_MEANS = r"\"? ?(?:=|:|is|means|marks|denotes|indicates|(?:stands )?for|voor|表示|为) ?(?:an? )?"
_DECLARATIONS = (
    re.compile(rf"(?:{_MISSING}[a-z_ 值为用]{{0,30}}?|values are set to)[\s:：=,;\"(]*{_FLAG}", re.IGNORECASE),
    re.compile(rf"{_FLAG}{_MEANS}{_MISSING}", re.IGNORECASE),
    re.compile(r"^[\s\"]*(-\d+(?:[.,]\d*)?|9[9.,]*90*\.?)[\s\",;]*$"),  # PSL's line under the last row
)
_TRACES = (
    re.compile(rf"{_FLAG}{_MEANS}(?:trace|微量|(?:<|less than|under|below) ?0[.,]\d)", re.IGNORECASE),
    re.compile(rf"(?:\btraces?\b[a-z ]{{0,30}}?|微量为?)[\s:：=(]*{_FLAG}", re.IGNORECASE),
)


def declared_flags(remarks: Sequence[str]) -> list[float]:
    return [flag for line in remarks for flag in _numbers_in(line, _DECLARATIONS)]


def zero_traces(values: np.ndarray, names: Sequence[str], remarks: Sequence[str]) -> None:
    """Where a remark gives a code for too little rain to measure. `values` has a column for each of `names`."""
    for line in remarks:
        for code in _numbers_in(line, _TRACES):
            coded = values == code
            # Beside the rain there may be temperatures, in which -1 is a value.
            first_word = re.sub(r"^\W*(\w*).*", r"\1", line)
            has_frost = ((values < 0) & (values > -99) & ~coded).any(axis=0)
            values[coded & (np.array(names) == first_word if first_word in names else ~has_frost)] = 0


def _numbers_in(line: str, patterns: Sequence[re.Pattern[str]]) -> list[float]:
    found = (match[1].replace(",", ".") for pattern in patterns for match in pattern.finditer(line[:1000]))
    return [float(text) for text in found if text.count(".") <= 1]
