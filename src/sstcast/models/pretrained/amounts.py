"""Fitting a model beside its teacher, and choosing on inner folds how much of the teacher to keep.

An amount of 0 is the model fitted to the observations alone. 0.5 is the model that went on from the teacher: shrunk
towards it, or fine-tuned from it. 1 is the teacher alone. Between those, the forecasts are mixed in proportion.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sstcast.data.samples import Fold
from sstcast.models.base import FitJob, Model, TrainingSet
from sstcast.models.fitting import Fitter, fitted
from sstcast.models.pretrained.model import Pretrained
from sstcast.models.pretrained.teachers import Teacher

AMOUNTS = np.linspace(0, 1, 11)
BLOCKS = 5
LONG_RECORD, LONG_RECORD_BLOCKS = 360, 3  # as for the calibration
MULTIPLE_DOUBT = 0.4  # the prior standard deviation, about 1, of the multiple of a teacher's forecast
# The ocean model has learnt from climate models already. Where it suits the target, a teacher must show that it adds.
ODDS_BESIDE_THE_OCEAN = 10.0  # log odds of an amount of 0 against 1
TRIAL_SEEDS = 2  # of an ensemble of networks, where it is fitted only to be compared


class Pupil(NamedTuple):
    """One fold's model, before it is fitted."""

    model: Model
    training: TrainingSet
    teacher: Teacher
    is_taught: np.ndarray  # [target]: whether the simulations have it
    simulated_skill: float
    amount: float | None  # None: to be chosen


def fit_pupils(pupils: Sequence[Pupil], fit: Fitter) -> list[Model]:
    pupils = list(map(_with_real_amplitude, pupils))
    inner = [_inner_folds(pupil) for pupil in pupils]
    parts = [
        [pupil.training.take_rows(train) for train, _ in folds] for pupil, folds in zip(pupils, inner, strict=True)
    ]
    jobs = [
        pupil.teacher.fine_tuning(pupil.model, [*sets, pupil.training])
        for pupil, sets in zip(pupils, parts, strict=True)
    ]
    tuned = [[pupil.teacher.tuned(one) for one in fits] for pupil, fits in zip(pupils, _fitted(jobs, fit), strict=True)]
    on_trial = _fitted(
        [FitJob(_for_a_trial(pupil.model), sets) for pupil, sets in zip(pupils, parts, strict=True)], fit
    )
    amounts = list(map(_amounts, pupils, inner, tuned, on_trial))

    needed = [[pupil.training] if amount.min() < 0.5 else [] for pupil, amount in zip(pupils, amounts, strict=True)]
    alone = _fitted([FitJob(pupil.model, sets) for pupil, sets in zip(pupils, needed, strict=True)], fit)
    models: list[Model] = []
    for pupil, amount, of_tuned, of_alone in zip(pupils, amounts, tuned, alone, strict=True):
        named = {"teacher": pupil.teacher, "tuned": of_tuned[-1]} | ({"alone": of_alone[0]} if of_alone else {})
        skill = np.array(pupil.simulated_skill)
        arrays = {"weights": weights_of(amount, pupil.teacher), "amount": amount, "simulated_skill": skill}
        models.append(Pretrained(named).with_arrays(arrays))
    return models


def weights_of(amounts: np.ndarray, teacher: Teacher) -> np.ndarray:
    """[part, amount], for the parts of `Pretrained`."""
    of_teacher, of_alone = (2 * amounts - 1).clip(min=0), (1 - 2 * amounts).clip(min=0)
    of_tuned = 1 - of_teacher - of_alone
    return np.array([of_teacher + of_tuned if teacher.leaves_a_residual else of_teacher, of_tuned, of_alone])


def _with_real_amplitude(pupil: Pupil) -> Pupil:
    """Most climate models are more predictable than the real world, so the teacher's forecast gets a multiple."""
    training = pupil.training
    forecast = pupil.teacher.predict(training.x)
    taught, y = forecast - forecast.mean(axis=0), training.y - training.y.mean(axis=0)
    errors = y - taught
    weight = _independent_samples(errors, training.timing.time) / (errors**2).sum(axis=0).clip(min=1e-12)
    precision = weight * (taught**2).sum(axis=0) + MULTIPLE_DOUBT**-2
    multiple = (1 + weight * (taught * errors).sum(axis=0) / precision).clip(min=0)
    teacher = pupil.teacher.rescaled(multiple, training.y.mean(axis=0) - multiple * forecast.mean(axis=0))
    return pupil._replace(teacher=teacher, is_taught=pupil.is_taught & (multiple > 0))


def _amounts(pupil: Pupil, folds: list[Fold], tuned: Sequence[Model], alone: Sequence[Model]) -> np.ndarray:
    """For each target, the mean of AMOUNTS by their likelihood on the inner folds, to the nearest of them.

    On a few dozen years the best amount would mostly be the luckiest.
    """
    if pupil.amount is not None:
        return pupil.amount * pupil.is_taught
    x, y = pupil.training.x, pupil.training.y
    by_fold = [
        [model.predict(x[test]) for model in (pupil.teacher, of_tuned, of_alone)]
        for (_, test), of_tuned, of_alone in zip(folds, tuned, alone, strict=False)  # the last tuned fit is of all rows
    ]
    forecasts = np.concatenate(by_fold, axis=1)  # [part, row, target]
    tested = np.concatenate([test for _, test in folds])
    errors = np.tensordot(weights_of(AMOUNTS, pupil.teacher).T, forecasts, 1) - y[tested]  # [amount, row, target]
    squares = (errors**2).sum(axis=1).clip(min=1e-12)

    samples = _independent_samples(errors.mean(axis=0), pupil.training.timing.time[tested])
    likelihood = (squares.min(axis=0) / squares) ** (samples / 2)
    suits_ocean = np.mean([each.explained for each in pupil.training.features if each.kind == "ocean model"] or [0])
    chances = likelihood * np.exp(-ODDS_BESIDE_THE_OCEAN * suits_ocean * AMOUNTS)[:, None]
    mean = AMOUNTS @ chances / chances.sum(axis=0)
    return AMOUNTS[np.abs(AMOUNTS[:, None] - mean).argmin(axis=0)] * pupil.is_taught


def _independent_samples(errors: np.ndarray, time: np.ndarray) -> np.ndarray:
    """For each column of [row, target]. Months count as fewer, by how much of a year's errors is shared."""
    starts = np.flatnonzero(np.diff(time // 12, prepend=-1))
    of_years = (np.add.reduceat(errors, starts) ** 2).sum(axis=0)
    return len(time) / np.clip(of_years / (errors**2).sum(axis=0).clip(min=1e-12), 1, 12)


def _inner_folds(pupil: Pupil) -> list[Fold]:
    if pupil.amount is not None:
        return []
    return pupil.training.inner_folds(LONG_RECORD_BLOCKS if len(pupil.training.y) > LONG_RECORD else BLOCKS)


def _for_a_trial(model: Model) -> Model:
    if getattr(model, "seeds", 0) > TRIAL_SEEDS:
        return model.with_settings({"seeds": TRIAL_SEEDS, "keep": None})
    return model


def _fitted(jobs: Sequence[FitJob], fit: Fitter) -> list[Sequence[Model]]:
    """In one call. A job may have no sets."""
    outcomes = iter(fit([job for job in jobs if job.sets]))
    return [fitted(next(outcomes)) if job.sets else [] for job in jobs]
