"""Training a job as a tracked run, whose results go both to a folder and to MLflow."""

import logging
import shutil
from pathlib import Path

import pandas as pd

from sstcast.data.own.objects import SAVED_INPUTS
from sstcast.data.task import SURROUNDINGS
from sstcast.hindcast import Pipeline
from sstcast.models.amended import Amended
from sstcast.models.pretrained import Pretrained
from sstcast.reports.description import judged_alone, run_verdict
from sstcast.runs.faults import check_room, storage_errors
from sstcast.runs.finding import TrackedRun
from sstcast.runs.logged_model import log_model
from sstcast.runs.record import RunRecord
from sstcast.runs.result import Result, tested_hash, tested_in_words
from sstcast.runs.shown import LONGEST_TAG, dataset, description, main_metrics, own_description
from sstcast.runs.store import Store
from sstcast.runs.tables import write_csv
from sstcast.upgrade import FORMAT_VERSION
from sstcast.workflows.compute import open_fitter
from sstcast.workflows.outputs import mean_losses, write_outputs, write_search
from sstcast.workflows.training import Job, Trained

log = logging.getLogger(__name__)


def train_tracked(job: Job, folder: Path, command_id: str) -> Result:
    """With `resume`, a job that has a finished run gives that run."""
    config, experiment = job.record.config, job.record.config["tracking"]["experiment"]
    # Put into words here: on its way from a launcher's worker, an error loses its causes.
    with storage_errors(folder):
        check_room(folder)
        store = Store()
        if config["resume"]:
            finished = store.training_runs(experiment, limit=1, fingerprint=job.record.fingerprint, status="FINISHED")
            if finished:
                done = finished[0]
                log.info("%s: finished already, as run %s", job.record.name, done.info.run_id)
                store.client.set_tag(done.info.run_id, "resumed_by", command_id)
                return Result(TrackedRun(store, done), job.record.name)

        tags = _tags(job.record, folder) | _tested(job.pipeline) | {"command_id": command_id}
        _announce(job, tags["tested"])
        experiment_id = store.experiment_id(experiment)
        with store.run(experiment_id, job.record.name, job.record.params(), tags) as run_id:
            task = job.record.task
            read = dataset(task.description, job.record.inputs, simulated=task.simulated, use="hindcast")
            store.log_datasets(run_id, [read])
            return _train(job, store, experiment_id, run_id, folder)


def _train(job: Job, store: Store, experiment_id: str, run_id: str, folder: Path) -> Result:
    record, trials = job.record, None
    with open_fitter(record.config, job.pipeline.model) as fit:
        if record.searches:
            from sstcast.runs.trials import TrialRuns  # Optuna is slow to import
            from sstcast.tuning.journal import open_journal
            from sstcast.workflows.searching import searched

            with open_journal(record.study_folder, record.study_subject) as (storage, study_id):
                trials = TrialRuns(store, experiment_id, run_id, record.name, study_id)
                job, studies = searched(job, fit, storage=storage, report=trials.log)
        trained = Trained.of(job, fit)
    trained.id = run_id
    _announce_linear_folds(trained)
    pretraining = _announce_amounts(trained)

    with store.staged(folder, run_id) as staging:
        scores = write_outputs(staging, trained, folder)
        if trials:
            write_search(staging, job.record, studies)
        if len(pretraining):
            write_csv(pretraining, staging / "pretraining.csv", simulated=record.task.simulated)
        if job.has_saved_inputs:
            shutil.copytree(folder / SAVED_INPUTS, staging / SAVED_INPUTS)

    run = Result(trained, record.name)
    series = main_metrics(scores) | mean_losses(trained.hindcasts[run.case])
    series |= {name: [pretraining[name].mean()] for name in pretraining.filter(like="pretrain_")}
    tags = {"msss_reference": run.predictions.reference} | own_description(*run_verdict(judged_alone(run)))
    if trials:
        trials.log_choices(studies)
        tags |= _tested(job.pipeline)  # another window has other first samples
    store.log(run_id, series=series, tags=tags)
    log_model(store, experiment_id, run_id, job.record, folder / "model" if record.keeps_models else None)
    return run


def _announce_linear_folds(trained: Trained) -> None:
    """Or it would be a puzzle that two architectures score exactly alike."""
    models = [forecaster.model for result in trained.hindcasts.values() for forecaster in result.forecasters]
    if linear := sum(getattr(model, "stays_linear", False) for model in models):
        log.info(
            "  The networks did not beat their linear start, which stands alone in %d of %d folds", linear, len(models)
        )


def _announce_amounts(trained: Trained) -> pd.DataFrame:
    """Of each case's last fold. Returns a row for each, with its teacher's skill."""
    rows, amounts = [], []
    for case, result in trained.hindcasts.items():
        model = result.forecasters[-1].model
        if isinstance(model := model.model if isinstance(model, Amended) else model, Pretrained):
            amount, skill = float(model.amount_.mean()), float(model.simulated_skill_)
            amounts.append(f"{amount:.2g}{case.words}")
            rows.append(case.labels | {"pretrain_amount": amount, "pretrain_msss": skill})
    if amounts:
        subject = "The places' mean amount" if trained.job.record.task.gridded else "The amount"
        log.info("  %s of pre-training, from 0 for none to 1 for all: %s", subject, ", ".join(amounts))
    return pd.DataFrame(rows)


def _announce(job: Job, tested: str) -> None:
    plan = job.pipeline.by_case()[0].plan()
    folds = "1 fold" if len(plan.folds) == 1 else f"{len(plan.folds)} folds"
    log.info("%s: testing %s, in %s", job.record.name, tested, folds)
    for note in job.record.task.notes:
        log.info("  %s", note)
    if job.pipeline.pretraining:
        log.info("  Pre-training on %s", job.pipeline.pretraining.simulations[0].in_words())
    if surroundings := [feature.source for feature in plan.preparations[-1].features if feature.role in SURROUNDINGS]:
        log.info("  Also weighed: %s", ", ".join(dict.fromkeys(surroundings)))
    if lost := plan.samples.lost(plan.task):
        log.info("  Gaps in the predictors cost %d samples, and leave %d", lost, len(plan.samples.rows))


def _tested(pipeline: Pipeline) -> dict[str, str]:
    plans = [of_case.plan() for of_case in pipeline.by_case()]
    times = {plan.task.case: plan.samples.timing.time[plan.tested] for plan in plans}
    first = plans[0]
    return {
        "tested": tested_in_words(times),
        "tested_hash": tested_hash(times[first.task.case], first.samples.observed[first.tested]),
    }


def _tags(record: RunRecord, folder: Path) -> dict[str, str]:
    return {
        "job": "train",
        "format_version": str(FORMAT_VERSION),
        "fingerprint": record.fingerprint,
        "task": record.heading,
        "kind": record.task.kind,
        "cases": " ".join(f"{task.case.season}:{task.case.lead}" for task in record.task.by_case()),
        "caveats": "\n".join(record.caveats),
        "output_folder": str(folder),
        "read": "\n".join(record.task.notes)[:LONGEST_TAG],
        **description("This run has not finished, and has no verdict.", f"{record.heading}.", *record.caveats),
    }
