"""The hindcast of a large grid, a few folds at a time. It gives what the folds would give together."""

from collections.abc import Iterator
from dataclasses import replace
from operator import attrgetter
from typing import Literal

import numpy as np

from sstcast.hindcast.calibration import InnerFolds, calibrated, left_out_forecasts, own_variances
from sstcast.hindcast.loop import Hindcast, Plan, fit_plans
from sstcast.models.base import Model
from sstcast.models.fitting import Fitter, fit_here
from sstcast.verify.predictions import Predictions, kept_precision

# What the caller needs of a large grid: every fold's model, only what they forecast, or only the last fold.
Needed = Literal["models", "forecasts", "last fold"]

WAVE_VALUES = 2**23  # of [fold, sample, target]
LEAST_FOLDS = 2  # in a wave, so that a second core has work
_LAST = slice(-1, None)


def waves(
    plan: Plan, models: list[Model], fit: Fitter = fit_here, *, persistence: bool = True, only: slice = slice(None)
) -> Iterator[Hindcast]:
    """Of some folds each, in order and without probabilities. There is a model for each fold of the plan."""
    size = max(WAVE_VALUES // plan.samples.observed.size // LEAST_FOLDS, 1) * LEAST_FOLDS
    start, stop, _ = only.indices(len(plan.folds))
    for first in range(start, stop, size):
        folds = slice(first, min(first + size, stop))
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
    needed: Needed,
) -> Hindcast:
    """If only "forecasts" are needed, the models are `released` and the predictions have their `kept_precision`."""
    needs_inner_folds = probabilities and not plan.leaves_rows_out(models)
    if needed == "last fold" and not needs_inner_folds:
        plan, models = plan.only(_LAST), models[_LAST]
    size = len(plan.tested) * plan.samples.observed.shape[1]
    precision = kept_precision(size) if needed == "forecasts" else np.float64

    parts, forecasters, variances = [], [], []
    for wave in waves(plan, models, fit, persistence=persistence):
        if probabilities and not needs_inner_folds:
            wave = calibrated(wave, left_out_forecasts(wave), own_variances(wave), normal, precision)
        parts.append(wave.predictions)
        if needed == "last fold":
            forecasters = wave.forecasters[_LAST]
        else:
            variances += own_variances(wave) if needs_inner_folds else []
            forecasters += [each if needed == "models" else each.released() for each in wave.forecasters]
        del wave  # before the next is made
    result = whole = Hindcast(_joined(parts), plan, forecasters)
    if needed == "last fold":
        last_rows = np.arange(len(plan.tested))[-len(plan.folds[-1].test) :]
        result = Hindcast(whole.predictions.take(last_rows), plan.only(_LAST), forecasters)
        variances = own_variances(result) if needs_inner_folds else []

    if needs_inner_folds:
        inner = InnerFolds.of(plan)
        of_inner = [models[number] for number in inner.of_fold]

        def forecast(folds: slice) -> Predictions:
            made = waves(inner.plan, of_inner, fit, persistence=False, only=folds)
            return _joined(list(map(attrgetter("predictions"), made)))

        past = inner.past_forecasts(whole, forecast, _LAST if needed == "last fold" else slice(None))
        result = calibrated(result, past, variances, normal, precision)
    found = result.predictions
    arrays = {name: values.astype(precision, copy=False) for name, values in found.arrays.items()}
    return replace(result, predictions=Predictions.of(found.time, arrays, found.scoring))


def _joined(parts: list[Predictions]) -> Predictions:
    """The list is emptied, so that no value is held twice."""
    whole = replace(Predictions.joined(parts), scoring=parts[0].scoring)
    parts.clear()
    return whole
