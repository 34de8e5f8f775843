"""A search as a tracked run: its journal, a child run for each trial, and its tables and plots."""

import logging
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import optuna
import pandas as pd
import yaml
from mlflow.entities import Param
from optuna import Study
from optuna.trial import FrozenTrial, TrialState

from sstcast.hindcast.pipeline import Pipeline
from sstcast.models.fitting import Fitter
from sstcast.plots.style import save
from sstcast.plots.tuning import history_figure, settings_importance_figure
from sstcast.runs.record import RunRecord, flattened
from sstcast.runs.store import STORE_ERRORS, Store
from sstcast.runs.tables import write_csv
from sstcast.tuning.journal import open_journal
from sstcast.tuning.search import Search, tune
from sstcast.tuning.space import Range

log = logging.getLogger(__name__)


def search_of(config: dict[str, Any]) -> Search:
    options = {key: value for key, value in config["tune"].items() if key not in ("name", "space")}
    space, defaults = dict(config["tune"]["space"]), {}
    for key, values in space.items():
        group, _, setting = key.partition(".")
        defaults[key] = config[group].get(setting)
        if isinstance(values, dict):  # {low:0,high:1} is no choice of two numbers for a setting such as 0.3
            ends: dict[str, Any] = {
                end: float(values[end]) for end in ("low", "high") if isinstance(defaults[key], float)
            }
            space[key] = replace(Range(**values), **ends)
    return Search(space, **options, seed=config["seed"], defaults=defaults)


class TrackedSearch:
    """Each command has a parent run of its own, which adopts the children of those before it."""

    def __init__(self, store: Store, record: RunRecord, experiment_id: str, parent_id: str) -> None:
        self.store, self.record, self.experiment_id, self.parent_id = store, record, experiment_id, parent_id
        self.studies: list[Study] = []
        self.logged: set[str] | None = set()  # None once the store has gone away

    def run(self, pipeline: Pipeline, fit: Fitter) -> tuple[Pipeline, RunRecord]:
        """Both with the winning settings."""
        with open_journal(self.record.study_folder, self.record.study_subject) as (storage, self.study_id):
            self._adopt()
            best, self.studies = tune(
                pipeline, search_of(self.record.config), storage=storage, fit=fit, report=self._log
            )
        for study in self.studies:
            settings = " ".join(
                f"{key}={value:.3g}" if isinstance(value, float) else f"{key}={value}"
                for key, value in study.best_params.items()
            )
            log.info("Best on %s, trial %d: %s", study.study_name, study.best_trial.number, settings)
        return best, self.record.won_by(best)

    def write_outputs(self, folder: Path, winner: dict[str, Any]) -> None:
        table = pd.DataFrame(_row(study, trial) for study in self.studies for trial in study.trials)
        write_csv(table, folder / "trials.csv", simulated=self.record.task.simulated)
        runnable = {"defaults": ["command", "_self_"], **winner, "tune": {"method": "none"}}
        (folder / "winner.yaml").write_text(
            yaml.safe_dump(runnable, sort_keys=False, allow_unicode=True), encoding="utf-8"
        )
        save(history_figure(table), f"{self.record.name}: the search", folder / "tuning_history.png")
        varied = [study for study in self.studies if table.value[table.period == study.study_name].nunique() > 1]
        if varied:
            with warnings.catch_warnings(action="ignore"):
                shares = pd.DataFrame(optuna.importance.get_param_importances(study) for study in varied).mean()
            title = f"{self.record.name}: which settings matter"
            save(settings_importance_figure(shares), title, folder / "tuning_importance.png")

    def log_winner(self) -> None:
        """Where periods differ, the last one's: that of the latest test years."""
        last = self.studies[-1]
        self.store.client.log_batch(self.parent_id, params=_params(last.best_trial))
        self.store.log_series(self.parent_id, {"inner_msss": [last.best_value]})

    def _adopt(self) -> None:
        """The study's lock is ours, so any other run of it that seems to be running is dead."""
        client = self.store.client
        for run in self.store.tagged_runs(study_id=self.study_id):
            if run.data.tags["job"] == "train":
                if run.info.status == "RUNNING":
                    client.set_terminated(run.info.run_id, "KILLED")
            elif run.info.status in ("RUNNING", "KILLED"):  # cut off while it was logged; the journal has it whole
                client.set_terminated(run.info.run_id, "KILLED")
                client.delete_run(run.info.run_id)
            elif run.info.experiment_id == self.experiment_id and self.logged is not None:
                client.set_tag(run.info.run_id, "mlflow.parentRunId", self.parent_id)
                self.logged.add(run.data.tags["trial"])
        client.set_tag(self.parent_id, "study_id", self.study_id)

    def _log(self, study: Study) -> None:
        for trial in study.get_trials(deepcopy=False):
            key = f"{study.study_name}/{trial.number}"
            if self.logged is not None and trial.state.is_finished() and key not in self.logged:
                try:
                    self._log_child(study, trial, key)
                    self.logged.add(key)
                except STORE_ERRORS:
                    log.warning("The MLflow store has stopped answering. The search goes on, in its journal.")
                    self.logged = None

    def _log_child(self, study: Study, trial: FrozenTrial, key: str) -> None:
        row, client = _row(study, trial), self.store.client
        tags = {"job": "trial", "mlflow.parentRunId": self.parent_id, "study_id": self.study_id, "trial": key}
        tags |= {name: row[name] for name in ("state", "period", "error") if row[name]}
        run_id = client.create_run(
            self.experiment_id, tags=tags, run_name=f"{self.record.name}-{trial.number}"
        ).info.run_id
        scores = {"inner_msss": row["value"], "first_fold_msss": row["first_fold"]}
        self.store.log_series(run_id, {name: [x] for name, x in scores.items() if x is not None}, _params(trial))
        client.set_terminated(run_id, "FAILED" if trial.state == TrialState.FAIL else "FINISHED")


def _params(trial: FrozenTrial) -> list[Param]:
    return [Param(key, value) for key, value in flattened(trial.params).items()]


def _row(study: Study, trial: FrozenTrial) -> dict[str, Any]:
    return {
        "number": trial.number,
        "state": trial.state.name,
        "value": trial.value if trial.state == TrialState.COMPLETE else None,
        **trial.params,
        "first_fold": trial.intermediate_values.get(0),
        "period": study.study_name,
        "error": trial.user_attrs.get("error"),
    }
