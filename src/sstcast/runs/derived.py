"""What the UI shows of the runs that are made from hindcasts (outlooks, and reports on several), and of audits."""

from collections.abc import Mapping, Sequence

from mlflow.entities import DatasetInput

from sstcast.runs.result import Result
from sstcast.runs.shown import dataset, description, is_as_written, own_description
from sstcast.runs.store import Store

Inputs = Mapping[str, Mapping[str, str]]


def describe_outlook(store: Store, run_id: str, hindcast: Result, inputs: Inputs, summary: Sequence[str]) -> None:
    store.log_datasets(run_id, [_dataset(hindcast, inputs, "outlook")])
    store.log(run_id, tags=description(*summary))


def describe_report(store: Store, run_id: str, hindcasts: Sequence[Result], verdicts: Sequence[str]) -> None:
    store.log_datasets(run_id, [_dataset(run, run.manifest["inputs"], "report") for run in hindcasts])
    store.log(run_id, tags=description(*verdicts))


def describe_audited(store: Store, run_id: str, verdict: Sequence[str]) -> None:
    """An audit can change a run's verdict. A description that the user has edited stays."""
    if is_as_written(store.client.get_run(run_id).data.tags):
        store.log(run_id, tags=own_description(*verdict))


def _dataset(hindcast: Result, inputs: Inputs, use: str) -> DatasetInput:
    target = hindcast.heading.rpartition(": ")[0]
    return dataset(target, inputs, simulated=hindcast.simulated, use=use)
