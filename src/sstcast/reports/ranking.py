"""Comparable runs ranked, with intervals, tests and a verdict in plain words."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import pandas as pd

from sstcast.runs.ranking import comparable
from sstcast.runs.stored import StoredRun
from sstcast.verify.distribution import INTERVAL
from sstcast.verify.predictions import Predictions
from sstcast.verify.uncertainty import gap_p_value, intervals

SHOWN = ("msss", "cor", "abs_cor", "cor_detrended", "rmse", "rmse_std", "mae", "pod", "far")
PROBABILISTIC = ("rpss", "rpss_equal_odds", "crpss", "crps", "coverage")
REFERENCES = ("damped_persistence", "persistence", "climatology")


@dataclass(frozen=True)
class Ranking:
    runs: list[StoredRun]  # best first
    table: pd.DataFrame  # a row for each: every score with its `_low` and `_high`, and `p_gap_to_best`

    @classmethod
    def of(cls, runs: list[StoredRun]) -> Self:
        runs = sorted(runs, key=lambda run: -run.score("msss"))
        rows = []
        for rank, run in enumerate(runs, 1):
            row = {"task": run.tags["task"], "tested": run.tags["tested"], "rank": rank, "run": run.label, "id": run.id}
            row |= ({"lead": run.lead} if run.lead else {}) | run.predictions.scores() | _bounds(run.predictions)
            rows.append(
                row | {"p_gap_to_best": gap_p_value(run.predictions, runs[0].predictions) if rank > 1 else None}
            )
        return cls(runs, pd.DataFrame(rows))

    @property
    def heading(self) -> str:
        return self.runs[0].tags["task"] + f", lead {self.runs[0].lead}" * bool(self.runs[0].lead)

    @cached_property
    def references(self) -> pd.DataFrame:
        """As rows like the table's, on the best run's samples and against its baseline."""
        best = self.runs[0].predictions
        own = {name: best.as_reference(name) for name in REFERENCES if name in best.references}
        return pd.DataFrame({"rank": "", "run": name} | each.own_scores() | _bounds(each) for name, each in own.items())

    def verdict(self) -> str:
        best, run, others = self.table.iloc[0], self.runs[0], len(self.runs) - 1
        protocol = run.config["protocol"]["name"]
        if best.msss_low > 0:
            finding = "has skill" if protocol == "strict" else "appears to have skill"
        else:
            finding = "is worse than climatology" if best.msss_high < 0 else "shows no clear skill"
        subject = f"The best of {others + 1} runs, {best.run}," if others else best.run
        subject = (
            f"At lead {run.lead}, {subject[0].lower() if others else subject[0]}{subject[1:]}" if run.lead else subject
        )
        origin = "the simulated ocean" if run.simulated else "observations"
        text = (
            f"{subject} {finding} under the {protocol} protocol, on {origin} ({best.tested}). Its squared error is "
            f"{abs(best.msss):.0%} {'below' if best.msss >= 0 else 'above'} that of climatology"
            f"{', averaged over the places' if run.gridded else ''}: msss {best.msss:.2f}, with a 95% interval of "
            f"{best.msss_low:.2f} to {best.msss_high:.2f}."
        )
        if best.msss_low <= 0 < best.cor_low:
            text += f" Its correlation is above zero: {best.cor:.2f} ({best.cor_low:.2f} to {best.cor_high:.2f})."
        if "damped_persistence/msss" in best and run.tags["kind"] == "forecast":
            p = gap_p_value(run.predictions, run.predictions.as_reference("damped_persistence"))
            text += f" Damped persistence has {best['damped_persistence/msss']:.2f} (p = {p:.2f} for the gap)."
        if pd.notna(best.get("rpss")):
            text += (
                f" Its probabilities have an RPSS of {best.rpss:.2f} ({best.rpss_low:.2f} to {best.rpss_high:.2f}), "
                f"and its {INTERVAL:.0%} intervals held {best.coverage:.0%} of the observations."
            )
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
                f"{value:.3f}{between}({low:.2f}, {high:.2f})" * bool(pd.notna(value))
                for value, low, high in table[[name, f"{name}_low", f"{name}_high"]].to_numpy()
            ]
            for name in scores
            if name in table
        }
        gaps = ["" if pd.isna(p) else "<0.001" if p < 0.001 else f"{p:.3f}" for p in table.p_gap_to_best]
        return table[["rank", "run"]].assign(**cells, **({"p (gap)": gaps} if len(self.table) > 1 else {}))


def _bounds(predictions: Predictions) -> dict[str, float]:
    return {
        f"{name}_{end}": bound
        for name, pair in intervals(predictions).items()
        for end, bound in zip(("low", "high"), pair, strict=True)
    }


def rankings(runs: list[StoredRun]) -> list[Ranking]:
    """One for each target, period, protocol and lead; those that cannot leak come first."""
    sets: dict[tuple[str, str, str], list[StoredRun]] = {}
    for run in sorted(runs, key=lambda run: run.config["protocol"]["name"] != "strict"):
        sets.setdefault(comparable(run.mlflow_run), []).append(run)
    by_lead = [zip(*(run.by_lead() for run in alike), strict=True) for alike in sets.values()]
    return [Ranking.of(list(alike)) for leads in by_lead for alike in leads]
