"""Months as integers: 12 * year + (month - 1). Differences between them are plain subtraction."""

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

_EPOCH = 12 * 1970


def month_index(year: int, month: int) -> int:
    """The integer that stands for a month throughout sstcast.

    Parameters
    ----------
    year : int
        The calendar year.
    month : int
        From 1 for January to 12 for December.

    Returns
    -------
    int
        The months since January of year 0. `index // 12` is the year, and `index % 12` is 0 in January.

    Examples
    --------
    >>> month_index(1998, 2) - month_index(1997, 12)
    2
    >>> month_label(month_index(1997, 12) + 6)
    '1998-06'
    """
    return 12 * year + month - 1


def months_of(time: xr.DataArray) -> np.ndarray:
    return (12 * time.dt.year + time.dt.month - 1).to_numpy().astype(np.int64)


def to_dates(months: ArrayLike) -> np.ndarray:
    """The first day of each month."""
    return (np.asarray(months) - _EPOCH).astype("datetime64[M]").astype("datetime64[s]")


def from_dates(dates: ArrayLike) -> np.ndarray:
    return np.asarray(dates).astype("datetime64[M]").astype(np.int64) + _EPOCH


def days_in(months: np.ndarray) -> np.ndarray:
    return (to_dates(months + 1) - to_dates(months)) // np.timedelta64(1, "D")


def month_label(month: int) -> str:
    return f"{month // 12:04d}-{month % 12 + 1:02d}"
