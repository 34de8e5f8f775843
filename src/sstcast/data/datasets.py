"""The tasks of the two studies, and what else is particular to their papers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from sstcast.climate.months import month_index, month_label
from sstcast.climate.regions import INDO_PACIFIC, NINO34, Box
from sstcast.data.record import Record
from sstcast.data.source import Source, as_in_the_papers, ridge_line_at_hand
from sstcast.data.summary import describe
from sstcast.data.task import Driver, Task
from sstcast.errors import InputError
from sstcast.settings import data as settings

PDO_DRIVERS = ("nino34", "npi", "ao", "amo")
PDO_SMOOTHING = 6  # months


@dataclass(frozen=True)
class Study:
    """What a paper did or drew, for the hindcasts and reports of its dataset. Any other dataset has these defaults."""

    centred_years: int | None = None  # of the mean that `protocol=paper` removes; None: it removes a trend
    scores_opposite_events: bool = False  # Study A's `far`
    target_name: str = "target"  # beside the indices
    boxes: Mapping[Box, str] = field(default_factory=dict)  # drawn on the correlation map
    sensitivity_years: Sequence[int] = ()
    winters: Sequence[int] = ()  # of the force plots
    cell: tuple[float, float] | None = None  # that is explained by default


_STUDY_B_WINTERS = (1975, 1976, 1997, 1998)
_STUDIES = {
    "wpshrl": Study(
        centred_years=21,
        scores_opposite_events=True,
        boxes={NINO34: "nino34", INDO_PACIFIC: "eofp"},
        sensitivity_years=(1995, 2001, 2013),
    ),
    "pdo": Study(target_name="pdo", winters=_STUDY_B_WINTERS),
    "pdo_full": Study(target_name="pdo", winters=_STUDY_B_WINTERS),
    "pdo_forecast": Study(winters=_STUDY_B_WINTERS),
    "pdo_cells": Study(winters=_STUDY_B_WINTERS, cell=(36.0, 190.0)),  # where the PDO's pattern is strongest
}


def study_of(dataset: str) -> Study:
    return _STUDIES.get(dataset, Study())


def wpshrl(source: Source, years: Sequence[int] = settings.Wpshrl.years, outlook: bool = False) -> Task:
    """Study A: June's ridge latitude from the SST of December, January and February before it.

    Parameters
    ----------
    source : Observed or SimulatedOcean
    years : (first, last)
    outlook : bool
        Whether to run on past the last observation.

    Examples
    --------
    >>> from sstcast.data.simulated import SimulatedOcean
    >>> wpshrl(SimulatedOcean(), (1981, 2010)).target.values.shape
    (30, 1)
    """
    settings.Wpshrl(years)
    source = source if outlook else as_in_the_papers(source)
    ends = int(source.sst_months()[-1]) if outlook else None
    stop = ends + 18 if ends else month_index(years[1], 7)
    junes = np.arange(month_index(years[0], 6), stop, 12)
    winters = (junes[:, None] + np.arange(-6, -3)).ravel()
    line = ridge_line_at_hand(source, junes) if outlook else source.ridge_line(junes)
    ridge = Record.of_indices({"wpshrl": line}, junes)
    if not outlook:
        _require_ends(ridge, "the ridge line", years)
    sst = Driver.of(Record.of_field(source.sst(winters), winters), name="the SST", season_length=3, ends=ends)
    if not outlook:
        _require_ends(sst, "the SST", years)
    return Task(
        name="wpshrl",
        description="June ridge line of the Western Pacific subtropical high",
        units="°N",
        predictors=sst,
        target=ridge,
        last_usable=junes - 4,
        simulated=source.simulated,
        notes=(describe("Target ridge line (°N), June", ridge), describe("SST (°C), DJF", sst)),
    )


def pdo(source: Source, years: Sequence[int] = settings.Pdo.years) -> Task:
    """Study B: the smoothed PDO index from four drivers, up to and including the same month."""
    settings.Pdo(years)
    source = as_in_the_papers(source)
    target = _indices(source, ["pdo"], years)
    return _from_pdo_drivers(source, years, target, "pdo", "PDO index", "index units")


def pdo_cells(
    source: Source, years: Sequence[int] = settings.PdoCells.years, box: Sequence[float] = settings.PdoCells.box
) -> Task:
    """The same, for the SST of each ocean cell of a box. A cell with a gap is left out."""
    settings.PdoCells(years, box)
    source = as_in_the_papers(source)
    months = _months(years)
    sst = source.sst(months, Box(*box))
    if not sst.notnull().any():
        raise InputError(f"data.box={list(box)} holds no ocean cell in data.years")
    cells = Record.of_field(sst, months)
    _require_ends(cells, "the SST", years)
    whole = np.flatnonzero(np.isfinite(cells.values[cells.present]).all(axis=0))
    return _from_pdo_drivers(source, years, cells.take_columns(whole), "pdo_cells", f"SST of {len(whole)} cells", "°C")


def pdo_forecast(
    source: Source,
    years: Sequence[int] = settings.PdoForecast.years,
    leads: Sequence[int] | int = settings.PdoForecast.leads,
    box: Sequence[float] | None = settings.PdoForecast.box,
    outlook: bool = False,
) -> Task:
    """The unsmoothed PDO index, from its own past and, with a `box`, the SST there."""
    settings.PdoForecast(years, leads, box)
    ahead = np.unique(leads).tolist()
    if not ahead:
        raise InputError("data.leads=[]: give one lead or more")
    if outlook:
        months = np.arange(month_index(years[0], 1), source.sst_months()[-1] + 1)
        with_those_to_come = np.arange(months[0], months[-1] + 1 + ahead[-1])
        target = Record.of_indices({"pdo": source.index("pdo")}, with_those_to_come)
    else:
        months = _months(years)
        target = _indices(source, ["pdo"], years)
    drivers = [Driver.of(target, name="the PDO index", role="own past")]
    if box:
        sst = Record.of_field(source.sst(months, Box(*box)), months)
        drivers.insert(0, Driver.of(sst, name="the SST", called="sst"))
        _require_ends(drivers[0], "the SST", years)
    return Task(
        name="pdo_forecast",
        description="PDO index",
        units="index units",
        predictors=drivers,
        target=target,
        last_usable=target.months,
        simulated=source.simulated,
        notes=(describe("Target PDO index", target), *(describe("SST (°C)", sst) for sst in drivers[:-1])),
    ).ahead_by(ahead)


def _from_pdo_drivers(source: Source, years: Sequence[int], target: Record, name: str, what: str, units: str) -> Task:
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


def _months(years: Sequence[int]) -> np.ndarray:
    return np.arange(month_index(years[0], 1), month_index(years[1], 12) + 1)


def _indices(source: Source, names: Sequence[str], years: Sequence[int]) -> Record:
    record = Record.of_indices({name: source.index(name) for name in names}, _months(years))
    for column, name in enumerate(names):
        _require_ends(record.take_columns(np.array([column])), f"the {name} index", years)
    return record


def _require_ends(record: Record, what: str, years: Sequence[int]) -> None:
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
