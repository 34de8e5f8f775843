"""What the intervals and the audit together show of the best of some comparable runs, at each season and lead."""

from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property

import numpy as np
import pandas as pd

from sstcast.audit.null_test import p_value
from sstcast.reports.audit import LEVEL, Audit, AuditSection
from sstcast.reports.ranking import Ranking
from sstcast.runs.result import Result
from sstcast.verify.uncertainty import intervals


class Standing(StrEnum):
    SKILL = "skill"
    MEMORY = "skill, from the target's own memory"  # targets that no predictor foretells are forecast as well
    LUCK = "may be luck"  # its interval is above zero, but not once chance has been allowed for
    SIGNAL = "a signal, but no clear gain"  # it passes the audit, and its interval holds zero
    NONE = "no clear skill"
    WORSE = "worse than climatology"


SKILFUL = (Standing.SKILL, Standing.MEMORY)


def standing_of(low: float, high: float, *, survives: bool, passes: bool | None, has_memory: bool) -> Standing:
    """From the ends of the interval of `msss`, whether it `survives` widening, and whether it `passes` any audit."""
    if high < 0:
        return Standing.WORSE
    if not low > 0:
        return Standing.SIGNAL if passes else Standing.NONE
    if not survives:
        return Standing.LUCK
    if passes is None or passes:
        return Standing.SKILL
    return Standing.MEMORY if has_memory else Standing.LUCK


@dataclass(frozen=True)
class Comparison:
    """Runs on one target, protocol and test."""

    rankings: list[Ranking]  # one for each case
    audits: list[Audit]  # one for each run, or none

    @cached_property
    def runs(self) -> list[Result]:
        """Whole, with the best over all the cases first."""
        return sorted((replace(run, chosen=None) for run in self.rankings[0].runs), key=lambda run: -run.msss)

    @property
    def best(self) -> Result:
        return self.runs[0]

    @property
    def surrogates(self) -> int:
        return len(self.audits[0].null) if self.audits else 0

    @property
    def audit_decides(self) -> bool:
        """With too few surrogates, no run could pass."""
        return 1 / (1 + self.surrogates) <= LEVEL

    @property
    def p(self) -> float:
        """The audit's, of the mean over the cases, as the best of the runs."""
        return float(p_value(self.best.msss, np.max([audit.overall_null for audit in self.audits], axis=0)))

    @cached_property
    def table(self) -> pd.DataFrame:
        """The best run's row of each ranking, with its `finding`; and any audit's `p` and `p_best_of`."""
        rows = []
        for number, ranking in enumerate(self.rankings):
            rank = [run.contents is self.best.contents for run in ranking.runs].index(True)
            rows.append(self._judged(ranking.runs[rank], ranking.table.iloc[rank].to_dict(), number))
        return pd.DataFrame(rows)

    def _judged(self, run: Result, row: dict, number: int) -> dict:
        passes, has_memory = None, False
        if self.audits:
            nulls = [audit.null_of_case(number) for audit in self.audits]
            own = nulls[[audit.run.contents is run.contents for audit in self.audits].index(True)]
            row |= {"p": float(p_value(run.msss, own)), "p_best_of": float(p_value(run.msss, np.max(nulls, axis=0)))}
            has_memory = bool(np.median(own) > 0)
            if self.audit_decides:
                # Of many cases, one that only the audit picks out counts if the whole run passes too.
                passes = row["p_best_of"] <= LEVEL and (row["msss_low"] > 0 or self.p <= LEVEL)
        # An audit has allowed for the choice of a run, but not for that of a case.
        survives = row["msss_low"] > 0 and ((passes and len(self.rankings) == 1) or self._survives(run))
        low, high = row["msss_low"], row["msss_high"]
        return row | {"finding": standing_of(low, high, survives=survives, passes=passes, has_memory=has_memory)}

    def _survives(self, run: Result) -> bool:
        """Whether its interval stays above zero when widened for having been picked from all the runs and cases.

        If R of m intervals lie above zero, those get the level 1 - 0.05 R / m (Benjamini and Yekutieli, 2005).
        """
        share = np.mean([ranking.table.msss_low > 0 for ranking in self.rankings])
        return bool(share == 1 or intervals(run.predictions, ["msss"], level=1 - LEVEL * float(share))["msss"][0] > 0)


def comparisons(rankings: list[Ranking], audit: AuditSection | None = None) -> list[Comparison]:
    sets: dict[tuple[str, str, str], list[Ranking]] = {}
    for ranking in rankings:
        sets.setdefault(ranking.runs[0].comparable, []).append(ranking)
    audits = {alike[0].run.comparable: alike for alike, _ in audit.sets} if audit else {}
    return [Comparison(of_set, audits.get(key, [])) for key, of_set in sets.items()]
