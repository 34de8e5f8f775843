"""`evaluate.py`: stored runs ranked with intervals, and a report of their figures."""

import textwrap
from contextlib import nullcontext

import hydra
from omegaconf import DictConfig

from sstcast.cli.command import as_command, output_folder
from sstcast.config import CONFIG_FOLDER
from sstcast.config.composing import resolved
from sstcast.settings.commands import Evaluate

PRINTED_SCORES = ("msss", "cor", "abs_cor", "rmse", "rpss", "rpss_beyond_trend")
HELP = """\
Rank stored runs with intervals, and write a report of their figures. Only the audit refits.

  evaluate.py                          the newest run
  evaluate.py multirun=true            all the runs of the newest command
  evaluate.py run=[pdo-gru,pdo-lstm]   by name or by id
  evaluate.py audit=true               is its skill real?
"""


@hydra.main(config_path=str(CONFIG_FOLDER), config_name="evaluate", version_base="1.3")
def _evaluate(hydra_config: DictConfig) -> None:
    config = Evaluate.from_config(resolved(hydra_config))
    from sstcast.cli.chosen import chosen_runs, tracked
    from sstcast.reports.evaluation import write_report
    from sstcast.reports.ranking import rankings
    from sstcast.runs.derived import describe_report

    runs = chosen_runs(config)
    ranked = rankings(runs)
    for ranking in ranked:
        table = ranking.shown(PRINTED_SCORES, " ").to_string(index=False, justify="left")
        print(f"{ranking.heading}\n{table}\n{textwrap.fill(ranking.verdict(), 120)}\n", flush=True)

    audits = None
    if config.audit:
        from sstcast.reports.audit import AuditSection
        from sstcast.workflows.auditing import audit

        audits = AuditSection([audit(run, config) for run in runs])
        for verdict in audits.verdicts():
            print(f"{textwrap.fill(verdict, 120)}\n", flush=True)

    # A report on several runs belongs to none of them, so it gets a run of its own.
    tags = {"job": "evaluate", "runs": " ".join(run.id for run in runs[:200])}
    name = f"report-{len(runs)}-runs-simulated" if all(run.simulated for run in runs) else f"report-{len(runs)}-runs"
    first = tracked(runs[0])
    store = first.store
    experiment_id = first.mlflow_run.info.experiment_id
    owner = store.run(experiment_id, name, {}, tags) if len(runs) > 1 else nullcontext(first.id)
    with owner as run_id, store.staged(output_folder(), run_id) as staging:
        write_report(staging, ranked, audits)
        if len(runs) > 1:
            describe_report(store, run_id, runs, [ranking.verdict() for ranking in ranked])
    print(f"Report: {output_folder() / 'report.html'}, also in MLflow run {run_id}")


def main() -> None:
    with as_command(HELP):
        _evaluate()
