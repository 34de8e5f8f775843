"""What each of the usual shortcuts adds to a pipeline's scores."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from sstcast.climate.anomalies import Climatology
from sstcast.climate.modes import leading_modes
from sstcast.data.record import Record
from sstcast.data.task import Task
from sstcast.hindcast.extraction import view_of_all_years
from sstcast.hindcast.pipeline import Pipeline, run_together
from sstcast.hindcast.protocols import Paper, Strict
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


def leak_gap(pipeline: Pipeline) -> pd.DataFrame:
    """`msss` and `cor`, and their gaps to `strict`, with a row for each shortcut alone and one for `paper`.

    Every row has `strict`'s definition of `cor`, so that a gap is not one between definitions.
    """
    strict = replace(pipeline, protocol=Strict(), probabilities=False)
    protocols = {"strict": Strict(), **SHORTCUTS, "paper": Paper()}
    variants = {name: replace(strict, protocol=protocol).by_case() for name, protocol in protocols.items()}
    variants[SCREENING] = [replace(of_case, task=screened(of_case)) for of_case in variants["strict"]]
    rows = {}
    for name, cases in variants.items():
        results = [replace(result.predictions, scoring=Scoring()) for result in run_together(cases, persistence=False)]
        by_case = [(found.msss(), float(mean(found.column_scores()["cor"]))) for found in with_one_reference(results)]
        rows[name] = np.mean(by_case, axis=0)
    table = pd.DataFrame(rows, ["msss", "cor"]).T
    return table.join((table - table.loc["strict"]).add_suffix("_gap")).rename_axis("preparation").reset_index()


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
