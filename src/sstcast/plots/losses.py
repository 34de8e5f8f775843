"""Loss curves of an ensemble's members."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from sstcast.plots.style import BLUE, VERMILION, new_figure


def loss_figure(curves: dict[str, np.ndarray], *, title: str) -> Figure:
    """One line for each member of each [member, epoch] array."""
    figure = new_figure(title, 8, 4)
    axes = figure.subplots()
    for (name, losses), colour in zip(curves.items(), (BLUE, VERMILION), strict=False):
        epochs = np.arange(1, losses.shape[1] + 1)
        lines = axes.plot(epochs, losses.T, color=colour, lw=1, alpha=0.7, marker="." if len(epochs) == 1 else "")
        lines[0].set_label(name.replace("_", " "))
    axes.set(xlabel="Epoch", ylabel="Mean squared error / training variance", ylim=(0, None))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.legend(frameon=False)
    return figure
