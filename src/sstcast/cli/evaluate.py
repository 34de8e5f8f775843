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
  evaluate.py map.borders=kenya.shp map.clip=true
"""


@hydra.main(config_path=str(CONFIG_FOLDER), config_name="evaluate", version_base="1.3")
def _evaluate(hydra_config: DictConfig) -> None:
    config = Evaluate.from_config(resolved(hydra_config))
    from sstcast.cli.chosen import chosen_runs, tracked
    from sstcast.plots.maps import drawn_on
    from sstcast.reports.conclusion import conclusion
    from sstcast.reports.description import run_verdict
    from sstcast.reports.evaluation import write_report
    from sstcast.reports.geography import geography_of
    from sstcast.reports.ranking import rankings
    from sstcast.reports.score_tables import case_table
    from sstcast.reports.skill import MOST_LEADS_LISTED
    from sstcast.reports.standing import comparisons
    from sstcast.runs.derived import describe_audited, describe_report

    runs = chosen_runs(config)
    geography = geography_of(runs, config.map, config.data)
    ranked = rankings(runs)
    for alike in comparisons(ranked):
        if len(alike.rankings) == 1 or (len(alike.runs) > 1 and len(alike.rankings) <= MOST_LEADS_LISTED):
            tables = {ranking.heading: ranking.shown(PRINTED_SCORES, " ") for ranking in alike.rankings}
        else:
            tables = {f"{alike.best.heading}\n{alike.best.label}": case_table(alike, " ").drop(columns="finding")}
        for heading, table in tables.items():
            print(f"{heading}\n{table.to_string(index=False, justify='left')}\n", flush=True)

    audits = None
    if config.audit:
        from sstcast.reports.audit import AuditSection
        from sstcast.workflows.auditing import audit

        audits = AuditSection([audit(run, config) for run in runs])
    compared = comparisons(ranked, audits)
    for paragraph in [*conclusion(compared).paragraphs, *(audits.leaks_in_words() if audits else ())]:
        print(f"{textwrap.fill(paragraph, 120)}\n", flush=True)

    # A report on several runs belongs to none of them, so it gets a run of its own.
    tags = {"job": "evaluate", "runs": " ".join(run.id for run in runs[:200])}
    name = f"report-{len(runs)}-runs-simulated" if all(run.simulated for run in runs) else f"report-{len(runs)}-runs"
    first = tracked(runs[0])
    store = first.store
    experiment_id = first.mlflow_run.info.experiment_id
    owner = store.run(experiment_id, name, {}, tags) if len(runs) > 1 else nullcontext(first.id)
    with owner as run_id, store.staged(output_folder(), run_id) as staging, drawn_on(geography):
        write_report(staging, compared, audits)
        if len(runs) > 1:
            describe_report(store, run_id, runs, conclusion(compared).paragraphs)
        elif audits:
            describe_audited(store, run_id, run_verdict(compared[0]))
    print(f"Report: {output_folder() / 'report.html'}, also in MLflow run {run_id}")


def main() -> None:
    with as_command(HELP):
        _evaluate()
