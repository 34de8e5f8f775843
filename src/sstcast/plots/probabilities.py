"""Whether tercile probabilities mean what they say, and whether chance could have scored as well."""

import numpy as np
from matplotlib.figure import Figure

from sstcast.plots.style import BLACK, BLUE, GREY, VERMILION, new_figure, panels, styled
from sstcast.verify.probabilistic import reliability, roc_curve

TERCILES = {"below": BLUE, "normal": GREY, "above": VERMILION}


@styled
def probabilities_figure(chances: np.ndarray, reference: np.ndarray, category: np.ndarray) -> Figure:
    """ROC and reliability of [category, sample] chances; dotted, the ROC of the reference's."""
    figure = new_figure(10, 4.2)
    roc, reliable, counts = figure.subplots(1, 3, width_ratios=[1, 1, 0.7])
    bins = 10 if len(category) > 200 else 5
    for number, (name, colour) in enumerate(TERCILES.items()):
        happened = category == number
        curves = [roc_curve(each[number], happened) for each in (chances, reference)]
        own, theirs = (np.trapezoid(hits, false) for false, hits in curves)
        areas = f"area {own:.2f} (baseline {theirs:.2f})" if 0 < happened.mean() < 1 else "no ROC: it never varied"
        roc.plot(*curves[0], color=colour, label=f"{name}: {areas}")
        roc.plot(*curves[1], color=colour, lw=0.8, ls=":")
        given, came, count = reliability(chances[number], happened, bins)
        reliable.plot(given, came, color=colour, lw=1)
        reliable.scatter(given, came, s=8 + 120 * count / count.sum(), color=colour, clip_on=False)
        counts.hist(chances[number], bins, range=(0, 1), histtype="step", color=colour)
    for axes in (roc, reliable):
        axes.plot([0, 1], [0, 1], color=BLACK, lw=0.6, ls="--")
        axes.set(xlim=(0, 1), ylim=(0, 1), aspect="equal")
    roc.set(title="ROC", xlabel="False alarm rate", ylabel="Hit rate")
    reliable.set(title="Reliability", xlabel="Probability given", ylabel="Share that happened")
    counts.set(title="Sharpness", xlabel="Probability given", ylabel="Forecasts")
    figure.legend(loc="outside lower center", ncols=3)
    return figure


@styled
def null_figure(runs: dict[str, tuple[float, np.ndarray]]) -> Figure:
    """Each run's `msss` among those of its surrogates."""
    columns = min(len(runs), 3)
    figure = new_figure(max(3.3 * columns, 7), 1.2 + 2.2 * -(-len(runs) // columns))
    for axes, (name, (skill, null)) in zip(panels(figure, len(runs), columns), runs.items(), strict=True):
        axes.hist(null, 25, color=GREY, label="surrogate targets")
        axes.axvline(skill, color=VERMILION, lw=2, label="the real target")
        axes.set(title=name[-45:], xlabel="msss", ylabel="Surrogates")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure
