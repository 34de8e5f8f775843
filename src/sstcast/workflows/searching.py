"""A job's search for settings."""

import logging
from contextlib import suppress
from dataclasses import replace
from functools import reduce
from math import prod
from operator import getitem
from typing import Any

from optuna import Study

from sstcast.config.checks import Config
from sstcast.errors import InputError
from sstcast.hindcast import Pipeline
from sstcast.models.fitting import Fitter
from sstcast.settings.commands import MAX_TRIALS
from sstcast.tuning.choice import Choice
from sstcast.tuning.search import Search, search_periods, tune
from sstcast.tuning.space import Range, axes
from sstcast.workflows.training import Job

log = logging.getLogger(__name__)


def search_of(config: Config) -> Search:
    options = {key: value for key, value in config["tune"].items() if key not in ("name", "space")}
    space, defaults = dict(config["tune"]["space"]), {}
    for key, values in space.items():
        with suppress(LookupError, TypeError):  # a regressor has settings that its config does not name
            defaults[key] = reduce(getitem, key.split("."), config)
        if not isinstance(values, dict):
            continue
        if isinstance(defaults.get(key), float):  # {low:0,high:1} is no choice of two numbers for a setting such as 0.3
            values = values | {end: float(values[end]) for end in ("low", "high")}
        space[key] = Range(**values)
    return Search(space, **options, seed=config["seed"], defaults=defaults)


def check_search(config: Config, pipeline: Pipeline) -> None:
    search = search_of(config)
    if not pipeline.pretrains_a_network:
        search_periods(pipeline, search)
    choices = axes(search.space, search.points)
    size = prod(map(len, choices.values()))
    if search.method == "grid" and size > MAX_TRIALS:
        raise InputError(f"the grid has {size} points, and at most {MAX_TRIALS} can be run; use tune=bayes")
    for key, values in choices.items():
        try:
            pipeline.with_settings({key: values[0]})
        except ValueError as error:
            raise InputError(f"{key} cannot be searched: {error}") from error


def searched(job: Job, fit: Fitter, **journal: Any) -> tuple[Job, list[Study]]:
    """The job with the chosen settings. `journal` has the `storage` and the `report` of a tracked search."""
    best, studies = tune(job.pipeline, search_of(job.record.config), fit=fit, **journal)
    for study in studies:
        log.info("%s", Choice.of(study).in_words(study))
    return replace(job, record=job.record.won_by(best), pipeline=best), studies
