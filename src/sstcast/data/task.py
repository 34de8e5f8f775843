"""A forecast task: a target, its named predictors, and what each sample may know of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple, Self

import numpy as np

from sstcast.climate.phases import SstIndex
from sstcast.climate.regions import Box
from sstcast.data.localities import Localities
from sstcast.data.record import Columns, Record

# A lone monthly target has its "own past", a "forecast" is a dynamical model's, and "added" is one of `Task.added`.
# The last four are made for `model=auto`; see `hindcast.surroundings` and `hindcast.ocean`.
Role = Literal["", "own past", "calendar", "forecast", "added", "last months", "near", "time", "ocean"]
SURROUNDINGS = ("last months", "near", "time", "ocean")
UNKNOWN_UNITS = "unknown units"
ENOUGH_YEARS = 8  # to calibrate a dynamical model on


class Case(NamedTuple):
    """One hindcast of a job: a target season and a lead. Either is named only if the user asked for it by that key."""

    season: str = ""
    lead: int = 0  # months from the last one read to the target

    @property
    def labels(self) -> dict[str, Any]:
        """Its columns in a table, and its coordinates in a Dataset."""
        return {name: label for name, label in self._asdict().items() if label}

    @property
    def words(self) -> str:
        """To follow a subject, as in "pdo-lim at lead 6"."""
        of_season = f" for {self.season}" if self.season else ""
        at_lead = f" at lead {self.lead}" if self.lead else ""
        return of_season + at_lead

    @property
    def prefix(self) -> str:
        """Of its keys in metrics.json, as in `lead_6/cor` and `JJA/lead_1/cor`."""
        of_season = f"{self.season}/" if self.season else ""
        at_lead = f"lead_{self.lead}/" if self.lead else ""
        return of_season + at_lead


class ForecastReading(NamedTuple):
    """What a model needs of a dynamical model's forecasts."""

    modes: int = 8  # of its EOFs
    standardising: float = 1.0  # for those, each cell is divided by its standard deviation to this power
    at_places: bool = False  # whether also its values at the target's places
    smoothing: float = 0  # and if so their means under a bell that is this many km wide, unless it is 0
    sign: int = 1  # of those values: -1 where more rain means less of the target, as of a dry spell


def can_be_calibrated(years: int, of_training: int) -> bool:
    """Whether a dynamical model has enough of a fold's training years. Of very few, half will do."""
    return years >= min(ENOUGH_YEARS, max(of_training // 2, 3))


@dataclass(frozen=True)
class Driver(Record):
    """A named source of predictors: a field or some indices.

    Each row is known once its entry in `months` is over. That is all that a hindcast asks of it, so a row may describe
    other months: a dynamical model's forecast is a row of the month before its start.
    """

    name: str = ""
    units: str = "°C"  # of a field
    called: str = ""  # of a field: its name and long name in its file
    season_length: int | None = None  # rows that a sample reads as one season; None: the extractor's window
    gap: int = 0  # months from the last of them to the sample's last usable month
    box: Box | None = None  # of a field; None: the extractor's
    role: Role = ""
    prefix: str = ""  # of the names of a field's predictors
    vouched: tuple[str, ...] = ()  # names, its own or its predictors', that may pass the last guard
    ends: int | None = None  # the last month of its file, where that may lie past the months read
    localities: Localities | None = None  # near which a field of that role is read, or at which a forecast is
    late: str = ""  # why the file that was named for a dynamical model's next forecast gave none
    reading: ForecastReading = ForecastReading()
    shared: dict[Any, Any] = field(default_factory=dict, init=False, repr=False, compare=False)  # between hindcasts

    @classmethod
    def of(cls, record: Record, **reading: Any) -> Self:
        return cls(record.months, record.values, record.columns, record.span, **reading)

    @classmethod
    def calendar(cls, months: np.ndarray) -> Self:
        """The time of year, so that a model can vary with the season."""
        angle = 2 * np.pi * (months % 12) / 12
        names = Columns(np.array(["month_cos", "month_sin"]))
        return cls(months, np.column_stack([np.cos(angle), np.sin(angle)]), names, role="calendar")

    @property
    def is_field(self) -> bool:
        return self.columns.lat is not None

    @cached_property
    def present(self) -> np.ndarray:
        """A gap in the target's last months, or a year that one dynamical model lacks, costs no sample."""
        return np.ones(len(self.months), bool) if self.role in ("last months", "forecast") else super().present

    @cached_property
    def has_year(self) -> np.ndarray:
        """The rows in which a dynamical model has a forecast."""
        return np.isfinite(self.values).any(axis=1)

    @property
    def last_month(self) -> int:
        if self.role == "forecast":
            return int(self.months[self.has_year].max(initial=self.months[0]))
        return self.ends or int(self.months[self.present][-1])

    def wanted(self, last_usable: np.ndarray, window: int) -> np.ndarray:
        """[sample, step]: the months that each sample reads, oldest first."""
        steps = self.season_length or window
        return last_usable[:, None] - self.gap + np.arange(1 - steps, 1)


class Neighbours(NamedTuple):
    """The network that a lone target was taken from, and whose evidence of a trend it still shares."""

    values: np.ndarray  # [sample, place]
    place: int  # the target's own


class ZoneMeans(NamedTuple):
    """Each reads its first argument's months, with the zones' gaps estimated from only those of its second."""

    of_target: Callable[[np.ndarray, np.ndarray], Record]
    of_months: Callable[[np.ndarray, np.ndarray], Record]  # as `Target.read_months`


@dataclass(frozen=True)
class Target(Record):
    """What is forecast, with a row for each sample."""

    bounds: tuple[float, float] | None = None  # as the user stated them
    by_month: Record | None = None  # of a seasonal target, where its file has every month
    read_months: Callable[[np.ndarray], np.ndarray] | None = None  # of the same: any months' [month, place] values
    networks: int = 1  # equal groups of its columns that share nothing, as surrogates side by side
    neighbours: Neighbours | None = None
    # Where the user's object labels its places otherwise than we do: by "negative longitudes" or "numbers".
    labelling: tuple[str, ...] = ()
    base: tuple[int, int] | None = None  # the years that it is an anomaly from; see `hindcast.base_period`
    index: SstIndex | None = None  # if it is one, whose outlook gives the chances of its phases
    name: str = ""  # in the user's file
    mean_of: str = ""  # "days" or "months", where its values are means of the file's
    quantity: str = ""  # its key in `QUANTITIES`, where it is known and not guessed
    in_whole_days: bool = False
    looks_ahead: int = 0  # months after its own that each value reads, as an onset does to rule out a false start
    awaits_spi: bool = False  # its values are totals, of which each fold makes the index; see `hindcast.standardised`
    zone_means: ZoneMeans | None = None  # if its places are zones; see `hindcast.zone_gaps`

    @classmethod
    def of(cls, record: Record, **facts: Any) -> Self:
        return cls(record.months, record.values, record.columns, record.span, **facts)


@dataclass(frozen=True, init=False)
class Task:
    """What to forecast, from what, and what each forecast may know.

    Parameters
    ----------
    name, description, units
        Of the dataset, and of its target.
    predictors : Record, or a sequence of Driver
        One field or table of indices, or several.
    target : Record
        With a row for each sample.
    last_usable : array of months
        For each sample, the last month that its forecast may read.
    simulated : bool
        Whether reports must say that the data are not real.
    notes, inputs
        What was read: a line about each input, and the `sha256` of each of the user's files.
    case, other_cases
        Its season and lead, and a task for each further one of the job. See `of_cases`.
    awaited : int, optional
        Samples from this `time` on are forecast although they have no target yet.
    refit : callable, optional
        Where series are patterns of a field: gives the predictors and the target, with those fitted on some months.
    added : sequence of Driver
        Records that may be short or late, with a row for each of the target's months. They amend a fitted model's
        forecasts of a lone monthly target; see `hindcast.added`.

    Examples
    --------
    >>> months = np.arange(12 * 1961, 12 * 2011)
    >>> index = Record(months, np.zeros((len(months), 1)), Columns(np.array(["index"])))
    >>> task = Task("mine", "An index, three months ahead", "°C", index, index, last_usable=months - 3)
    >>> task.kind
    'forecast'
    """

    name: str
    description: str
    units: str
    predictors: tuple[Driver, ...]
    target: Target
    last_usable: np.ndarray
    simulated: bool
    notes: tuple[str, ...]
    inputs: dict[str, dict[str, str]]
    case: Case
    other_cases: tuple["Task", ...]
    awaited: int | None
    refit: Callable[[np.ndarray], tuple[Record, Record]] | None
    added: tuple[Driver, ...]

    def __init__(
        self,
        name: str,
        description: str,
        units: str,
        predictors: Record | Sequence[Record],
        target: Record,
        last_usable: np.ndarray,
        *,
        simulated: bool = False,
        notes: Sequence[str] = (),
        inputs: dict[str, dict[str, str]] | None = None,
        case: Case = Case(),  # noqa: B008 (it cannot be changed)
        other_cases: Sequence["Task"] = (),
        awaited: int | None = None,
        refit: Callable[[np.ndarray], tuple[Record, Record]] | None = None,
        added: Sequence[Driver] = (),
    ) -> None:
        records = [predictors] if isinstance(predictors, Record) else predictors
        vars(self).update(
            name=name,
            description=description,
            units=units,
            predictors=tuple(record if isinstance(record, Driver) else Driver.of(record) for record in records),
            target=target if isinstance(target, Target) else Target.of(target),
            last_usable=last_usable,
            simulated=simulated,
            notes=tuple(notes),
            inputs=inputs or {},
            case=case,
            other_cases=tuple(other_cases),
            awaited=awaited,
            refit=refit,
            added=tuple(added),
        )

    @classmethod
    def of_cases(cls, tasks: Sequence["Task"]) -> "Task":
        """One job, from tasks whose targets have the same places. It reads as the first, and carries the others."""
        return replace(tasks[0], other_cases=tuple(tasks[1:]))

    def by_case(self) -> list["Task"]:
        return [replace(self, other_cases=()), *self.other_cases] if self.other_cases else [self]

    def ahead_by(self, leads: Sequence[int]) -> "Task":
        """A monthly task as forecasts at each lead, which know the time of year."""
        months = self.target.months
        predictors = (*self.predictors, Driver.calendar(months))
        return self.of_cases(
            [replace(self, predictors=predictors, last_usable=months - lead, case=Case(lead=lead)) for lead in leads]
        )

    def with_target(self, **changes: Any) -> Self:
        return replace(self, target=replace(self.target, **changes))

    @property
    def is_seasonal(self) -> bool:
        """Whether a sample reads each predictor as a season, and not as a window of single months."""
        return self.predictors[0].season_length is not None

    @property
    def models(self) -> list[Driver]:
        """The dynamical ones among its predictors."""
        return [driver for driver in self.predictors if driver.role == "forecast"]

    @property
    def field(self) -> Driver | None:
        """The first observed one."""
        first = self.predictors[0]
        return first if first.columns.grid is not None and first.role != "forecast" else None

    @cached_property
    def localities(self) -> Localities:
        return Localities.of(self.target.columns, self.target.values.shape[1] // self.target.networks)

    @property
    def gridded(self) -> bool:
        """Whether the target is many places: stations, or the cells of a grid."""
        return self.target.columns.grid is not None or self.target.values.shape[1] > 1

    @property
    def kind(self) -> Literal["forecast", "reconstruction"]:
        """A task whose predictors reach into the months of its target forecasts nothing."""
        is_ahead = self.target.months - self.target.span >= self.last_usable
        return "forecast" if is_ahead.all() else "reconstruction"

    @property
    def time(self) -> np.ndarray:
        """The month that labels each sample: a season's first, a running mean's last."""
        if self.is_seasonal:
            return self.target.months - self.target.span + 1
        return self.target.months
