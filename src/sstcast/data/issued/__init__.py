"""Forecasts that were issued, ours or anyone's, and the observations of their seasons."""

from sstcast.data.issued.collection import Forecasts, read_forecasts
from sstcast.data.issued.forecast import Issued

__all__ = ["Forecasts", "Issued", "read_forecasts"]
