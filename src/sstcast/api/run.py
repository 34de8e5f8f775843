"""A finished run as users hold it, and loading a stored one."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
import xarray as xr

from sstcast.api.arguments import Arguments
from sstcast.api.names import with_plain_errors
from sstcast.api.showing import Summarised, chance_above, for_the_user, written
from sstcast.config.files import short_settings
from sstcast.errors import InputError
from sstcast.reports.model_table import models_table
from sstcast.reports.skill import skill_table
from sstcast.runs.result import UNTRACKED, Result
from sstcast.runs.stored import StoredFiles
from sstcast.settings import commands
from sstcast.settings.base import Settings, plain
from sstcast.settings.data import Spelling
from sstcast.verify.cases import flat_scores
from sstcast.verify.predictions import REFERENCE_WORDS, left_out_in_words

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from sstcast.api.answers import Audit, Explanation, Outlook

_OF_THE_COMMANDS_ONLY = ("run", "multirun", "tracking", "data", "resume", "audit")


class Run(Summarised):
    """A hindcast with its scores, from `train` or `load_run`. None of its methods writes anything but `report`.

    Examples
    --------
    >>> import sstcast
    >>> run = sstcast.train(data="pdo_forecast", source="simulated", extractor="lags", leads=[1, 6])
    >>> run.predictions.forecast.dims
    ('lead', 'time')
    >>> bool(run.scores.cor.sel(lead=1) > run.scores.cor.sel(lead=6))
    True
    """

    def __init__(self, result: Result) -> None:
        self._result = result

    @property
    def name(self) -> str:
        """Of its dataset, extractor and model, such as "seasonal-eofp-ridge"."""
        return self._result.label

    @property
    def id(self) -> str | None:
        """Of its MLflow run, if it has one."""
        return None if self._result.id == UNTRACKED else self._result.id

    @cached_property
    @with_plain_errors
    def predictions(self) -> xr.Dataset:
        """`observed`, `forecast`, `p_below`, `p_normal`, `p_above`, `lower`, `upper`, the references and the
        distribution, each with its units. By `time`, and by `lead` and place where there are any.

        `time` is a season's first month. Of several seasons, `sel(season="OND")` picks one.
        """
        return for_the_user(self._result.contents.predictions, self._result)

    @cached_property
    @with_plain_errors
    def scores(self) -> xr.Dataset:
        """`msss`, `cor`, `rmse`, `rpss` and the others, by `season`, `lead` and place where there are any.

        A place is a `station`, or `lat` and `lon`. A reference's scores begin with its name, as in `persistence_cor`.
        """
        return for_the_user(self._result.contents.scores, self._result)

    @property
    def skill(self) -> pd.DataFrame:
        """The main scores, as means over the places, with a row for each season and lead."""
        return skill_table(self._result)

    @property
    @with_plain_errors
    def models(self) -> pd.DataFrame:
        """Each dynamical model's scores, raw and calibrated by itself, and its `weight`; and the combination's scores.

        They are means over the places, as in models.csv. Asking for it first fits each model alone.
        """
        return models_table(self._result).set_index(["source", *self._result.case.labels])

    @property
    def metrics(self) -> dict[str, float]:
        """As in metrics.json: each score's mean over all, and keys such as "lead_6/cor"."""
        return flat_scores(self._result.hindcasts)

    @property
    def notes(self) -> list[str]:
        """What was read, a line for each input."""
        return list(self._result.manifest["read"])

    @property
    def settings(self) -> dict[str, Any]:
        """As in settings.yaml: those that decide its results."""
        return short_settings(self._result.config)

    @with_plain_errors
    def chance_above(self, threshold: float | xr.DataArray) -> xr.DataArray:
        """The chance that each hindcast gave of passing a threshold, in the target's units."""
        return chance_above(self.predictions, threshold)

    @with_plain_errors
    def forecast(
        self,
        *,
        as_of: Any = None,
        normal: Sequence[int] | None = None,
        accept_unusual: bool = False,
        exceed: float | str | Sequence[float | str] = (),
        title: str | None = None,
        issuer: str | None = None,
        logo: str | PathLike[str] | None = None,
        name: str | None = None,
        units: str | None = None,
        quantity: str | None = None,
        names: Mapping[Any, str] | None = None,
        dry: float | None = None,
        **options: Any,
    ) -> "Outlook":
        """Fit the pipeline again on all the years there are, and forecast from the latest data.

        Parameters
        ----------
        as_of : "YYYY-MM" or a date, optional
            The last month that may be read. By default the last that every predictor has.
        normal : (first, last), optional
            The years of the terciles and of `normal`. By default the training years; for `data=enso`, the latest 30.
        accept_unusual : bool
            Whether to issue it although the latest months are unlike anything in training.
        exceed : numbers, or percentiles such as "90%"
            The thresholds whose chances of being passed are tabled and mapped.
        title, issuer, logo : optional
            For the head of the bulletin. The logo is the path of a picture.
        name, units : str, optional
            What the bulletin calls the target and its units. They convert nothing.
        quantity : str, optional
            Such as "rain" or "temperature", for the words and colours. By default it is guessed.
        names : dict, optional
            Names to show for stations, zones and predictors, by those in the data.
        dry : float, optional
            A place whose normal is below this is marked as having a dry season.
        **options
            Longer records, as in `field=latest_sst`; `refresh=True`, to fetch downloads again; `map_borders`;
            `map_clip`; `device`; `threads`.
        """
        from sstcast.api.answers import Outlook
        from sstcast.workflows.forecasting import forecast

        issue = {
            "as_of": None if as_of is None else str(as_of)[:10],
            "normal": normal,
            "accept_unusual": accept_unusual,
            "exceed": exceed,
            "title": title,
            "issuer": issuer,
            "logo": logo and str(logo),
            "name": name,
            "units": units,
            "quantity": quantity,
            "names": names,
            "dry": dry,
        }
        values, objects = _settings_from(commands.Forecast, options)
        settings = commands.Forecast.from_config(values | {"forecast": plain(issue)})
        return Outlook(forecast(self._result, settings, objects))

    @with_plain_errors
    def explain(
        self,
        *,
        station: str | int | None = None,
        cell: Sequence[float] | None = None,
        season: Spelling | None = None,
        lead: int | None = None,
        **options: Any,
    ) -> "Explanation":
        """Find what drives its forecasts: Shapley values, sensitivity to the field, and forward selection.

        Parameters
        ----------
        station : str, optional
            Of many stations. By default the one with the fewest gaps.
        cell : (lat, lon), optional
            Of a grid. By default the one in the middle.
        season, lead : optional
            Of several. By default the first.
        **options
            The other keys of `explain.py`, such as `shap_samples=50`, `selection_repeats=0` or `map_borders`.
        """
        from sstcast.api.answers import Explanation
        from sstcast.reports.geography import geography_of
        from sstcast.workflows.explaining import explain

        chosen = {"station": station, "cell": cell, "season": season, "lead": lead}
        values, objects = _settings_from(commands.Explain, options | chosen)
        settings = commands.Explain.from_config(values)
        geography = geography_of(self._result, settings.map, settings.data)
        return Explanation(explain(self._result, settings, objects), geography)

    @with_plain_errors
    def audit(self, surrogates: int = commands.Evaluate.surrogates, **options: Any) -> "Audit":
        """Test whether the skill is real, by fitting the whole pipeline again on targets that cannot be predicted.

        Parameters
        ----------
        surrogates : int
            How many. No p is below 1 / (1 + surrogates).
        **options
            `seed`, `device`, `threads`, `map_borders`, or where a file has moved to, as in `target="rain.csv"`.
        """
        from sstcast.api.answers import Audit
        from sstcast.reports.geography import geography_of
        from sstcast.workflows.auditing import audit

        values, objects = _settings_from(commands.Evaluate, options | {"surrogates": surrogates})
        settings = commands.Evaluate.from_config(values)
        geography = geography_of(self._result, settings.map, settings.data)
        return Audit(audit(self._result, settings, objects), geography)

    @with_plain_errors
    def report(
        self,
        path: str | PathLike[str],
        *,
        map_borders: str | PathLike[str] | None = commands.Map.borders,
        map_clip: bool = commands.Map.clip,
    ) -> Path:
        """Write the report of `evaluate.py`, with its verdict and intervals, and return the page's path.

        Parameters
        ----------
        path : path
            A file that ends in .html gets the self-contained page alone. A folder also gets scores.csv and the figures.
        map_borders : path or None
            A shapefile or GeoJSON whose outlines replace the built-in borders. None draws no borders.
        map_clip : bool
            Whether the maps show only what lies inside them.
        """
        from sstcast.plots.maps import drawn_on
        from sstcast.reports.evaluation import write_report
        from sstcast.reports.geography import geography_of
        from sstcast.reports.ranking import rankings
        from sstcast.reports.standing import comparisons

        compared = comparisons(rankings([self._result]))
        settings = commands.Map.from_config({"borders": map_borders, "clip": map_clip}, "map.")
        with drawn_on(geography_of(self._result, settings)):
            return written(path, "report.html", lambda folder: write_report(folder, compared))

    @with_plain_errors
    def plot(self, *, season: Spelling | None = None, lead: int | None = None) -> "Figure":
        """Forecast against observation or, for many places, maps of skill. A notebook shows the figure by itself.

        Parameters
        ----------
        season, lead : optional
            Of several, the one to draw. Without either, such a run draws its skill by season and lead.
        """
        from sstcast.plots.style import titled
        from sstcast.reports.figures import cases_figure, main_figure
        from sstcast.workflows.one_series import chosen_case

        if len(self._result.cases) > 1 and season is None and lead is None:
            return titled(*cases_figure(self._result))
        return titled(*main_figure(chosen_case(self._result, season, lead)))

    def _summary(self) -> list[str | pd.DataFrame]:
        result = self._result
        predictions = result.predictions
        meaning = f"msss is against {REFERENCE_WORDS[predictions.reference]}, and rmse is in {result.units}."
        if result.gridded:
            meaning += " Scores are means over the places."
        if predictions.places_left_out:
            meaning += f" {left_out_in_words(predictions.places_left_out, predictions.observed.shape[1])}"
        title = f"{self.name}: {result.heading}"
        return [title, f"Tested on {result.tested}.", self.skill.round(3), meaning, *result.manifest["caveats"]]


@with_plain_errors
def load_run(run: str | PathLike[str] = "latest", *, experiment: str | None = None) -> Run:
    """A stored run of any release, as `train` would have returned it.

    Parameters
    ----------
    run : str or path
        "latest", an MLflow id, a name such as "pdo-gru" for the newest of that name, or a run's output folder.
    experiment : str, optional
        Look in this MLflow experiment only. The store is mlruns/ in the working folder, or `MLFLOW_TRACKING_URI`.

    Examples
    --------
    >>> import sstcast
    >>> trained = sstcast.train(data="pdo", source="simulated", model="lr", shap=False, track=True)
    >>> sstcast.load_run("pdo-lr-simulated").id == trained.id
    True
    """
    if isinstance(run, PathLike) or (isinstance(run, str) and Path(run, "run.json").expanduser().is_file()):
        contents = StoredFiles(Path(run).expanduser().absolute())
        return Run(Result(contents, contents.manifest["name"]))
    if not isinstance(run, str) or run == "all":
        raise InputError(f"run={run} is not one run; give latest, an id, a name or a folder")
    from sstcast.runs.finding import select  # MLflow is slow to import
    from sstcast.runs.store import Store

    (result,) = select(Store(create=False), [run], multirun=False, experiment=experiment)
    return Run(result)


def _settings_from(kind: type[Settings], options: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The nested settings of a workflow, where `shap_samples` is `shap.samples`; and the data among the options."""
    defaults = kind().to_config([key for key in kind.config_keys() if key not in _OF_THE_COMMANDS_ONLY])
    keys: dict[str, str] = {}
    for key, default in defaults.items():
        keys |= {f"{key}_{inner}": f"{key}.{inner}" for inner in default} if isinstance(default, dict) else {key: key}
    arguments = Arguments.of_data({name: value for name, value in options.items() if name not in keys}, keys)
    arguments.settings |= {keys[name]: value for name, value in options.items() if name in keys}
    return arguments.nested, arguments.objects
