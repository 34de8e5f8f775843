"""One case and one place of a finished run, as a hindcast with that run's own models."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sstcast.climate.seasons import Season
from sstcast.data.datasets import study_of
from sstcast.data.task import Neighbours, Task
from sstcast.errors import InputError
from sstcast.explain.signals import moved_by_signals
from sstcast.hindcast import Hindcast, Pipeline, Plan
from sstcast.hindcast.added import with_added
from sstcast.hindcast.waves import waves
from sstcast.runs.result import Result
from sstcast.settings.commands import Explain
from sstcast.settings.data import Spelling

FARTHEST_CELL = 5  # degrees from the one asked for


def chosen_case(run: Result, season: Spelling | None, lead: int | None) -> Result:
    """By default its first season, and its first lead."""
    cases = run.cases
    if season is not None:
        seasons = list(dict.fromkeys(case.season for case in cases if case.season))
        label = str(Season.parse(season, "season"))
        if label not in seasons:
            has = f"the seasons {', '.join(seasons)}" if seasons else "one season, or every month"
            raise InputError(f"season={season}: {run.label} has {has}")
        cases = [case for case in cases if case.season == label]
    if lead is not None:
        leads = sorted({case.lead for case in cases if case.lead})
        if lead not in leads:
            raise InputError(f"lead={lead}: {run.label} has {f'the leads {leads}' if leads else 'no leads'}")
        cases = [case for case in cases if case.lead == lead]
    return run.of_case(cases[0])


class OneSeries(NamedTuple):
    subject: str
    place: str  # in words; empty for a lone target
    column: int
    pipeline: Pipeline
    result: Hindcast
    moved: np.ndarray | None  # `moved_by_signals` at all the places, if the model reads their surroundings


def one_series(run: Result, pipeline: Pipeline, settings: Explain) -> OneSeries:
    """Of the run's chosen case, whose `pipeline` has all its places."""
    subject, place, column = run.label + run.case.words, "", 0
    if run.gridded:
        column, place = _place(run, pipeline.task, settings)
        subject = f"{subject} at {place}"
        pipeline, result, moved = _refitted(pipeline, column)
    elif settings.cell or settings.station:
        raise InputError(f"cell and station are for runs on a grid or on stations, and {run.label} has one target")
    else:
        result = with_added(pipeline.plan()).forecast(run.contents.forecasters(run.case))
        moved = moved_by_signals(result) if pipeline.model.reads_surroundings else None

    if np.isnan(result.predictions.forecast).all():
        raise InputError(f"{subject} has too few values to have been forecast; choose another")
    then = run.predictions.take(np.isin(run.predictions.time, result.predictions.time), np.array([column]))
    gap = np.nanmax(np.abs(result.predictions.forecast - then.forecast))
    if gap > 1e-3 * np.nanstd(then.anomalies[0]):
        apart = f"up to {gap:.2g} {run.units}"
        if not run.gridded:
            raise InputError(f"run {run.id}'s models now forecast {apart} apart from it; train again")
        subject += f" (refitted; {apart} from the run)"
    return OneSeries(subject, place, column, pipeline, result, moved)


def _refitted(all_places: Pipeline, column: int) -> tuple[Pipeline, Hindcast, np.ndarray | None]:
    whole = all_places.plan()
    pipeline = replace(all_places, task=_one_place(whole, column))
    if pipeline.model.separable:
        return pipeline, pipeline.run(), None  # a place ends as it would among the others
    in_waves = all_places.runs_in_waves and not whole.task.added
    models, moved = [], []
    for part in waves(whole, all_places.models(whole), persistence=False) if in_waves else [all_places.run()]:
        models += [forecaster.model.of_target(column) for forecaster in part.forecasters]
        if pipeline.model.reads_surroundings:
            moved.append(moved_by_signals(part))
        del part  # before the next is made
    plan = pipeline.plan()
    return pipeline, plan.forecast(plan.forecasters(models)), np.concatenate(moved) if moved else None


def _one_place(plan: Plan, column: int) -> Task:
    """With the samples of the whole, also those in which this place has a gap."""
    task, rows = plan.task, plan.samples.rows
    network = task.target.take_rows(rows)
    target = replace(network.take_columns(np.array([column])), neighbours=Neighbours(network.values, column))
    return replace(task, target=target, last_usable=task.last_usable[rows], awaited=int(task.time[rows[0]]))


def _place(run: Result, task: Task, settings: Explain) -> tuple[int, str]:
    """By default, the fullest station or the cell in the middle; the best would have been chosen on the test years."""
    places = task.target.columns
    is_by_position = places.names is None or (settings.cell and places.lat is not None)
    if settings.station is not None or not is_by_position:
        names = [] if places.names is None else places.names.tolist()
        fullest = int(np.isfinite(task.target.values).sum(axis=0).argmax())
        station = names[fullest] if settings.station is None else str(settings.station)
        if station not in names:
            advice = f"it has {', '.join(names[:8])}, ..." if names else "give cell=[lat,lon]"
            raise InputError(f"station={station} is not in {run.label}; {advice}")
        return names.index(station), f"station {station}"

    lat, lon = np.asarray(places.lat), np.asarray(places.lon)
    north, east = settings.cell or study_of(task.name).cell or (np.median(lat), np.median(lon))
    distance = np.hypot(lat - north, (lon - east + 180) % 360 - 180)
    column = int(distance.argmin())
    place = f"{abs(lat[column]):g}°{'S' if lat[column] < 0 else 'N'} {lon[column]:g}°E"
    if settings.cell and distance[column] > FARTHEST_CELL:
        raise InputError(
            f"cell={settings.cell} is not among the run's ocean cells or stations; the nearest is {place}. "
            "Give [lat,lon]"
        )
    return column, place
