"""The short names by which Python's arguments and a file of settings may call the keys of a config."""

from sstcast.config.overrides import CHOICE_KEYS
from sstcast.settings import commands
from sstcast.settings import data as datasets

INPUTS = ("target", "field", "indices")
TOP_LEVEL = (*CHOICE_KEYS, *commands.Train.config_keys(), "size")
_OF_AN_INPUT = [key for key in datasets.Input.config_keys() if key != "path"]
_OF_A_DATASET = {
    key
    for kind in (datasets.Dynamical, datasets.Monthly, datasets.PdoFull, datasets.Enso)
    for key in kind.config_keys()
}.difference(INPUTS)
DATA_NAMES = (
    *INPUTS,
    *sorted(_OF_A_DATASET),
    *_OF_AN_INPUT,
    *(f"{section}_{key}" for section in ("field", "indices") for key in _OF_AN_INPUT),
)


def data_key(name: str, *, has_target: bool = True) -> str | None:
    """`season` is `data.target.season`, and `field_season` is `data.field.season`. None if it is not about the data."""
    section, _, rest = name.partition("_")
    if name in INPUTS or name in _OF_A_DATASET or (name == "box" and not has_target):
        return f"data.{name}"
    if section in INPUTS and rest in _OF_AN_INPUT:
        return f"data.{section}.{rest}"
    if name in _OF_AN_INPUT:
        return f"data.target.{name}"
    return None


def training_key(name: str, *, has_target: bool) -> str | None:
    """As `data_key`; and `model_alpha` is `model.alpha`. A key itself is a name too."""
    section, _, rest = name.partition("_")
    if name in TOP_LEVEL or "." in name:
        return name
    if key := data_key(name, has_target=has_target):
        return key
    if section == "pretrain" and rest.startswith("target_"):
        return f"pretrain.{rest.replace('_', '.', 1)}"
    if section in (*CHOICE_KEYS, "tracking", "pretrain") and rest:
        return f"{section}.{rest}"
    return None
