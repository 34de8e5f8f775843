"""The stored runs that a command is about."""

from pathlib import Path

from sstcast.cli.options import RunChoice
from sstcast.plots.page import file_name
from sstcast.runs.store import Store
from sstcast.runs.stored import StoredRun, select


def chosen_runs(choice: RunChoice) -> list[StoredRun]:
    return select(Store(create=False), choice.runs, multirun=choice.multirun, experiment=choice.tracking.experiment)


def folder_of(run: StoredRun, runs: list[StoredRun], output: Path) -> Path:
    return output / f"{file_name(run.label)}-{run.id[:8]}" if len(runs) > 1 else output
