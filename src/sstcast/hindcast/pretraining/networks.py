"""The network teacher: trained once on the simulations alone, and fitted to each fold by two linear maps.

It reads what the extractor finds in the simulations, and forecasts all their modes. So it has seen no observation,
and one network serves every fold, place and surrogate, the audit and the outlook.
"""

import hashlib
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pooch

from sstcast.climate.regions import Box
from sstcast.extractors import Extractor, FieldExtractor
from sstcast.hindcast.extraction import extractor_for
from sstcast.hindcast.preparation import Preparation
from sstcast.hindcast.pretraining.course import Course
from sstcast.hindcast.pretraining.layout import Reading, readings_of
from sstcast.hindcast.pretraining.maps import Maps, noise_of
from sstcast.models.nets import Net
from sstcast.models.nets.fine_tuning import FineTunable
from sstcast.models.nets.pretraining import Corpus, Input, Learnt, OnEpoch, pretrain
from sstcast.models.pretrained import NetTeacher
from sstcast.settings.commands import OF_A_NETWORK, Pretrain

METHOD = 2  # raise it when a change makes earlier checkpoints unfit
FEWEST_MODELS, SPELLS = 6, 10
FEW_PREDICTORS = 10  # of a field: indices beside so few know much that the field's predictors do not
LEAST_NOISE = 1e-3


@dataclass(frozen=True, eq=False)
class Network:
    course: Course
    to_inputs: np.ndarray  # [mode, input]; each input has a variance of 1
    net: FineTunable
    settings: Pretrain
    checkpoint: Path

    @classmethod
    def of(cls, course: Course, prepared: Preparation, extractor: Extractor, model: Net, settings: Pretrain) -> Self:
        """`prepared` says only which drivers there are."""
        first = prepared.task.predictors[0]
        reader = extractor_for(first, extractor) if first.is_field else None
        has_indices = len(readings_of(prepared)) > 1
        net = FineTunable.like(model, settings)
        subject = (
            METHOD,
            course.field.digest,
            course.layout,
            reader and (type(reader).__name__, _settings_of(reader), has_indices),
            net.architecture,
            net.options,
            net.seed,
            settings.to_config(OF_A_NETWORK),
        )
        folder = Path(settings.checkpoints or pooch.os_cache("sstcast") / "pretraining").expanduser().absolute()
        checkpoint = folder / f"{hashlib.sha256(repr(subject).encode()).hexdigest()[:20]}.npz"
        key, known = (checkpoint, net.device, net.threads), course.field.shared
        if key not in known:
            known[key] = cls(course, _inputs(course, reader, has_indices), net, settings, checkpoint)
        return known[key]

    @cached_property
    def learnt(self) -> Learnt:
        return self.train()

    def train(self, on_epoch: OnEpoch | None = None) -> Learnt:
        course, layout = self.course, self.course.layout
        inputs = [Input(course.field.series @ self.to_inputs.astype(np.float32), layout.weights(layout.readings[0]))]
        if layout.has_calendar:
            inputs.append(Input(course.waves, layout.weights(Reading(layout.steps))))
        fit, held = course.samples
        targets = course.targets / self._target_size
        corpus = Corpus(inputs, targets, np.array(layout.leads), fit, held, _apart(course.field.held_out[held]))
        architecture = self.net.network((0, layout.steps, self._input_count))
        options = {"seed": self.net.seed, "device": self.net.device, "on_epoch": on_epoch}
        return pretrain(architecture, corpus, self.settings, self.checkpoint, **options)  # type: ignore[arg-type]

    def teacher(self, maps: Maps, lead: int) -> tuple[NetTeacher, float]:
        """With the network's `msss` on the held-out climate models, over all its leads and modes."""
        learnt, covariance = self.learnt, self.course.covariance
        heads = self._target_size * maps.to_targets.T @ learnt.heads[self.course.layout.leads.index(lead)]
        heads[:, -1] -= maps.target_shift

        # The best linear guess at the network's inputs, from predictors that hold the modes and some noise.
        modes, inputs = self.to_inputs.shape
        products = maps.to_predictors.T @ covariance @ maps.to_predictors + noise_of(maps.missed[:, -1])
        products += LEAST_NOISE * np.eye(len(products))
        matrix = np.zeros((len(maps.shift), self._input_count))
        matrix[maps.read, :inputs] = np.linalg.solve(
            products, maps.to_predictors.T @ covariance[:, :modes] @ self.to_inputs
        )
        matrix[maps.calendar, inputs:] = np.diag(maps.wave_scale)
        net = self.net.starting_from(learnt, heads, self._input_count)
        teacher = NetTeacher(net).with_arrays({"matrix": matrix, "offset": maps.shift @ matrix})
        return teacher, float(1 - learnt.held_loss.min())

    @property
    def _input_count(self) -> int:
        return self.to_inputs.shape[1] + self.course.waves.shape[1]

    @property
    def _target_size(self) -> float:
        """One for all the modes, so that the loss is the error of the field."""
        return float(np.sqrt(np.diag(self.course.target_covariance).mean()))


def _apart(models: np.ndarray) -> np.ndarray:
    """The held samples' climate models; or spells of them, where too few models could never tell a gain from luck."""
    if len(np.unique(models)) >= FEWEST_MODELS:
        return models
    return np.arange(len(models)) * min(SPELLS, len(models)) // len(models)


def _settings_of(extractor: Extractor) -> list[tuple[str, Any]]:
    """A box is the same, whether it was typed or came with the data."""
    settings = vars(extractor)
    return sorted((name, [*map(float, value)] if name == "box" else value) for name, value in settings.items())


def _inputs(course: Course, extractor: Extractor | None, has_indices: bool) -> np.ndarray:
    """[mode, input]: the predictors that the extractor finds in the simulations; or, for indices, the modes."""
    simulations = course.field
    modes = len(simulations.patterns)
    covariance, to_inputs = course.covariance[:modes, :modes], np.eye(modes)
    if isinstance(extractor, FieldExtractor):
        patterns, cells = simulations.patterns.reshape(modes, -1), simulations.cells
        inside = Box(*extractor.box).holds(np.asarray(cells.lat), np.asarray(cells.lon)) & np.isfinite(patterns[0])
        if inside.any():  # a small box may lie between the cells
            variances, axes = np.linalg.eigh(covariance)
            # These few maps have the covariance of all the simulated ones.
            maps = (axes * np.sqrt(variances.clip(min=0))).T @ patterns[:, inside]
            fitted = deepcopy(extractor).fit(np.vstack([maps, -maps]), columns=cells.take(np.flatnonzero(inside)))
            if len(fitted.names_) >= FEW_PREDICTORS or not has_indices:
                to_inputs = fitted.transform(patterns[:, inside])
    return to_inputs / np.sqrt(np.einsum("ij,ij->j", covariance @ to_inputs, to_inputs).clip(min=1e-20))
