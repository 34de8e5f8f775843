"""`sstcast.verify_outlook`: issued outlooks, scored once their seasons are over."""

from collections.abc import Sequence
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
import xarray as xr
from matplotlib.figure import Figure

from sstcast.api.answers import Outlook
from sstcast.api.names import in_callers_names, unknown_argument, with_plain_errors
from sstcast.api.showing import Summarised, written
from sstcast.data.own import Input
from sstcast.errors import InputError
from sstcast.plots.style import titled
from sstcast.reports import verification
from sstcast.settings.commands import Map, Verify
from sstcast.workflows.verifying import verify

OneForecast = str | PathLike[str] | Outlook | xr.Dataset


class Verification(Summarised):
    """Issued forecasts beside what was observed, from `verify_outlook`.

    Attributes
    ----------
    predictions : Dataset
        By `forecast`, and by place where there are many: the chances, `observed`, its `observed_category` from 1 to 3,
        `hit`, `rpss` and the rest of verification.nc.
    metrics : dict
        Over them all: `rpss`, `hit_rate` and, with ten years or more, `rpss_low` and `rpss_high`.
    scores : DataFrame
        The same for each forecast and each lead.
    reliability : DataFrame
        For each category, the `mean_chance` of each bin beside its `share_observed`.

    Examples
    --------
    >>> import sstcast
    >>> run = sstcast.train(data="wpshrl", source="simulated", model="ridge", split="holdout", extractor="nino34")
    >>> sstcast.verify_outlook(run.forecast(as_of="2022-02"), run.predictions.observed).scores.season.tolist()
    ['June 2022']
    """

    def __init__(self, found: verification.Verification) -> None:
        self._found = found
        self.predictions = found.dataset.copy(deep=True)
        self.metrics = asdict(found.overall)
        self.scores = found.scores.copy()
        self.reliability = found.reliability.copy()

    @with_plain_errors
    def plot(self, forecast: int = -1) -> Figure:
        """The maps of one forecast, by default the latest. Without coordinates, the chances and what came."""
        count = len(self._found.verified)
        if forecast not in range(-count, count):
            raise InputError(f"forecast={forecast} must be a number from 0 to {count - 1}")
        return titled(self._found.figure(forecast), self._found.names[forecast])

    @with_plain_errors
    def report(self, path: str | PathLike[str]) -> Path:
        """Write the page to a file that ends in .html, or all that `sstcast verify` writes to a folder."""
        return written(path, "verification.html", self._found.write)

    def _summary(self) -> list[str | pd.DataFrame]:
        return [in_callers_names(part) if isinstance(part, str) else part for part in self._found.summary_parts()]


@with_plain_errors
def verify_outlook(forecast: OneForecast | Sequence[OneForecast], observations: Any, **settings: Any) -> Verification:
    """Score issued outlooks once their seasons are over, as `sstcast verify` does. Nothing is written.

    Parameters
    ----------
    forecast : path, Outlook or Dataset, or a list of them
        An outlook, its folder or one of its files; or anyone's CPT file of probabilities. A folder or a pattern
        gives all that it holds.
    observations : path, xarray or pandas object, or Input
        Anything that `train` takes as its target.
    **settings
        `normal=(1991, 2020)` sets the years of the terciles, and `terciles` is "auto", "issued" or "observed". Any
        argument of `Input`, such as `column` or `total`, says how to read the observations. `map_borders`
        and `map_clip` are those of `Run.report`.

    Examples
    --------
    >>> import pandas as pd
    >>> import xarray as xr
    >>> from sstcast.data.cpt import write_cpt
    >>> chances = xr.DataArray([[0.2, 0.3, 0.5]], {"time": pd.to_datetime(["2021-06"])}, ("time", "category"))
    >>> write_cpt(Path("issued.tsv"), chances, span=4, units="%")
    >>> rain = pd.Series(range(500, 531), range(1991, 2022), name="rain")
    >>> found = verify_outlook("issued.tsv", rain)
    >>> found.metrics["hits"], round(found.metrics["rpss"], 3)
    (1.0, 0.478)
    """
    of_input = [key for key in Input.config_keys() if key != "path"]
    of_map = {f"map_{key}": key for key in Map.config_keys()}
    own = [*(key for key in Verify.config_keys() if key not in ("data", "map")), *of_map]
    if unknown := [name for name in settings if name not in (*of_input, *own)]:
        raise unknown_argument(unknown[0], [*of_input, *own])
    typed = {name: settings.pop(name) for name in of_input if name in settings}
    if isinstance(observations, Input):
        defaults = Input().to_config()
        stated = {name: value for name, value in observations.to_config(of_input).items() if value != defaults[name]}
        observations, typed = observations.path, stated | typed
    forecasts = list(map(_readable, forecast if isinstance(forecast, list | tuple) else [forecast]))
    if not forecasts:
        raise InputError("forecast is an empty list; give one or more")
    sections = {
        "map": {key: settings.pop(name) for name, key in of_map.items() if name in settings},
        "data": {"target": typed},
    }
    return Verification(verify(forecasts, observations, Verify.from_config(settings | sections)))


def _readable(forecast: object) -> Path | xr.Dataset:
    if isinstance(forecast, Outlook):
        return forecast.predictions
    if isinstance(forecast, str | PathLike):
        return Path(forecast)
    if not isinstance(forecast, xr.Dataset):
        raise InputError(f"forecast has the type {type(forecast).__name__}; give a path or an outlook, or a list")
    return forecast
