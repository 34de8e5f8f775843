"""`forecast.py`: a stored run's pipeline, fitted again on all there is, issues an outlook."""

import hydra
from omegaconf import DictConfig

from sstcast.cli.command import as_command, output_folder
from sstcast.config import CONFIG_FOLDER
from sstcast.config.composing import resolved
from sstcast.settings.commands import Forecast

HELP = """\
Fit a stored run's pipeline again on all the years there are, and issue its outlook.

  forecast.py                                  the newest run
  forecast.py run=pdo_forecast-auto refresh=true forecast.normal=[1991,2020]
  forecast.py forecast.as_of=1997-05           as it would have been then
  forecast.py 'forecast.exceed=[200,400,90%]'  the chance of passing each
  forecast.py 'forecast.issuer=Met Service' forecast.logo=logo.png map.borders=country.shp map.clip=true
"""


@hydra.main(config_path=str(CONFIG_FOLDER), config_name="forecast", version_base="1.3")
def _forecast(hydra_config: DictConfig) -> None:
    config = Forecast.from_config(resolved(hydra_config))
    from sstcast.cli.chosen import chosen_runs, folder_of, tracked
    from sstcast.reports.bulletin.earlier import replacing_outlook
    from sstcast.reports.bulletin.page import write_bulletin
    from sstcast.runs.derived import describe_outlook
    from sstcast.workflows.forecasting import forecast

    runs = chosen_runs(config)
    for run in runs:
        bulletin = forecast(run, config)
        params = {
            "run": run.id,
            "forecast.as_of": bulletin.dataset.attrs["as_of"],
            "forecast.normal": str(list(bulletin.outlook.normal_years)),
        }
        hashes = "\n".join(f"{name} {entry['sha256']}" for name, entry in bulletin.inputs.items())
        store, trained = tracked(run).store, tracked(run).mlflow_run.info
        folder = folder_of(run, runs, output_folder())
        with (
            replacing_outlook(folder),
            store.run(
                trained.experiment_id, f"outlook-{trained.run_name}", params, {"job": "forecast", "inputs": hashes}
            ) as run_id,
            store.staged(folder, run_id) as staging,
        ):
            write_bulletin(bulletin, staging)
            describe_outlook(store, run_id, run, bulletin.inputs, [bulletin.title, *bulletin.summary().splitlines()])
        print(f"\n{bulletin.title}\n{bulletin.summary()}")
        print(f"Outlook: {folder / 'forecast.html'}, also in MLflow run {run_id}")


def main() -> None:
    with as_command(HELP):
        _forecast()
