"""The page of `explain.py`."""

import calendar
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.figure import Figure

from sstcast.explain.attribution import Attribution
from sstcast.plots import comparison, explanation_maps, shapley
from sstcast.plots.page import Page
from sstcast.runs.result import Result
from sstcast.runs.tables import dated, write_csv, write_netcdf
from sstcast.settings.commands import Explain
from sstcast.verify.scores import correlation

MAPPED = 4  # sources


@dataclass
class Findings:
    """What drives one case and one place of a run."""

    run: Result
    subject: str
    settings: Explain
    shapley: Attribution  # of the test samples
    seasons: dict[int, Attribution] = field(default_factory=dict)  # by the year in which each begins
    sensitivities: dict[str, xr.Dataset] = field(default_factory=dict)  # by model; the run's own comes last
    sensitivity_years: list[int] = field(default_factory=list)  # to draw
    by_source: bool = False  # whether the values are of named sources, and not of single predictors
    patterns: xr.DataArray | None = None  # of the sources that lie in the field
    precursors: xr.DataArray | None = None  # of an SST index
    selection: pd.DataFrame | None = None
    selection_cut: int = 0  # its first test year
    notes: list[str] = field(default_factory=list)

    @property
    def importances(self) -> pd.DataFrame:
        """As text, largest first."""
        importance = self.shapley.importance
        values, predictors = self.shapley.values[importance.index], self.shapley.predictors[importance.index]
        return pd.DataFrame(
            {
                "predictor": importance.index,
                f"mean absolute value ({self.run.units})": importance.map("{:.3f}".format).to_numpy(),
                "correlation with the predictor": [
                    f"{r:+.2f}" for r in correlation(values.to_numpy(), predictors.to_numpy())
                ],
            }
        )

    @property
    def caveat(self) -> str:
        skill = f"This explains the model, which need not have skill: its msss is {self.run.msss:z.2f}."
        return " ".join([f"{self.run.heading}.", skill, *self.run.manifest["caveats"]])


def write_explanation(folder: Path, found: Findings) -> None:
    """explanation.html, with its data beside it."""
    sections = _Sections(folder, found)
    if found.precursors is not None:
        sections.precursors(found.precursors)
    sections.shapley_values()
    if found.patterns is not None:
        sections.patterns(found.patterns)
    if found.seasons:
        sections.seasons()
    if found.sensitivities:
        sections.sensitivity()
    if found.selection is not None:
        sections.selection(found.selection, found.selection_cut)
    for note in found.notes:
        sections.page.text(note, "note")
    sections.page.write("explanation.html")


def write_shapley_tables(folder: Path, found: Attribution, *, simulated: bool) -> None:
    months = found.values.index.to_numpy()
    table = pd.concat([found.samples[["base", "prediction"]], found.values], axis=1)
    write_csv(dated(months, table), folder / "shap.csv", simulated=simulated)
    if found.errors.any(axis=None):
        write_csv(dated(months, found.errors), folder / "shap_error.csv", simulated=simulated)


class _Sections:
    def __init__(self, folder: Path, found: Findings) -> None:
        self.folder = folder
        self.found = found
        self.run = found.run
        self.page = Page(folder, f"What drives {found.subject}")
        self.page.text(found.caveat, "verdict")

    def shapley_values(self) -> None:
        found, background = self.found.shapley, self.found.settings.shap.background
        write_shapley_tables(self.folder, found, simulated=self.run.simulated)
        values, predictors, units = found.values[found.importance.index], found.predictors, self.run.units
        method = "exact"
        if found.errors.any(axis=None):
            error = np.sqrt((found.errors**2).mean(axis=None))
            method = f"sampled, with a standard error of {error:.2g} {units} (root mean square; see shap_error.csv)"
        self.page.heading("Shapley values")
        against, together = f"up to {background} of that fold's training samples", "lags of a predictor"
        if self.found.by_source:
            against, together = "all that fold's training samples", "the predictors and months of a source"
        self.page.text(
            f"For {len(values)} test samples, each from its own fold's model, against {against}. "
            f"All {together} count as one. The values are {method}."
        )
        if (
            not self.found.by_source
            and len(self.run.overview.fold) > 1
            and "pattern" in self.run.overview
            and self.run.config["protocol"]["name"] == "strict"
        ):
            self.page.text(
                "Each fold finds its own patterns, so a number need not mean the same one in every year.", "note"
            )
        self.page.table(self.found.importances.head(shapley.SHOWN))
        shown = "A predictor's anomaly is its season's mean, or its last usable month."
        if self.found.by_source:
            shown += " A source is shown by its first predictor, such as Niño3.4 for the tropical Pacific,"
            shown += " and the trend and the drift by the date."
        self._add(shapley.importance_figure(values, units=units), "shap-importance", "Importance", "")
        self._add(shapley.beeswarm_figure(values, predictors, units=units), "shap-beeswarm", "Every sample", shown)
        figure = shapley.dependence_figure(values, predictors, units=units)
        self._add(figure, "shap-dependence", "Dependence", f"{shown} Grey bars count the samples.")
        if values.shape[1] > 1:
            self._add(shapley.pairs_figure(values, predictors, units=units), "shap-pairs", "Pairs of predictors", shown)

    def precursors(self, precursors: xr.DataArray) -> None:
        write_netcdf(precursors.to_dataset(), self.folder / "precursors.nc", self.run.heading)
        self.page.heading("Precursors")
        figure = explanation_maps.precursor_maps(precursors, lead=self.run.case.lead, simulated=self.run.simulated)
        caption = (
            "A regression of each cell on the test's forecasts, both less their annual cycle and trend. The opposite "
            "anomalies go with a lower forecast. They go with it, and need not be what the model reads or the cause."
        )
        title = f"The SST before a forecast that is {precursors.effect:.2g} {self.run.units} higher"
        self._add(figure, "precursors", title, caption)

    def patterns(self, patterns: xr.DataArray) -> None:
        write_netcdf(patterns.to_dataset(), self.folder / "patterns.nc", self.run.heading)
        self.page.heading("Where the drivers lie")
        figure = explanation_maps.source_maps(patterns[:MAPPED], units=self.run.units, simulated=self.run.simulated)
        caption = (
            "The anomalies that go with each source's raising the forecast by one standard deviation, over the test "
            "samples. The opposite anomalies lower it. A basin's source reads only what lies inside its line."
        )
        self._add(figure, "sources", "The seas that raise the forecast", caption)

    def seasons(self) -> None:
        months = self.found.settings.force.months
        season = "-".join(dict.fromkeys(calendar.month_abbr[month] for month in (months[0], months[-1])))
        rows = {}
        for year, found in self.found.seasons.items():
            samples = found.samples
            period = "training years"
            if samples.tested.any():
                period = "test years" if samples.tested.all() else "partly training years"
            label = f"{season} from {year} ({period})"
            levels = samples[["base", "prediction", "observed"]].sub(samples.baseline, axis=0)
            rows[label] = pd.concat([levels.mean(), found.values.mean()])
        table = pd.DataFrame(rows).T.fillna(0)
        write_csv(table.reset_index(names="season"), self.folder / "shap_seasons.csv", simulated=self.run.simulated)
        self.page.heading("Chosen seasons")
        figure = shapley.force_figure(table.iloc[:, 3:], table.base, table.observed, units=self.run.units)
        caption = "Means over the samples whose predictors end in the season. The model has seen its training years."
        self._add(figure, "shap-force", "What pushed each season's prediction", caption)

    def sensitivity(self) -> None:
        models, years = self.found.sensitivities, self.found.sensitivity_years
        write_netcdf(list(models.values())[-1], self.folder / "sensitivity.nc", self.run.heading)
        self.page.heading("Sensitivity to SST")
        figure = explanation_maps.sensitivity_figure(
            {name: slopes.sel(year=years) for name, slopes in models.items()},
            units=self.run.units,
            simulated=self.run.simulated,
        )
        caption = "Each year from its own fold's model. For lr, this map times the SST anomaly sums to the forecast."
        self._add(figure, "sensitivity", "How the forecast changes with each cell's SST", caption)

    def selection(self, table: pd.DataFrame, first_tested: int) -> None:
        write_csv(table, self.folder / "selection.csv", simulated=self.run.simulated)
        self.page.heading("Forward selection")
        caption = (
            f"Each thin line is a repeat, which holds out another block of the years before {first_tested}. "
            f"Test scores are those of one model for all the years from {first_tested}."
        )
        self._add(comparison.selection_figure(table, units=self.run.units), "selection", "Forward selection", caption)

    def _add(self, figure: Figure, name: str, title: str, caption: str) -> None:
        self.page.figure(figure, name, f"{self.found.subject}: {title[0].lower()}{title[1:]}", caption)
