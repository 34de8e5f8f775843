"""Fitting on a Dask cluster. Data travel with each task and models come back, so workers need no shared disk."""

import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from copy import copy
from dataclasses import replace
from functools import partial
from itertools import groupby
from math import ceil
from typing import Any, NamedTuple

import numpy as np

from sstcast.errors import InputError
from sstcast.models.base import FitJob, Model, Outcome
from sstcast.models.fitting import Fitter, fit_here
from sstcast.parallel import core_count, progress_bar

TASK_TARGETS = 128  # the most target columns in one task, so that a lost worker costs little
CONNECT = 10  # seconds to wait for the scheduler
WAIT = 60  # and for a first worker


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
    specs = {}
    for number in range(workers or gpus or core_count()):
        environment = {"CUDA_VISIBLE_DEVICES": cards[number % gpus]} if gpus else {}
        options = {"nthreads": 1, "memory_limit": 0, "silence_logs": logging.ERROR, "env": environment}
        specs[number] = {"cls": Nanny, "options": private | options}
    scheduler = {"cls": Scheduler, "options": private | {"port": 0}}
    return SpecCluster(specs, scheduler, silence_logs=logging.ERROR)


def _fit_on(client: Any, jobs: Sequence[FitJob]) -> list[Outcome]:
    from distributed import KilledWorker, as_completed

    if not jobs:
        return []
    slots = max(sum(client.nthreads().values()), 1)
    futures = {}
    for task in _tasks(_parts(jobs, slots), slots):
        future = client.submit(fit_here, [_job_of(jobs, parts) for parts in task], pure=False)
        futures[future] = task

    models: dict[tuple[int, int], dict[int, Any]] = {}  # by job and fold, then by first column
    failures: dict[int, Exception] = {}
    with progress_bar("Tasks on the cluster", len(futures)) as bar:
        for future in as_completed(futures, loop=client.loop):
            task = futures[future]
            try:
                outcomes = future.result()
            except KilledWorker:  # Dask has tried it on several workers by now
                outcomes = [InputError("it killed every worker that ran it; do they have enough memory?")] * len(task)
            for parts, outcome in zip(task, outcomes, strict=True):
                if isinstance(outcome, Exception):
                    failures[parts[0].job] = outcome
                    continue
                for part, model in zip(parts, outcome, strict=True):
                    models.setdefault((part.job, part.fold), {})[part.columns[0]] = model
            bar.update()

    def joined(number: int, fold: int) -> Model:
        by_column = models[number, fold]
        return jobs[number].model.joined([by_column[column] for column in sorted(by_column)])

    results: list[Outcome] = []
    for number, job in enumerate(jobs):
        if number in failures:
            results.append(failures[number])
        else:
            results.append([joined(number, fold) for fold in range(len(job.sets))])
    return results


def _parts(jobs: Sequence[FitJob], slots: int) -> list[_Part]:
    """Every training set, cut by its targets where the model allows, into enough parts to fill the slots."""
    cuts_to_fill_slots = ceil(slots / sum(len(job.sets) for job in jobs))
    parts = []
    for number, job in enumerate(jobs):
        for fold, training in enumerate(job.sets):
            targets = training.y.shape[1]
            cuts = 1
            if job.model.separable:
                cuts = min(targets, max(cuts_to_fill_slots, ceil(targets / TASK_TARGETS)))
            parts += [_Part(number, fold, columns) for columns in np.array_split(np.arange(targets), cuts)]
    return parts


def _tasks(parts: list[_Part], slots: int) -> Iterator[list[list[_Part]]]:
    """Each task's parts, by job. There is a task for each slot, or for each part of several targets if that is more."""
    wide_parts = sum(len(part.columns) > 1 for part in parts)
    count = min(len(parts), max(slots, wide_parts))
    for numbers in np.array_split(np.arange(len(parts)), count):
        in_task = [parts[number] for number in numbers]
        yield [list(of_job) for _, of_job in groupby(in_task, lambda part: part.job)]


def _job_of(jobs: Sequence[FitJob], parts: list[_Part]) -> FitJob:
    model, sets = jobs[parts[0].job]
    if "threads" in model.get_params(deep=False):  # Dask shares the cores out
        model = copy(model).set_params(threads=1)
    return FitJob(model, [replace(sets[part.fold], y=sets[part.fold].y[:, part.columns]) for part in parts])
