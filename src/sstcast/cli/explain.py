"""`explain.py`: Shapley values, sensitivity maps and forward selection for stored runs."""

import hashlib
import json
import logging
import textwrap

import hydra
from omegaconf import DictConfig

from sstcast.cli.command import as_command, output_folder
from sstcast.config import CONFIG_FOLDER
from sstcast.config.composing import resolved
from sstcast.settings.commands import Explain, Map

log = logging.getLogger(__name__)

HELP = """\
Show what drives a stored run: which seas matter, Shapley values, sensitivity to SST, forward selection.

  explain.py                                the newest run
  explain.py run=pdo-gru force.years=[1982,1988]
  explain.py run=wpshrl-eofp-nn_ensemble sensitivity.years=[1998]
"""


@hydra.main(config_path=str(CONFIG_FOLDER), config_name="explain", version_base="1.3")
def _explain(hydra_config: DictConfig) -> None:
    config = Explain.from_config(resolved(hydra_config))
    from sstcast.cli.chosen import chosen_runs, folder_of, tracked
    from sstcast.plots.maps import drawn_on
    from sstcast.reports.explanation import write_explanation
    from sstcast.reports.geography import geography_of
    from sstcast.workflows.explaining import explain

    decisive = config.to_config(
        ("shap", "force", "sensitivity", "selection", "cell", "station", "season", "lead", "seed")
    )
    if config.map != Map():  # without it, runs that were explained before there were such keys are still found
        decisive |= config.to_config(["map"])
    fingerprint = hashlib.sha256(json.dumps(decisive).encode()).hexdigest()[:16]
    runs = chosen_runs(config)
    for run in runs:
        stored, folder = tracked(run), folder_of(run, runs, output_folder())
        if config.resume and stored.mlflow_run.data.tags.get("explained") == fingerprint:
            log.info("%s: explained already", run.label)
            continue
        geography = geography_of(run, config.map, config.data)
        found = explain(run, config)
        for paragraph in (found.sentence, *found.reasons):
            print(f"{textwrap.fill(paragraph, 120)}\n")
        print(found.importances.head(12).to_string(index=False), flush=True)
        with stored.store.staged(folder, run.id) as staging, drawn_on(geography):
            write_explanation(staging, found)
        stored.store.client.set_tag(run.id, "explained", fingerprint)
        print(f"Explanation: {folder / 'explanation.html'}, also in MLflow run {run.id}")


def main() -> None:
    with as_command(HELP):
        _explain()
