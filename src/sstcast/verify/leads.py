"""Scores of a run that has a hindcast for each lead."""

import numpy as np
import pandas as pd

from sstcast.verify.predictions import Predictions

ByLead = dict[int | None, Predictions]  # the one key of a run without leads is None


def by_lead_scores(by_lead: ByLead) -> dict[str, float]:
    """Each score's mean over the leads, and each lead's own, as in `lead_6/cor`."""
    own = {lead: predictions.scores() for lead, predictions in by_lead.items()}
    if None in own:
        return own[None]
    means = pd.DataFrame(own).mean(axis=1).to_dict()
    return means | {f"lead_{lead}/{name}": value for lead, scores in own.items() for name, value in scores.items()}


def by_target_month(by_lead: ByLead) -> pd.DataFrame:
    """A row for each lead and calendar month of the target."""
    return pd.DataFrame(
        {"lead": lead, "month": month + 1, **predictions.take(predictions.time % 12 == month).scores()}
        for lead, predictions in by_lead.items()
        for month in np.unique(predictions.time % 12)
    )
