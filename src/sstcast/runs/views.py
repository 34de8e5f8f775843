"""Saved views of the UI's list of runs. A link can carry an order and a filter, but only a view can choose columns."""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import urlencode

from mlflow.entities import Experiment

from sstcast.runs.store import STORE_ERRORS, Store

_TAG = "mlflow.sharedViewState."  # and the view's key: the experiment's tag in which the UI keeps a view
_RANKED = "sstcast-ranked"
_BEST_FIRST = {"orderByKey": "metrics.`msss`", "orderByAsc": False, "searchFilter": "tags.job != 'trial'"}
_NEWEST_FIRST = {"orderByKey": "attributes.start_time", "orderByAsc": False}
_NAME, _DATASET, _MODELS, _DESCRIPTION = (
    f"attributes.`{name}`" for name in ("Run Name", "Dataset", "Models", "Description")
)


def ranked_link(store: Store, experiment: Experiment) -> str:
    """What follows the server's address. Saves the experiment's views."""
    query: dict[str, Any] = _BEST_FIRST | {"orderByAsc": "false"}  # all that a read-only store allows
    with suppress(*STORE_ERRORS):
        for key, (name, state) in _views().items():
            saved = json.dumps({"name": name, "createdAt": experiment.creation_time or 0, "state": json.dumps(state)})
            if experiment.tags.get(_TAG + key) != saved:
                store.client.set_experiment_tag(experiment.experiment_id, _TAG + key, saved)
        query = {"viewStateShareKey": _RANKED}
    return f"/#/experiments/{experiment.experiment_id}/runs?{urlencode({'workflowType': 'machine_learning'} | query)}"


def _views() -> dict[str, tuple[str, dict[str, Any]]]:
    scores = [f"metrics.`{name}`" for name in ("msss", "cor", "rpss", "rmse")]
    trials = {"orderByKey": "metrics.`inner_msss`", "orderByAsc": False, "searchFilter": "tags.job = 'trial'"}
    return {
        _RANKED: ("Best first", _BEST_FIRST | _columns([*scores, _DATASET, _MODELS, _DESCRIPTION])),
        "sstcast-trials": ("Trials", trials | _columns(["metrics.`inner_msss`", "tags.`period`", _DESCRIPTION])),
        "sstcast-newest": ("Newest first", _NEWEST_FIRST | _columns([*scores, _DATASET, _MODELS, _DESCRIPTION])),
    }


def _columns(shown: Sequence[str]) -> dict[str, Any]:
    widths = {_NAME: 230, _DATASET: 220, _MODELS: 130, _DESCRIPTION: 700}
    return {"selectedColumns": shown, "columnOrder": [_NAME, *shown], "columnWidths": widths}
