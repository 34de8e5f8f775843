"""The scores of a run that has a hindcast for each of several seasons or leads."""

import numpy as np
import pandas as pd

from sstcast.data.task import Case
from sstcast.verify.predictions import Predictions

ByCase = dict[Case, Predictions]


def flat_scores(by_case: ByCase) -> dict[str, float]:
    """As in metrics.json: each score's mean over the cases, and each named case's own, as in `lead_6/cor`."""
    scores = {case: predictions.scores() for case, predictions in by_case.items()}
    if Case() in scores:
        return scores[Case()]
    flat = pd.DataFrame(list(scores.values())).mean().to_dict()
    for case, of_case in scores.items():
        flat |= {case.prefix + name: value for name, value in of_case.items()}
    return flat


def score_table(by_case: ByCase) -> pd.DataFrame:
    """A row for each case, which begins with its season and its lead if it has them."""
    return pd.DataFrame(case.labels | predictions.scores() for case, predictions in by_case.items())


def by_target_month(by_case: ByCase) -> pd.DataFrame:
    """A row for each case and calendar `month` of the target, with its `start_month`: the last one read."""
    return pd.DataFrame(
        case.labels
        | {"month": month + 1, "start_month": (month - case.lead) % 12 + 1}
        | predictions.take(predictions.time % 12 == month).scores()
        for case, predictions in by_case.items()
        for month in np.unique(predictions.time % 12)
    )
