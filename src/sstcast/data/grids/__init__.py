"""The one reader of gridded data: netCDF files, OPeNDAP and xarray objects, as monthly fields on one convention."""

from sstcast.data.grids.describe import describe_grid
from sstcast.data.grids.field import Field, open_field, read_calendar_months
from sstcast.data.grids.series import as_table, read_series
from sstcast.data.grids.stores import is_grid

__all__ = [
    "Field",
    "as_table",
    "describe_grid",
    "is_grid",
    "open_field",
    "read_calendar_months",
    "read_series",
]
