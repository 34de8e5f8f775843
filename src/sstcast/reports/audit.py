"""The audit's section of the report."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from sstcast.audit.leak_gap import SCREENING, SHORTCUTS
from sstcast.audit.null_test import FALSE_DISCOVERY_RATE, discoveries, p_value, p_values_of_the_best
from sstcast.plots.maps import significance_map
from sstcast.plots.page import Page
from sstcast.plots.probabilities import null_figure
from sstcast.runs.ranking import comparable
from sstcast.runs.stored import StoredRun
from sstcast.runs.tables import write_csv
from sstcast.verify.scores import mean

LEVEL = 0.05
DRAWN = 12


@dataclass(frozen=True)
class Audit:
    run: StoredRun
    leak_gap: pd.DataFrame
    null: np.ndarray  # [surrogate, lead, target]


class AuditSection:
    def __init__(self, audits: list[Audit]) -> None:
        sets: dict[tuple[str, str, str], list[Audit]] = {}
        for audit in sorted(audits, key=lambda audit: -audit.run.msss):
            sets.setdefault(comparable(audit.run.mlflow_run), []).append(audit)
        self.sets = [(alike, _null_table(alike)) for alike in sets.values()]

    def verdicts(self) -> list[str]:
        return [_verdict(alike[0], table) for alike, table in self.sets]

    def write(self, page: Page, folder: Path) -> None:
        gaps, places = [], []
        for (alike, table), verdict in zip(self.sets, self.verdicts(), strict=True):
            heading = alike[0].run.tags["task"]
            page.heading(f"Audit: {heading}")
            page.text(verdict, "verdict")
            page.heading("Could chance have done as well?", 3)
            page.table(table.drop(columns=["task", "id"]).round(3))
            page.text(
                "The whole pipeline was fitted again on surrogate targets, which keep the real one's values, cycle, "
                "trend and spectrum, with random phases. p is (1 + k) / (1 + N), where k of N did as well. p_best_of "
                "sets the run against the best of all these runs on each surrogate.",
                "note",
            )
            nulls = {each.run.label: (each.run.msss, _overall(each.null)) for each in alike[:DRAWN]}
            page.figure(
                null_figure(nulls), "audit-null", f"{heading}\nThe null test", "Skill lies to the right of chance."
            )
            places += [_places(page, each) for each in alike[:DRAWN] if each.run.gridded]
            page.heading("What would leaks add?", 3)
            gaps += [each.leak_gap.assign(run=each.run.label, id=each.run.id) for each in alike]
            shown = pd.concat(gaps[-len(alike) :])
            page.table(shown[["preparation", "run", "msss", "msss_gap", "cor", "cor_gap"]].round(3).replace(-0.0, 0.0))
            page.text("Each shortcut is taken alone, and paper takes the first four. Gaps are to strict.", "note")
        simulated = all(each.run.simulated for alike, _ in self.sets for each in alike)
        tables = {"null_test": [table for _, table in self.sets], "leak_gap": gaps, "null_test_places": places}
        for name, parts in tables.items():
            if parts:
                write_csv(pd.concat(parts), folder / f"{name}.csv", simulated=simulated)


def _overall(null: np.ndarray) -> np.ndarray:
    return np.nanmean(null, axis=2).mean(axis=1)


def _null_table(alike: list[Audit]) -> pd.DataFrame:
    skill = np.array([each.run.msss for each in alike])
    null = np.column_stack([_overall(each.null) for each in alike])
    table = pd.DataFrame(
        {
            "task": alike[0].run.tags["task"],
            "surrogates": len(null),
            "run": [each.run.label for each in alike],
            "id": [each.run.id for each in alike],
            "msss": skill,
            "null_95": np.quantile(null, 1 - LEVEL, axis=0),
            "p": p_value(skill, null),
            "p_best_of": p_values_of_the_best(skill, null),
        }
    )
    for number, lead in enumerate(alike[0].run.leads):
        own = [(each.run.by_lead()[number].msss, mean(each.null[:, number].T)) for each in alike]
        table[f"p_lead_{lead}"] = [float(p_value(*pair)) for pair in own]
    return table


def _verdict(best: Audit, table: pd.DataFrame) -> str:
    row, gap = table.iloc[0], best.leak_gap.set_index("preparation")
    finding = "does better than chance" if row.p_best_of <= LEVEL else "cannot be told from chance"
    picked = f", allowing for its being the best of {len(table)}" * (len(table) > 1)
    text = f"{row.run} {finding}: p = {row.p_best_of:.3f} on {row.surrogates} surrogates{picked}."
    if row.p_best_of <= LEVEL and row.msss <= 0:
        text += " Yet it does not beat climatology."
    if best.run.leads and not best.run.gridded:
        text += " Surrogates are as persistent as the target, so this tests for skill beyond its own past."
    step = gap.msss_gap[list(SHORTCUTS.values())].abs().idxmax()
    return (
        f"{text} Under paper its msss moves by {gap.msss_gap['paper']:+.2f} and its correlation by "
        f"{gap.cor_gap['paper']:+.2f}; the step that moves msss most is {step} ({gap.msss_gap[step]:+.2f}). "
        f"Screening predictors on all years would move them by {gap.msss_gap[SCREENING]:+.2f} and "
        f"{gap.cor_gap[SCREENING]:+.2f}."
    )


def _places(page: Page, audit: Audit) -> pd.DataFrame:
    tables = []
    for number, run in enumerate(audit.run.by_lead()):
        skill, null = run.maps.msss.stack(place=run.maps.msss.dims), audit.null[:, number]
        own = skill[run.places.ravel()]
        p_values = p_value(own.values, null)
        found = discoveries(p_values)
        tables.append(own.to_series().reset_index().assign(p=p_values, significant=found, run=run.label, lead=run.lead))
        marked = np.zeros(run.places.shape, bool)
        marked[run.places] = found
        title = (
            f"{run.label}{f' at lead {run.lead}' * bool(run.lead)}: {found.sum()} of {len(found)} places beat chance"
        )
        figure = significance_map(run.maps.msss, run.maps.msss.copy(data=marked), simulated=run.simulated)
        caption = f"Marked places are significant at a false discovery rate of {FALSE_DISCOVERY_RATE:.0%}."
        page.figure(figure, f"audit-{run.label}", title, caption)
    return pd.concat(tables)
