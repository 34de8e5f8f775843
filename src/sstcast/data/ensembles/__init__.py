"""The reader of dynamical models' hindcasts and forecasts: netCDF, GRIB and CPT files, and xarray objects."""

from sstcast.data.ensembles.describe import describe_forecasts
from sstcast.data.ensembles.ensemble import Ensemble
from sstcast.data.ensembles.files import ensembles_in, holds_forecasts
from sstcast.data.ensembles.observations import as_record

__all__ = ["Ensemble", "as_record", "describe_forecasts", "ensembles_in", "holds_forecasts"]
