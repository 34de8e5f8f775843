"""Writing the Climate Predictability Tool's version 10 files. `tables.read_table` reads them."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from sstcast.climate.months import month_label, months_of
from sstcast.data.tables.formats.cpt import NAMESPACE, STATIONS_TAG
from sstcast.data.tables.headers import distinct

CF_NAMESPACE = "xmlns:cf=http://cf-pcmdi.llnl.gov/documents/cf-conventions/1.4/"
CATEGORIES = 3


def write_cpt(path: Path, array: xr.DataArray, *, span: int, units: str, start: ArrayLike | None = None) -> None:
    """Write a series, stations or a grid as a file of the Climate Predictability Tool, version 10.

    Parameters
    ----------
    path : Path
        The file to write. One that exists is replaced.
    array : xarray.DataArray
        Along `time`, with `station`, or `lat` and `lon`, or neither. With a `category` dimension it holds the
        probabilities, from 0 to 1, of the terciles from the lowest up.
    span : int
        How many months a value covers. Its `time` is the first of them.
    units : str
        Of the values, or empty. Probabilities are written in percent, whatever this says.
    start : int, or one for each time, optional
        The month on whose first day the forecast started, as 12 * year + (month - 1). It is written as `cpt:S` and
        `cpt:L` where IRI's reader takes them: for one time, or for maps that each have a start of their own.

    Returns
    -------
    None

    Examples
    --------
    >>> time = np.array(["1997-10", "1998-10"], "datetime64[s]")
    >>> rain = xr.DataArray([612.0, 187.5], {"time": time}, name="rain")
    >>> write_cpt(Path("rain.tsv"), rain, span=3, units="mm")
    >>> Path("rain.tsv").read_text().split()[-4:]
    ['1997-10/12', '612', '1998-10/12', '187.5']
    """
    timings = _timings(months_of(array.time), span, start, is_grid="lat" in array.dims)
    array = array.sortby("time")
    name = _label(array.name or "value")
    dates = [_period(month, span) for month in months_of(array.time)]
    lines = [NAMESPACE]
    if "station" in array.dims and not _has_places(array):
        lines.append(CF_NAMESPACE)
    if "category" in array.dims:
        if array.sizes["category"] != CATEGORIES:
            raise ValueError(f"CPT takes {CATEGORIES} categories, not {array.sizes['category']}")
        array = 100 * array
        units = "probability (%)"
        flag = -1.0
        openings = [
            f"cpt:field={name}, cpt:C={number}, cpt:clim_prob={1 / CATEGORIES:.12f}"
            for number in range(1, CATEGORIES + 1)
        ]
        lines.append(f"cpt:ncats={CATEGORIES}")
    else:
        array = array.expand_dims("category")
        units = _tag(units)
        flag = _unused_flag(array.to_numpy())
        openings = [f"cpt:field={name}"]
        lines.append("cpt:nfields=1")
    closing = f"cpt:missing={flag:.0f}"
    if units:
        closing = f"cpt:units={units}, {closing}"

    if "lat" in array.dims:
        lines += _grid_blocks(array, dates, timings, openings, closing, flag)
    else:
        lines += _series_blocks(array, name, dates, [opening + timings[0] for opening in openings], closing, flag)
    path.write_text("\n".join(lines) + "\n", encoding="utf-8", newline="\n")


def _grid_blocks(
    array: xr.DataArray, dates: list[str], timings: list[str], openings: list[str], closing: str, flag: float
) -> list[str]:
    """A block for each date and category. Its line of tags starts with the category's opening."""
    array = array.sortby("lat", ascending=False).transpose("time", "category", "lat", "lon")
    array, lon = _west_to_east(array)
    shape = f"cpt:nrow={array.sizes['lat']}, cpt:ncol={len(lon)}, cpt:row=Y, cpt:col=X"
    lines = [_row("cpt:T", dates)]
    for date, timing, maps in zip(dates, timings, array.to_numpy(), strict=True):
        for opening, values in zip(openings, maps, strict=True):
            lines += [f"{opening}{timing}, cpt:T={date}, {shape}, {closing}", _row("", _texts(lon))]
            lines += _rows(_texts(array.lat.to_numpy()), values, flag)
    return lines


def _series_blocks(
    array: xr.DataArray, name: str, dates: list[str], openings: list[str], closing: str, flag: float
) -> list[str]:
    """A block for each category, with a column for each station or for the one index."""
    kind = "index"
    if "station" not in array.dims:
        array = array.expand_dims("station")
        heading = [_row("", [name])]
    else:
        labels = [_label(station) for station in array.station.to_numpy()]
        if not _has_places(array):  # IRI's reader takes an index called 12-3 for a date, and fails
            labels = [re.sub(r"^(?=\d+(-\d\d?){1,2}$)", "_", label) for label in labels]
        heading = [_row("", distinct(labels, "_"))]
        if _has_places(array):
            kind = "station"
            for label, axis in (("cpt:Y", "lat"), ("cpt:X", "lon")):
                heading.append(_row(label, _texts(np.nan_to_num(array[axis].to_numpy(), nan=-999))))
        else:
            closing += f", cf:{'='.join(STATIONS_TAG)}"
    shape = f"cpt:nrow={len(dates)}, cpt:ncol={array.sizes['station']}, cpt:row=T, cpt:col={kind}"
    lines = []
    for opening, values in zip(openings, array.transpose("category", "time", "station").to_numpy(), strict=True):
        lines += [f"{opening}, {shape}, {closing}", *heading, *_rows(dates, values, flag)]
    return lines


def _timings(firsts: np.ndarray, span: int, start: ArrayLike | None, *, is_grid: bool) -> list[str]:
    """The tags of each time's start and lead, in order of time. The lead runs to the middle of the season."""
    if start is None:
        return [""] * len(firsts)
    starts = np.broadcast_to(start, firsts.shape)
    # IRI's reader wants as many different starts as times, and finds only one in a table.
    if len(set(starts.tolist()) if is_grid else starts[:1]) < len(firsts):
        return [""] * len(firsts)
    return [
        f", cpt:L={first - month + span / 2:.1f} months, cpt:S={month_label(month)}-01T00:00"
        for first, month in sorted(zip(firsts.tolist(), starts.tolist(), strict=True))
    ]


def _has_places(stations: xr.DataArray) -> bool:
    return "lat" in stations.coords and "lon" in stations.coords


def _period(first: int, span: int) -> str:
    """1979-06, 1979-06/09 or 1979-12/1980-02."""
    start, end = month_label(first), month_label(first + span - 1)
    if span == 1:
        return start
    in_one_year = end[:4] == start[:4]
    return f"{start}/{end[5:]}" if in_one_year else f"{start}/{end}"


def _tag(text: str) -> str:
    return " ".join(re.sub(r'[,;="]|(?<=cpt)[:.]|(?<=cf)[:.]', " ", text).split())


def _label(name: object) -> str:
    """One word that CPT does not take for a tag, IRI's reader for a comment, nor a spreadsheet for a formula."""
    word = re.sub(r"""[\s\x00-\x1f,;="'|#]|(?<=cpt)[:.]|(?<=cf)[:.]""", "_", str(name).strip())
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
