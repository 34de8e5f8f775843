"""A hindcast's skill in plain words."""

from collections.abc import Mapping

import numpy as np

from sstcast.climate.months import month_label
from sstcast.reports.words import capitalised
from sstcast.runs.origin import OBSERVED, SIMULATED, origin_of
from sstcast.runs.result import Result
from sstcast.verify.distribution import INTERVAL
from sstcast.verify.predictions import REFERENCE_WORDS, Predictions, left_out_in_words
from sstcast.verify.uncertainty import gap_p_value

WITH_BOUNDS = ("msss", "cor", "rpss")  # the scores whose intervals a verdict reads
PERSISTENCES = {"damped_persistence": "damped persistence", "persistence": "persistence"}


def verdict(run: Result, subject: str, predictions: Predictions, scores: Mapping[str, float]) -> str:
    """`scores` are those of the predictions, each with its `_low` and `_high`."""
    protocol = run.config["protocol"]["name"]
    msss = scores["msss"]
    time = predictions.time
    if scores["msss_low"] > 0:
        finding = "has skill" if protocol == "strict" else "appears to have skill"
    elif scores["msss_high"] < 0:
        finding = "is worse than climatology"
    else:
        finding = "shows no clear skill"
    opening = f"{capitalised(run.case.words.strip())}, {subject}" if run.case.labels else subject
    sentences = [
        f"{opening} {finding} under the {protocol} protocol{on_what(run)} "
        f"({len(time)} samples, {month_label(time[0])} to {month_label(time[-1])}).",
        f"Its squared error is {abs(msss):.0%} {'below' if msss >= 0 else 'above'} that of "
        f"{REFERENCE_WORDS[predictions.reference]}{', averaged over the places' if run.gridded else ''}: "
        f"msss {msss:z.2f}, with a 95% interval of {_interval(scores, 'msss')}.",
    ]
    if predictions.places_left_out:
        sentences.append(left_out_in_words(predictions.places_left_out, predictions.observed.shape[1]))
    sentences += against_persistence(predictions, scores, only_if_beaten=run.kind != "forecast")
    if scores["msss_low"] <= 0 < scores["cor_low"]:
        sentences.append(f"Its correlation is above zero: {scores['cor']:z.2f} ({_interval(scores, 'cor')}).")
    if np.isfinite(scores.get("rpss", np.nan)):
        sentences.append(
            f"Its probabilities have an RPSS of {scores['rpss']:z.2f} ({_interval(scores, 'rpss')}) against a third "
            f"each, and {scores['rpss_beyond_trend']:z.2f} beyond the trend; its {INTERVAL:.0%} intervals held "
            f"{scores['coverage']:.0%} of the outcomes."
        )
    return " ".join(sentences)


def on_what(run: Result) -> str:
    """To end a clause, as in ", on observations". Empty for a user's own files."""
    origin = origin_of(run.config, simulated=run.simulated)
    return {OBSERVED: ", on observations", SIMULATED: ", on the simulated ocean"}.get(origin, "")


def against_persistence(predictions: Predictions, scores: Mapping[str, float], *, only_if_beaten: bool) -> list[str]:
    """Of the better kind."""
    skill = {name: scores[f"{name}/msss"] for name in PERSISTENCES if name in predictions.references}
    if not skill:
        return []
    name = max(skill, key=skill.__getitem__)
    is_beaten = skill[name] > scores["msss"]
    if only_if_beaten and not is_beaten:
        return []
    p_value = gap_p_value(predictions, predictions.as_reference(name))
    significance = "p < 0.01" if p_value < 0.01 else f"p = {p_value:z.2f}"
    gap = f"msss {skill[name]:z.2f} ({significance} for the gap)"
    words = PERSISTENCES[name].capitalize()
    return [f"{words} beats it, with {gap}." if is_beaten else f"{words} has {gap}."]


def _interval(scores: Mapping[str, float], name: str) -> str:
    return f"{scores[f'{name}_low']:z.2f} to {scores[f'{name}_high']:z.2f}"
