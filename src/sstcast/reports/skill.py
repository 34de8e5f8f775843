"""A run's main scores by season and lead, as tables."""

from collections.abc import Mapping, Sequence

import pandas as pd

from sstcast.data.task import Case
from sstcast.runs.result import Result
from sstcast.verify.cases import score_table

MAIN_SCORES = ("msss", "cor", "rmse", "rpss", "coverage", "damped_persistence/msss", "n")
MOST_LEADS_LISTED = 8  # side by side in a terminal, or with a ranking for each


def skill_table(run: Result) -> pd.DataFrame:
    """A row for each case. Of many places, their means."""
    table = score_table(run.hindcasts)
    return table[[*run.case.labels, *(name for name in MAIN_SCORES if name in table)]]


def skill_by_case(metrics: Mapping[str, float], cases: Sequence[Case]) -> str:
    """As text, from the keys of metrics.json: a row for each season, and a column for each lead."""
    cells: dict[str, dict[str, str]] = {}
    for case in cases:
        msss, cor = (metrics[case.prefix + name] for name in ("msss", "cor"))
        cells.setdefault(f"lead {case.lead}" if case.lead else "", {})[case.season] = f"{msss:z.2f} ({cor:z.2f})"
    by = " and ".join(cases[0].labels)
    if len(cells) > MOST_LEADS_LISTED and not cases[0].season:
        return "\n".join([f"Skill by {by}: msss (cor)", *(f"{lead:8}{cell['']:>14}" for lead, cell in cells.items())])
    return f"Skill by {by}: msss (cor)\n{pd.DataFrame(cells).to_string(col_space=14)}"
