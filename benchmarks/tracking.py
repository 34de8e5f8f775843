"""The share of one `train` command that goes to tracking and its plots: python tracking.py data=pdo model=gru

That is the importing of MLflow and matplotlib, the store, every file and figure of the run, and its trials' runs.
"""

import time
from collections import Counter
from collections.abc import Callable
from functools import wraps
from importlib import import_module
from typing import Any

import psutil

import sstcast.runs  # noqa: F401 (it sets MLflow's environment)

SPENT: Counter[str] = Counter()


def counted(function: Callable[..., Any], label: str) -> Callable[..., Any]:
    @wraps(function)
    def wrapper(*args: Any, **options: Any) -> Any:
        start, before = time.perf_counter(), SPENT.total()
        try:
            return function(*args, **options)
        finally:
            SPENT[label] += time.perf_counter() - start - (SPENT.total() - before)

    return wrapper


def main() -> None:
    from sstcast.cli.command import as_command

    with as_command(""):
        for name in ("sstcast.hindcast", "sstcast.data.observed"):  # which a hindcast needs, tracked or not
            import_module(name)
        tracking = counted(import_module, "imports")("sstcast.workflows.tracking")
    from mlflow import MlflowClient

    for name in ("__init__", "create_run", "log_batch", "log_artifacts", "set_tag", "set_terminated", "search_runs"):
        setattr(MlflowClient, name, counted(getattr(MlflowClient, name), "store"))
    for name in ("write_outputs", "write_search"):
        setattr(tracking, name, counted(getattr(tracking, name), "files and figures"))
    outputs = import_module("sstcast.workflows.outputs")
    outputs.attribute = counted(outputs.attribute, "Shapley values")

    import_module("sstcast.cli.train").main()
    del SPENT["Shapley values"]  # they are work of their own
    whole = time.time() - psutil.Process().create_time()
    parts = ", ".join(f"{label} {seconds:.1f}" for label, seconds in SPENT.items())
    print(f"tracking took {SPENT.total() / whole:.0%} of {whole:.1f} s ({parts})")


if __name__ == "__main__":
    main()
