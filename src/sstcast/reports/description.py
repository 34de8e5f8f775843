"""The report's verdict on one run, quick enough to be had as the run ends."""

from sstcast.reports.conclusion import conclusion_of
from sstcast.reports.ranking import Ranking
from sstcast.reports.standing import Comparison
from sstcast.runs.result import Result

# Resampling takes time for each place, and neighbours on a large grid tell much the same.
PLACES_RESAMPLED = 3000  # over all the cases
LEAST_PLACES_RESAMPLED = 200  # of each


def judged_alone(run: Result) -> Comparison:
    """As a report on it would be, without the audit."""
    most_places = max(PLACES_RESAMPLED // len(run.cases), LEAST_PLACES_RESAMPLED)
    return Comparison([Ranking.of([of_case], most_places) for of_case in run.by_case()], [])


def run_verdict(alone: Comparison) -> list[str]:
    """In paragraphs. The list of runs shows 50 characters of it, which the run's name would fill."""
    return [*conclusion_of(alone, "This run").paragraphs, f"{alone.best.heading}."]
