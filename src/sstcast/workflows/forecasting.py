"""Issuing one run's outlook."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from datetime import date

import numpy as np

from sstcast.climate.months import month_index
from sstcast.data.observed.versions import mixed_versions
from sstcast.data.task import Driver
from sstcast.errors import InputError
from sstcast.explain.drivers import outlook_drivers
from sstcast.extractors.added import first_predictor
from sstcast.hindcast.added import shortfalls
from sstcast.hindcast.outlook import Outlook, as_known_by, outlook
from sstcast.hindcast.splits import FromYear
from sstcast.reports.bulletin.bulletin import Bulletin
from sstcast.reports.bulletin.logo import logo_url
from sstcast.reports.bulletin.names import names_in
from sstcast.reports.bulletin.track_record import TrackRecord
from sstcast.reports.bulletin.wording import Wording
from sstcast.reports.geography import geography_of
from sstcast.runs.result import Result
from sstcast.settings.commands import Forecast
from sstcast.workflows.building import Config, Objects, build_task, simulations_of
from sstcast.workflows.current_sst import Today, change_of_sst, with_current_sst
from sstcast.workflows.rebuilding import config_today, objects_today, pipeline_of
from sstcast.workflows.same_inputs import change_since
from sstcast.workflows.same_target import places_in_run

log = logging.getLogger(__name__)


def forecast(run: Result, settings: Forecast, objects: Objects = None) -> Bulletin:
    """Fit the run's pipeline again on all the years there are. Nothing is written."""
    if run.kind != "forecast":
        raise InputError(
            f"{run.label} reconstructs its target from the same month, and so cannot look ahead; "
            "train data=enso or data=pdo_forecast, or set data.leads"
        )
    if run.config["protocol"]["name"] != "strict":
        raise InputError(
            f"{run.label} has seen its test years, so it cannot vouch for an outlook; train it under protocol=strict"
        )

    def read(config: Config) -> Today:
        task, inputs = build_task(config, objects_today(run, objects), outlook=True)
        if untested := [of_case.case for of_case in task.by_case() if of_case.case not in run.cases]:
            raise InputError(f"{run.label} has no hindcast{untested[0].words or ' of that'}; train again")
        return Today(config, inputs, pipeline_of(run, config, task))

    wanted = settings.forecast
    as_of = month_index(*map(int, wanted.as_of.split("-")[:2])) if wanted.as_of else None
    logo = logo_url(wanted.logo) if wanted.logo else None
    names, geography = names_in(wanted.names), geography_of(run, settings.map, settings.data)
    config = config_today(run, settings, refresh=settings.refresh)
    config, inputs, pipeline = with_current_sst(run, config, settings, as_of, read)
    task, new_sst = pipeline.task, change_of_sst(run, inputs)
    if isinstance(pipeline.split, FromYear):  # as the record was then: a longer one would move the default
        first = pipeline.split.first_year(run.overview.time.dt.year.values)
        pipeline = replace(pipeline, split=replace(pipeline.split, first=first))
    log.info("Outlook from %s, run %s", run.label, run.id)
    for note in task.notes:
        log.info("  %s", note)

    normal = (wanted.normal[0], wanted.normal[1]) if wanted.normal else None
    known = as_known_by(pipeline, as_of)[0][-1].task
    if new_sst and "target" not in config["data"] and not settings.data:  # the same index, of the other version
        places = np.arange(known.target.values.shape[1])
    else:
        places = places_in_run(run.of_case(known.case), known, config["data"])
    wording = Wording.of(known, run.quantity, wanted, names, config["data"].get("target", {}))
    found = outlook(pipeline, as_of=as_of, normal=normal, accept_unusual=wanted.accept_unusual)
    found = replace(found, remarks=[*found.remarks, *_of_added_records(run, found), *mixed_versions(inputs)])

    def change_of_predictors() -> str | None:
        if new_sst:
            return new_sst
        if found.late and task.is_seasonal:
            return "it does without those months"
        of_run = {of_case.case: len(of_case.predictors) for of_case in task.by_case()}
        if any(len(issued.task.predictors) < of_run[issued.task.case] for issued in found.pipelines):
            return "it does without what was left out"
        if _tested_records(run, task.added) - {driver.name for driver in found.pipelines[0].task.added}:
            return "it does without what is late"
        of_simulations = {entry["sha256"] for entry in simulations_of(config).values()}
        if of_simulations - {entry["sha256"] for entry in run.manifest["inputs"].values()}:
            return "its simulations are not the run's"
        is_issued = found.cases[0] == run.cases[0]
        return change_since(run, found.results[0].plan if is_issued else pipeline.by_case()[0].plan())

    today = date.today()
    return Bulletin(
        run,
        found,
        TrackRecord.of(run, found, places, change_of_predictors),
        outlook_drivers(found, seed=config["seed"], threads=settings.threads),
        inputs,
        today=month_index(today.year, today.month),
        wanted=wanted,
        wording=wording,
        geography=geography.renamed(names),
        logo=logo,
    )


def _tested_records(run: Result, added: Sequence[Driver]) -> set[str]:
    """The names of those that changed the forecasts of the run's test."""
    return {driver.name for driver in added if first_predictor(driver) in run.overview.predictor}


def _of_added_records(run: Result, found: Outlook) -> list[str]:
    plan = found.results[0].plan
    read = [driver for driver in plan.task.predictors if driver.role == "added"]
    tested = _tested_records(run, read)
    untested = ", which had no part in the run's test: the skill shown is that without it"
    return [*(f"It reads {each.name}{'' if each.name in tested else untested}." for each in read), *shortfalls(plan)]
