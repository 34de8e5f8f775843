"""`sstcast.train`."""

import shutil
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd
import xarray as xr

from sstcast.api.arguments import Arguments
from sstcast.api.names import with_plain_errors
from sstcast.api.run import Run
from sstcast.api.showing import path_of
from sstcast.config.checks import Config, checked_training
from sstcast.config.composing import composed
from sstcast.config.files import read_settings, with_dataset, with_paths
from sstcast.config.overrides import key_of, overrides_of
from sstcast.data.own import Input
from sstcast.data.own.objects import SAVED_INPUTS, save_object
from sstcast.errors import InputError
from sstcast.runs.result import Result
from sstcast.settings.base import under
from sstcast.settings.data import Spelling
from sstcast.workflows import training

Data: TypeAlias = str | PathLike[str] | xr.DataArray | xr.Dataset | pd.Series | pd.DataFrame | Input | dict[str, Any]


@with_plain_errors
def train(
    target: Data | None = None,
    season: Spelling | None = None,
    *,
    models: Mapping[str, Data] | None = None,
    field: Data | None = None,
    indices: Data | None = None,
    more: Mapping[str, Data] | None = None,
    seasons: Sequence[Spelling] | None = None,
    leads: Sequence[int] | int | None = None,
    data: str | None = None,
    model: Any = None,
    extractor: Any = None,
    split: Any = None,
    pretrain: str | PathLike[str] | Mapping[str, Any] | None = None,
    settings: str | PathLike[str] | None = None,
    track: bool | str | PathLike[str] = False,
    **options: Any,
) -> Run:
    """Hindcast a target: forecast each test year from other years alone, and score the forecasts.

    The defaults, the checks and the numbers are those of `train.py`. Nothing is written unless you ask to `track`.

    Parameters
    ----------
    target : path, DataArray, Dataset, Series, DataFrame or Input
        What to forecast: one series, stations or a grid. With a `season`, the columns of a DataFrame are stations.
    season : str or list
        The months to forecast, such as "OND" or [12, 1, 2]. Without one, a target of every month is forecast by month.
    models : dict
        Dynamical models' hindcasts, by the names that you give them: a path, an xarray object, or a dict with that
        `path` and such keys as `forecast`, `variable` and `box`. See docs/hindcast-files.md.
    field : as `target`
        SST, or any other field. A season is by default forecast from ERSST, which is downloaded on first use.
    indices : as `target`
        A table of predictors. They join the field, unless `extractor="lags"`.
    more : dict
        Further fields and indices, by the names that you give them.
    seasons : list
        Several target seasons, in place of `season`: ["MAM", "JJA"].
    leads : int or list
        Months from the last one read to the target, or to its season's first month.
    data : str
        A built-in dataset in place of a `target`, such as "pdo"; or "seasonal" or "monthly", to say which a target is.
    model : str, dict or regressor
        A name such as "auto", "ridge", "cca" or "gru"; a dict with that `name` and its settings; a model of
        `sstcast.models`; or any scikit-learn regressor.
    extractor, split : str, dict or object
        Likewise, as in `extractor="nino34"` or `split=Holdout(2001)`.
    pretrain : path or dict
        Climate models' runs to learn from first; or a dict with that `path` and such keys as `target` and `amount`.
        Networks leave their checkpoints in your cache. See docs/pretraining.md.
    settings : path
        A YAML file of settings, such as the settings.yaml of a run. The other arguments win over it.
    track : bool or path
        Whether to log the run in MLflow, and write its files: to this new folder, or else under outputs/. Objects in
        memory are saved with it, so that `load_run` can forecast from them.
    **options
        Any other key of `train.py`, with underscores for dots and without `data.` or `data.target.`: `total=True`,
        `field_season="MAM"`, `years=[1961, 2020]`, `baseline="flat"`, `model_alpha=30`, `split_first=1995`,
        `tune="bayes"`, `seed=1`.

    Returns
    -------
    Run

    Raises
    ------
    InputError
        For a setting or an input that cannot be used, before anything is trained.

    Examples
    --------
    >>> import sstcast
    >>> from sstcast.data.simulated import SimulatedOcean
    >>> ocean = SimulatedOcean()
    >>> sst = ocean.sst(ocean.sst_months()[-600:])
    >>> run = sstcast.train(ocean.index("nino34"), season="OND", field=sst)
    >>> bool(run.scores.msss > 0.2)
    True
    >>> run.predictions.forecast.dims
    ('time',)
    """
    named = {
        "target": target,
        "season": season,
        "models": models,
        "field": field,
        "indices": indices,
        "more": more,
        "seasons": seasons,
        "leads": leads,
        "data": data,
        "model": model,
        "extractor": extractor,
        "split": split,
        "pretrain": pretrain,
    }
    given = {name: value for name, value in named.items() if value is not None} | options
    arguments = Arguments.of_training(given, {} if settings is None else read_settings(path_of("settings", settings)))
    _require_data(arguments.settings)
    folder = _folder_of(track)
    overrides = overrides_of(with_dataset(arguments.completed(), arguments.objects))
    # An object states all its settings, so that does not keep them out of a search.
    typed = [word for word in overrides if key_of(word).partition(".")[0] not in arguments.objects]
    config = checked_training(composed(overrides), typed)
    if folder is None:
        return Run(training.train(training.build_job(config, arguments.objects)))
    return Run(_tracked(config, typed, arguments.objects, folder))


def _folder_of(track: bool | str | PathLike[str]) -> Path | None:
    if track is False or track is None:
        return None
    if track is True:
        return Path("outputs", f"{datetime.now():%Y-%m-%d/%H-%M-%S-%f}").absolute()
    folder = path_of("track", track).absolute()
    if any(place.is_file() for place in (folder, *folder.parents)):
        raise InputError(f"track={track} is a file, or lies in one; give a folder")
    if (folder / "run.json").exists() or (folder / SAVED_INPUTS).exists():
        raise InputError(f"track={track} holds a run or its inputs already; choose another folder, or track=true")
    return folder


def _require_data(settings: Mapping[str, Any]) -> None:
    """The command falls back on the PDO, which a caller who forgot the target would not expect."""
    dataset = settings.get("data.name")
    if "data.target.path" not in settings and dataset is None:
        raise InputError("there is nothing to forecast; give a target, or a dataset such as data='pdo'")
    if dataset not in (None, "dynamical") and "data._target_" not in settings and under("data.models.", settings):
        raise InputError(f"data={dataset} reads no models; leave it out, or choose data=dynamical")
    if dataset not in (None, "seasonal", "monthly", "dynamical") and "data._target_" not in settings:
        for name in ("target",) if dataset == "enso" else ("target", "field", "indices"):
            if f"data.{name}.path" in settings:
                raise InputError(f"data={dataset} has its own {name}; leave out one or the other")


def _tracked(config: Config, overrides: list[str], objects: dict[str, Any], folder: Path) -> Result:
    """Data in memory are saved first, and read from there: the run is then like any other, and can be repeated."""
    from sstcast.workflows.tracking import train_tracked  # MLflow is slow to import

    if not any(key.startswith("<") for key in objects):
        return train_tracked(training.build_tracked_job(config, overrides, objects), folder, uuid.uuid4().hex)
    inputs = folder / SAVED_INPUTS

    def saved(path: str) -> str:
        key = path.strip("<>")
        return str(save_object(objects[path], inputs / key.removeprefix("data."), key)) if path in objects else path

    try:
        config = config | {"data": with_paths(config["data"], saved)}
        parts = {group: part for group, part in objects.items() if not group.startswith("<")}
        job = training.build_tracked_job(config, overrides, parts)
    except BaseException:
        shutil.rmtree(inputs, ignore_errors=True)
        raise
    return train_tracked(replace(job, has_saved_inputs=True), folder, uuid.uuid4().hex)
