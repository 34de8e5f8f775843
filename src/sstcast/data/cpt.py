"""Writing the Climate Predictability Tool's version 10 files. `tables.read_table` reads them."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import xarray as xr

from sstcast.climate.months import month_label, months_of
from sstcast.data.tables.cpt_blocks import NAMESPACE, STATIONS_TAG
from sstcast.data.tables.headers import distinct

CF_NAMESPACE = "xmlns:cf=http://cf-pcmdi.llnl.gov/documents/cf-conventions/1.4/"
CATEGORIES = 3


def write_cpt(path: Path, array: xr.DataArray, *, span: int, units: str) -> None:
    """`array` is along time, with stations or a grid or neither; each time is the first of `span` months.

    With a `category` dimension it holds the probabilities, from 0 to 1, of the terciles from the lowest up.
    """
    array, name = array.sortby("time"), _label(array.name or "value")
    dates = [_period(month, span) for month in months_of(array.time)]
    lines, categories = [NAMESPACE], [""]
    placed = "station" in array.dims and {"lat", "lon"} <= set(array.coords)
    unplaced = "station" in array.dims and not placed
    if unplaced:
        lines.append(CF_NAMESPACE)
    if "category" in array.dims:
        if array.sizes["category"] != CATEGORIES:
            raise ValueError(f"CPT takes {CATEGORIES} categories, not {array.sizes['category']}")
        array, units, flag = 100 * array, "probability (%)", -1.0
        categories = [f"cpt:C={number}, cpt:clim_prob={1 / CATEGORIES:.12f}, " for number in range(1, CATEGORIES + 1)]
        lines.append(f"cpt:ncats={CATEGORIES}")
    else:
        array, units, flag = array.expand_dims("category"), _tag(units), _unused_flag(array.to_numpy())
        lines.append("cpt:nfields=1")
    closing = f"cpt:units={units}, " * bool(units) + f"cpt:missing={flag:.0f}"

    if "lat" in array.dims:
        array = array.sortby("lat", ascending=False).transpose("time", "category", "lat", "lon")
        array, lon = _west_to_east(array)
        shape = f"cpt:nrow={array.sizes['lat']}, cpt:ncol={len(lon)}, cpt:row=Y, cpt:col=X"
        lines.append(_row("cpt:T", dates))
        for date, maps in zip(dates, array.to_numpy(), strict=True):
            for category, values in zip(categories, maps, strict=True):
                lines += [f"cpt:field={name}, {category}cpt:T={date}, {shape}, {closing}", _row("", _texts(lon))]
                lines += _rows(_texts(array.lat.to_numpy()), values, flag)
    else:
        if "station" in array.dims:
            heading = [_row("", distinct([_label(station) for station in array.station.to_numpy()], "_"))]
        else:
            array, heading = array.expand_dims("station"), [_row("", [name])]
        kind = "index"
        if unplaced:
            closing += f", cf:{'='.join(STATIONS_TAG)}"
        elif placed:
            kind = "station"
            for label, axis in (("cpt:Y", "lat"), ("cpt:X", "lon")):
                heading.append(_row(label, _texts(np.nan_to_num(array[axis].to_numpy(), nan=-999))))
        shape = f"cpt:nrow={len(dates)}, cpt:ncol={array.sizes['station']}, cpt:row=T, cpt:col={kind}"
        for category, values in zip(categories, array.transpose("category", "time", "station").to_numpy(), strict=True):
            lines += [f"cpt:field={name}, {category}{shape}, {closing}", *heading, *_rows(dates, values, flag)]
    path.write_text("\n".join(lines) + "\n", encoding="utf-8", newline="\n")


def _period(first: int, span: int) -> str:
    """1979-06, 1979-06/09 or 1979-12/1980-02."""
    start, end = month_label(first), month_label(first + span - 1)
    return start if span == 1 else f"{start}/{end[5:] if end[:4] == start[:4] else end}"


def _tag(text: str) -> str:
    return " ".join(re.sub(r'[,;="]|(?<=cpt)[:.]|(?<=cf)[:.]', " ", text).split())


def _label(name: object) -> str:
    """One word that CPT does not take for a tag, nor a spreadsheet for a formula."""
    word = re.sub(r"""[\s\x00-\x1f,;="'|]|(?<=cpt)[:.]|(?<=cf)[:.]""", "_", str(name).strip())
    return f"_{word}" if not word or word[0] in "+-@" else word


def _unused_flag(values: np.ndarray) -> float:
    flag = -999.0
    while (values <= flag + 1).any() and flag > -1e8:
        flag = 10 * flag - 9
    return flag


def _west_to_east(array: xr.DataArray) -> tuple[xr.DataArray, np.ndarray]:
    """A box across Greenwich gets negative longitudes, so that they ascend with no jump."""
    array = array.assign_coords(lon=array.lon % 360).sortby("lon")
    lon = array.lon.to_numpy()
    gaps = np.diff(lon, prepend=lon[-1] - 360)
    start = int(gaps.argmax())
    if gaps[start] < 1.5 * gaps[0] or lon[start] < 180:
        return array, lon
    return array.roll(lon=-start, roll_coords=True), np.concatenate([lon[start:] - 360, lon[:start]])


def _texts(values: np.ndarray) -> list[str]:
    return [f"{value:.9g}" for value in values.tolist()]


def _row(label: str, cells: Iterable[str]) -> str:
    return "\t".join([label, *cells])


def _rows(labels: list[str], values: np.ndarray, flag: float) -> Iterator[str]:
    for label, row in zip(labels, np.where(np.isfinite(values), values, flag), strict=True):
        yield _row(label, _texts(row))
