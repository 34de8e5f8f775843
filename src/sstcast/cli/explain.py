"""`explain.py`: Shapley values, sensitivity maps and forward selection for stored runs."""

import hydra
from omegaconf import DictConfig

from sstcast.cli.checks import checked
from sstcast.cli.command import CONFIG_FOLDER, as_command, output_folder, plain
from sstcast.cli.schema import ExplainConfig


@hydra.main(config_path=str(CONFIG_FOLDER), config_name="explain", version_base="1.3")
def _explain(hydra_config: DictConfig) -> None:
    config = checked(ExplainConfig, plain(hydra_config))
    from sstcast.cli.chosen import chosen_runs, folder_of
    from sstcast.cli.explaining import explain_run

    runs = chosen_runs(config)
    for run in runs:
        explain_run(run, config, folder_of(run, runs, output_folder()))


def main() -> None:
    with as_command():
        _explain()
