"""What a run is, as told before it starts."""

import hashlib
import json
import platform
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import PackageNotFoundError, version
from typing import Any

from sstcast.data.task import Task
from sstcast.runs import FORMAT_VERSION

PACKAGES = (
    "sstcast", "numpy", "scipy", "pandas", "xarray", "scikit-learn", "skops",
    "torch", "pytorch-lightning", "xgboost", "xgboost-cpu", "mlflow",
)  # fmt: skip
_WITHOUT_EFFECT = ("device", "threads", "resume", "shap", "source.refresh", "tracking.experiment")


@dataclass(frozen=True)
class RunRecord:
    config: dict[str, Any]  # resolved
    task: Task
    inputs: dict[str, dict[str, str]]
    command_id: str  # shared by the runs of one multirun
    caveats: list[str]  # what a reader of the scores must know

    @property
    def name(self) -> str:
        """`pdo-gru`, `wpshrl-eofp-lr`; what is not real, or leaks, says so."""
        data, extractor, model, protocol = (
            self.config[key]["name"] for key in ("data", "extractor", "model", "protocol")
        )
        parts = [part for part in (data, extractor, model, protocol) if part not in ("lags", "strict")]
        return "-".join(parts + ["simulated"] * self.task.simulated)

    @property
    def heading(self) -> str:
        origin = "simulated ocean" if self.task.simulated else "observations"
        return f"{self.task.description}: {self.task.kind}, {origin}, {self.config['protocol']['name']} protocol"

    @property
    def gridded(self) -> bool:
        return self.task.target.columns.grid is not None

    @property
    def fingerprint(self) -> str:
        """Equal for runs that must give the same results."""
        settings = {key: value for key, value in self.params().items() if key not in _WITHOUT_EFFECT}
        return hashlib.sha256(json.dumps([settings, self.inputs], sort_keys=True).encode()).hexdigest()[:16]

    def params(self) -> dict[str, str]:
        """The config under the keys that users type."""
        return _flattened(self.config)

    def manifest(self) -> dict[str, Any]:
        task = self.task
        return {
            "format_version": FORMAT_VERSION,
            "name": self.name,
            "heading": self.heading,
            "caveats": self.caveats,
            "task": {"kind": task.kind, "units": task.units, "simulated": task.simulated, "gridded": self.gridded},
            "seed": self.config["seed"],
            "config": self.config,
            "inputs": self.inputs,
            "versions": {"python": platform.python_version(), **_versions()},
        }


def _flattened(config: dict[str, Any], prefix: str = "") -> dict[str, str]:
    params: dict[str, str] = {}
    for key, value in config.items():
        if isinstance(value, dict):
            params |= _flattened(value, f"{prefix}{key}.")
        elif key != "_target_":
            params[prefix[:-1] if key == "name" else prefix + key] = "null" if value is None else str(value)
    return params


def _versions() -> dict[str, str]:
    found = {}
    for name in PACKAGES:
        with suppress(PackageNotFoundError):
            found[name] = version(name)
    return found
