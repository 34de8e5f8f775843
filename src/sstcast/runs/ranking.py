"""Runs as one ranked table of text."""

from collections import defaultdict
from collections.abc import Sequence
from math import nan

from mlflow.entities import Run

SCORES = ("msss", "cor", "abs_cor", "cor_detrended", "rmse", "rmse_std", "pod", "far")


def ranked_table(runs: Sequence[Run]) -> str:
    """Best `msss` first, within each set of comparable runs."""
    sections = defaultdict(list)
    for run in runs:
        if run.info.status == "FINISHED":
            sections[comparable(run)].append(run)
    names = labels(runs)
    shown = [name for name in SCORES if any(name in run.data.metrics for run in runs)]
    width = max(map(len, names.values()), default=0)
    lines = [f"rank  {'run':{width}}" + "".join(f"  {name:>6}" for name in shown) + "  id"] if sections else []
    for (heading, tested, _), members in sections.items():
        lines += ["", heading, f"Tested on {tested}"]
        for rank, run in enumerate(sorted(members, key=lambda run: -run.data.metrics["msss"]), 1):
            scores = "".join(f"  {run.data.metrics.get(name, nan):{max(len(name), 6)}.3f}" for name in shown)
            lines.append(f"{rank:4}  {names[run.info.run_id]:{width}}{scores.replace('nan', '   ')}  {run.info.run_id}")
    notes = dict.fromkeys(line for run in runs for line in run.data.tags["caveats"].splitlines())
    unfinished = [
        f"{run.info.status}: {names[run.info.run_id]} {run.data.tags.get('error', '')}"
        for run in runs
        if run.info.status != "FINISHED"
    ]
    meaning = "msss above 0 beats the better of the flat and the trended climatology of the training years."
    return "\n".join([*lines, "", *([meaning, *notes] if sections else []), *unfinished])


def comparable(run: Run) -> tuple[str, str, str]:
    """Equal for runs on the same target, protocol and test samples. Only those are ranked together."""
    return run.data.tags["task"], run.data.tags["tested"], run.data.tags["tested_hash"]


def labels(runs: Sequence[Run]) -> dict[str, str]:
    """Each run's name, with the settings that tell it from others of that name."""
    namesakes = defaultdict(list)
    for run in runs:
        namesakes[run.info.run_name].append(run)
    result = {}
    for name, alike in namesakes.items():
        for run in alike:
            differing = [
                f"{key}={value}"
                for key, value in sorted(run.data.params.items())
                if not key.startswith("tune.space")
                and any(other.data.params.get(key, value) != value for other in alike)
            ]
            result[run.info.run_id] = " ".join([str(name), *differing])
    return result
