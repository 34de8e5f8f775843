"""An ensemble of networks as a model: every fold, target and seed in one stack."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import astuple, replace
from pkgutil import resolve_name
from typing import Any, Self, cast

import numpy as np
import torch

from sstcast.data.task import Fold
from sstcast.errors import InputError
from sstcast.models.base import FitJob, Model, Outcome, TrainingSet, attempt, flat
from sstcast.models.fitting import fitted
from sstcast.models.nets.architectures import ARCHITECTURES, Architecture
from sstcast.models.nets.devices import CPU_CHUNK_FLOATS, one_thread
from sstcast.models.nets.members import Group, Schedule, Trained
from sstcast.models.scaling import Scaling
from sstcast.verify.scores import correlation

MIN_PREDICT_ROWS = 64

_Enlisted = tuple[list[Group], dict[str, np.ndarray]]  # a fold's groups, and the arrays that need no training


class Net(Model):
    """Trains `seeds` networks for each target and averages the best `keep` (None: all).

    Seeds take turns at holding out one of `blocks` blocks of the training rows, to stop on and to be ranked
    on. With `screen`, only that many inputs are read: those that correlate best with the target.
    `architecture` is a name in ARCHITECTURES or a class's import path; `options` go to that class.
    Data are standardised on the training rows, so a learning rate or a decay means the same on any scale.
    """

    weights_: np.ndarray  # [target, member, weight]
    inputs_: np.ndarray  # [target, input]: the columns of the flat window that are read; empty for all
    x_scaling_: np.ndarray  # [centre and scale, predictor]
    y_scaling_: np.ndarray
    train_loss_: np.ndarray  # [member, epoch], for the first target
    held_loss_: np.ndarray

    def __init__(
        self,
        architecture: str = "gru",
        *,
        hidden: int = 16,
        options: dict[str, Any] | None = None,
        screen: int | None = None,
        seeds: int = 10,
        keep: int | None = None,
        blocks: int = 10,
        epochs: int = 100,
        batch_size: int | None = 128,
        patience: int | None = 15,
        learning_rate: float = 0.01,
        weight_decay: float = 0.1,
        init_scale: float = 1.0,
        seed: int = 0,
        device: str = "auto",
        threads: int | None = None,
    ) -> None:
        self.architecture, self.hidden, self.options, self.screen = architecture, hidden, options, screen
        self.seeds, self.keep, self.blocks = seeds, keep, blocks
        self.epochs, self.batch_size, self.patience = epochs, batch_size, patience
        self.learning_rate, self.weight_decay, self.init_scale = learning_rate, weight_decay, init_scale
        self.seed, self.device, self.threads = seed, device, threads

    @property
    def reads_sequence(self) -> bool:
        return self._class().reads_sequence and not self.screen

    def check(self, sets: Sequence[TrainingSet]) -> None:
        if self._kept > self.seeds:
            raise InputError(f"model.keep={self.keep} must not exceed model.seeds={self.seeds}")
        if self.screen and self._class().reads_sequence:
            raise InputError(f"model.screen picks single lags, which {self.architecture} cannot read; set it to null")
        for training in sets:
            self._net(training.x.shape)
            self._inner_folds(training)

    def fit_folds(self, sets: Sequence[TrainingSet]) -> list[Self]:
        return cast(list[Self], fitted(self.fit_jobs([FitJob(self, sets)])[0]))

    @classmethod
    def fit_jobs(cls, jobs: Sequence[FitJob]) -> list[Outcome]:
        """All the groups that share a shape and a schedule train as one stack, whichever job they are of."""
        from sstcast.models.nets.stack import train_stack  # Lightning takes seconds to import

        stacks: dict[Any, list[Group]] = defaultdict(list)
        nets = [cast(Net, job.model) for job in jobs]
        enlisted = [attempt(net._enlist, job.sets, stacks) for net, job in zip(nets, jobs, strict=True)]
        trained: dict[int, Trained] = {}
        for (net, schedule, device, threads), groups in stacks.items():
            with suppress(MemoryError):  # its jobs find their groups missing
                results = train_stack(net, groups, schedule, device=device, threads=threads)
                trained.update(zip(map(id, groups), results, strict=True))
        return [
            folds if isinstance(folds, Exception) else attempt(net._collect, folds, trained)
            for net, folds in zip(nets, enlisted, strict=True)
        ]

    def _enlist(self, sets: Sequence[TrainingSet], stacks: dict[Any, list[Group]]) -> list[_Enlisted]:
        """Adds each set's groups to the stack of their shape."""
        self.check(sets)
        schedule, folds = Schedule(self.epochs, self.batch_size, self.patience, self.init_scale), []
        for training in sets:
            x, y = Scaling.standard(training.x), Scaling.standard(training.y)
            standard = replace(training, x=x.apply(training.x).astype(np.float32), y=y.apply(training.y))
            inputs = self._screen(standard)
            groups = self._groups(standard, inputs)
            stacks[self._net(groups[0].x.shape), schedule, self.device, self.threads] += groups
            arrays = {"inputs": inputs, "x_scaling": np.array(astuple(x)), "y_scaling": np.array(astuple(y))}
            folds.append((groups, arrays))
        return folds

    def _collect(self, folds: list[_Enlisted], trained: dict[int, Trained]) -> list[Model]:
        if any(id(group) not in trained for groups, _ in folds for group in groups):
            raise InputError(f"networks of model.hidden={self.hidden} do not fit in memory; lower it, or model.seeds")
        return [
            self.with_arrays(arrays | self._best_members(groups, [trained[id(group)] for group in groups]))
            for groups, arrays in folds
        ]

    def joined(self, parts: Sequence[Self]) -> Self:
        arrays = parts[0].to_arrays()
        for name, axis in (("weights", 0), ("inputs", 0), ("y_scaling", 1)):
            arrays[name] = np.concatenate([part.to_arrays()[name] for part in parts], axis)
        return self.with_arrays(arrays)

    def with_settings(self, settings: Mapping[str, Any]) -> Self:
        options = {key.partition(".")[2]: value for key, value in settings.items() if key.startswith("options.")}
        own = {key: value for key, value in settings.items() if not key.startswith("options.")}
        return super().with_settings(own | ({"options": (self.options or {}) | options} if options else {}))

    def predict(self, x: np.ndarray) -> np.ndarray:
        return self.predict_members(x).mean(axis=0)

    def predict_members(self, x: np.ndarray) -> np.ndarray:
        outputs = self._forward(torch.tensor(Scaling(*self.x_scaling_).apply(x), dtype=torch.float32))
        return Scaling(*self.y_scaling_).undo(outputs.double().numpy())

    def gradient(self, x: np.ndarray) -> np.ndarray:
        x_scaling, y_scaling = Scaling(*self.x_scaling_), Scaling(*self.y_scaling_)
        inputs = torch.tensor(x_scaling.apply(x), dtype=torch.float32, requires_grad=True)
        (slope,) = torch.autograd.grad(self._forward(inputs)[..., 0].mean(dim=0).sum(), inputs)
        return slope.numpy() * y_scaling.scale[0] / x_scaling.scale

    def predictors_read(self, predictors: int) -> np.ndarray:
        return np.isin(np.arange(predictors), self.inputs_[0] % predictors) | (not self.screen)

    def _forward(self, x: torch.Tensor) -> torch.Tensor:
        """Standardised [row, step, predictor] to [member, row, target], in pieces that fit the cache."""
        targets, members, _ = self.weights_.shape
        # [input, step, predictor, row]: one input for each target if they were screened, else one for all.
        inputs = x.flatten(1).T[torch.tensor(self.inputs_)][:, None] if self.screen else x.movedim(0, -1)[None]
        net, weights = self._net(inputs.shape), torch.tensor(self.weights_)
        floats = net.width() * members
        rows = min(max(CPU_CHUNK_FLOATS // floats, MIN_PREDICT_ROWS), len(x))
        stride = max(CPU_CHUNK_FLOATS // (floats * rows), 1)
        parts = []
        with one_thread():
            for first in range(0, targets, stride):
                some = slice(first, first + stride)
                batches = (inputs[some] if self.screen else inputs).split(rows, dim=-1)
                parts.append(torch.cat([net(weights[some].flatten(0, 1), batch) for batch in batches], dim=1))
        return torch.cat(parts).unflatten(0, (targets, members)).permute(1, 2, 0)

    def loss_curves(self) -> dict[str, np.ndarray]:
        return {"train_loss": self.train_loss_} | ({"held_out_loss": self.held_loss_} if self._holds_out else {})

    @property
    def _kept(self) -> int:
        return self.keep or self.seeds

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

    def _net(self, shape: Sequence[int]) -> Architecture:
        """For inputs of [any, step, predictor, ...]."""
        try:
            return self._class()(shape[1], shape[2], self.hidden, **(self.options or {}))
        except (TypeError, ValueError) as error:
            raise InputError(f"model.options: {error}") from error

    def _screen(self, training: TrainingSet) -> np.ndarray:
        if not self.screen:
            return np.empty((training.y.shape[1], 0), int)
        strength = np.array([np.abs(correlation(y[:, None], flat(training.x))) for y in training.y.T])
        return np.argsort(-strength, axis=1, kind="stable")[:, : self.screen]

    def _inner_folds(self, training: TrainingSet) -> list[Fold]:
        if not self._holds_out:
            return [Fold(np.arange(len(training.y)), np.empty(0, int))]
        # The latest block first, so that a lone seed stops on the latest years.
        return training.inner_folds(self.blocks)[::-1][: self.seeds]

    def _groups(self, training: TrainingSet, inputs: np.ndarray) -> list[Group]:
        targets = np.arange(training.y.shape[1])
        if self.screen:
            views = [(flat(training.x)[:, None, chosen], [target]) for target, chosen in enumerate(inputs)]
        else:
            views = [(training.x, targets.tolist())]
        draws = np.random.SeedSequence(self.seed).generate_state(self.seeds)
        folds, groups = self._inner_folds(training), []
        for x, columns in views:
            for block, fold in enumerate(folds):
                seeds = draws[block :: len(folds)]
                rates = (np.full(len(columns) * len(seeds), rate) for rate in (self.learning_rate, self.weight_decay))
                members = (np.repeat(columns, len(seeds)), np.tile(seeds, len(columns)), *rates)
                groups.append(Group(x, training.y, fold.train, fold.test, int(seeds[0]), *members))
        return groups

    def _best_members(self, groups: list[Group], trained: list[Trained]) -> dict[str, np.ndarray]:
        """Losses on different blocks cannot be compared, so seeds are ranked within their own block."""
        target = np.concatenate([group.target for group in groups])
        rank = np.concatenate(
            [
                result.held_loss.reshape(len(set(group.target)), -1).argsort(kind="stable").argsort().ravel()
                for group, result in zip(groups, trained, strict=True)
            ]
        )
        best = np.lexsort((rank, target)).reshape(-1, self.seeds)[:, : self._kept]
        joined = Trained(*(np.concatenate(parts) for parts in zip(*(vars(t).values() for t in trained), strict=True)))
        if not np.isfinite(joined.held_loss[best]).all():
            raise InputError(f"training diverged at model.learning_rate={self.learning_rate}; lower it")
        return {
            "weights": joined.weights[best],
            "train_loss": joined.train_curve[best[0]],
            "held_loss": joined.held_curve[best[0]],
        }
