"""A table's cells, before they have a meaning."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NoReturn

import numpy as np
import pandas as pd
import pyarrow as pa

from sstcast.data.tables.files import Sheet
from sstcast.data.tables.headers import TIME_ROLES, role_of
from sstcast.errors import InputError


class NoTableError(InputError):
    """What looked like a table has no dates or no values. Another part of the file may still be one."""


@dataclass(frozen=True)
class Cells:
    """Each distinct text is kept once, so that it is parsed once."""

    codes: np.ndarray
    texts: np.ndarray
    columns: dict[int, "Cells"] = field(default_factory=dict, repr=False)  # those that have been asked for

    @classmethod
    def of(cls, cells: np.ndarray | list) -> "Cells":
        cells = np.asarray(cells, dtype=object)
        order: Literal["C", "F"] = "C" if cells.flags.c_contiguous else "F"
        codes, texts = pd.factorize(cells.ravel(order))
        return cls.stripped(codes.astype(np.int32).reshape(cells.shape, order=order), texts)

    @classmethod
    def stripped(cls, codes: np.ndarray, texts: np.ndarray) -> "Cells":
        merged, distinct = pd.factorize(np.fromiter(map(str.strip, texts), object, len(texts)))
        return cls(codes if len(distinct) == len(texts) else merged.astype(np.int32)[codes], distinct)

    def __getitem__(self, index: object) -> "Cells":
        """A part, with only its own texts, in the order in which they first appear."""
        part = self.codes[index]  # type: ignore[call-overload]
        coded = pa.array(part.ravel()).dictionary_encode()
        return Cells(coded.indices.to_numpy().reshape(part.shape), self.texts[coded.dictionary.to_numpy()])

    def column(self, index: int) -> "Cells":
        if index not in self.columns:
            self.columns[index] = self[:, index]
        return self.columns[index]

    @property
    def blank(self) -> np.ndarray:
        return self.codes == next(iter(np.flatnonzero(self.texts == "").tolist()), -1)

    def first(self, text: int) -> int:
        """The position of the first cell with the text of that index."""
        return int((self.codes == text).argmax())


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
    only_flags: list[float] | None = None  # of a known format, in which every other number is a value

    @cached_property
    def roles(self) -> list[str | None]:
        """What each column holds, as the user states or else by its name. One that is used up becomes `spent`."""
        hints = self.sheet.hints
        roles = [None if self.turned else role_of(name) for name in self.header]
        roles = [None if role and hints.wants(name) else role for name, role in zip(self.header, roles, strict=True)]
        if self.turned:
            return roles
        if stated := hints.columns_in(self.header, "date_columns"):
            parts = {column: roles[column] for column in stated if roles[column] in TIME_ROLES[2:]}
            unnamed = (role for role in ("month", "day", "hour") if role not in parts.values())
            roles = ["spent" if role in TIME_ROLES else role for role in roles]
            for column in stated:
                roles[column] = "date" if column == self.date_column else parts.get(column) or next(unnamed, "spent")
        for column in hints.columns_in(self.header, "station_column"):
            roles = ["spent" if role in ("station", "name") else role for role in roles]
            roles[column] = "station"
        return roles

    def with_role(self, *roles: str | None) -> list[int]:
        return [column for role in roles for column, found in enumerate(self.roles) if found == role]

    def spend(self, *columns: int) -> None:
        for column in columns:
            self.roles[column] = "spent"

    def column(self, index: int) -> Cells:
        return self.cells.column(index)

    def labels(self, index: int, cause: str, key: str) -> Cells:
        """A column that every row needs. Merged cells hold their text in the first of their rows only."""
        cells = self.column(index)
        if "" not in cells.texts:
            return cells
        blank = cells.blank
        if blank[0] or blank.mean() < 0.5:
            self.refuse_any(blank, index, cause, key)
        return cells[np.maximum.accumulate(np.where(blank, 0, np.arange(len(blank))))]

    def keep_rows(self, kept: np.ndarray) -> None:
        self.cells, self.lines = self.cells[kept], self.lines[kept]
        self.lengths = None if self.lengths is None else self.lengths[kept]

    def place(self, row: int, column: int | None = None) -> str:
        if self.turned:
            return f"{self.sheet.place(self.lines[column or 0])}, column {self.text(row, 0)!r}"
        line = self.sheet.place(self.lines[row])
        if column is None:
            return line
        return f"{line}, column {self.header[column][:40]!r}" if self.header[column] else f"{line}, column {column + 1}"

    def text(self, row: int, column: int) -> str:
        return self.cells.texts[self.cells.codes[row, column]]

    def fault(self, row: int, column: int, cause: str, key: str = "") -> str:
        """`key` is the one that may mend it."""
        advice = f"; {self.sheet.hints.advice(key)}" if key else ""
        return f"{self.place(row, column)}: {self.text(row, column)[:40]!r} {cause}{advice}"

    def refuse(self, row: int, column: int, cause: str, key: str = "") -> NoReturn:
        raise InputError(self.fault(row, column, cause, key))

    def refuse_any(self, wrong: np.ndarray, column: int, cause: str, key: str = "") -> None:
        if wrong.any():
            self.refuse(int(wrong.argmax()), column, cause, key)

    def refuse_short(self, needed: np.ndarray | int) -> None:
        """Any row with fewer cells than it needs."""
        if self.lengths is not None and (short := self.lengths < needed).any():
            row = int(short.argmax())
            raise InputError(
                f"{self.place(row)}: {self.lengths[row]} values where other rows have {self.lengths.max()}, ending at "
                f"{self.text(row, self.lengths[row] - 1)[:40]!r}; the file is cut off or has empty cells"
            )
