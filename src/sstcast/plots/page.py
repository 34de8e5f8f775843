"""A self-contained HTML page of text, tables and figures."""

import base64
import re
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader
from matplotlib.figure import Figure
from PIL import Image

from sstcast.plots.style import save

PRINT_DPI = 300
PAGE_WIDTH = 1500  # pixels of an embedded figure


@dataclass
class Page:
    """Everything given to it is text, never markup. Figures are also saved in `folder`/figures."""

    folder: Path
    title: str
    blocks: list[dict[str, Any]] = field(default_factory=list)

    def heading(self, text: str, level: int = 2) -> None:
        self.blocks.append({"kind": "heading", "text": text, "level": level})

    def text(self, text: str, style: str = "") -> None:
        self.blocks.append({"kind": "text", "text": text, "style": style})

    def table(self, table: pd.DataFrame) -> None:
        self.blocks.append({"kind": "table", "columns": list(table.columns), "rows": table.to_numpy().tolist()})

    def figure(self, figure: Figure, name: str, title: str, caption: str) -> None:
        (folder := self.folder / "figures").mkdir(parents=True, exist_ok=True)
        stem = wanted = file_name(name)
        while (folder / f"{stem}.png").exists():
            stem = f"{wanted}-{len(list(folder.glob(f'{wanted}*.png'))) + 1}"
        save(figure, title, folder / f"{stem}.png", folder / f"{stem}.pdf", dpi=PRINT_DPI)
        with Image.open(folder / f"{stem}.png") as image:
            image.thumbnail((PAGE_WIDTH, 10 * PAGE_WIDTH))
            image.convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE).save(smaller := BytesIO(), "png")
        self.blocks.append(
            {
                "kind": "figure",
                "png": base64.b64encode(smaller.getvalue()).decode(),
                "inches": figure.get_figwidth(),
                "title": title,
                "caption": caption,
                "stem": stem,
            }
        )

    def write(self, name: str) -> None:
        templates = Environment(loader=PackageLoader("sstcast.plots", "."), autoescape=True)
        html = templates.get_template("page.html").render(title=self.title, blocks=self.blocks)
        (self.folder / name).write_text(html, encoding="utf-8")


def file_name(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9_]+", "-", text).strip("-")[:120] or "unnamed"
