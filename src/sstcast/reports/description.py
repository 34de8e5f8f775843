"""One verdict on a whole run, quick enough to be written as it ends."""

from dataclasses import replace

from sstcast.reports.ranking import Ranking
from sstcast.reports.verdict import WITH_BOUNDS
from sstcast.runs.result import Result
from sstcast.verify.uncertainty import intervals


def run_verdict(run: Result) -> list[str]:
    """In paragraphs. Of several seasons or leads, it says which have skill, and goes on with the first."""
    # The list of runs shows 50 characters of it, which the run's name would fill. A case's name would go before.
    run = replace(run, label="this run" if run.case.labels else "This run")
    paragraphs = [Ranking.of([run.of_case(run.cases[0])], WITH_BOUNDS).verdict()]
    if len(run.cases) > 1:
        paragraphs.insert(0, _over_the_cases(run))
    return paragraphs


def _over_the_cases(run: Result) -> str:
    skilful = [
        case.words.strip()
        for case, predictions in run.contents.by_case.items()
        if intervals(predictions, ["msss"])["msss"][0] > 0
    ]
    cases = f"its {len(run.cases)} {' and '.join(f'{label}s' for label in run.case.labels)}"
    has_skill = "has skill" if run.config["protocol"]["name"] == "strict" else "appears to have skill"
    if not skilful:
        finding = f"shows clear skill in none of {cases}"
    elif len(skilful) == len(run.cases):
        finding = f"{has_skill} in all {cases}"
    else:
        finding = f"{has_skill} in {len(skilful)} of {cases}: {', '.join(skilful)}"
    return f"This run {finding}. Over them all, its mean msss is {run.msss:z.2f}."
