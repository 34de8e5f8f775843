"""Numbers that stand for a missing value."""

import re
from collections.abc import Sequence

import numpy as np

# So common as flags that they are values only where other values lie beyond them.
STRONG_FLAGS = (-999.0, -999.9, -999.99, -9999.0, -9999.9, -9999.99, -99999.0, -999999.0, -32767.0, -32768.0)
USUAL_FLAGS = (
    *STRONG_FLAGS,
    *(-9.99, -99.0, -99.9, -99.99, -99.999, -999.999, -8888.0),
    *(99.9, 99.99, 999.0, 999.9, 999.99, 9999.0, 9999.9, 9999.99, 99999.0, 999999.0),
    *(32700.0, 32744.0, 32766.0, 32767.0, 999990.0, 999998.0),  # the China Meteorological Administration's
    *(1e20, -1e20, 1e30, -1e30, 1e36, 3e33, -1e34, -9.99e8, -9.99e33, 9.96921e36, -9.96921e36),
)
REACH = 1.5  # a value may lie this factor beyond a column's other values
SAME_SIZE = 5  # and some of those must be within this factor of it
NEIGHBOURS = 10
SINGLE_PRECISION = 1e-7  # a flag may have been stored in 32 bits before it was printed

_FLAG = (
    r"(?<![a-z\d.-])(-\d+(?:[.,]\d+)?(?:e[-+]?\d+)?|\+?(?:9[9.,]*9|32\d{3}|8888|[\d.]+e\+?\d+)(?:[.,]0+)?)(?!\.?\w|%)"
)
_MISSING = r"(?:missing|fill_?value|no_?data|undef|缺测|缺失)"
_DECLARATIONS = (
    re.compile(rf"(?:{_MISSING}[a-z_ 值为用]{{0,30}}?|values are set to)[\s:：=,;\"(]*{_FLAG}", re.IGNORECASE),
    re.compile(
        rf"{_FLAG}\"? ?(?:=|:|is|means|marks|denotes|indicates|for|表示|为) ?(?:an? )?{_MISSING}", re.IGNORECASE
    ),
    re.compile(r"^[\s\"]*(-\d+(?:[.,]\d*)?|9[9.,]*90*\.?)[\s\",;]*$"),  # PSL's line under the last row
)


def declared_flags(remarks: Sequence[str]) -> list[float]:
    found = (match[1] for line in remarks for pattern in _DECLARATIONS for match in pattern.finditer(line[:1000]))
    return [float(text) for text in (text.replace(",", ".") for text in found) if text.count(".") <= 1]


def mask_flags(values: np.ndarray, declared: Sequence[float], usual: Sequence[float] = USUAL_FLAGS) -> np.ndarray:
    """`values` has a column for each variable. A declared flag is always missing; a usual one, unless it fits in."""
    values = values.copy()
    for flag in declared:
        values[abs(values - flag) <= SINGLE_PRECISION * abs(flag)] = np.nan
    known = np.sort(usual)
    nearest = known[np.searchsorted((known[1:] + known[:-1]) / 2, values)]
    suspect = abs(values - nearest) <= SINGLE_PRECISION * abs(nearest)
    proven = set()
    for column in np.flatnonzero(suspect.any(axis=0)):
        own, flags = suspect[:, column], nearest[:, column]
        others = values[~own & np.isfinite(values[:, column]), column]
        for flag, count in zip(*np.unique(flags[own], return_counts=True), strict=True):
            if not _fits_in(flag, count, others):
                values[own & (flags == flag), column] = np.nan
                proven.add(flag)
    # A file that writes -999 for a gap in one column does so in all.
    values[suspect & np.isin(nearest, list(proven.intersection(STRONG_FLAGS)))] = np.nan
    return values


def _fits_in(flag: float, count: int, others: np.ndarray) -> bool:
    """Whether the other values are of the flag's size, and none near it is much rarer than it is."""
    if not others.size:
        return False
    sized = others * np.sign(flag)
    reach = 1 if flag in STRONG_FLAGS else REACH
    if not sized.min() / reach <= abs(flag) <= sized.max() * reach:
        return False
    if not ((sized > abs(flag) / SAME_SIZE) & (sized < abs(flag) * SAME_SIZE)).any():
        return False
    distinct, counts = np.unique(others, return_counts=True)
    return bool(count < 3 * counts[np.argsort(abs(distinct - flag))[:NEIGHBOURS]].max())
