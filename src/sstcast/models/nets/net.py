"""An ensemble of networks as a model: every fold, target and seed in one stack."""

from collections.abc import Mapping, Sequence
from copy import copy
from pkgutil import resolve_name
from typing import Any, Self, cast

import numpy as np
import torch

from sstcast.data.samples import Fold
from sstcast.errors import InputError
from sstcast.models.base import FitJob, Model, Outcome, TrainingSet, attempt, flat
from sstcast.models.fitting import fitted
from sstcast.models.nets.architectures import ARCHITECTURES, Architecture
from sstcast.models.nets.devices import CPU_PREDICT_FLOATS, one_thread
from sstcast.models.nets.evidence import improves_on_start, ranked_members
from sstcast.models.nets.inputs import Shared
from sstcast.models.nets.members import Group, Schedule, Trained
from sstcast.models.nets.start import LinearStart, StartAlone
from sstcast.models.nets.waves import Entry, Program, all_or_error, train_in_waves
from sstcast.models.scaling import Scaling
from sstcast.settings import models as settings
from sstcast.settings.base import under

MIN_PREDICT_ROWS = 64
# The share of `weight_decay` that applies after a linear start. A plain network needs it all to stay near a line;
# here it would flatten what is left to learn.
DECAY_AFTER_START = 0.3


class Net(settings.Net, Model):
    """An ensemble of networks for each target. Its defaults are those of `model=ann`, `cnn`, `gru` or `lstm`.

    Data are standardised on the training rows, so a learning rate or a decay means the same on any scale.

    Parameters
    ----------
    architecture : str
        "mlp", "cnn", "gru", "lstm", or the import path of an `Architecture`.
    linear_start : bool
        Start from a blend of `Stepwise` and `Ridge`, and train the networks on what it leaves. They are added only if
        their gain on the held-out blocks exceeds its standard error, or if no block is held out. False gives the
        plain architecture.
    hidden : int
        Units, or filters.
    options : dict
        Further arguments of the architecture: `kernel` and `pool`, or `memory`.
    screen : int, optional
        Read only this many inputs, those that correlate best with the target, or with what a linear start leaves
        of it. The start itself reads them all.
    seeds, keep : int
        Networks that are trained, and how many of the best are averaged; by default all.
    blocks : int
        Of the training rows. Seeds take turns at holding one out, to stop on and to be ranked on.
    epochs, batch_size, patience : int
        The most epochs, the most rows in a batch, and the epochs without progress before a network stops. None is
        all the rows, and never stopping.
    learning_rate, weight_decay : float
        For Adam. With a linear start and held-out blocks, 0.3 of the decay applies.
    init_scale : float
        Multiplies torch's usual initial weights.
    seed, device, threads
        As in `sstcast.train`.

    Examples
    --------
    >>> Net("lstm").hidden
    32
    """

    weights_: np.ndarray  # [target, member, weight]
    inputs_: np.ndarray  # [target, input]: the columns of the flat window that are read; empty for all
    x_scaling_: np.ndarray  # [centre and scale, predictor]
    y_scaling_: np.ndarray  # of what the networks learn
    train_loss_: np.ndarray  # [member, epoch], for the first target
    held_loss_: np.ndarray
    # Only with `linear_start`:
    start: LinearStart | None = None
    adds_: np.ndarray  # [target]: whether its networks are added to the start

    @property
    def reads_sequence(self) -> bool:
        return self._class().reads_sequence and not self.screen

    @property
    def stays_linear(self) -> bool:
        """Whether, once fitted, it forecasts every target by the linear start alone."""
        return self.linear_start and not self.adds_.any()

    def check(self, sets: Sequence[TrainingSet]) -> None:
        self._check(sets, Shared())

    def _check(self, sets: Sequence[TrainingSet], shared: Shared) -> None:
        if self._kept > self.seeds:
            raise InputError(f"model.keep={self.keep} must not exceed model.seeds={self.seeds}")
        if self.screen and self._class().reads_sequence:
            raise InputError(f"model.screen picks single lags, which {self.architecture} cannot read; set it to null")
        for training in sets:
            self.network(training.x.shape)
            self._inner_folds(training, shared)
            if self.linear_start:
                shared.inner_folds(training, settings.INNER_BLOCKS)

    def fit_folds(self, sets: Sequence[TrainingSet]) -> list[Self]:
        return cast(list[Self], fitted(self.fit_jobs([FitJob(self, sets)])[0]))

    def simplified(self, sets: Sequence[TrainingSet]) -> Model:
        """The linear start, if the networks beat it on none of the sets."""
        may_stay_linear = self.linear_start and self._holds_out
        if may_stay_linear and all(model.stays_linear for model in self.fit_folds(sets)):
            return StartAlone(self.threads)
        return self

    @classmethod
    def fit_jobs(cls, jobs: Sequence[FitJob]) -> list[Outcome]:
        """All the groups that share a shape and a schedule train as one stack, whichever job they are of."""
        shared = Shared()
        enlisted = [attempt(cast(Net, model)._enlist, sets, shared) for model, sets in jobs]
        outcomes = train_in_waves(entry for job in enlisted if not isinstance(job, Exception) for entry in job)
        return [job if isinstance(job, Exception) else all_or_error(job, outcomes) for job in enlisted]

    def _enlist(self, sets: Sequence[TrainingSet], shared: Shared) -> list[Entry]:
        self._check(sets, shared)
        schedule = Schedule(self.epochs, self.batch_size, self.patience, self.init_scale)
        entries = []
        seeds = np.random.SeedSequence(self.seed).generate_state(self.seeds)
        for training in sets:
            x_scaling, x = shared.standardised(training.x)
            start, left = shared.linear_start(training, self.threads) if self.linear_start else (None, training.y)
            y_scaling, y = shared.standardised(left)
            inputs = shared.ranked_inputs(x, y, self.screen) if self.screen else np.empty((y.shape[1], 0), int)
            groups = self._groups(x, y, inputs, self._inner_folds(training, shared), seeds)
            arrays = {
                "inputs": inputs,
                "x_scaling": np.array([x_scaling.centre, x_scaling.scale]),
                "y_scaling": np.array([y_scaling.centre, y_scaling.scale]),
            }
            program = Program(self.network(groups[0].x.shape), schedule, self.device, self.threads)
            untrained = self.with_arrays(arrays)._with_start(start)
            entries.append(Entry(program, groups, untrained._with_best_members))
        return entries

    def joined(self, parts: Sequence[Self]) -> Self:
        of_parts = [part.to_arrays() for part in parts]
        arrays = dict(of_parts[0])
        for name, axis in (("weights", 0), ("inputs", 0), ("adds", 0), ("y_scaling", 1)):
            if name in arrays:
                arrays[name] = np.concatenate([of_part[name] for of_part in of_parts], axis)
        starts = [part.start for part in parts if part.start]
        return self.with_arrays(arrays)._with_start(LinearStart.joined(starts) if starts else None)

    def to_arrays(self) -> dict[str, np.ndarray]:
        of_start = self.start.to_arrays() if self.start else {}
        return super().to_arrays() | {f"start.{name}": array for name, array in of_start.items()}

    def with_arrays(self, arrays: Mapping[str, np.ndarray]) -> Self:
        own = {name: array for name, array in arrays.items() if not name.startswith("start.")}
        of_start = under("start.", arrays)
        start = LinearStart.from_arrays(of_start) if of_start else self.start
        return super().with_arrays(own)._with_start(start)

    def _with_start(self, start: LinearStart | None) -> Self:
        model = copy(self)
        model.start = start
        return model

    def with_settings(self, settings: Mapping[str, Any]) -> Self:
        options = {key.partition(".")[2]: value for key, value in settings.items() if key.startswith("options.")}
        changes = {key: value for key, value in settings.items() if not key.startswith("options.")}
        if options:
            changes["options"] = {**(self.options or {}), **options}
        return super().with_settings(changes)

    def predict(self, x: np.ndarray) -> np.ndarray:
        return self.predict_members(x).mean(axis=0)

    def predict_members(self, x: np.ndarray) -> np.ndarray:
        if self.stays_linear:
            outputs = torch.zeros(self.weights_.shape[1], len(x), len(self.weights_))
        else:
            outputs = self._forward(torch.tensor(Scaling(*self.x_scaling_).apply(x), dtype=torch.float32))
        forecasts = Scaling(*self.y_scaling_).undo(outputs.double().numpy())
        return forecasts + self.start.predict(x) if self.start else forecasts

    def gradient(self, x: np.ndarray) -> np.ndarray:
        x_scaling, y_scaling = Scaling(*self.x_scaling_), Scaling(*self.y_scaling_)
        inputs = torch.tensor(x_scaling.apply(x), dtype=torch.float32, requires_grad=True)
        (slope,) = torch.autograd.grad(self._forward(inputs)[..., 0].mean(dim=0).sum(), inputs)
        gradient = slope.numpy() * y_scaling.scale[0] / x_scaling.scale
        return gradient + self.start.gradient(x) if self.start else gradient

    def predictors_read(self, predictors: int) -> np.ndarray:
        if self.linear_start or not self.screen:
            return np.ones(predictors, bool)
        return np.isin(np.arange(predictors), self.inputs_[0] % predictors)

    def _forward(self, x: torch.Tensor) -> torch.Tensor:
        """Standardised [row, step, predictor] to [member, row, target], in pieces that fit the cache."""
        targets, members, _ = self.weights_.shape
        # [input, step, predictor, row]: one input for each target if they were screened, else one for all.
        inputs = x.flatten(1).T[torch.tensor(self.inputs_)][:, None] if self.screen else x.movedim(0, -1)[None]
        net = self.network(inputs.shape)
        weights = torch.tensor(self.weights_)
        floats = net.width() * members
        rows = min(max(CPU_PREDICT_FLOATS // floats, MIN_PREDICT_ROWS), len(x))
        stride = max(CPU_PREDICT_FLOATS // (floats * rows), 1)
        parts = []
        with one_thread():
            for first in range(0, targets, stride):
                some = slice(first, first + stride)
                batches = (inputs[some] if self.screen else inputs).split(rows, dim=-1)
                parts.append(torch.cat([net(weights[some].flatten(0, 1), batch) for batch in batches], dim=1))
        outputs = torch.cat(parts).unflatten(0, (targets, members))
        if self.linear_start:
            outputs = outputs * torch.tensor(self.adds_)[:, None, None]
        return outputs.permute(1, 2, 0)

    def loss_curves(self) -> dict[str, np.ndarray]:
        curves = {"train_loss": self.train_loss_}
        if self._holds_out:
            curves["held_out_loss"] = self.held_loss_
        return curves

    @property
    def _kept(self) -> int:
        return self.keep or self.seeds

    @property
    def _decay(self) -> float:
        must_show_evidence = self.linear_start and self._holds_out  # else only the decay stops it fitting noise
        return self.weight_decay * DECAY_AFTER_START if must_show_evidence else self.weight_decay

    @property
    def _holds_out(self) -> bool:
        return self.patience is not None or self._kept < self.seeds

    def _class(self) -> type[Architecture]:
        try:
            return ARCHITECTURES.get(self.architecture) or resolve_name(self.architecture)
        except (ImportError, AttributeError, ValueError) as error:
            raise InputError(
                f"model.architecture={self.architecture} is not one of {', '.join(ARCHITECTURES)}, "
                "nor the import path of a class"
            ) from error

    def network(self, shape: Sequence[int]) -> Architecture:
        """For inputs of [any, step, predictor, ...]."""
        try:
            return self._class()(shape[1], shape[2], self.hidden, **(self.options or {}))
        except (TypeError, ValueError) as error:
            raise InputError(f"model.options: {error}") from error

    def _inner_folds(self, training: TrainingSet, shared: Shared) -> list[Fold]:
        if not self._holds_out:
            return [Fold(np.arange(len(training.y)), np.empty(0, int))]
        # The latest block first, so that a lone seed stops on the latest years.
        return shared.inner_folds(training, self.blocks)[::-1][: self.seeds]

    def _groups(
        self, x: np.ndarray, y: np.ndarray, inputs: np.ndarray, folds: list[Fold], seeds: np.ndarray
    ) -> list[Group]:
        """One for each block and each view of the inputs: screened, each target has a view of its own."""
        views = flat(x).T[inputs].mT[:, :, None] if self.screen else x[None]
        targets = np.arange(y.shape[1]).reshape(len(views), -1)
        groups = []
        for block, fold in enumerate(folds):
            of_block = seeds[block :: len(folds)]
            seed = np.tile(of_block, targets.shape[1])
            rate = np.full(len(seed), self.learning_rate)
            decay = np.full(len(seed), self._decay)
            groups += [
                Group(view, y, fold.train, fold.test, int(of_block[0]), target, seed, rate, decay)
                for view, target in zip(views, targets.repeat(len(of_block), axis=1), strict=True)
            ]
        return groups

    def _with_best_members(self, groups: list[Group], trained: list[Trained]) -> Self:
        joined, ranked = ranked_members(groups, trained, self.seeds)
        best = ranked[:, : self._kept]
        if not np.isfinite(joined.held_loss[best]).all():
            raise InputError(f"training diverged at model.learning_rate={self.learning_rate}; lower it")
        arrays = {
            "weights": joined.weights[best],
            "train_loss": joined.train_curve[best[0]],
            "held_loss": joined.held_curve[best[0]],
        }
        if self.linear_start:
            arrays["adds"] = improves_on_start(groups, trained)
        return self.with_arrays(arrays)
