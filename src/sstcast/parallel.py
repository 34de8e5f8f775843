"""Sharing the cores out: one piece of work per thread, and no threads inside it."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from joblib import cpu_count
from threadpoolctl import threadpool_limits
from tqdm import tqdm

Item = TypeVar("Item")
Result = TypeVar("Result")

SMALL_WORK = 50_000  # floats


def core_count() -> int:
    """The cores that are ours. A launcher of several jobs, such as joblib, gives each its share in OMP_NUM_THREADS."""
    share = os.environ.get("OMP_NUM_THREADS", "")
    return min(int(share), cpu_count()) if share.isdigit() and int(share) else cpu_count()


@contextmanager
def thread_pool(threads: int | None = None) -> Iterator[ThreadPoolExecutor]:
    """A pool of `threads` (default: one per core) whose queued work is dropped on Ctrl-C."""
    pool = ThreadPoolExecutor(threads or core_count())
    with threadpool_limits(1):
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
    """Apply a function that releases the interpreter lock to every item, in order."""
    work = list(items)
    results = []
    if threads == 1 or len(work) == 1:  # starting a pool would take longer than many a job
        with progress_bar(label, len(work)) as bar:
            for item in work:
                results.append(function(item))
                bar.update()
        return results
    with thread_pool(threads) as pool, progress_bar(label, len(work)) as bar:
        for result in pool.map(function, work):
            results.append(result)
            bar.update()
    return results
