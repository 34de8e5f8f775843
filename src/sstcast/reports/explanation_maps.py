"""The explanation's sections of maps. A map that would be blank is left out, and a sentence says why."""

from pathlib import Path

import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from sstcast.climate.regions import BASINS, basin_of
from sstcast.climate.seas import SEAS
from sstcast.explain.patterns import MOST_PREDICTORS, Pattern
from sstcast.explain.signals import Reading
from sstcast.plots import explanation_maps
from sstcast.plots.explanation_maps import Panel
from sstcast.plots.page import Page
from sstcast.plots.style import ANOMALY_COLOURS, DIVERGING
from sstcast.reports.findings import Findings
from sstcast.reports.sentence import cause_of, pattern_in_words
from sstcast.reports.words import capitalised, counted, listed, rounded
from sstcast.runs.tables import write_netcdf

SLIGHTEST_SOURCE = 0.1  # of the strongest one's effect; a weaker one's map shows only what it happens to go with


class MapSections:
    def __init__(self, page: Page, folder: Path, found: Findings) -> None:
        self.page, self.folder, self.found, self.run = page, folder, found, found.run
        self.colours = ANOMALY_COLOURS[found.run.quantity.colours]

    def all_years(self) -> None:
        found, story = self.found, self.found.story
        if story.field is None or not story.maps:
            return
        write_netcdf(story.maps, self.folder / "all_years.nc", self.run.heading)
        self.page.heading("All years together")
        named = [link.signal.name for link in story.links if link.signal.reading is story.field]
        named = named[:1] if story.places.count > 1 else named  # the map is of the first one's places
        boxes = [SEAS[name] for name in named if name in SEAS]

        def outlined(lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
            return np.any([box.holds(lat, lon) for box in boxes], axis=0)

        outcome = found.wording.outcome(story.maps.side)
        titles = {
            "forecast": f"When {outcome} was forecast (test years)",
            "outcome": f"When {outcome} came (all years)",
        }
        limit = float(abs(story.maps.to_dataarray()).max())
        panels = [
            self._panel(titles[str(name)], story.field, values)._replace(
                limit=limit, outlined=outlined if boxes else None
            )
            for name, values in story.maps.items()
        ]
        of_places = ""
        if story.places.count > 1:
            of_places = f", as a mean over {counted(story.maps.places, 'place')}"
            of_places += " that the link is found at" if story.links else ""
        caption = (
            f"A regression on the forecasts and on the outcomes{of_places}, without their trends, for one standard "
            "deviation. The opposite anomalies go with the opposite. Where the two maps are alike, the model has "
            "found what the record holds."
        )
        caption += " A sea that is named above is outlined." if boxes else ""
        caption += "" if "forecast" in story.maps else " The forecasts never left the baseline, so they have no map."
        of_field = "" if story.field.is_model else f" of {story.field.driver.name or 'the field'}"
        title = f"{found.title}\nAnomalies{of_field} {found.wording.when(story.field)}"
        self.page.figure(self._maps(panels, across=1), "all-years", title, caption)

    def places(self) -> None:
        story, wording = self.found.whole, self.found.wording
        if not self.found.place or not story.links:
            return
        self.page.heading("Place by place")
        panels = [
            Panel(
                capitalised(cause_of(link, 1) + wording.time_of(link)),
                story.places.placed(link.effects),
                f"Change in the forecast ({self.run.units})",
                self.colours,
            )
            for link in story.links
        ]
        side = wording.side(1)
        caption = f"A regression of each place's forecasts, for one standard deviation. Above zero is {side}."
        title = f"{self.run.label}{self.run.case.words}: how each place's forecast answers"
        self.page.figure(self._maps(panels), "places", title, caption)

    def patterns(self) -> None:
        found = self.found
        if not found.leading:
            return
        if (stacked := found.patterns) is not None:
            write_netcdf(stacked.to_dataset(), self.folder / "patterns.nc", self.run.heading)
        self.page.heading("Where the drivers lie")
        least = SLIGHTEST_SOURCE * found.leading[0].effect if found.by_source else 0
        drawn = [one for one in found.leading[:MOST_PREDICTORS] if abs(one.effect) >= least]
        caption = (
            "The anomalies that go with one standard deviation of each predictor, in the latest fold that chose it, "
            "and what that fold's model makes of them. Other folds may find other patterns under the same number."
        )
        if found.by_source:
            caption = (
                "The anomalies that go with each source's raising the forecast by one standard deviation, over the "
                "test samples. The opposite anomalies lower it. A basin's source reads only what lies inside its line."
            )
        name = "sources" if found.by_source else "patterns"
        for is_model, stem in ((False, name), (True, "model-patterns")):  # their maps differ in shape
            if panels := [self._pattern_panel(one) for one in drawn if one.reading.is_model == is_model]:
                title = "the dynamical models' forecasts" if is_model else "the patterns of the leading predictors"
                self._add(self._maps(panels), stem, title, caption)

    def precursors(self, precursors: xr.DataArray) -> None:
        write_netcdf(precursors.to_dataset(), self.folder / "precursors.nc", self.run.heading)
        self.page.heading("Precursors")
        figure = explanation_maps.precursor_maps(precursors, lead=self.run.case.lead, simulated=self.run.simulated)
        caption = (
            "A regression of each cell on the test's forecasts, both less their annual cycle and trend. The opposite "
            "anomalies go with a lower forecast. They go with it, and need not be what the model reads or the cause."
        )
        title = f"the SST before a forecast that is {precursors.effect:.2g} {self.run.units} higher"
        self._add(figure, "precursors", title, caption)

    def sensitivity(self) -> None:
        models = self.found.sensitivities
        write_netcdf(list(models.values())[-1], self.folder / "sensitivity.nc", self.run.heading)
        self.page.heading("Sensitivity to the field")
        reads = {name: slopes.sensitivity.fillna(0).any(["lat", "lon"]) for name, slopes in models.items()}
        for name, by_year in reads.items():
            if idle := int((~by_year).sum()):
                self.page.text(
                    f"{name} read nothing of the field in {idle} of the {counted(len(by_year), 'test year')}."
                )
        if not (models := {name: slopes for name, slopes in models.items() if reads[name].any()}):
            return
        units = next(iter(models.values())).sensitivity.units
        panels = [
            Panel(name, slopes.sensitivity.mean("year"), f"{units} in one cell", self.colours, robust=True)
            for name, slopes in models.items()
        ]
        caption = (
            f"The mean over all the test years' models. Above zero, a higher value in that cell alone makes the "
            f"forecast {self.found.wording.side(1)}."
        )
        self._add(self._maps(panels, across=1), "sensitivity-mean", "sensitivity over all years", caption)

        wanted = self.found.sensitivity_years
        years = [year for year in wanted if any(by_year.sel(year=year) for by_year in reads.values())]
        if blank := [str(year) for year in wanted if year not in years]:
            self.page.text(f"There is no map of {listed(blank)}, since no predictor of the field was chosen then.")
        if years:
            chosen = {name: slopes.sel(year=years) for name, slopes in models.items()}
            figure = explanation_maps.sensitivity_figure(
                chosen, units=self.run.units, colours=self.colours, simulated=self.run.simulated
            )
            caption = "Each year from its own fold's model. For lr, this map times the anomaly sums to the forecast."
            self._add(figure, "sensitivity", "how the forecast changes with each cell", caption)

    def _pattern_panel(self, pattern: Pattern) -> Panel:
        name = pattern.name if self.found.by_source else f"{pattern.name}: {pattern_in_words(pattern)}"
        effect = f"forecast {self.found.wording.side(pattern.effect)} by {rounded(abs(pattern.effect))}"
        panel = self._panel(
            f"{name}\n{effect} {self.run.stated_units}", pattern.reading, pattern.reading.placed(pattern.values)
        )
        if pattern.name not in BASINS:
            return panel
        return panel._replace(outlined=lambda lat, lon: basin_of(lat, lon) == list(BASINS).index(pattern.name))

    def _panel(self, title: str, reading: Reading, values: xr.DataArray) -> Panel:
        colours = ANOMALY_COLOURS[reading.quantity.colours] if reading.quantity.name else DIVERGING
        return Panel(title, values, f"Anomaly ({reading.driver.units})", colours)

    def _maps(self, panels: list[Panel], across: int = 2) -> Figure:
        return explanation_maps.field_maps(panels, across=across, simulated=self.run.simulated)

    def _add(self, figure: Figure, name: str, title: str, caption: str) -> None:
        self.page.figure(figure, name, f"{self.found.subject}: {title}", caption)
