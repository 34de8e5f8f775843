"""The trials of a search, each as a child of its MLflow run."""

import logging
from typing import Any

import pandas as pd
from optuna import Study
from optuna.trial import FrozenTrial, TrialState

from sstcast.runs.finished import FinishedRun, log_finished
from sstcast.runs.record import flattened
from sstcast.runs.shown import LONGEST_TAG, description
from sstcast.runs.store import STORE_ERRORS, Store
from sstcast.tuning.choice import Choice
from sstcast.tuning.scoring import LOSS_CURVES

log = logging.getLogger(__name__)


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
        finished = [trial for trial in study.get_trials(deepcopy=False) if trial.state.is_finished()]
        new = [trial for trial in finished if _key(study, trial) not in self.logged]
        if self.has_failed or not new:
            return
        try:
            log_finished(self.store, self.experiment_id, [self._child(study, trial) for trial in new])
            self.logged.update(_key(study, trial) for trial in new)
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
        in_words = "\n".join(Choice.of(study).in_words(study) for study in studies)
        settings = flattened(choice.settings(latest))
        self.store.log(self.parent_id, series=_series(scores), params=settings, tags={"tuning": in_words[:LONGEST_TAG]})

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

    def _child(self, study: Study, trial: FrozenTrial) -> FinishedRun:
        row = _trial_row(study, trial)
        tags = {"job": "trial", "mlflow.parentRunId": self.parent_id, "study_id": self.study_id}
        tags |= {"trial": _key(study, trial)} | {name: row[name] for name in ("state", "period", "error") if row[name]}
        scores = _series({"inner_msss": row["value"], "first_fold_msss": row["first_fold"]})
        return FinishedRun(
            name=f"{self.name}-{trial.number}",
            status="FAILED" if trial.state == TrialState.FAIL else "FINISHED",
            params=flattened(trial.params),
            series=scores | (trial.user_attrs.get(LOSS_CURVES) or {}),
            tags=tags | description(_outcome(trial)),
        )


def _key(study: Study, trial: FrozenTrial) -> str:
    return f"{study.study_name}/{trial.number}"


def _series(scores: dict[str, float | None]) -> dict[str, list[float]]:
    return {name: [score] for name, score in scores.items() if score is not None}


def _outcome(trial: FrozenTrial) -> str:
    if trial.state == TrialState.COMPLETE:
        return f"This trial has an inner_msss of {trial.value:z.2f}, which guides the search and is no test of skill."
    if trial.state == TrialState.PRUNED:
        return "This trial was stopped early, as it was behind the others."
    return f"This trial failed. {trial.user_attrs.get('error', '')}"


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
