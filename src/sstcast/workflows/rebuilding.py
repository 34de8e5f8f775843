"""A finished run's pipeline again: on the inputs that it read, or on today's."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from sstcast.config.checks import checked_training
from sstcast.config.files import with_paths
from sstcast.data.observed.earlier import find_earlier
from sstcast.data.observed.versions import version_read
from sstcast.data.own.objects import SAVED_INPUTS
from sstcast.data.task import Task
from sstcast.errors import InputError
from sstcast.hindcast import Pipeline
from sstcast.runs.result import Result
from sstcast.runs.stored import StoredFiles
from sstcast.settings.commands import OfStoredRuns
from sstcast.settings.providers import PAPERS_ERSST
from sstcast.workflows.building import (
    OBSERVED,
    Config,
    Objects,
    build_model,
    build_part,
    build_pipeline,
    build_pretraining,
    build_task,
    with_run_wide,
)
from sstcast.workflows.same_inputs import change_since
from sstcast.workflows.same_target import places_in_run
from sstcast.workflows.training import Trained


def config_today(run: Result, now: OfStoredRuns, *, refresh: bool = False) -> Config:
    """The run's own, without its search, and with today's device and any changes to its data."""
    data = with_paths(run.config["data"], lambda path: _found(run, path))
    source = run.config["source"]
    if "refresh" in source:
        source = source | {"refresh": refresh}
    changes = {"data": _merged(data, now.data), "source": source, "tune": {"method": "none"}}
    changes["pretrain"] = with_paths(run.config["pretrain"], lambda path: _found(run, path))
    return checked_training(run.config | changes | {"device": now.device, "threads": now.threads})


def objects_today(run: Result, objects: Objects) -> Objects:
    if objects is not None and isinstance(run.contents, Trained):
        return {**run.contents.job.objects, **objects}
    return objects


def pipeline_of(run: Result, config: Config, task: Task) -> Pipeline:
    """With what the run's search made of its settings, and those that it began with."""
    if isinstance(run.contents, Trained):
        pipeline = replace(_in_memory(run.contents, config["device"], config["threads"]), task=task)
        if config["source"].get("ersst", "auto") in ("auto", version_read(run.manifest["inputs"])):
            return pipeline
        return replace(pipeline, pretraining=build_pretraining(config, run.contents.job.objects))  # it reads ERSST too
    pipeline = build_pipeline(config, task)
    if (before := run.manifest.get("searched")) and not pipeline.pretrains_a_network:
        untuned = build_part("extractor", before["extractor"]), build_model(config, before["model"], "model")
        # Runs of earlier formats did not record the year, and their search ended where their test began.
        tuned_before = pipeline.tuned_before or int(run.predictions.time[0] // 12)
        return replace(pipeline, untuned=untuned, tuned_before=tuned_before)
    return pipeline


def as_it_was(run: Result, now: OfStoredRuns, objects: Objects) -> Pipeline:
    """Without probabilities, on the files that the run read, also where a refresh has replaced them since."""
    if isinstance(run.contents, Trained) and not now.data:
        return replace(_in_memory(run.contents, now.device, now.threads), probabilities=False)
    recorded = {name: entry["sha256"] for name, entry in run.manifest["inputs"].items()}

    def earlier_file(path: str) -> str:  # a path of the user's may lead to one of our downloads
        return str(find_earlier(Path(path).expanduser().resolve(), recorded.values()) or path)

    config = config_today(run, now)
    config["data"] = with_paths(config["data"], earlier_file)
    if config["source"]["_target_"] == OBSERVED:
        # Runs from before there was a choice have no such key.
        config["source"] = {"ersst": PAPERS_ERSST} | config["source"] | {"recorded": recorded}
    task, inputs = build_task(config, objects_today(run, objects))
    hashes = {entry["sha256"] for entry in inputs.values()}
    if changed := [name for name, digest in recorded.items() if digest not in hashes]:
        raise InputError(
            f"{', '.join(changed)} changed since run {run.id} (the SHA-256 differs), so it cannot be explained "
            "or audited with today's data; put the old files back, point SSTCAST_DATA or +data.target.path at them, "
            "or train again"
        )

    # The same files may be read otherwise than they were, where an earlier release misread them.
    pipeline = replace(pipeline_of(run, config, task), probabilities=False)
    places_in_run(run.of_case(run.cases[0]), task, config["data"])
    if change := change_since(run, pipeline.by_case()[0].plan()):
        raise InputError(f"{run.label} cannot be explained or audited as its files are read now: {change}; train again")
    return pipeline


def _in_memory(trained: Trained, device: str, threads: int | None) -> Pipeline:
    pipeline = trained.job.pipeline
    model = with_run_wide(pipeline.model, {"device": device, "threads": threads})
    return replace(pipeline, model=model, threads=threads)


def _found(run: Result, path: str) -> str:
    """A relative path that leads nowhere from here is taken from where the run was made, or from among its files."""
    typed = Path(path)
    if typed.exists() or path.startswith("<"):
        return path
    if typed.parent.name == SAVED_INPUTS and isinstance(run.contents, StoredFiles):
        try:
            return str(run.contents.file(f"{SAVED_INPUTS}/{typed.name}"))
        except InputError:  # the user's own folder of that name
            pass
    there = Path(run.manifest["folder"], path)
    return str(there) if there.parent.is_dir() else path


def _merged(stored: dict[str, Any], changes: Any) -> dict[str, Any]:
    merged = dict(stored)
    for key, value in changes.items():
        is_section = isinstance(value, dict) and isinstance(stored.get(key), dict)
        merged[key] = _merged(stored[key], value) if is_section else value
    return merged
