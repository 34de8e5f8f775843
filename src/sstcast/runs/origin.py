"""What is known of where a run's data came from."""

from collections.abc import Mapping
from typing import Any

OBSERVED, SIMULATED = "observations", "simulated ocean"
_BUILT_IN = ("sstcast.data.datasets.", "sstcast.data.enso.", "sstcast.data.pdo_full.")


def origin_of(config: Mapping[str, Any], *, simulated: bool) -> str:
    """Empty where a user's files or code gave any of the data: those may be observed, modelled or made up."""
    if simulated:
        return SIMULATED
    is_built_in = config["data"]["_target_"].startswith(_BUILT_IN) and not _names_a_file(config["data"])
    return OBSERVED if is_built_in and config["source"]["_target_"].startswith("sstcast.data.observed.") else ""


def _names_a_file(section: Mapping[str, Any]) -> bool:
    inner = [value for value in section.values() if isinstance(value, Mapping)]
    return bool(section.get("path")) or any(map(_names_a_file, inner))
