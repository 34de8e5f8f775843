"""What CUDA graphs ask of their caller, held against stand-ins that note what happens."""

import gc
import threading
import time
import weakref
from concurrent.futures import Future
from contextlib import contextmanager

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from sstcast.models.nets import graphs, stack
from sstcast.models.nets.architectures import ARCHITECTURES, MLP
from sstcast.models.nets.chunk import Chunk, Piece
from sstcast.models.nets.devices import is_out_of_memory
from sstcast.models.nets.members import Schedule
from sstcast.models.nets.state import State
from tests.models.nets.test_stack import make_group


class FakeCuda:
    """It switches streams as `torch.cuda` does: a capture that fails to end leaves its stream the current one."""

    def __init__(self, monkeypatch):
        self.events, self.streams = [], 0
        self.main = self.current = FakeStream("main", self.events)
        for name in ("Stream", "current_stream", "stream", "CUDAGraph", "graph"):
            monkeypatch.setattr(torch.cuda, name, getattr(self, name))

    def Stream(self):
        self.streams += 1
        return FakeStream(f"side {self.streams}", self.events)

    def current_stream(self):
        return self.current

    @contextmanager
    def stream(self, stream):
        before, self.current = self.current, stream
        try:
            yield
        finally:
            self.current = before

    def CUDAGraph(self):
        return self

    @contextmanager
    def graph(self, graph, pool, stream=None):
        before, self.current = self.current, stream or self.Stream()
        self.events.append(f"capture in {pool}")
        try:
            yield
        except torch.OutOfMemoryError:
            raise RuntimeError("operation failed due to a previous error during capture")  # noqa: B904 (as torch does)
        self.current = before

    def replay(self):
        self.events.append(f"replay on {self.current.name}")

    def step(self):
        self.events.append(f"step on {self.current.name}" + ("" if gc.isenabled() else ", no collection"))


class FakeStream:
    def __init__(self, name, events):
        self.name, self.events = name, events

    def wait_stream(self, other):
        self.events.append(f"{self.name} waits for {other.name}")


@pytest.fixture
def cuda(monkeypatch):
    graphs._side_stream.cache_clear()
    yield FakeCuda(monkeypatch)
    graphs._side_stream.cache_clear()


def on_the_side(*events):
    return ["side 1 waits for main", *events, "main waits for side 1"]


def test_steps_warm_up_and_are_captured_on_one_side_stream_and_then_replay(cuda):
    for _ in range(2):
        cuda.events.clear()
        replayer = graphs.Replayer("the pool")
        for _ in range(4):
            replayer(cuda.step)
        capture = on_the_side("capture in the pool", "step on side 1, no collection")
        assert cuda.events == 2 * on_the_side("step on side 1") + capture + 2 * ["replay on main"]
    assert gc.isenabled()


def test_a_capture_that_runs_out_of_memory_is_known_for_that_and_leaves_nothing_behind(cuda):
    def run_out():
        raise torch.OutOfMemoryError

    replayer = graphs.Replayer("the pool")
    for _ in range(graphs.WARM_UP_CALLS):
        replayer(cuda.step)
    with pytest.raises(RuntimeError, match="during capture") as failure:
        replayer(run_out)
    assert is_out_of_memory(failure.value)
    assert (replayer.graph, cuda.current, gc.isenabled()) == (None, cuda.main, True)
    assert cuda.events[-1] == "main waits for side 1"


class HostTraffic(TorchDispatchMode):
    """Notes the operations that read a value, size their result by one, or touch the host's memory."""

    def __init__(self):
        super().__init__()
        self.operations, self.faults = 0, []

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        self.operations += 1
        if {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape} & set(operation.tags):
            self.faults.append(operation)
        result = operation(*args, **kwargs or {})
        if any(isinstance(each, torch.Tensor) and each.is_cpu for each in tree_leaves((args, kwargs, result))):
            self.faults.append(operation)
        return result


@pytest.mark.slow
@pytest.mark.parametrize("name", ARCHITECTURES)
def test_what_is_captured_stays_on_the_device(name):
    """torch's `meta` device stands in for the GPU."""
    net = ARCHITECTURES[name](steps=4, predictors=2, hidden=3, **({"memory": 2} if name in ("gru", "lstm") else {}))
    state = State.start(torch.empty(2, sum(net.sizes), device="meta"), *torch.empty(2, 2, device="meta"))
    chunk = Chunk([Piece(make_group(20, 2, seed=1), np.arange(2), 0)], state, net, Schedule(1, 8, patience=2), None)
    with HostTraffic() as traffic:
        chunk._step()
        chunk._end_epoch()
    assert traffic.operations > 50
    assert traffic.faults == []


@pytest.mark.parametrize(
    ("message", "ran_out"),
    [
        ("CUDA error: out of memory", True),
        ("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`", True),
        ("CUDA error: operation failed due to a previous error during capture", False),
        ("CUDA error: an illegal memory access was encountered", False),
    ],
)
def test_only_a_lack_of_memory_is_retried(message, ran_out):
    assert is_out_of_memory(RuntimeError(message)) is ran_out


@pytest.mark.parametrize("threads", [1, pytest.param(2, marks=pytest.mark.slow)], ids=["as on a GPU", "side by side"])
def test_a_retry_frees_memory_only_once_every_chunk_has_ended_and_begins_none_meanwhile(monkeypatch, threads):
    events, alive, run = [], weakref.WeakSet(), Chunk.run
    all_busy = threading.Barrier(threads, timeout=60)

    def first_chunk_runs_out(self, epochs):
        alive.add(self)
        if "free 0 chunks" in events:
            return run(self, epochs)
        events.append("begin")
        all_busy.wait()
        if 0 in self.members:
            raise torch.OutOfMemoryError
        time.sleep(0.1)
        events.append("end")
        return run(self, epochs)

    def free_memory(_):
        gc.collect()
        events.append(f"free {len(alive)} chunks")

    def heard_late(future, timeout=None, result=Future.result):
        """So that a thread which would go on to the next chunk has the time to."""
        if future.exception():
            time.sleep(0.05)
        return result(future)

    monkeypatch.setattr(Future, "result", heard_late)
    monkeypatch.setattr(Chunk, "run", first_chunk_runs_out)
    monkeypatch.setattr(stack, "finish_queued_work", lambda _: events.append("wait for the device"))
    monkeypatch.setattr(stack, "free_memory", free_memory)
    net, group = MLP(4, 2, 3), make_group(20, 8, seed=1)
    two_members = 2 * len(group.fit) * net.width()
    stack.train_stack(net, [group], Schedule(epochs=1), device="cpu", threads=threads, budget=two_members)
    assert events == ["begin"] * threads + ["end"] * (threads - 1) + ["wait for the device", "free 0 chunks"]
    assert not alive, "a finished stack's graphs must not wait for a collection"
