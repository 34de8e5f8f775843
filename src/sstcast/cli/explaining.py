"""Which explanations one run gets."""

import hashlib
import logging
from dataclasses import replace
from pathlib import Path

import numpy as np

from sstcast.cli.options import ExplainConfig
from sstcast.cli.rebuild import rebuild
from sstcast.climate.months import month_label
from sstcast.errors import InputError
from sstcast.explain.attribution import Attribution, attribute, evenly, season_rows
from sstcast.explain.selection import forward_selection
from sstcast.explain.sensitivity import sensitivity
from sstcast.hindcast import Hindcast, Holdout, Pipeline
from sstcast.hindcast.splits import FromYear
from sstcast.models import Stepwise
from sstcast.reports.explanation import Explanation
from sstcast.runs.stored import StoredRun

log = logging.getLogger(__name__)

STUDY_A_YEARS = [1995, 2001, 2013]
STUDY_B_WINTERS = [1975, 1976, 1997, 1998]


def explain_run(run: StoredRun, config: ExplainConfig, folder: Path) -> None:
    chosen = {name for name in ("station", "lead") if getattr(config, name) is not None}
    settings = config.model_dump_json(include={"shap", "force", "sensitivity", "selection", "cell", "seed"} | chosen)
    fingerprint = hashlib.sha256(settings.encode()).hexdigest()[:16]
    if config.resume and run.tags.get("explained") == fingerprint:
        log.info("%s: explained already", run.label)
        return
    if config.lead and config.lead not in run.leads:
        raise InputError(f"lead={config.lead}: {run.label} has {f'the leads {run.leads}' if run.leads else 'no leads'}")
    run = run.by_lead()[run.leads.index(config.lead) if config.lead else 0]
    subject, pipeline, result = rebuild(run, config)
    log.info("Explaining %s, run %s", subject, run.id)
    seasons, years = _seasons(result, config), _sensitivity_years(result, config)

    def values_of(rows: np.ndarray) -> Attribution:
        options = config.shap.model_dump(exclude={"samples"})
        return attribute(result, rows, **options, seed=config.seed, threads=config.threads)

    with run.store.staged(folder, run.id) as staging:
        page = Explanation(staging, run, subject)
        forecast = result.plan.tested[np.isfinite(result.predictions.forecast[:, 0])]
        rows = evenly(forecast, config.shap.samples or len(forecast))
        print(page.shapley_values(values_of(rows), config.shap.background).head(12).to_string(index=False), flush=True)
        if seasons:
            page.seasons({year: values_of(own) for year, own in seasons.items()}, config.force.months)
        if years:
            own = sensitivity(result)
            linear = own
            if not isinstance(pipeline.model, Stepwise):
                linear = sensitivity(pipeline.with_model(Stepwise()).run())
            page.sensitivity({"lr": linear, run.config["model"]["name"]: own}, years)
        if config.selection.repeats and len(result.forecasters[0].names) > 1:
            _select(page, pipeline, result, config)
        page.write()
    run.store.client.set_tag(run.id, "explained", fingerprint)
    print(f"Explanation: {folder / 'explanation.html'}, also in MLflow run {run.id}")


def _select(page: Explanation, pipeline: Pipeline, result: Hindcast, config: ExplainConfig) -> None:
    """Rolling folds share no training years, so selection gets one cut: that of the split, or its last block."""
    split, years = pipeline.split, result.plan.samples.timing.time // 12
    first = split.first_year(years) if isinstance(split, FromYear) else result.plan.first_years[-1]
    # The last fold's settings were tuned on rows before that cut.
    latest = pipeline.with_settings(pipeline.tuned[-1].settings if pipeline.tuned else {})
    try:
        holdout = replace(latest, split=Holdout(first)).plan()
        page.selection(forward_selection(holdout, latest.model, **config.selection.model_dump()), first)
    except InputError as error:
        note = f"Forward selection is left out: cut at {first}, {str(error).partition(';')[0]}."
        log.warning(note)
        page.page.text(note, "note")


def _seasons(result: Hindcast, config: ExplainConfig) -> dict[int, np.ndarray]:
    """Of the default winters, those in the record; of the user's, all."""
    wanted = STUDY_B_WINTERS if config.force.years is None else config.force.years
    seasons = {year: season_rows(result, year, config.force.months) for year in wanted}
    if config.force.years and (lacking := [year for year, rows in seasons.items() if not len(rows)]):
        first, last = result.plan.samples.timing.last_usable[[0, -1]]
        raise InputError(
            f"force.years: no sample's predictors end in months {config.force.months} from {lacking[0]}; "
            f"they end from {month_label(first)} to {month_label(last)}"
        )
    return {year: rows for year, rows in seasons.items() if len(rows)}


def _sensitivity_years(result: Hindcast, config: ExplainConfig) -> list[int]:
    task, wanted, tested = result.plan.task, config.sensitivity.years, result.predictions.time // 12
    if task.predictors.columns.grid is None:
        if wanted:
            raise InputError(f"sensitivity.years: data={task.name} reads no field, so it has no such map")
        return []
    if wanted is None:
        return [year for year in STUDY_A_YEARS if year in tested] or [int(tested[-1])]
    if lacking := [year for year in wanted if year not in tested]:
        raise InputError(f"sensitivity.years: {lacking[0]} was not tested; choose from {tested[0]} to {tested[-1]}")
    return list(dict.fromkeys(wanted))
