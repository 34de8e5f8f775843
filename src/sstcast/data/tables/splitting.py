"""From lines to cells."""

import csv
import re
import warnings
from io import BytesIO
from itertools import repeat

import numpy as np
import pandas as pd

from sstcast.data.tables.dates import date_parts
from sstcast.data.tables.files import Sheet
from sstcast.data.tables.numbers import TRACE, is_number, is_word
from sstcast.data.tables.table import Cells
from sstcast.errors import InputError

SPACES = " "
SEPARATORS = ("\t", ";", "|", ",", SPACES)
SAMPLED_LINES = 40
_TOUCHING = re.compile(r"-(?<=[\d.]-)(?=\d+[.,]|999)")  # 0.55-99.90, but not 1998-01
_BEFORE_CLOCK = re.compile(r" (?<=\d )(?=\d\d?:\d\d)")
_WORD = re.compile(r'"((?:[^"]|"")*+)"[^ \t]*|([^ \t]+)')


def is_comment(line: str) -> bool:
    return line.lstrip(' \t"').startswith(("#", "%", "//", "!"))


def sample(lines: list[str]) -> list[str]:
    """Lines with digits, from all through the file."""
    # `| 1` makes a step odd, and so at least 1.
    for step in (len(lines) // (10 * SAMPLED_LINES) | 1, 1):
        if found := [line for line in lines[::step] if not is_comment(line) and re.search(r"\d", line)]:
            return found[:: len(found) // SAMPLED_LINES | 1]
    return []


def find_separator(sheet: Sheet) -> str:
    """The one that leaves the most digits in cells that are numbers or dates."""
    lines = [line[:300] for line in sample(sheet.lines)]

    def score(separator: str) -> float:
        digits = 0
        for line in lines:
            cells = split(part_touching(line) if separator == SPACES else line, separator)
            if len(cells) > 1:
                clean = [cell for cell in cells if is_number(cell) or date_parts(cell)]
                digits += sum(map(str.isdigit, "".join(clean)))
        # Spaces also part a date from its time, and a number from a stray word.
        return 0.7 * digits if separator == SPACES else digits

    used = [separator for separator in SEPARATORS if any(separator in line for line in lines)]
    if sheet.name and "\t" in used:
        return "\t"
    if len(used) > 1:
        return max(used, key=score)
    return used[0] if used else SPACES


def part_touching(text: str) -> str:
    """In aligned text, a wide negative number touches the one before it, and a space parts a date from its time."""
    text = _TOUCHING.sub(" -", text)
    return _BEFORE_CLOCK.sub("T", text) if ":" in text else text


def split(line: str, separator: str) -> list[str]:
    if '"' not in line or len(line) > csv.field_size_limit():
        return line.split() if separator == SPACES else [cell.strip() for cell in line.split(separator)]
    if separator == SPACES:
        return [quoted or bare for quoted, bare in _WORD.findall(line)]
    return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]


def read_cells(sheet: Sheet, rows: np.ndarray, separator: str) -> tuple[Cells, np.ndarray, bool]:
    """The cells of those lines, how many each line has, and whether an empty cell keeps its place."""
    is_unbroken = rows[-1] - rows[0] == len(rows) - 1
    lines = sheet.lines[rows[0] : rows[-1] + 1] if is_unbroken else [sheet.lines[row] for row in rows.tolist()]
    lengths = _lengths(lines, separator)
    if separator == SPACES and lengths.min() < lengths.max():
        usual = int(np.bincount(lengths).argmax())
        for row in np.flatnonzero(lengths > usual).tolist():  # a word such as `Provisional` may follow the values
            cells = lines[row].split()[usual - 1 :]
            if not is_word(cells[0]) and all(is_word(cell) and not TRACE.fullmatch(cell) for cell in cells[1:]):
                lines[row], lengths[row] = lines[row].rsplit(None, len(cells) - 1)[0], usual
    if separator == SPACES and lengths.min() < lengths.max():
        aligned = _cut_at_gutters(lines)
        if aligned:
            lines = aligned
            separator = "\t"
            lengths = _lengths(lines, separator)
    text = "\n".join(lines).encode(errors="replace")
    if lengths.max() * len(lines) > 10 * len(text) + 100_000:
        raise InputError(f"{sheet.place(rows[lengths.argmax()])}: {lengths.max()} cells, far more than other rows have")
    try:
        with warnings.catch_warnings(action="error", category=pd.errors.ParserWarning):
            frame = pd.read_csv(
                BytesIO(text),
                sep=r"\s+" if separator == SPACES else separator,
                names=range(lengths.max()),
                dtype=object,
                na_filter=False,
                skipinitialspace=True,
                skip_blank_lines=False,
                index_col=False,
            )
    except (ValueError, pd.errors.ParserWarning):
        frame = pd.DataFrame()
    if len(frame) != len(lines):
        index = next((index for index, line in enumerate(lines) if line.count('"') % 2), 0)
        raise InputError(
            f"{sheet.place(rows[index])}: a quotation mark in {lines[index][:40]!r} is out of place or never closed"
        )
    return Cells.of(frame.to_numpy()), lengths, separator != SPACES


def _lengths(lines: list[str], separator: str) -> np.ndarray:
    if separator == SPACES:
        return np.array([len(split(line, SPACES) if '"' in line else line.split()) for line in lines])
    text = "\n".join(lines)
    if '"' in text:  # a separator in a quoted cell parts nothing
        lines = re.sub(rf'"(?<![^{re.escape(separator)}\n ]")(?:[^"\n]|"")*+"', "", text).split("\n")
    return np.fromiter(map(str.count, lines, repeat(separator)), np.int64, len(lines)) + 1


def _cut_at_gutters(lines: list[str]) -> list[str] | None:
    """Aligned text with empty cells, or with names of several words, as lines with tabs. None if it is not aligned."""
    widest = max(map(len, lines))
    if widest * len(lines) > 3 * sum(map(len, lines)) or not any("  " in line.strip() for line in lines[:50]):
        return None
    if any("\t" in line for line in lines):
        return None
    characters = np.array(lines).view(np.uint32).reshape(len(lines), widest)
    inked = (characters > ord(" ")).any(axis=0)
    spans = np.flatnonzero(np.diff(inked, prepend=False, append=False)).reshape(-1, 2).tolist()
    cut = ["\t".join(line[start:end].strip() for start, end in spans).rstrip("\t") for line in lines]
    return None if re.search(r"[\d.] +[-+.]?\d", "\n".join(cut)) else cut
