"""Saved views of the UI's list of runs. A link can carry an order and a filter, but only a view can choose columns."""

import json
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import urlencode

from mlflow.entities import Experiment, Run

from sstcast.runs.finding import labels
from sstcast.runs.store import STORE_ERRORS, Store

_TAG = "mlflow.sharedViewState."  # and the view's key: the experiment's tag in which the UI keeps a view
_RANKED = "sstcast-ranked"
_BEST_FIRST = {"orderByKey": "metrics.`msss`", "orderByAsc": False, "searchFilter": "tags.job != 'trial'"}
_NEWEST_FIRST = {"orderByKey": "attributes.start_time", "orderByAsc": False}
_NAME, _DATASET, _MODELS, _DESCRIPTION = (
    f"attributes.`{name}`" for name in ("Run Name", "Dataset", "Models", "Description")
)
_CREATED = "runDateAndNestInfo"
_SCORES = [f"metrics.`{name}`" for name in ("msss", "cor", "rpss", "rmse")]
_INNER_SCORE = "metrics.`inner_msss`"
_WIDTHS = {_NAME: 210, _CREATED: 130, _MODELS: 110, _DATASET: 240, _DESCRIPTION: 350} | dict.fromkeys(_SCORES, 80)
_MOST_SETTINGS = 3  # as columns
_RUNS_READ = 100  # to find them


def ranked_link(store: Store, experiment: Experiment) -> str:
    """What follows the server's address. Saves the experiment's views."""
    query: dict[str, Any] = _BEST_FIRST | {"orderByAsc": "false"}  # all that a read-only store allows
    views = _views(*(store.tagged_runs(experiment.name, limit=_RUNS_READ, job=job) for job in ("train", "trial")))
    with suppress(*STORE_ERRORS):
        for key, (name, state) in views.items():
            saved = json.dumps({"name": name, "createdAt": experiment.creation_time or 0, "state": json.dumps(state)})
            if experiment.tags.get(_TAG + key) != saved:
                store.client.set_experiment_tag(experiment.experiment_id, _TAG + key, saved)
        query = {"viewStateShareKey": _RANKED}
    return f"/#/experiments/{experiment.experiment_id}/runs?{urlencode({'workflowType': 'machine_learning'} | query)}"


def _views(runs: Sequence[Run], trials: Sequence[Run]) -> dict[str, tuple[str, dict[str, Any]]]:
    """By key, each with its name. `runs` are the experiment's newest hindcasts, and `trials` its newest trials."""
    settings = [f"params.`{key}`" for key in _varied_settings(runs)]
    columns = _columns([*_SCORES, _MODELS, _DATASET, _DESCRIPTION, *settings])
    by_task = {"aggregateFunction": "max", "groupByKeys": [{"mode": "tag", "groupByData": "task"}]}
    searched = [f"params.`{key}`" for key in sorted({key for trial in trials for key in trial.data.params})]
    best_trials = {"orderByKey": _INNER_SCORE, "orderByAsc": False, "searchFilter": "tags.job = 'trial'"}
    return {
        _RANKED: ("Best first", _BEST_FIRST | columns),
        "sstcast-targets": ("By target", _BEST_FIRST | columns | {"groupBy": by_task}),
        "sstcast-newest": ("Newest first", _NEWEST_FIRST | columns),
        "sstcast-trials": ("Trials", best_trials | _columns([_INNER_SCORE, "tags.`period`", *searched, _DESCRIPTION])),
    }


def _varied_settings(runs: Sequence[Run]) -> list[str]:
    """Those that most often tell apart runs of one name and target, as in a multirun over model.alpha."""
    names: dict[str, str] = {}
    for task in {run.data.tags.get("task") for run in runs}:
        names |= labels([run for run in runs if run.data.tags.get("task") == task])
    telling = Counter(key for run in runs for key in run.data.params if f" {key}=" in names[run.info.run_id])
    return [key for key, _ in telling.most_common(_MOST_SETTINGS)]


def _columns(shown: list[str]) -> dict[str, Any]:
    order = [_NAME, _CREATED, *shown]
    return {"selectedColumns": shown, "columnOrder": order, "columnWidths": _WIDTHS}
