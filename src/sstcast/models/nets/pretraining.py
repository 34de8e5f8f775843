"""One network that learns from simulations to forecast many outputs, and stops on climate models it has not seen."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile

import numpy as np
import pytorch_lightning as pl
import torch
from torch import Tensor
from tqdm import tqdm

from sstcast.errors import InputError
from sstcast.models.nets.architectures import Architecture
from sstcast.models.nets.devices import keep_freed_memory, one_thread, resolve_device
from sstcast.models.nets.stack import fit_quietly
from sstcast.parallel import progress_bar
from sstcast.settings.commands import Pretrain

RATE_AT_THE_END = 0.03  # of the learning rate, which falls by the same factor in every epoch
FEWEST_BATCHES = 100  # in an epoch: one season, or a few runs, gets smaller batches
VALIDATION_ROWS = 1024
_MOMENTS = ("step", "exp_avg", "exp_avg_sq")

OnEpoch = Callable[[np.ndarray], None]  # gets the held-out losses so far; it may raise to end the training


class Input(NamedTuple):
    series: np.ndarray  # [row, column]
    reading: np.ndarray  # [step, lag]: each step of the window, as weights on the latest rows


@dataclass(frozen=True)
class Corpus:
    """A sample is a row: its last usable month."""

    inputs: list[Input]
    targets: np.ndarray  # [row, mode]
    leads: np.ndarray
    fit: np.ndarray  # samples
    held: np.ndarray
    held_model: np.ndarray  # for each held sample, the number of its climate model or spell


class Learnt(NamedTuple):
    """Losses are mean squared errors, as shares of the targets' variance."""

    body: np.ndarray  # all the weights but the last layer's
    heads: np.ndarray  # [lead, mode, weight]: that layer's, with its bias last
    train_loss: np.ndarray  # [epoch]
    held_loss: np.ndarray
    held_errors: np.ndarray  # [climate model or spell]: their shares of the best epoch's loss


class Pretrainer(pl.LightningModule):
    """The architecture's last layer has an output for each lead and mode. Batches are row numbers."""

    def __init__(
        self,
        net: Architecture,
        corpus: Corpus,
        settings: Pretrain,
        seed: int,
        checkpoint: Path,
        bar: tqdm,
        on_epoch: OnEpoch | None,
    ) -> None:
        super().__init__()
        self.net, self.corpus, self.settings, self.seed = net, corpus, settings, seed
        self.checkpoint, self.bar, self.on_epoch = checkpoint, bar, on_epoch
        *self.shapes, last, _ = (weight.shape for weight in net.weights())
        self.body = torch.nn.Parameter(torch.tensor(net.initial_weights(seed)[: sum(net.sizes[:-2])]))
        self.heads = torch.nn.Parameter(torch.zeros(len(corpus.leads), corpus.targets.shape[1], last[1] + 1))
        self.saved = _read(checkpoint)
        if self.saved:
            self.load_state_dict({name: torch.tensor(self.saved[f"latest_{name}"]) for name in ("body", "heads")})
        self.batch_count = min(max(len(corpus.fit) // settings.batch_size, FEWEST_BATCHES), len(corpus.fit))

    @property
    def epochs_done(self) -> int:
        return len(self.saved.get("held_loss", ()))

    @property
    def has_stopped(self) -> bool:
        if not self.saved:
            return False
        since_best = self.epochs_done - 1 - self.saved["held_loss"].argmin()
        return self.epochs_done >= self.settings.epochs or since_best >= self.settings.patience

    def configure_optimizers(self) -> torch.optim.Optimizer:
        self.adam = torch.optim.AdamW([self.body, self.heads], weight_decay=self.settings.weight_decay)
        if self.saved:
            state = {
                number: {moment: torch.tensor(self.saved[f"{moment}_{number}"]) for moment in _MOMENTS}
                for number in range(2)
            }
            self.adam.load_state_dict(self.adam.state_dict() | {"state": state})
        return self.adam

    def train_dataloader(self) -> range:
        return range(self.batch_count)

    def val_dataloader(self) -> range:
        return range(0, len(self.corpus.held), VALIDATION_ROWS)

    def on_fit_start(self) -> None:
        """The data stay on the device."""
        corpus = self.corpus
        self.inputs = [(self._floats(series), self._floats(reading)) for series, reading in corpus.inputs]
        self.targets = self._floats(corpus.targets)
        self.leads, self.held = (torch.tensor(rows, device=self.device) for rows in (corpus.leads, corpus.held))
        self.bar.update(self.epochs_done)

    def on_train_epoch_start(self) -> None:
        """The order and the rate depend on the epoch alone, so a run that resumes ends as it would have."""
        order = np.random.default_rng([self.seed, self.epochs_done]).permutation(self.corpus.fit)
        self.batches = torch.tensor(order, device=self.device).tensor_split(self.batch_count)
        decay = RATE_AT_THE_END ** (self.epochs_done / max(self.settings.epochs - 1, 1))
        self.adam.param_groups[0]["lr"] = self.settings.learning_rate * decay
        self.train_sums = torch.zeros(2, device=self.device)
        self.held_sums: list[Tensor] = []

    def training_step(self, number: int) -> Tensor:
        errors, variances = self._squares(self.batches[number]).mean(dim=1)
        self.train_sums += torch.stack([errors, variances]).detach()
        self.bar.update(1 / self.batch_count)
        return errors

    def validation_step(self, first: int) -> None:
        self.held_sums.append(self._squares(self.held[first : first + VALIDATION_ROWS]))

    def on_train_epoch_end(self) -> None:
        errors, variances = torch.cat(self.held_sums, dim=1).double().cpu().numpy()
        by_model = np.bincount(self.corpus.held_model, errors) / variances.sum()
        if not np.isfinite(by_model.sum()):
            raise InputError(f"pre-training diverged at pretrain.learning_rate={self.settings.learning_rate}; lower it")
        latest = {name: weights.detach().cpu().numpy().copy() for name, weights in self.named_parameters()}
        saved = self.saved | {f"latest_{name}": weights for name, weights in latest.items()}
        for number, state in self.adam.state_dict()["state"].items():
            saved |= {f"{moment}_{number}": state[moment].cpu().numpy() for moment in _MOMENTS}
        if by_model.sum() < np.min(saved.get("held_loss", np.inf)):
            saved |= latest | {"held_errors": by_model}
        for name, loss in (
            ("train_loss", float(self.train_sums[0] / self.train_sums[1])),
            ("held_loss", by_model.sum()),
        ):
            saved[name] = np.append(saved.get(name, []), loss)
        self.saved = saved
        _write(self.checkpoint, saved)
        self.bar.set_postfix_str(f"msss on unseen models {1 - saved['held_loss'].min():.3f}", refresh=False)
        self.trainer.should_stop = self.has_stopped
        if self.on_epoch:
            self.on_epoch(saved["held_loss"])

    def _squares(self, rows: Tensor) -> Tensor:
        """[error and target, row]: their mean squares over the outputs."""
        windows = [
            reading @ series[rows[:, None] - torch.arange(reading.shape[1], device=self.device)]
            for series, reading in self.inputs
        ]
        x = torch.cat(windows, dim=2).movedim(0, -1)[None]
        parts = zip(self.body.split(self.net.sizes[:-2]), self.shapes, strict=True)
        heads = self.heads.flatten(0, 1)[None]
        outputs = self.net.forward(x, *(part.view(1, *shape) for part, shape in parts), heads[..., :-1], heads[..., -1])
        wanted = self.targets[rows[:, None] + self.leads].flatten(1).T
        return torch.stack([(outputs[0] - wanted).square().mean(dim=0), wanted.square().mean(dim=0)])

    def _floats(self, values: np.ndarray) -> Tensor:
        return torch.tensor(values, dtype=torch.float32, device=self.device)


def pretrain(
    net: Architecture,
    corpus: Corpus,
    settings: Pretrain,
    checkpoint: Path,
    *,
    seed: int = 0,
    device: str = "auto",
    on_epoch: OnEpoch | None = None,
) -> Learnt:
    """It goes on from the checkpoint, which is written after every epoch, and does nothing if that has finished."""
    last, bias = (weight.shape for weight in net.weights()[-2:])
    if len(last) != 2 or last[0] != 1 or bias != (1,):
        raise InputError(f"pretrain.path needs a network whose last layer is dense, unlike {type(net).__name__}'s")
    keep_freed_memory()
    with progress_bar(f"Pre-training {type(net).__name__}, epoch", settings.epochs) as bar, one_thread():
        module = Pretrainer(net, corpus, settings, seed, checkpoint, bar, on_epoch)
        if not module.has_stopped:
            try:
                fit_quietly(module, resolve_device(device), settings.epochs - module.epochs_done)
            except MemoryError as error:
                raise InputError(
                    f"pre-training with pretrain.hidden={net.hidden} does not fit in memory; "
                    "lower it, or pretrain.batch_size"
                ) from error
    return Learnt(**{name: module.saved[name] for name in Learnt._fields})


def _read(checkpoint: Path) -> dict[str, Any]:
    """Nothing, if there is none or it is damaged. Lightning's own checkpoints are pickles, so these are arrays."""
    try:
        with np.load(checkpoint, allow_pickle=False) as file:
            return dict(file)
    except (OSError, ValueError, EOFError, BadZipFile):
        return {}


def _write(checkpoint: Path, arrays: Mapping[str, Any]) -> None:
    """Whole or not at all, whenever the process is killed."""
    draft = checkpoint.with_suffix(f".{os.getpid()}.npz")
    try:
        checkpoint.parent.mkdir(parents=True, exist_ok=True)
        np.savez(draft, allow_pickle=False, **arrays)
        draft.replace(checkpoint)
    except OSError as error:
        raise InputError(
            f"no checkpoint can be written to {checkpoint.parent} ({error.strerror}); set pretrain.checkpoints"
        ) from error
