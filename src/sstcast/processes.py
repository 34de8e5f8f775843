"""Other processes for work that holds the interpreter lock. This one works too, and never waits for them to start."""

import pickle
import signal
import warnings
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from functools import cache
from typing import Any, TypeVar

from joblib.externals.loky import ProcessPoolExecutor

Item = TypeVar("Item")
Result = TypeVar("Result")

MOST_WORKERS = 11  # each takes 0.2 GB, and this process could not take in the results of more
QUEUED = 3  # items for each worker, so that none runs dry while this process is busy with its own
IDLE_SECONDS = 60  # after which a worker ends
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def map_processes(
    function: Callable[[Item], Result], items: Sequence[Item], *, cores: int, advance: Callable[[], Any]
) -> list[Result]:
    """Apply a function to every item, in order. An item should take a few hundredths of a second.

    What fails in a worker, or cannot be sent to one, is done here: so errors are those of a plain loop.
    """
    workers = min(cores - 1, MOST_WORKERS)
    waiting = deque(range(len(items)))
    results: dict[int, Result] = {}
    sent: dict[int, Future[bytes]] = {}
    rehearsal = _submitted(workers, function, items[0])  # a worker imports what the work needs while it does this

    def collect(number: int) -> None:
        future = sent.pop(number)
        results[number] = function(items[number]) if future.exception() else pickle.loads(future.result())
        advance()

    try:
        while waiting:
            for number in [number for number, future in sent.items() if future.done()]:
                collect(number)
            if rehearsal.done() and not rehearsal.exception():
                while len(sent) < min(QUEUED * workers, len(waiting) - 1):
                    number = waiting.pop()
                    sent[number] = _submitted(workers, function, items[number])
            number = waiting.popleft()
            results[number] = function(items[number])
            advance()
        for number in list(sent):
            collect(number)
    finally:
        for future in sent.values():
            future.cancel()
    return [results[number] for number in range(len(items))]


@cache
def _pool(workers: int) -> ProcessPoolExecutor:
    """loky's, since it does not run the user's script again, and can send a class that a notebook defines."""
    return ProcessPoolExecutor(workers, timeout=IDLE_SECONDS, initializer=_quieten, env=_ONE_THREAD)


def _submitted(workers: int, function: Callable[[Item], Any], item: Item) -> Future[bytes]:
    try:
        return _pool(workers).submit(_as_bytes, function, item)
    except (RuntimeError, OSError, AssertionError) as error:  # a worker died, or this process may have no children
        failed: Future[bytes] = Future()
        failed.set_exception(error)
        return failed


def _as_bytes(function: Callable[[Item], Any], item: Item) -> bytes:
    """Left to the pool, the result would be rebuilt by a thread that competes for the lock."""
    return pickle.dumps(function(item), pickle.HIGHEST_PROTOCOL)


def _quieten() -> None:
    """The main process answers Ctrl-C, and gives the same warnings for its own share."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    warnings.simplefilter("ignore")
