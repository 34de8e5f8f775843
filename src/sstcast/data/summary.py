"""What was read, in a line."""

import numpy as np
import xarray as xr

from sstcast.climate.months import month_label, months_of
from sstcast.climate.steps import step_in_words
from sstcast.data.flags import doubt
from sstcast.data.grids.axes import extent
from sstcast.data.record import Record


def contents(record: Record) -> str:
    """The period, the places and the gaps."""
    known = np.isfinite(record.values)
    dated = known.any(axis=1)  # months with a value
    ever = known.any(axis=0)  # places with one
    if not dated.any():
        return "no values"
    inside = slice(dated.argmax(), len(dated) - dated[::-1].argmax())
    months = record.months[inside]
    parts = [f"{month_label(months[0] - record.span + 1)} to {month_label(months[-1])}"]
    if places := places_of(record):
        parts.append(places)
    empty_months = [month_label(month) for month in months[~dated[inside]]]
    parts.append(_gaps(empty_months, dated.sum() * ever.sum() - known.sum()))
    return "; ".join(parts)


def places_of(record: Record) -> str:
    """Its stations or cells that have a value; nothing, for indices."""
    cells, ever = record.columns, record.ever_known
    if cells.lat is None or cells.lon is None or not ever.any():
        return ""
    kind = "station" if ever.sum() == 1 else "stations"
    if cells.grid is not None:
        kind = f"cells of {len(cells.grid[0])} × {len(cells.grid[1])}"
    return f"{ever.sum():,} {kind} in {_extent(cells.lat[ever], cells.lon[ever])}"


def _extent(lat: np.ndarray, lon: np.ndarray) -> str:
    return extent(np.unique(lat), np.unique(lon % 360))


def describe_table(table: xr.Dataset) -> list[str]:
    """A line for the whole, and one for each column."""
    span = int(table.attrs.get("span", 1))
    yearly = "year" in table.dims
    stamps = table.year.to_numpy() if yearly else months_of(table.time)
    label = str if yearly else month_label
    if yearly:
        step = "a value a year"
    elif span == 1:
        step = step_in_words(table.encoding.get("step", "monthly"))
    else:
        step = f"means of {span} months, dated by their first"
    step = "; ".join([step, *table.encoding.get("remarks", []), *unknown_marks(table, "")])
    noun = "columns" if len(table) > 1 else "column"
    lines = [f"{len(table)} {noun}; {step}"]
    if "lat" in table.coords:
        if "station" in table.dims:
            size = f"{table.sizes['station']:,} stations"
        else:
            size = f"{len(table.lat)} × {len(table.lon)} cells"
        lines.append(f"{size} in {_extent(table.lat.values, table.lon.values)}")
    elif "station" in table.dims:
        lines.append(f"{table.sizes['station']:,} stations without coordinates: {', '.join(table.station.values[:8])}")
    for name, column in table.data_vars.items():
        title = f"{name} ({column.units})" if "units" in column.attrs else str(name)
        known = np.isfinite(column.to_numpy()).reshape(len(stamps), -1)
        held = stamps[known.any(axis=1)]
        if faults := column.attrs.get("faults"):
            lines.append(f"{title} cannot be used: {next(iter(faults.values()))}")
            continue
        if not len(held):
            lines.append(f"{title}: no values")
            continue
        every = np.arange(held[0], held[-1] + 1, 1 if yearly or len(set(stamps % 12)) > 1 else 12)
        empty_dates = [label(stamp) for stamp in np.setdiff1d(every, held)]
        gaps = _gaps(empty_dates, len(held) * known.any(axis=0).sum() - known.sum())
        values = f"from {float(column.min()):.6g} to {float(column.max()):.6g}, mean {float(column.mean()):.6g}"
        lines.append(f"{title}: {label(held[0])} to {label(held[-1])}; {values}; {gaps}")
        if "doubtful" in column.attrs:
            lines.append(str(doubt(f"  {str(name)!r}", column.attrs["doubtful"], in_a_table=True)))
    return lines


def unknown_marks(table: xr.Dataset, prefix: str) -> list[str]:
    """A remark on the quality marks whose values were kept, if there are any."""
    marks = sorted({mark for column in table.variables.values() for mark in column.attrs.get("marks", ())})
    shown = ", ".join(repr(mark[:20]) for mark in marks[:8])
    return [f"values marked {shown} are kept ({prefix}bad_marks makes them gaps)"] if marks else []


def _gaps(dates: list[str], others: int) -> str:
    """`dates` have no value at all, and `others` counts the values that are missing on the rest."""
    if not dates:
        return f"{others:,} values missing" if others else "no gaps"
    text = f"no value in {', '.join(dates[:3])}"
    if len(dates) > 3:
        text += f" and {len(dates) - 3} more"
    if others:
        text += f"; {others:,} other values missing"
    return text


def describe(name: str, record: Record) -> str:
    return f"{name}: {contents(record)}"
