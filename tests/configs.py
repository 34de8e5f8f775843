"""Objects built from the shipped configs, so that a new YAML file is tested without being listed."""

from copy import deepcopy
from functools import cache

from sstcast.config import CONFIG_FOLDER
from sstcast.config.checks import checked_training
from sstcast.config.composing import composed
from sstcast.tuning.search import tune
from sstcast.workflows.building import build_part, build_pipeline
from sstcast.workflows.searching import search_of


def options(group, *, dynamical=False):
    """Those that need dynamical models, only if asked for."""
    names = sorted(path.stem for path in (CONFIG_FOLDER / group).glob("*.yaml"))
    return [name for name in names if dynamical or name not in ("local", "mean")]


def config_of(*overrides):
    """Without probabilities, which take inner folds, unless they are asked for."""
    return checked_training(deepcopy(_composed(overrides)), overrides)


@cache
def _composed(overrides):
    return composed(["probabilities=false", *overrides])


@cache
def shortened(model):
    """The overrides for a model, with its training cut to a moment."""
    settings = config_of(f"model={model}")["model"]
    cuts = {"epochs": 3, "n_estimators": 10, "seeds": 4, "keep": 2} | ({"blocks": 2} if "seeds" in settings else {})
    return [f"model={model}", *(f"model.{key}={value}" for key, value in cuts.items() if key in settings)]


def pipeline_of(config, source=None):
    return build_pipeline(
        config, build_part("data", config["data"], source=source or build_part("source", config["source"]))
    )


def run(config, source=None, task=None):
    pipeline = build_pipeline(config, task) if task else pipeline_of(config, source)
    if config["tune"]["method"] != "none":
        pipeline, _ = tune(pipeline, search_of(config))
    return pipeline.run()
