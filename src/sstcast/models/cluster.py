"""Fitting on a Dask cluster. Data travel with each task and models come back, so workers need no shared disk."""

import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from copy import copy
from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from sstcast.errors import InputError
from sstcast.models.base import FitJob, Outcome
from sstcast.models.fitting import Fitter, fit_here
from sstcast.parallel import core_count, progress_bar

TASK_TARGETS = 128  # the most target columns in one task, so that a lost worker costs little
CONNECT, WAIT = 10, 60  # seconds for the scheduler, and for a first worker


class _Part(NamedTuple):
    """Some target columns of one training set of one job."""

    job: int
    fold: int
    columns: np.ndarray


@contextmanager
def dask_fitter(address: str | None = None, *, workers: int | None = None, gpus: int = 0) -> Iterator[Fitter]:
    """On the scheduler at `address`; or on a new cluster on loopback, with a worker for each GPU or each core."""
    from distributed import Client

    with ExitStack() as stack:
        cluster = address or stack.enter_context(_local_cluster(workers, gpus))
        try:
            client = stack.enter_context(Client(cluster, timeout=CONNECT, set_as_default=False))
            client.wait_for_workers(1, timeout=WAIT)
        except (OSError, ValueError) as error:
            raise InputError(f"compute.address={address}: no Dask scheduler with a worker there ({error})") from error
        yield partial(_fit_on, client)


def _local_cluster(workers: int | None, gpus: int) -> Any:
    from distributed import Nanny, Scheduler, SpecCluster

    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    cards = visible.split(",") if visible else [str(number) for number in range(gpus)]
    # Without its dashboard a node still answers health checks over HTTP, by default on every interface.
    private = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}
    specs = {
        number: {
            "cls": Nanny,
            "options": private
            | {"nthreads": 1, "memory_limit": 0, "silence_logs": logging.ERROR}
            | {"env": {"CUDA_VISIBLE_DEVICES": cards[number % gpus]} if gpus else {}},
        }
        for number in range(workers or gpus or core_count())
    }
    scheduler = {"cls": Scheduler, "options": private | {"port": 0}}
    return SpecCluster(specs, scheduler, silence_logs=logging.ERROR)


def _fit_on(client: Any, jobs: Sequence[FitJob]) -> list[Outcome]:
    from distributed import KilledWorker, as_completed

    if not jobs:
        return []
    slots = max(sum(client.nthreads().values()), 1)
    cuts = -(-slots // sum(len(job.sets) for job in jobs))
    parts = [
        _Part(number, fold, columns)
        for number, job in enumerate(jobs)
        for fold, training in enumerate(job.sets)
        for targets in [training.y.shape[1]]
        for pieces in [min(targets, max(cuts, -(-targets // TASK_TARGETS))) if job.model.separable else 1]
        for columns in np.array_split(np.arange(targets), pieces)
    ]
    count = min(len(parts), max(slots, sum(len(part.columns) > 1 for part in parts)))
    futures = {}
    for numbers in np.array_split(np.arange(len(parts)), count):
        runs = [list(run) for _, run in groupby((parts[number] for number in numbers), lambda part: part.job)]
        futures[client.submit(fit_here, [_job_of(jobs, run) for run in runs], pure=False)] = runs

    pieces: dict[tuple[int, int], dict[int, Any]] = {}
    failures: dict[int, Exception] = {}
    with progress_bar("Tasks on the cluster", len(futures)) as bar:
        for future in as_completed(futures, loop=client.loop):
            runs = futures[future]
            try:
                outcomes = future.result()
            except KilledWorker:  # Dask has tried it on several workers by now
                outcomes = [InputError("it killed every worker that ran it; do they have enough memory?")] * len(runs)
            for run, outcome in zip(runs, outcomes, strict=True):
                if isinstance(outcome, Exception):
                    failures[run[0].job] = outcome
                    continue
                for part, model in zip(run, outcome, strict=True):
                    pieces.setdefault((part.job, part.fold), {})[part.columns[0]] = model
            bar.update()
    return [
        failures.get(number)
        or [
            job.model.joined([model for _, model in sorted(pieces[number, fold].items())])
            for fold in range(len(job.sets))
        ]
        for number, job in enumerate(jobs)
    ]


def _job_of(jobs: Sequence[FitJob], parts: list[_Part]) -> FitJob:
    model, sets = jobs[parts[0].job]
    if "threads" in model.get_params(deep=False):  # Dask shares the cores out
        model = copy(model).set_params(threads=1)
    return FitJob(model, [replace(sets[part.fold], y=sets[part.fold].y[:, part.columns]) for part in parts])
