"""From a file to lines of text. A workbook's sheets become lines with tabs, so that one reader serves both."""

import datetime
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from io import BytesIO, IncrementalNewlineDecoder
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from sstcast.data.tables.hints import Hints
from sstcast.errors import InputError
from sstcast.settings.sizes import MOST_TABLE_BYTES

# Without a byte-order mark, the first of these that is valid. GB2312 is GBK less its rare characters: with those,
# "Niño" or "°C" in Windows-1252 is also valid Chinese.
ENCODINGS = ["utf-8", "gb2312", "cp1252"]
OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Excel file; save it as .xlsx or .csv",
    b"\x1f\x8b": "compressed; unpack it first",
    b"\x89HDF": "a netCDF file, not a table",
    b"CDF\x01": "a netCDF file, not a table",
    b"CDF\x02": "a netCDF file, not a table",
    b"%PDF": "a PDF file, not a table",
}
PLAIN_CHARACTERS = {
    **dict.fromkeys("\N{MINUS SIGN}\N{EN DASH}", "-"),
    **dict.fromkeys("\N{ZERO WIDTH SPACE}\N{ZERO WIDTH NO-BREAK SPACE}\x1a", ""),
    # Python and pandas then agree on what parts two cells.
    **{space: " " for space in map(chr, range(0x3001)) if space.isspace() and space not in " \t\r\n"},
    **{chr(ord(plain) + 0xFEE0): plain for plain in "0123456789,;.-/()"},  # the full-width forms of Chinese keyboards
}
MOST_LINES_IN_A_CELL = 20
BLOCK = 2**20  # characters
OPEN_QUOTE = re.compile(r'(?:^|[,;\t|])"(?:[^"]|"")*$')
_NO_QUOTE_OR_BREAK = bytes(set(range(256)) - set(b'"\n'))


class Lines(Sequence[str]):
    """Each is cut from the text when it is asked for, which few of a long table's are."""

    def __init__(self, text: str) -> None:
        self.text = text
        starts = [np.zeros(1, int)]
        for start in range(0, len(text), BLOCK):
            a_byte_each = text[start : start + BLOCK].encode("latin-1", "replace")
            starts.append(start + 1 + np.flatnonzero(np.frombuffer(a_byte_each, np.uint8) == ord("\n")))
        self.starts = np.concatenate([*starts, [len(text) + 1]])

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, index: Any) -> Any:
        chosen = range(len(self))[index]
        if isinstance(chosen, int):
            return self.text[self.starts[chosen] : self.starts[chosen + 1] - 1]
        return self.joined(np.arange(chosen.start, chosen.stop, chosen.step)).split("\n") if chosen else []

    def __iter__(self) -> Iterator[str]:
        return iter(self.text.split("\n"))

    def joined(self, rows: np.ndarray) -> str:
        breaks = np.flatnonzero(np.diff(rows) != 1)
        firsts, lasts = np.append(rows[0], rows[breaks + 1]), np.append(rows[breaks], rows[-1])
        return "\n".join(self.text[slice(*ends)] for ends in np.c_[self.starts[firsts], self.starts[lasts + 1] - 1])


@dataclass(frozen=True)
class Sheet:
    path: Path
    text: str
    name: str = ""  # of a workbook's sheet
    hints: Hints = field(default_factory=Hints)

    @cached_property
    def lines(self) -> Lines:
        """The last is empty if the file ends with a line break."""
        return Lines(self.text)

    def with_lines(self, lines: Iterable[str]) -> "Sheet":
        return replace(self, text="\n".join(lines))

    def place(self, index: int) -> str:
        return f"{self.path}, sheet {self.name!r}, row {index + 1}" if self.name else f"{self.path}, line {index + 1}"


def read_sheets(path: Path, hints: Hints | None = None) -> list[Sheet]:
    from bs4.dammit import UnicodeDammit  # slow to import

    hints = hints or Hints()
    raw = _read_bytes(path)
    if raw.startswith(b"PK\x03\x04"):
        return _workbook(path, raw, hints)
    for start, what in OTHER_FORMATS.items():
        if raw.startswith(start):
            raise InputError(f"{path} is {what}")
    if not raw:
        raise InputError(f"{path} is empty: it has no rows")
    stated = [hints.encoding] if hints.encoding else []
    return [sheet_of(UnicodeDammit(raw, stated, user_encodings=ENCODINGS).unicode_markup or "", path, hints)]


def sheet_of(text: str, path: Path, hints: Hints) -> Sheet:
    text = _plain(text)
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        cause = (
            f"a zero byte, so the file is damaged or is not text; if it is UTF-16, say so in {hints.key('encoding')}"
        )
        raise InputError(f"{path}, line {line}: {cause}")
    if re.search(r"<(?:!doctype|html|body)\b", text[:5000], re.IGNORECASE):
        raise InputError(f"{path} is a web page, not a table")
    return Sheet(path, _join_quoted(text) if '"' in text else text, hints=hints)


def _read_bytes(path: Path) -> bytes:
    try:
        if path.is_dir():
            raise InputError(f"{path} is a folder with no table in it")
        _check_size(path, path.stat().st_size)
        with path.open("rb") as file:
            raw = file.read(MOST_TABLE_BYTES + 1)  # a pipe has no size to ask for
    except FileNotFoundError as error:
        raise InputError(f"{path}: no such file") from error
    except (OSError, ValueError) as error:
        raise InputError(f"{path} cannot be read: {getattr(error, 'strerror', error)}") from error
    _check_size(path, len(raw))
    return raw


def _check_size(path: Path, size: int, when: str = "") -> None:
    if size > MOST_TABLE_BYTES:
        raise InputError(
            f"{path} is {size / 1e6:.0f} MB{when}, and the limit for a table is {MOST_TABLE_BYTES / 1e6:.0f} MB; "
            "keep only the rows and columns that you need"
        )


def _plain(text: str) -> str:
    for fancy, plain in PLAIN_CHARACTERS.items():
        text = text.replace(fancy, plain)
    return IncrementalNewlineDecoder(None, translate=True).decode(text, final=True)


def _join_quoted(text: str) -> str:
    """A quoted cell may hold line breaks. Its row is joined up, and empty lines keep the numbering."""
    unpaired = text.encode(errors="replace").translate(None, _NO_QUOTE_OR_BREAK).replace(b'""', b"")
    if b'"' not in unpaired:
        return text
    lines = text.split("\n")
    odd = [index for index, quote in enumerate(unpaired.split(b"\n")) if quote]
    closed = -1
    for start, end in pairwise(odd):
        if start > closed and OPEN_QUOTE.search(lines[start]) and end - start < MOST_LINES_IN_A_CELL:
            joined = " ".join(lines[start : end + 1])
            lines[start : end + 1] = [joined] + [""] * (end - start)
            closed = end
    return "\n".join(lines)


def _workbook(path: Path, raw: bytes, hints: Hints) -> list[Sheet]:
    import openpyxl  # slow to import, and most tables are text

    try:
        with zipfile.ZipFile(BytesIO(raw)) as archive:
            _check_size(path, sum(member.file_size for member in archive.infolist()), " unpacked")
        sheets = []
        size = 0
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which hold no values
            for sheet in openpyxl.load_workbook(BytesIO(raw), read_only=True, data_only=True).worksheets:
                if sheet.sheet_state != "visible":
                    continue
                sheet.reset_dimensions()  # some programs state them wrongly
                lines = []
                for row in sheet.iter_rows(values_only=True):
                    lines.append("\t".join(map(_cell_text, row)))
                    size += len(lines[-1]) + 1
                    _check_size(path, size, " as text")
                sheets.append(Sheet(path, "\n".join([*lines, ""]), sheet.title, hints))
    except InputError:
        raise
    except Exception as error:  # a damaged workbook fails in zipfile, zlib, the XML parser or openpyxl
        raise InputError(f"{path} is cut off, damaged, or a zip file that is no xlsx workbook") from error
    return sheets


def _cell_text(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, float):
        text = repr(value).removesuffix(".0")
        # A fourth decimal shows that the point of 1.234 does not group thousands.
        return f"{text}0" if text[-4:-3] == "." else text
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    return " ".join(_plain(str(value)).replace('"', "'").split())
