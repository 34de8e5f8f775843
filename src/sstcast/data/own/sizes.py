"""Refusing a job that is too large, from its inputs' axes alone."""

from sstcast.data.own.inputs import Opened
from sstcast.errors import InputError
from sstcast.settings.sizes import MOST_CASES, MOST_PLACES, MOST_TARGET_VALUES

_FEWER_PLACES = "set data.target.box or data.target.zones, or give data.target.path a coarser grid"


def refuse_many_cases(count: int) -> None:
    if count > MOST_CASES:
        raise InputError(f"data.seasons and data.leads make {count} hindcasts, and one job runs at most {MOST_CASES}")


def refuse_many_places(goal: Opened) -> None:
    """The cells of zones are not forecast, and do not count."""
    if goal.places > MOST_PLACES and goal.given.zones is None:
        raise InputError(
            f"{goal.label} has {goal.places:,} places, and a target may have {MOST_PLACES:,}; {_FEWER_PLACES}"
        )


def refuse_many_values(goal: Opened, samples: int, cases: int) -> None:
    """`samples` are those of all the cases together."""
    if (values := goal.places * samples) > MOST_TARGET_VALUES:
        fewer = "data.seasons, data.leads or data.years" if cases > 1 else "data.years"
        of_cases = f" in {cases} hindcasts" if cases > 1 else ""
        raise InputError(
            f"{goal.label}: {goal.places:,} places and {samples:,} samples{of_cases} make {values:,} values, and one "
            f"job takes at most {MOST_TARGET_VALUES:,}; ask for fewer {fewer}, {_FEWER_PLACES}"
        )
