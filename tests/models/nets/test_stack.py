import gc
from dataclasses import replace

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal

from sstcast.models.nets.architectures import ARCHITECTURES, MLP
from sstcast.models.nets.chunk import Chunk
from sstcast.models.nets.members import PADDING, Group, Schedule
from sstcast.models.nets.stack import train_stack
from tests.models.nets.twins import DEVICES, twin


def make_group(rows, members, seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, 4, 2))
    y = x[:, -1] + rng.normal(size=(rows, 2))
    return Group(
        x,
        y,
        fit=np.arange(rows // 4, rows),
        held=np.arange(rows // 5),
        order_seed=seed,
        target=np.arange(members) % 2,
        seed=100 * seed + np.arange(members),
        learning_rate=rng.uniform(0.005, 0.05, members),
        weight_decay=rng.uniform(0, 0.05, members),
    )


GROUPS = [make_group(20, 3, seed=1), make_group(47, 1, seed=2), make_group(70, 4, seed=3)]


def batches(group, batch_size, epoch):
    return [rows[rows != PADDING] for rows in group.batches(batch_size, epoch)]


def train_alone(net, group, member, schedule):
    """The loop that anyone would write, with torch's own layers and optimiser."""
    module = twin(net, torch.tensor(net.initial_weights(group.seed[member])) * schedule.init_scale)
    adam = torch.optim.Adam(module.parameters(), group.learning_rate[member], weight_decay=group.weight_decay[member])
    x, y = torch.tensor(group.x).float(), torch.tensor(group.y[:, group.target[member]]).float()

    def loss(rows):
        return ((module(x[rows])[:, 0] - y[rows]) ** 2).mean()

    curve, weights = [], []
    for epoch in range(schedule.epochs):
        for rows in batches(group, schedule.batch_size, epoch):
            adam.zero_grad()
            loss(rows).backward()
            adam.step()
        curve.append(loss(group.held).item())
        weights.append(torch.nn.utils.parameters_to_vector(module.parameters()).detach().numpy())
        if schedule.patience and epoch - np.argmin(curve) >= schedule.patience:
            break
    return weights[np.argmin(curve) if schedule.patience else -1], curve


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(
    "schedule",
    [Schedule(epochs=24, batch_size=8, patience=2), Schedule(epochs=10, init_scale=0.5)],
    ids=["batches and stopping", "all rows, every epoch"],
)
@pytest.mark.parametrize("name", ARCHITECTURES)
def test_a_member_ends_as_it_would_alone_whatever_the_chunks(name, schedule, device):
    net = ARCHITECTURES[name](steps=4, predictors=2, hidden=3)
    alone = [[train_alone(net, group, m, schedule) for m in range(len(group.seed))] for group in GROUPS]
    if schedule.patience:
        assert len({len(curve) for members in alone for _, curve in members}) > 1, "members should stop apart"
    for budget in (1, 3 * 8 * net.width(), 10**9):
        for trained, members in zip(
            train_stack(net, GROUPS, schedule, device=device, budget=budget), alone, strict=True
        ):
            for member, (weights, curve) in enumerate(members):
                assert_allclose(trained.weights[member], weights, atol=1e-4)
                ours = trained.held_curve[member]
                assert_allclose(ours[np.isfinite(ours)], curve, atol=1e-4)


def test_an_epoch_visits_every_row_once_in_a_new_order():
    group = GROUPS[2]
    first, second = (batches(group, 8, epoch) for epoch in (0, 1))
    assert sorted(np.concatenate(first)) == group.fit.tolist()
    assert {len(batch) for batch in first} == {7, 8}
    assert first[0].tolist() != second[0].tolist()


def test_a_seed_keeps_its_initial_weights_and_its_batches():
    group, bounds = GROUPS[2], np.repeat([8**-0.5, 3**-0.5], [27, 4])
    assert_allclose(MLP(4, 2, 3).initial_weights(5), np.random.default_rng(5).uniform(-bounds, bounds), rtol=1e-6)
    order = np.random.default_rng([group.order_seed, 2]).permutation(group.fit)
    assert [rows.tolist() for rows in batches(group, 8, 2)] == [rows.tolist() for rows in np.array_split(order, 7)]


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("patience", [3, None])
def test_a_member_that_diverges_fails_alone(device, patience):
    net, schedule, group = MLP(4, 2, 3), Schedule(epochs=5, batch_size=8, patience=patience), GROUPS[2]
    wild = replace(group, learning_rate=np.where(np.arange(4) == 1, 1e30, group.learning_rate))
    (calm,), (mixed,) = (train_stack(net, [each], schedule, device=device) for each in (group, wild))
    assert np.isinf(mixed.held_loss).tolist() == [False, True, False, False]
    assert_allclose(mixed.weights[[0, 2, 3]], calm.weights[[0, 2, 3]], atol=1e-6)


def test_stopped_members_leave_the_chunks(monkeypatch):
    sizes, run = [], Chunk.run
    monkeypatch.setattr(Chunk, "run", lambda self, epochs: sizes.append(len(self.members)) or run(self, epochs))
    train_stack(MLP(4, 2, 3), [make_group(70, 40, seed=4)], Schedule(10_000, batch_size=4, patience=3), device="cpu")
    assert sizes[0] == 40 > 10 > sizes[-1]
    assert len(sizes) < 100


@pytest.mark.parametrize("members", [[10], [3, 3, 2, 2]])
def test_a_lone_chunk_is_halved_for_a_second_core_and_the_threads_change_nothing(monkeypatch, members):
    net, schedule = MLP(4, 2, 64), Schedule(epochs=3)
    groups = [make_group(160, count, seed) for seed, count in enumerate(members)]
    sizes, run = [], Chunk.run
    monkeypatch.setattr(Chunk, "run", lambda self, epochs: sizes.append(len(self.members)) or run(self, epochs))
    one, two = (train_stack(net, groups, schedule, device="cpu", threads=threads) for threads in (1, 2))
    assert sizes == [5, 5] * 2
    for ours, theirs in zip(one, two, strict=True):
        assert_array_equal(ours.weights, theirs.weights)


@pytest.mark.slow
def test_chunks_halve_when_memory_runs_out_and_no_member_notices(monkeypatch):
    net, schedule = MLP(4, 2, 3), Schedule(epochs=30, batch_size=8)
    expected, run, sizes = train_stack(net, GROUPS, schedule, device="cpu"), Chunk.run, []

    def run_in_little_memory(self, epochs):
        losses = run(self, epochs)
        if epochs.start > 0 and len(self.members) > limit:
            raise torch.OutOfMemoryError
        sizes.append(len(self.members))
        return losses

    monkeypatch.setattr(Chunk, "run", run_in_little_memory)
    limit = 2
    for ours, theirs in zip(train_stack(net, GROUPS, schedule, device="cpu"), expected, strict=True):
        assert_allclose(ours.weights, theirs.weights, atol=1e-4)
    assert sizes[0] == 8
    limit = 0
    with pytest.raises(MemoryError):
        train_stack(net, GROUPS, schedule, device="cpu")


@pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")
def test_a_cuda_stack_too_big_for_the_memory_left_still_trains():
    net, schedule = ARCHITECTURES["gru"](steps=4, predictors=2, hidden=32), Schedule(epochs=8, batch_size=200)
    groups = [make_group(500, 4000, seed=5)]
    torch.cuda.reset_peak_memory_stats()
    (expected,) = train_stack(net, groups, schedule, device="cuda")
    needed, refusals = torch.cuda.max_memory_allocated(), torch.cuda.memory_stats()["num_ooms"]
    gc.collect()
    torch.cuda.empty_cache()
    torch.cuda.set_per_process_memory_fraction(0.6 * needed / torch.cuda.mem_get_info()[1])
    try:
        (ours,) = train_stack(net, groups, schedule, device="cuda")
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert torch.cuda.memory_stats()["num_ooms"] > refusals
    assert_allclose(ours.held_loss, expected.held_loss, atol=1e-3)
