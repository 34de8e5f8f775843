"""The settings of the datasets and of their sources."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from encodings import search_function
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Literal

from sstcast.settings.base import Settings, section
from sstcast.settings.limits import Box, Leads, Period, Seed, Year, at_least, at_most, length, rule
from sstcast.settings.providers import Ersst
from sstcast.settings.rain import OF_A_MONTH, OF_A_SEASON, RainRules

Spelling = str | int | Sequence[int | str]  # of a season
Columns = str | int | Sequence[str | int]
SstIndexName = Literal["nino34", "iod", "tna", "atl3"]
TableFormat = Literal[
    "table", "months-across", "days-across", "dates-across", "year-blocks",
    "cpt", "cdt", "psl", "ghcn-daily", "ghcn-monthly", "cdo", "ecad", "knmi", "bom", "met-office", "clicom",
    "climsoft", "dwd", "power", "ahccd", "cma",
]  # fmt: skip

MOST_BYTES_OF_SHAPES = 500_000_000  # of a shapefile or GeoJSON, unpacked
LONGEST_SST_LEAD = 24
NORMAL_YEARS = 30  # of an SST index's base period, and of its outlook's normal
SstLead = Annotated[int, at_least(1), at_most(LONGEST_SST_LEAD)]


@dataclass(frozen=True)
class Input(RainRules):
    """`sstcast.Input` documents them."""

    path: Any = None
    season: Spelling | None = None
    column: Columns | None = None
    variable: str | None = None
    level: float | None = None
    box: Box | None = None
    units: Annotated[str, length(0, 200)] | None = None
    total: bool = False
    previous_year: bool = False
    year_of: Literal["first", "last"] | None = None
    date_order: Literal["dmy", "mdy"] | None = None
    missing: Sequence[float | str] = ()
    bounds: Annotated[Sequence[float | None], length(2, 2)] | None = None
    real: Sequence[float] = ()
    running_mean: Annotated[int, at_least(1), at_most(120)] | None = None
    centred: bool = True
    missing_days: Annotated[int, at_least(0), at_most(30)] | None = None
    each_step: Literal["mean", "total"] | None = None
    zones: str | PathLike | None = None
    zone_name: str | None = None
    format: TableFormat | None = None
    header_row: Annotated[int, at_least(0)] | None = None
    date_columns: Annotated[Sequence[str | int], length(1, 4)] | str | int | None = None
    station_column: str | int | None = None
    coordinates: str | Path | None = None
    bad_marks: Columns | None = None
    encoding: Annotated[str, rule(search_function, "is no encoding, as cp1250 and gbk are")] | None = None
    trace: Sequence[float] | None = None


_OF_ANY_FILE = ("path", "season", "missing", "real", "running_mean", "centred", "missing_days", "each_step")
_OF_A_LAYOUT = (
    "format",
    "header_row",
    "date_columns",
    "station_column",
    "coordinates",
    "bad_marks",
    "encoding",
    "trace",
)
_OF_A_TABLE = ("column", "year_of", "date_order", *_OF_A_LAYOUT)
_OF_A_GRID = ("variable", "level", "box")
_OF_A_TARGET = (*_OF_ANY_FILE, *_OF_A_TABLE, *_OF_A_GRID, "units", "bounds", "zones", "zone_name")


@dataclass(frozen=True)
class OwnData(Settings):
    years: Period | None = None
    indices: Input = section(Input, *_OF_ANY_FILE, *_OF_A_TABLE, "previous_year")
    vouch: Columns | None = ()
    more: Mapping[str, Any] = field(default_factory=dict)
    field: Input = section(Input, *_OF_ANY_FILE, *_OF_A_GRID, "previous_year")


@dataclass(frozen=True)
class Seasonal(OwnData):
    target: Input = section(Input, *_OF_A_TARGET, "total", *OF_A_SEASON)
    seasons: Annotated[Sequence[Spelling], length(0, 36)] | str | None = ()
    leads: Leads | None = ()


@dataclass(frozen=True)
class Model(Settings):
    """One of `data.models`. docs/hindcast-files.md has their meanings."""

    path: Any = None
    forecast: Any = None
    variable: str | None = None
    level: float | None = None
    box: Box | None = None
    units: Annotated[str, length(0, 200)] | None = None
    start_lead: Annotated[int, at_least(0), at_most(1)] | None = None  # the lead that is the start's own month
    missing: Sequence[float] = ()
    real: Sequence[float] = ()


@dataclass(frozen=True)
class Dynamical(Seasonal):
    models: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Monthly(OwnData):
    target: Input = section(Input, *_OF_A_TARGET, *OF_A_MONTH)
    predictors: Columns | None = None
    leads: Leads | None = None


@dataclass(frozen=True)
class Enso(OwnData):
    index: SstIndexName = "nino34"
    leads: Sequence[SstLead] | SstLead = tuple(range(1, 19))
    tested_from: Year | None = 1982  # follows `split.first`; the base period ends before it


@dataclass(frozen=True)
class Wpshrl(Settings):
    years: Period = (1961, 2022)


@dataclass(frozen=True)
class Pdo(Settings):
    years: Period = (1871, 2010)


@dataclass(frozen=True)
class PdoCells(Pdo):
    box: Box = (20, 60, 120, 255)


@dataclass(frozen=True)
class PdoForecast(Pdo):
    leads: Leads = (1, 3, 6, 9, 12)
    box: Box | None = (-30, 60, 110, 290)


@dataclass(frozen=True)
class Grid(Settings):
    path: Any = None  # None: the source's
    variable: str | None = None
    level: float | None = None


@dataclass(frozen=True)
class PdoFull(Pdo):
    drivers: Sequence[str] = ("nino34", "npi", "ao", "amo", "ssh_koe", "ther_koe")
    sst: Grid = section(Grid)  # for pdo, nino34 and amo
    pressure: Grid = section(Grid)  # at sea level, for npi and ao
    ssh: Grid = section(Grid)  # for ssh_koe
    temperature: Grid = section(Grid, "path", "variable")  # of the ocean at all depths, for ther_koe


@dataclass(frozen=True)
class Observed(Settings):
    refresh: bool = False  # fetch again the files that sstcast downloaded
    ersst: Ersst = "auto"  # the version of the SST, and of the PDO and AMO that are made from it


@dataclass(frozen=True)
class SimulatedOcean(Settings):
    seed: Seed = 0  # another seed is another ocean
