"""From lines to cells."""

import csv
import re
from collections.abc import Sequence
from itertools import zip_longest

import numpy as np
import pyarrow as pa
import pyarrow.csv

from sstcast.data.tables.dates import date_parts
from sstcast.data.tables.files import OPEN_QUOTE, Sheet
from sstcast.data.tables.numbers import TRACE, is_number, is_word
from sstcast.data.tables.table import Cells
from sstcast.errors import InputError

SPACES = " "
SEPARATORS = ("\t", ";", "|", ",", SPACES)
SAMPLED_LINES = 40
ROWS_AT_ONCE = 30_000
_TOUCHING = re.compile(r"-(?<=[\d.]-)(?=\d+[.,]|999)")  # 0.55-99.90, but not 1998-01
_BEFORE_CLOCK = re.compile(r" (?<=\d )(?=\d\d?:\d\d)")
_WORD = re.compile(r'"((?:[^"]|"")*+)"[^ \t]*|([^ \t]+)')


def is_comment(line: str) -> bool:
    return line.lstrip(' \t"').startswith(("#", "%", "//", "!"))


def sample(lines: Sequence[str], first: int = 0) -> list[str]:
    """Lines with digits, from all through the file."""
    # `| 1` makes a step odd, and so at least 1.
    for step in ((len(lines) - first) // (10 * SAMPLED_LINES) | 1, 1):
        if found := [line for line in lines[first::step] if not is_comment(line) and re.search(r"\d", line)]:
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
    return max(used, key=score, default=SPACES)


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
    if cells := _regular_cells(sheet, rows, separator):
        return cells, np.broadcast_to(cells.codes.shape[1], len(rows)), separator != SPACES
    text = sheet.lines.joined(rows)
    lines = text.split("\n")
    for row, line in zip(rows.tolist(), lines, strict=True):
        if line.count('"') % 2 and OPEN_QUOTE.search(line):
            raise InputError(f"{sheet.place(row)}: a quotation mark in {line[:40]!r} is out of place or never closed")
    parted = [tuple(split(line, separator)) for line in lines]
    by_position = separator != SPACES
    if not by_position:
        usual = int(np.bincount(list(map(len, parted))).argmax())
        parted = [cells if len(cells) <= usual else _without_last_words(cells, usual) for cells in parted]
        if len(set(map(len, parted))) > 1 and "\t" not in text and (aligned := _cut_at_gutters(lines)):
            parted, by_position = [tuple(split(line, "\t")) for line in aligned], True
    lengths = np.array(list(map(len, parted)))
    if lengths.max() * len(lines) > 10 * len(text) + 100_000:
        raise InputError(f"{sheet.place(rows[lengths.argmax()])}: {lengths.max()} cells, far more than other rows have")
    return Cells.of(np.array(list(zip_longest(*parted, fillvalue="")), object).T), lengths, by_position


def _regular_cells(sheet: Sheet, rows: np.ndarray, separator: str) -> Cells | None:
    """Many times quicker than `split`. None unless the rows are equally long, and their quotation marks in order."""
    names = [str(column) for column in range(len(split(sheet.lines[rows[0]], separator)))]
    parsing = pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False)
    as_text = pyarrow.csv.ConvertOptions(check_utf8=False, column_types=dict.fromkeys(names, pa.string()))
    blocks = []
    for first in range(0, len(rows), ROWS_AT_ONCE):
        text = f"{sheet.lines.joined(rows[first : first + ROWS_AT_ONCE])}\n".encode(errors="replace")
        text = _single_spaced(text) if separator == SPACES else text
        reading = pyarrow.csv.ReadOptions(use_threads=False, block_size=len(text) + 1, column_names=names)
        try:
            blocks.append(pyarrow.csv.read_csv(pa.BufferReader(text), reading, parsing, as_text))
        except pa.ArrowInvalid:
            return None
    columns = pa.concat_tables(blocks).columns
    coded = pa.chunked_array([chunk for column in columns for chunk in column.chunks]).dictionary_encode()
    texts = coded.chunk(0).dictionary.to_pylist()
    if len(columns[0]) != len(rows) or any(mark in "".join(texts) for mark in '"\n'):
        return None
    codes = np.concatenate([chunk.indices.to_numpy() for chunk in coded.chunks])
    is_padded = texts != list(map(str.strip, texts))
    return (Cells.stripped if is_padded else Cells)(codes.reshape(len(names), -1).T, np.array(texts, object))


def _single_spaced(text: bytes) -> bytes:
    characters = np.frombuffer(text.replace(b"\t", b" "), np.uint8)
    follows_word = np.roll(characters > ord(" "), 1)
    return characters[follows_word | (characters != ord(" "))].tobytes().replace(b" \n", b"\n")


def _without_last_words(cells: tuple[str, ...], usual: int) -> tuple[str, ...]:
    """A word such as `Provisional` may follow the values."""
    are_words = all(is_word(cell) and not TRACE.fullmatch(cell) for cell in cells[usual:])
    return cells[:usual] if are_words and not is_word(cells[usual - 1]) else cells


def _cut_at_gutters(lines: list[str]) -> list[str] | None:
    """Aligned text with empty cells, or with names of several words, as lines with tabs. None if it is not aligned."""
    widest = max(map(len, lines))
    if widest * len(lines) > 3 * sum(map(len, lines)) or not any("  " in line.strip() for line in lines[:50]):
        return None
    characters = np.array(lines).view(np.uint32).reshape(len(lines), widest)
    inked = (characters > ord(" ")).any(axis=0)
    spans = np.flatnonzero(np.diff(inked, prepend=False, append=False)).reshape(-1, 2).tolist()
    cut = ["\t".join(line[start:end].strip() for start, end in spans).rstrip("\t") for line in lines]
    return None if re.search(r"[\d.] +[-+.]?\d", "\n".join(cut)) else cut
