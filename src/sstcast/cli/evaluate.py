"""`evaluate.py`: stored runs ranked with intervals, and a report of their figures."""

import textwrap
from contextlib import nullcontext

import hydra
from omegaconf import DictConfig

from sstcast.cli.checks import checked
from sstcast.cli.command import CONFIG_FOLDER, as_command, output_folder, plain
from sstcast.cli.options import EvaluateConfig

HELP = """\
Rank stored runs with intervals, and write a report of their figures. Only the audit refits.

  evaluate.py                          the newest run
  evaluate.py multirun=true            all the runs of the newest command
  evaluate.py run=[pdo-gru,pdo-lstm]   by name or by id
  evaluate.py audit=true               is its skill real?
"""


@hydra.main(config_path=str(CONFIG_FOLDER), config_name="evaluate", version_base="1.3")
def _evaluate(hydra_config: DictConfig) -> None:
    config = checked(EvaluateConfig, plain(hydra_config))
    from sstcast.cli.chosen import chosen_runs
    from sstcast.reports.evaluation import write_report
    from sstcast.reports.ranking import rankings

    runs = chosen_runs(config)
    store, ranked, audit = runs[0].store, rankings(runs), None
    for ranking in ranked:
        table = ranking.shown(("msss", "cor", "abs_cor", "rmse", "rpss", "rpss_beyond_trend"), " ").to_string(
            index=False, justify="left"
        )
        print(f"{ranking.heading}\n{table}\n{textwrap.fill(ranking.verdict(), 120)}\n", flush=True)

    if config.audit:
        from sstcast.cli.auditing import audit_run
        from sstcast.reports.audit import AuditSection

        audit = AuditSection([audit_run(run, config) for run in runs])
        for verdict in audit.verdicts():
            print(f"{textwrap.fill(verdict, 120)}\n", flush=True)

    # A report on several runs belongs to none of them, so it gets a run of its own.
    tags = {"job": "evaluate", "runs": " ".join(run.id for run in runs[:200])}
    name = f"report-{len(runs)}-runs" + "-simulated" * all(run.simulated for run in runs)
    owner = store.run(runs[0].mlflow_run.info.experiment_id, name, {}, tags) if runs[1:] else nullcontext(runs[0].id)
    with owner as run_id, store.staged(output_folder(), run_id) as staging:
        write_report(staging, ranked, audit)
    print(f"Report: {output_folder() / 'report.html'}, also in MLflow run {run_id}")


def main() -> None:
    with as_command(HELP):
        _evaluate()
