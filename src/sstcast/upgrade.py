"""Everything that is known about earlier formats of runs and studies. The rest of sstcast reads today's only."""

import re
from collections.abc import Callable, Mapping
from typing import Any

FORMAT_VERSION = 3  # of runs
STUDY_FORMAT_VERSION = 3

# A stored config, or its winner.yaml, that lacks one of these keys was run with this value.
_BEFORE_THEY_EXISTED: dict[str, Any] = {
    "probabilities": False,
    "baseline": "trend",
    "tuned_before": None,
    "pretrain": {"path": None},
}
# Keys that earlier formats lacked, by their last words. At these values they leave a study's subject as it was.
_AS_IF_UNSET = {
    "extractor.window": "null",
    "probabilities": "False",
    "baseline": "trend",
    "tuned_before": "null",
    "target.bounds": "null",
    "target.zones": "null",
    "target.zone_name": "null",
    "running_mean": "null",
    "centred": "True",
    "missing_days": "null",
    "each_step": "null",
    "target.statistic": "null",
    "target.rainy_day": "1.0",
    "target.threshold": "20.0",
    "target.onset_from": "null",
    "target.onset_rain": "20.0",
    "target.onset_days": "3",
    "target.onset_rainy_days": "1",
    "target.false_start_days": "7",
    "target.false_start_rain": "null",
    "target.false_start_within": "21",
    "target.cessation_from": "null",
    "target.soil_capacity": "60.0",
    "target.evaporation": "5.0",
    "target.dry_soil": "5.0",
    "target.dry_soil_days": "3",
    "target.spi_months": "null",
    **dict.fromkeys(("format", "header_row", "date_columns", "station_column"), "null"),
    **dict.fromkeys(("coordinates", "bad_marks", "encoding", "trace"), "null"),
    "linear_start": "False",
    "transform": "none",
    "modes": "null",
    "model.ocean": "True",
}
# Whatever sstcast wrote of a network states all of these. If it states no `linear_start`, the network was plain.
_OF_A_STORED_NETWORK = {
    "architecture", "hidden", "screen", "seeds", "keep", "blocks",
    "epochs", "batch_size", "patience", "learning_rate", "weight_decay", "init_scale",
}  # fmt: skip
_OF_A_STORED_AUTO = {"strength", "sharing", "mixes", "threads"}  # likewise: if it states no `ocean`, it had none


def upgraded_config(config: Mapping[str, Any]) -> dict[str, Any]:
    upgraded = _BEFORE_THEY_EXISTED | upgraded_networks(config)
    if isinstance(model := upgraded.get("model"), Mapping) and model.keys() >= _OF_A_STORED_AUTO:
        upgraded["model"] = {"ocean": False} | dict(model)
    return upgraded


def upgraded_networks(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Of anything that holds stored models' settings, at any depth: a config, a winner.yaml, or a fold."""
    return _with_each_network(settings, lambda network: {"linear_start": False} | network)


def with_plain_networks(config: Mapping[str, Any]) -> dict[str, Any]:
    """What the same command meant before networks had a linear start."""
    return _with_each_network(config, lambda network: network | {"linear_start": False})


def _with_each_network(
    settings: Mapping[str, Any], change: Callable[[dict[str, Any]], dict[str, Any]]
) -> dict[str, Any]:
    if settings.keys() >= _OF_A_STORED_NETWORK:
        return change(dict(settings))
    return {
        key: _with_each_network(value, change) if isinstance(value, Mapping) else value
        for key, value in settings.items()
    }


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
    upgraded = {"config": config, "task": task, "if_another_target": advice}
    if "searched" in manifest:
        searched = upgraded_networks(manifest["searched"])
        upgraded["searched"] = searched | {"tune": {"winner": "best"} | searched["tune"]}
    return {"folder": "", "read": [], **manifest, **upgraded}


def without_observations(heading: str) -> str:
    """Earlier releases said "observations" in the heading of any run that was not on the simulated ocean."""
    return re.sub(r", observations(, [^,]* protocol)$", r"\1", heading)


def upgraded_fold_header(header: Mapping[str, Any]) -> dict[str, Any]:
    """Of a folds.npz, with the labels of each fold's case."""
    cases = [{"lead": lead} for lead in header.get("leads", [])] or [{}] * len(header["folds"])
    return {"cases": cases, **header, "folds": [upgraded_networks(fold) for fold in header["folds"]]}


def upgraded_maps(maps: Any) -> Any:
    """Of the Dataset in a predictions.nc, with its mask of the places that were forecast."""
    return maps if "target" in maps else maps.assign(target=maps.cor.notnull().astype(float))


def upgraded_subject(subject: Mapping[str, str]) -> dict[str, str]:
    """Of a study: with the keys that `without_later_keys` drops, and that a user may have changed."""
    networks = [key.removesuffix(".architecture") for key in subject if key.endswith(".architecture")]
    return {"baseline": "trend"} | {f"{network}.linear_start": "False" for network in networks} | dict(subject)


def without_later_keys(params: Mapping[str, str]) -> dict[str, str]:
    """So that a study which an earlier release began is found again by the same settings."""

    def is_as_if_unset(key: str, value: str) -> bool:
        return any(f".{key}".endswith(f".{ending}") and value == unset for ending, unset in _AS_IF_UNSET.items())

    return {key: value for key, value in params.items() if not is_as_if_unset(key, value)}


def baseline_of_study(note: Mapping[str, Any] | None) -> str | None:
    """From its study.json: the baseline that it must go on with, if it had no choice of one."""
    return "trend" if note is not None and note["format_version"] == 1 else None


def has_plain_networks(note: Mapping[str, Any] | None) -> bool:
    """From its study.json: whether it began before networks had a linear start."""
    return note is not None and note["format_version"] < 3
