"""What the benchmarks share: one core, a clock, and a table that fails when sstcast's skill is behind."""

import argparse
import logging
import sys
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple, TypeVar

from threadpoolctl import threadpool_limits

Result = TypeVar("Result")


class Side(NamedTuple):
    name: str
    seconds: float
    skill: float  # higher is better


@contextmanager
def one_core() -> Iterator[None]:
    """Limits the libraries that are already imported, and silences their advice."""
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(1)
        torch.set_flush_denormal(True)  # as the stacks do, so that weight decay slows no peer
    logging.disable(logging.WARNING)
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        yield


def timed(work: Callable[[], Result], *, repeats: int = 1, wall: bool = False) -> tuple[float, Result]:
    """The least seconds of the repeats, and the last result.

    The clock is the process's CPU time, which other programs disturb least. Work that waits, for a GPU or
    another process, needs `wall`.
    """
    clock, seconds = time.perf_counter if wall else time.process_time, []
    for _ in range(repeats):
        start = clock()
        result = work()
        seconds.append(clock() - start)
    return min(seconds), result


def network_options(description: str | None, epochs: int) -> argparse.ArgumentParser:
    """Of the benchmarks that `check_gpu.py` runs too."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--device", default="cpu", choices=["cpu", "cuda"])
    parser.add_argument("--epochs", type=int, default=epochs)
    parser.add_argument("--tolerance", type=float, default=0.02, help="how far a peer's skill may be ahead")
    parser.add_argument("--goal", type=float, default=0, help="fail unless this many times as fast as the first peer")
    return parser


def compare(job: str, ours: Side, peers: Sequence[Side], *, skill: str, tolerance: float, goal: float = 0) -> None:
    """Print the times and their ratios.

    Exit with an error if a peer's skill is ahead by more than `tolerance`, or the first peer's ratio is below `goal`.
    """
    width = max(len(side.name) for side in (ours, *peers))
    print(f"\n{job}")
    for side in (ours, *peers):
        ratio = "" if side is ours else f"  sstcast is {side.seconds / ours.seconds:.1f} times as fast"
        print(f"  {side.name:{width}} {side.seconds:9.3f} s  {skill} {side.skill:.3g}{ratio}", flush=True)
    for peer in peers:
        require(ours.skill >= peer.skill - tolerance, f"{skill} is over {tolerance} behind that of {peer.name}")
    ratio = peers[0].seconds / ours.seconds
    require(ratio >= goal, f"{ratio:,.1f} times as fast, and the goal is {goal:,g}")


def require(holds: bool, otherwise: str) -> None:
    if not holds:
        sys.exit(f"failed: {otherwise}")
