"""The page of `explain.py`."""

import calendar
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from sstcast.explain.attribution import Attribution
from sstcast.plots import comparison, shapley
from sstcast.plots.page import Page
from sstcast.reports.explanation_maps import MapSections
from sstcast.reports.findings import Findings
from sstcast.runs.tables import dated, write_csv

ROUNDING = 1e-9  # of the largest importance


def write_explanation(folder: Path, found: Findings) -> None:
    """explanation.html, with its data beside it."""
    page = Page(folder, found.title)
    page.text(found.run.heading, "note")
    page.answer(found.sentence, found.reasons)
    page.contents()
    maps, sections = MapSections(page, folder, found), _Sections(page, folder, found)
    maps.all_years()
    maps.places()
    if found.precursors is not None:
        maps.precursors(found.precursors)
    if found.place:
        page.text(f"The rest of this page is of {found.place}. Choose another with station= or cell=.", "note")
    maps.patterns()
    sections.shapley_values()
    if found.seasons:
        sections.seasons()
    if found.sensitivities:
        maps.sensitivity()
    if found.selection is not None:
        sections.selection(found.selection, found.selection_cut)
    for note in found.notes:
        page.text(note, "note")
    page.write("explanation.html")


def write_shapley_tables(folder: Path, found: Attribution, *, simulated: bool) -> None:
    months = found.values.index.to_numpy()
    table = pd.concat([found.samples[["base", "prediction"]], found.values], axis=1)
    write_csv(dated(months, table), folder / "shap.csv", simulated=simulated)
    if found.errors.any(axis=None):
        write_csv(dated(months, found.errors), folder / "shap_error.csv", simulated=simulated)


class _Sections:
    def __init__(self, page: Page, folder: Path, found: Findings) -> None:
        self.folder = folder
        self.found = found
        self.run = found.run
        self.page = page

    def shapley_values(self) -> None:
        found, background = self.found.shapley, self.found.settings.shap.background
        write_shapley_tables(self.folder, found, simulated=self.run.simulated)
        used = found.importance.index[found.importance > 0]
        values, predictors, units = found.values[used], found.predictors, self.run.units
        method = "exact"
        # A linear model's values are the same in any order, so sampling leaves only rounding.
        if (error := np.sqrt((found.errors**2).mean(axis=None))) > ROUNDING * found.importance.max():
            size = f"{error:.2g} {self.run.stated_units}".strip()
            method = f"sampled, with a standard error of {size} (root mean square; see shap_error.csv)"
        self.page.heading("Shapley values")
        if used.empty:
            self.page.text("They are all zero, since no predictor moved a forecast.")
            return
        against, together = f"up to {background} of that fold's training samples", "lags of a predictor"
        if self.found.by_source:
            against, together = "all that fold's training samples", "the predictors and months of a source"
        self.page.text(
            "A Shapley value is how far one predictor moved one forecast from the usual. A predictor's correlation "
            "with its values is above zero if it raises the forecast. "
            f"They are of {len(values)} test samples, each from its own fold's model, against {against}. "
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
        self.page.table(self.found.importances.head(min(shapley.SHOWN, len(used))))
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

    def selection(self, table: pd.DataFrame, first_tested: int) -> None:
        write_csv(table, self.folder / "selection.csv", simulated=self.run.simulated)
        self.page.heading("Forward selection")
        caption = (
            f"Each thin line is a repeat, which holds out another block of the years before {first_tested}. "
            f"Test scores are those of one model for all the years from {first_tested}."
        )
        self._add(comparison.selection_figure(table, units=self.run.units), "selection", "Forward selection", caption)
        self.page.define(["cor", "rmse"])

    def _add(self, figure: Figure, name: str, title: str, caption: str) -> None:
        self.page.figure(figure, name, f"{self.found.subject}: {title[0].lower()}{title[1:]}", caption)
