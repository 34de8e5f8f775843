"""Whether tercile probabilities mean what they say, and whether chance could have scored as well."""

from math import ceil

import numpy as np
from matplotlib.figure import Figure

from sstcast.climate.quantities import Quantity
from sstcast.plots.style import BLACK, GREY, VERMILION, category_colours, new_figure, panels, styled, wrapped
from sstcast.verify.probabilistic import reliability, roc_curve

MOST_POINTS = 5000  # of a curve; a large grid gives millions


@styled
def probabilities_figure(
    chances: np.ndarray, reference: np.ndarray, category: np.ndarray, quantity: Quantity
) -> Figure:
    """ROC and reliability of [category, sample] chances; dotted, the ROC of the reference's."""
    figure = new_figure(10, 4.2)
    roc, reliable, counts = figure.subplots(1, 3, width_ratios=[1, 1, 0.7])
    bins = 10 if len(category) > 200 else 5
    for number, (name, colour) in enumerate(category_colours(quantity).items()):
        happened = category == number
        false_alarms, hits = roc_curve(chances[number], happened)
        reference_false_alarms, reference_hits = roc_curve(reference[number], happened)
        area = np.trapezoid(hits, false_alarms)
        reference_area = np.trapezoid(reference_hits, reference_false_alarms)
        if 0 < happened.mean() < 1:
            label = f"{name}: area {area:.2f} (baseline {reference_area:.2f})"
        else:
            label = f"{name}: no ROC: it never varied"
        roc.plot(*_thinned(false_alarms, hits), color=colour, label=label)
        roc.plot(*_thinned(reference_false_alarms, reference_hits), color=colour, lw=0.8, ls=":")
        mean_chance, share_happened, count = reliability(chances[number], happened, bins)
        reliable.plot(mean_chance, share_happened, color=colour, lw=1)
        reliable.scatter(mean_chance, share_happened, s=8 + 120 * count / count.sum(), color=colour, clip_on=False)
        counts.hist(chances[number], bins, range=(0, 1), histtype="step", color=colour)
    for axes in (roc, reliable):
        axes.plot([0, 1], [0, 1], color=BLACK, lw=0.6, ls="--")
        axes.set(xlim=(0, 1), ylim=(0, 1), aspect="equal")
    roc.set(title="ROC", xlabel="False alarm rate", ylabel="Hit rate")
    reliable.set(title="Reliability", xlabel="Probability given", ylabel="Share that happened")
    counts.set(title="Sharpness", xlabel="Probability given", ylabel="Forecasts")
    figure.legend(loc="outside lower center", ncols=3)
    return figure


def _thinned(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    drawn = np.linspace(0, len(x) - 1, min(len(x), MOST_POINTS)).round().astype(int)
    return x[drawn], y[drawn]


@styled
def null_figure(runs: dict[str, tuple[float, np.ndarray]]) -> Figure:
    """Each run's `msss` among those of its surrogates."""
    columns = min(len(runs), 3)
    rows = ceil(len(runs) / columns)
    figure = new_figure(max(3.3 * columns, 7), 1.2 + 2.2 * rows)
    for axes, (name, (skill, null)) in zip(panels(figure, len(runs), columns), runs.items(), strict=True):
        axes.hist(null, 25, color=GREY, label="surrogate targets")
        axes.axvline(skill, color=VERMILION, lw=2, label="the real target")
        axes.set(title=wrapped(name), xlabel="msss", ylabel="Surrogates")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure
