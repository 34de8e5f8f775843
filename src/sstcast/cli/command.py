"""What the Hydra commands share."""

import logging
import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig, OmegaConf

from sstcast.cli.errors import one_line_errors

_PACKAGE = Path(__file__).parents[1]
CONFIG_FOLDER = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parents[1] / "conf"


@contextmanager
def as_command() -> Iterator[None]:
    os.environ["HYDRA_FULL_ERROR"] = "1"  # hands its errors on to us
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # a scheduler's stop is like Ctrl-C
    ours = logging.getLogger("sstcast")
    ours.setLevel(logging.INFO)
    ours.handlers = [logging.StreamHandler()]
    with one_line_errors():
        yield


def plain(config: DictConfig) -> dict[str, Any]:
    own = OmegaConf.masked_copy(config, [str(key) for key in config if key != "hydra"])
    return cast(dict[str, Any], OmegaConf.to_container(own, resolve=True, throw_on_missing=True))


def output_folder() -> Path:
    return Path(HydraConfig.get().runtime.output_dir)
