"""Explaining one run."""

import logging
from dataclasses import replace

import numpy as np
import pandas as pd

from sstcast.climate.months import month_label
from sstcast.data.datasets import study_of
from sstcast.data.task import Task
from sstcast.errors import InputError
from sstcast.explain.attribution import Attribution, attribute, evenly, season_rows
from sstcast.explain.choices import Choices
from sstcast.explain.patterns import predictor_patterns, source_patterns
from sstcast.explain.precursors import precursors
from sstcast.explain.selection import forward_selection
from sstcast.explain.sensitivity import sensitivity
from sstcast.explain.signals import Reading, readings_of
from sstcast.explain.story import Story
from sstcast.hindcast import Hindcast, Holdout, Pipeline
from sstcast.hindcast.splits import FromYear
from sstcast.models import Stepwise
from sstcast.reports.description import judged_alone
from sstcast.reports.findings import Findings
from sstcast.reports.sentence import Wording
from sstcast.reports.standing import SKILFUL
from sstcast.runs.result import Result
from sstcast.settings.commands import Explain
from sstcast.workflows.building import Objects
from sstcast.workflows.one_series import OneSeries, chosen_case, one_series
from sstcast.workflows.rebuilding import as_it_was

log = logging.getLogger(__name__)


def explain(run: Result, settings: Explain, objects: Objects = None) -> Findings:
    """What it follows, Shapley values, sensitivity to the field, and forward selection. Nothing is written."""
    run = chosen_case(run, settings.season, settings.lead)
    all_places = as_it_was(run, settings, objects).by_case()[run.cases.index(run.case)]
    series = one_series(run, all_places, settings)
    subject, place, pipeline, result = series.subject, series.place, series.pipeline, series.result
    log.info("Explaining %s, run %s", subject, run.id)
    seasons = _seasons(result, settings)
    choices = Choices.of(result)
    years = _sensitivity_years(result, settings, choices)

    def values_of(rows: np.ndarray) -> Attribution:
        shap = settings.shap
        return attribute(
            result,
            rows,
            background=shap.background,
            exact_players=shap.exact_players,
            orders=shap.orders,
            seed=settings.seed,
            threads=settings.threads,
        )

    forecast_rows = result.plan.tested[np.isfinite(result.predictions.forecast[:, 0])]
    shapley = values_of(evenly(forecast_rows, settings.shap.samples or len(forecast_rows)))
    by_number = readings_of(result)
    readings = list(by_number.values())
    whole, here = _stories(run, all_places.task, series, readings)
    wording = Wording(run, all_places.task)
    found = Findings(run, subject, place, settings, wording, readings, whole, here, choices, shapley)
    found.seasons = {year: values_of(rows) for year, rows in seasons.items()}
    # A model that weighs its own sources needs no selection beside it, and its inputs would not suit `lr`.
    found.by_source = pipeline.model.reads_surroundings or bool(pipeline.task.models)
    if found.by_source:
        found.leading = source_patterns(result, by_number, shapley.values)
    else:
        found.leading = predictor_patterns(result, by_number, shapley.importance)
    task = result.plan.task
    if task.target.index and task.field:
        found.precursors = precursors(result, task.field)
        if found.precursors is None:
            found.notes.append("No precursors are mapped: the test is too short, or its forecasts never vary.")
    if years:
        found.sensitivity_years = years
        if not isinstance(pipeline.model, Stepwise) and not found.by_source:
            found.sensitivities["lr"] = sensitivity(pipeline.with_model(Stepwise()).run())
        found.sensitivities[run.config["model"]["name"]] = sensitivity(result)
    if settings.selection.repeats and len(result.forecasters[0].names) > 1 and not found.by_source:
        found.selection_cut = _selection_cut(pipeline, result)
        try:
            found.selection = _selection(pipeline, found.selection_cut, settings)
        except InputError as error:
            cause = str(error).partition(";")[0]
            found.notes.append(f"Forward selection is left out: cut at {found.selection_cut}, {cause}.")
            log.warning(found.notes[-1])
    return found


def _stories(run: Result, task: Task, series: OneSeries, readings: list[Reading]) -> tuple[Story, Story]:
    """Of all the places, and of the one that is explained."""
    time = series.result.plan.samples.timing.time
    is_sample = np.isin(run.predictions.time, time)
    predictions = run.predictions if is_sample.all() else run.predictions.take(is_sample)
    if series.moved is None:
        moved = predictions.forecast - predictions.baseline
    else:
        moved = series.moved[np.isin(series.result.predictions.time, predictions.time)]
    whole = Story.of(readings, task, time, predictions, moved)
    if whole.has_skill and len(run.cases) > 1:  # as in the report, it must outlast the choice among the cases
        whole = replace(whole, has_skill=judged_alone(run).table.finding[run.cases.index(run.case)] in SKILFUL)
    if not series.place:
        return whole, whole
    own = np.array([series.column])
    return whole, Story.of(readings, series.pipeline.task, time, predictions.take(targets=own), moved[:, own])


def _selection_cut(pipeline: Pipeline, result: Hindcast) -> int:
    """Rolling folds share no training years, so selection gets one cut: that of the split, or its last block."""
    if isinstance(pipeline.split, FromYear):
        return pipeline.split.first_year(result.plan.samples.timing.time // 12)
    return result.plan.first_years[-1]


def _selection(pipeline: Pipeline, first_tested: int, settings: Explain) -> pd.DataFrame:
    # The last fold's settings were tuned on rows before that cut.
    latest = pipeline.with_settings(pipeline.tuned[-1].settings if pipeline.tuned else {})
    holdout = replace(latest, split=Holdout(first_tested)).plan()
    return forward_selection(holdout, latest.model, repeats=settings.selection.repeats, steps=settings.selection.steps)


def _seasons(result: Hindcast, settings: Explain) -> dict[int, np.ndarray]:
    """The rows of each: of the paper's winters, those in the record; of the user's, all."""
    force = settings.force
    wanted = study_of(result.plan.task.name).winters if force.years is None else force.years
    seasons = {year: season_rows(result, year, list(force.months)) for year in wanted}
    lacking = [year for year, rows in seasons.items() if not len(rows)]
    if force.years and lacking:
        first, last = result.plan.samples.timing.last_usable[[0, -1]]
        raise InputError(
            f"force.years: no sample's predictors end in months {list(force.months)} from {lacking[0]}; "
            f"they end from {month_label(first)} to {month_label(last)}"
        )
    return {year: rows for year, rows in seasons.items() if len(rows)}


def _sensitivity_years(result: Hindcast, settings: Explain, choices: Choices) -> list[int]:
    task, wanted = result.plan.task, settings.sensitivity.years
    tested = result.predictions.time // 12
    if task.field is None:
        if wanted:
            raise InputError(f"sensitivity.years: data={task.name} reads no field, so it has no such map")
        return []
    if wanted is None:
        usual = [year for year in study_of(task.name).sensitivity_years if year in tested] or [int(tested[-1])]
        active = np.setdiff1d(choices.years, choices.idle_years)
        if not len(active):
            return usual
        return sorted({int(active[np.abs(active - year).argmin()]) for year in usual})  # an idle year has no map
    if lacking := [year for year in wanted if year not in tested]:
        raise InputError(f"sensitivity.years: {lacking[0]} was not tested; choose from {tested[0]} to {tested[-1]}")
    return list(dict.fromkeys(wanted))
