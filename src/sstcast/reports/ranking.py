"""Comparable runs ranked, with intervals, tests and a verdict in plain words."""

from dataclasses import dataclass
from typing import Self

import pandas as pd

from sstcast.runs.ranking import comparable
from sstcast.runs.stored import StoredRun
from sstcast.verify.uncertainty import gap_p_value, intervals

SHOWN = ("msss", "cor", "abs_cor", "cor_detrended", "rmse", "rmse_std", "mae", "pod", "far")


@dataclass(frozen=True)
class Ranking:
    runs: list[StoredRun]  # best first
    table: pd.DataFrame  # a row for each: every score with its `_low` and `_high`, and `p_gap_to_best`

    @classmethod
    def of(cls, runs: list[StoredRun]) -> Self:
        runs = sorted(runs, key=lambda run: -run.mlflow_run.data.metrics["msss"])
        rows = []
        for rank, run in enumerate(runs, 1):
            row = {"task": run.tags["task"], "tested": run.tags["tested"], "rank": rank, "run": run.label, "id": run.id}
            row |= run.predictions.scores()
            for name, (low, high) in intervals(run.predictions).items():
                row |= {f"{name}_low": low, f"{name}_high": high}
            rows.append(
                row | {"p_gap_to_best": gap_p_value(run.predictions, runs[0].predictions) if rank > 1 else None}
            )
        return cls(runs, pd.DataFrame(rows))

    @property
    def heading(self) -> str:
        return self.runs[0].tags["task"]

    def verdict(self) -> str:
        best, run, others = self.table.iloc[0], self.runs[0], len(self.runs) - 1
        protocol = run.config["protocol"]["name"]
        if best.msss_low > 0:
            finding = "has skill" if protocol == "strict" else "appears to have skill"
        else:
            finding = "is worse than climatology" if best.msss_high < 0 else "shows no clear skill"
        subject = f"The best of {others + 1} runs, {best.run}," if others else best.run
        origin = "the simulated ocean" if run.simulated else "observations"
        text = (
            f"{subject} {finding} under the {protocol} protocol, on {origin} ({best.tested}). Its squared error is "
            f"{abs(best.msss):.0%} {'below' if best.msss >= 0 else 'above'} that of climatology"
            f"{', averaged over the cells' if run.gridded else ''}: msss {best.msss:.2f}, with a 95% interval of "
            f"{best.msss_low:.2f} to {best.msss_high:.2f}."
        )
        if best.msss_low <= 0 < best.cor_low:
            text += f" Its correlation is above zero: {best.cor:.2f} ({best.cor_low:.2f} to {best.cor_high:.2f})."
        if others:
            worse = int((self.table.p_gap_to_best < 0.05).sum())
            text += f" Of the others, {worse} of {others} can be told from it (p < 0.05)."
            text += " The interval does not allow for its having been picked as the best."
        return " ".join([text, *run.manifest["caveats"]])

    def shown(self, scores: tuple[str, ...] = SHOWN, between: str = "\n") -> pd.DataFrame:
        """As text, each score with its interval."""
        table = self.table
        cells = {
            name: [
                f"{value:.3f}{between}({low:.2f}, {high:.2f})"
                for value, low, high in table[[name, f"{name}_low", f"{name}_high"]].to_numpy()
            ]
            for name in scores
            if name in table
        }
        gaps = ["" if pd.isna(p) else "<0.001" if p < 0.001 else f"{p:.3f}" for p in table.p_gap_to_best]
        return table[["rank", "run"]].assign(**cells, **({"p (gap)": gaps} if len(table) > 1 else {}))


def rankings(runs: list[StoredRun]) -> list[Ranking]:
    """One for each target, period and protocol; those that cannot leak come first."""
    sets: dict[tuple[str, str, str], list[StoredRun]] = {}
    for run in sorted(runs, key=lambda run: run.config["protocol"]["name"] != "strict"):
        sets.setdefault(comparable(run.mlflow_run), []).append(run)
    return [Ranking.of(alike) for alike in sets.values()]
