"""Comparable runs ranked, with intervals, tests and a verdict in plain words."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import pandas as pd

from sstcast.reports.verdict import verdict
from sstcast.runs.ranking import REFERENCES, comparable
from sstcast.runs.stored import StoredRun
from sstcast.verify.uncertainty import gap_p_value, interval_bounds

SHOWN = ("msss", "cor", "abs_cor", "cor_detrended", "rmse", "rmse_std", "mae", "pod", "false_alarm_ratio", "far")
PROBABILISTIC = ("rpss", "rpss_beyond_trend", "crpss", "crpss_beyond_trend", "crps", "coverage")


@dataclass(frozen=True)
class Ranking:
    runs: list[StoredRun]  # best first
    table: pd.DataFrame  # a row for each: every score with its `_low` and `_high`, and `p_gap_to_best`

    @classmethod
    def of(cls, runs: list[StoredRun]) -> Self:
        runs = sorted(runs, key=lambda run: -run.msss)
        rows = []
        for rank, run in enumerate(runs, 1):
            row = {"task": run.tags["task"], "tested": run.tags["tested"], "rank": rank, "run": run.label, "id": run.id}
            row |= ({"lead": run.lead} if run.lead else {}) | {"msss_reference": run.predictions.reference}
            row |= run.predictions.scores() | interval_bounds(run.predictions)
            rows.append(
                row | {"p_gap_to_best": gap_p_value(run.predictions, runs[0].predictions) if rank > 1 else None}
            )
        return cls(runs, pd.DataFrame(rows))

    @property
    def heading(self) -> str:
        return self.runs[0].tags["task"] + f", lead {self.runs[0].lead}" * bool(self.runs[0].lead)

    @cached_property
    def references(self) -> pd.DataFrame:
        """As rows like the table's, on the best run's samples."""
        best = self.runs[0].predictions
        own = {name: best.as_reference(name) for name in REFERENCES if name in best.references}
        return pd.DataFrame(
            {"rank": "", "run": name} | each.own_scores() | interval_bounds(each) for name, each in own.items()
        )

    def verdict(self) -> str:
        run, others = self.runs[0], len(self.runs) - 1
        subject = f"{'the' if run.lead else 'The'} best of {others + 1} runs, {run.label}," if others else run.label
        text = verdict(run, subject, run.predictions, self.table.iloc[0].to_dict())
        if others:
            worse = int((self.table.p_gap_to_best < 0.05).sum())
            text += f" Of the others, {worse} of {others} can be told from it (p < 0.05)."
            text += " The interval does not allow for its having been picked as the best."
        return " ".join([text, *run.manifest["caveats"]])

    def shown(self, scores: tuple[str, ...] = SHOWN, between: str = "\n") -> pd.DataFrame:
        """As text, each score with its interval; then the references."""
        table = pd.concat([self.table, self.references]) if "msss" in scores else self.table
        cells = {
            name: [
                f"{value:z.3f}{between}({low:z.2f}, {high:z.2f})" * bool(pd.notna(value))
                for value, low, high in table.reindex(columns=[name, f"{name}_low", f"{name}_high"]).to_numpy(float)
            ]
            for name in scores
            if name in table
        }
        gaps = ["" if pd.isna(p) else "<0.001" if p < 0.001 else f"{p:.3f}" for p in table.p_gap_to_best]
        return table[["rank", "run"]].assign(**cells, **({"p (gap)": gaps} if len(self.table) > 1 else {}))


def rankings(runs: list[StoredRun]) -> list[Ranking]:
    """One for each target, period, protocol and lead; those that cannot leak come first."""
    sets: dict[tuple[str, str, str], list[StoredRun]] = {}
    for run in sorted(runs, key=lambda run: run.config["protocol"]["name"] != "strict"):
        sets.setdefault(comparable(run.mlflow_run), []).append(run)
    by_lead = [zip(*(run.by_lead() for run in alike), strict=True) for alike in sets.values()]
    return [Ranking.of(list(alike)) for leads in by_lead for alike in leads]
