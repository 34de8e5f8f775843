"""The training sets of many jobs, sorted into stacks and trained in waves that fit in memory."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from sstcast.errors import InputError
from sstcast.models.base import Model, Outcome, attempt
from sstcast.models.nets.architectures import Architecture
from sstcast.models.nets.members import Group, Schedule, Trained

WAVE_FLOATS = 2**27  # of training state at a time, however many jobs there are


class Program(NamedTuple):
    """What the groups of one stack have in common."""

    net: Architecture
    schedule: Schedule
    device: str
    threads: int | None


@dataclass(frozen=True, eq=False)
class Entry:
    """One training set of one job."""

    program: Program
    groups: list[Group]
    finish: Callable[[list[Group], list[Trained]], Model]  # makes the fitted model


def train_in_waves(entries: Iterable[Entry]) -> dict[Entry, Model | Exception]:
    stacks: dict[Program, list[Entry]] = defaultdict(list)
    for entry in entries:
        stacks[entry.program].append(entry)
    outcomes: dict[Entry, Model | Exception] = {}
    for of_stack in stacks.values():
        for wave in _waves(of_stack):
            outcomes.update(zip(wave, _train(wave), strict=True))
    return outcomes


def _waves(entries: list[Entry]) -> Iterator[list[Entry]]:
    """As many at a time as fit WAVE_FLOATS. Only the members that are kept outlive their wave."""
    net, schedule, *_ = entries[0].program
    member_floats = 10 * sum(net.sizes) + 2 * schedule.epochs  # Adam's state, held twice, and the curves
    wave: list[Entry] = []
    floats = 0
    for entry in entries:
        needed = sum(group.x.size + len(group.seed) * (member_floats + len(group.x)) for group in entry.groups)
        if wave and floats + needed > WAVE_FLOATS:
            yield wave
            wave, floats = [], 0
        wave.append(entry)
        floats += needed
    yield wave


def _train(wave: list[Entry]) -> list[Model | Exception]:
    from sstcast.models.nets.stack import train_stack  # Lightning takes seconds to import

    net, schedule, device, threads = wave[0].program
    groups = [group for entry in wave for group in entry.groups]
    try:
        trained = iter(train_stack(net, groups, schedule, device=device, threads=threads))
    except MemoryError:
        message = f"networks of model.hidden={net.hidden} do not fit in memory; lower it, or model.seeds"
        return [InputError(message)] * len(wave)
    outcomes = []
    for entry in wave:
        of_entry = list(islice(trained, len(entry.groups)))
        outcomes.append(attempt(entry.finish, entry.groups, of_entry))
    return outcomes


def all_or_error(job: list[Entry], outcomes: dict[Entry, Model | Exception]) -> Outcome:
    models = []
    for entry in job:
        if isinstance(outcome := outcomes[entry], Exception):
            return outcome
        models.append(outcome)
    return models
