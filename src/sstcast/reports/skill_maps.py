"""The report's maps of a run's scores."""

from sstcast.plots.maps import score_maps
from sstcast.reports.figures import Add
from sstcast.runs.result import Result

_MEANINGS = {
    "msss": "msss is the share of climatology's squared error that the forecasts remove.",
    "rpss": "RPSS is the same for the chances of the three categories.",
    "roc_below": "A ROC area is how often a year in that category had been given a higher chance of it than a year "
    "outside it; guessing scores 0.5.",
    "spearman": "Spearman's correlation compares the order of the years, and Pearson's their values.",
}


def add_score_maps(add: Add, run: Result) -> None:
    meanings = " ".join(meaning for name, meaning in _MEANINGS.items() if name in run.maps)
    caption = (
        f"Violet is better than climatology, white no better, and grey worse. {meanings} "
        "One place's score is noisy: trust areas that agree. Means are of the places shown, unweighted."
    )
    figure = score_maps(run.maps, simulated=run.simulated)
    add(figure, f"{run.label}-score-maps", f"{run.label}: where the forecasts have skill", caption)
