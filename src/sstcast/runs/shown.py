"""What the MLflow UI shows of a run: a few metrics, a description and a dataset."""

import json
import re
from collections.abc import Mapping
from math import isfinite

from mlflow.entities import Dataset, DatasetInput, InputTag

from sstcast.runs.record import digest

LONGEST_TAG = 5000  # characters that every MLflow store takes
_DESCRIPTION, _HASH = "mlflow.note.content", "description_hash"
_LONGEST_NAME = 200
_MOST_FILES_LISTED = 50

# Compare shows about seven rows at once, by the alphabet, and msss must be among them. The rest are in metrics.json.
METRICS = (
    "msss", "cor", "rpss", "rmse", "mae", "rmse_std", "cor_detrended",
    "coverage", "pod", "false_alarm_ratio", "far", "persistence/cor",
)  # fmt: skip

# The list of runs shows a description as it is stored, so only what GitHub's Markdown would act on is escaped.
_MARKUP = re.compile(
    r"""
    [\\`*\[~|@]
    | <(?!\ ) | &(?!\ )          # a tag or an entity, but not "p < 0.01"
    | (?<![^\W_])_ | _(?![^\W_])   # emphasis, but not "pdo_forecast"
    | :(?!\ ) | (?<=www)\.       # an emoji or an address
    | ^[-+#>=] | \.(?<=^\d\.) | \.(?<=^\d\d\.) | \.(?<=^\d{3}\.) | \.(?<=^\d{4}\.)  # a list, a heading or a quotation
    """,
    re.VERBOSE | re.IGNORECASE,
)


def main_metrics(scores: Mapping[str, float]) -> dict[str, list[float]]:
    return {name: [scores[name]] for name in METRICS if name in scores and isfinite(scores[name])}


def description(*paragraphs: str) -> dict[str, str]:
    """As a run's tag. They are plain text, and may hold the user's names."""
    lines = (" ".join(paragraph.split()) for paragraph in paragraphs)
    escaped = (_MARKUP.sub(lambda mark: f"&#{ord(mark[0])};", line) for line in lines if line)
    return {_DESCRIPTION: "\n\n".join(escaped)[:LONGEST_TAG]}


def own_description(*paragraphs: str) -> dict[str, str]:
    """With its hash, by which `is_as_written` can tell whether someone has edited it."""
    tags = description(*paragraphs)
    return tags | {_HASH: digest(tags)}


def is_as_written(tags: Mapping[str, str]) -> bool:
    return tags.get(_HASH) == digest({_DESCRIPTION: tags.get(_DESCRIPTION, "")})


def dataset(name: str, inputs: Mapping[str, Mapping[str, str]], *, simulated: bool, use: str) -> DatasetInput:
    """`inputs` are the files that were read, each with its hash. Runs with the same name and files share one."""
    # The UI puts the name between apostrophes when it filters by it.
    name = name.replace("'", "\N{RIGHT SINGLE QUOTATION MARK}")[:_LONGEST_NAME]
    listed = dict(list(inputs.items())[:_MOST_FILES_LISTED])
    found = Dataset(
        name=f"Simulated {name}" if simulated else name,
        digest=digest({file: entry["sha256"] for file, entry in inputs.items()})[:8],
        source_type="sstcast",
        source=json.dumps(listed, ensure_ascii=False),
        profile=json.dumps({"files": list(listed)}, ensure_ascii=False),  # the UI shows this, and not the source
    )
    return DatasetInput(found, [InputTag("mlflow.data.context", use)])
