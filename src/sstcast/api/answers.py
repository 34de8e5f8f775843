"""What a run's `forecast`, `explain` and `audit` return. Matplotlib comes with them, so `Run` imports them late."""

from functools import cached_property
from os import PathLike
from pathlib import Path

import pandas as pd
import xarray as xr
from matplotlib.figure import Figure

from sstcast.api.names import with_plain_errors
from sstcast.api.showing import Summarised, chance_above, for_the_user, path_of, written
from sstcast.climate.geography import Geography
from sstcast.climate.months import to_dates
from sstcast.errors import InputError
from sstcast.plots.maps import drawn_on
from sstcast.plots.probabilities import null_figure
from sstcast.plots.shapley import importance_figure
from sstcast.plots.style import titled
from sstcast.reports import audit
from sstcast.reports.bulletin.bulletin import Bulletin
from sstcast.reports.bulletin.earlier import PAGE, replacing_outlook
from sstcast.reports.bulletin.files import exceedance_dataset
from sstcast.reports.bulletin.page import main_figures, write_bulletin
from sstcast.reports.conclusion import conclusion
from sstcast.reports.evaluation import write_report
from sstcast.reports.explanation import write_explanation
from sstcast.reports.findings import Findings
from sstcast.reports.ranking import rankings
from sstcast.reports.standing import Comparison, comparisons
from sstcast.verify.labelled import joined_cases
from sstcast.workflows.one_series import chosen_case


class Outlook(Summarised):
    """A forecast of what has yet to be observed, from `Run.forecast`.

    Attributes
    ----------
    predictions : Dataset
        By `time`, and by place where there are many: `forecast`, `lower`, `upper`, `p_below`, `p_normal`, `p_above`,
        `normal`, `anomaly`, `hindcast_msss` and the rest of forecast.nc. Those are the model's; `issued_p_below` and
        the like are the bulletin's, with climatology's where there is no skill.
    exceedance : Dataset or None
        For each of `exceed`: the `threshold`, the `probability` of passing it as issued, and the `usual_probability`.
    drivers : DataFrame
        What adds up to each `anomaly`: the trend, each predictor, and the rest.
    phases : DataFrame or None
        For `data=enso`, by three-month `season`: `p_negative` (La Niña), `p_neutral`, `p_positive` (El Niño) and the
        rest of phases.csv.

    Examples
    --------
    >>> import sstcast
    >>> run = sstcast.train(data="wpshrl", source="simulated", model="ridge", split="holdout")
    >>> outlook = run.forecast(as_of="2022-02")
    >>> str(outlook.predictions.time.dt.date.item())
    '2022-06-01'
    >>> bool(0 < outlook.chance_above(25) < 1)
    True
    """

    def __init__(self, bulletin: Bulletin) -> None:
        self._bulletin = bulletin
        self.predictions = for_the_user(bulletin.dataset, bulletin.run)
        self.exceedance = None
        if bulletin.wanted.thresholds:
            self.exceedance = for_the_user(exceedance_dataset(bulletin), bulletin.run)
        self.drivers = bulletin.drivers.set_axis(pd.Index(bulletin.labels, name="time"))
        self.phases = bulletin.phases.seasons.set_index("season") if bulletin.phases else None

    @with_plain_errors
    def chance_above(self, threshold: float | xr.DataArray) -> xr.DataArray:
        """The model's chance that the target passes a threshold; a DataArray gives each place its own."""
        return chance_above(self.predictions, threshold)

    @with_plain_errors
    def plot(self, season: str | None = None) -> Figure:
        """Maps of the likeliest tercile or, for one series, the plume: of `season`, if it has several."""
        figures = main_figures(self._bulletin)
        number = 0
        if season is not None and len(figures) > 1:
            wanted = chosen_case(self._bulletin.run, season, None).case.season
            issued = [case.season for case in self._bulletin.outlook.cases]
            if wanted not in issued:
                raise InputError(f"season={season} is not in this outlook, which has {', '.join(issued)}")
            number = issued.index(wanted)
        return titled(*figures[number])

    @with_plain_errors
    def report(self, path: str | PathLike[str]) -> Path:
        """Write the page to a file that ends in .html, or all that `forecast.py` writes to a folder."""
        with replacing_outlook(path_of("path", path)):
            return written(path, PAGE, lambda folder: write_bulletin(self._bulletin, folder))

    def _summary(self) -> list[str | pd.DataFrame]:
        parts = [self._bulletin.title, *self._bulletin.summary_parts()]
        return [part.replace("refresh=true", "refresh=True") if isinstance(part, str) else part for part in parts]


class Explanation(Summarised):
    """What drives the forecasts of one season, lead and place, from `Run.explain`.

    Attributes
    ----------
    sentence : str
        Which seas matter, and in which direction; over all the places, unless one was asked for.
    all_years : Dataset or None
        The field's anomalies that go with a `forecast` and with an `outcome` on the sentence's side of normal.
    shap : Dataset
        By `time` and `predictor`: each Shapley `value`, its standard `error`, and the predictor's `anomaly`. `base`
        plus the values is the `prediction`.
    importance : Series
        Each predictor's mean absolute value, largest first.
    sensitivity : Dataset or None
        How each year's forecast would change with the field in each cell.
    patterns : DataArray or None
        The field's pattern for each leading `predictor` or, for `model=auto`, each `source` such as "tropical Pacific".
    precursors : DataArray or None
        For `data=enso`: the SST anomalies that go with a higher forecast, by `months_before` the last month read.
    selection : DataFrame or None
        Forward selection, by repeat and step.

    Examples
    --------
    >>> import sstcast
    >>> run = sstcast.train(data="wpshrl", source="simulated", model="ridge", split="holdout", extractor_modes=3)
    >>> run.explain(selection_repeats=0).importance.index[0]
    'eof1'
    """

    def __init__(self, found: Findings, geography: Geography) -> None:
        self._found, self._geography = found, geography
        shapley, units = found.shapley, {"units": found.run.units}
        by_predictor = ("time", "predictor")
        self.shap = xr.Dataset(
            {
                "value": (by_predictor, shapley.values.to_numpy(copy=True), units),
                "error": (by_predictor, shapley.errors.to_numpy(copy=True), units),
                "anomaly": (by_predictor, shapley.predictors.to_numpy(copy=True)),
                **{name: ("time", shapley.samples[name].to_numpy(copy=True), units) for name in ("base", "prediction")},
            },
            {"time": to_dates(shapley.values.index), "predictor": shapley.values.columns.tolist()},
        )
        self.sentence = found.sentence
        self.all_years = found.story.maps
        self.importance = shapley.importance
        self.sensitivity = next(reversed(found.sensitivities.values()), None)
        self.patterns = found.patterns
        self.precursors = found.precursors
        self.selection = found.selection

    def plot(self) -> Figure:
        """The predictors' importance."""
        values = self._found.shapley.values[self._found.shapley.importance.index]
        return titled(importance_figure(values, units=self._found.run.units), f"What drives {self._found.subject}")

    @with_plain_errors
    def report(self, path: str | PathLike[str]) -> Path:
        """Write the page to a file that ends in .html, or all that `explain.py` writes to a folder."""
        with drawn_on(self._geography):
            return written(path, "explanation.html", lambda folder: write_explanation(folder, self._found))

    def _summary(self) -> list[str | pd.DataFrame]:
        found = self._found
        return [found.title, found.sentence, *found.reasons, found.importances.head(6), *found.notes]


class Audit(Summarised):
    """Whether chance could have done as well, and what the usual leaks would add, from `Run.audit`.

    Attributes
    ----------
    p : float
        The share of surrogate targets, which cannot be predicted, on which the pipeline did as well.
    null_test : Dataset
        The `msss`, its `p`, and whether that is `significant` among the places; by season, lead and place.
    leak_gap : DataFrame
        The scores with each shortcut in turn, and their gaps to the strict ones.

    Examples
    --------
    >>> import sstcast
    >>> run = sstcast.train(data="wpshrl", source="simulated", model="ridge", split="holdout", extractor="nino34")
    >>> run.audit(surrogates=39).p < 0.1
    True
    """

    def __init__(self, found: audit.Audit, geography: Geography) -> None:
        self._found, self._geography = found, geography
        self._section = audit.AuditSection([found])
        self.p = float(self._section.sets[0][1].p.item())
        by_case = {case: found.by_place(number) for number, case in enumerate(found.run.cases)}
        self.null_test = for_the_user(joined_cases(by_case), found.run)
        self.leak_gap = found.leak_gap.set_index("preparation")

    def plot(self) -> Figure:
        """The run's skill beside that on the surrogates."""
        run = self._found.run
        return titled(null_figure({run.label: (run.msss, self._found.overall_null)}), f"{run.heading}\nThe null test")

    @with_plain_errors
    def report(self, path: str | PathLike[str]) -> Path:
        """Write the run's report with the audit in it: to a file that ends in .html, or to a folder with its tables."""
        with drawn_on(self._geography):
            return written(path, "report.html", lambda folder: write_report(folder, self._compared, self._section))

    def _summary(self) -> list[str | pd.DataFrame]:
        words = [*conclusion(self._compared).paragraphs, *self._section.leaks_in_words()]
        return [f"Audit of {self._found.run.label}", *words, self._found.leak_gap.round(3)]

    @cached_property
    def _compared(self) -> list[Comparison]:
        return comparisons(rankings([self._found.run]), self._section)
