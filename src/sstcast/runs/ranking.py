"""Runs as one ranked table of text."""

import re
from collections import defaultdict
from collections.abc import Sequence
from math import ceil, nan

from mlflow.entities import Run

from sstcast.verify.predictions import REFERENCE_WORDS, left_out_in_words

SCORES = (
    "msss", "cor", "abs_cor", "cor_detrended", "rmse", "rmse_std",
    "pod", "false_alarm_ratio", "far", "rpss", "rpss_beyond_trend",
)  # fmt: skip
REFERENCES = ("damped_persistence", "persistence", "trend", "climatology")


def ranked_table(runs: Sequence[Run]) -> str:
    """Best `msss` first, within each set of comparable runs."""
    sections = defaultdict(list)
    for run in runs:
        if run.info.status == "FINISHED":
            sections[comparable(run)].append(run)
    names = labels(runs)
    shown = [name for name in SCORES if any(name in run.data.metrics for run in runs)]
    width = max(map(len, [*names.values(), *REFERENCES]))

    def row(label: str, run: Run, prefix: str) -> str:
        scores = (f"{run.data.metrics.get(prefix + name, nan):z{max(len(name), 6)}.3f}" for name in shown)
        return f"{label:{width}}  " + "  ".join(scores).replace("nan", "   ")

    lines = [f"rank  {'run':{width}}" + "".join(f"  {name:>6}" for name in shown) + "  id"] if sections else []
    for (heading, tested, _), members in sections.items():
        lines += ["", heading, f"Tested on {tested}"]
        members.sort(key=lambda run: -run.data.metrics["msss"])
        leads = sorted(
            int(found[1]) for key in members[0].data.metrics if (found := re.fullmatch(r"lead_(\d+)/msss", key))
        )
        for lead in leads or [0]:
            prefix = f"lead_{lead}/" * bool(lead)
            lines += [f"Lead {lead}"] * bool(lead)
            for rank, run in enumerate(sorted(members, key=lambda run: -run.data.metrics[f"{prefix}msss"]), 1):
                lines.append(f"{rank:4}  {row(names[run.info.run_id], run, prefix)}  {run.info.run_id}")
            lines += [f"      {row(name, members[0], f'{prefix}{name}/')}".rstrip() for name in REFERENCES]
        lines += _meanings(members, names)
    notes = dict.fromkeys(line for run in runs for line in run.data.tags["caveats"].splitlines())
    unfinished = [
        f"{run.info.status}: {names[run.info.run_id]} {run.data.tags.get('error', '')}"
        for run in runs
        if run.info.status != "FINISHED"
    ]
    return "\n".join([*lines, "", *(notes if sections else []), *unfinished])


def _meanings(runs: Sequence[Run], names: dict[str, str]) -> list[str]:
    """What the scores of comparable runs are against, and which places they leave out."""
    by_reference = defaultdict(list)
    for run in runs:
        by_reference[run.data.tags["msss_reference"]].append(names[run.info.run_id])
    lines = []
    for reference, named in by_reference.items():
        subject = f"msss of {', '.join(named)}" if len(by_reference) > 1 else "msss"
        lines.append(f"{subject} is against {REFERENCE_WORDS[reference]} of the training years, the harder to beat.")
    metrics = runs[0].data.metrics
    if "rpss" in metrics:
        lines.append("rpss is against a third each, and rpss_beyond_trend against the baseline's own chances.")
    if left_out := ceil(metrics.get("places_left_out", 0)):
        lines.append(left_out_in_words(left_out, round(metrics["places"] + metrics["places_left_out"])))
    return lines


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
