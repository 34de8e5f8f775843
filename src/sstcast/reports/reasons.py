"""The paragraphs that bear out a verdict."""

import numpy as np
import pandas as pd

from sstcast.audit.luck import has_skill
from sstcast.reports.audit import LEVEL
from sstcast.reports.case_words import which_cases, years_tested
from sstcast.reports.standing import SKILFUL, Comparison, Standing
from sstcast.reports.words import capitalised, counted, listed
from sstcast.runs.origin import OBSERVED, SIMULATED, origin_of
from sstcast.verify.predictions import Predictions, left_out_in_words
from sstcast.verify.uncertainty import gap_p_value

TIE = 0.01  # of msss
CLIMATOLOGIES = {"climatology": "the average of the training years", "trend": "the training years' average and trend"}
PERSISTENCES = {"damped_persistence": "Damped persistence", "persistence": "Persistence"}
ORIGINS = {OBSERVED: ", on observations", SIMULATED: ", on the simulated ocean"}  # a user's own files need no word


def reasons_for(comparison: Comparison) -> list[list[str]]:
    """The sentences of each paragraph, which may have none."""
    return [_errors(comparison), _chance(comparison), _places(comparison), _other_scores(comparison)]


def _errors(comparison: Comparison) -> list[str]:
    best, table = comparison.best, comparison.table
    predictions = best.predictions
    on_what = ORIGINS.get(origin_of(best.config, simulated=best.simulated), "")
    sentences = [
        f"It was tested from {years_tested(best)}{on_what}, against climatology, which always forecasts "
        f"{CLIMATOLOGIES[predictions.reference]}."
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
        where = which_cases(comparison.best, [other == text for other in disagreements]) if len(table) > 1 else ""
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
        where = f"{which_cases(comparison.best, is_luck)}, " if len(table) > 1 else ""
        sentences.append(
            capitalised(f"{where}the interval is above zero, but not once it is widened to allow for trying {tried}.")
        )
    elif table.finding.isin(SKILFUL).any() and tried:
        sentences.append(f"The skill holds after allowing for having tried {tried}.")
    elif table.finding.isin(SKILFUL).any():
        sentences.append("The whole interval is above zero, so the gain is unlikely to be luck.")
    elif len(table) == 1 and table.finding[0] == Standing.NONE:
        sentences.append("The interval holds zero, so these years cannot show a gain over climatology.")
    if not comparison.surrogates and (table.msss > 0).any():
        sentences.append("The audit, a further test against chance, was not run.")
    return sentences


def _places(comparison: Comparison) -> list[str]:
    """By the test that an outlook masks with, so that the two pages can be read together."""
    if len(comparison.table) > 1:
        return []
    best, is_skilful = comparison.best, comparison.table.finding[0] in SKILFUL
    passed = has_skill(best.predictions)
    if best.gridded:
        count = {0: "none", len(passed): "all"}.get(int(passed.sum()), f"{passed.sum():,}")
        found = (
            f"Place by place, the forecasts follow the outcomes by more than luck at {count} of the {len(passed):,}."
        )
    elif passed.any() and not is_skilful and not comparison.audit_decides:
        found = "Yet the forecasts follow the outcomes by more than luck."
    else:
        return []
    if is_skilful or not passed.any():
        return [found]
    return [found, "That test, which outlooks go by, asks less than the interval: a likely link, and not a sure gain."]


def _other_scores(comparison: Comparison) -> list[str]:
    best, table = comparison.best, comparison.table
    if len(table) > 1:
        is_beaten = table[["persistence/msss", "damped_persistence/msss"]].max(axis=1) > table.msss.clip(lower=0) + TIE
        beaten = "Carrying the latest anomaly forward (persistence) does better"
        return [f"{beaten} {which_cases(best, is_beaten)}."] if is_beaten.any() else []
    row = table.iloc[0]
    sentences = _beaten_by_persistence(best.predictions, row)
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


def _beaten_by_persistence(predictions: Predictions, row: pd.Series) -> list[str]:
    """Of the better kind."""
    skill = {name: row[f"{name}/msss"] for name in PERSISTENCES if name in predictions.references}
    name = max(skill, key=skill.__getitem__, default=None)
    if name is None or not skill[name] > row.msss:
        return []
    p_value = gap_p_value(predictions, predictions.as_reference(name))
    significance = "p < 0.01" if p_value < 0.01 else f"p = {p_value:z.2f}"
    return [f"{PERSISTENCES[name]} beats it, with msss {skill[name]:z.2f} ({significance} for the gap)."]
