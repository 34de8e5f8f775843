"""Tasks from the user's own files and objects."""

from sstcast.data.own.by_month import monthly
from sstcast.data.own.by_season import seasonal
from sstcast.data.own.by_start import dynamical
from sstcast.data.own.inputs import Input

__all__ = ["Input", "dynamical", "monthly", "seasonal"]
