"""`forecast.names`: what a bulletin calls stations, zones and predictors, in place of their names in the data."""

import csv
import re
from collections.abc import Mapping
from os import PathLike
from pathlib import Path

from sstcast.data.tables.files import read_sheets
from sstcast.errors import InputError

_EXAMPLE = "pair old names with new ones, as in {S1:Dodoma,S2:Tabora}, or give a CSV file with a pair on each line"


def names_in(given: object) -> dict[str, str]:
    """From a dictionary, its text, or a file."""
    if given is None or isinstance(given, Mapping):
        pairs = [[str(old), str(new)] for old, new in (given or {}).items() if new is not None]
    elif isinstance(given, str) and given.startswith("{"):
        pairs = [pair.split(":", 1) for pair in re.split(r",(?=[^,]*:)", given.strip("{} ")) if pair]
    elif isinstance(given, str | PathLike) and (file := Path(given).expanduser()).is_file():
        pairs = _pairs_in(file)
    else:
        pairs = [[]]
    if any(len(pair) != 2 for pair in pairs):
        raise InputError(f"forecast.names={str(given)[:80]}: {_EXAMPLE}")
    return {old.strip(" '\""): new.strip(" '\"") for old, new in pairs if new.strip()}


def _pairs_in(file: Path) -> list[list[str]]:
    """The first two cells of each line that has two. A header is a pair that renames nothing."""
    lines = read_sheets(file)[0].lines
    separator = max("\t;,", key=lambda each: sum(each in line for line in lines))
    return [row[:2] for row in csv.reader(lines, delimiter=separator) if len(row) > 1] or [[]]
