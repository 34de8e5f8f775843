"""What a verification found, and how little it may prove, in sentences."""

import re

import numpy as np

from sstcast.climate.quantities import Quantity
from sstcast.verify.issued.luck import Luck, chance_of_losing
from sstcast.verify.issued.pairs import STATUSES, Scores, Verified
from sstcast.verify.predictions import ENOUGH_TEST_YEARS

LEVEL = 0.005  # an RPSS that rounds to 0


def verdict(scores: Scores) -> str:
    subject = "The forecast" if scores.forecasts == 1 else f"The {scores.forecasts} forecasts"
    if scores.climatological == scores.scored:
        return f"{subject} gave climatology's chances everywhere: RPSS {scores.rpss:z.2f}."
    how = "as well as" if abs(scores.rpss) < LEVEL else "better than" if scores.rpss > 0 else "worse than"
    found = f"{subject} did {how} climatology: RPSS {scores.rpss:+z.2f}"
    if np.isnan(scores.rpss_low):
        few = "One season" if scores.forecasts == 1 else "One year" if scores.years == 1 else f"{scores.years} years"
        return f"{found}. {few} cannot show whether the method has skill."
    meaning = "which luck alone is unlikely to give" if scores.rpss_low * scores.rpss_high > 0 else "which may be luck"
    interval = f"{scores.rpss_low:+z.2f} to {scores.rpss_high:+z.2f}"
    return f"{found} (95% interval {interval}, over {scores.years} years), {meaning}."


def what_came(verified: list[Verified], quantity: Quantity) -> str:
    sides = f"{quantity.below} than normal", "near normal", f"{quantity.above} than normal"
    category = np.concatenate([each.category[each.is_scored] for each in verified]).astype(int)
    if len(category) == 1:
        (only,) = verified
        value, (lower, upper) = only.observed[only.is_scored][0], only.limits.values[:, only.is_scored][:, 0]
        amount = f"{value:.4g} {only.limits.seasons.units}".strip()
        chance = only.chances[category[0], only.is_scored][0]
        return (
            f"Observed: {amount}, which is {sides[category[0]]} (normal is {lower:.4g} to {upper:.4g}). "
            f"That had been given a chance of {chance:.0%}."
        )
    below, normal, above = (
        f"{side} in {count:,}" for side, count in zip(sides, np.bincount(category, minlength=3), strict=True)
    )
    return f"Observed, of {len(category):,} {_cases(verified)}: {below}, {normal}, and {above}."


def hits(verified: list[Verified], scores: Scores) -> list[str]:
    sentences = []
    with_lean = scores.scored - scores.climatological
    if with_lean and scores.scored == 1:
        return [{1.0: "That is a hit.", 0.0: "That is a miss."}.get(scores.hits, "That is half a hit.")]
    if with_lean:
        share = f"{scores.hit_rate:.0%}{'' if verified[0].places.grid is None else ' by area'}"
        if np.isfinite(scores.hit_rate_low):
            share += f", 95% interval {scores.hit_rate_low:.0%} to {scores.hit_rate_high:.0%}"
        count = f"{scores.hits:,.1f}".removesuffix(".0")
        sentences.append(
            f"Hits: the likeliest category came in {count} of {with_lean:,} ({share}); "
            f"guessing would hit {scores.hit_rate_by_chance:.0%}."
        )
    if with_lean and scores.climatological:
        sentences.append(
            f"The other {scores.climatological:,} had climatology's chances: no hit and no miss, but part of the RPSS."
        )
    return sentences


def reliability(verified: list[Verified], scores: Scores) -> list[str]:
    """Of the likeliest category, since one number can say that."""
    given = np.concatenate([(each.chances * each.favoured).sum(axis=0) for each in verified])
    weights = np.concatenate([each.weights * np.isfinite(each.statistics["hit"]) for each in verified])
    if np.count_nonzero(weights) < 2:
        return []
    mean_chance = np.average(np.nan_to_num(given), weights=weights)
    return [f"Reliability: the likeliest had {mean_chance:.0%} on average, and came {scores.hit_rate:.0%} of the time."]


def how_little(verified: list[Verified], scores: Scores, luck: Luck | None) -> list[str]:
    if scores.climatological == scores.scored:
        return ["Climatology's chances can neither hit nor miss, so this proves nothing about the method's skill."]
    sentences = []
    leaning = [np.isfinite(each.statistics["hit"]).sum() for each in verified]
    places = int(np.median([count for count in leaning if count]))
    if luck:
        low, high = np.quantile(luck.rpss, [0.05, 0.95])
        as_good = int((luck.rpss >= scores.rpss - 1e-9).sum())
        tries = "other years" if scores.years == 1 else "shifts of the years"
        sentences.append(
            f"Scored against the wrong years, the same chances did as well or better in {as_good} of {len(luck.rpss)} "
            f"{tries}; luck alone gives an RPSS from {low:+z.2f} to {high:+z.2f}, nine times in ten."
        )
    if places > 1:
        worth = "may count as little more than one; ten other years of observations would tell"
        if luck:
            count = round(luck.independent_places)
            worth = f"count as about {count:,} independent ones" if count > 1 else "count as little more than one"
        sentences.append(f"Places share their weather: the {places:,} with a likeliest category {worth}.")
    if scores.years >= ENOUGH_TEST_YEARS:
        sentences.append(f"The interval takes each of the {scores.years} years, with all its places, as one case.")
    else:
        sentences.append(
            f"Even if these chances are exactly right, a place scores worse than climatology in "
            f"{chance_of_losing(verified):.0%} of seasons."
        )
        if luck and luck.seasons_needed >= 2:
            needed = float(f"{luck.seasons_needed:.2g}")
            sentences.append(f"It would take about {needed:,.0f} such seasons for their skill to stand out from luck.")
        sentences.append(f"Scores get an interval once {ENOUGH_TEST_YEARS} years are verified together.")
    return sentences


def not_scored(verified: list[Verified]) -> list[str]:
    counts = np.zeros(len(STATUSES), int)
    for each in verified:
        counts += np.bincount(each.status[each.is_listed], minlength=len(STATUSES))
    causes = [f"{status}, {count:,}" for status, count in zip(STATUSES[1:], counts[1:], strict=True) if count]
    return [f"Not scored, of {counts.sum():,} {_cases(verified)}: {'; '.join(causes)}."] if causes else []


def what_was_read(verified: list[Verified]) -> list[str]:
    origins = list(dict.fromkeys(each.limits.origin for each in verified))
    sentences = [f"Terciles are those of {'; '.join(origins[:3])}{'; and others' if len(origins) > 3 else ''}."]
    for each in verified:
        seasons = each.limits.seasons
        sentences += [*each.limits.remarks, f"Read {seasons.note}.", seasons.match.remark]
        if not np.allclose(shares := each.forecast.shares, 1 / 3):
            parts = ", ".join(f"{share:.0%}" for share in shares)
            sentences.append(f"The categories are no terciles: as the file says, climatology gives them {parts}.")
    if len({(each.forecast.first, each.forecast.last) for each in verified}) < len(verified):
        sentences.append("A season that was forecast more than once is scored each time, and counts as one year.")
    # Of those that begin alike and differ only in their season or their figures, the first stands for all.
    by_opening: dict[str, str] = {}
    for sentence in filter(None, sentences):
        by_opening.setdefault(re.split(r"[.;] ", sentence)[0], sentence)
    return list(by_opening.values())


def _cases(verified: list[Verified]) -> str:
    if verified[0].places.count == 1:
        return "forecasts"
    place = "place" if verified[0].places.grid is None else "cell"
    return f"{place}s" if len(verified) == 1 else f"pairs of a forecast and a {place}"
