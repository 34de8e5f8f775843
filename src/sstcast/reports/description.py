"""The report's verdict on one run, quick enough to be had as the run ends."""

from sstcast.reports.conclusion import conclusion_of
from sstcast.reports.ranking import Ranking
from sstcast.reports.standing import Comparison
from sstcast.runs.result import Result

WITH_BOUNDS = ("msss", "rpss")  # the scores whose intervals a verdict reads


def judged_alone(run: Result) -> Comparison:
    """As a report on it would be, without the audit."""
    return Comparison([Ranking.of([of_case], WITH_BOUNDS) for of_case in run.by_case()], [])


def run_verdict(alone: Comparison) -> list[str]:
    """In paragraphs. The list of runs shows 50 characters of it, which the run's name would fill."""
    return [*conclusion_of(alone, "This run").paragraphs, f"{alone.best.heading}."]
