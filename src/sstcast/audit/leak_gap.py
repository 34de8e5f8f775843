"""What each of the usual shortcuts adds to a pipeline's scores."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from sstcast.climate.anomalies import Climatology
from sstcast.climate.modes import leading_modes
from sstcast.data.record import Record
from sstcast.data.samples import Fold
from sstcast.data.task import Task
from sstcast.hindcast.extraction import view_of_all_years
from sstcast.hindcast.pipeline import Pipeline, run_together
from sstcast.hindcast.protocols import Paper, Strict
from sstcast.models.canonical import Sizes
from sstcast.models.cca import OnModes
from sstcast.models.each import EVERY_YEAR, Share
from sstcast.verify.predictions import Scoring, with_one_reference
from sstcast.verify.scores import correlation, mean

SHORTCUTS = {
    "annual cycle and trend from all years": Strict(target=Paper().target, predictors=Paper().predictors),
    "EOFs, zones and masks from all years": Strict(patterns=Paper().patterns),
    "scaling from all years": Strict(scaler=Paper().scaler),
    "no gap between training and test": Strict(has_gaps=False),
}
SCREENING = "predictors screened on all years"
SCREENING_LEVEL = 0.05
MODES = "numbers of modes chosen on all years"


def leak_gap(pipeline: Pipeline) -> pd.DataFrame:
    """`msss` and `cor`, and their gaps to `strict`, with a row for each shortcut alone and one for `paper`.

    Every row has `strict`'s definition of `cor`, so that a gap is not one between definitions.
    """
    strict = replace(pipeline, protocol=Strict(), probabilities=False)
    protocols = {"strict": Strict(), **SHORTCUTS, "paper": Paper()}
    variants = {name: replace(strict, protocol=protocol).by_case() for name, protocol in protocols.items()}
    variants[SCREENING] = [replace(of_case, task=screened(of_case)) for of_case in variants["strict"]]
    if isinstance(strict.model, OnModes) and strict.model.search:
        variants[MODES] = [with_modes_of_all_years(of_case) for of_case in variants["strict"]]
    rows = {name: _msss_and_cor(variants.pop(name)) for name in list(variants)}  # each holds its plan until dropped
    table = pd.DataFrame(rows, ["msss", "cor"]).T
    return table.join((table - table.loc["strict"]).add_suffix("_gap")).rename_axis("preparation").reset_index()


def _msss_and_cor(cases: list[Pipeline]) -> np.ndarray:
    """Their means over the cases."""
    hindcasts = run_together(cases, persistence=False, needed="forecasts")
    results = with_one_reference([replace(hindcast.predictions, scoring=Scoring()) for hindcast in hindcasts])
    return np.mean([(found.msss(), float(mean(found.column_scores()["cor"]))) for found in results], axis=0)


def with_modes_of_all_years(pipeline: Pipeline) -> Pipeline:
    """With the numbers of modes that do best on the years that are scored, as CPT chooses them."""
    plan, model = pipeline.plan(), pipeline.model
    assert isinstance(model, OnModes)
    errors: dict[str, np.ndarray] = {}
    candidates = model.candidates(plan.samples.observed.shape[1])
    for fold, prepared, training in zip(plan.folds, plan.preparations, plan.sets, strict=True):
        rows = np.concatenate(fold)
        x, y = prepared.scaled(rows)
        both = replace(training, x=x, y=y, timing=plan.samples.timing.take(rows), with_gaps=None)
        whole = {"": Share(EVERY_YEAR, np.arange(x.shape[2]))}
        for name, share in (model.shares(both) if plan.task.models else whole).items():
            is_test = share.rows(x) >= len(fold.train)
            if model.for_member(name).search and is_test.any():
                own_fold = Fold(np.flatnonzero(~is_test), np.flatnonzero(is_test))
                errors[name] = errors.get(name, 0) + model.errors(model.transformed(share.of(both)), [own_fold])[1]
    best = {name: model.stated(Sizes(*candidates[of_sizes.argmin()])) for name, of_sizes in errors.items()}
    if plan.task.models:
        return pipeline.with_model(model.with_settings({"modes": {**(model.modes or {}), **best}}))
    return pipeline.with_model(model.with_sizes(best[""]))


def screened(pipeline: Pipeline) -> Task:
    """With only the cells or indices that correlate with the target over all years, as read off a correlation map."""
    plan = pipeline.plan()
    task, samples = plan.task, plan.samples
    time = samples.timing.time
    anomalies = samples.observed - Climatology.fit(time, samples.observed).at(time)
    standard = np.nan_to_num(anomalies / np.sqrt(mean(anomalies**2)).clip(min=1e-12))
    leading_mode = standard @ leading_modes(standard, 1)[0].T  # of a lone target, itself
    t = stdtrit(len(time) - 2, 1 - SCREENING_LEVEL / 2)
    significant = t / np.sqrt(t * t + len(time) - 2)

    drivers, kept = [], []
    for driver, inputs in zip(task.predictors, samples.inputs, strict=True):
        columns = np.arange(driver.values.shape[1])
        if not driver.role:
            view = view_of_all_years(task, driver, inputs, Strict())
            latest = inputs[:, -(driver.season_length or 1) :]
            parts = [correlation(leading_mode, view.anomalies(block)[latest].mean(axis=1)) for block in driver.blocks()]
            strength = np.nan_to_num(np.abs(np.hstack(parts)))
            columns = np.flatnonzero(strength >= min(significant, np.quantile(strength, 0.95)))
        drivers.append(driver.take_columns(columns))
        kept.append(columns)
    if not (refit := task.refit):
        return replace(task, predictors=tuple(drivers))

    def refit_screened(seen: np.ndarray) -> tuple[Record, Record]:
        predictors, target = refit(seen)
        return predictors.take_columns(kept[0]), target

    return replace(task, predictors=tuple(drivers), refit=refit_screened)
