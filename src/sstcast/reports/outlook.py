"""An outlook as it is issued: its Dataset, its summary, its files and its page."""

from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.figure import Figure

from sstcast.climate.months import month_label, to_dates
from sstcast.climate.seasons import Season
from sstcast.data.cpt import write_cpt
from sstcast.data.summary import describe
from sstcast.data.task import Task
from sstcast.explain.drivers import REST, TREND
from sstcast.hindcast.outlook import Outlook
from sstcast.plots.outlook import drivers_figure, plume_figure, tercile_maps
from sstcast.plots.page import Page
from sstcast.plots.style import save
from sstcast.reports.phases import Phases
from sstcast.reports.track_record import TrackRecord
from sstcast.runs.result import Result
from sstcast.runs.tables import table_by_place, write_csv, write_netcdf
from sstcast.verify.distribution import CATEGORIES, INTERVAL
from sstcast.verify.labelled import series_dataset, with_indexed_labels

ISSUED = ("forecast", "baseline", "lower", "upper", *CATEGORIES, "tercile_lower", "tercile_upper")
LEVELS = ("forecast", "baseline", "lower", "upper", "tercile_lower", "tercile_upper", "distribution_mean", "normal")
PAST_SAMPLES = 30  # in the plume
LIKELY = 0.4  # the chance from which a map's summary counts a tercile


@dataclass(frozen=True)
class Bulletin:
    run: Result
    outlook: Outlook
    record: TrackRecord
    drivers: pd.DataFrame  # a row for each case, which adds up to its anomaly
    inputs: dict[str, dict[str, str]]
    today: int
    backdated: bool

    @property
    def tasks(self) -> list[Task]:
        """One for each case."""
        return [result.plan.task for result in self.outlook.results]

    @cached_property
    def dataset(self) -> xr.Dataset:
        """With a `time` for each case, and by place if there are many."""
        task, predictions, normal = self.tasks[0], self.outlook.predictions, self.outlook.normal
        arrays = {name: predictions.arrays[name] for name in ISSUED}
        arrays["normal"] = normal
        arrays["anomaly"] = predictions.forecast - normal
        arrays["hindcast_msss"] = self.record.msss
        arrays["skilful"] = (self.record.msss > 0).astype(float)
        arrays |= predictions.distribution.parameters()
        if task.target.index:  # which is an anomaly already, and should not have two base periods on one page
            arrays |= {name: arrays[name] - normal for name in LEVELS}
        dataset = series_dataset(predictions.time, arrays, task.target.columns if task.gridded else None, task.units)
        labels = pd.DataFrame([case.labels for case in self.outlook.cases])
        dataset = dataset.assign_coords({name: ("time", labels[name].tolist()) for name in labels})
        first, last = self.outlook.normal_years
        attrs = {"title": self.title, "as_of": month_label(self.outlook.as_of), "normal": f"{first}-{last}"}
        return with_indexed_labels(dataset).assign_attrs(attrs)

    @cached_property
    def phases(self) -> Phases | None:
        """Of an SST index."""
        index = self.tasks[0].target.index
        return Phases.of(index, self.outlook, self.dataset) if index else None

    @property
    def title(self) -> str:
        is_out_of_date = bool(self._labels_over) and not self.backdated
        marks = {"simulated": self.run.simulated, "backdated": self.backdated, "out of date": is_out_of_date}
        title = f"{self.tasks[0].description}: outlook as of {month_label(self.outlook.as_of)}"
        if marked := ", ".join(mark for mark, applies in marks.items() if applies):
            return f"{title} ({marked})"
        return title

    @property
    def labels(self) -> list[str]:
        """The months that each case forecasts, as in "JJAS 2024" or "2024-06"."""
        labels = []
        for task in self.tasks:
            last, span = int(task.target.months[-1]), task.target.span
            is_one_month = span == 1 and not task.is_seasonal
            labels.append(month_label(last) if is_one_month else Season(last % 12, span).of_year(last // 12))
        return labels

    def summary_parts(self) -> list[str | pd.DataFrame]:
        """Sentences and tables, for the top of the page."""
        first, last = self.outlook.normal_years
        remarks = [f"Normal is {first}-{last}.", *self.outlook.remarks, *self.record.remarks]
        if self.phases:
            tables = [self.phases.monthly_table] if self.phases.seasons.empty else [self.phases.table]
            return [*self._age(), self.phases.latest, self.phases.meaning, *tables, *remarks]
        describe_case = _places_in_words if self.tasks[0].gridded else _series_in_words
        lines = [
            f"{label}: {describe_case(self.dataset.isel(time=number))}." for number, label in enumerate(self.labels)
        ]
        return [*self._age(), *lines, *remarks]

    def summary(self) -> str:
        """For the terminal."""
        parts = self.summary_parts()
        return "\n".join(part if isinstance(part, str) else part.to_string(index=False) for part in parts)

    def figures(self) -> list[Figure]:
        """Maps of the likeliest tercile; or a plume, and one for each season if there are several."""
        if self.tasks[0].gridded:
            return [tercile_maps(self.dataset, self.labels, simulated=self.run.simulated)]
        if self.phases:
            return [self.phases.figure()]
        figures = []
        for cases in self._by_season():
            task = self.tasks[cases[0]]
            past = pd.Series(task.target.values[:, 0], to_dates(task.time))
            past = past.loc[: past.last_valid_index()].iloc[-PAST_SAMPLES:]
            labels = [self.labels[number] for number in cases]
            figures.append(plume_figure(past, self.dataset.isel(time=cases), labels, units=task.units))
        return figures

    def write(self, folder: Path) -> None:
        simulated = self.run.simulated
        write_csv(self._table(), folder / "forecast.csv", simulated=simulated)
        write_netcdf(self.dataset, folder / "forecast.nc", self.title)
        self._write_cpt(folder)
        if self.phases:
            write_csv(self.phases.seasons, folder / "phases.csv", simulated=simulated)
        drivers = self.drivers.set_axis(self.labels)
        write_csv(drivers.reset_index(names="time"), folder / "drivers.csv", simulated=simulated)

        page = Page(folder, self.title)
        for part in self.summary_parts():
            if isinstance(part, str):
                page.text(part, "verdict")
            else:
                page.table(part)
        caption = "Intervals and chances believe the forecast's anomaly only as far as its past errors warrant."
        if self.outlook.results[0].forecasters[-1].is_mean:
            caption = "The forecast is the mean of the distribution that gives the interval and the chances."
        if self.tasks[0].gridded:
            caption = "The likeliest tercile. Grey: the hindcast did not beat climatology there, or the terciles tie."
        figures = self.figures()
        save(figures[0], self.title, folder / "forecast.png")
        for figure in figures:
            page.figure(figure, "outlook", self.title, caption)
        if self.phases and not self.phases.seasons.empty:
            page.heading("Month by month")
            page.table(self.phases.monthly_table)
        self._add_drivers(page, drivers)
        page.heading("Whether to trust it")
        for verdict in self.record.verdicts():
            page.text(verdict)
        known_by = month_label(self.outlook.as_of)
        page.text(f"This is run {self.run.id}, fitted again on what was known by {known_by}.", "note")
        page.table(pd.DataFrame({"read": self._read()}))
        page.write("forecast.html")

    @property
    def _labels_over(self) -> list[str]:
        return [
            label for label, task in zip(self.labels, self.tasks, strict=True) if task.target.months[-1] < self.today
        ]

    def _age(self) -> list[str]:
        """A warning, unless all that it forecasts is still to come."""
        if not (over := self._labels_over):
            return []
        past = f"{over[0]} is" if len(over) == 1 else f"{over[0]} to {over[-1]} are"
        months = self.today - self.outlook.as_of
        old = f"{months // 12} years" if months >= 36 else f"{months} months"
        data = f"{past} already over. It reads data to {month_label(self.outlook.as_of)}, which are {old} old."
        if self.backdated:
            return [f"BACKDATED, not a current outlook: {data}"]
        return [f"OUT OF DATE: {data} Bring your files up to date; refresh=true fetches the downloaded ones again."]

    def _by_season(self) -> list[list[int]]:
        """The numbers of the cases."""
        seasons: dict[str, list[int]] = {}
        for number, case in enumerate(self.outlook.cases):
            seasons.setdefault(case.season, []).append(number)
        return list(seasons.values())

    def _add_drivers(self, page: Page, drivers: pd.DataFrame) -> None:
        units = self.tasks[0].units
        subject = "the mean anomaly over the places" if self.tasks[0].gridded else "the anomaly"
        page.heading("What drives it")
        for label, row in drivers.iterrows():
            page.text(
                f"{label}: {subject} is {row.sum():+.3g} {units}, of which the trend gives {row[TREND]:+.3g}, "
                f"the predictors {row.drop([TREND, REST]).sum():+.3g}, and the rest {row[REST]:+z.2f}."
            )
        caption = (
            "The bars add up to the anomaly. The trend's is its change since the normal years; the "
            "predictors' shares are Shapley values against the training years."
        )
        figure = drivers_figure(drivers, units=units, always=TREND)
        page.figure(figure, "drivers", f"{self.title}\nThe largest drivers", caption)

    def _read(self) -> list[str]:
        """The task's own notes describe whole files, which a backdated outlook had not seen."""
        task = self.tasks[0]
        if not self.backdated:
            return list(task.notes)
        known = [
            describe(driver.name or "predictors", driver.take_rows(np.flatnonzero(driver.months <= self.outlook.as_of)))
            for driver in task.predictors
            if driver.role in ("", "forecast", "added")
        ]
        return [describe("Target", task.target), *known]

    def _table(self) -> pd.DataFrame:
        tables = []
        for number, task in enumerate(self.tasks):
            row = self.dataset.isel(time=number)
            if task.gridded:
                values = table_by_place(row, task.target.columns)
            else:
                values = pd.DataFrame({name: [variable.item()] for name, variable in row.data_vars.items()})
            labels = {"time": row.time.to_numpy()[()], **task.case.labels}
            tables.append(values.assign(**labels)[[*labels, *values]])
        return pd.concat(tables).astype({"skilful": bool})

    def _write_cpt(self, folder: Path) -> None:
        """CPT has no flag for skill, so a map's places without any are missing. A file has seasons of one length."""
        shown = self.dataset.drop_vars(["season", "lead"], errors="ignore")
        if self.tasks[0].gridded:
            shown = shown.where(shown.skilful == 1)
        spans = np.array([task.target.span for task in self.tasks])
        first_months = np.array([task.target.months[-1] for task in self.tasks]) - spans + 1
        shown = shown.assign_coords(time=to_dates(first_months))
        starts = np.array([task.last_usable[-1] + 1 for task in self.tasks])
        name = "simulated" if self.run.simulated else "forecast"
        for span in np.unique(spans).tolist():
            ending = "_cpt.tsv" if span == spans[0] else f"_{span}_months_cpt.tsv"
            part = shown.isel(time=spans == span)
            write = partial(write_cpt, span=span, start=starts[spans == span])
            write(folder / f"forecast{ending}", part.forecast.rename(name), units=self.tasks[0].units)
            chances = part[list(CATEGORIES)].to_dataarray("category", name)
            write(folder / f"forecast_probabilities{ending}", chances, units="%")


def _places_in_words(row: xr.Dataset) -> str:
    is_shown = (row.skilful == 1) & row.p_below.notnull()
    below, above = (int((is_shown & (row[name] >= LIKELY)).sum()) for name in ("p_below", "p_above"))
    return (
        f"of {int(row.skilful.count())} places, {int(is_shown.sum())} had hindcast skill and distinct terciles; at "
        f"{below} of them below normal has a chance of {LIKELY:.0%} or more, and at {above} above normal"
    )


def _series_in_words(row: xr.Dataset) -> str:
    value = {str(name): float(variable) for name, variable in row.data_vars.items()}
    chances = "too dry for terciles"
    if np.isfinite(value["p_below"]):
        chances = ", ".join(f"{name.removeprefix('p_')} {value[name]:.0%}" for name in CATEGORIES)
    skill = f"hindcast msss {value['hindcast_msss']:z.2f}"
    if np.isnan(value["hindcast_msss"]):
        skill = "UNTESTED, so do not rely on it"
    elif not value["skilful"]:
        skill += ": NO SKILL, so do not rely on it"
    return (
        f"{value['forecast']:.4g} {row.forecast.attrs['units']} ({INTERVAL:.0%} interval {value['lower']:.4g} to "
        f"{value['upper']:.4g}; normal {value['normal']:.4g}); {chances}; {skill}"
    )
