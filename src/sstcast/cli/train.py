"""`train.py`: one hindcast, or with -m one for each combination, then a ranked table."""

import logging
import os
import sys
import uuid
from collections.abc import Sequence
from contextlib import suppress
from itertools import product
from pathlib import Path
from typing import Any

import hydra
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.experimental.callback import Callback
from omegaconf import DictConfig, OmegaConf

from sstcast.cli.command import as_command, output_folder
from sstcast.cli.errors import one_line_errors
from sstcast.cli.words import for_hydra
from sstcast.config import CONFIG_FOLDER
from sstcast.config.checks import checked_training
from sstcast.config.composing import resolved
from sstcast.errors import InputError

log = logging.getLogger(__name__)

HELP = """\
Run hindcasts, track them in MLflow, and rank them.

  train.py data=pdo model=gru model.hidden=32
  train.py -m data=wpshrl extractor=nino34,zone model=lr,nn_ensemble
  train.py source=simulated      (needs no download)
  train.py data=seasonal data.target.path=rain.csv data.target.season=JJAS
  train.py mine.yaml seed=1      (settings from a file, and then any others)

Choose with group=option; -m runs every combination.

{groups}
"""

COMMAND_ID = "SSTCAST_COMMAND_ID"  # in the environment, so that it reaches jobs in other processes


class Preflight(Callback):
    """Checks every job of the command before the first one trains, or any folder is made. Then names the command."""

    def on_run_start(self, config: DictConfig, **_: Any) -> None:
        with one_line_errors():  # Hydra would turn an exception into a warning, and go on
            self._check([(config, config.hydra.overrides.task)])

    def on_multirun_start(self, config: DictConfig, **kwargs: Any) -> None:
        with one_line_errors():
            self._check([(hydra.compose(kwargs["config_name"], list(job)), job) for job in _sweep(config)])

    def _check(self, jobs: list[tuple[DictConfig, Sequence[str]]]) -> None:
        checked = [(checked_training(resolved(config), typed), typed) for config, typed in jobs]
        from sstcast.workflows.training import build_tracked_job

        logging.getLogger("sstcast").propagate = False  # until a job begins, Hydra would print each line again
        try:
            records = [build_tracked_job(config, typed).record for config, typed in checked]
        finally:
            logging.getLogger("sstcast").propagate = True
        studies: dict[Path, dict[str, str]] = {}
        for record in (record for record in records if record.searches):
            if studies.setdefault(record.study_folder, record.study_subject) != record.study_subject:
                raise InputError(
                    f"tune.name={record.config['tune']['name']} would name several different studies; leave it out, "
                    "or make it differ, as in 'tune.name=night-${model.name}'"
                )
        os.environ[COMMAND_ID] = uuid.uuid4().hex


@hydra.main(config_path=str(CONFIG_FOLDER), config_name="train", version_base="1.3")
def _train(hydra_config: DictConfig) -> None:
    from sstcast.workflows.tracking import train_tracked
    from sstcast.workflows.training import build_tracked_job

    typed = HydraConfig.get().overrides.task
    config = checked_training(resolved(hydra_config), typed)
    job = build_tracked_job(config, typed)
    if job.record.config["baseline"] != config["baseline"]:
        log.info("This study goes on with baseline=trend, as it began; baseline=auto begins another.")
    if job.record.config["model"] != config["model"]:
        log.info("This study goes on with plain networks, as it began; linear_start=true on each begins another.")
    train_tracked(job, output_folder(), os.environ.setdefault(COMMAND_ID, uuid.uuid4().hex))


def main() -> None:
    os.environ.pop(COMMAND_ID, None)
    with one_line_errors():
        sys.argv[1:] = for_hydra(sys.argv[1:])
    with as_command(HELP):
        try:
            _train()
        except (Exception, KeyboardInterrupt):
            with suppress(InputError):  # the store itself may be what failed
                _print_ranking()
            raise
        _print_ranking()


def _sweep(config: DictConfig) -> list[tuple[str, ...]]:
    """Each job's overrides, as Hydra's own sweeper will expand them."""
    params = config.hydra.sweeper.get("params") or {}
    as_typed: Any = OmegaConf.to_container(config.hydra.overrides.task)  # unresolved: a name may hold "${"
    words = [*(f"{key}={value}" for key, value in params.items()), *as_typed]
    choices = {}
    for override in OverridesParser.create(GlobalHydra.instance().config_loader()).parse_overrides(words):
        key = override.get_key_element()
        if override.is_sweep_override():
            choices[key] = [f"{key}={value}" for value in override.sweep_string_iterator()]
        else:
            choices[key] = [str(override.input_line)]
    return list(product(*choices.values()))


def _print_ranking() -> None:
    if COMMAND_ID not in os.environ:  # only --help or the like has run
        return
    from sstcast.reports.console import ranked_table
    from sstcast.runs.store import Store

    store = Store(create=False)
    if runs := store.runs_of_command(os.environ[COMMAND_ID]):
        print(f"\n{ranked_table(store, runs)}")
        print(f"Files: {os.path.commonpath([run.data.tags['output_folder'] for run in runs])}")
        print("Compare runs in the MLflow UI: `make ui` in a checkout, or `sstcast ui`")
