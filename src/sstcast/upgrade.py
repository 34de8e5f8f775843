"""Everything that is known about earlier formats of runs and studies. The rest of sstcast reads today's only."""

from collections.abc import Mapping
from typing import Any

FORMAT_VERSION = 3  # of runs
STUDY_FORMAT_VERSION = 2

# A stored config, or its winner.yaml, that lacks one of these keys was run with this value.
_BEFORE_THEY_EXISTED: dict[str, Any] = {"probabilities": False, "baseline": "trend", "tuned_before": None}
# Keys that earlier formats lacked, by their last words. At these values they leave a study's subject as it was.
_AS_IF_UNSET = {
    "extractor.window": "null",
    "probabilities": "False",
    "baseline": "trend",
    "tuned_before": "null",
    "target.bounds": "null",
    "running_mean": "null",
    "centred": "True",
}


def upgraded_config(config: Mapping[str, Any]) -> dict[str, Any]:
    return _BEFORE_THEY_EXISTED | dict(config)


def upgraded_manifest(manifest: Mapping[str, Any]) -> dict[str, Any]:
    """Of a run.json. Its `format_version` stays, and says what it was."""
    config, task = upgraded_config(manifest["config"]), dict(manifest["task"])
    task.setdefault("cases", [{"lead": lead} for lead in task.get("leads", [])] or [{}])
    task.setdefault("labelling", [])
    task.setdefault("seasonal", False)  # only monthly tasks had leads
    if config["tuned_before"] is None and config["tuned"]:
        config["tuned_before"] = min(config["tuned"][-1]["years"])
    advice = None
    if manifest["format_version"] < 3 and (config["data"].get("target") or {}).get("total"):
        advice = "Before this release total=true added up rates as they were, and now it gives amounts; train again"
    return {"folder": "", "read": [], **manifest, "config": config, "task": task, "if_another_target": advice}


def upgraded_fold_header(header: Mapping[str, Any]) -> dict[str, Any]:
    """Of a folds.npz, with the labels of each fold's case."""
    cases = [{"lead": lead} for lead in header.get("leads", [])] or [{}] * len(header["folds"])
    return {"cases": cases, **header}


def upgraded_maps(maps: Any) -> Any:
    """Of the Dataset in a predictions.nc, with its mask of the places that were forecast."""
    return maps if "target" in maps else maps.assign(target=maps.cor.notnull().astype(float))


def upgraded_subject(subject: Mapping[str, str]) -> dict[str, str]:
    """Of a study: with the key that `without_later_keys` drops, and that a user may have changed."""
    return {"baseline": "trend"} | dict(subject)


def without_later_keys(params: Mapping[str, str]) -> dict[str, str]:
    """So that a study which an earlier release began is found again by the same settings."""

    def is_as_if_unset(key: str, value: str) -> bool:
        return any(f".{key}".endswith(f".{ending}") and value == unset for ending, unset in _AS_IF_UNSET.items())

    return {key: value for key, value in params.items() if not is_as_if_unset(key, value)}


def baseline_of_study(note: Mapping[str, Any] | None) -> str | None:
    """From its study.json: the baseline that it must go on with, if it had no choice of one."""
    return "trend" if note is not None and note["format_version"] == 1 else None
