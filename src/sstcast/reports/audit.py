"""The audit's section of the report."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from sstcast.audit.leak_gap import MODES, SCREENING, SHORTCUTS
from sstcast.audit.null_test import FALSE_DISCOVERY_RATE, discoveries, p_value, p_values_of_the_best
from sstcast.plots.maps import significance_map
from sstcast.plots.page import Page
from sstcast.plots.probabilities import null_figure
from sstcast.runs.result import Result
from sstcast.runs.tables import table_by_place, write_csv
from sstcast.verify.labelled import placed
from sstcast.verify.scores import mean

LEVEL = 0.05
DRAWN = 12


@dataclass(frozen=True)
class Audit:
    run: Result
    leak_gap: pd.DataFrame
    null: np.ndarray  # [surrogate, case, target]

    @property
    def overall_null(self) -> np.ndarray:
        """[surrogate]: the mean over the cases and places, as the run's own `msss` is."""
        return np.nanmean(self.null, axis=2).mean(axis=1)

    def null_of_case(self, number: int) -> np.ndarray:
        """[surrogate]: the mean over the places."""
        return mean(self.null[:, number].T)

    def by_place(self, number: int) -> xr.Dataset:
        """Of one case: each place's `msss`, its `p`, and whether it is `significant` among them all."""
        msss = self.run.by_case()[number].predictions.column_msss()
        p_values = p_value(msss, self.null[:, number])
        found = {"msss": msss, "p": p_values, "significant": discoveries(p_values)}
        return xr.Dataset({name: placed(values, self.run.places) for name, values in found.items()})


class AuditSection:
    def __init__(self, audits: list[Audit]) -> None:
        sets: dict[tuple[str, str, str], list[Audit]] = {}
        for audit in sorted(audits, key=lambda audit: -audit.run.msss):
            sets.setdefault(audit.run.comparable, []).append(audit)
        self.sets = [(alike, _null_table(alike)) for alike in sets.values()]

    def leaks_in_words(self) -> list[str]:
        """Of each set's best run."""
        return [_leaks_in_words(alike[0]) for alike, _ in self.sets]

    def write(self, page: Page, folder: Path) -> None:
        gaps, places = [], []
        for alike, table in self.sets:
            heading = alike[0].run.heading
            page.heading(f"Audit: {heading}" if len(self.sets) > 1 else "Audit")
            page.heading("Could chance have done as well?", 3)
            page.scores(table[["run", "msss", "null_95", "p", "p_best_of"]].round(3))
            page.text(
                f"The whole pipeline was fitted again on {len(alike[0].null)} surrogate targets, which keep the real "
                "one's values, cycle, trend and spectrum, with random phases. p is (1 + k) / (1 + N), where k of N did "
                "as well. Scores are means over any places, seasons and leads.",
                "note",
            )
            nulls = {audit.run.label: (audit.run.msss, audit.overall_null) for audit in alike[:DRAWN]}
            page.figure(
                null_figure(nulls), "audit-null", f"{heading}\nThe null test", "Skill lies to the right of chance."
            )
            places += [_places(page, audit) for audit in alike[:DRAWN] if audit.run.gridded]
            page.heading("What would leaks add?", 3)
            page.text(_leaks_in_words(alike[0]))
            of_set = [audit.leak_gap.assign(run=audit.run.label, id=audit.run.id) for audit in alike]
            gaps += of_set
            shown = pd.concat(of_set)
            shown = shown[["preparation", "run", "msss", "msss_gap", "cor", "cor_gap"]]
            page.scores(shown.round(3).replace(-0.0, 0.0), labels=2)
            page.text("Each shortcut is taken alone, and paper takes the first four. Gaps are to strict.", "note")
        simulated = all(audit.run.simulated for alike, _ in self.sets for audit in alike)
        tables = {"null_test": [table for _, table in self.sets], "leak_gap": gaps, "null_test_places": places}
        for name, parts in tables.items():
            if parts:
                write_csv(pd.concat(parts), folder / f"{name}.csv", simulated=simulated)


def _null_table(alike: list[Audit]) -> pd.DataFrame:
    skill = np.array([audit.run.msss for audit in alike])
    null = np.column_stack([audit.overall_null for audit in alike])
    table = pd.DataFrame(
        {
            "task": alike[0].run.heading,
            "surrogates": len(null),
            "run": [audit.run.label for audit in alike],
            "id": [audit.run.id for audit in alike],
            "msss": skill,
            "null_95": np.quantile(null, 1 - LEVEL, axis=0),
            "p": p_value(skill, null),
            "p_best_of": p_values_of_the_best(skill, null),
        }
    )
    for number, case in enumerate(alike[0].run.cases):
        if case.labels:
            column = "p_" + case.prefix.strip("/").replace("/", "_")
            table[column] = [float(p_value(each.run.of_case(case).msss, each.null_of_case(number))) for each in alike]
    return table


def _leaks_in_words(best: Audit) -> str:
    gap = best.leak_gap.set_index("preparation")
    step = gap.msss_gap[list(SHORTCUTS)].abs().idxmax()
    text = (
        f"Under the paper protocol, the msss of {best.run.label} moves by {gap.msss_gap['paper']:+.2f} and its "
        "correlation by "
        f"{gap.cor_gap['paper']:+.2f}; the step that moves msss most is {step} ({gap.msss_gap[step]:+.2f}). "
        f"Screening predictors on all years would move them by {gap.msss_gap[SCREENING]:+.2f} and "
        f"{gap.cor_gap[SCREENING]:+.2f}."
    )
    if MODES in gap.index:
        text += (
            f" Choosing the numbers of modes on the years that are scored, as CPT does, would move them by "
            f"{gap.msss_gap[MODES]:+.2f} and {gap.cor_gap[MODES]:+.2f}."
        )
    return text


def _places(page: Page, audit: Audit) -> pd.DataFrame:
    tables = []
    for number, run in enumerate(audit.run.by_case()):
        assert run.places is not None
        maps = audit.by_place(number)
        table = table_by_place(maps, run.places).astype({"significant": bool})
        labels = {"lead": None} | run.case.labels
        tables.append(table.assign(run=run.label, **labels))
        title = f"{run.label}{run.case.words}: {table.significant.sum()} of {len(table)} places beat chance"
        figure = significance_map(maps.msss, maps.significant == 1, simulated=run.simulated)
        caption = f"Marked places are significant at a false discovery rate of {FALSE_DISCOVERY_RATE:.0%}."
        page.figure(figure, f"audit-{run.label}", title, caption)
    return pd.concat(tables)
