"""`forecast.py`: a stored run's pipeline, fitted again on all there is, issues an outlook."""

import hydra
from omegaconf import DictConfig

from sstcast.cli.checks import checked
from sstcast.cli.command import CONFIG_FOLDER, as_command, output_folder, plain
from sstcast.cli.options import ForecastConfig

HELP = """\
Fit a stored run's pipeline again on all the years there are, and issue its outlook.

  forecast.py                                  the newest run
  forecast.py run=pdo_forecast-lim refresh=true forecast.normal=[1991,2020]
  forecast.py forecast.as_of=1997-05           as it would have been then
"""


@hydra.main(config_path=str(CONFIG_FOLDER), config_name="forecast", version_base="1.3")
def _forecast(hydra_config: DictConfig) -> None:
    config = checked(ForecastConfig, plain(hydra_config))

    from sstcast.cli.chosen import chosen_runs, folder_of
    from sstcast.cli.forecasting import issue

    runs = chosen_runs(config)
    for run in runs:
        issue(run, config, folder_of(run, runs, output_folder()))


def main() -> None:
    with as_command(HELP):
        _forecast()
