"""The trials of a search, each as a child of its MLflow run."""

import logging
from typing import Any

import pandas as pd
from mlflow.entities import Param
from optuna import Study
from optuna.trial import FrozenTrial, TrialState

from sstcast.runs.record import flattened
from sstcast.runs.store import STORE_ERRORS, Store
from sstcast.tuning.choice import Choice
from sstcast.tuning.scoring import LOSS_CURVES

log = logging.getLogger(__name__)

LONGEST_TAG = 5000  # characters that every MLflow store takes


class TrialRuns:
    """Each command has a parent run of its own, which adopts the children of those before it."""

    def __init__(self, store: Store, experiment_id: str, parent_id: str, name: str, study_id: str) -> None:
        """The study's lock must be held: any other run of it that seems to be running is taken for dead."""
        self.store = store
        self.experiment_id = experiment_id
        self.parent_id = parent_id
        self.name = name
        self.study_id = study_id
        self.logged: set[str] = set()
        self.has_failed = False
        self._adopt()

    def log(self, study: Study) -> None:
        """The trials that have finished since the last call."""
        for trial in study.get_trials(deepcopy=False):
            key = f"{study.study_name}/{trial.number}"
            if self.has_failed or not trial.state.is_finished() or key in self.logged:
                continue
            try:
                self._log_child(study, trial, key)
                self.logged.add(key)
            except STORE_ERRORS:
                log.warning("The MLflow store takes no more trials. The search goes on, in its journal.")
                self.has_failed = True

    def log_choices(self, studies: list[Study]) -> None:
        """Where periods differ, the parent's settings and scores are those of the latest test years."""
        latest = studies[-1]
        choice = Choice.of(latest)
        scores = {
            "inner_msss": choice.value(latest),
            "defaults_inner_msss": choice.defaults_value,
            "best_trial_inner_msss": latest.best_value,
        }
        self._log_scores(self.parent_id, scores, choice.settings(latest))
        in_words = "\n".join(Choice.of(study).in_words(study) for study in studies)
        self.store.client.set_tag(self.parent_id, "tuning", in_words[:LONGEST_TAG])

    def _adopt(self) -> None:
        client = self.store.client
        for run in self.store.tagged_runs(study_id=self.study_id):
            if run.data.tags["job"] == "train":
                if run.info.status == "RUNNING":
                    client.set_terminated(run.info.run_id, "KILLED")
            elif run.info.status in ("RUNNING", "KILLED"):  # cut off while it was logged; the journal has it whole
                client.set_terminated(run.info.run_id, "KILLED")
                client.delete_run(run.info.run_id)
            elif run.info.experiment_id == self.experiment_id:
                client.set_tag(run.info.run_id, "mlflow.parentRunId", self.parent_id)
                self.logged.add(run.data.tags["trial"])
        client.set_tag(self.parent_id, "study_id", self.study_id)

    def _log_child(self, study: Study, trial: FrozenTrial, key: str) -> None:
        row, client = _trial_row(study, trial), self.store.client
        tags = {"job": "trial", "mlflow.parentRunId": self.parent_id, "study_id": self.study_id, "trial": key}
        tags |= {name: row[name] for name in ("state", "period", "error") if row[name]}
        run_id = client.create_run(self.experiment_id, tags=tags, run_name=f"{self.name}-{trial.number}").info.run_id
        scores = {"inner_msss": row["value"], "first_fold_msss": row["first_fold"]}
        self._log_scores(run_id, scores, trial.params)
        if curves := trial.user_attrs.get(LOSS_CURVES):
            self.store.log_series(run_id, curves)
        client.set_terminated(run_id, "FAILED" if trial.state == TrialState.FAIL else "FINISHED")

    def _log_scores(self, run_id: str, scores: dict[str, float | None], settings: dict[str, Any]) -> None:
        series = {name: [score] for name, score in scores.items() if score is not None}
        params = [Param(key, value) for key, value in flattened(settings).items()]
        self.store.log_series(run_id, series, params)


def trials_table(studies: list[Study]) -> pd.DataFrame:
    """As in trials.csv. Each period's trials are followed by its defaults, and the row that was chosen says why."""
    rows = []
    for study in studies:
        choice = Choice.of(study)
        of_study = [_trial_row(study, trial) for trial in study.get_trials(deepcopy=False)]
        of_study.append(_defaults_row(study, choice))
        for row in of_study:
            chosen = row["number"] == choice.trial
            rows.append(row | {"chosen": chosen, "why": choice.why if chosen else None})
    return pd.DataFrame(rows).astype({"number": "Int64"})


def _trial_row(study: Study, trial: FrozenTrial) -> dict[str, Any]:
    return {
        "number": trial.number,
        "state": trial.state.name,
        "value": trial.value if trial.state == TrialState.COMPLETE else None,
        **trial.params,
        "first_fold": trial.intermediate_values.get(0),
        "period": study.study_name,
        "error": trial.user_attrs.get("error"),
    }


def _defaults_row(study: Study, choice: Choice) -> dict[str, Any]:
    return {
        "number": None,
        "state": "DEFAULTS",
        "value": choice.defaults_value,
        **choice.defaults,
        "period": study.study_name,
    }
