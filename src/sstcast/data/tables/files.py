"""From a file to lines of text. A workbook's sheets become lines with tabs, so that one reader serves both."""

import datetime
import re
import warnings
import zipfile
from dataclasses import dataclass, field
from io import BytesIO
from itertools import pairwise
from pathlib import Path

from charset_normalizer import from_bytes

from sstcast.data.tables.hints import Hints
from sstcast.errors import InputError
from sstcast.settings.sizes import MOST_TABLE_BYTES

# GB2312 is GBK less its rare characters: with those, "Niño" or "°C" in Windows-1252 is also valid Chinese.
ENCODINGS = ["utf_8", "utf_16", "utf_32", "gb2312", "cp1252"]
OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Excel file; save it as .xlsx or .csv",
    b"\x1f\x8b": "compressed; unpack it first",
    b"\x89HDF": "a netCDF file, not a table",
    b"CDF\x01": "a netCDF file, not a table",
    b"CDF\x02": "a netCDF file, not a table",
    b"%PDF": "a PDF file, not a table",
}
PLAIN_CHARACTERS = {
    "\r\n": "\n",
    "\r": "\n",
    **dict.fromkeys("\N{MINUS SIGN}\N{EN DASH}", "-"),
    **dict.fromkeys("\N{ZERO WIDTH SPACE}\N{ZERO WIDTH NO-BREAK SPACE}\x1a", ""),
    # Python and pandas then agree on what parts two cells.
    **{space: " " for space in map(chr, range(0x3001)) if space.isspace() and space not in " \t\r\n"},
    **{chr(ord(plain) + 0xFEE0): plain for plain in "0123456789,;.-/()"},  # the full-width forms of Chinese keyboards
}
MOST_LINES_IN_A_CELL = 20


@dataclass(frozen=True)
class Sheet:
    path: Path
    lines: list[str]  # the last is empty if the file ends with a line break
    name: str = ""  # of a workbook's sheet
    hints: Hints = field(default_factory=Hints)

    def place(self, index: int) -> str:
        return f"{self.path}, sheet {self.name!r}, row {index + 1}" if self.name else f"{self.path}, line {index + 1}"


def read_sheets(path: Path, hints: Hints | None = None) -> list[Sheet]:
    hints = hints or Hints()
    raw = _read_bytes(path)
    if raw.startswith(b"PK\x03\x04"):
        return _workbook(path, raw, hints)
    for start, what in OTHER_FORMATS.items():
        if raw.startswith(start):
            raise InputError(f"{path} is {what}")
    readings = from_bytes(raw, cp_isolation=[hints.encoding] if hints.encoding else ENCODINGS, threshold=100)
    # Bytes are valid UTF-8 only if they were written so. Otherwise, the reading that looks least garbled.
    text = min(
        readings, key=lambda it: ("utf_8" not in it.could_be_from_charset, it.chaos, -it.multi_byte_usage), default=None
    )
    if text is None:
        raise InputError(f"{path} is damaged or is not text; if it is text, name its code in {hints.key('encoding')}")
    return [sheet_of(str(text), path, hints)]


def sheet_of(text: str, path: Path, hints: Hints) -> Sheet:
    text = _plain(text)
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(f"{path}, line {line}: a zero byte, so the file is damaged or is not text; save it as UTF-8")
    if re.search(r"<(?:!doctype|html|body)\b", text[:5000], re.IGNORECASE):
        raise InputError(f"{path} is a web page, not a table")
    lines = text.split("\n")
    return Sheet(path, _join_quoted(lines) if '"' in text else lines, hints=hints)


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
    return text


def _join_quoted(lines: list[str]) -> list[str]:
    """A quoted cell may hold line breaks. Its row is joined up, and empty lines keep the numbering."""
    odd = [index for index, line in enumerate(lines) if line.count('"') % 2]
    closed = -1
    for start, end in pairwise(odd):
        opens = re.search(r'(?:^|[,;\t|])"(?:[^"]|"")*$', lines[start])
        if start > closed and opens and end - start < MOST_LINES_IN_A_CELL:
            joined = " ".join(lines[start : end + 1])
            lines[start : end + 1] = [joined] + [""] * (end - start)
            closed = end
    return lines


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
                sheets.append(Sheet(path, [*lines, ""], sheet.title, hints))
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
