"""What differs between a CPU and a GPU."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch

from sstcast.errors import InputError

CPU_PREDICT_FLOATS = 2**18  # past this, a layer's output falls out of a core's cache
CPU_CHUNK_FLOATS = 2**19  # a training step has more calls to spread over its members
CPU_LIVE_FLOATS = 30 * 2**20  # all that a backward pass keeps
CPU_LEAST_FLOATS = 2**15  # below this a step is mostly calls, which a second thread only repeats
GPU_MEMORY_SHARE = 0.25
# Only torch's allocator on a GPU has an error of its own for this. The CPU's, CUDA and cuBLAS raise a RuntimeError.
OUT_OF_MEMORY_WORDS = ("can't allocate memory", "not enough memory", "out of memory", "CUBLAS_STATUS_ALLOC_FAILED")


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
    """A capture that runs out may then fail to end, with an error that hides the first."""
    if isinstance(error, MemoryError | torch.OutOfMemoryError):
        return True
    if any(words in str(error) for words in OUT_OF_MEMORY_WORDS):
        return True
    return "captur" in str(error) and error.__context__ is not None and is_out_of_memory(error.__context__)


def finish_queued_work(device: torch.device) -> None:
    if device.type == "cuda":
        torch.cuda.synchronize(device)


def free_memory(device: torch.device) -> None:
    gc.collect()
    if device.type == "cuda":
        torch.cuda.empty_cache()


def keep_freed_memory() -> None:
    """glibc hands a step's memory back to the system, and the next step faults it in again: a tenth of its time.

    It keeps up to twice the largest block, of at most 32 MiB, that it has seen freed. This block is never touched.
    """
    np.empty(31 * 2**20, np.uint8)


@contextmanager
def one_thread() -> Iterator[None]:
    """On tensors this small, torch's own threads lose more than they gain, and on a busy machine far more."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
