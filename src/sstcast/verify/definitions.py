"""What each score means, in words for any page that shows it."""

from typing import NamedTuple

from sstcast.verify.distribution import INTERVAL


class Definition(NamedTuple):
    title: str
    meaning: str  # with the values that are good and bad


DEFINITIONS = {
    "msss": Definition(
        "mean squared skill score",
        "The share of climatology's squared error that the forecasts remove. 1 is perfect, 0 is no better than "
        "always forecasting the usual value, and below 0 is worse.",
    ),
    "cor": Definition(
        "correlation",
        "Pearson's r between forecasts and outcomes: whether they rise and fall together, whatever their size. "
        "1 is perfect, and 0 is no relation.",
    ),
    "abs_cor": Definition("absolute correlation", "The mean over the places of the correlation without its sign."),
    "cor_detrended": Definition(
        "detrended correlation", "The correlation once each series has lost its straight line, so no trend counts."
    ),
    "spearman": Definition(
        "Spearman's correlation",
        "The correlation of the ranks, which one extreme year cannot sway. 1 is perfect, and 0 is no relation.",
    ),
    "rmse": Definition(
        "root mean squared error", "The typical error in the target's units; large misses count most. 0 is perfect."
    ),
    "rmse_std": Definition(
        "relative error", "The root mean squared error over the outcomes' standard deviation. Below 1 is useful."
    ),
    "mae": Definition("mean absolute error", "The average size of a miss, in the target's units. 0 is perfect."),
    "pod": Definition(
        "probability of detection",
        "The share of events that were forecast. An event is a value in the highest or the lowest quarter. "
        "1 is perfect.",
    ),
    "false_alarm_ratio": Definition(
        "false alarm ratio", "The share of forecast events that did not come. 0 is perfect; blank if none was forecast."
    ),
    "far": Definition(
        "Study A's false alarm rate", "The share of forecast events in which the opposite one came. 0 is perfect."
    ),
    "rpss": Definition(
        "ranked probability skill score",
        "How much better the chances of below, near and above normal were than a third each. 1 is perfect, 0 is no "
        "better, and below 0 is worse.",
    ),
    "hit_rate": Definition(
        "hit rate",
        "How often the category with the highest chance came. Where two tied, each is half a hit; where the chances "
        "were climatology's, there is none. Guessing hits a third.",
    ),
    "rpss_beyond_trend": Definition(
        "RPSS beyond the trend",
        "The skill of those three chances against what the baseline alone would give, so a trend earns nothing.",
    ),
    "crps": Definition(
        "continuous ranked probability score",
        "How far the whole forecast distribution lay from the outcome, in the target's units. 0 is perfect.",
    ),
    "crpss": Definition(
        "continuous ranked probability skill score",
        "The share of the flat climatology's CRPS that the forecasts remove. 1 is perfect, and 0 is no better.",
    ),
    "crpss_beyond_trend": Definition(
        "CRPSS beyond the trend",
        "The share of the CRPS of the baseline's own distribution that the forecasts remove, so a trend earns nothing.",
    ),
    "coverage": Definition(
        "coverage",
        f"The share of outcomes inside the {INTERVAL:.0%} range. {INTERVAL:.2f} is right, and less is overconfident.",
    ),
    "groc": Definition(
        "generalised ROC area",
        "How often the chances put two outcomes of different categories in the right order. 1 is perfect, and 0.5 is "
        "a guess.",
    ),
    "roc_area": Definition(
        "ROC area",
        "How often a category had a higher chance when it came than when it did not. 1 is perfect, and 0.5 is a guess.",
    ),
    "reliability": Definition(
        "reliability", "Whether what was given a chance of 60% came 60% of the time, and likewise for every chance."
    ),
    "sharpness": Definition("sharpness", "How far the chances dare to move from a third each."),
    "damped_persistence/msss": Definition(
        "the skill of damped persistence",
        "The msss of forecasting the latest known anomaly, shrunk as past years suggest. A model should beat it.",
    ),
    "beyond luck": Definition(
        "beyond luck",
        "Whether the forecasts there followed the outcomes, allowing for the places that would pass by luck. An "
        "outlook goes by this test.",
    ),
    "n": Definition("test samples", "The number of seasons or months that were forecast and scored."),
    "p (gap)": Definition(
        "p-value of the gap",
        "How often luck alone would leave so wide a gap between this run's squared error and the best run's. Below "
        "0.05, the two can be told apart.",
    ),
    "p": Definition(
        "p-value of the audit",
        "How often the pipeline did as well on surrogates: made-up targets that the predictors cannot foretell. At "
        "0.05 or less, chance is an unlikely cause.",
    ),
    "p_best_of": Definition(
        "p-value as the best of many",
        "The audit's p-value against the best of all these runs on each surrogate, which allows for picking a winner.",
    ),
    "null_95": Definition("the reach of chance", "The msss that only one surrogate target in twenty passed."),
    "msss_gap": Definition("gain in msss", "What the shortcut adds to the msss of the strict protocol."),
    "cor_gap": Definition("gain in correlation", "What the shortcut adds to the correlation of the strict protocol."),
}
