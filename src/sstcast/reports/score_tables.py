"""The report's tables of scores, each with its definitions."""

import pandas as pd

from sstcast.audit.luck import has_skill
from sstcast.climate.months import month_label
from sstcast.plots.page import Page
from sstcast.reports.ranking import IN_UNITS, Ranking, with_intervals
from sstcast.reports.standing import Comparison
from sstcast.reports.words import decimals_for
from sstcast.runs.result import Result
from sstcast.verify.predictions import REFERENCE_WORDS

ERRORS = ("msss", "cor", "abs_cor", "cor_detrended", "rmse", "mae")
EVENTS = ("rmse_std", "pod", "false_alarm_ratio", "far")
PROBABILISTIC = ("rpss", "rpss_beyond_trend", "crpss", "crpss_beyond_trend", "crps", "coverage")
BY_CASE = ("msss", "cor", "rmse", "rpss")
BY_STATION = ("msss", "rpss", "cor", "spearman", "rmse")
MOST_STATIONS = 200


def case_table(comparison: Comparison, between: str = "\n") -> pd.DataFrame:
    """As text: the best run's finding and main scores, with a row for each season and lead."""
    table = comparison.table
    shown = table[[*comparison.best.case.labels, "finding"]].astype(str).join(with_intervals(table, BY_CASE, between))
    for name in ("damped_persistence/msss", "p_best_of" if len(comparison.runs) > 1 else "p"):
        if name in table:
            shown[name] = table[name].map("{:z.3f}".format)
    return shown


def write_case_table(page: Page, comparison: Comparison) -> None:
    best = comparison.best
    page.heading(f"Skill by {' and '.join(best.case.labels)}", 3)
    lead = " A lead is the months from the last one read to the target." if best.case.lead else ""
    page.text(f"Of {best.label}. In brackets, 95% intervals.{lead}")
    page.scores(case_table(comparison), labels=len(best.case.labels))


def write_station_table(page: Page, run: Result) -> None:
    """A map has no room for long names, or for all of many. The best come first."""
    if run.places is None or run.places.grid is not None:
        return
    scores = pd.DataFrame(run.predictions.all_scores_by_place)
    table = pd.DataFrame({"station": run.places.labels()["station"]})
    for name in BY_STATION:
        if name in scores:
            decimals = decimals_for(scores[name]) if name in IN_UNITS else 2
            table[name] = ["" if pd.isna(score) else f"{score:z.{decimals}f}" for score in scores[name]]
    table["beyond luck"] = pd.Series(has_skill(run.predictions)).map({True: "yes", False: "no"})
    rest = f"; skill.csv has the other {len(table) - MOST_STATIONS:,}" if len(table) > MOST_STATIONS else ""
    page.heading("Station by station", 3)
    page.text(f"Of {run.label}, with the best first{rest}.", "note")
    page.scores(table.loc[scores.msss.sort_values(ascending=False).index[:MOST_STATIONS]])


def write_scores(page: Page, ranking: Ranking) -> None:
    first = ranking.runs[0]
    time, units = first.predictions.time, first.stated_units or "the target's units"
    page.text(
        f"Tested on {len(time)} samples, {month_label(time[0])} to {month_label(time[-1])}. In brackets, 95% "
        f"block-bootstrap intervals. Errors are in {units}. Skill is against "
        f"{REFERENCE_WORDS[first.predictions.reference]}: of the rows climatology and trend, the harder to beat."
        + (" Scores are means over the places." if first.gridded else "")
        + " The rows without a rank need no model: climatology is the training years' mean, trend adds their trend, "
        "and persistence carries the latest anomaly forward, whole or damped.",
        "note",
    )
    page.scores(ranking.shown(ERRORS), labels=2)
    page.scores(ranking.shown(EVENTS).drop(columns="p (gap)", errors="ignore"), labels=2)
    if "rpss" in ranking.table:
        groc = [
            "" if pd.isna(ours) else f"{ours:.3f}\n(baseline {theirs:.3f})"
            for ours, theirs in ranking.table[["groc", "baseline/groc"]].to_numpy()
        ]
        page.scores(ranking.shown(PROBABILISTIC).assign(groc=groc).drop(columns="p (gap)", errors="ignore"), labels=2)
