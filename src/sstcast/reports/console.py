"""Runs as one ranked table of text."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from math import ceil, nan
from typing import Any

from sstcast.data.task import Case
from sstcast.reports.skill import MOST_LEADS_LISTED, skill_by_case
from sstcast.runs.finding import TrackedRun, labels
from sstcast.runs.store import Store
from sstcast.upgrade import without_observations
from sstcast.verify.predictions import REFERENCE_WORDS, REFERENCES, left_out_in_words

SCORES = (
    "msss", "cor", "abs_cor", "cor_detrended", "rmse", "rmse_std",
    "pod", "false_alarm_ratio", "far", "rpss", "rpss_beyond_trend",
)  # fmt: skip
Run = Any  # MLflow's


def ranked_table(store: Store, runs: Sequence[Run]) -> str:
    """Best `msss` first, within each set of comparable runs."""
    sections = defaultdict(list)
    metrics = {}  # by id
    for run in runs:
        if run.info.status == "FINISHED":
            sections[_heading(run), run.data.tags["tested"], run.data.tags["tested_hash"]].append(run)
            metrics[run.info.run_id] = TrackedRun(store, run).stored_scores()
    names = labels(runs)
    shown = [name for name in SCORES if any(name in of_run for of_run in metrics.values())]
    width = max(map(len, [*names.values(), *REFERENCES]))

    def row(label: str, run: Run, prefix: str) -> str:
        scores = (f"{metrics[run.info.run_id].get(prefix + name, nan):z{max(len(name), 6)}.3f}" for name in shown)
        return f"{label:{width}}  " + "  ".join(scores).replace("nan", "   ")

    lines = [f"rank  {'run':{width}}" + "".join(f"  {name:>6}" for name in shown) + "  id"] if sections else []
    for (heading, tested, _), members in sections.items():
        lines += ["", heading, f"Tested on {tested}"]
        members.sort(key=lambda run: -metrics[run.info.run_id]["msss"])
        cases = _cases(members[0])
        # Many seasons or leads would be too long to list, so their means are ranked.
        listed = [Case()] if cases[0].season or len(cases) > MOST_LEADS_LISTED else cases
        if len(listed) < len(cases) and not cases[0].season:
            lines.append("Means over the leads")
        for case in listed:
            if case.lead:
                lines.append(f"Lead {case.lead}")
            ranked = sorted(members, key=lambda run: -metrics[run.info.run_id][f"{case.prefix}msss"])
            for rank, run in enumerate(ranked, 1):
                lines.append(f"{rank:4}  {row(names[run.info.run_id], run, case.prefix)}  {run.info.run_id}")
            lines += [f"      {row(name, members[0], f'{case.prefix}{name}/')}".rstrip() for name in REFERENCES[::-1]]
        lines += _meanings(members, names, metrics[members[0].info.run_id])
        if len(cases) > 1:
            for run in members:
                lines += ["", names[run.info.run_id], skill_by_case(metrics[run.info.run_id], cases)]
    notes = dict.fromkeys(line for run in runs for line in run.data.tags["caveats"].splitlines())
    unfinished = [
        f"{run.info.status}: {names[run.info.run_id]} {run.data.tags.get('error', '')}"
        for run in runs
        if run.info.status != "FINISHED"
    ]
    return "\n".join([*lines, "", *(notes if sections else []), *unfinished])


def _heading(run: Run) -> str:
    """As today's release words it, since a resumed command may hold runs of an earlier one."""
    paths = [value for key, value in run.data.params.items() if key.startswith("data.") and key.endswith(".path")]
    return without_observations(run.data.tags["task"]) if set(paths) - {"null"} else run.data.tags["task"]


def _meanings(runs: Sequence[Run], names: dict[str, str], metrics: Mapping[str, float]) -> list[str]:
    """What the scores of comparable runs are against, and which places they leave out."""
    by_reference = defaultdict(list)
    for run in runs:
        by_reference[run.data.tags["msss_reference"]].append(names[run.info.run_id])
    lines = []
    for reference, named in by_reference.items():
        subject = f"msss of {', '.join(named)}" if len(by_reference) > 1 else "msss"
        lines.append(f"{subject} is against {REFERENCE_WORDS[reference]} of the training years, the harder to beat.")
    if "rpss" in metrics:
        lines.append("rpss is against a third each, and rpss_beyond_trend against the baseline's own chances.")
    if left_out := ceil(metrics.get("places_left_out", 0)):
        lines.append(left_out_in_words(left_out, round(metrics["places"] + metrics["places_left_out"])))
    return lines


def _cases(run: Run) -> list[Case]:
    pairs = [word.split(":") for word in run.data.tags.get("cases", ":0").split()]
    return [Case(season, int(lead)) for season, lead in pairs]
