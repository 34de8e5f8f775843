"""Comparable runs ranked, with intervals, tests and a verdict in plain words."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import pandas as pd

from sstcast.reports.words import decimals_for
from sstcast.runs.result import Result
from sstcast.verify.predictions import REFERENCES
from sstcast.verify.uncertainty import gap_p_value, interval_bounds

IN_UNITS = ("rmse", "mae", "crps")


@dataclass(frozen=True)
class Ranking:
    runs: list[Result]  # best first
    table: pd.DataFrame  # a row for each: every score with its `_low` and `_high`, and `p_gap_to_best`

    @classmethod
    def of(cls, runs: list[Result], with_bounds: Collection[str] | None = None) -> Self:
        """`with_bounds` names the scores that need an interval, if not all do."""
        runs = sorted(runs, key=lambda run: -run.msss)
        rows = []
        for rank, run in enumerate(runs, 1):
            row = {"task": run.heading, "tested": run.tested, "rank": rank, "run": run.label, "id": run.id}
            row |= run.case.labels | {"msss_reference": run.predictions.reference}
            row |= run.predictions.scores() | interval_bounds(run.predictions, with_bounds)
            p_gap = gap_p_value(run.predictions, runs[0].predictions) if rank > 1 else None
            rows.append(row | {"p_gap_to_best": p_gap})
        return cls(runs, pd.DataFrame(rows))

    @property
    def heading(self) -> str:
        best = self.runs[0]
        of_case = [f"{name} {label}" for name, label in best.case.labels.items()]
        return ", ".join([best.heading, *of_case])

    @cached_property
    def references(self) -> pd.DataFrame:
        """As rows like the table's, on the best run's samples."""
        best = self.runs[0].predictions
        references = {name: best.as_reference(name) for name in reversed(REFERENCES) if name in best.references}
        return pd.DataFrame(
            {"rank": "", "run": name} | found.own_scores() | interval_bounds(found)
            for name, found in references.items()
        )

    def shown(self, scores: tuple[str, ...], between: str = "\n") -> pd.DataFrame:
        """As text, each score with its interval; then the references."""
        has_references = scores[0] in self.references
        table = pd.concat([self.table, self.references], ignore_index=True) if has_references else self.table
        shown = table[["rank", "run"]].join(with_intervals(table, scores, between))
        if len(self.table) > 1:
            shown["p (gap)"] = [_p_value_text(p_value) for p_value in table.p_gap_to_best]
        return shown


def with_intervals(table: pd.DataFrame, scores: tuple[str, ...], between: str) -> pd.DataFrame:
    """Those of the scores that it has, as text."""
    shown = pd.DataFrame(index=table.index)
    for name in scores:
        if name in table:
            rows = table.reindex(columns=[name, f"{name}_low", f"{name}_high"]).to_numpy(float)
            of_value, of_bounds = [decimals_for(rows[:, 0])] * 2 if name in IN_UNITS else (3, 2)
            shown[name] = [
                "" if pd.isna(value) else f"{value:z.{of_value}f}{between}({low:z.{of_bounds}f}, {high:z.{of_bounds}f})"
                for value, low, high in rows
            ]
    return shown


def _p_value_text(p_value: float) -> str:
    if pd.isna(p_value):
        return ""
    return "<0.001" if p_value < 0.001 else f"{p_value:.3f}"


def rankings(runs: list[Result]) -> list[Ranking]:
    """One for each target, period, protocol and case; those that cannot leak come first."""
    sets: dict[tuple[str, str, str], list[Result]] = {}
    for run in sorted(runs, key=lambda run: run.config["protocol"]["name"] != "strict"):
        sets.setdefault(run.comparable, []).append(run)
    found = []
    for alike in sets.values():
        for of_case in zip(*(run.by_case() for run in alike), strict=True):
            found.append(Ranking.of(list(of_case)))
    return found
