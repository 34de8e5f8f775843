"""The report's one verdict, on forecasts whose skill is known."""

from types import SimpleNamespace

import numpy as np
import pytest

from sstcast.data.task import Case
from sstcast.reports.audit import Audit, AuditSection
from sstcast.reports.conclusion import conclusion
from sstcast.reports.ranking import rankings
from sstcast.reports.standing import comparisons
from sstcast.runs.result import Result
from sstcast.verify.predictions import REFERENCES, Predictions

YEARS = 40
OBSERVED, NOISE = np.linalg.qr(np.random.default_rng(1).normal(size=(YEARS, 2)))[0].T[..., None]
STRONG, MARGINAL, WEAK, NONE, WRONG = 0.9, 0.65, 0.3, 0.0, -0.8  # correlations; msss is the square of a positive one


def run_of(skills, name="run", protocol="strict", target="rain"):
    """From a correlation, or one for each case."""
    by_case = {}
    for case, r in (skills if isinstance(skills, dict) else {Case(): skills}).items():
        forecast, flat = max(abs(r), 0.1) * (r * OBSERVED + np.sqrt(1 - r * r) * NOISE), np.zeros((YEARS, 1))
        time = 12 * np.arange(1981, 1981 + YEARS)
        by_case[case] = Predictions(time, OBSERVED, forecast, flat, dict.fromkeys(REFERENCES, flat))
    manifest = {
        "heading": f"{target}: forecast, {protocol} protocol",
        "caveats": [],
        "task": {"cases": [case.labels for case in by_case], "gridded": False, "simulated": False},
        "config": {"protocol": {"name": protocol}, "data": {"_target_": "mine"}},
    }
    return Result(SimpleNamespace(id=name, manifest=manifest, by_case=by_case), name)


def null(as_good=(), usual=-0.1, surrogates=99):
    """[surrogate, 1, 1]: those that are `as_good` beat any run."""
    return np.where(np.isin(np.arange(surrogates), as_good), 0.99, usual)[:, None, None]


def said(*runs, nulls=()):
    audits = [Audit(run, None, values) for run, values in zip(runs, nulls, strict=False)]
    found = conclusion(comparisons(rankings(list(runs)), AuditSection(audits) if audits else None))
    return found.answer, " ".join(found.paragraphs)


@pytest.mark.parametrize(
    ("skill", "nulls", "answer", "reason"),
    [
        (STRONG, [], "has skill", "81% smaller: msss 0.81"),
        (WEAK, [], "shows no clear skill", "The interval holds zero"),
        (WRONG, [], "is worse than climatology", "larger"),
        (STRONG, [null()], "has skill", "p = 0.010 on 99 surrogates. The audit and the interval agree"),
        (
            WEAK,
            [null(range(30))],
            "shows no clear skill",
            "p = 0.310 on 99 surrogates. The audit and the interval agree",
        ),
        (STRONG, [null(range(9))], "did better than climatology, but that may be luck", "Skill needs both"),
        (WEAK, [null()], "probably has some skill, of uncertain size", "The two ask different things"),
        (NONE, [null()], "finds a real signal, but does not clearly beat climatology", "Prefer climatology"),
        (
            STRONG,
            [null(range(9), 0.7)],
            "has skill, but no more than the target's own memory gives",
            "the skill is real",
        ),
        (STRONG, [null(surrogates=9)], "has skill", "cannot decide: with 9 surrogates"),
    ],
)
def test_the_interval_and_the_audit_are_reconciled(skill, nulls, answer, reason):
    opening, text = said(run_of(skill), nulls=nulls)
    assert opening == f"run {answer}."
    assert reason in text


def test_a_narrow_winner_of_many_may_be_luck():
    others = [run_of(NONE, f"other{number}") for number in range(7)]
    assert said(run_of(MARGINAL))[0] == "run has skill."
    opening, text = said(run_of(MARGINAL), *others)
    assert opening == "The best of 8 runs, run, did better than climatology, but that may be luck."
    assert "widened to allow for trying 8 runs" in text
    assert said(run_of(STRONG), *others)[0] == "The best of 8 runs, run, has skill."


def test_a_link_that_an_outlook_would_show_is_told_from_a_sure_gain():
    opening, text = said(run_of(0.45))
    assert opening == "run shows no clear skill."
    assert "Yet the forecasts follow the outcomes by more than luck. That test, which outlooks go by" in text
    assert "more than luck" not in said(run_of(NONE))[1] + said(run_of(STRONG))[1]


def test_the_audit_allows_for_the_other_runs():
    opening, text = said(run_of(STRONG), run_of(NONE, "other"), nulls=[null([0, 1, 2]), null([3, 4, 5])])
    assert "may be luck" in opening
    assert "p = 0.070 on 99 surrogates, allowing for its being the best of 2" in text
    assert "alone the run would pass" in text


@pytest.mark.parametrize(
    ("skills", "answer"),
    [
        (
            {Case(lead=lead): STRONG if lead < 4 else NONE for lead in range(1, 6)},
            "has skill up to 3 months ahead, but",
        ),
        ({Case(lead=1): NONE, Case(lead=3): STRONG, Case(lead=6): STRONG}, "has skill 3 and 6 months ahead, but"),
        ({Case(lead=1): STRONG, Case(lead=6): STRONG}, "has skill at every lead tested, up to 6 months ahead."),
        ({Case("MAM"): NONE, Case("OND"): STRONG}, "has skill in OND, but"),
        ({Case("MAM"): NONE, Case("OND"): WEAK}, "shows no clear skill in any season."),
        (
            {Case("MAM", 1): STRONG, Case("MAM", 2): NONE, Case("OND", 1): STRONG, Case("OND", 2): STRONG},
            "has skill in MAM 1 month ahead and in OND up to 2 months ahead, but",
        ),
    ],
)
def test_many_cases_get_one_sentence(skills, answer):
    assert said(run_of(skills))[0].startswith(f"run {answer}")


def test_an_audit_can_shorten_the_reach_of_the_skill():
    run = run_of({Case(lead=lead): STRONG for lead in (1, 2, 3)})
    opening, text = said(run, nulls=[np.hstack([null(), null(), null(range(20))])])
    assert opening.startswith("run has skill up to 2 months ahead")
    assert "3 months ahead, the interval is above zero, but chance does as well too often" in text


def test_a_test_that_leaks_has_no_say_beside_one_that_does_not():
    opening, text = said(run_of(STRONG, "leaky", "paper"), run_of(NONE))
    assert opening == "run shows no clear skill."
    assert "leaky appears to have skill, in a test that leaks" in text
    assert said(run_of(STRONG, target="heat"), run_of(NONE))[0] == "The best run has skill in 1 of the 2 tests."
