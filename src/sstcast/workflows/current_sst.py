"""The version of ERSST that an outlook reads: its run's, until only the current one has the months that it needs."""

import logging
from collections.abc import Callable
from contextlib import suppress
from datetime import date
from typing import NamedTuple

from sstcast.climate.months import month_index
from sstcast.data.grids.servers import offline
from sstcast.data.observed.catalog import ERSST
from sstcast.data.observed.versions import reach, version_read
from sstcast.data.task import Case
from sstcast.errors import InputError, UnavailableError
from sstcast.hindcast import Pipeline
from sstcast.hindcast.outlook import as_known_by
from sstcast.runs.result import Result
from sstcast.settings.commands import Forecast
from sstcast.settings.providers import CURRENT_ERSST, PUBLISHED_WITHIN, Ersst
from sstcast.workflows.building import Config, Inputs, on_ersst

log = logging.getLogger(__name__)


class Today(NamedTuple):
    """A run's pipeline on today's files."""

    config: Config
    inputs: Inputs
    pipeline: Pipeline


def with_current_sst(
    run: Result, config: Config, settings: Forecast, as_of: int | None, read: Callable[[Config], Today]
) -> Today:
    """All its files of ERSST are of one version. The current one is downloaded only if the run's has fallen behind."""
    own = version_read(run.manifest["inputs"])
    chosen = settings.ersst or config["source"].get("ersst", "auto")
    if own is None or chosen != "auto":
        return read(on_ersst(config, chosen))
    if own == CURRENT_ERSST:
        return read(on_ersst(config, own))
    names = [name for name, entry in ERSST[own].items() if entry.file in run.manifest["inputs"]]

    def ends(version: Ersst) -> int:
        return min(reach(version, name) or 0 for name in names)

    try:
        as_trained = read(on_ersst(config, own))
    except UnavailableError as error:  # the provider may have withdrawn it
        with suppress(UnavailableError):
            return read(on_ersst(config, CURRENT_ERSST))
        raise error
    wanted = as_of or month_index(date.today().year, date.today().month) - 1
    has_stopped = ends(own) < wanted - PUBLISHED_WITHIN and not offline()
    if ends(own) >= wanted or not (settings.refresh or as_of or has_stopped or ends(CURRENT_ERSST) > ends(own)):
        return as_trained
    try:
        current = read(on_ersst(config, CURRENT_ERSST))
    except UnavailableError as error:
        log.warning("Staying on ERSST %s: %s", own, error)
        return as_trained
    then, now = _issued(as_trained, as_of), _issued(current, as_of)
    return current if ends(CURRENT_ERSST) > ends(own) and (then != now or not now) else as_trained


def change_of_sst(run: Result, inputs: Inputs) -> str | None:
    then, now = version_read(run.manifest["inputs"]), version_read(inputs)
    return f"it is fitted wholly on ERSST {now}, and the run was on {then}" if then and now and then != now else None


def _issued(today: Today, as_of: int | None) -> list[tuple[Case, int]]:
    """What it would forecast, and for when; nothing if it lacks a month."""
    try:
        return [(each.task.case, int(each.task.time[-1])) for each in as_known_by(today.pipeline, as_of)[0]]
    except InputError:
        return []
