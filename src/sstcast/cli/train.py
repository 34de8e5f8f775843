"""`train.py`: one hindcast, or with -m one for each combination, then a ranked table."""

import logging
import os
import signal
import sys
import uuid
from contextlib import suppress
from itertools import product
from pathlib import Path
from typing import Any, cast

import hydra
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.experimental.callback import Callback
from omegaconf import DictConfig, OmegaConf

from sstcast.cli.errors import one_line_errors
from sstcast.cli.schema import validate
from sstcast.errors import InputError

_PACKAGE = Path(__file__).parents[1]
CONFIG_FOLDER = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parents[1] / "conf"
COMMAND_ID = "SSTCAST_COMMAND_ID"  # in the environment, so that it reaches jobs in other processes


class Preflight(Callback):
    """Checks every job of the command before the first one trains, or any folder is made."""

    experiments: list[str] = []  # noqa: RUF012 (Hydra makes the instance, so `main` can reach only the class)

    def on_run_start(self, config: DictConfig, **_: Any) -> None:
        with one_line_errors():  # Hydra would turn an exception into a warning, and go on
            self._check([config])

    def on_multirun_start(self, config: DictConfig, **kwargs: Any) -> None:
        with one_line_errors():
            self._check([hydra.compose(kwargs["config_name"], list(job)) for job in _sweep(config)])

    def _check(self, configs: list[DictConfig]) -> None:
        plain = [checked(config) for config in configs]
        from sstcast.cli.build import build_job

        for config in plain:
            build_job(config)
        Preflight.experiments = list(dict.fromkeys(config["tracking"]["experiment"] for config in plain))


@hydra.main(config_path=str(CONFIG_FOLDER), config_name="train", version_base="1.3")
def _train(hydra_config: DictConfig) -> None:
    from sstcast.cli.build import build_job
    from sstcast.runs.record import RunRecord
    from sstcast.runs.store import Store
    from sstcast.runs.tracking import track

    config = checked(hydra_config)
    job = build_job(config)
    record = RunRecord(config, job.task, job.inputs, os.environ[COMMAND_ID], job.caveats)
    folder = Path(HydraConfig.get().runtime.output_dir)
    track(Store(config["tracking"]["experiment"]), record, job.plan, job.model, folder)


def main() -> None:
    os.environ[COMMAND_ID] = uuid.uuid4().hex
    os.environ["HYDRA_FULL_ERROR"] = "1"  # hands its errors on to us
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # a scheduler's stop is like Ctrl-C
    _show_our_messages()
    if flags := [word for word in sys.argv[1:] if word in ("-m", "--multirun")]:
        # Hydra cannot parse a flag between two settings.
        sys.argv[1:] = ["-m", *(word for word in sys.argv[1:] if word not in flags)]
    Preflight.experiments = []
    with one_line_errors():
        try:
            _train()
        except (Exception, KeyboardInterrupt):
            with suppress(InputError):  # the store itself may be what failed
                _print_ranking()
            raise
        _print_ranking()


def checked(config: DictConfig) -> dict[str, Any]:
    own = OmegaConf.masked_copy(config, [str(key) for key in config if key != "hydra"])
    plain = cast(dict[str, Any], OmegaConf.to_container(own, resolve=True, throw_on_missing=True))
    validate(plain)
    return plain


def _sweep(config: DictConfig) -> list[tuple[str, ...]]:
    """Each job's overrides, as Hydra's own sweeper will expand them."""
    params = config.hydra.sweeper.get("params") or {}
    words = [*(f"{key}={value}" for key, value in params.items()), *config.hydra.overrides.task]
    choices = {}
    for override in OverridesParser.create(GlobalHydra.instance().config_loader()).parse_overrides(words):
        key = override.get_key_element()
        sweeps = override.is_sweep_override()
        choices[key] = (
            [f"{key}={v}" for v in override.sweep_string_iterator()] if sweeps else [str(override.input_line)]
        )
    return list(product(*choices.values()))


def _show_our_messages() -> None:
    ours = logging.getLogger("sstcast")
    ours.setLevel(logging.INFO)
    ours.handlers = [logging.StreamHandler()]


def _print_ranking() -> None:
    if not Preflight.experiments:  # only --help or the like has run
        return
    from sstcast.runs.ranking import ranked_table
    from sstcast.runs.store import Store

    runs = [run for name in Preflight.experiments for run in Store(name).runs_of(os.environ[COMMAND_ID])]
    if runs:
        print(f"\n{ranked_table(runs)}")
        print(f"Files: {os.path.commonpath([run.data.tags['output_folder'] for run in runs])}")
        print("Compare runs in the MLflow UI: `make ui` in a checkout, or `sstcast ui`")
