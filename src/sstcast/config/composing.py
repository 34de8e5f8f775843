"""Composing a config outside a command, and Hydra's errors in plain words."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, cast

from hydra import compose, initialize_config_dir
from hydra.core.global_hydra import GlobalHydra
from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import ConfigAttributeError, ConfigKeyError, OmegaConfBaseException
from yaml import YAMLError

from sstcast.config import CONFIG_FOLDER, CUSTOM
from sstcast.config.overrides import with_implied_choices
from sstcast.errors import InputError
from sstcast.settings.base import unknown_key

CONFIG_ERRORS = (HydraException, OmegaConfBaseException, YAMLError)


def composed(overrides: list[str]) -> dict[str, Any]:
    """What `train.py` makes of these overrides, not yet checked."""
    try:
        with _a_hydra_of_our_own():
            return resolved(compose("train", with_implied_choices(overrides)))
    except CONFIG_ERRORS as error:
        raise InputError(in_plain_words(error)) from error


def resolved(config: DictConfig) -> dict[str, Any]:
    """As plain values, without Hydra's own section."""
    settings = OmegaConf.masked_copy(config, [str(key) for key in config if key != "hydra"])
    return cast(dict[str, Any], OmegaConf.to_container(settings, resolve=True, throw_on_missing=True))


def in_plain_words(error: Exception) -> str:
    cause = error.__cause__
    if isinstance(error, MissingConfigException) and error.missing_cfg_file and error.options:
        group, _, option = error.missing_cfg_file.partition("/")
        choices = ", ".join(name for name in error.options if name != CUSTOM)
        return f"{group}={option} does not exist; choose from {choices}"
    if isinstance(cause, ConfigAttributeError | ConfigKeyError) and isinstance(cause.parent_node, Mapping):
        key = str(cause.key)
        return str(unknown_key(str(cause.full_key).removesuffix(key), key, map(str, cause.parent_node)))
    if isinstance(error, OverrideParseException):
        return f"cannot read {error.override!r}; settings are key=value, lists are [1,2], and odd text needs quotes"
    if str(error).startswith("Ambiguous value"):
        return f"{str(error).splitlines()[0]}; add -m to run each value, or write a list as [a,b]"
    if isinstance(error, YAMLError):
        return " ".join(str(error).split())
    return str(error).partition("\n")[0]


@contextmanager
def _a_hydra_of_our_own() -> Iterator[None]:
    """The caller may be a Hydra application, and Hydra allows one at a time."""
    theirs = GlobalHydra.instance().hydra
    GlobalHydra.instance().clear()
    try:
        with initialize_config_dir(str(CONFIG_FOLDER), version_base="1.3"):
            yield
    finally:
        GlobalHydra.instance().hydra = theirs
