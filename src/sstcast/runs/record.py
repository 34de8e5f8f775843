"""What a run is, as told before it starts."""

import hashlib
import json
import platform
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cache, reduce
from importlib.metadata import PackageNotFoundError, version
from operator import getitem
from pathlib import Path
from typing import Any, Self

from sstcast.data.task import Task
from sstcast.hindcast.pipeline import Pipeline
from sstcast.runs.origin import origin_of
from sstcast.settings.commands import pretrains
from sstcast.settings.data import Enso
from sstcast.upgrade import FORMAT_VERSION, without_later_keys

PACKAGES = (
    "sstcast", "numpy", "scipy", "pandas", "xarray", "scikit-learn", "skops",
    "torch", "pytorch-lightning", "xgboost", "xgboost-cpu", "mlflow", "optuna",
)  # fmt: skip
_WITHOUT_EFFECT = (
    "device",
    "threads",
    "compute",
    "resume",
    "shap",
    "source.refresh",
    "source.ersst",  # the files that were read tell it
    "tracking.experiment",
    "tune.name",
    "pretrain.checkpoints",
)
_FREE_IN_A_STUDY = ("tune.trials", "tune.batch", "tune.prune", "tune.winner", "tracking.cell_models", "probabilities")


@dataclass(frozen=True)
class RunRecord:
    config: dict[str, Any]  # resolved
    task: Task
    inputs: dict[str, dict[str, str]]
    caveats: list[str]  # what a reader of the scores must know
    searched: dict[str, Any] | None = None  # the config before a search changed it

    @property
    def name(self) -> str:
        """`pdo-gru`, `wpshrl-eofp-lr`; what is tuned, not real, or leaks, says so."""
        parts = [self.config[group]["name"] for group in ("data", "extractor", "model", "protocol")]
        if pretrains(self.config["pretrain"]):
            parts.append("pretrained")
        parts.append(self.config["tune"]["method"])
        if self.task.simulated:
            parts.append("simulated")
        unsaid = "lags", "eof_pacific", "eoft" if self.task.models else "oceans", "strict", "none"
        if (index := self.config["data"].get("index")) not in (None, Enso.index):
            parts.insert(1, str(index))
        return "-".join(part for part in parts if part not in unsaid)

    @property
    def heading(self) -> str:
        origin = origin_of(self.config, simulated=self.task.simulated)
        facts = self.task.kind, origin, f"{self.config['protocol']['name']} protocol"
        return f"{self.task.description}: {', '.join(filter(None, facts))}"

    @property
    def keeps_models(self) -> bool:
        return not self.task.gridded or self.config["tracking"]["cell_models"]

    @property
    def searches(self) -> bool:
        return self.config["tune"]["method"] != "none"

    @property
    def fingerprint(self) -> str:
        """Equal for runs that must give the same results."""
        return digest(self._decisive() | {"format_version": str(FORMAT_VERSION)})

    @property
    def study_subject(self) -> dict[str, str]:
        """What must stay the same for a search to go on."""
        return {key: value for key, value in self._decisive().items() if key not in _FREE_IN_A_STUDY}

    @property
    def study_folder(self) -> Path:
        """Without a name, the same command still finds its own study again."""
        from sstcast.runs.location import local_folder  # SQLAlchemy is slow to import, and only a store needs it

        return local_folder() / "studies" / (self.config["tune"]["name"] or digest(self.study_subject))

    def params(self) -> dict[str, str]:
        """The config under the keys that users type, less those that a search has yet to choose."""
        # `flattened` gives a group's `name` the group's own key, and `tune` is chosen by its method.
        tune = dict(self.config["tune"])
        method = tune.pop("method")
        pretrain = self.config["pretrain"] if self.config["pretrain"]["path"] else {}  # or old studies would be lost
        params = flattened(self.config | {"tune": tune | {"name": method}, "pretrain": pretrain})
        if "name" in tune:
            params |= flattened({"tune.name": tune["name"]})
        return {key: value for key, value in params.items() if key not in tune.get("space", {})}

    def won_by(self, best: Pipeline) -> Self:
        """With the settings that a search gave to a pipeline."""
        config = deepcopy(self.config)
        for key, value in best.changed.items():
            *sections, last = key.split(".")
            reduce(getitem, sections, config)[last] = value
        config |= {"tuned": [tuned._asdict() for tuned in best.tuned], "tuned_before": best.tuned_before}
        return replace(self, config=config, searched=self.config)

    def manifest(self) -> dict[str, Any]:
        task = self.task
        cases = [of_case.case for of_case in task.by_case()]
        return {
            "format_version": FORMAT_VERSION,
            "name": self.name,
            "heading": self.heading,
            "caveats": self.caveats,
            "task": {
                "kind": task.kind,
                "units": task.units,
                **({"quantity": task.target.quantity} if task.target.quantity else {}),
                "simulated": task.simulated,
                "gridded": task.gridded,
                "labelling": list(task.target.labelling),
                "seasonal": task.is_seasonal,
                "cases": [case.labels for case in cases],
                "leads": sorted({case.lead for case in cases if case.lead}),
            },
            "read": task.notes,
            "folder": str(Path.cwd()),
            "seed": self.config["seed"],
            "config": self.config,
            **({"searched": self.searched} if self.searched else {}),
            "inputs": self.inputs,
            "versions": {"python": platform.python_version(), **_versions()},
        }

    def _decisive(self) -> dict[str, str]:
        params = {key: value for key, value in self.params().items() if not key.startswith(_WITHOUT_EFFECT)}
        params = without_later_keys(params)
        return params | {f"the SHA-256 of {name}": entry["sha256"] for name, entry in self.inputs.items()}


def flattened(config: dict[str, Any], prefix: str = "") -> dict[str, str]:
    """A group's `name` stands for the group: `model` is `gru`."""
    params: dict[str, str] = {}
    for key, value in config.items():
        if isinstance(value, dict):
            params |= flattened(value, f"{prefix}{key}.")
        elif key != "_target_" and value != []:
            params[prefix[:-1] if key == "name" else prefix + key] = "null" if value is None else str(value)
    return params


def digest(values: dict[str, str]) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:16]


@cache
def _versions() -> dict[str, str]:
    found = {}
    for name in PACKAGES:
        with suppress(PackageNotFoundError):
            found[name] = version(name)
    return found
