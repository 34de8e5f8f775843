"""The one verdict that opens a report, however many runs, seasons and leads it has."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from sstcast.reports.audit import LEVEL
from sstcast.reports.standing import Comparison, Standing
from sstcast.reports.verdict import against_persistence, on_what
from sstcast.reports.words import capitalised, counted, listed, spans
from sstcast.runs.result import Result
from sstcast.verify.predictions import left_out_in_words

MOST_POINTS = 6  # comparisons that are listed under the verdict
MOST_GROUPS = 3  # of seasons that have skill at different leads, before they are only counted
TIE = 0.01  # of msss
PHRASES = {
    Standing.SKILL: "has skill",
    Standing.MEMORY: "has skill",
    Standing.LUCK: "did better than climatology, but that may be luck",
    Standing.SIGNAL: "finds a real signal, but does not clearly beat climatology",
    Standing.NONE: "shows no clear skill",
    Standing.WORSE: "is worse than climatology",
}
SKILFUL = (Standing.SKILL, Standing.MEMORY)
CLIMATOLOGIES = {"climatology": "the average of the training years", "trend": "the training years' average and trend"}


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
    share = {0: "none", len(judged): "each"}.get(skilful, str(skilful))
    tests = f"{len(judged)} {'leak-free ' if len(judged) < len(comparisons) else ''}tests"
    answer = f"The best run {'appears to have' if _leaks(judged[0].best) else 'has'} skill in {share} of the {tests}."
    reason = "They differ in target, years or protocol, so each is ranked by itself. Its section gives the reasons."
    return Conclusion(answer, [reason], _points(comparisons))


def conclusion_of(comparison: Comparison) -> Conclusion:
    best = comparison.best
    reasons = [_errors(comparison), _chance(comparison), _other_scores(comparison), best.manifest["caveats"]]
    return Conclusion(_answer(comparison), [" ".join(sentences) for sentences in reasons if sentences])


def _points(comparisons: list[Comparison]) -> list[str]:
    points = [f"{each.best.heading} ({_years(each.best)}). {_answer(each)}" for each in comparisons[:MOST_POINTS]]
    more = len(comparisons) - len(points)
    return [*points, f"And {more} more, below."] if more else points


def _leaks(run: Result) -> bool:
    return run.config["protocol"]["name"] != "strict"


def _years(run: Result) -> str:
    years = run.predictions.time // 12
    return f"{years[0]} to {years[-1]}"


def _answer(comparison: Comparison) -> str:
    best, findings = comparison.best, comparison.table.finding
    subject = best.label if len(comparison.runs) == 1 else f"The best of {len(comparison.runs)} runs, {best.label},"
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
        phrase += f" {_cases_named(best, 'any')}"
    elif len(findings) > 1:
        phrase += f"{':' if ',' in phrase else ''} {_where(best, holds)}"
    if leading == Standing.MEMORY:
        phrase += ", but no more than the target's own memory gives"
    elif leading == Standing.SKILL and not holds.all():
        phrase += ", but no clear skill otherwise"
    return f"{subject} {phrase}{', in a test that leaks' if _leaks(best) else ''}."


def _cases_named(run: Result, which: str) -> str:
    """As in "in any season or at any lead"."""
    seasons, leads = (len(set(labels)) > 1 for labels in zip(*run.cases, strict=True))
    return " and ".join([f"in {which} season"] * seasons + [f"at {which} lead"] * leads)


def _where(run: Result, holds: Sequence[bool]) -> str:
    """Some of its cases, as in "up to 9 months ahead" or "in MAM and JJA at lead 1"."""
    chosen = [case for case, is_chosen in zip(run.cases, holds, strict=True) if is_chosen]
    leads = sorted({case.lead for case in run.cases})
    if len(chosen) == len(run.cases):
        reach = f", up to {counted(leads[-1], 'month')} ahead" if leads[1:] else ""
        return f"{_cases_named(run, 'every')} tested{reach}"
    seasons_by_leads: dict[str, list[str]] = {}
    for season in dict.fromkeys(case.season for case in chosen):
        own = sorted(case.lead for case in chosen if case.season == season)
        seasons_by_leads.setdefault(_at_leads(own, leads), []).append(season)
    if len(seasons_by_leads) > MOST_GROUPS:
        return f"in {len(chosen)} of its {len(run.cases)} pairs of season and lead"
    groups = [f"in {listed(seasons)} {at}" if seasons[0] else at for at, seasons in seasons_by_leads.items()]
    return listed([group.strip() for group in groups])


def _at_leads(chosen: list[int], leads: list[int]) -> str:
    if len(leads) == 1:
        return ""
    if chosen == leads[: len(chosen)]:
        return f"{'up to ' if chosen[1:] else ''}{counted(chosen[-1], 'month')} ahead"
    return f"{spans(chosen, leads)} months ahead"


def _errors(comparison: Comparison) -> list[str]:
    best, table = comparison.best, comparison.table
    predictions = best.predictions
    sentences = [
        f"It was tested against climatology, which always forecasts {CLIMATOLOGIES[predictions.reference]}, from "
        f"{_years(best)}{on_what(best)}."
    ]
    # Of many cases: the best, and the weakest that has skill or else the worst.
    skilful = table[table.finding.isin(SKILFUL)]
    for number in dict.fromkeys([table.msss.idxmax(), (skilful if len(skilful) > 1 else table).msss.idxmin()]):
        row, case = table.iloc[number], best.cases[number]
        change = f"{abs(row.msss):.0%} {'smaller' if row.msss >= 0 else 'larger'}"
        sentences.append(
            capitalised(f"{case.words} its squared errors were {change}".strip())
            + f"{', on average over the places' if best.gridded else ''}: msss {row.msss:z.2f}, with a 95% interval of "
            f"{row.msss_low:z.2f} to {row.msss_high:z.2f}."
        )
    if predictions.places_left_out:
        sentences.append(left_out_in_words(predictions.places_left_out, predictions.observed.shape[1]))
    return sentences


def _chance(comparison: Comparison) -> list[str]:
    """Whether luck could have done it: the audit beside the interval, or what can be said without one."""
    if not comparison.audit_decides:
        return _without_audit(comparison)
    runs, table = len(comparison.runs), comparison.table
    picked = f", allowing for its being the best of {runs}" if runs > 1 else ""
    finding = "does better than chance" if comparison.p <= LEVEL else "cannot be told from chance"
    sentences = [
        "The audit repeats the whole test on surrogates, made-up targets that the predictors cannot foretell.",
        f"{'Taken as a whole, the' if len(table) > 1 else 'The'} run {finding}: p = {comparison.p:.3f} on "
        f"{comparison.surrogates} surrogates{picked}.",
    ]
    disagreements = [_disagreement(row, runs) for _, row in table.iterrows()]
    for text in dict.fromkeys(filter(None, disagreements)):
        where = _where(comparison.best, [other == text for other in disagreements]) if len(table) > 1 else ""
        sentences.append(capitalised(f"{where}, {text}" if where else text))
    return sentences if any(disagreements) else [*sentences, "The audit and the interval agree."]


def _disagreement(row: pd.Series, runs: int) -> str:
    """Between one case's interval and its audit, with what to make of it. Empty if they agree."""
    if row.finding == Standing.MEMORY:
        return (
            "the interval is above zero, but surrogates, which keep the target's persistence and trend, are forecast "
            "as well: the skill is real, and the other predictors are not shown to add to it."
        )
    if row.finding == Standing.LUCK and row.p_best_of <= LEVEL:
        return "both tests are passed, but too narrowly for one among so many seasons and leads."
    if row.finding == Standing.LUCK and row.p <= LEVEL:
        return (
            f"the interval is above zero, and alone the run would pass; but the best of {runs} often does as well by "
            "luck, which the interval does not allow for. Go by the audit."
        )
    if row.finding == Standing.LUCK:
        return "the interval is above zero, but chance does as well too often. Skill needs both, so it is not shown."
    if row.finding == Standing.SIGNAL and row.msss > 0:
        return (
            "the interval still holds zero. The two ask different things: the audit finds that the link is real, and "
            "the interval that the test is too short to be sure of a gain over climatology."
        )
    if row.finding == Standing.SIGNAL or (row.finding == Standing.WORSE and row.p_best_of <= LEVEL):
        return "it beats chance but not climatology, since fitting to noise does worse still. Prefer climatology."
    return ""


def _without_audit(comparison: Comparison) -> list[str]:
    table, runs = comparison.table, len(comparison.runs)
    sentences = []
    if comparison.surrogates:
        sentences.append(
            f"The audit (p = {comparison.p:.3f}) cannot decide: with {counted(comparison.surrogates, 'surrogate')} no "
            f"run could pass, and it needs {round(1 / LEVEL) - 1}."
        )
    cases = " and ".join(f"{name}s" for name in comparison.best.case.labels)
    tried = listed([f"{runs} runs"] * (runs > 1) + [f"{len(table)} {cases}"] * (len(table) > 1))
    if (is_luck := table.finding == Standing.LUCK).any():
        where = f"{_where(comparison.best, is_luck)}, " if len(table) > 1 else ""
        sentences.append(
            capitalised(f"{where}the interval is above zero, but not once it is widened to allow for trying {tried}.")
        )
    elif table.finding.isin(SKILFUL).any() and tried:
        sentences.append(f"The skill holds after allowing for having tried {tried}.")
    elif table.finding.isin(SKILFUL).any():
        sentences.append("The whole interval is above zero, so the gain is unlikely to be luck.")
    elif len(table) == 1 and table.finding[0] == Standing.NONE:
        sentences.append("The interval holds zero, so these years cannot tell it from climatology.")
    if not comparison.surrogates and (table.msss > 0).any():
        sentences.append("The audit, a further test against chance, was not run.")
    return sentences


def _other_scores(comparison: Comparison) -> list[str]:
    best, table = comparison.best, comparison.table
    if len(table) > 1:
        is_beaten = table[["persistence/msss", "damped_persistence/msss"]].max(axis=1) > table.msss.clip(lower=0) + TIE
        beaten = "Carrying the latest anomaly forward (persistence) does better"
        return [f"{beaten} {_where(best, is_beaten)}."] if is_beaten.any() else []
    row = table.iloc[0]
    sentences = against_persistence(best.predictions, row.to_dict(), only_if_beaten=True)
    if np.isfinite(row.get("rpss", np.nan)):
        finding = "better" if row.rpss_low > 0 else "worse" if row.rpss_high < 0 else "not clearly better"
        sentences.append(
            f"Its chances of below, near and above normal were {finding} than a third each (rpss {row.rpss:z.2f})."
        )
    others, worse = len(comparison.runs) - 1, int((comparison.rankings[0].table.p_gap_to_best < LEVEL).sum())
    if others == 1:
        sentences.append(f"It is {'' if worse else 'not '}clearly better than the other run.")
    elif others:
        sentences.append(f"It is clearly better than {worse or 'none'} of the {others} other runs.")
    return sentences
