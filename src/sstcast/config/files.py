"""A short YAML file of settings: reading a user's, and writing the one that repeats a run."""

import os
import re
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import yaml
from omegaconf import OmegaConf

from sstcast.config import CONFIG_FOLDER, GROUPS
from sstcast.config.composing import CONFIG_ERRORS, in_plain_words
from sstcast.config.names import training_key
from sstcast.config.overrides import flattened
from sstcast.errors import InputError
from sstcast.settings import commands
from sstcast.settings.base import plain, under
from sstcast.settings.declared import DECLARED
from sstcast.upgrade import upgraded_config, upgraded_networks

MOST_BYTES = 1_000_000
PATH_KEYS = ("path", "forecast", "zones", "coordinates")


def read_settings(path: Path) -> dict[str, Any]:
    """By dotted keys. A relative `path` in it is taken from the file's folder if it is there."""
    try:
        if path.stat().st_size > MOST_BYTES:
            raise InputError(f"{path} is too large to be a file of settings")
        content = OmegaConf.to_container(OmegaConf.load(path))
    except (OSError, UnicodeError) as error:
        raise InputError(f"{path} cannot be read ({getattr(error, 'strerror', None) or error})") from error
    except CONFIG_ERRORS as error:
        raise InputError(f"{path} is not YAML: {in_plain_words(error)}") from error
    if not isinstance(content, dict) or not content or None in (content.get("data", ""), content.get("model", "")):
        raise InputError(f"{path} must hold settings as `key: value`, such as `model: ridge`")
    stated = upgraded_networks({str(key): value for key, value in content.items()})
    if "defaults" in stated and "tuned" in stated:  # a winner.yaml, perhaps of an earlier release
        stated = upgraded_config(stated)
    settings: dict[str, Any] = {}
    for name, value in stated.items():
        if name != "defaults":
            settings |= flattened({training_key(name, has_target="target" in stated) or name: value})
    for key, value in settings.items():
        is_a_path = (
            key.rpartition(".")[2] in PATH_KEYS and key.startswith(("data.", "pretrain.")) and isinstance(value, str)
        )
        if is_a_path and path.parent != Path() and _lies_in(path.parent, value, key):
            settings[key] = str(path.parent / value)
    return settings


def _lies_in(folder: Path, path: str, key: str) -> bool:
    """A forecast that is nowhere yet is expected there too."""
    is_awaited = key.endswith(".forecast") and "://" not in path and path[:1] != "~" and not os.path.exists(path)  # noqa: PTH110
    return is_awaited or os.path.exists(folder / path)  # noqa: PTH110 (a name may be too long)


def has_defaults_list(path: Path) -> bool:
    return re.search(rb"(?m)^defaults:", path.read_bytes()) is not None


def with_dataset(settings: Mapping[str, Any], objects: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """Dotted settings that name no dataset are `dynamical` with models, `seasonal` for one season, else `monthly`."""
    if "data.target.path" not in settings or {"data.name", "data._target_"} & settings.keys():
        return dict(settings)
    if under("data.models.", settings):
        return {"data.name": "dynamical", **settings}
    has_seasons = plain(settings.get("data.seasons")) not in (None, [])
    is_seasonal = has_seasons or settings.get("data.target.season") is not None
    if not is_seasonal:
        from sstcast.data.own import Input
        from sstcast.data.own.arguments import opened_target

        prefix = "data.target."
        target = under(prefix, settings)
        target["path"] = (objects or {}).get(str(target["path"]), target["path"])
        Input.from_config(target, prefix)
        is_seasonal = opened_target(target).season is not None
    return {"data.name": "seasonal" if is_seasonal else "monthly", **settings}


def short_settings(config: Mapping[str, Any]) -> dict[str, Any]:
    """Those that decide a run's results. A search is not repeated: the settings are those that it chose."""
    settings = {group: _short_section(group, config) for group in GROUPS}
    settings["source"].pop("refresh", None)
    short = {group: section["name"] if list(section) == ["name"] else section for group, section in settings.items()}
    short |= {key: config[key] for key in ("baseline", "seed", "probabilities")}
    defaults = commands.Train().to_config()
    for key in ("shap", "tracking", "tuned_before", "tuned"):
        if config[key] != defaults[key]:
            short[key] = config[key]
    if config["pretrain"]["path"]:
        short["pretrain"] = _differences(config["pretrain"], defaults["pretrain"])
    return short


def write_settings(config: Mapping[str, Any], path: Path) -> None:
    text = yaml.safe_dump(short_settings(config), sort_keys=False, allow_unicode=True, default_flow_style=None)
    path.write_text(f"# To repeat this run: sstcast train {path.name}\n{text}", encoding="utf-8")


def with_paths(section: Mapping[str, Any], change: Callable[[str], Any]) -> dict[str, Any]:
    """A nested section, with each local `path` or `forecast` in it changed."""
    changed = dict(section)
    for key, value in section.items():
        if isinstance(value, dict):
            changed[key] = with_paths(value, change)
        elif key in PATH_KEYS and isinstance(value, str) and "://" not in value:
            changed[key] = change(value)
    return changed


def _short_section(group: str, config: Mapping[str, Any]) -> dict[str, Any]:
    section = {"name": config[group]["name"]} | config[group]
    if "members" in section or section["_target_"] != preset(group, section["name"]).get("_target_"):
        return section
    target = section.pop("_target_")
    if group != "data":
        return section
    defaults = DECLARED[target]().to_config()
    box = config["extractor"].get("box")
    if "field" in defaults:
        defaults["field"]["box"] = box
    elif "leads" in defaults:
        defaults["box"] = box
    section.pop("tested_from", None)  # it follows the split
    return _differences(section, defaults)


def _differences(section: Mapping[str, Any], defaults: Mapping[str, Any]) -> dict[str, Any]:
    found = {}
    for key, value in section.items():
        if isinstance(value, dict) and isinstance(defaults.get(key), dict):
            if inner := _differences(value, defaults[key]):
                found[key] = inner
        elif key not in defaults or value != defaults[key]:
            found[key] = value
    return found


@cache
def preset(group: str, name: str) -> dict[str, Any]:
    """What the file of one of our own choices holds; nothing, if there is no such choice."""
    for file in (CONFIG_FOLDER / group).glob("*.yaml"):
        if file.stem == name:
            content = yaml.safe_load(file.read_text(encoding="utf-8"))
            return content.get(group, content)
    return {}
