"""A monthly field, in one file or many, that is read only where it is asked for."""

import hashlib
from collections.abc import Callable
from functools import partial
from math import prod
from pathlib import Path

import numpy as np
import xarray as xr

from sstcast.climate.months import to_dates
from sstcast.climate.regions import Box
from sstcast.data.flags import Flags
from sstcast.data.grids.axes import extent
from sstcast.data.grids.monthly import Monthly, parts_of
from sstcast.data.grids.part import Level
from sstcast.data.grids.slabs import available_memory
from sstcast.data.grids.stores import Grid, combined, label_of, provenance_of
from sstcast.data.stepped import MonthRule, without_step
from sstcast.errors import InputError

_MOST_DOUBLES = 2**25  # values; a larger selection is held in single precision
_MEMORY_SHARE = 0.25  # the rest is for the copies that a hindcast makes
_EDGE = 1e-4  # degrees: the rounding of single-precision coordinates

Fill = Callable[[np.ndarray, np.ndarray, np.ndarray], None]  # [time, level, lat, lon] values, of some rows and columns


class Field:
    """A monthly field whose values are read only when they are asked for. `open_field` returns one.

    Parameters
    ----------
    source, variable, level, key, flags, rule
        As for `open_field`.

    Attributes
    ----------
    name, long_name, units : str
        Of the variable. `units` are those after conversion.
    months : numpy.ndarray
        The months that the source has enough of, ascending, as 12 * year + (month - 1).
    lat, lon : numpy.ndarray
        Ascending, with longitudes in 0-360°.
    levels : numpy.ndarray or None
        All that the source has, if it has several, in hPa or metres.
    step : str
        How often the source has a value, such as "monthly" or "daily".
    notes : tuple of str
        What is done to the stored values on reading.

    Examples
    --------
    >>> time = np.array(["1998-01", "1998-02"], "datetime64[s]")
    >>> sst = xr.DataArray(np.ones((2, 2, 2)), {"time": time, "lat": [5, -5], "lon": [-170, 170]})
    >>> field = open_field(sst)
    >>> field.lat.tolist(), field.lon.tolist(), field.step
    ([-5.0, 5.0], [170.0, 190.0], 'monthly')
    """

    def __init__(
        self,
        source: Grid,
        variable: str | None,
        level: Level,
        key: str,
        flags: Flags | None = None,
        rule: MonthRule | None = None,
    ) -> None:
        self.label = label_of(source)
        self._key = key
        self._parts = parts_of(source, variable, level, key, flags or Flags())
        first = self._parts[0]
        self._layered = level == "all" and first.levels is not None
        self._digests: set[str] = set()
        self._monthly = Monthly(self._parts, rule or MonthRule(key=key))

        self.name = first.name
        self.long_name = first.long_name
        self.summed = self._monthly.stepping.sums
        self.units = without_step(first.conversion.units) if self.summed else first.conversion.units
        self.months = self._monthly.months
        self.step = self._monthly.schedule.name
        self.calendar = first.steps.calendar
        self.has_days = self._monthly.schedule.step == "daily"
        self.dated = first.steps.dated
        self.span = first.steps.span
        self.running_mean = first.running_mean
        self.lat, self.lon = first.lat.values, first.lon.values
        self.levels = first.levels.values if first.levels else None
        notes = [note for part in self._parts for note in (part.places.note, part.conversion.note, *part.steps.notes)]
        joined = [f"{len(self._parts)} files joined"] if len(self._parts) > 1 else []
        self.notes = tuple(filter(None, dict.fromkeys([*joined, *notes, *self._monthly.notes])))

    def read(self, months: np.ndarray | None = None, box: Box | None = None) -> xr.DataArray:
        """Read some months of a box.

        Parameters
        ----------
        months : numpy.ndarray, optional
            As 12 * year + (month - 1). Those that the field lacks are left out. By default, all that it has.
        box : Box, optional
            South, north, west and east, in degrees. By default, the whole grid.

        Returns
        -------
        xarray.DataArray
            On (time, lat, lon), or on (time, level, lat, lon) with all of several levels. Gaps are NaN.

        Raises
        ------
        InputError
            If the box holds no cell, or the values would take more than a quarter of the available memory.

        Examples
        --------
        >>> time = np.array(["1998-01", "1998-02"], "datetime64[s]")
        >>> sst = xr.DataArray(np.ones((2, 2, 2)), {"time": time, "lat": [5, -5], "lon": [-170, 170]})
        >>> field = open_field(sst)
        >>> dict(field.read(field.months[-1:], Box(-5, 5, 180, 240)).sizes)
        {'time': 1, 'lat': 2, 'lon': 1}
        """
        held = self.months if months is None else self.months[np.isin(self.months, months)]
        return self._read(to_dates(held), "months", box, partial(self._monthly.fill_months, held))

    def read_days(self, days: np.ndarray, box: Box | None = None) -> xr.DataArray:
        """Read some days of a box, from a field of days or of hours.

        Parameters
        ----------
        days : numpy.ndarray
            As datetime64[D]. Those that the field lacks are NaN.
        box : Box, optional
            As for `read`.

        Returns
        -------
        xarray.DataArray
            Like that of `read`, with the mean of each day's steps.
        """
        if not self.has_days:
            raise InputError(f"{self.label} has {self.step} values, and no days")
        days = np.asarray(days, "datetime64[D]")
        return self._read(days.astype("datetime64[s]"), "days", box, partial(self._monthly.fill_days, days))

    def losses(self) -> list[str]:
        """A remark, if cells of the months that have been read lacked too many days."""
        return self._monthly.losses()

    def provenance(self) -> dict[str, dict[str, str]]:
        """The hash of the file, of all the files, or of what has been read from a server or from memory."""
        files = [part.store.place for part in self._parts if isinstance(part.store.place, Path)]
        return provenance_of(files) if files else {f"{self.name} of {self.label}": {"sha256": combined(self._digests)}}

    def _read(self, time: np.ndarray, unit: str, box: Box | None, fill: Fill) -> xr.DataArray:
        rows, columns = cells_in(box, self.lat, self.lon, self.label)
        levels = {"level": self.levels} if self._layered and self.levels is not None else {}
        coords = {"time": time, **levels, "lat": self.lat[rows], "lon": self.lon[columns]}
        values = self._allocate(tuple(map(len, coords.values())), unit)
        fill(values if levels else values[:, None], rows, columns)
        if not isinstance(self._parts[0].store.place, Path):
            digest = hashlib.sha256(values.data)
            for axis in coords.values():
                digest.update(axis.tobytes())
            self._digests.add(digest.hexdigest())
        attrs = {"units": self.units} if self.units else {}
        return xr.DataArray(values, coords, dims=list(coords), name=self.name, attrs=attrs)

    def _allocate(self, shape: tuple[int, ...], unit: str) -> np.ndarray:
        double = prod(shape) <= _MOST_DOUBLES and any(part.double for part in self._parts)
        size = prod(shape) * (8 if double else 4)
        limit = _MEMORY_SHARE * available_memory()
        if size > limit:
            raise InputError(
                f"{self.label}: {shape[0]} {unit} of {prod(shape[1:]):,} cells need {size / 1e9:.3g} GB, "
                f"and the limit is {limit / 1e9:.3g} GB, a quarter of the available memory; "
                f"choose fewer years or a smaller box, or give {self._key}.path a coarser grid"
            )
        return np.zeros(shape, np.float64 if double else np.float32)


def open_field(
    source: Grid,
    variable: str | None = None,
    level: Level = None,
    *,
    key: str = "data.field",
    flags: Flags | None = None,
    rule: MonthRule | None = None,
) -> Field:
    """Open a gridded record as a monthly field, without loading it. docs/grids.md lists the layouts.

    Parameters
    ----------
    source : str, Path, xarray.DataArray or xarray.Dataset
        A netCDF or GRIB file, a Zarr store, a folder or a pattern of those, an OPeNDAP address, or an xarray object.
    variable : str, optional
        By default the only field or, of several, the sea surface temperature.
    level : float or "all", optional
        In hPa, or in metres of depth. Needed where the variable has several levels.
    key : str, optional
        The name of this field's settings, for messages.
    flags : Flags, optional
        Numbers that mark a gap, and numbers that only look as if they did.
    rule : MonthRule, optional
        How days, pentads or dekads make a month. By default means follow WMO's rule, and totals need every day.

    Returns
    -------
    Field
        Its `read` gives monthly means, with temperatures in °C, pressures in hPa and geopotential in metres.

    Raises
    ------
    InputError
        If the source cannot be read, leaves the variable or the level in doubt, or has no years.
    UnavailableError
        If the server cannot be read.

    Examples
    --------
    >>> time = np.array(["1998-01", "1998-02"], "datetime64[s]")
    >>> coords = {"time": time, "lat": [-5, 5], "lon": [170, 190]}
    >>> sst = xr.DataArray(np.full((2, 2, 2), 300.15), coords, name="sst", attrs={"units": "K"})
    >>> field = open_field(sst)
    >>> field.notes
    ('kelvin to °C',)
    >>> round(float(field.read().mean()), 2)
    27.0
    """
    field = Field(source, variable, level, key, flags, rule)
    if not field.dated:
        raise InputError(
            f"{field.label}: {field.name} has calendar months ({', '.join(map(str, field.months + 1))}) "
            "but no years: it is a climatology, not a record"
        )
    return field


def read_calendar_months(source: Grid, variable: str | None = None, level: Level = None) -> xr.DataArray:
    """A climatology, which has no years, on `month` (1 to 12) in place of `time`."""
    field = Field(source, variable, level, "data.field")
    if field.dated:
        raise InputError(f"{field.label}: {field.name} has years, from {field.months[0] // 12}: it is no climatology")
    return field.read().rename(time="month").assign_coords(month=field.months + 1)


def cells_in(box: Box | None, lat: np.ndarray, lon: np.ndarray, label: str) -> tuple[np.ndarray, np.ndarray]:
    """The rows and the columns of a grid that lie in a box."""
    if box is None:
        return np.arange(len(lat)), np.arange(len(lon))
    box = Box(*box)
    wider = Box(box.south - _EDGE, box.north + _EDGE, box.west - _EDGE, box.west + box.width + _EDGE)
    rows = np.flatnonzero(wider.holds_lat(lat))
    columns = np.flatnonzero(wider.holds_lon(lon))
    if not (len(rows) and len(columns)):
        edges = ",".join(f"{edge:g}" for edge in box)
        raise InputError(
            f"{label} has no cell in the box [{edges}] (south, north, west, east); it covers {extent(lat, lon)}"
        )
    return rows, columns
