"""The stored runs that a command is about."""

from pathlib import Path

from sstcast.plots.page import file_name
from sstcast.runs.finding import TrackedRun, select
from sstcast.runs.result import Result
from sstcast.runs.store import Store
from sstcast.settings.commands import OfStoredRuns


def chosen_runs(choice: OfStoredRuns) -> list[Result]:
    return select(Store(create=False), choice.runs, multirun=choice.multirun, experiment=choice.tracking.experiment)


def tracked(run: Result) -> TrackedRun:
    """Where one of those is stored."""
    assert isinstance(run.contents, TrackedRun)
    return run.contents


def folder_of(run: Result, runs: list[Result], output: Path) -> Path:
    return output / f"{file_name(run.label)}-{run.id[:8]}" if len(runs) > 1 else output
