"""ERSST's versions: which of them some files are, and which is on disk."""

import re
from collections.abc import Iterable

from sstcast.data.observed.catalog import ERSST
from sstcast.data.observed.download import find
from sstcast.data.observed.earlier import last_month
from sstcast.errors import InputError
from sstcast.settings.providers import Ersst


def version_read(files: Iterable[str]) -> Ersst | None:
    """Of the catalog's files among those that a run names as its inputs."""
    names = set(files)
    return next((version for version, entries in ERSST.items() if names & {e.file for e in entries.values()}), None)


def reach(version: Ersst, name: str) -> int | None:
    """The last month of that version's `sst`, `pdo` or `amo` on disk; None if it has none that can be read."""
    path = find(ERSST[version][name])
    try:
        return last_month(ERSST[version][name], path) if path else None
    except InputError:
        return None


def latest_on_disk(name: str) -> Ersst | None:
    """The version that reaches furthest or, of two that end together, the newer."""
    held = [version for version in ERSST if find(ERSST[version][name])]
    if len(held) < 2:
        return next(iter(held), None)
    return max(held, key=lambda version: (reach(version, name) or 0, version))


def mixed_versions(files: Iterable[str]) -> list[str]:
    """A caveat, if the names of a run's files speak of two versions, as a user's own copy of one may."""
    # A folder is named by its first file and its last.
    by_version = {number: name for name in files for number in re.findall(r"ersst[._-]?v?(\d)(?!\d)", name.lower())}
    if len(by_version) < 2:
        return []
    if len(names := set(by_version.values())) == 1:
        return [f"It joins ERSST v{' and v'.join(sorted(by_version))} ({names.pop()}); give all months in one version."]
    named = " and ".join(f"v{number} ({name})" for number, name in sorted(by_version.items()))
    return [f"It mixes ERSST {named}; source.ersst chooses the version that sstcast fetches."]
