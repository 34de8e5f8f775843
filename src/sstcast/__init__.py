"""Fast, leak-free hindcasts and outlooks from sea surface temperature.

    run = sstcast.train(rain, season="OND", field=sst)
    run.scores
    run.forecast()

Each name below is imported when it is first used, so that `import sstcast` takes no time.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sstcast.api.answers import Audit, Explanation, Outlook
    from sstcast.api.ocean import forecast_sst
    from sstcast.api.run import Run, load_run
    from sstcast.api.training import train
    from sstcast.api.verifying import Verification, verify_outlook
    from sstcast.data.own import Input
    from sstcast.errors import InputError

__all__ = [
    "Audit",
    "Explanation",
    "Input",
    "InputError",
    "Outlook",
    "Run",
    "Verification",
    "forecast_sst",
    "load_run",
    "train",
    "verify_outlook",
]

_MODULES = {
    "Audit": "sstcast.api.answers",
    "Explanation": "sstcast.api.answers",
    "Input": "sstcast.data.own",
    "InputError": "sstcast.errors",
    "Outlook": "sstcast.api.answers",
    "Run": "sstcast.api.run",
    "Verification": "sstcast.api.verifying",
    "forecast_sst": "sstcast.api.ocean",
    "load_run": "sstcast.api.run",
    "train": "sstcast.api.training",
    "verify_outlook": "sstcast.api.verifying",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'sstcast' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)


def __dir__() -> list[str]:
    return __all__
