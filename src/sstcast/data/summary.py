"""What was read, in a line."""

import numpy as np
import xarray as xr

from sstcast.climate.months import month_label, months_of
from sstcast.data.flags import doubt
from sstcast.data.grids.axes import extent
from sstcast.data.record import Record


def contents(record: Record) -> str:
    """The period, the places and the gaps."""
    known, cells = np.isfinite(record.values), record.columns
    dated, ever = known.any(axis=1), known.any(axis=0)
    if not dated.any():
        return "no values"
    inside = slice(dated.argmax(), len(dated) - dated[::-1].argmax())
    months, parts = record.months[inside], []
    if cells.lat is not None and cells.lon is not None:
        kind = "stations" if cells.grid is None else f"cells of {len(cells.grid[0])} × {len(cells.grid[1])}"
        parts.append(f"{ever.sum():,} {kind} in {_extent(cells.lat[ever], cells.lon[ever])}")
    gaps = _gaps([month_label(month) for month in months[~dated[inside]]], dated.sum() * ever.sum() - known.sum())
    return "; ".join([f"{month_label(months[0] - record.span + 1)} to {month_label(months[-1])}", *parts, gaps])


def _extent(lat: np.ndarray, lon: np.ndarray) -> str:
    return extent(np.unique(lat), np.unique(lon % 360))


def describe_table(table: xr.Dataset) -> list[str]:
    """A line for the whole, and one for each column."""
    span, yearly = int(table.attrs.get("span", 1)), "year" in table.dims
    stamps = table.year.to_numpy() if yearly else months_of(table.time)
    label = str if yearly else month_label
    step = "a value a year" if yearly else "monthly" if span == 1 else f"means of {span} months, dated by their first"
    lines = [f"{len(table)} column{'s' * (len(table) > 1)}; {step}" + ", averaged from days" * ("daily" in table.attrs)]
    if "lat" in table.coords:
        size = (
            f"{table.sizes['station']:,} stations"
            if "station" in table.dims
            else f"{len(table.lat)} × {len(table.lon)} cells"
        )
        lines.append(f"{size} in {_extent(table.lat.values, table.lon.values)}")
    elif "station" in table.dims:
        lines.append(f"{table.sizes['station']:,} stations without coordinates: {', '.join(table.station.values[:8])}")
    for name, column in table.data_vars.items():
        title = f"{name} ({column.units})" if "units" in column.attrs else str(name)
        known = np.isfinite(column.to_numpy()).reshape(len(stamps), -1)
        if not len(held := stamps[known.any(axis=1)]):
            lines.append(f"{title}: no values")
            continue
        every = np.arange(held[0], held[-1] + 1, 1 if yearly or len(set(stamps % 12)) > 1 else 12)
        gaps = _gaps(
            [label(each) for each in np.setdiff1d(every, held)], len(held) * known.any(axis=0).sum() - known.sum()
        )
        values = f"from {float(column.min()):.6g} to {float(column.max()):.6g}, mean {float(column.mean()):.6g}"
        lines.append(f"{title}: {label(held[0])} to {label(held[-1])}; {values}; {gaps}")
        if "doubtful" in column.attrs:
            lines.append(str(doubt(f"  {str(name)!r}", column.attrs["doubtful"])))
    return lines


def _gaps(dates: list[str], others: int) -> str:
    parts = [f"no value in {', '.join(dates[:3])}" + f" and {len(dates) - 3} more" * (len(dates) > 3)] * bool(dates)
    return "; ".join(parts + [f"{others:,} {'other ' * bool(dates)}values missing"] * bool(others)) or "no gaps"


def describe(name: str, record: Record) -> str:
    return f"{name}: {contents(record)}"
