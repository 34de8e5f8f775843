"""`explain.py`: Shapley values, sensitivity maps and forward selection for stored runs."""

import hydra
from omegaconf import DictConfig

from sstcast.cli.checks import checked
from sstcast.cli.command import CONFIG_FOLDER, as_command, output_folder, plain
from sstcast.cli.options import ExplainConfig

HELP = """\
Show what drives a stored run: Shapley values, sensitivity to SST, forward selection.

  explain.py                                the newest run
  explain.py run=pdo-gru force.years=[1982,1988]
  explain.py run=wpshrl-eofp-nn_ensemble sensitivity.years=[1998]
"""


@hydra.main(config_path=str(CONFIG_FOLDER), config_name="explain", version_base="1.3")
def _explain(hydra_config: DictConfig) -> None:
    config = checked(ExplainConfig, plain(hydra_config))
    from sstcast.cli.chosen import chosen_runs, folder_of
    from sstcast.cli.explaining import explain_run

    runs = chosen_runs(config)
    for run in runs:
        explain_run(run, config, folder_of(run, runs, output_folder()))


def main() -> None:
    with as_command(HELP):
        _explain()
