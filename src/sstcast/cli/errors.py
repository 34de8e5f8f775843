"""Failures that are the user's to fix, as one line each."""

import re
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from io import TextIOWrapper
from pathlib import Path

from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from omegaconf.errors import ConfigAttributeError, ConfigKeyError, OmegaConfBaseException
from yaml import YAMLError

from sstcast.cli.checks import unknown_key
from sstcast.errors import InputError, UnavailableError
from sstcast.runs.faults import storage_errors


@contextmanager
def one_line_errors() -> Iterator[None]:
    """Anything else is a fault of ours, and keeps its traceback."""
    if isinstance(sys.stdout, TextIOWrapper):  # a user's names need not fit the console's encoding
        sys.stdout.reconfigure(errors="replace")
    try:
        with storage_errors(*_folders_written_to()):
            yield
    except (InputError, HydraException, OmegaConfBaseException, YAMLError, OSError) as error:
        sys.exit(f"error: {' '.join(_explain(error).split())}")
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        sys.exit(130)


def program() -> str:
    """The command as the user starts it."""
    script = sys.argv[0]
    return f"python {shlex.quote(script)}" if Path(script).suffix == ".py" else script


def _folders_written_to() -> list[Path]:
    typed = [re.fullmatch(r"""\+*hydra\.(?:run|sweep)\.dir=['"]?(.+?)['"]?""", word) for word in sys.argv[1:]]
    return [Path(found[1]) for found in typed if found] or [Path("outputs"), Path("multirun")]


def _explain(error: Exception) -> str:
    cause = error.__cause__
    if isinstance(error, UnavailableError) and "train" in Path(sys.argv[0]).name:
        kept = [word for word in sys.argv[1:] if not word.lstrip("+").startswith(("source=", "source."))]
        return f"{error}; or use the simulated ocean: {program()} {shlex.join(['source=simulated', *kept])}"
    if isinstance(error, MissingConfigException) and error.missing_cfg_file and error.options:
        group, _, option = error.missing_cfg_file.partition("/")
        return f"{group}={option} does not exist; choose from {', '.join(error.options)}"
    if isinstance(cause, ConfigAttributeError | ConfigKeyError) and cause.parent_node is not None:
        key = str(cause.key)
        return str(unknown_key(str(cause.full_key).removesuffix(key), key, list(cause.parent_node)))
    if isinstance(error, OverrideParseException):
        return f"cannot read {error.override!r}; settings are key=value, lists are [1,2], and odd text needs quotes"
    if str(error).startswith("Ambiguous value"):
        return f"{str(error).splitlines()[0]}; add -m to run each value, or write a list as [a,b]"
    return str(error) if isinstance(error, YAMLError) else str(error).partition("\n")[0]
