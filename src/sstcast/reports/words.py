"""Small pieces of sentences."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike


def listed(words: Sequence[str]) -> str:
    """As in "a, b and c"."""
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def counted(count: int, noun: str) -> str:
    """As in "1 month" and "1,200 cells"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def decimals_for(values: ArrayLike) -> int:
    """As many as give the largest three digits. A target may be in millimetres, or in kg m-2 s-1."""
    largest = np.nan_to_num(np.abs(values), posinf=0).max(initial=0) or 1
    return max(2 - int(np.floor(np.log10(largest))), 0)


def rounded(value: float) -> str:
    """To three digits, or to a whole number."""
    return f"{value:z.{decimals_for(value)}f}"


def spans(chosen: Sequence[int], among: Sequence[int]) -> str:
    """As in "1 to 6, 9 and 12", where three or more neighbours in `among` are one span."""
    groups: list[list[int]] = [[]]
    for number in among:
        if number in chosen:
            groups[-1].append(number)
        else:
            groups.append([])
    parts = [[f"{group[0]} to {group[-1]}"] if len(group) > 2 else map(str, group) for group in groups]
    return listed([word for part in parts for word in part])
