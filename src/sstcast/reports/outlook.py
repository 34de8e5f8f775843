"""The files and the page of `forecast.py`."""

from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from sstcast.climate.months import month_label, to_dates
from sstcast.climate.seasons import Season
from sstcast.data.cpt import write_cpt
from sstcast.data.summary import describe
from sstcast.explain.drivers import REST, TREND
from sstcast.hindcast.outlook import Outlook
from sstcast.plots.outlook import drivers_figure, plume_figure, tercile_maps
from sstcast.plots.page import Page
from sstcast.plots.style import save
from sstcast.reports.track_record import TrackRecord
from sstcast.runs.stored import StoredRun
from sstcast.runs.tables import units_of, write_csv, write_netcdf
from sstcast.verify.distribution import CATEGORIES, INTERVAL

ISSUED = ("forecast", "baseline", "lower", "upper", *CATEGORIES, "tercile_lower", "tercile_upper")
PAST_SAMPLES = 30  # in the plume


class Bulletin:
    def __init__(self, run: StoredRun, outlook: Outlook, record: TrackRecord, today: int, *, backdated: bool) -> None:
        self.record, self.today, self.backdated = record, today, backdated
        self.run, self.outlook, self.task = run, outlook, outlook.results[0].plan.task
        predictions = outlook.predictions
        self.time, self.span = predictions.time, self.task.target.span
        self.first_months = np.array([each.plan.samples.timing.target_first[-1] for each in outlook.results])
        skill, normal = record.msss, outlook.normal
        self.values = {name: predictions.arrays[name] for name in ISSUED} | {
            "normal": normal,
            "anomaly": predictions.forecast - normal,
            "hindcast_msss": skill,
            "skilful": (skill > 0).astype(float),
        }
        self.over = self.first_months + self.span <= today
        marks = {"simulated": run.simulated, "backdated": backdated, "out of date": self.over.any() and not backdated}
        self.title = f"{self.task.description}: outlook as of {month_label(outlook.as_of)}"
        if marked := ", ".join(mark for mark, applies in marks.items() if applies):
            self.title += f" ({marked})"

    @property
    def labels(self) -> list[str]:
        if not self.task.season and self.span == 1:
            return [month_label(month) for month in self.time]
        ends = [(first // 12, first + self.span - 1) for first in self.first_months.tolist()]
        return [
            f"{Season(last % 12, self.span)} {year}" + f"/{last // 12}" * (last // 12 > year) for year, last in ends
        ]

    def age(self) -> list[str]:
        """A warning, unless all that it forecasts is still to come."""
        if not self.over.any():
            return []
        labels = np.array(self.labels)[self.over].tolist()
        past = f"{labels[0]} is" if len(labels) == 1 else f"{labels[0]} to {labels[-1]} are"
        months = self.today - self.outlook.as_of
        old = f"{months // 12} years" if months >= 36 else f"{months} months"
        data = f"{past} already over. It reads data to {month_label(self.outlook.as_of)}, which are {old} old."
        if self.backdated:
            return [f"BACKDATED, not a current outlook: {data}"]
        return [f"OUT OF DATE: {data} Bring your files up to date; refresh=true fetches the downloaded ones again."]

    def summary(self) -> str:
        """For the terminal and the top of the page."""
        lines, (first, last) = self.age(), self.outlook.normal_years
        for number, label in enumerate(self.labels):
            own = {name: values[number] for name, values in self.values.items()}
            if self.task.gridded:
                shown = (own["skilful"] == 1) & np.isfinite(own["p_below"])
                below, above = (int((own[name][shown] >= 0.4).sum()) for name in ("p_below", "p_above"))
                lines.append(
                    f"{label}: of {len(shown)} places, {shown.sum()} had hindcast skill and distinct terciles; at "
                    f"{below} of them below normal has a chance of 40% or more, and at {above} above normal."
                )
                continue
            value = {name: float(values[0]) for name, values in own.items()}
            odds = ", ".join(f"{name[2:]} {value[name]:.0%}" for name in CATEGORIES)
            skill = f"hindcast msss {value['hindcast_msss']:.2f}"
            if np.isnan(value["hindcast_msss"]):
                skill = "UNTESTED, so do not rely on it"
            elif not value["skilful"]:
                skill += ": NO SKILL, so do not rely on it"
            lines.append(
                f"{label}: {value['forecast']:.4g} {self.task.units} ({INTERVAL:.0%} interval {value['lower']:.4g} to "
                f"{value['upper']:.4g}; normal {value['normal']:.4g}); "
                f"{odds if np.isfinite(value['p_below']) else 'too dry for terciles'}; {skill}."
            )
        return "\n".join([*lines, f"Normal is {first}-{last}.", *self.outlook.remarks, *self.record.remarks])

    def write(self, folder: Path, drivers: pd.DataFrame) -> None:
        """`drivers` has a row for each lead, which adds up to its anomaly."""
        task, simulated, dataset = self.task, self.run.simulated, self._dataset()
        write_csv(self._table(), folder / "forecast.csv", simulated=simulated)
        write_netcdf(dataset, folder / "forecast.nc", self.title)
        self._write_cpt(folder, dataset)
        drivers = drivers.set_axis(self.labels)
        write_csv(drivers.reset_index(names="time"), folder / "drivers.csv", simulated=simulated)

        page = Page(folder, self.title)
        for line in self.summary().splitlines():
            page.text(line, "verdict")
        if task.gridded:
            figure = tercile_maps(dataset, self.labels, simulated=simulated)
            caption = "The likeliest tercile. Grey: the hindcast did not beat climatology there, or the terciles tie."
        else:
            past = pd.Series(task.target.values[:, 0], to_dates(task.time))
            past = past.loc[: past.last_valid_index()].iloc[-PAST_SAMPLES:]
            figure = plume_figure(past, dataset, self.labels, units=task.units)
            caption = "Intervals and chances believe the forecast's anomaly only as far as its past errors warrant."
        save(figure, self.title, folder / "forecast.png")
        page.figure(figure, "outlook", self.title, caption)
        page.heading("What drives it")
        for label, row in drivers.iterrows():
            subject = "the mean anomaly over the places" if task.gridded else "the anomaly"
            page.text(
                f"{label}: {subject} is {row.sum():+.3g} {task.units}, of which the trend gives {row[TREND]:+.3g}, "
                f"the predictors {row.drop([TREND, REST]).sum():+.3g}, and the rest {row[REST]:+z.2f}."
            )
        caption = (
            "The bars add up to the anomaly. The trend is the baseline's change since the normal years; the "
            "predictors' shares are Shapley values against the training years."
        )
        figure = drivers_figure(drivers, units=task.units, always=TREND)
        page.figure(figure, "drivers", f"{self.title}\nThe largest drivers", caption)
        page.heading("Whether to trust it")
        for verdict in self.record.verdicts():
            page.text(verdict)
        page.text(
            f"This is run {self.run.id}, fitted again on what was known by {month_label(self.outlook.as_of)}.",
            "note",
        )
        page.table(pd.DataFrame({"read": self._read()}))
        page.write("forecast.html")

    def _read(self) -> list[str]:
        """The task's own notes describe whole files, which a backdated outlook had not seen."""
        if not self.backdated:
            return list(self.task.notes)
        known = [
            describe(driver.name or "predictors", driver.take_rows(np.flatnonzero(driver.months <= self.outlook.as_of)))
            for driver in self.task.drivers
            if not driver.role
        ]
        return [describe("Target", self.task.target), *known]

    def _table(self) -> pd.DataFrame:
        places = self.task.target.columns.labels() if self.task.gridded else {}
        tables = []
        for number, result in enumerate(self.outlook.results):
            lead = {"lead": result.plan.task.lead} if result.plan.task.lead else {}
            values = {name: values[number] for name, values in self.values.items()}
            tables.append(pd.DataFrame({"time": to_dates(self.time[number]), **lead, **places, **values}))
        return pd.concat(tables).astype({"skilful": bool})

    def _dataset(self) -> xr.Dataset:
        def placed(values: np.ndarray) -> xr.DataArray:
            return (
                self.task.target.columns.placed(values, "time")
                if self.task.gridded
                else xr.DataArray(values[:, 0], dims="time")
            )

        fields = {
            name: placed(values).assign_attrs(units=units_of(name, self.task)) for name, values in self.values.items()
        }
        leads = {"lead": ("time", self.run.leads)} if self.run.leads else {}
        attrs = {"as_of": month_label(self.outlook.as_of), "normal": "{}-{}".format(*self.outlook.normal_years)}
        return xr.Dataset(fields, {"time": to_dates(self.time), **leads}, attrs)

    def _write_cpt(self, folder: Path, dataset: xr.Dataset) -> None:
        """CPT has no flag for skill, so a map's places without any are missing."""
        shown = dataset.where(dataset.skilful == 1) if self.task.gridded else dataset
        shown, name = (
            shown.assign_coords(time=to_dates(self.first_months)),
            "simulated" if self.run.simulated else "forecast",
        )
        write_cpt(folder / "forecast_cpt.tsv", shown.forecast.rename(name), span=self.span, units=self.task.units)
        chances = shown[list(CATEGORIES)].to_dataarray("category", name)
        write_cpt(folder / "forecast_probabilities_cpt.tsv", chances, span=self.span, units="%")
