"""Skill against lead."""

import calendar
from collections.abc import Mapping, Sequence
from itertools import cycle

import pandas as pd
from matplotlib.figure import Figure

from sstcast.plots.maps import diverging
from sstcast.plots.style import BLACK, GREY, PALETTE, new_figure, styled, zero_line

SCORES = {"msss": "Skill score msss", "cor": "Correlation"}


@styled
def leads_figure(runs: Mapping[str, Mapping[str, float]], leads: Sequence[int]) -> Figure:
    """From each run's flat scores. The references are the first run's."""
    figure, first = new_figure(9, 4), next(iter(runs.values()))
    for axes, (score, label) in zip(figure.subplots(1, 2), SCORES.items(), strict=True):
        for (name, own), colour, marker in zip(runs.items(), cycle(PALETTE), cycle("os^DvPX")):
            axes.plot(leads, [own[f"lead_{lead}/{score}"] for lead in leads], color=colour, marker=marker, label=name)
        for reference, colour, dashes in (("damped_persistence", BLACK, "--"), ("persistence", GREY, ":")):
            values = [first[f"lead_{lead}/{reference}/{score}"] for lead in leads]
            axes.plot(leads, values, color=colour, ls=dashes, marker=".", label=reference.replace("_", " "))
        zero_line(axes)
        axes.set(xlabel="Lead (months)", ylabel=label, xticks=leads)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=4)
    return figure


@styled
def months_figure(table: pd.DataFrame) -> Figure:
    """`msss` by `lead` and target `month`, and what it gains on damped persistence."""
    figure = new_figure(10, 1.9 + 0.3 * table.lead.nunique())
    table = table.assign(gain=table.msss - table["damped_persistence/msss"])
    panels = (("msss", SCORES["msss"], 1), ("gain", "msss less that of damped persistence", 0.4))
    for axes, (score, title, limit) in zip(figure.subplots(1, 2), panels, strict=True):
        cells = table.pivot(index="lead", columns="month", values=score)
        axes.imshow(cells, aspect="auto", origin="lower", **diverging(limit))
        for row, values in enumerate(cells.to_numpy()):
            for column, value in enumerate(values):
                colour = "white" if abs(value) > 0.6 * limit else BLACK
                axes.text(column, row, f"{value:.2f}", ha="center", va="center", size=6.5, color=colour)
        axes.set_xticks(range(cells.shape[1]), [calendar.month_abbr[month] for month in cells.columns], size=7.5)
        axes.set_yticks(range(len(cells)), cells.index)
        axes.set(title=title, xlabel="Target month", ylabel="Lead (months)")
    return figure
