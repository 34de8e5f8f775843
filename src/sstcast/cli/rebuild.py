"""A stored run's hindcast again: its own models, on its own inputs."""

from dataclasses import replace

import numpy as np

from sstcast.cli.build import build_pipeline, build_task
from sstcast.cli.checks import checked_training
from sstcast.data.task import Task
from sstcast.errors import InputError
from sstcast.hindcast import Hindcast, Pipeline
from sstcast.runs.forecasters import load_forecasters
from sstcast.runs.stored import StoredRun

DEFAULT_CELL = (36.0, 190.0)  # where the PDO's pattern is strongest


def rebuild(
    run: StoredRun, *, cell: list[float] | None, device: str, threads: int | None
) -> tuple[str, Pipeline, Hindcast]:
    """With a name for it. For a run on a grid, one cell of it."""
    config = checked_training(run.config | {"device": device, "threads": threads, "tune": {"method": "none"}})
    if "refresh" in config["source"]:
        config["source"] = config["source"] | {"refresh": False}
    task, inputs = build_task(config)
    then, now = ({name: entry["sha256"] for name, entry in each.items()} for each in (run.manifest["inputs"], inputs))
    if changed := sorted({name for name, _ in then.items() ^ now.items()}):
        raise InputError(
            f"{', '.join(changed)} changed since run {run.id} (the SHA-256 differs), so it cannot be explained "
            "with today's data; point SSTCAST_DATA at the old files, or train again"
        )
    subject, pipeline, column = run.label, build_pipeline(config, task), 0
    if run.gridded:
        column, place = _nearest_cell(task, cell)
        subject = f"{run.label} at {place}"
        pipeline = replace(pipeline, task=replace(task, target=task.target.take_columns(np.array([column]))))
        result = pipeline.run()  # a member ends as it would alone
    elif cell:
        raise InputError(f"cell={cell} is for runs on a grid, and {run.label} has one target")
    else:
        result = pipeline.plan().forecast(load_forecasters(run.file("folds.npz")))

    gap = np.abs(result.predictions.forecast[:, 0] - run.predictions.forecast[:, column]).max()
    if gap > 1e-3 * run.predictions.anomalies[0][:, column].std():
        if not run.gridded:
            raise InputError(
                f"run {run.id}'s models now forecast up to {gap:.2g} {run.units} apart from it; train again"
            )
        subject += f" (refitted; up to {gap:.2g} {run.units} from the run)"
    return subject, pipeline, result


def _nearest_cell(task: Task, wanted: list[float] | None) -> tuple[int, str]:
    lat, lon = np.asarray(task.target.columns.lat), np.asarray(task.target.columns.lon)
    north, east = wanted or DEFAULT_CELL
    distance = np.hypot(lat - north, (lon - east + 180) % 360 - 180)
    column = int(distance.argmin())
    place = f"{abs(lat[column]):g}°{'S' if lat[column] < 0 else 'N'} {lon[column]:g}°E"
    if wanted and distance[column] > 5:
        raise InputError(f"cell={wanted} is not among the run's ocean cells; the nearest is {place}. Give [lat,lon]")
    return column, place
