"""What a setting may hold, stated as its type, and what is wrong with a value that does not fit."""

import math
from collections.abc import Callable, Mapping, Sequence
from numbers import Integral, Real
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

Limit = Callable[[Any], str | None]  # says what is wrong with a value of the right type, or returns None

_WRONG_TYPE = "input should be a valid"


def rule(holds: Callable[[Any], object], complaint: str) -> Limit:
    return lambda value: None if holds(value) else complaint


def at_least(low: float) -> Limit:
    return rule(lambda value: value >= low, f"input should be greater than or equal to {low}")


def at_most(high: float) -> Limit:
    return rule(lambda value: value <= high, f"input should be less than or equal to {high}")


def above(low: float) -> Limit:
    return rule(lambda value: value > low, f"input should be greater than {low}")


def length(fewest: int, most: int) -> Limit:
    wanted = str(most) if fewest == most else f"{fewest} to {most}"
    return rule(lambda value: fewest <= len(value) <= most, f"its length should be {wanted}")


def _is_on_the_globe(box: Sequence[float]) -> bool:
    south, north, west, east = box
    return -90 <= south <= north <= 90 and -360 <= west <= 360 and -360 <= east <= 360


Count = Annotated[int, at_least(1), at_most(1_000_000)]
Seed = Annotated[int, at_least(0), at_most(2**31 - 1)]
Year = Annotated[int, at_least(1000), at_most(9999)]
Lead = Annotated[int, at_least(1), at_most(120)]
Leads = Annotated[Sequence[Lead], length(0, 36)] | Lead
Blocks = Annotated[int, at_least(2)]
Threads = Annotated[int, at_least(1), at_most(1024)] | None
Device = Literal["auto", "cpu", "cuda"]
Positive = Annotated[float, above(0)]
NotNegative = Annotated[float, at_least(0)]
Probability = Annotated[float, above(0), rule(lambda value: value < 1, "input should be less than 1")]
Name = Annotated[str, length(1, 200)]
Period = Annotated[
    Sequence[Year], length(2, 2), rule(lambda years: years[0] < years[1], "must be [first,last], in that order")
]
Box = Annotated[
    Sequence[float], length(4, 4), rule(_is_on_the_globe, "must be [south,north,west,east], in degrees north and east")
]


def fault(kind: Any, value: Any) -> str | None:
    """What is wrong with the value, as a setting of that type; None if nothing is."""
    origin, parts = get_origin(kind), get_args(kind)
    if origin is Annotated:
        plain_kind, *limits = parts
        return fault(plain_kind, value) or _first(limit(value) for limit in limits)
    if origin in (Union, UnionType):
        faults = [fault(option, value) for option in parts]
        if None in faults:
            return None
        # An option that the value nearly fits tells the most.
        return _first(text for text in faults if text and not text.startswith(_WRONG_TYPE)) or faults[0]
    if origin is Literal:
        *others, last = map(repr, parts)
        choices = f"{', '.join(others)} or {last}" if others else last
        return None if isinstance(value, str | int) and value in parts else f"input should be {choices}"
    if origin is Sequence:
        if not is_list(value):
            return f"{_WRONG_TYPE} list"
        return _first(fault(parts[0], item) for item in value)
    if origin is Mapping:
        if not isinstance(value, Mapping):
            return f"{_WRONG_TYPE} dictionary"
        return _first(fault(parts[0], key) for key in value)
    return _fault_of_one_value(kind, value)


def is_list(value: Any) -> bool:
    """A list, a tuple, a range, or an array of one dimension."""
    return (isinstance(value, Sequence) and not isinstance(value, str)) or getattr(value, "ndim", 0) == 1


def _fault_of_one_value(kind: Any, value: Any) -> str | None:
    is_boolean = type(value).__name__ == "bool"  # Python's or NumPy's
    if kind is Any:
        return None
    if kind is NoneType:
        return None if value is None else f"{_WRONG_TYPE} null"
    if kind is bool:
        return None if is_boolean else f"{_WRONG_TYPE} boolean"
    if kind is int:
        return None if isinstance(value, Integral) and not is_boolean else f"{_WRONG_TYPE} integer"
    if kind is float:
        if is_boolean or not isinstance(value, Real):
            return f"{_WRONG_TYPE} number"
        return None if math.isfinite(value) else "input should be a finite number"
    return None if isinstance(value, kind) else f"{_WRONG_TYPE} {'string' if kind is str else kind.__name__}"


def _first(faults: Any) -> str | None:
    return next(filter(None, faults), None)
