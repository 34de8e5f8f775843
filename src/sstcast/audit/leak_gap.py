"""What each of the usual shortcuts adds to a pipeline's scores."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from sstcast.climate.anomalies import Baseline
from sstcast.climate.modes import leading_modes
from sstcast.data.task import Task, Timing
from sstcast.hindcast.extraction import Sight
from sstcast.hindcast.pipeline import Pipeline, run_together
from sstcast.hindcast.protocols import STEPS, Paper, Protocol, Strict
from sstcast.models.scaling import Scaling
from sstcast.verify.predictions import Scoring, with_one_reference
from sstcast.verify.scores import correlation, mean

SHORTCUTS = {
    "anomalies": "annual cycle and trend from all years",
    "patterns": "EOFs, zones and masks from all years",
    "scaling": "scaling from all years",
    "overlap": "no gap between training and test",
}
SCREENING = "predictors screened on all years"
SCREENING_LEVEL = 0.05


class OneShortcut(Protocol):
    """`strict`, with one step done as under `paper`."""

    def __init__(self, step: str) -> None:
        self.name, self.leaks = f"paper's {step}", STEPS & {step}
        self._by_step = {each: Paper() if each == step else Strict() for each in SHORTCUTS}
        self.area_weights = self._by_step["patterns"].area_weights
        self.earns_trend = self._by_step["anomalies"].earns_trend

    def baseline(self, task: Task, months: np.ndarray, values: np.ndarray) -> Baseline:
        return self._by_step["anomalies"].baseline(task, months, values)

    def scaling(self, values: np.ndarray) -> Scaling:
        return self._by_step["scaling"].scaling(values)

    def clear_of(self, timing: Timing, test: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self._by_step["overlap"].clear_of(timing, test)


def leak_gap(pipeline: Pipeline) -> pd.DataFrame:
    """`msss` and `cor`, and their gaps to `strict`, with a row for each shortcut alone and one for `paper`.

    Every row has `strict`'s definition of `cor`, so that a gap is not one between definitions.
    """
    strict = replace(pipeline, protocol=Strict(), probabilities=False)
    variants = {
        "strict": strict.by_lead(),
        **{name: replace(strict, protocol=OneShortcut(step)).by_lead() for step, name in SHORTCUTS.items()},
        "paper": replace(strict, protocol=Paper()).by_lead(),
        SCREENING: [replace(own, task=screened(own)) for own in strict.by_lead()],
    }
    rows = {}
    for name, leads in variants.items():
        results = [replace(each.predictions, scoring=Scoring()) for each in run_together(leads, persistence=False)]
        by_lead = [(each.msss(), float(mean(each.column_scores()["cor"]))) for each in with_one_reference(results)]
        rows[name] = np.mean(by_lead, axis=0)
    table = pd.DataFrame(rows, ["msss", "cor"]).T
    return table.join((table - table.loc["strict"]).add_suffix("_gap")).rename_axis("preparation").reset_index()


def screened(pipeline: Pipeline) -> Task:
    """With only the cells or indices that correlate with the target over all years, as read off a correlation map."""
    plan = pipeline.plan()
    task, samples = plan.task, plan.samples
    time = samples.timing.time
    target = samples.observed - Strict().baseline(task, time, samples.observed).at(time)
    t = stdtrit(len(time) - 2, 1 - SCREENING_LEVEL / 2)
    standard = np.nan_to_num(target / np.sqrt(mean(target**2)).clip(min=1e-12))
    wanted, kept = standard @ leading_modes(standard, 1)[0].T, []  # of several targets, their leading mode
    for driver, inputs in zip(task.drivers, samples.inputs, strict=True):
        if driver.role:
            kept.append(np.arange(driver.values.shape[1]))
            continue
        sight, read = Sight(task, Strict(), driver.months, inputs, inputs), inputs[:, -(driver.season or 1) :]
        strength = np.hstack(
            [correlation(wanted, sight.anomalies(part)[read].mean(axis=1)) for part in driver.blocks()]
        )
        strength = np.nan_to_num(np.abs(strength))
        kept.append(np.flatnonzero(strength >= min(t / np.sqrt(t * t + len(time) - 2), np.quantile(strength, 0.95))))
    refit = task.refit
    task = task.with_drivers([driver.take_columns(own) for driver, own in zip(task.drivers, kept, strict=True)])
    if refit is None:
        return task
    return replace(task, refit=lambda seen: ((both := refit(seen))[0].take_columns(kept[0]), both[1]))
