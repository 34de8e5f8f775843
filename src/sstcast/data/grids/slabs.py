"""Cutting a selection into reads that are small, and that unpack each of a file's chunks once."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np

SLAB = 2**21  # values in one read, unless a single chunk has more
_CGROUP_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


class Span(NamedTuple):
    """Neighbours along one axis."""

    stored: slice  # ascending
    result: slice  # where they go; it may run backwards


def slabs(
    steps: np.ndarray, rows: np.ndarray, columns: np.ndarray, depth: int, chunks: tuple[int, int, int]
) -> Iterator[tuple[np.ndarray, Span, Span]]:
    """Places in a file, with `steps` ascending and `depth` values at each. `chunks` are of time, lat and lon."""
    chunk_steps, chunk_rows, chunk_columns = chunks
    values_per_step = depth * len(rows) * len(columns)
    if chunk_steps * values_per_step <= SLAB:
        # Steps that are not wanted are skipped, unless their chunk is being unpacked anyway.
        length = SLAB // values_per_step // chunk_steps * chunk_steps
        skips = (np.diff(steps) > 1) & (np.diff(steps // chunk_steps) > 0)
        groups = np.split(steps, np.flatnonzero(skips | (np.diff(steps // length) > 0)) + 1)
        return product(groups, _spans(rows, None), _spans(columns, None))
    # Too much for one read: the map is cut into tiles of whole chunks.
    values_per_cell = chunk_steps * depth
    height = chunk_rows * max(1, SLAB // (values_per_cell * chunk_rows * len(columns)))
    width = chunk_columns * max(1, SLAB // (values_per_cell * min(height, len(rows)) * chunk_columns))
    groups = np.split(steps, np.flatnonzero(np.diff(steps // chunk_steps)) + 1)
    return product(groups, _spans(rows, height), _spans(columns, width if width < len(columns) else None))


def _spans(places: np.ndarray, tile: int | None) -> list[Span]:
    breaks = np.abs(np.diff(places)) != 1
    if tile:
        breaks |= np.diff(places // tile) != 0
    spans = []
    for run in np.split(np.arange(len(places)), np.flatnonzero(breaks) + 1):
        start, end = int(run[0]), int(run[-1])
        first, last = int(places[start]), int(places[end])
        if first <= last:
            result = slice(start, end + 1)
        elif start == 0:
            result = slice(end, None, -1)  # a stop of -1 would mean the last
        else:
            result = slice(end, start - 1, -1)
        spans.append(Span(slice(min(first, last), max(first, last) + 1), result))
    return spans


def available_memory() -> int:
    """In bytes, within a container's or a batch job's limit."""
    import psutil

    limits = [psutil.virtual_memory().available]
    for name in _CGROUP_LIMITS:
        try:
            limits.append(int(Path(name).read_text(encoding="ascii")))
        except (OSError, ValueError):  # no such file, or "max"
            continue
    return min(limits)
