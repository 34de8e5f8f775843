"""`train.py`: one hindcast, or with -m one for each combination, then a ranked table."""

import logging
import os
import re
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
from omegaconf import DictConfig

from sstcast.cli.checks import checked_training
from sstcast.cli.command import CONFIG_FOLDER, as_command, output_folder, plain
from sstcast.cli.errors import one_line_errors
from sstcast.errors import InputError
from sstcast.runs.faults import check_room, storage_errors

log = logging.getLogger(__name__)

HELP = """\
Run hindcasts, track them in MLflow, and rank them.

  train.py data=pdo model=gru model.hidden=32
  train.py -m data=wpshrl extractor=nino34,zone model=lr,nn_ensemble
  train.py source=simulated      (needs no download)
  train.py data=seasonal data.target.path=rain.csv data.target.season=JJAS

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
        checked = [checked_training(plain(config), typed) for config, typed in jobs]
        from sstcast.cli.build import build_job

        studies: dict[Path, dict[str, str]] = {}
        logging.getLogger("sstcast").propagate = False  # until a job begins, Hydra would print each line again
        try:
            records = [build_job(config, typed).record for config, (_, typed) in zip(checked, jobs, strict=True)]
        finally:
            logging.getLogger("sstcast").propagate = True
        for config, record in zip(checked, records, strict=True):
            if (
                record.searches
                and studies.setdefault(record.study_folder, record.study_subject) != record.study_subject
            ):
                raise InputError(
                    f"tune.name={config['tune']['name']} would name several different studies; leave it out, "
                    "or make it differ, as in 'tune.name=night-${model.name}'"
                )
        os.environ[COMMAND_ID] = uuid.uuid4().hex


@hydra.main(config_path=str(CONFIG_FOLDER), config_name="train", version_base="1.3")
def _train(hydra_config: DictConfig) -> None:
    from sstcast.cli.build import build_job
    from sstcast.cli.compute import open_fitter
    from sstcast.runs.store import Store
    from sstcast.runs.tracking import track

    typed = HydraConfig.get().overrides.task
    config = checked_training(plain(hydra_config), typed)
    job = build_job(config, typed)
    if job.record.config["baseline"] != config["baseline"]:
        log.info("This study goes on with baseline=trend, as it began; baseline=auto begins another.")
    # Put into words here: on its way from a launcher's worker, an error loses its causes.
    with storage_errors(output_folder()):
        check_room(output_folder())
        store, command_id = Store(), os.environ.setdefault(COMMAND_ID, uuid.uuid4().hex)
        with open_fitter(config, job.pipeline.model) as fit:
            track(store, job.record, job.pipeline, output_folder(), command_id, fit)


def main() -> None:
    os.environ.pop(COMMAND_ID, None)
    sys.argv[1:] = _for_hydra(sys.argv[1:])
    with as_command(HELP):
        try:
            _train()
        except (Exception, KeyboardInterrupt):
            with suppress(InputError):  # the store itself may be what failed
                _print_ranking()
            raise
        _print_ranking()


def _for_hydra(words: list[str]) -> list[str]:
    """Hydra cannot parse a flag between two settings, nor put a list in the place of a range."""
    flags = [word for word in words if word in ("-m", "--multirun")]
    result = flags[:1]
    for word in words:
        if space := re.match(r"((?:model|extractor)\.space\.[\w.]+)=[\[{]", word):
            result += [f"{space[1]}=null", f"++{word}"]
        elif word not in flags:
            result.append(word)
    return result


def _sweep(config: DictConfig) -> list[tuple[str, ...]]:
    """Each job's overrides, as Hydra's own sweeper will expand them."""
    params = config.hydra.sweeper.get("params") or {}
    words = [*(f"{key}={value}" for key, value in params.items()), *config.hydra.overrides.task]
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
    from sstcast.runs.ranking import ranked_table
    from sstcast.runs.store import Store

    if runs := Store(create=False).runs_of_command(os.environ[COMMAND_ID]):
        print(f"\n{ranked_table(runs)}")
        print(f"Files: {os.path.commonpath([run.data.tags['output_folder'] for run in runs])}")
        print("Compare runs in the MLflow UI: `make ui` in a checkout, or `sstcast ui`")
