"""A part of a stack that steps as one tensor program."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from sstcast.models.nets.architectures import Architecture
from sstcast.models.nets.devices import Replayer
from sstcast.models.nets.members import Group, Schedule
from sstcast.models.nets.state import State


class Piece(NamedTuple):
    """Some members of a group."""

    group: Group
    members: np.ndarray  # numbered within the group
    first: int  # the number, within the stack, of the group's first member


def plan_chunks(pieces: Sequence[Piece], width: int, batch_size: int | None, budget: int) -> list[list[Piece]]:
    """Pack pieces into chunks of at most `budget` floats, like with like so that little is padding."""

    def capacity(piece: Piece) -> int:
        return max(budget // (width * piece.group.batch_width(batch_size)), 1)

    parts = [
        piece._replace(members=members)
        for piece in pieces
        for members in np.array_split(piece.members, -(-len(piece.members) // capacity(piece)))
    ]
    parts.sort(key=lambda part: (-len(part.members), -len(part.group.fit)))
    chunks: list[list[Piece]] = []
    room = 0
    for part in parts:
        room = min(room, capacity(part))
        first, count = (chunks[-1][0], len(chunks[-1])) if chunks else (part, 0)
        # A group of fewer batches idles through the rest, which costs more than a chunk that is a third full.
        idles = part.group.batch_count(batch_size) != first.group.batch_count(batch_size)
        if not chunks or (count + 1) * len(first.members) > room / (3 if idles else 1):
            chunks.append([])
            room = capacity(part)
        chunks[-1].append(part)
    return chunks


class Chunk:
    """Pieces padded to the same members, batches and rows. Padding has no weight in any loss."""

    def __init__(
        self, pieces: list[Piece], stack: State, net: Architecture, schedule: Schedule, replay_pool: Any
    ) -> None:
        self.net, self.schedule = net, schedule
        self.groups = [piece.group for piece in pieces]
        self.device = stack.weights.device
        self.slots = max(len(piece.members) for piece in pieces)
        slots = [np.resize(piece.members, self.slots) for piece in pieces]
        numbers = np.concatenate([piece.first + slot for piece, slot in zip(pieces, slots, strict=True)])
        self.members, self.real = np.unique(numbers, return_index=True)
        self.state = stack.take(self._tensor(numbers))

        # The groups' rows lie end to end, so that one lookup gathers a batch for them all.
        self.first_row = np.cumsum([0, *(len(group.x) for group in self.groups[:-1])])
        self.x = self._tensor(np.concatenate([group.x for group in self.groups], dtype=np.float32))
        targets = [group.y[:, group.target[slot]] for group, slot in zip(self.groups, slots, strict=True)]
        self.y = self._tensor(np.concatenate(targets, dtype=np.float32))

        self.rows, self.row_weights = self._padded([group.batches(schedule.batch_size, 0) for group in self.groups])
        self.active = (self.row_weights.sum(dim=2) > 0).float().repeat_interleave(self.slots, dim=1)[..., None]
        self.batch_counts = self.active.sum(dim=0).squeeze(1)
        held_rows, held_weights = self._padded([[group.held] for group in self.groups])
        self.held = (*self._gather(held_rows[0]), held_weights[0])
        self.cursor = torch.zeros(1, dtype=torch.long, device=self.device)
        self.only_batch = self._next_batch() if len(self.rows) == 1 else None
        self.train_loss = self.y.new_zeros(len(numbers))
        self.epoch_losses = self.train_loss.new_zeros(2, len(numbers))
        self.stepper, self.ender = Replayer(replay_pool), Replayer(replay_pool)

    def run(self, epochs: range) -> np.ndarray:
        """Train, and return the [2, member, epoch] losses on the rows trained on and the rows held out."""
        losses = []
        for epoch in epochs:
            if not self.only_batch:
                batches = [group.batches(self.schedule.batch_size, epoch) for group in self.groups]
                self.rows.copy_(self._padded(batches)[0])
            for _ in range(len(self.rows)):
                self.stepper(self._step)
            self.ender(self._end_epoch)
            losses.append(self.epoch_losses.clone())
        return torch.stack(losses, dim=2).cpu().numpy()[:, self.real]

    def save(self, stack: State) -> None:
        stack.put(self._tensor(self.members), self.state.take(self._tensor(self.real)))

    def _step(self) -> None:
        *batch, active = self.only_batch or self._next_batch()
        weights = self.state.weights.detach().requires_grad_()
        loss = self._loss(weights, *batch)
        (gradient,) = torch.autograd.grad(loss.sum(), weights)
        self.state.adam(gradient, active)
        self.train_loss.add_(loss.detach())
        self.cursor.add_(1)

    def _next_batch(self) -> tuple[Tensor, ...]:
        rows, row_weights, active = (
            batches.index_select(0, self.cursor)[0] for batches in (self.rows, self.row_weights, self.active)
        )
        return *self._gather(rows), row_weights, active

    def _end_epoch(self) -> None:
        held_loss = self._loss(self.state.weights, *self.held)
        losses = torch.stack([self.train_loss / self.batch_counts, held_loss])
        self.epoch_losses.copy_(losses.where(self.state.running(self.schedule.patience), torch.nan))
        self.state.end_epoch(held_loss, self.schedule.patience)
        self.train_loss.zero_()
        self.cursor.zero_()

    def _loss(self, weights: Tensor, x: Tensor, y: Tensor, row_weights: Tensor) -> Tensor:
        error = self.net(weights, x).view(y.shape) - y
        return (error * error @ row_weights[..., None]).flatten()

    def _gather(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        """[group, row] to inputs [group, step, predictor, row] and targets [group, member, row]."""
        x, y = (data.index_select(0, rows.flatten()).unflatten(0, rows.shape) for data in (self.x, self.y))
        return x.movedim(1, -1).contiguous(), y.mT.contiguous()

    def _padded(self, batches: list[list[np.ndarray]]) -> tuple[Tensor, Tensor]:
        """Row numbers and their weights in the mean, both [batch, group, row]."""
        shape = (max(map(len, batches)), len(batches), max(1, *(len(own[0]) for own in batches)))
        rows, weights = np.zeros(shape, np.int64), np.zeros(shape, np.float32)
        for group, own in enumerate(batches):
            for number, batch in enumerate(own):
                rows[number, group, : len(batch)] = batch
                weights[number, group, : len(batch)] = 1 / max(len(batch), 1)
        return self._tensor(rows + self.first_row[:, None]), self._tensor(weights)

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.as_tensor(array, device=self.device)
