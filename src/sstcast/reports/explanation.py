"""The page of `explain.py`."""

import calendar
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.figure import Figure

from sstcast.explain.attribution import Attribution
from sstcast.plots import comparison, maps, shapley
from sstcast.plots.page import Page
from sstcast.runs.outputs import write_shapley_tables
from sstcast.runs.stored import StoredRun
from sstcast.runs.tables import write_csv, write_netcdf
from sstcast.verify.scores import correlation


class Explanation:
    """Each method adds a section to the page, and writes its data beside it."""

    def __init__(self, folder: Path, run: StoredRun, subject: str) -> None:
        self.folder, self.run, self.subject = folder, run, subject
        self.page = Page(folder, f"What drives {subject}")
        skill = f"This explains the model, which need not have skill: its msss is {run.msss:.2f}."
        self.page.text(" ".join([f"{run.tags['task']}.", skill, *run.manifest["caveats"]]), "verdict")

    def shapley_values(self, found: Attribution, background: int) -> pd.DataFrame:
        """Returns the table of importances."""
        write_shapley_tables(self.folder, found, simulated=self.run.simulated)
        values, predictors, units = found.values[found.importance.index], found.predictors, self.run.units
        table = pd.DataFrame(
            {
                "predictor": values.columns,
                f"mean absolute value ({units})": found.importance.map("{:.3f}".format).to_numpy(),
                "correlation with the predictor": [
                    f"{r:+.2f}" for r in correlation(values.to_numpy(), predictors[values.columns].to_numpy())
                ],
            }
        )
        method = "exact"
        if found.errors.any(axis=None):
            error = np.sqrt((found.errors**2).mean(axis=None))
            method = f"sampled, with a standard error of {error:.2g} {units} (root mean square; see shap_error.csv)"
        self.page.heading("Shapley values")
        self.page.text(
            f"For {len(values)} test samples, each from its own fold's model, against up to {background} of that "
            f"fold's training samples. All lags of a predictor count as one. The values are {method}."
        )
        if (
            len(self.run.overview.fold) > 1
            and "pattern" in self.run.overview
            and self.run.config["protocol"]["name"] == "strict"
        ):
            self.page.text(
                "Each fold finds its own patterns, so a number need not mean the same one in every year.", "note"
            )
        self.page.table(table.head(shapley.SHOWN))
        shown = "A predictor's anomaly is its season's mean, or its last usable month."
        self._add(shapley.importance_figure(values, units=units), "shap-importance", "Importance", "")
        self._add(shapley.beeswarm_figure(values, predictors, units=units), "shap-beeswarm", "Every sample", shown)
        figure = shapley.dependence_figure(values, predictors, units=units)
        self._add(figure, "shap-dependence", "Dependence", f"{shown} Grey bars count the samples.")
        if values.shape[1] > 1:
            self._add(shapley.pairs_figure(values, predictors, units=units), "shap-pairs", "Pairs of predictors", shown)
        return table

    def seasons(self, by_year: dict[int, Attribution], months: Sequence[int]) -> None:
        season = "-".join(dict.fromkeys(calendar.month_abbr[month] for month in (months[0], months[-1])))
        rows = {}
        for year, found in by_year.items():
            samples = found.samples
            period = (
                "test years"
                if samples.tested.all()
                else "partly training years"
                if samples.tested.any()
                else "training years"
            )
            label = f"{season} from {year} ({period})"
            levels = samples[["base", "prediction", "observed"]].sub(samples.baseline, axis=0)
            rows[label] = pd.concat([levels.mean(), found.values.mean()])
        table = pd.DataFrame(rows).T.fillna(0)
        write_csv(table.reset_index(names="season"), self.folder / "shap_seasons.csv", simulated=self.run.simulated)
        self.page.heading("Chosen seasons")
        figure = shapley.force_figure(table.iloc[:, 3:], table.base, table.observed, units=self.run.units)
        caption = "Means over the samples whose predictors end in the season. The model has seen its training years."
        self._add(figure, "shap-force", "What pushed each season's prediction", caption)

    def sensitivity(self, models: dict[str, xr.Dataset], years: Sequence[int]) -> None:
        """The run's own comes last in `models`."""
        write_netcdf(list(models.values())[-1], self.folder / "sensitivity.nc", self.run.tags["task"])
        self.page.heading("Sensitivity to SST")
        figure = maps.sensitivity_figure(
            {name: each.sel(year=list(years)) for name, each in models.items()},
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

    def write(self) -> None:
        self.page.write("explanation.html")

    def _add(self, figure: Figure, name: str, title: str, caption: str) -> None:
        self.page.figure(figure, name, f"{self.subject}: {title[0].lower()}{title[1:]}", caption)
