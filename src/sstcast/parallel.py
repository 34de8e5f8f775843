"""Sharing the cores out: one piece of work per thread, and no threads inside it."""

import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import lru_cache
from typing import TypeVar

from joblib import cpu_count
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

Item = TypeVar("Item")
Result = TypeVar("Result")

SMALL_WORK = 50_000  # floats
_WORKER = "sstcast-worker"


def core_count() -> int:
    """The cores that are ours. A launcher of several jobs, such as joblib, gives each its share in OMP_NUM_THREADS."""
    share = os.environ.get("OMP_NUM_THREADS", "")
    if share.isdigit() and int(share) > 0:
        return min(int(share), cpu_count())
    return cpu_count()


@lru_cache(maxsize=1)
def _native_libraries(_modules: int) -> ThreadpoolController:
    """Finding them takes milliseconds, and only an import can add one."""
    return ThreadpoolController()


@contextmanager
def thread_pool(threads: int | None = None) -> Iterator[ThreadPoolExecutor]:
    """A pool of `threads` (default: one per core) whose queued work is dropped on Ctrl-C."""
    pool = ThreadPoolExecutor(threads or core_count(), _WORKER)
    with _native_libraries(len(sys.modules)).limit(limits=1):
        try:
            yield pool
        finally:
            pool.shutdown(cancel_futures=True)


def threads_for(floats: int, threads: int | None) -> int | None:
    """One thread for pieces of work so small that they would mostly wait for the interpreter lock."""
    return threads if floats > SMALL_WORK else 1


def progress_bar(label: str, total: int) -> tqdm:
    """A bar with the time left, drawn on a terminal only."""
    layout = "{desc} {n:.0f}/{total} |{bar}| {elapsed}, {remaining} left{postfix}"
    return tqdm(desc=label, total=total, bar_format=layout, disable=None, leave=False, delay=0.3)


def map_threads(
    function: Callable[[Item], Result], items: Iterable[Item], *, threads: int | None, label: str
) -> list[Result]:
    """Apply a function that releases the interpreter lock to every item, in order.

    A lone item has all the cores to itself, and a call from inside an item stays on that item's thread.
    """
    work = list(items)
    inside_an_item = threading.current_thread().name.startswith(_WORKER)
    has_all_cores = len(work) == 1 and threads != 1
    if inside_an_item or has_all_cores:
        return [function(item) for item in work]
    results = []
    with thread_pool(threads) as pool, progress_bar(label, len(work)) as bar:
        outcomes = map(function, work) if threads == 1 else pool.map(function, work)
        for result in outcomes:
            results.append(result)
            bar.update()
    return results
