"""From what a user types, writes or passes, to one checked config. With `cli`, the only package that imports Hydra.

The files of `conf/` are named choices. They take their defaults from `sstcast.settings`, as `/declared/NAME`.
"""

from pathlib import Path
from typing import Any

from hydra.core.config_store import ConfigStore
from omegaconf import OmegaConf

from sstcast.settings import commands, models
from sstcast.settings.declared import DECLARED

_PACKAGE = Path(__file__).parents[1]
CONFIG_FOLDER = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parents[1] / "conf"

GROUPS = ("data", "source", "extractor", "model", "split", "protocol")  # each of which names a `_target_`
CUSTOM = "_custom"  # an empty choice in each of them, for settings that bring their own `_target_`


def _usual_extractor(model: str, of_other_models: str, of_auto: str = "oceans") -> str:
    """Of a dataset with a field, unless one is named."""
    return of_auto if model == "auto" else of_other_models


def _register() -> None:
    OmegaConf.register_new_resolver("sstcast.extractor", _usual_extractor, replace=True)
    store = ConfigStore.instance()
    of_commands = (commands.Train, commands.Evaluate, commands.Explain, commands.Forecast, commands.Verify)
    kinds: list[Any] = [*DECLARED.values(), *of_commands, commands.Bayes, commands.Grid, commands.Dask]
    for kind in kinds:
        store.store(kind.__name__, kind().to_config(), group="declared")
    for architecture in models.NETWORK_DEFAULTS:
        defaults = models.Net(architecture).to_config()
        if defaults["options"] is None:
            del defaults["options"]
        store.store(architecture, defaults, group="declared")
    for group in GROUPS:
        store.store(CUSTOM, {}, group=group)


_register()
