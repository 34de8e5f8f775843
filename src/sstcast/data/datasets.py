"""The tasks of the two studies."""

from collections.abc import Sequence

import numpy as np

from sstcast.climate.months import month_index, month_label
from sstcast.climate.regions import NORTH_PACIFIC, PACIFIC, Box
from sstcast.data.record import Record
from sstcast.data.source import Source
from sstcast.data.summary import describe
from sstcast.data.task import Driver, Task
from sstcast.errors import InputError

PDO_DRIVERS = ("nino34", "npi", "ao", "amo")
PDO_SMOOTHING = 6  # months


def wpshrl(source: Source, years: tuple[int, int] = (1961, 2022), outlook: bool = False) -> Task:
    """Study A: June's ridge latitude from the SST of December, January and February before it.

    `outlook` runs on past the last observation.
    """
    ends = int(source.sst_months()[-1]) if outlook else None
    junes = np.arange(month_index(years[0], 6), ends + 18 if ends else month_index(years[1], 7), 12)
    winters = (junes[:, None] + np.arange(-6, -3)).ravel()
    ridge = Record.of_indices({"wpshrl": source.ridge_line(junes)}, junes)
    if not outlook:
        _require_ends(ridge, "the ridge line", years)
    sst = Driver.of(Record.of_field(source.sst(winters), winters), name="the SST", season=3, ends=ends)
    if not outlook:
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
        notes=(describe("Target ridge line (°N), June", ridge), describe("SST (°C), DJF", sst)),
    )


def pdo(source: Source, years: tuple[int, int] = (1871, 2010)) -> Task:
    """Study B: the smoothed PDO index from four drivers, up to and including the same month."""
    target = _indices(source, ["pdo"], years)
    return _from_pdo_drivers(source, years, target, "pdo", "PDO index", "index units")


def pdo_cells(source: Source, years: tuple[int, int] = (1871, 2010), box: Box = NORTH_PACIFIC) -> Task:
    """The same, for the SST of each ocean cell of a box. A cell with a gap is left out."""
    box, months = Box(*box), _months(years)
    sst = source.sst(months, box)
    if not sst.notnull().any():
        raise InputError(f"data.box={list(box)} holds no ocean cell in data.years")
    cells = Record.of_field(sst, months)
    _require_ends(cells, "the SST", years)
    whole = np.flatnonzero(np.isfinite(cells.values[cells.present]).all(axis=0))
    return _from_pdo_drivers(source, years, cells.take_columns(whole), "pdo_cells", f"SST of {len(whole)} cells", "°C")


def pdo_forecast(
    source: Source,
    years: tuple[int, int] = (1871, 2010),
    leads: Sequence[int] | int = (1, 3, 6, 9, 12),
    box: Box | None = PACIFIC,
    outlook: bool = False,
) -> Task:
    """The unsmoothed PDO index, from its own past and, with a `box`, the SST there."""
    ahead = tuple(np.unique(leads).tolist())
    months = np.arange(month_index(years[0], 1), source.sst_months()[-1] + 1) if outlook else _months(years)
    every = np.arange(months[0], months[-1] + 1 + ahead[-1])
    target = Record.of_indices({"pdo": source.index("pdo")}, every) if outlook else _indices(source, ["pdo"], years)
    drivers = [Driver.of(target, name="the PDO index", role="own past")]
    if box:
        drivers.insert(0, Driver.of(Record.of_field(source.sst(months, Box(*box)), months), name="the SST"))
        _require_ends(drivers[0], "the SST", years)
    return Task(
        name="pdo_forecast",
        description="PDO index",
        units="index units",
        predictors=drivers[0],
        others=tuple(drivers[1:]),
        target=target,
        last_usable=target.months,
        simulated=source.simulated,
        notes=(describe("Target PDO index", target), *(describe("SST (°C)", field) for field in drivers[:-1])),
    ).ahead_by(ahead)


def _from_pdo_drivers(source: Source, years: tuple[int, int], target: Record, name: str, what: str, units: str) -> Task:
    drivers = _indices(source, PDO_DRIVERS, years)
    return Task(
        name=name,
        description=f"{what}, {PDO_SMOOTHING}-month running mean",
        units=units,
        predictors=drivers.smoothed(PDO_SMOOTHING),
        target=target.smoothed(PDO_SMOOTHING),
        last_usable=target.months,
        simulated=source.simulated,
        notes=(describe(f"Target {what}", target), describe(", ".join(PDO_DRIVERS), drivers)),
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
