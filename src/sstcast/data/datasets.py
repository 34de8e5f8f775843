"""The tasks of the two studies."""

from collections.abc import Sequence

import numpy as np

from sstcast.climate.months import month_index, month_label
from sstcast.climate.regions import NORTH_PACIFIC, Box
from sstcast.data.record import Record
from sstcast.data.source import Source
from sstcast.data.task import Task
from sstcast.errors import InputError

PDO_DRIVERS = ("nino34", "npi", "ao", "amo")
PDO_SMOOTHING = 6  # months


def wpshrl(source: Source, years: tuple[int, int] = (1961, 2022)) -> Task:
    """Study A: June's ridge latitude from the SST of December, January and February before it."""
    junes = np.arange(month_index(years[0], 6), month_index(years[1], 6) + 1, 12)
    winters = (junes[:, None] + np.arange(-6, -3)).ravel()
    ridge = Record.of_indices({"wpshrl": source.ridge_line(junes)}, junes)
    _require_ends(ridge, "the ridge line", years)
    sst = Record.of_field(source.sst(winters), winters)
    _require_ends(sst, "the SST", years)
    return Task(
        name="wpshrl",
        description="June ridge line of the Western Pacific subtropical high",
        units="°N",
        predictors=sst,
        target=ridge,
        last_usable=junes - 4,
        season=3,
        simulated=source.simulated,
        paper_window=21,
    )


def pdo(source: Source, years: tuple[int, int] = (1871, 2010)) -> Task:
    """Study B: the smoothed PDO index from four drivers, up to and including the same month."""
    target = _indices(source, ["pdo"], years)
    return _from_pdo_drivers(source, years, target, "pdo", "PDO index", "index units")


def pdo_cells(source: Source, years: tuple[int, int] = (1871, 2010), box: Box = NORTH_PACIFIC) -> Task:
    """The same, for the SST of each ocean cell of a box. A cell with a gap is left out."""
    box, months = Box(*box), _months(years)
    sst = source.sst(months)
    sst = sst.isel(lat=box.holds_lat(sst.lat.values), lon=box.holds_lon(sst.lon.values))
    if not sst.notnull().any():
        raise InputError(f"data.box={list(box)} holds no ocean cell in data.years")
    cells = Record.of_field(sst, months)
    _require_ends(cells, "the SST", years)
    whole = np.flatnonzero(np.isfinite(cells.values[cells.present]).all(axis=0))
    return _from_pdo_drivers(source, years, cells.take_columns(whole), "pdo_cells", f"SST of {len(whole)} cells", "°C")


def _from_pdo_drivers(source: Source, years: tuple[int, int], target: Record, name: str, what: str, units: str) -> Task:
    return Task(
        name=name,
        description=f"{what}, {PDO_SMOOTHING}-month running mean",
        units=units,
        predictors=_indices(source, PDO_DRIVERS, years).smoothed(PDO_SMOOTHING),
        target=target.smoothed(PDO_SMOOTHING),
        last_usable=target.months,
        simulated=source.simulated,
    )


def _months(years: tuple[int, int]) -> np.ndarray:
    return np.arange(month_index(years[0], 1), month_index(years[1], 12) + 1)


def _indices(source: Source, names: Sequence[str], years: tuple[int, int]) -> Record:
    record = Record.of_indices({name: source.index(name) for name in names}, _months(years))
    for column, name in enumerate(names):
        _require_ends(record.take_columns(np.array([column])), f"the {name} index", years)
    return record


def _require_ends(record: Record, what: str, years: tuple[int, int]) -> None:
    """Gaps inside a record cost samples. A missing end would silently change the period."""
    present = record.present
    if not (present[0] and present[-1]):
        lacking = month_label(record.months[-1 if present[0] else 0])
        held = record.months[present]
        covered = f"covers {month_label(held[0])} to {month_label(held[-1])}" if len(held) else "has none"
        raise InputError(
            f"data.years=[{years[0]},{years[1]}] needs {what} in {lacking}, "
            f"but of those years it {covered}; narrow data.years"
        )
