"""The limits that a user states for a target."""

import numpy as np

from sstcast.data.own.inputs import Opened
from sstcast.errors import InputError

ROUNDING = 1e-3  # of the values' range; packed files miss a limit by less


def checked_bounds(goal: Opened, values: np.ndarray) -> tuple[float, float] | None:
    """`values` are those that are forecast, so with `total` the bounds are of the season's sum."""
    stated = goal.given.bounds
    if stated is None:
        return None
    setting = f"{goal.key}.bounds=[{','.join('null' if limit is None else f'{limit:g}' for limit in stated)}]"
    low = -np.inf if stated[0] is None else float(stated[0])
    high = np.inf if stated[1] is None else float(stated[1])
    if not low < high:
        raise InputError(f"{setting} must be [low,high], in that order")
    least, most = np.nanmin(values), np.nanmax(values)
    slack = ROUNDING * (most - least)
    if least < low - slack or most > high + slack:
        what = "totals" if goal.given.total else "values"
        raise InputError(
            f"{setting}, but the {what} of {goal.name!r} in {goal.label} run from {least:g} to {most:g}; "
            f"widen the bounds, or put a flag for gaps in {goal.key}.missing"
        )
    return low, high
