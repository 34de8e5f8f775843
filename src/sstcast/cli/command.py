"""What the Hydra commands share."""

import atexit
import gc
import logging
import os
import re
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hydra.core.hydra_config import HydraConfig

from sstcast.cli.errors import one_line_errors
from sstcast.config import CONFIG_FOLDER
from sstcast.config.overrides import quoted

_FREE_TEXT = re.compile(r"""(\+*forecast\.(?:title|issuer|names?))=(?!null$|(['"]).*\2$)(.+)""", re.DOTALL)


@contextmanager
def as_command(help_text: str) -> Iterator[None]:
    """`{groups}` in the help stands for the choices of config."""
    if {"-h", "--help"} & set(sys.argv):  # Hydra's own help copies the config once for each folder
        print(help_text.format(groups=_groups()), "Change any of these with key=value:\n", sep="\n")
        sys.argv[1:] = [*(word for word in sys.argv[1:] if word not in ("-h", "--help")), "--cfg", "job"]
    # Imports make millions of objects that never die. Searching them for garbage would add a second to each command.
    gc.set_threshold(200_000, 20, 20)
    atexit.register(gc.freeze)
    os.environ["HYDRA_FULL_ERROR"] = "1"  # hands its errors on to us
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # a scheduler's stop is like Ctrl-C
    sweeps = any(flag in sys.argv for flag in ("-m", "--multirun"))
    sys.argv[1:] = [_quoted(word, sweeps) for word in sys.argv[1:]]
    logging.raiseExceptions = False  # on a full disk, each line for Hydra's log file would print a traceback
    ours = logging.getLogger("sstcast")
    ours.setLevel(logging.INFO)
    ours.handlers = [logging.StreamHandler()]
    with one_line_errors():
        yield


def _groups() -> str:
    folders = sorted({file.parent for file in CONFIG_FOLDER.glob("*/*.yaml")})
    choices = {folder.name: sorted(file.stem for file in folder.glob("*.yaml")) for folder in folders}
    return "\n".join(f"{group}: {', '.join(names)}" for group, names in choices.items())


def _quoted(word: str, sweeps: bool) -> str:
    """Hydra's grammar knows no brackets, accents or Chinese in a bare value, and reads 007 as 7."""
    if free := _FREE_TEXT.fullmatch(word):
        return f"{free[1]}={quoted(free[3])}"
    keys = "path|column|variable|units|predictors|logo|borders|zones|zone_name"
    name = re.fullmatch(rf"(\+*(?:[\w.]+\.(?:{keys})|station))=(.+)", word, re.DOTALL)
    if not name or name[2] == "null" or re.match(r"""\[?['"]|\[]""", name[2]):
        return word
    key, text = name.groups()
    if text.startswith("[") and text.endswith("]"):
        return f"{key}={quoted([value.strip() for value in text[1:-1].split(',')])}"
    values = text.split(",") if sweeps else [text]
    return f"{key}={','.join(quoted(value.strip()) for value in values)}"


def output_folder() -> Path:
    return Path(HydraConfig.get().runtime.output_dir)
