"""What the terminal tells the forecaster about a bulletin's settings. The page's reader needs none of it."""

import numpy as np

from sstcast.climate.quantities import QUANTITIES
from sstcast.reports.bulletin.issued import Issued
from sstcast.reports.bulletin.wording import Wording
from sstcast.settings.commands import Issue

FAR_ABOVE = 1.5  # times the wettest year of any place


def advice(cases: list[Issued], wording: Wording, wanted: Issue, predictors: list[str]) -> list[str]:
    target, lines = cases[0].task.target, []
    if wording.mean_of and not cases[0].task.gridded:
        lines.append(wording.amounts)
    if not wording.quantity.name and not wanted.quantity and target.name:
        lines.append("For the words and colours of rain or temperature, set forecast.quantity=rain or temperature.")
    known = {*map(str, target.columns.labels().get("station", ())), *predictors}
    if wording.names and known.isdisjoint(wording.names):
        lines.append(f"forecast.names renames nothing: the data have names such as {min(known)!r}.")
    if not wording.units and wanted.units is None:
        lines.append("The target's file names no units; set them, as in forecast.units=mm.")
    if wording.quantity == QUANTITIES["rain"] and not wording.are_totals:
        wettest = max(np.fmax.reduce(case.normal_years, axis=None) for case in cases)
        if far := [each for each in wanted.thresholds if not isinstance(each, str) and each > FAR_ABOVE * wettest]:
            lines.append(
                f"forecast.exceed={far[0]:g} is far above the wettest year, {wording.with_units(f'{wettest:.4g}')}. "
                "If it is a total, train with data.target.total=true."
            )
    return lines
