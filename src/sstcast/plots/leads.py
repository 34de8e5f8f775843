"""Skill against lead, and by season."""

import calendar
from collections.abc import Mapping, Sequence
from itertools import cycle

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sstcast.plots.maps import diverging
from sstcast.plots.style import BLACK, GREY, PALETTE, new_figure, styled, wrapped, zero_line

SCORES = {"msss": "Skill score msss", "cor": "Correlation"}


@styled
def leads_figure(runs: Mapping[str, Mapping[str, float]], leads: Sequence[int]) -> Figure:
    """From each run's flat scores. The references are the first run's."""
    figure, first = new_figure(9, 4 + 0.12 * len(runs)), next(iter(runs.values()))
    for axes, (score, label) in zip(figure.subplots(1, 2), SCORES.items(), strict=True):
        for (name, scores), colour, marker in zip(runs.items(), cycle(PALETTE), cycle("os^DvPX")):
            values = [scores[f"lead_{lead}/{score}"] for lead in leads]
            axes.plot(leads, values, color=colour, marker=marker, label=wrapped(name))
        for reference, colour, dashes in (("damped_persistence", BLACK, "--"), ("persistence", GREY, ":")):
            values = [first[f"lead_{lead}/{reference}/{score}"] for lead in leads]
            axes.plot(leads, values, color=colour, ls=dashes, marker=".", label=reference.replace("_", " "))
        zero_line(axes)
        axes.set(xlabel="Lead (months)", ylabel=label, xticks=leads)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure


@styled
def months_figure(table: pd.DataFrame) -> Figure:
    """`msss` by `lead` and target `month`, and what it gains on damped persistence."""
    figure = new_figure(10, 1.9 + 0.3 * table.lead.nunique())
    table = table.assign(gain=table.msss - table["damped_persistence/msss"])
    panels = (("msss", SCORES["msss"], 1), ("gain", "msss less that of damped persistence", 0.4))
    for axes, (score, title, limit) in zip(figure.subplots(1, 2), panels, strict=True):
        cells = table.pivot(index="lead", columns="month", values=score)
        _draw_cells(axes, cells.rename(columns=calendar.month_abbr.__getitem__), limit, size=6.5)
        axes.set(title=title, xlabel="Target month", ylabel="Lead (months)")
    return figure


@styled
def starts_figure(table: pd.DataFrame) -> Figure:
    """`msss` and `cor` by `lead` and `start_month`."""
    figure = new_figure(10, 1.9 + 0.3 * table.lead.nunique())
    for axes, (score, title) in zip(figure.subplots(1, 2), SCORES.items(), strict=True):
        cells = table.pivot(index="lead", columns="start_month", values=score)
        _draw_cells(axes, cells.rename(columns=calendar.month_abbr.__getitem__), 1, size=6.5)
        axes.set(title=title, xlabel="Start month (the last one read)", ylabel="Lead (months)")
    return figure


@styled
def seasons_figure(table: pd.DataFrame) -> Figure:
    """`msss` and `cor` by `season` and, if the table has one, `lead`."""
    has_leads = "lead" in table
    table = table if has_leads else table.assign(lead="")
    seasons = table.season.unique()
    figure = new_figure(10, 1.9 + 0.4 * table.lead.nunique())
    for axes, (score, title) in zip(figure.subplots(1, 2), SCORES.items(), strict=True):
        cells = table.pivot(index="lead", columns="season", values=score)[seasons]
        _draw_cells(axes, cells, 1, size=6.5 if len(seasons) > 8 else 9)
        axes.set(title=title, xlabel="Target season", ylabel="Lead (months)" if has_leads else "")
    return figure


def _draw_cells(axes: Axes, cells: pd.DataFrame, limit: float, size: float) -> None:
    axes.imshow(cells, aspect="auto", origin="lower", **diverging(limit))
    for row, values in enumerate(cells.to_numpy()):
        for column, value in enumerate(values):
            colour = "white" if abs(value) > 0.6 * limit else BLACK
            axes.text(column, row, f"{value:z.2f}", ha="center", va="center", size=size, color=colour)
    axes.set_xticks(range(cells.shape[1]), cells.columns, size=size + 1)
    axes.set_yticks(range(len(cells)), cells.index)
