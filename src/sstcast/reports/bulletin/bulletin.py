"""An outlook with all that its page and its files need."""

import json
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import xarray as xr

from sstcast.climate.geography import Geography
from sstcast.climate.months import month_label
from sstcast.climate.quantities import QUANTITIES
from sstcast.climate.seasons import Season
from sstcast.data.own.rain import Water
from sstcast.data.task import Task
from sstcast.hindcast.outlook import Outlook
from sstcast.reports.bulletin.advice import advice
from sstcast.reports.bulletin.issued import Basis, Issued
from sstcast.reports.bulletin.phases import Phases
from sstcast.reports.bulletin.summary import Statement, statement
from sstcast.reports.bulletin.thresholds import Exceedance
from sstcast.reports.bulletin.track_record import TrackRecord
from sstcast.reports.bulletin.wording import Wording, months_in_words
from sstcast.runs.result import Result
from sstcast.settings.commands import Issue
from sstcast.verify.distribution import CATEGORIES
from sstcast.verify.labelled import series_dataset, with_indexed_labels

OF_THE_MODEL = ("forecast", "baseline", "lower", "upper", *CATEGORIES, "tercile_lower", "tercile_upper")
LEVELS = (
    *("forecast", "baseline", "lower", "upper", "baseline_lower", "baseline_upper"),
    *("tercile_lower", "tercile_upper", "distribution_mean", "floor", "ceiling"),
)
DRY_MONTH = 10  # mm; IRI masks three months that bring under 30


@dataclass(frozen=True)
class Bulletin:
    run: Result
    outlook: Outlook
    record: TrackRecord
    drivers: pd.DataFrame  # a row for each case, which adds up to its anomaly
    inputs: dict[str, dict[str, str]]
    today: int
    wanted: Issue
    wording: Wording
    geography: Geography
    logo: str | None  # as a data URL

    @property
    def backdated(self) -> bool:
        return self.wanted.as_of is not None

    @property
    def task(self) -> Task:
        """Of the first case."""
        return self.outlook.results[0].plan.task

    @cached_property
    def cases(self) -> list[Issued]:
        outlook, cases = self.outlook, []
        arrays, normals = outlook.predictions.arrays, outlook.normal
        for number, (result, test) in enumerate(zip(outlook.results, self.record.tests, strict=True)):
            task = result.plan.task
            # An index is an anomaly already, and should not have two base periods on one page.
            offset = normals[number] if task.target.index else 0.0
            model = {name: values[number] - (offset if name in LEVELS else 0) for name, values in arrays.items()}
            years = result.plan.preparations[-1].samples.observed[outlook.normal_rows[number]] - offset
            cases.append(
                Issued(
                    task,
                    model,
                    years,
                    normals[number] - offset,
                    test,
                    self.wording.quantity,
                    self._dry_below(task),
                    self.shown,
                    offset,
                )
            )
        return cases

    @cached_property
    def statements(self) -> list[Statement]:
        return [statement(case, self.wording) for case in self.cases]

    @cached_property
    def exceedances(self) -> list[list[Exceedance]]:
        """By case, and by threshold."""
        return [[Exceedance.of(each, case, self.wording) for each in self.wanted.thresholds] for case in self.cases]

    @property
    def threshold_words(self) -> list[str]:
        """As in "more than 200 mm". A number of days is another date in each season."""
        by_threshold = [{each.words for each in by_case} for by_case in zip(*self.exceedances, strict=True)]
        return [
            words.pop()
            if len(words) == 1
            else self.wording.beyond(wanted if isinstance(wanted, str) else f"day {wanted}")
            for wanted, words in zip(self.wanted.thresholds, by_threshold, strict=True)
        ]

    def on_the_map(self, values: np.ndarray) -> xr.DataArray:
        """From a [place] array."""
        field = self.task.target.columns.placed(values)
        if "station" not in field.dims:
            return field
        return field.assign_coords(station=[self.wording.names.get(name, name) for name in field.station.values])

    @cached_property
    def shown(self) -> np.ndarray:
        """[place]: false outside the borders that clip the map."""
        if not self.task.gridded:
            return np.ones(1, bool)
        columns = self.task.target.columns
        return columns.gathered(self.geography.holds(self.on_the_map(np.ones(columns.count))).to_numpy())

    @cached_property
    def dataset(self) -> xr.Dataset:
        """With a `time` for each case, and by place if there are many."""
        of_distribution = self.outlook.predictions.distribution.parameters()
        by_case = [
            {name: case.model[name] for name in OF_THE_MODEL}
            | {"normal": case.normal, "anomaly": case.model["forecast"] - case.normal}
            | {"hindcast_msss": case.test.msss, "skilful": case.test.skilful.astype(float)}
            | {name: case.model[name] for name in of_distribution}
            | {f"issued_{name}": values for name, values in as_issued(case).items()}
            for case in self.cases
        ]
        dataset = self.labelled({name: np.array([arrays[name] for arrays in by_case]) for name in by_case[0]})
        dataset["issued_basis"].attrs = {
            "flag_values": np.array(list(Basis), dataset.issued_basis.dtype),
            "flag_meanings": " ".join(basis.name.lower() for basis in Basis),
        }
        first, last = self.outlook.normal_years
        target = {key: value for key, value in self.run.config["data"].get("target", {}).items() if key != "path"}
        return dataset.assign_attrs(
            title=self.title,
            as_of=month_label(self.outlook.as_of),
            normal=f"{first}-{last}",
            quantity=next(key for key, quantity in QUANTITIES.items() if quantity == self.wording.quantity),
            target=json.dumps(target),
        )

    def labelled(self, arrays: dict[str, np.ndarray]) -> xr.Dataset:
        """From [case, place] arrays."""
        places = self.task.target.columns if self.task.gridded else None
        dataset = series_dataset(self.outlook.predictions.time, arrays, places, self.units)
        labels = pd.DataFrame([case.labels for case in self.outlook.cases])
        labels["first_month"] = [month_label(case.first_month) for case in self.cases]
        labels["last_month"] = [month_label(case.last_month) for case in self.cases]
        return with_indexed_labels(dataset.assign_coords({name: ("time", labels[name].tolist()) for name in labels}))

    @property
    def units(self) -> str:
        """For files, which keep the target's own spelling."""
        return self.wanted.units or self.task.units

    @cached_property
    def phases(self) -> Phases | None:
        """Of an SST index."""
        index = self.task.target.index
        return Phases.of(index, self.outlook, self.dataset, self.record.tests[0].predictions) if index else None

    @property
    def marks(self) -> str:
        """What no title may be without, as in " (simulated, backdated)"."""
        is_out_of_date = bool(self._cases_over) and not self.backdated
        marks = {"simulated": self.run.simulated, "backdated": self.backdated, "out of date": is_out_of_date}
        marked = ", ".join(mark for mark, applies in marks.items() if applies)
        return f" ({marked})" if marked else ""

    @property
    def title(self) -> str:
        first, last = min(case.first_month for case in self.cases), max(case.last_month for case in self.cases)
        own = f"{self.wording.title_case}: outlook for {months_in_words(first, last)}"
        return f"{self.wanted.title or own}{self.marks}"

    @property
    def labels(self) -> list[str]:
        """The months that each case forecasts, as in "JJAS 2024" or "2024-06"."""
        labels = []
        for case in self.cases:
            last, span = case.last_month, case.task.target.span
            is_one_month = span == 1 and not case.task.is_seasonal
            labels.append(month_label(last) if is_one_month else Season(last % 12, span).of_year(last // 12))
        return labels

    @property
    def warnings(self) -> list[str]:
        """One, unless all that it forecasts is still to come."""
        if not (over := self._cases_over):
            return []
        past = months_in_words(over[0].first_month, over[-1].last_month)
        as_of, months = self.outlook.as_of, self.today - self.outlook.as_of
        old = f"{months // 12} years" if months >= 36 else f"{months} months"
        data = f"{past} is already over. It reads data to {months_in_words(as_of, as_of)}, which are {old} old."
        return [f"BACKDATED, not a current outlook: {data}" if self.backdated else f"OUT OF DATE: {data}"]

    @property
    def remarks(self) -> list[str]:
        first, last = self.outlook.normal_years
        return [f"Normal is {first}-{last}.", *self.outlook.remarks, *self.record.remarks]

    def summary_parts(self) -> list[str | pd.DataFrame]:
        """For the terminal and the notebook, with advice for the forecaster that the page's reader needs none of."""
        parts: list[str | pd.DataFrame] = [*self.warnings]
        if parts and not self.backdated:
            parts.append("Bring your files up to date; refresh=true fetches the downloaded ones again.")
        if self.phases:
            table = self.phases.monthly_table if self.phases.seasons.empty else self.phases.table
            return [*parts, " ".join(self.phases.sentences), self.phases.trust, table, *self.remarks]
        parts += [f"{each.text} {each.trust}" for each in self.statements]
        return [*parts, *advice(self.cases, self.wording, self.wanted, list(self.drivers)), *self.remarks]

    def summary(self) -> str:
        parts = self.summary_parts()
        return "\n".join(part if isinstance(part, str) else part.to_string(index=False) for part in parts)

    @property
    def _cases_over(self) -> list[Issued]:
        return [case for case in self.cases if case.last_month < self.today]

    def _dry_below(self, task: Task) -> float | None:
        """A file's seasons in plain millimetres may be totals or means; then only years without rain tell a dry one."""
        if self.wanted.dry is not None or self.wording.quantity != QUANTITIES["rain"]:
            return self.wanted.dry
        span, units = task.target.span, self.wording.units.partition(" a ")[0]
        water = Water.of(units, span if self.wording.are_totals else 1, daily=task.target.mean_of == "days")
        is_rate = Water.of(units, 1) == Water.of(units, 2)
        if water is None or not (is_rate or self.wording.are_totals or task.target.mean_of or span == 1):
            return 0.0
        return DRY_MONTH * span / float(water.fallen(task.target)[-1])


def as_issued(case: Issued) -> dict[str, np.ndarray]:
    lower, upper = case.range
    chances = dict(zip(CATEGORIES, case.chances, strict=True))
    return {"forecast": case.amount, "lower": lower, "upper": upper, **chances, "basis": case.basis.astype(float)}
