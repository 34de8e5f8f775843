"""The hindcast of a large grid, a few folds at a time. It gives what the folds would give together."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from sstcast.hindcast.calibration import InnerFolds, calibrated, left_out_forecasts, own_variances
from sstcast.hindcast.loop import Hindcast, Plan, fit_plans
from sstcast.models.base import Model
from sstcast.models.fitting import Fitter, fit_here
from sstcast.verify.predictions import Predictions, kept_precision

WAVE_VALUES = 2**23  # of [fold, sample, target]
LEAST_FOLDS = 2  # in a wave, so that a second core has work


def waves(plan: Plan, models: list[Model], fit: Fitter = fit_here, *, persistence: bool = True) -> Iterator[Hindcast]:
    """Of some folds each, in order and without probabilities. There is a model for each fold."""
    size = max(WAVE_VALUES // plan.samples.observed.size // LEAST_FOLDS, 1) * LEAST_FOLDS
    for first in range(0, len(plan.folds), size):
        folds = slice(first, first + size)
        some = plan.only(folds)
        yield some.forecast(fit_plans([(some, models[folds])], fit)[0], persistence=persistence)
        del some  # before the next is made


def run_in_waves(
    plan: Plan,
    models: list[Model],
    fit: Fitter,
    *,
    probabilities: bool,
    normal: np.ndarray | None,
    persistence: bool,
    light: bool,
) -> Hindcast:
    """A `light` one has its models `released`, and its predictions in their `kept_precision`."""
    precision = kept_precision(len(plan.tested) * plan.samples.observed.shape[1]) if light else np.float64
    needs_inner_folds = probabilities and not plan.leaves_rows_out(models)
    parts, forecasters, variances = [], [], []
    for wave in waves(plan, models, fit, persistence=persistence):
        if needs_inner_folds:
            variances += own_variances(wave)
        elif probabilities:
            wave = calibrated(wave, left_out_forecasts(wave), own_variances(wave), normal, precision)
        parts.append(wave.predictions)
        forecasters += [replace(each, model=each.model.released()) if light else each for each in wave.forecasters]
        del wave
    result = Hindcast(_joined(parts), plan, forecasters)
    if needs_inner_folds:
        inner = InnerFolds.of(plan)
        of_inner = [models[number] for number in inner.of_fold]
        made = _joined([wave.predictions for wave in waves(inner.plan, of_inner, fit, persistence=False)])
        result = calibrated(result, inner.past_forecasts(result, made), variances, normal, precision)
    found = result.predictions
    arrays = {name: values.astype(precision, copy=False) for name, values in found.arrays.items()}
    return replace(result, predictions=Predictions.of(found.time, arrays, found.scoring))


def _joined(parts: list[Predictions]) -> Predictions:
    """The list is emptied, so that no value is held twice."""
    whole = replace(Predictions.joined(parts), scoring=parts[0].scoring)
    parts.clear()
    return whole
