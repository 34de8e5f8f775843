"""Writes api.md from the docstrings: `make docs`. A test fails when the page is out of date."""

import inspect
import re
import textwrap
from functools import cached_property
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

PAGE = Path(__file__).with_name("api.md")
SECTIONS = {
    "Runs": {
        "sstcast": "train load_run forecast_sst verify_outlook "
        "Run Outlook Explanation Audit Verification Input InputError"
    },
    "Models": {
        "sstcast.models": "Auto Ridge MultipleRegression Stepwise Cca Pcr Local Mean Lim Blend Estimator",
        "sstcast.models.nets": "Net",
    },
    "Extractors": {"sstcast.extractors": "Oceans Eofs Zones BoxMean Lags"},
    "Splits and protocols": {"sstcast.hindcast": "Holdout Forward TwoWay Blocked LeaveOut Strict Paper"},
    "The layer below": {
        "sstcast.hindcast": "hindcast hindcasts Pipeline",
        "sstcast.hindcast.outlook": "outlook",
        "sstcast.verify.predictions": "Predictions",
        "sstcast.data.own": "seasonal monthly dynamical",
        "sstcast.data.datasets": "wpshrl",
        "sstcast.data.enso": "enso",
        "sstcast.data.task": "Task",
        "sstcast.data.record": "Record",
        "sstcast.data.observed": "Observed",
        "sstcast.data.simulated": "SimulatedOcean",
    },
    "Files": {
        "sstcast.data.tables": "read_table pick_column",
        "sstcast.data.grids": "open_field",
        "sstcast.data.cpt": "write_cpt",
    },
    "For extensions": {
        "sstcast.extractors": "FieldExtractor",
        "sstcast.models.nets.architectures": "Architecture dense",
        "sstcast.climate.regions": "Box",
        "sstcast.climate.months": "month_index",
    },
}
WITH_MEMBERS = ("Run", "Outlook", "Explanation", "Audit", "Verification")  # which users never construct


def page() -> str:
    parts = [
        "# API reference",
        "`make docs` writes this page from the docstrings, and every example runs as a test. "
        "[From Python](python.md) is the guide.",
    ]
    for title, modules in SECTIONS.items():
        parts.append(f"## {title}")
        for module, names in modules.items():
            for name in names.split():
                parts += _entry(module, name)
    return "\n\n".join(parts) + "\n"


def _entry(module: str, name: str) -> list[str]:
    found = resolve_name(f"{module}:{name}")
    if name not in WITH_MEMBERS:
        return [f"### {name}", _signature(f"{module}.{name}", found), _markdown(found)]
    parts = [f"### {name}", _markdown(found)]
    for member_name, member in vars(found).items():
        if not member_name.startswith("_"):
            parts.append(f"#### {name}.{member_name}")
            if not isinstance(member, property | cached_property):
                parts.append(_signature(member_name, member))
            parts.append(_markdown(member))
    return parts


def _signature(name: str, found: Any) -> str:
    """Without the types, which the list of parameters gives in words."""
    if inspect.isclass(found) and issubclass(found, Exception):
        return f"`{name}`"
    parameters = [
        parameter.replace(annotation=inspect.Parameter.empty)
        for parameter in inspect.signature(found).parameters.values()
        if parameter.name != "self"
    ]
    text = textwrap.fill(f"{name}{inspect.Signature(parameters)}", 116, subsequent_indent="    ")
    return f"```text\n{text}\n```"


def _markdown(found: Any) -> str:
    """From NumPy's style of docstring."""
    summary, *rest = re.split(r"\n\n(\w+)\n-+\n", inspect.getdoc(found) or "")
    parts = [summary]
    for title, body in zip(rest[::2], rest[1::2], strict=True):
        if title == "Examples":
            parts.append(f"```pycon\n{body}\n```")
            continue
        items = []
        for head, description in re.findall(r"^(\S.*)((?:\n +.*)*)", body, re.MULTILINE):
            names, _, kind = head.partition(" : ")
            words = [f"- `{names}`" + (f" ({kind})" if kind else ""), " ".join(description.split())]
            items.append(": ".join(filter(None, words)))
        parts += [f"**{title}**", "\n".join(items)]
    return "\n\n".join(parts)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
