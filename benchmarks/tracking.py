"""The share of one `train` command's CPU time that goes to tracking: python tracking.py data=pdo model=gru threads=1

That is the importing of MLflow and matplotlib, the store, every file and figure of the run, and its trials' runs.
"""

import sys
import time
from collections import Counter
from collections.abc import Callable
from functools import wraps
from importlib import import_module
from typing import Any

import sstcast.runs  # noqa: F401 (it sets MLflow's environment)

SPENT: Counter[str] = Counter()


def counted(function: Callable[..., Any], label: str) -> Callable[..., Any]:
    """Its time goes to `label`, less that of the counted functions which it calls."""

    @wraps(function)
    def wrapper(*args: Any, **options: Any) -> Any:
        start, before = time.process_time(), SPENT.total()
        try:
            return function(*args, **options)
        finally:
            SPENT[label] += time.process_time() - start - (SPENT.total() - before)

    return wrapper


def count(owner: Any, label: str, *names: str) -> None:
    for name in names:
        setattr(owner, name, counted(getattr(owner, name), label))


def main() -> None:
    from sstcast.cli.command import as_command

    with as_command(""):
        import_module("sstcast.workflows.training")  # which a hindcast needs, tracked or not
        tracking = counted(import_module, "imports")("sstcast.workflows.tracking")
    train, outputs = import_module("sstcast.cli.train"), import_module("sstcast.workflows.outputs")
    count(train, "store", "_print_ranking")
    count(tracking, "store", "train_tracked")
    count(tracking, "files", "write_outputs", "write_search")
    count(outputs, "figures", "save", *(name for name in vars(outputs) if name.endswith("_figure")))
    count(tracking, "work", "_tested")
    count(import_module("sstcast.workflows.training"), "work", "run_cases")
    count(outputs, "work", "attribute", "flat_scores")
    if any(word.startswith("tune=") for word in sys.argv):
        count(import_module("sstcast.workflows.searching"), "work", "searched")
        count(import_module("sstcast.runs.trials").TrialRuns, "trials", "log")

    train.main()
    del SPENT["work"]
    whole = time.process_time()
    parts = ", ".join(f"{label} {seconds:.2f}" for label, seconds in SPENT.items())
    print(f"tracking took {SPENT.total() / whole:.0%} of {whole:.1f} s ({parts})")


if __name__ == "__main__":
    main()
