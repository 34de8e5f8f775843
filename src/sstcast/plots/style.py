"""What all figures share."""

import textwrap
import unicodedata
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import wraps
from io import BytesIO
from pathlib import Path
from typing import Any, ParamSpec

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.figure import Figure, SubFigure
from matplotlib.font_manager import FontProperties, fontManager
from matplotlib.textpath import text_to_path
from matplotlib.ticker import MaxNLocator

from sstcast.climate.quantities import Quantity

# Okabe and Ito's colours, which stay distinct under colour blindness.
BLACK, BLUE, VERMILION, GREY = "#000000", "#0072B2", "#D55E00", "#8C8C8C"
PALETTE = (BLUE, VERMILION, "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
X_LABELS, TITLE_LINE = 0.55, 0.18  # inches
DIVERGING, SEQUENTIAL = "RdBu_r", "viridis"
# By a quantity's `colours`.
ANOMALY_COLOURS = {"dry to wet": "BrBG", "wet to dry": "BrBG_r", "cold to warm": "RdBu_r", "low to high": "PuOr_r"}

LABEL_WIDTH, LETTERS_AN_INCH = 36, 12  # characters

# Names may be Chinese, which matplotlib's own font lacks.
_CJK_FONTS = (
    "Noto Sans CJK SC",
    "Noto Sans CJK JP",
    "WenQuanYi Zen Hei",
    "Microsoft YaHei",
    "SimHei",
    "PingFang SC",
    "Arial Unicode MS",
)
_STYLE: Any = {
    "font.family": ["DejaVu Sans", *sorted(set(_CJK_FONTS).intersection(fontManager.get_font_names()))],
    "font.size": 9,
    "axes.titlesize": 9.5,
    "figure.titlesize": 10.5,
    "legend.frameon": False,
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
    "text.parse_math": False,  # a name with dollar signs is still a name
    "axes.formatter.use_mathtext": False,
}
Arguments = ParamSpec("Arguments")


def styled(draw: Callable[Arguments, Figure]) -> Callable[Arguments, Figure]:
    """Draws in our style, and leaves the caller's own matplotlib settings alone."""

    @wraps(draw)
    def wrapper(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Figure:
        with matplotlib.rc_context(_STYLE):
            return draw(*args, **kwargs)

    return wrapper


class NotebookFigure(Figure):
    """A notebook shows it by itself, although pyplot knows nothing of it."""

    under_title: float | None = None  # inches between its title and its axes, if its margins are fixed

    def _repr_png_(self) -> bytes:
        with _drawing():
            self.savefig(image := BytesIO(), format="png", dpi=100)
        return image.getvalue()


def new_figure(width: float, height: float) -> Figure:
    return NotebookFigure(figsize=(width, height), layout="constrained")


def quick_figure(width: float, height: float, *, left: float, right: float = 0.2, top: float = 0.1) -> Figure:
    """With fixed margins, in inches, for those that every run draws: finding a layout takes as long as drawing."""
    figure = NotebookFigure(figsize=(width, height))
    figure.subplots_adjust(left / width, X_LABELS / height, 1 - right / width, 1 - top / height)
    figure.under_title = top
    return figure


def room_for(labels: Iterable[str]) -> float:
    """Inches beside an axis, for these labels of its ticks."""
    lines = [line for label in labels for line in label.splitlines()]
    with _drawing():
        widths = [text_to_path.get_text_width_height_descent(line, FontProperties(), False)[0] for line in lines]
    return 0.25 + max(widths, default=0) / 72


def title_lines(title: str, inches: float) -> list[str]:
    """Matplotlib's own wrapping reads dollar signs as mathematics. A Chinese character is as wide as two letters."""
    wide = sum(unicodedata.east_asian_width(character) == "W" for character in title)
    width = int(LETTERS_AN_INCH * inches / (1 + wide / max(len(title), 1)))
    return [part for line in title.splitlines() for part in textwrap.wrap(line, width)]


def titled(figure: Figure, title: str) -> Figure:
    with _drawing():
        lines = title_lines(title, figure.get_figwidth())
        heading = figure.suptitle("\n".join(lines))
    if isinstance(figure, NotebookFigure) and figure.under_title is not None:
        heading.set_y(1 - 0.08 / figure.get_figheight())
        figure.subplots_adjust(top=1 - (figure.under_title + 0.1 + TITLE_LINE * len(lines)) / figure.get_figheight())
    return figure


def wrapped(label: str, width: int = LABEL_WIDTH) -> str:
    """A run's or a predictor's name on up to three lines. Of a longer one the middle goes, since ends tell apart."""
    lines = title_lines(str(label), width / LETTERS_AN_INCH)
    return "\n".join(lines if len(lines) <= 3 else [f"{lines[0]}…", *lines[-2:]])


def save(figure: Figure, title: str, path: Path, dpi: int = 130) -> None:
    quicker: dict[str, Any] = {"pil_kwargs": {"compress_level": 3}} if path.suffix == ".png" else {}
    with _drawing():
        titled(figure, title).savefig(path, dpi=dpi, **quicker)
        figure.set_layout_engine("none")  # the layout is the slow part, and another format can reuse it


@contextmanager
def _drawing() -> Iterator[None]:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a pair of lines for each character
        yield


def panels(figure: Figure | SubFigure, count: int, columns: int, **options: Any) -> list[Axes]:
    """`count` axes in rows of `columns`."""
    axes = figure.subplots(-(-count // columns), columns, squeeze=False, **options).ravel()
    for spare in axes[count:]:
        spare.remove()
    return list(axes[:count])


def plot_series(axes: Axes, months: np.ndarray, values: np.ndarray, lw: float = 1.2, **style: Any) -> None:
    """Against the year. The line stops where samples are missing."""
    yearly = is_yearly(months)
    every = np.arange(months[0], months[-1] + 1, 12 if yearly else 1)
    broken = np.full(len(every), np.nan)
    broken[np.searchsorted(every, months)] = values
    axes.plot(every // 12 if yearly else every / 12, broken, lw=lw, **style)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))


def is_yearly(months: np.ndarray) -> bool:
    return len(np.unique(months % 12)) == 1


def category_colours(quantity: Quantity) -> dict[str, str]:
    """From the lowest category up, by its words."""
    colours = matplotlib.colormaps[ANOMALY_COLOURS[quantity.colours]]
    return {
        f"{quantity.below} than normal": to_hex(colours(0.15)),
        "near normal": GREY,
        f"{quantity.above} than normal": to_hex(colours(0.85)),
    }


def zero_line(axes: Axes) -> None:
    axes.axhline(0, color=GREY, lw=0.6, zorder=0)


def reach(values: Any) -> float:
    """The end of a scale that is centred on zero."""
    return float(np.nanmax(np.abs(values))) or 1.0
