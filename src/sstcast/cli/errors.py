"""Failures that are the user's to fix, as one line each."""

import re
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from io import TextIOWrapper
from pathlib import Path

from sstcast.config.composing import CONFIG_ERRORS, in_plain_words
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
    except (InputError, OSError, *CONFIG_ERRORS) as error:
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
    if isinstance(error, UnavailableError) and "train" in Path(sys.argv[0]).name:
        kept = [word for word in sys.argv[1:] if not word.lstrip("+").startswith(("source=", "source."))]
        return f"{error}; or use the simulated ocean: {program()} {shlex.join(['source=simulated', *kept])}"
    return in_plain_words(error)
