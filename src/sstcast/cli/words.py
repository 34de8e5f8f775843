"""The words of a training command, as Hydra needs them."""

import re
from pathlib import Path

from sstcast.config.files import has_defaults_list, read_settings, with_dataset
from sstcast.config.overrides import CHOICE_KEYS, key_of, overrides_of, with_implied_choices
from sstcast.errors import InputError

_MULTIRUN = ("-m", "--multirun")
_FOLDER_FLAGS = ("--config-dir", "-cd", "--config-path", "-cp")
_NAME_FLAGS = ("--config-name", "-cn")
_TAKE_A_VALUE = (*_FOLDER_FLAGS, *_NAME_FLAGS, "--cfg", "-c", "--package", "-p")


def for_hydra(words: list[str]) -> list[str]:
    """With a file of settings turned into overrides, and no flag between two settings, which Hydra cannot parse."""
    flags, typed, files = _sorted_out(words)
    if named := _short_file_named_by(flags):
        files.append(named)
        flags = {flag: value for flag, value in flags.items() if flag not in (*_NAME_FLAGS, "--config-path", "-cp")}
    if len(files) > 1:
        raise InputError(f"{files[0]} and {files[1]} are both files of settings; give one")

    overrides = _from_file(files[0], typed) if files else []
    for word in typed:
        # Nor can it put a list in the place of a range.
        if space := re.match(r"((?:model|extractor|pretrain)\.space\.[\w.]+)=[\[{]", word):
            overrides += [f"{space[1]}=null", f"++{word}"]
        else:
            overrides.append(word)
    overrides = with_implied_choices(overrides)
    valued = [word for flag, value in flags.items() if value is not None for word in (flag, value)]
    return [*valued, *overrides, *(flag for flag, value in flags.items() if value is None)]


def _sorted_out(words: list[str]) -> tuple[dict[str, str | None], list[str], list[Path]]:
    """Flags with their values, settings, and files of settings."""
    flags: dict[str, str | None] = {}
    settings, files = [], []
    remaining = iter(words)
    for word in remaining:
        flag, equals, value = word.partition("=")
        if flag in _TAKE_A_VALUE:
            flags[flag] = value if equals else next(remaining, "")
        elif word.startswith("-"):
            flags["-m" if word in _MULTIRUN else word] = None
        elif not equals and word.lower().endswith((".yaml", ".yml")):
            files.append(Path(word).expanduser())
        else:
            settings.append(word)
    return flags, settings, files


def _short_file_named_by(flags: dict[str, str | None]) -> Path | None:
    """By Hydra's own flags, unless it is a whole Hydra config such as winner.yaml."""
    name = next((flags[flag] for flag in _NAME_FLAGS if flag in flags), None)
    folder = next((flags[flag] for flag in _FOLDER_FLAGS if flag in flags), None) or "."
    if not name:
        return None
    file = Path(folder, name if name.endswith((".yaml", ".yml")) else f"{name}.yaml")
    return file if file.is_file() and not has_defaults_list(file) else None


def _from_file(file: Path, typed: list[str]) -> list[str]:
    """What is typed wins. Another choice for a group drops the file's settings of that group, but for the data's."""
    keys = {key_of(word) for word in typed}
    settings = read_settings(file)
    for group in keys & CHOICE_KEYS.keys():
        dropped = (f"{group}.name", f"{group}._target_") if group == "data" else (f"{group}.",)
        settings = {key: value for key, value in settings.items() if not key.startswith(dropped)}
    if "data" not in keys:
        of_data = {key_of(word): word.partition("=")[2] for word in typed if key_of(word).startswith("data.target.")}
        if dataset := with_dataset(settings | of_data).get("data.name"):
            settings["data.name"] = dataset
    return overrides_of(settings)
