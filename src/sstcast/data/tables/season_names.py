"""The months that a column's name gives: `DJF`, `nino34_MAM`, `rain (Jun-Sep)`, `m06`, `annual`."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from sstcast.climate.seasons import MONTHS, Season
from sstcast.data.tables.headers import month_named, role_of, season_named

WHOLE_YEAR = Season(11, 12)
_ANNUAL = ("annual", "ann", "yearly", "anual", "annuel", "annuelle", "全年", "年平均", "年均")
# As in the northern hemisphere.
_QUARTERS = {
    Season(1, 3): "winter wintertime invierno inverno hiver 冬",
    Season(4, 3): "spring springtime primavera printemps fruhling frühling 春",
    Season(7, 3): "summer summertime verano verao verão été sommer 夏",
    Season(10, 3): "autumn fall otoño otono outono automne herbst 秋",
}
_QUARTER_WORDS = {word: season for season, words in _QUARTERS.items() for word in words.split()}
_SHORT_QUARTERS = dict(zip(("win", "spr", "sum", "aut"), _QUARTERS, strict=True))
_PAIRS = {"jfmamjjasondj"[first : first + 2]: Season((first + 1) % 12, 2) for first in range(12)}
_NO_WORD = re.compile(r"jj|dj|jf|mjj")  # initials with these in them spell nothing else
_WORD = re.compile(r"[A-Z]{3,}(?=[a-z]{3})(?<=[JFMASOND]{3})|[A-Z]+(?![^\W\dA-Z_])|[A-Z]?[^\W\dA-Z_]+|\d+")
_NUMBERED_MONTH = re.compile(r"(?<![a-z])(?:m(?=\d\d)|(?:mon|month|mes)[ _]?)(0?[1-9]|1[0-2])(?!\d)", re.IGNORECASE)
_CHINESE_MONTHS = re.compile(r"(?<!\d)(?:(0?[1-9]|1[0-2])月?[-~至到])?(0?[1-9]|1[0-2])月")
LONGEST_NAME = 100


def seasons_of(names: Sequence[str]) -> list[Season | None]:
    """For each of a table's columns. They are read together: `so` is a season beside `ja`, and alone it is a word."""
    names = [name[:LONGEST_NAME] for name in names]
    seasons = [_plain_season(name) for name in names]
    hints = [list(_possible_seasons(name)) for name in names]
    by_stem = defaultdict(set)
    for stem, season in (hint for found in hints for hint in found):
        by_stem[stem].add(season)
    # Columns without names are numbered from 1.
    numbered = [name for name in names if name.isdecimal()]
    are_months = list(names) != list(map(str, range(1, len(names) + 1))) and all(0 < int(n) < 13 for n in numbered)
    for index, name in enumerate(names):
        if seasons[index] is None and name.isdecimal() and are_months:
            seasons[index] = Season(int(name) - 1, 1)
        elif seasons[index] is None:
            seasons[index] = next((season for stem, season in hints[index] if len(by_stem[stem]) > 1), None)
    if sum(season is not None for season in seasons) > 1:  # a mean or a total of them all
        return [WHOLE_YEAR if role_of(name) == "summary" else each for name, each in zip(names, seasons, strict=True)]
    return seasons


def quarters_of(names: Sequence[str]) -> list[Season | None]:
    """For each name with a word such as `winter`, its months in the northern hemisphere."""
    words = [[word.casefold() for word in _words(name)] for name in names]
    known = _QUARTER_WORDS
    if len(_SHORT_QUARTERS.keys() & {word for each in words for word in each}) > 1:
        known = known | _SHORT_QUARTERS
    return [next((known[word] for word in each if word in known), None) for each in words]


def opposite(season: Season) -> Season:
    return Season((season.last + 6) % 12, season.length)


def _words(name: str) -> list[str]:
    name = re.sub(r"([春夏秋冬])[季天]?|(全年|年平均|年均)", r" \1\2 ", name[:LONGEST_NAME])
    # In `JJASrain` the capitals are one word, and in `JJARain` all but the last.
    return _WORD.findall(name)


def _initials(word: str) -> Season | None:
    found = season_named(word)
    return Season((found[0] + found[1] - 1) % 12, found[1]) if found else None


def _from_to(first: Season, last: Season) -> Season:
    return Season(last.last, (last.last - first.months[0]) % 12 + 1)


def _plain_season(name: str) -> Season | None:
    """Where the name leaves no doubt."""
    if match := _CHINESE_MONTHS.search(name):
        return _from_to(Season(int(match[1] or match[2]) - 1, 1), Season(int(match[2]) - 1, 1))
    if month := month_named(name):
        return Season(month - 1, 1)
    words = _words(name)
    folded = [word.casefold() for word in words]
    found = [season for word in words for season in _seasons_in_word(word, folded)]
    found = found or [Season(int(number) - 1, 1) for number in _NUMBERED_MONTH.findall(name)]
    if found:
        return _from_to(found[0], found[-1])
    if quarter := quarters_of([name])[0]:
        if "austral" in folded:
            return opposite(quarter)
        return quarter if "boreal" in folded else None
    return WHOLE_YEAR if set(folded) & set(_ANNUAL) or name.upper() == "J-D" else None


def _seasons_in_word(word: str, name: list[str]) -> list[Season]:
    folded = word.casefold()
    english = [month[:3] for month in MONTHS]
    if season := _initials(word):
        return [season]
    if (month := month_named(word)) and (len(word) > 3 or folded in english):  # not the Portuguese `set` or `out`
        return [Season(month - 1, 1)]
    thirds = [folded[at : at + 3] for at in range(0, len(folded), 3)]
    if len(thirds) > 1 and all(third in english for third in thirds):  # DECJAN
        return [Season(english.index(third), 1) for third in thirds]
    if folded in _PAIRS:
        # `rain_ON` is a season, and `SO index` or `MJ m-2` is not.
        qualifies = word.isupper() and len(name) > 1 and folded != "mj" and "index" not in name
        return [_PAIRS[folded]] if qualifies or _NO_WORD.fullmatch(folded) else []
    joined = [part for _, part, _ in _ends(folded) if _NO_WORD.search(part)]  # sstjja
    return [season for part in joined if (season := _initials(part))][:1]


def _ends(word: str) -> Iterator[tuple[str, str, str]]:
    """Each way to take three letters or more from one end, longest first, with what lies before and after them."""
    for length in range(min(len(word), 9), 2, -1):
        yield word[:-length], word[-length:], ""
        yield "", word[:length], word[length:]


def _possible_seasons(name: str) -> Iterator[tuple[str, Season]]:
    """What may be a season, with the rest of the name."""
    words = [word.casefold() for word in _words(name)]
    for at, word in enumerate(words):
        before, after = "".join(words[:at]), "".join(words[at + 1 :])
        if word in _PAIRS:
            yield f"{before}*{after}", _PAIRS[word]
        elif word.isdecimal() and before == "m" and not after and 0 < int(word) < 13:
            yield "m*", Season(int(word) - 1, 1)
        elif word in ("1", "2", "3", "4") and words[at - 1] == "q":
            yield f"{before}*{after}", Season(3 * int(word) - 1, 3)
        elif word.isalpha():
            for start, part, end in _ends(word):
                month = month_named(part)
                if season := Season(month - 1, 1) if month else _initials(part):
                    yield f"{before}{start}*{end}{after}", season
                    break
