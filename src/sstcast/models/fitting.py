"""Fitting several models, each to its own training sets, in one call. One that fails, fails alone."""

from collections.abc import Callable, Sequence

from sstcast.models.base import FitJob, Model, Outcome

Fitter = Callable[[Sequence[FitJob]], list[Outcome]]


def fit_here(jobs: Sequence[FitJob]) -> list[Outcome]:
    """In this process. The models are of one class."""
    return type(jobs[0].model).fit_jobs(jobs) if jobs else []


def fitted(outcome: Outcome) -> Sequence[Model]:
    if isinstance(outcome, Exception):
        raise outcome
    return outcome
