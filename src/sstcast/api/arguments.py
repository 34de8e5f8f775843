"""From a caller's arguments to settings, and to the objects that settings cannot hold."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from os import PathLike
from typing import Any

import pandas as pd

from sstcast.api.describing import described
from sstcast.api.names import unknown_argument
from sstcast.config.files import PATH_KEYS, preset
from sstcast.config.names import DATA_NAMES, INPUTS, TOP_LEVEL, data_key, training_key
from sstcast.config.overrides import CHOICE_KEYS, flattened
from sstcast.data.own import Input
from sstcast.data.own.opening import has_stations_for_columns
from sstcast.errors import InputError
from sstcast.settings.base import Settings, plain, under
from sstcast.settings.commands import Pretrain
from sstcast.settings.declared import DECLARED
from sstcast.workflows.building import RUN_WIDE

_INPUT_KEYS = tuple(f"data.{name}" for name in INPUTS)
_EXAMPLES = {"data.more": "{'slp': slp}", "data.models": "{'cfs': 'cfs.nc'}"}  # of the inputs that the user names
_OF_PARTS = {
    f"{group}_{key}"
    for group, package in (("model", "models"), ("extractor", "extractors"), ("split", "hindcast"))
    for target, kind in DECLARED.items()
    for key in kind.config_keys()
    if target.startswith(f"sstcast.{package}.")
}
_OF_PRETRAINING = [f"pretrain_{key}" for key in Pretrain.config_keys()]


@dataclass
class Arguments:
    settings: dict[str, Any] = field(default_factory=dict)  # by dotted keys
    objects: dict[str, Any] = field(default_factory=dict)  # see `workflows.building.Objects`

    @classmethod
    def of_training(cls, given: Mapping[str, Any], from_file: Mapping[str, Any]) -> "Arguments":
        """What is given wins over a file's settings, and a part that is given replaces the file's whole."""
        has_target = "target" in given or "data.target.path" in from_file
        keyed = {}
        for name, value in given.items():
            if (key := training_key(name, has_target=has_target)) is None:
                raise unknown_argument(name, [*TOP_LEVEL, *DATA_NAMES, *_OF_PARTS, *_OF_PRETRAINING])
            keyed[key] = value
        replaced = tuple(f"{group}." for group in CHOICE_KEYS if group in keyed and group != "data")
        arguments = cls({key: value for key, value in from_file.items() if not key.startswith(replaced)})
        for key in sorted(
            keyed, key=lambda key: key not in (*_INPUT_KEYS, *CHOICE_KEYS, "pretrain")
        ):  # wholes, then their parts
            arguments._add(key, keyed[key])
        return arguments

    @classmethod
    def of_data(cls, given: Mapping[str, Any], other_names: Iterable[str]) -> "Arguments":
        """Changes to a finished run's data. A mistyped name may also be one of the caller's `other_names`."""
        arguments = cls()
        for name in sorted(given, key=lambda name: name not in INPUTS):
            if (key := data_key(name)) is None:
                raise unknown_argument(name, [*other_names, *DATA_NAMES])
            arguments._add(key, given[name])
        return arguments

    def completed(self) -> dict[str, Any]:
        """With what the objects imply: a wide frame's columns are stations, and our models have a space to search."""
        settings = dict(self.settings)
        prefix = "data.target."
        target = under(prefix, settings)
        frame = self.objects.get(str(target.get("path")))
        has_season = target.get("season") is not None or "data.seasons" in settings
        if isinstance(frame, pd.DataFrame) and has_season and not {"column", "variable"} & target.keys():
            stated = Input.from_config(target | {"path": frame}, prefix)
            if has_stations_for_columns(stated):
                settings[f"{prefix}column"] = "all"
        if not any(key.startswith("model.space") for key in settings):
            settings |= self._usual_space()
        return settings

    @property
    def nested(self) -> dict[str, Any]:
        nested: dict[str, Any] = {}
        for key, value in self.settings.items():
            *sections, last = key.split(".")
            section = nested
            for name in sections:
                section = section.setdefault(name, {})
            section[last] = str(value) if isinstance(value, PathLike) else plain(value)
        return nested

    def _usual_space(self) -> dict[str, Any]:
        """Of one of our models that was passed as an object, less the settings that the user has changed."""
        model = self.objects.get("model")
        usual = preset("model", self.settings["model.name"]) if isinstance(model, Settings) else {}
        if not usual or usual["_target_"] != self.settings["model._target_"]:
            return {}
        chosen = {key: usual[key] for key in ("architecture",) if key in usual}
        default = DECLARED[usual["_target_"]].from_config(chosen)
        unchanged = [key for key in usual.get("space", {}) if getattr(default, key) == getattr(model, key)]
        return {f"model.space.{key}": usual["space"][key] for key in unchanged}

    def _add(self, key: str, value: Any) -> None:
        group = key.partition(".")[0]
        if group == "pretrain":
            self.settings |= flattened({key: value})
        elif key in _INPUT_KEYS or key.endswith(".path"):
            self._add_input(key.removesuffix(".path"), value)
        elif key in _EXAMPLES:
            argument = key.removeprefix("data.")
            if not isinstance(value, Mapping):
                raise InputError(
                    f"{argument} must be a dictionary of inputs by name, as in {argument}={_EXAMPLES[key]}"
                )
            for name, given in value.items():
                if not re.fullmatch(r"[\w-]+", str(name), re.ASCII):
                    raise InputError(f"{argument}[{name!r}]: write its name with letters, digits and underscores")
                self._add_input(f"{key}.{name}", given)
        elif key in CHOICE_KEYS and not isinstance(value, str | Mapping):
            self._add_part(key, value)
        elif group in self.objects and not key.startswith(f"{group}.space"):
            raise InputError(f"{key} cannot change the {group} that you passed; set it on that object")
        else:
            self.settings |= flattened({key: value})

    def _add_input(self, key: str, given: Any) -> None:
        """A path, an object, an `Input`, or a dictionary of its arguments."""
        if isinstance(given, Input):
            defaults = Input().to_config()
            stated = given.to_config([name for name in Input.config_keys() if name != "path"])
            given = {name: value for name, value in stated.items() if value != defaults[name]} | {"path": given.path}
        settings = dict(given) if type(given) is dict else {"path": given}
        for name in PATH_KEYS:
            path = settings.get(name)
            if path is not None and not isinstance(path, str | PathLike):
                settings[name] = f"<{key}>" if name == "path" else f"<{key}.{name}>"
                self.objects[settings[name]] = path
        self.settings |= {f"{key}.{name}": value for name, value in settings.items()}

    def _add_part(self, group: str, part: Any) -> None:
        self.settings |= flattened({group: described(group, part)})
        self.objects[group] = part
        if type(part).__module__.startswith("sstcast.models"):
            stated = part.get_params(deep=False)
            self.settings |= {name: stated[name] for name in RUN_WIDE if name in stated}
