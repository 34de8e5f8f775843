"""A part of a stack that steps as one tensor program."""

from collections.abc import Sequence
from math import ceil
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from sstcast.models.nets.architectures import Architecture
from sstcast.models.nets.graphs import Replayer
from sstcast.models.nets.members import PADDING, Group, Schedule
from sstcast.models.nets.state import State

ROW_MULTIPLE = 8  # a ragged last vector costs more than the rows that fill it


class Piece(NamedTuple):
    """Some members of a group."""

    group: Group
    members: np.ndarray  # numbered within the group
    first: int  # the number, within the stack, of the group's first member


def plan_chunks(pieces: Sequence[Piece], width: int, batch_size: int | None, budget: int) -> list[list[Piece]]:
    """Pack pieces into chunks of at most `budget` floats, like with like so that little is padding."""

    def capacity(piece: Piece) -> int:
        return max(budget // (width * piece.group.batch_width(batch_size)), 1)

    def divided(piece: Piece) -> list[Piece]:
        count = ceil(len(piece.members) / capacity(piece))
        if count <= 1:
            return [piece]
        return [piece._replace(members=members) for members in np.array_split(piece.members, count)]

    def can_join(chunk: list[Piece], part: Piece, room: int) -> bool:
        largest = chunk[0]
        padded_members = (len(chunk) + 1) * len(largest.members)
        if part.group.batch_count(batch_size) == largest.group.batch_count(batch_size):
            return padded_members <= room
        # A group of fewer batches idles through the rest, which costs more than a chunk that is a third full.
        return padded_members <= room / 3

    parts = [part for piece in pieces for part in divided(piece)]
    parts.sort(key=lambda part: (-len(part.members), -len(part.group.fit)))
    chunks: list[list[Piece]] = []
    room = 0  # members that the last chunk may hold
    for part in parts:
        room = min(room, capacity(part))
        if chunks and can_join(chunks[-1], part, room):
            chunks[-1].append(part)
        else:
            chunks.append([part])
            room = capacity(part)
    return chunks


def halved(pieces: list[Piece], width: int, batch_size: int | None, least: int) -> list[list[Piece]]:
    """A chunk as two, if each would hold `least` floats or more."""
    floats = width * sum(len(piece.members) * piece.group.batch_width(batch_size) for piece in pieces)
    if floats < 2 * least:
        return [pieces]
    if len(pieces) > 1:
        return [pieces[::2], pieces[1::2]]
    (piece,) = pieces
    return [[piece._replace(members=half)] for half in np.array_split(piece.members, 2) if len(half)]


class Chunk:
    """Pieces padded to the same members, batches and rows. Padding has no weight in any loss."""

    def __init__(
        self, pieces: list[Piece], stack: State, net: Architecture, schedule: Schedule, replay_pool: Any
    ) -> None:
        self.net = net
        self.schedule = schedule
        self.groups = [piece.group for piece in pieces]
        self.device = stack.weights.device

        # A piece of fewer members than the largest fills its slots with repeats of them.
        slot_count = max(len(piece.members) for piece in pieces)
        slots = [piece.members[np.arange(slot_count) % len(piece.members)] for piece in pieces]
        numbers = np.concatenate([piece.first + members for piece, members in zip(pieces, slots, strict=True)])
        self.members, member_slots = np.unique(numbers, return_index=True)
        self.member_slots = self._tensor(member_slots)
        self.state = stack.take(self._tensor(numbers))

        # The groups' rows lie end to end, so that one lookup gathers a batch for them all.
        self.first_row = np.cumsum([0, *(len(group.x) for group in self.groups[:-1])])
        self.x = self._tensor(np.concatenate([group.x for group in self.groups], dtype=np.float32))
        targets = [group.y[:, group.target[members]] for group, members in zip(self.groups, slots, strict=True)]
        self.y = self._tensor(np.concatenate(targets, dtype=np.float32))

        first_batches = self._batches(0)
        self.rows = self._rows(first_batches)
        self.row_weights = self._weights(first_batches)
        has_rows = self.row_weights.sum(dim=2) > 0  # [batch, group]
        self.active = has_rows.float().repeat_interleave(slot_count, dim=1)[..., None]
        self.batch_counts = self.active.sum(dim=0).squeeze(1)
        (held,) = _side_by_side([group.held[None] for group in self.groups])
        self.held = (*self._gather(self._rows(held)), self._weights(held))
        self.cursor = torch.zeros(1, dtype=torch.long, device=self.device)
        self.only_batch = self._next_batch() if len(self.rows) == 1 else None
        self.train_loss = self.y.new_zeros(len(numbers))
        self.epoch_losses = self.train_loss.new_zeros(2, len(numbers))
        self.replay_step = Replayer(replay_pool)
        self.replay_epoch_end = Replayer(replay_pool)

    def run(self, epochs: range) -> np.ndarray:
        """Train, and return the [epoch, 2, member] losses on the rows trained on and the rows held out."""
        orders = None
        if self.only_batch is None:
            # One copy to the device for all the epochs, since each copy waits for the steps before it.
            orders = self._rows(np.stack([self._batches(epoch) for epoch in epochs]))
        losses = []
        for number in range(len(epochs)):
            if orders is not None:
                self.rows.copy_(orders[number])
            for _ in range(len(self.rows)):
                self.replay_step(self._step)
            self.replay_epoch_end(self._end_epoch)
            losses.append(self.epoch_losses.clone())
        return torch.stack(losses).index_select(2, self.member_slots).cpu().numpy()

    def save(self, stack: State) -> None:
        stack.put(self._tensor(self.members), self.state.take(self.member_slots))

    def _step(self) -> None:
        x, y, row_weights, active = self.only_batch or self._next_batch()
        weights = self.state.weights.detach().requires_grad_()
        outputs = self.net(weights, x).view(y.shape)
        loss, half_slope = _squared_error(outputs.detach(), y, row_weights)
        slope = half_slope.add_(half_slope)
        (gradient,) = torch.autograd.grad(outputs, weights, slope)
        self.state.adam(gradient, active)
        self.train_loss.add_(loss)
        self.cursor.add_(1)

    def _next_batch(self) -> tuple[Tensor, ...]:
        rows, row_weights, active = (
            batches.index_select(0, self.cursor)[0] for batches in (self.rows, self.row_weights, self.active)
        )
        return *self._gather(rows), row_weights, active

    def _end_epoch(self) -> None:
        x, y, row_weights = self.held
        held_loss, _ = _squared_error(self.net(self.state.weights, x).view(y.shape), y, row_weights)
        losses = torch.stack([self.train_loss / self.batch_counts, held_loss])
        self.epoch_losses.copy_(losses.masked_fill_(~self.state.running(self.schedule.patience), torch.nan))
        self.state.end_epoch(held_loss, self.schedule.patience)
        self.train_loss.zero_()
        self.cursor.zero_()

    def _gather(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        """[group, row] to inputs [group, step, predictor, row] and targets [group, member, row]."""
        x, y = (data.index_select(0, rows.flatten()).unflatten(0, rows.shape) for data in (self.x, self.y))
        return x.movedim(1, -1).contiguous(), y.mT.contiguous()

    def _batches(self, epoch: int) -> np.ndarray:
        return _side_by_side([group.batches(self.schedule.batch_size, epoch) for group in self.groups])

    def _rows(self, batches: np.ndarray) -> Tensor:
        """[..., group, row] as rows of `x` and `y`. Padding reads its group's first row."""
        return self._tensor(np.maximum(batches, 0) + self.first_row[:, None])

    def _weights(self, batches: np.ndarray) -> Tensor:
        """Each row's weight in its batch's mean."""
        real = batches != PADDING
        counts = real.sum(axis=-1, keepdims=True)
        return self._tensor((real / counts.clip(min=1)).astype(np.float32))

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.as_tensor(array, device=self.device)


def _side_by_side(groups: list[np.ndarray]) -> np.ndarray:
    """Each group's [batch, row] to [batch, group, row]."""
    most_batches = max(len(batches) for batches in groups)
    most_rows = max(1, *(batches.shape[1] for batches in groups))
    padded_rows = ceil(most_rows / ROW_MULTIPLE) * ROW_MULTIPLE
    joined = np.full((most_batches, len(groups), padded_rows), PADDING)
    for group, batches in enumerate(groups):
        joined[: len(batches), group, : batches.shape[1]] = batches
    return joined


def _squared_error(outputs: Tensor, y: Tensor, row_weights: Tensor) -> tuple[Tensor, Tensor]:
    """Each member's weighted mean, and half its slope in the outputs: autograd would take longer over that."""
    error = outputs - y
    half_slope = error * row_weights[:, None]
    # Squared first: a member that has diverged then overflows, even where all its rows are padding.
    loss = error.square_().mul_(row_weights[:, None]).sum(dim=2).flatten()
    return loss, half_slope
