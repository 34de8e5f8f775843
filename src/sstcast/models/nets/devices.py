"""What differs between a CPU and a GPU."""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch

from sstcast.errors import InputError

CPU_PREDICT_FLOATS = 2**18  # past this, a layer's output falls out of a core's cache
CPU_CHUNK_FLOATS = 2**19  # a training step has more calls to spread over its members
CPU_LIVE_FLOATS = 30 * 2**20  # all that a backward pass keeps
CPU_LEAST_FLOATS = 2**15  # below this a step is mostly calls, which a second thread only repeats
GPU_MEMORY_SHARE = 0.25
WARM_UP_CALLS = 2


def resolve_device(name: str) -> torch.device:
    if name == "cpu" or (name == "auto" and not torch.cuda.is_available()):
        return torch.device("cpu")
    if not torch.cuda.is_available():
        raise InputError(f"device={name}, but torch {torch.__version__} finds no GPU; choose auto or cpu")
    return torch.device("cuda")


def gpu_count(name: str) -> int:
    return torch.cuda.device_count() if resolve_device(name).type == "cuda" else 0


def chunk_floats(device: torch.device, depth: int) -> int:
    """How many floats a chunk's widest layer may hold, if `depth` such tensors are alive at once."""
    if device.type == "cpu":
        return min(CPU_CHUNK_FLOATS, CPU_LIVE_FLOATS // depth)
    free_bytes, _ = torch.cuda.mem_get_info(device)
    return int(GPU_MEMORY_SHARE * free_bytes / torch.float32.itemsize / depth)


def is_out_of_memory(error: BaseException) -> bool:
    """On a CPU, torch raises a plain RuntimeError."""
    return isinstance(error, MemoryError | torch.OutOfMemoryError) or "can't allocate memory" in str(error)


def free_memory(device: torch.device) -> None:
    gc.collect()
    if device.type == "cuda":
        torch.cuda.empty_cache()


def keep_freed_memory() -> None:
    """glibc hands a step's memory back to the system, and the next step faults it in again: a tenth of its time.

    It keeps up to twice the largest block, of at most 32 MiB, that it has seen freed. This block is never touched.
    """
    np.empty(31 * 2**20, np.uint8)


def graph_pool(device: torch.device) -> Any:
    """Memory for graphs that run one after another and keep nothing in it; None on a CPU."""
    return torch.cuda.graph_pool_handle() if device.type == "cuda" else None


@contextmanager
def one_thread() -> Iterator[None]:
    """On tensors this small, torch's own threads lose more than they gain, and on a busy machine far more."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


class Replayer:
    """Calls a function that changes tensors in place; on a GPU, as a CUDA graph once it has warmed up."""

    def __init__(self, pool: Any) -> None:
        self.pool = pool
        self.calls = 0
        self.graph: torch.cuda.CUDAGraph | None = None

    def __call__(self, function: Callable[[], None]) -> None:
        self.calls += 1
        if self.pool is None or self.calls <= WARM_UP_CALLS:
            function()
            return
        if self.graph is None:
            self.graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(self.graph, pool=self.pool):
                function()
        self.graph.replay()
