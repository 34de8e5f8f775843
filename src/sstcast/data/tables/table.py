"""A table's cells, before they have a meaning."""

from dataclasses import dataclass, field
from typing import NoReturn

import numpy as np
import pandas as pd

from sstcast.data.tables.files import Sheet
from sstcast.errors import InputError


class NoTableError(InputError):
    """What looked like a table has no dates or no values. Another part of the file may still be one."""


@dataclass(frozen=True)
class Cells:
    """Each distinct text is kept once, so that it is parsed once."""

    codes: np.ndarray
    texts: np.ndarray

    @classmethod
    def of(cls, cells: np.ndarray | list) -> "Cells":
        cells = np.asarray(cells, dtype=object)
        codes, texts = pd.factorize(cells.ravel())
        stripped = np.fromiter(map(str.strip, texts), object, len(texts))
        if (stripped != texts).any():
            merged, texts = pd.factorize(stripped)
            codes = merged[codes]
        return cls(codes.astype(np.int32).reshape(cells.shape), texts)

    def __getitem__(self, index: object) -> "Cells":
        """A part, with only its own texts, in the order in which they first appear."""
        part = self.codes[index]  # type: ignore[call-overload]
        codes, used = pd.factorize(part.ravel())
        return Cells(codes.reshape(part.shape), self.texts[used])

    @property
    def blank(self) -> np.ndarray:
        return (self.texts == "")[self.codes]

    def filled_down(self) -> "Cells":
        """Of one column: a blank takes the text above it, as merged cells mean."""
        last_filled_row = np.maximum.accumulate(np.where(self.blank, 0, np.arange(len(self.codes))))
        return self[last_filled_row]


@dataclass
class Table:
    """Dates run down the rows, whichever way they run in the file."""

    sheet: Sheet
    cells: Cells
    lines: np.ndarray  # the line of each row; of each column if `turned`
    header: list[str]  # empty text for a column with no name
    separator: str = "\t"
    date_column: int = 0
    lengths: np.ndarray | None = None  # cells in each row as written, where rows may be short
    by_position: bool = True  # an empty cell keeps its place, as it does not between mere spaces
    under_header: dict[str, tuple[int, list[str]]] = field(default_factory=dict)  # line and cells of "lat", "units"...
    title: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)  # all the text around the rows
    turned: bool = False

    def column(self, index: int) -> Cells:
        return self.cells[:, index]

    def place(self, row: int, column: int | None = None) -> str:
        if self.turned:
            return f"{self.sheet.place(self.lines[column or 0])}, column {self.text(row, 0)!r}"
        line = self.sheet.place(self.lines[row])
        if column is None:
            return line
        return f"{line}, column {self.header[column][:40]!r}" if self.header[column] else f"{line}, column {column + 1}"

    def text(self, row: int, column: int) -> str:
        return self.cells.texts[self.cells.codes[row, column]]

    def refuse(self, row: int, column: int, cause: str) -> NoReturn:
        raise InputError(f"{self.place(row, column)}: {self.text(row, column)[:40]!r} {cause}")

    def refuse_any(self, wrong: np.ndarray, column: int, cause: str) -> None:
        if wrong.any():
            self.refuse(int(wrong.argmax()), column, cause)
