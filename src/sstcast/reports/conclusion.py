"""The one verdict that opens a report, however many runs, seasons and leads it has."""

from collections.abc import Sequence
from typing import NamedTuple

from sstcast.reports.case_words import cases_named, which_cases, years_tested
from sstcast.reports.reasons import reasons_for
from sstcast.reports.standing import SKILFUL, Comparison, Standing
from sstcast.runs.result import Result

MOST_POINTS = 6  # comparisons that are listed under the verdict
PHRASES = {
    Standing.SKILL: "has skill",
    Standing.MEMORY: "has skill",
    Standing.LUCK: "did better than climatology, but that may be luck",
    Standing.SIGNAL: "finds a real signal, but does not clearly beat climatology",
    Standing.NONE: "shows no clear skill",
    Standing.WORSE: "is worse than climatology",
}


class Conclusion(NamedTuple):
    answer: str  # one sentence
    reasons: list[str]  # paragraphs
    points: Sequence[str] = ()  # a line for each comparison that the answer does not name

    @property
    def paragraphs(self) -> list[str]:
        return [self.answer, *self.reasons, *(f"- {point}" for point in self.points)]


def conclusion(comparisons: list[Comparison]) -> Conclusion:
    """Runs that leak have a say only where there are no others."""
    judged = [each for each in comparisons if not _leaks(each.best)] or comparisons
    if len(judged) == 1:
        answer, reasons, _ = conclusion_of(judged[0])
        return Conclusion(answer, reasons, _points([each for each in comparisons if each is not judged[0]]))
    skilful = sum(each.table.finding.isin(SKILFUL).any() for each in judged)
    share = {0: "any", len(judged): "each"}.get(skilful, str(skilful))
    tests = f"{len(judged)} {'leak-free ' if len(judged) < len(comparisons) else ''}tests"
    has = "shows no clear" if not skilful else "appears to have" if _leaks(judged[0].best) else "has"
    answer = f"The best run {has} skill in {share} of the {tests}."
    reason = "They differ in target, years or protocol, so each is ranked by itself. Its section gives the reasons."
    return Conclusion(answer, [reason], _points(comparisons))


def conclusion_of(comparison: Comparison, name: str = "") -> Conclusion:
    """`name` stands for the best run's label."""
    reasons = [*reasons_for(comparison), comparison.best.manifest["caveats"]]
    return Conclusion(_answer(comparison, name), [" ".join(sentences) for sentences in reasons if sentences])


def _points(comparisons: list[Comparison]) -> list[str]:
    points = [f"{each.best.heading} ({years_tested(each.best)}). {_answer(each)}" for each in comparisons[:MOST_POINTS]]
    more = len(comparisons) - len(points)
    return [*points, f"And {more} more, below."] if more else points


def _leaks(run: Result) -> bool:
    return run.config["protocol"]["name"] != "strict"


def _answer(comparison: Comparison, name: str = "") -> str:
    best, findings = comparison.best, comparison.table.finding
    name = name or best.label
    subject = name if len(comparison.runs) == 1 else f"The best of {len(comparison.runs)} runs, {name},"
    leading = next(standing for standing in Standing if (findings == standing).any())
    holds = findings == leading
    if leading in SKILFUL and len(findings) > 1:  # the audit's paragraph tells them apart
        holds = findings.isin(SKILFUL)
    phrase = PHRASES[leading]
    if leading == Standing.SIGNAL and comparison.table.msss[holds].min() > 0:
        phrase = "probably has some skill, of uncertain size"
    if _leaks(best):
        phrase = phrase.replace("has skill", "appears to have skill")
    if len(findings) > 1 and leading == Standing.NONE:
        phrase += f" {cases_named(best, 'any')}"
    elif len(findings) > 1:
        phrase += f"{':' if ',' in phrase else ''} {which_cases(best, holds)}"
    if leading == Standing.MEMORY:
        phrase += ", but no more than the target's own memory gives"
    elif leading == Standing.SKILL and not holds.all():
        phrase += ", but no clear skill otherwise"
    return f"{subject} {phrase}{', in a test that leaks' if _leaks(best) else ''}."
