"""A run's years, seasons and leads, as a sentence names them."""

from collections.abc import Sequence

from sstcast.reports.words import counted, listed, spans
from sstcast.runs.result import Result

MOST_GROUPS = 3  # of seasons that have skill at different leads, before they are only counted


def years_tested(run: Result) -> str:
    years = run.predictions.time // 12
    return f"{years[0]} to {years[-1]}"


def cases_named(run: Result, which: str) -> str:
    """As in "in any season or at any lead"."""
    seasons, leads = (len(set(labels)) > 1 for labels in zip(*run.cases, strict=True))
    return " and ".join([f"in {which} season"] * seasons + [f"at {which} lead"] * leads)


def which_cases(run: Result, holds: Sequence[bool]) -> str:
    """Some of its cases, as in "up to 9 months ahead" or "in MAM and JJA at lead 1"."""
    chosen = [case for case, is_chosen in zip(run.cases, holds, strict=True) if is_chosen]
    leads = sorted({case.lead for case in run.cases})
    if len(chosen) == len(run.cases):
        reach = f", up to {counted(leads[-1], 'month')} ahead" if leads[1:] else ""
        return f"{cases_named(run, 'every')} tested{reach}"
    seasons_by_leads: dict[str, list[str]] = {}
    for season in dict.fromkeys(case.season for case in chosen):
        own = sorted(case.lead for case in chosen if case.season == season)
        seasons_by_leads.setdefault(_at_leads(own, leads), []).append(season)
    if len(seasons_by_leads) > MOST_GROUPS:
        return f"in {len(chosen)} of its {len(run.cases)} pairs of season and lead"
    groups = [f"in {listed(seasons)} {at}" if seasons[0] else at for at, seasons in seasons_by_leads.items()]
    return listed([group.strip() for group in groups])


def _at_leads(chosen: list[int], leads: list[int]) -> str:
    if len(leads) == 1:
        return ""
    if chosen == leads[: len(chosen)]:
        return f"{'up to ' if chosen[1:] else ''}{counted(chosen[-1], 'month')} ahead"
    return f"{spans(chosen, leads)} months ahead"
