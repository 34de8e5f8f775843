"""A stored run's pipeline and hindcast again: its own models, on its own inputs."""

from dataclasses import replace
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np

from sstcast.cli.build import build_pipeline, build_task, with_paths
from sstcast.cli.checks import checked_training
from sstcast.cli.options import ExplainConfig, Refitting
from sstcast.data.earlier import find_earlier
from sstcast.data.task import Neighbours, Task
from sstcast.errors import InputError
from sstcast.hindcast import Hindcast, Pipeline, Plan
from sstcast.models.parts import OneTarget
from sstcast.runs.forecasters import load_forecasters, load_leads
from sstcast.runs.same_inputs import change_since
from sstcast.runs.same_target import places_in_run
from sstcast.runs.stored import StoredRun

DEFAULT_CELL = (36.0, 190.0)  # where the PDO's pattern is strongest


def stored_config(run: StoredRun, now: Refitting, *, refresh: bool = False) -> dict[str, Any]:
    """Without its search. A relative path that leads nowhere from here is taken from where the run was made."""

    def found(path: str) -> str:
        there = Path(run.manifest.get("folder", ""), path)
        return str(there) if not Path(path).exists() and there.parent.is_dir() else path

    data = _merged(with_paths(run.config["data"], found), now.data)
    source = run.config["source"] | ({"refresh": refresh} if "refresh" in run.config["source"] else {})
    changes = {"data": data, "source": source, "device": now.device, "threads": now.threads, "tune": {"method": "none"}}
    return checked_training(run.config | changes)


def _merged(stored: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    return stored | {
        key: _merged(stored[key], value) if isinstance(value, dict) and isinstance(stored.get(key), dict) else value
        for key, value in changes.items()
    }


def stored_pipeline(run: StoredRun, now: Refitting) -> Pipeline:
    """On the files that the run read, also where a refresh has replaced them since."""
    recorded = {name: entry["sha256"] for name, entry in run.manifest["inputs"].items()}

    def as_it_was(path: str) -> str:  # a path of the user's may lead to one of our downloads
        return str(find_earlier(Path(path).expanduser().resolve(), recorded.values()) or path)

    config = stored_config(run, now)
    config["data"] = with_paths(config["data"], as_it_was)
    if config["source"]["_target_"] == "sstcast.data.observed.Observed":
        config["source"] = config["source"] | {"recorded": recorded}
    task, inputs = build_task(config)
    hashes = {entry["sha256"] for entry in inputs.values()}
    if changed := [name for name, digest in recorded.items() if digest not in hashes]:
        raise InputError(
            f"{', '.join(changed)} changed since run {run.id} (the SHA-256 differs), so it cannot be explained "
            "or audited with today's data; point SSTCAST_DATA or +data.target.path at the old files, or train again"
        )
    pipeline = replace(build_pipeline(config, task), probabilities=False)
    # The same files may be read otherwise than they were, where an earlier release misread them.
    places_in_run(run, task, config["data"])
    if change := change_since(run, pipeline.by_lead()[0].plan()):
        raise InputError(f"{run.label} cannot be explained or audited as its files are read now: {change}; train again")
    return pipeline


def rebuild(run: StoredRun, config: ExplainConfig) -> tuple[str, Pipeline, Hindcast]:
    """Of one lead, with a name for it. For a run on stations or a grid, one place of it."""
    number = run.leads.index(run.lead) if run.lead else 0
    pipeline, column = stored_pipeline(run, config).by_lead()[number], 0
    subject = run.label + f" at lead {run.lead}" * bool(run.lead)
    if run.gridded:
        column, place = _place(run, pipeline.task, config)
        subject, whole = f"{subject} at {place}", pipeline
        pipeline = replace(whole, task=_one_place(whole.plan(), column))
        if whole.model.separable:
            result = pipeline.run()  # a member ends as it would alone
        else:
            plan = pipeline.plan()
            result = plan.forecast(
                plan.forecasters([OneTarget(each.model, column) for each in whole.run().forecasters])
            )
    elif config.cell or config.station:
        raise InputError(f"cell and station are for runs on a grid or on stations, and {run.label} has one target")
    else:
        stored, leads = load_forecasters(file := run.file("folds.npz")), load_leads(file)
        result = pipeline.plan().forecast([each for each, lead in zip_longest(stored, leads) if lead == run.lead])

    if np.isnan(result.predictions.forecast).all():
        raise InputError(f"{subject} has too few values to have been forecast; choose another")
    then = run.predictions.take(np.isin(run.predictions.time, result.predictions.time), np.array([column]))
    gap = np.nanmax(np.abs(result.predictions.forecast - then.forecast))
    if gap > 1e-3 * np.nanstd(then.anomalies[0]):
        if not run.gridded:
            raise InputError(
                f"run {run.id}'s models now forecast up to {gap:.2g} {run.units} apart from it; train again"
            )
        subject += f" (refitted; up to {gap:.2g} {run.units} from the run)"
    return subject, pipeline, result


def _one_place(plan: Plan, column: int) -> Task:
    """With the samples of the whole, also those in which this place has a gap."""
    task, rows = plan.task, plan.samples.rows
    network = task.target.take_rows(rows)
    return replace(
        task,
        target=network.take_columns(np.array([column])),
        neighbours=Neighbours(network.values, column),
        last_usable=task.last_usable[rows],
        awaited=int(task.time[rows[0]]),
    )


def _place(run: StoredRun, task: Task, config: ExplainConfig) -> tuple[int, str]:
    """By default, the fullest station or the cell in the middle; the best would have been chosen on the test years."""
    cells, wanted = task.target.columns, config.cell
    if config.station is not None or (cells.names is not None and not (wanted and cells.lat is not None)):
        fullest = int(np.isfinite(task.target.values).sum(axis=0).argmax())
        names = [] if cells.names is None else cells.names.tolist()
        if (station := names[fullest] if config.station is None else str(config.station)) not in names:
            raise InputError(
                f"station={station} is not in {run.label}; "
                + (f"it has {', '.join(names[:8])}, ..." if names else "give cell=[lat,lon]")
            )
        return names.index(station), f"station {station}"
    lat, lon = np.asarray(cells.lat), np.asarray(cells.lon)
    north, east = wanted or (DEFAULT_CELL if task.name == "pdo_cells" else (np.median(lat), np.median(lon)))
    distance = np.hypot(lat - north, (lon - east + 180) % 360 - 180)
    column = int(distance.argmin())
    place = f"{abs(lat[column]):g}°{'S' if lat[column] < 0 else 'N'} {lon[column]:g}°E"
    if wanted and distance[column] > 5:
        raise InputError(
            f"cell={wanted} is not among the run's ocean cells or stations; the nearest is {place}. Give [lat,lon]"
        )
    return column, place
