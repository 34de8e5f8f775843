"""`explain.py`: Shapley values, sensitivity maps and forward selection for stored runs."""

import hydra
from omegaconf import DictConfig

from sstcast.cli.checks import checked
from sstcast.cli.command import CONFIG_FOLDER, as_command, output_folder, plain
from sstcast.cli.schema import ExplainConfig


@hydra.main(config_path=str(CONFIG_FOLDER), config_name="explain", version_base="1.3")
def _explain(hydra_config: DictConfig) -> None:
    config = checked(ExplainConfig, plain(hydra_config))
    from sstcast.cli.explaining import explain_run
    from sstcast.plots.page import file_name
    from sstcast.runs.store import Store
    from sstcast.runs.stored import select

    runs = select(Store(create=False), config.runs, multirun=config.multirun, experiment=config.tracking.experiment)
    for run in runs:
        own = f"{file_name(run.label)}-{run.id[:8]}" if len(runs) > 1 else ""
        explain_run(run, config, output_folder() / own)


def main() -> None:
    with as_command():
        _explain()
