"""Sharing the cores out: one piece of work per thread or process, and no threads inside it."""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import lru_cache, partial
from typing import TypeVar

from joblib import cpu_count
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

from sstcast.processes import map_processes

Item = TypeVar("Item")
Result = TypeVar("Result")

SMALL_WORK = 50_000  # floats
_WORKER = "sstcast-worker"

MANY, TIMED = 100, 3  # items that `map_many` needs for processes, and that it times
QUICK = 0.002  # seconds, as are the rest: an item that threads would only slow down
SLOW = 0.02  # an item that may well release the lock for most of its time, so that threads serve
WORTH_PROCESSES, WORTH_PROCESSES_IF_SLOW = 2.0, 15.0  # of work: another process needs one to import its libraries
BATCH = 0.04  # of items that travel together
_asked_of_many = 0.0  # so far: a search's many short calls are worth processes too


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
    has_all_cores = len(work) == 1 and threads != 1
    if _inside_an_item() or has_all_cores:
        return [function(item) for item in work]
    results = []
    with thread_pool(threads) as pool, progress_bar(label, len(work)) as bar:
        outcomes = map(function, work) if threads == 1 else pool.map(function, work)
        for result in outcomes:
            results.append(result)
            bar.update()
    return results


def map_many(
    function: Callable[[Item], Result], items: Sequence[Item], *, threads: int | None, label: str
) -> list[Result]:
    """As `map_threads`, for items that may hold the lock. It times a few, and gives long work to processes."""
    global _asked_of_many
    cores = threads or core_count()
    if cores == 1 or len(items) < MANY or _inside_an_item():
        return map_threads(function, items, threads=threads, label=label)
    with _native_libraries(len(sys.modules)).limit(limits=1):
        results, seconds = [], []
        for item in items[:TIMED]:
            start = time.perf_counter()
            results.append(function(item))
            seconds.append(time.perf_counter() - start)
        each, rest = min(seconds), items[TIMED:]
        _asked_of_many += each * len(rest)
        if _asked_of_many < (WORTH_PROCESSES if each < SLOW else WORTH_PROCESSES_IF_SLOW):
            return results + map_threads(function, rest, threads=1 if each < QUICK else cores, label=label)
        size = max(round(BATCH / each), 1)
        batches = [rest[start : start + size] for start in range(0, len(rest), size)]
        with progress_bar(label, len(batches)) as bar:
            done = map_processes(partial(_map, function), batches, cores=cores, advance=bar.update)
    return results + [result for batch in done for result in batch]


def _map(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    return [function(item) for item in items]


def _inside_an_item() -> bool:
    return threading.current_thread().name.startswith(_WORKER)
