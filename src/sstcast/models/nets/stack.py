"""The LightningModule that trains any number of networks of one shape, each as if it were alone."""

import logging
import warnings
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, as_completed, wait
from contextlib import contextmanager
from itertools import pairwise
from threading import Event

import numpy as np
import pytorch_lightning as pl
import torch
from pytorch_lightning.plugins.environments import LightningEnvironment
from tqdm import tqdm

from sstcast.models.nets.architectures import Architecture
from sstcast.models.nets.chunk import Chunk, Piece, halved, plan_chunks
from sstcast.models.nets.devices import (
    CPU_LEAST_FLOATS,
    chunk_floats,
    finish_queued_work,
    free_memory,
    is_out_of_memory,
    keep_freed_memory,
    one_thread,
    resolve_device,
)
from sstcast.models.nets.graphs import graph_pool
from sstcast.models.nets.members import Group, Schedule, Trained
from sstcast.models.nets.state import State
from sstcast.parallel import progress_bar, thread_pool

ROUND_STEPS = 50  # optimiser steps between two looks at which members have stopped
REBUILD_BELOW = 0.7  # share of the chunks' members that are still running


class Stack(pl.LightningModule):
    """A Lightning batch is a round: a few epochs of every chunk, the chunks shared among threads."""

    def __init__(
        self,
        net: Architecture,
        groups: Sequence[Group],
        schedule: Schedule,
        budget: int,
        pool: Executor,
        bar: tqdm,
    ) -> None:
        super().__init__()
        self.automatic_optimization = False
        self.net = net
        self.groups = groups
        self.schedule = schedule
        self.budget = budget
        self.pool = pool
        self.bar = bar
        self.bounds = np.cumsum([0, *(len(group.seed) for group in groups)])  # where each group's members start and end
        self.chunks: list[Chunk] = []
        # Left empty, so that epochs which never run take no memory.
        self.curves = np.empty((schedule.epochs, 2, self.bounds[-1]), np.float32)

    def configure_optimizers(self) -> None:
        """None of torch's has a learning rate per member; see `State.adam`."""

    def train_dataloader(self) -> list[int]:
        """Each round's last epoch."""
        steps = max(group.batch_count(self.schedule.batch_size) for group in self.groups)
        stride = max(ROUND_STEPS // steps, 1)
        return [*range(stride, self.schedule.epochs, stride), self.schedule.epochs]

    def on_train_start(self) -> None:
        def on_device(values: np.ndarray) -> torch.Tensor:
            return torch.tensor(values, dtype=torch.float32, device=self.device)

        seeds = np.concatenate([group.seed for group in self.groups])
        learning_rate = np.concatenate([group.learning_rate for group in self.groups])
        weight_decay = np.concatenate([group.weight_decay for group in self.groups])
        distinct_seeds, seed_of_member = np.unique(seeds, return_inverse=True)
        drawn = np.stack([self.net.initial_weights(seed) for seed in distinct_seeds])
        weights = drawn[seed_of_member] * self.schedule.init_scale
        for group, (start, end) in zip(self.groups, pairwise(self.bounds), strict=True):
            if group.start is not None:
                weights[start:end] = group.start
        self.members = State.start(on_device(weights), on_device(learning_rate), on_device(weight_decay))
        self.epochs_done = 0
        self.running = np.ones(len(weights), bool)

    def training_step(self, last_epoch: int) -> None:
        epochs = range(self.epochs_done, last_epoch)
        results = self._try_round(epochs)
        while results is None:
            finish_queued_work(self.device)
            self.chunks = []
            free_memory(self.device)
            results = self._try_round(epochs)
        losses = self.curves[epochs.start : epochs.stop]
        losses.fill(np.nan)
        for chunk, chunk_losses in zip(self.chunks, results, strict=True):
            losses[..., chunk.members] = chunk_losses
            chunk.save(self.members)
        self.epochs_done = last_epoch
        self.running = self.members.running(self.schedule.patience).cpu().numpy()
        self.bar.set_postfix_str(f"{self.running.sum()} of {len(self.running)} nets running", refresh=False)
        self.trainer.should_stop = not self.running.any()
        if self.running.sum() < REBUILD_BELOW * sum(len(chunk.members) for chunk in self.chunks):
            self.chunks = []

    def results(self) -> list[Trained]:
        weights = self.members.best_weights.cpu().numpy()
        loss = self.members.best_loss.cpu().numpy()
        loss = np.where(np.isfinite(loss) & np.isfinite(weights).all(axis=1), loss, np.inf)
        train, held = self.curves[: self.epochs_done].transpose(1, 2, 0)
        by_group = [slice(start, end) for start, end in pairwise(self.bounds)]
        return [Trained(weights[members], loss[members], train[members], held[members]) for members in by_group]

    def release(self) -> None:
        """A module and its trainer refer to each other, so its graphs and memory would wait for a collection."""
        self.chunks = []
        vars(self).pop("members", None)

    def _try_round(self, epochs: range) -> list[np.ndarray] | None:
        """Each chunk's losses; or None, with the budget halved, if memory ran out. No member has moved then."""
        try:
            if not self.chunks:
                replay_pool = graph_pool(self.device)
                self.chunks = [Chunk(part, self.members, self.net, self.schedule, replay_pool) for part in self._plan()]
            return self._run_chunks(epochs)
        except (MemoryError, RuntimeError) as error:
            largest = max(sum(len(piece.members) for piece in part) for part in self._plan())
            if not is_out_of_memory(error) or largest == 1:
                raise
            rows = max(group.batch_width(self.schedule.batch_size) for group in self.groups)
            self.budget = min(self.budget, largest * rows * self.net.width()) // 2
            return None

    def _run_chunks(self, epochs: range) -> list[np.ndarray]:
        """Once one fails no other begins, and none is still running when the error is raised."""
        abandoned = Event()

        def run(chunk: Chunk) -> np.ndarray:
            if abandoned.is_set():
                return np.empty(0)
            # Weight decay breeds denormal numbers, which are slow. The setting ends with the pool's thread.
            torch.set_flush_denormal(True)
            try:
                return chunk.run(epochs)
            except BaseException:
                abandoned.set()
                raise

        runs = [self.pool.submit(run, chunk) for chunk in self.chunks]
        try:
            for done, _ in enumerate(as_completed(runs), start=1):
                self.bar.update(epochs.start + len(epochs) * done / len(runs) - self.bar.n)
        finally:
            abandoned.set()  # for Ctrl-C
            wait(runs)
        return [each.result() for each in runs]

    def _plan(self) -> list[list[Piece]]:
        pieces = []
        for group, (start, end) in zip(self.groups, pairwise(self.bounds), strict=True):
            running = np.flatnonzero(self.running[start:end])
            if len(running):
                pieces.append(Piece(group, running, start))
        width = self.net.width()
        chunks = plan_chunks(pieces, width, self.schedule.batch_size, self.budget)
        if len(chunks) == 1 and self.device.type == "cpu":
            # Work for a second core, whether or not there is one: the threads must not decide even the rounding.
            return halved(chunks[0], width, self.schedule.batch_size, CPU_LEAST_FLOATS)
        return chunks


def train_stack(
    net: Architecture,
    groups: Sequence[Group],
    schedule: Schedule,
    *,
    device: str = "auto",
    threads: int | None = None,
    budget: int | None = None,
) -> list[Trained]:
    """Train every member of every group. `budget`, the floats in a chunk, changes the speed and nothing else."""
    place = resolve_device(device)
    keep_freed_memory()
    label = f"{type(net).__name__} epochs"
    with (
        thread_pool(threads if place.type == "cpu" else 1) as pool,
        progress_bar(label, schedule.epochs) as bar,
        one_thread(),
    ):
        stack = Stack(net, groups, schedule, budget or chunk_floats(place, net.depth()), pool, bar)
        try:
            fit_quietly(stack, place, epochs=1)
            return stack.results()
        finally:
            stack.release()


def fit_quietly(module: pl.LightningModule, device: torch.device, epochs: int) -> None:
    with _quiet():
        trainer = pl.Trainer(
            accelerator=device.type,
            devices=1,
            max_epochs=epochs,
            barebones=True,
            plugins=[LightningEnvironment()],  # one process, even inside a Slurm or MPI job
        )
        try:
            trainer.fit(module)
        except SystemExit as stop:  # Lightning's answer to Ctrl-C, which would end a notebook's kernel
            raise KeyboardInterrupt from stop
        except RuntimeError as error:
            if is_out_of_memory(error):
                raise MemoryError(str(error)) from None
            raise


@contextmanager
def _quiet() -> Iterator[None]:
    loggers = [logging.getLogger(name) for name in ("pytorch_lightning", "lightning_fabric")]
    levels = [logger.level for logger in loggers]
    for logger in loggers:
        logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="pytorch_lightning")
            yield
    finally:
        for logger, level in zip(loggers, levels, strict=True):
            logger.setLevel(level)
