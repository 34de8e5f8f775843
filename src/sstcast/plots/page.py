"""A self-contained HTML page of text, tables and figures."""

import base64
import re
from collections.abc import Iterable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import cache
from io import BytesIO
from itertools import chain, count
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader
from joblib.externals.loky import ProcessPoolExecutor
from matplotlib.figure import Figure
from PIL import Image

from sstcast.parallel import core_count
from sstcast.plots.style import save
from sstcast.verify.definitions import DEFINITIONS

PRINT_DPI = 300
MOST_DRAWING = 4  # processes
PAGE_WIDTH = 1500  # pixels of an embedded figure
MOST_COLUMNS = 9  # that fit across A4


@dataclass
class Page:
    """Everything given to it is text, never markup. Figures are also saved in `folder`/figures."""

    folder: Path
    title: str
    blocks: list[dict[str, Any]] = field(default_factory=list)

    def heading(self, text: str, level: int = 2) -> None:
        self.blocks.append({"kind": "heading", "text": text, "level": level, "id": f"part-{len(self.blocks)}"})

    def answer(self, text: str, reasons: Sequence[str] = (), points: Sequence[str] = ()) -> None:
        """What the page is opened for: one sentence that stands out, with paragraphs and a list below it."""
        self.blocks.append({"kind": "answer", "text": text, "reasons": reasons, "points": points})

    def contents(self) -> None:
        """Links to all the headings, also those that are yet to come."""
        self.blocks.append({"kind": "contents"})

    def text(self, text: str, style: str = "") -> None:
        self.blocks.append({"kind": "text", "text": text, "style": style})

    def table(self, table: pd.DataFrame, labels: int = 1) -> None:
        """One that is too wide to print is cut into several, each with the first `labels` columns."""
        others = np.arange(labels, table.shape[1])
        for columns in np.array_split(others, max(-(-len(others) // (MOST_COLUMNS - labels)), 1)):
            part = table.iloc[:, [*range(labels), *columns]]
            rows = part.to_numpy(object).tolist()
            self.blocks.append({"kind": "table", "columns": list(part.columns), "rows": rows, "labels": labels})

    def scores(self, table: pd.DataFrame, labels: int = 1) -> None:
        """A table, with the meaning of each column that is a score."""
        self.table(table, labels)
        self.define(name for name in table.columns if name in DEFINITIONS)

    def define(self, names: Iterable[str]) -> None:
        """Keys of `DEFINITIONS`. If the page has defined them all already, they are folded away."""
        terms = {name: DEFINITIONS[name] for name in names}
        known = {name for block in self.blocks for name in block.get("terms", ())}
        self.blocks.append({"kind": "definitions", "terms": terms, "is_repeat": terms.keys() <= known})

    def figure(self, figure: Figure, name: str, title: str, caption: str) -> None:
        """It is drawn by another process while the next is made; do not change it afterwards."""
        taken = {block.get("stem") for block in self.blocks}
        wanted = file_name(name)
        numbered = (f"{wanted}-{number}" for number in count(2))
        stem = next(choice for choice in chain([wanted], numbered) if choice not in taken)
        drawing = drawn(figure, title, self.folder / "figures" / stem)
        self.blocks.append(
            {
                "kind": "figure",
                "png": drawing,
                "inches": figure.get_figwidth(),
                "title": title,
                "caption": caption,
                "stem": stem,
            }
        )

    def write(self, name: str) -> None:
        blocks = [block | {"png": block["png"].result()} if "png" in block else block for block in self.blocks]
        templates = Environment(loader=PackageLoader("sstcast.plots", "."), autoescape=True)
        html = templates.get_template("page.html").render(title=self.title, blocks=blocks, contents=self._outline())
        (self.folder / name).write_text(html, encoding="utf-8")

    def _outline(self) -> list[tuple[dict[str, Any], list[dict[str, Any]]]]:
        """Each main heading, with those of the next level under it."""
        sections: list[tuple[dict[str, Any], list[dict[str, Any]]]] = []
        for block in self.blocks:
            if block.get("level") == 2:
                sections.append((block, []))
            elif block.get("level") == 3 and sections:
                sections[-1][1].append(block)
        return sections


@cache
def _painters() -> ProcessPoolExecutor:
    """loky's, since it can send the functions that a figure holds."""
    return ProcessPoolExecutor(min(core_count(), MOST_DRAWING))


def drawn(figure: Figure, title: str, stem: Path) -> Future[str]:
    """Another process saves it as PNG and PDF, and gives a smaller PNG in base64."""
    stem.parent.mkdir(parents=True, exist_ok=True)
    return _painters().submit(_draw, figure, title, stem.absolute(), PRINT_DPI)


def _draw(figure: Figure, title: str, stem: Path, dpi: int) -> str:
    """Saves it for print, and returns a smaller PNG in base64."""
    save(figure, title, png := stem.with_suffix(".png"), dpi=dpi)
    save(figure, title, stem.with_suffix(".pdf"), dpi=dpi // 2)  # only its meshes are pixels, and their cells are large
    with Image.open(png) as image:
        smaller = image.convert("RGB").reduce(-(-image.width // PAGE_WIDTH))
    # The coverage keeps a small dot's colour, and k-means a wide area's, whose grey would otherwise be tinted.
    smaller.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=1000).save(encoded := BytesIO(), "png")
    return base64.b64encode(encoded.getvalue()).decode()


def file_name(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9_]+", "-", text).strip("-")[:120] or "unnamed"
