"""Numbers that stand for a missing value, in tables and in netCDF alike."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sstcast.errors import InputError

# So common as flags that they are values only where other values lie beyond them.
STRONG_FLAGS = (-999.0, -999.9, -999.99, -9999.0, -9999.9, -9999.99, -99999.0, -999999.0, -32767.0, -32768.0)
USUAL_FLAGS = (
    *STRONG_FLAGS,
    *(-9.9, -9.99, -99.0, -99.9, -99.99, -99.999, -999.999, -8888.0),
    *(99.9, 99.99, 999.0, 999.9, 999.99, 9999.0, 9999.9, 9999.99, 99999.0, 999999.0),
    *(32700.0, 32744.0, 32766.0, 32767.0, 999990.0, 999998.0),  # the China Meteorological Administration's
    *(1e20, -1e20, 1e30, -1e30, 1e36, 3e33, -1e34, -9.99e8, -9.99e33, 9.96921e36, -9.96921e36),
)
# That administration also writes snow, sleet or dew as a code with the amount in its last digits: 31005.
CODED_RANGES = ((30_000, 32_767), (998_000, 999_999))
TRACE_CODES = (32700.0, 999990.0)
LARGEST_UNCODED = 10_000
REACH = 1.5  # a value may lie this factor beyond a column's other values
SAME_SIZE = 5  # and some of those must be within this factor of it
MANY = 10  # values
UNEVEN = 0.25  # a standard deviation, as a share of the mean
NEIGHBOURS = 10
SINGLE_PRECISION = 3e-7  # a flag may have been stored, or unpacked, in 32 bits
# How far past the other values a doubtful one lies, in units of how far those reach from their middle.
APART_IF_SPELLED_AS_FLAG = 1.5
APART_IF_REPEATED = 10
FEWEST_TO_JUDGE = 5  # distinct values


@dataclass(frozen=True)
class Flags:
    """What the user or the file says of particular numbers."""

    missing: Sequence[float] = ()
    real: Sequence[float] = ()  # values, whatever they look like

    @classmethod
    def of(cls, missing: Sequence[float | str], real: Sequence[float]) -> "Flags":
        """Words for a gap are left to the reader of tables."""
        return cls([flag for flag in missing if not isinstance(flag, str)], real)

    def with_missing(self, more: Sequence[float]) -> "Flags":
        return Flags([*self.missing, *(flag for flag in more if flag not in self.real)], self.real)


def is_one_of(values: np.ndarray | float, numbers: Sequence[float]) -> np.ndarray:
    found = np.zeros(np.shape(values), bool)
    for number in numbers:
        found |= np.abs(values - np.float64(number)) <= SINGLE_PRECISION * abs(number)
    return found


def mask_flags(values: np.ndarray, flags: Flags, usual: Sequence[float] = USUAL_FLAGS) -> np.ndarray:
    """`values` has a column for each variable. A stated flag is always missing; a usual one, unless it fits in."""
    values = values.astype(float)
    values[is_one_of(values, flags.missing)] = np.nan
    known = np.sort(usual)
    proven = set()
    kept = []  # each column, with a flag that fits in it
    for column in values.T:
        distinct, counts = _tally(column)
        nearest = known[np.searchsorted((known[1:] + known[:-1]) / 2, distinct)]
        is_open = ~is_one_of(distinct, flags.real)
        suspect = (abs(distinct - nearest) <= SINGLE_PRECISION * abs(nearest)) & is_open
        gaps = _coded(distinct, suspect) & is_open
        others = ~suspect & ~gaps
        for flag in set(nearest[suspect]):
            spellings = suspect & (nearest == flag)
            if _fits_in(flag, counts[spellings].sum(), distinct[others], counts[others]):
                kept.append((column, flag, distinct[spellings]))
            else:
                gaps |= spellings
                proven.add(flag)
        if gaps.any():
            column[np.isin(column, distinct[gaps])] = np.nan
    # A file that writes -999 for a gap in one column does so in all.
    for column, flag, spellings in kept:
        if flag in proven and flag in STRONG_FLAGS:
            column[np.isin(column, spellings)] = np.nan
    return values


def _tally(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct finite values, and how often each occurs."""
    distinct, counts = np.unique(values, return_counts=True)
    return distinct[np.isfinite(distinct)], counts[np.isfinite(distinct)]


def spelled_as_flag(value: float) -> bool:
    """-9, -88.8, 7777, -1000, 32765 and their like."""
    digits = re.sub(r"\D", "", f"{abs(value):.7g}".partition("e")[0]).strip("0")
    if value < 0 and re.fullmatch(r"9|(\d)\1+", digits):
        return value < -1
    is_round = digits == "1" and abs(value) >= 1000
    at_type_limit = value in (255, 65535) or 32760 <= abs(value) <= 32768
    return bool(is_round or at_type_limit or (abs(value) > 8 and re.fullmatch(r"(\d)\1\1+|99+8?", digits)))


def doubtful_value(values: np.ndarray, flags: Flags) -> float | None:
    """One that may be a flag, though not a usual one, among the masked values of one variable."""
    distinct, counts = _tally(values)
    open_to_doubt = ~is_one_of(distinct, flags.real)
    distinct, counts = distinct[open_to_doubt], counts[open_to_doubt]
    if len(distinct) < 2:
        return None
    if _lies_under_a_floor(distinct, counts):
        return float(distinct[0])
    if len(distinct) <= FEWEST_TO_JUDGE:
        return None
    middle = len(distinct) // 2
    spread = distinct[3 * len(distinct) // 4] - distinct[len(distinct) // 4]
    for outward in (slice(middle, None), slice(middle, None, -1)):
        side, repeats = distinct[outward], counts[outward]
        apart = abs(np.diff(side)) / np.maximum(abs(side[:-1] - side[0]), spread)
        for index in np.flatnonzero(apart > APART_IF_SPELLED_AS_FLAG) + 1:
            for value, count in zip(side[index : index + NEIGHBOURS], repeats[index:], strict=False):
                if spelled_as_flag(value) or (count >= 3 and apart[index - 1] > APART_IF_REPEATED):
                    return float(value)
    return None


def doubt(where: str, value: float, key: str = "", *, in_a_table: bool = False) -> InputError:
    """`key` is that of the input's settings."""
    number = f"{value:.7g}"
    prefix = f"{key}." if key else ""
    trace = f"; {prefix}trace=[{number}] makes it a trace of rain" if in_a_table else ""
    return InputError(
        f"{where} holds {number}, which is unlike its other values and may be a flag; "
        f"set {prefix}missing=[{number}] if it marks a gap, or {prefix}real=[{number}] if it is a value{trace}"
    )


def _coded(distinct: np.ndarray, usual_flags: np.ndarray) -> np.ndarray:
    coded = np.any([(low <= distinct) & (distinct <= high) for low, high in CODED_RANGES], axis=0) & (distinct % 1 == 0)
    others = distinct[~coded & ~usual_flags]
    return coded & bool(others.size and others.max() < LARGEST_UNCODED)


def _fits_in(flag: float, count: int, others: np.ndarray, counts: np.ndarray) -> bool:
    """Whether the other values are of the flag's size, and none near it is much rarer than it is."""
    if not others.size:
        return False
    sized = others * np.sign(flag)
    reach = 1 if flag in STRONG_FLAGS else REACH
    # Rain is never negative and has a long tail, so one fall of 99.9 mm may lie well apart from the others.
    if flag > 0 and count == 1 and counts.sum() >= MANY and others.min() >= 0:
        every = others.repeat(counts)
        reach = SAME_SIZE if every.std() > UNEVEN * every.mean() else reach
    if not sized.min() / reach <= abs(flag) <= sized.max() * reach:
        return False
    if not ((sized > abs(flag) / SAME_SIZE) & (sized < abs(flag) * SAME_SIZE)).any():
        return False
    return bool(count < 3 * counts[np.argsort(abs(others - flag))[:NEIGHBOURS]].max())


def _lies_under_a_floor(distinct: np.ndarray, counts: np.ndarray) -> bool:
    """Whether the lowest is a code such as -1 or -9 in something like rain, which is never negative."""
    negatives = int((distinct < 0).sum())
    if not 0 < negatives <= min(3, len(distinct) - 1):
        return False
    if not all(value % 1 == 0 or spelled_as_flag(value) for value in distinct[:negatives]):
        return False
    above = counts[negatives : negatives + NEIGHBOURS]
    # Whole degrees of frost thin out gradually. Dry days pile up at zero, and so do codes at their number.
    piles_at_zero = distinct[negatives] == 0 and len(above) > 1 and above[0] > 3 * above[1:].max()
    is_alone = negatives == 1 and distinct[-1] > 10 * -distinct[0]
    far_below = negatives == 1 and distinct[0] <= -9 and spelled_as_flag(distinct[0]) and counts.sum() > 20
    return bool(piles_at_zero or far_below or (is_alone and counts[0] >= 3 and counts[0] > above.max()))
