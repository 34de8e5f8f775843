"""Steps that a GPU replays as CUDA graphs."""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import torch

WARM_UP_CALLS = 2


def graph_pool(device: torch.device) -> Any:
    """Memory for graphs that run one after another and keep nothing in it; None on a CPU.

    A pool ends with its last graph, so rebuilt chunks need a new one.
    """
    return torch.cuda.graph_pool_handle() if device.type == "cuda" else None


class Replayer:
    """Calls a function that changes tensors in place; on a GPU, as a CUDA graph once it has warmed up."""

    def __init__(self, pool: Any) -> None:
        self.pool = pool
        self.warm_calls = 0
        self.graph: torch.cuda.CUDAGraph | None = None

    def __call__(self, function: Callable[[], None]) -> None:
        if self.pool is None:
            function()
        elif self.warm_calls < WARM_UP_CALLS:
            with _on_side_stream():
                function()
            self.warm_calls += 1
        else:
            if self.graph is None:
                self.graph = _captured(function, self.pool)
            self.graph.replay()


def _captured(function: Callable[[], None], pool: Any) -> torch.cuda.CUDAGraph:
    """Capturing records the work, and does none of it."""
    graph = torch.cuda.CUDAGraph()
    # `torch.cuda.graph` switches streams too, but does not switch back if the capture fails.
    with _garbage_kept(), _on_side_stream() as stream, torch.cuda.graph(graph, pool=pool, stream=stream):
        function()
    return graph


@cache
def _side_stream() -> torch.cuda.Stream:
    """One for every warm-up and capture: cuBLAS makes a workspace for each stream, which must not lie in a pool."""
    return torch.cuda.Stream()


@contextmanager
def _on_side_stream() -> Iterator[torch.cuda.Stream]:
    """The work comes after all that was queued before it, and before all that is queued later."""
    main, side = torch.cuda.current_stream(), _side_stream()
    side.wait_stream(main)
    try:
        with torch.cuda.stream(side):
            yield side
    finally:
        main.wait_stream(side)


@contextmanager
def _garbage_kept() -> Iterator[None]:
    """Collecting it could destroy an old graph, which spoils a capture that is under way."""
    collects = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collects:
            gc.enable()
