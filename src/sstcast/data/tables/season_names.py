"""The months that a column's name gives: `DJF`, `nino34_MAM`, `rain (Jun-Sep)`, `m06`, `annual`."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain

from sstcast.climate.seasons import MONTHS, Season
from sstcast.data.tables.headers import month_named, role_of, season_named, without_units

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
# Their months differ from one country to the next.
_LOCAL_SEASONS = re.compile(
    r"\b(?:(?:pre|post)?monsoon|kharif|rabi|zaid|belg|kiremt|meher|bega|masika|vuli|deyr|(?:long|short) ?rains?"
    r"|(?:wet|dry|rainy|hot|cold|warm|cool)(?= ?season|$)|season \d)(?:season)?\b"
)
_PARTS_OF_A_SEASON = {"pre", "post", "early", "mid", "late", "sw", "ne", "southwest", "northeast"}
_NUMERALS = ("I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX", "X", "XI", "XII")
_ROMAN = {numeral: number for number, numeral in enumerate(_NUMERALS, 1)}
_NUMERAL = re.compile(rf"(?<![^\W_])(?![xv]_)(?i:{'|'.join(_NUMERALS)})(?![^\W_])")  # not the variable of `x_II`
_PAIRS = {"jfmamjjasondj"[first : first + 2]: Season((first + 1) % 12, 2) for first in range(12)}
_CODE = re.compile(r"(?<![A-Z])[A-Z]{2}(?![A-Za-z])")
_NO_WORD = re.compile(r"jj|dj|jf|mjj")  # initials with these in them spell nothing else
_WORD = re.compile(r"[A-Z]{3,}(?=[a-z]{3})(?<=[JFMASOND]{3})|[A-Z]+(?![^\W\dA-Z_])|[A-Z]?[^\W\dA-Z_]+|\d+")
_NUMBERED_MONTH = re.compile(r"(?<![a-z])(?:m(?=\d\d)|(?:mon|month|mes)[ _]?)(0?[1-9]|1[0-2])(?!\d)", re.IGNORECASE)
_CHINESE_MONTHS = re.compile(r"(?<!\d)(?:(0?[1-9]|1[0-2])月?[-~至到])?(0?[1-9]|1[0-2])月")
_RANGE = re.compile(r"(?<![\d.])(\d\d?) ?(?:[-–~_ ]|_?to_?) ?(\d\d?)(?![\d.]|[-_ ]\d)")
_BEFORE_MONTHS = re.compile(r"(?<![a-z])(?:m|mon|months?|mes)[ _]?$", re.IGNORECASE)
# Ranges of other things than months: `lag1-3`, `nino3-4`, `soil 1-5 cm`.
_OTHER_RANGE = re.compile(
    r"(?:lag|lead|day|week|pc|eof)s?[ _]?\d|ni[nñ]o[ _]?(?:1.2|3.4)(?![-_ ]?\d)|\d ?[cm]?m\b", re.I
)
_NUMBERED_QUARTER = re.compile(
    r"\b(?:([1-4]) (?:(?:st|nd|rd|th) )?)?(?:quarter|qtr|quartal|trimestre)\b(?: 0?([1-4])\b)?"
)
_OTHER_YEARS = {
    -1: re.compile(
        r"(?:prev(?:ious)?|prior|preceding|last)[ _.-]?(?:year|yr)|(?:year|yr)[ _]?(?:-1|before)|\(-1\)|[上去]一?年"
        r"|(?<![a-z])(?:prev(?:ious)?|prior|lag[ _]?0?[1-9]y?|[ty]-1)(?![a-z\d]|-\d|[ _]?(?:mon|day))"
    ),
    1: re.compile(r"(?:next|following)[ _.-]?(?:year|yr|$)|(?:year|yr)[ _]?(?:\+1|after)|\(\+1\)|[次翌]年"),
}
LONGEST_NAME = 100
LONGEST_DIFFERENCE = 8  # months; seasons that lie farther apart in one year are as near across its end


def seasons_of(names: Sequence[str]) -> list[Season | None]:
    """For each of a table's columns. They are read together: `so` is a season beside `ja`, and alone it is a word."""
    names = _without_codes(in_digits([name[:LONGEST_NAME] for name in names]))
    seasons = [_plain_season(name) or ranged for name, ranged in zip(names, _month_ranges(names), strict=True)]
    hints = [list(_possible_seasons(name)) for name in names]
    by_stem = defaultdict(set)
    for name_hints in hints:
        for stem, season in name_hints:
            by_stem[stem].add(season)
    are_unnamed = names == [str(number) for number in range(1, len(names) + 1)]  # such columns are numbered from 1
    are_months = not are_unnamed and all(0 < int(name) < 13 for name in names if name.isdecimal())
    for index, name in enumerate(names):
        if seasons[index] is None and name.isdecimal() and are_months:
            seasons[index] = Season(int(name) - 1, 1)
        elif seasons[index] is None:
            seasons[index] = next((season for stem, season in hints[index] if len(by_stem[stem]) > 1), None)
    if sum(season is not None for season in seasons) > 1:  # a mean or a total of them all
        return [
            WHOLE_YEAR if role_of(name) == "summary" else season for name, season in zip(names, seasons, strict=True)
        ]
    return seasons


def quarters_of(names: Sequence[str]) -> list[Season | None]:
    """For each name with a word such as `winter`, its months in the northern hemisphere."""
    words = [[word.casefold() for word in _words(name)] for name in names]
    known = _QUARTER_WORDS
    if len(_SHORT_QUARTERS.keys() & {word for name_words in words for word in name_words}) > 1:
        known = known | _SHORT_QUARTERS
    return [next((known[word] for word in name_words if word in known), None) for name_words in words]


def vague_seasons_of(names: Sequence[str]) -> list[str | None]:
    """For each name, its words for a part of the year that has no fixed months: `winter`, `pre monsoon`, `kharif`."""
    found: list[str | None] = []
    for name, quarter in zip(names, quarters_of(names), strict=True):
        words = [word.casefold() for word in _words(without_units(name))]
        local = None if "days" in words else _LOCAL_SEASONS.search(" ".join(words))
        season = str(quarter) if quarter else local[0] if local else None
        qualifiers = [word for word in words if word in _PARTS_OF_A_SEASON]
        found.append(season and " ".join([*qualifiers, season]))
    if {"I", "II", "III", "IV"} <= set(names) and "V" not in names:  # quarters, or the first months
        return [name if name in _ROMAN else vague for name, vague in zip(names, found, strict=True)]
    return found


def years_after_its_row(name: str) -> int:
    """-1 for `OND_prev_year`, `OND_prev` and `OND_lag1`."""
    return next((years for years, words in _OTHER_YEARS.items() if words.search(name[:LONGEST_NAME].casefold())), 0)


def joins_distant_seasons(name: str) -> bool:
    """`DJF-SON` does not say which of the two comes first."""
    joined = _difference(_words(name))
    return joined is not None and joined.length > LONGEST_DIFFERENCE


def in_digits(names: Sequence[str]) -> list[str]:
    """Where Roman numerals run past the four quarters, `VI` becomes `m06` and `rain_III-V` becomes `rain_03-05`."""
    found = [(_NUMERAL.sub("*", name), _NUMERAL.findall(name)) for name in names]
    by_stem: dict[str, set[str]] = defaultdict(set)
    for stem, numerals in found:
        by_stem[stem].update(map(str.upper, numerals))

    def rewritten(name: str, numerals: set[str]) -> str:
        if len(numerals) < 2 or numerals <= {"I", "II", "III", "IV"} or numerals <= {"I", "V", "X"}:
            return name
        numbered = _NUMERAL.sub(lambda match: f"{_ROMAN[match[0].upper()]:02d}", name)
        return f"m{numbered}" if name.upper() in _ROMAN else numbered

    return [rewritten(name, by_stem[stem]) for name, (stem, _) in zip(names, found, strict=True)]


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


def _without_codes(names: list[str]) -> list[str]:
    """Beside `sst_NA`, the `SO` of `sst_SO` is an ocean."""
    codes = [[(name[: m.start()], m[0].casefold(), name[m.end() :]) for m in _CODE.finditer(name)] for name in names]
    # Over all the names with the same text around two capitals: by how many seasons outnumber other codes there.
    lead_of_seasons: Counter[tuple[str, str]] = Counter()
    for before, code, after in chain(*codes):
        lead_of_seasons[before, after] += 1 if code in _PAIRS else -1
    plain = list(names)
    for index, of_name in enumerate(codes):
        for before, code, after in reversed(of_name):  # the first of a name's is taken out
            if code in _PAIRS and lead_of_seasons[before, after] <= 0 and not _NO_WORD.fullmatch(code):
                plain[index] = f"{before} {after}"
    return plain


def _numbered_range(match: re.Match[str]) -> Season | None:
    first, last = int(match[1]), int(match[2])
    are_months = first != last and 0 < first < 13 and 0 < last < 13
    return _from_to(Season(first - 1, 1), Season(last - 1, 1)) if are_months else None


def _month_ranges(names: list[str]) -> list[Season | None]:
    """`rain_3-5` is a season if other columns are named in the same way, and all their numbers can be months."""
    by_stem: dict[str, dict[str, Season | None]] = defaultdict(dict)
    for name in names:
        matches = list(_RANGE.finditer(name))
        if matches and not _OTHER_RANGE.search(name):
            last = matches[-1]
            stem = name[: last.start()] + name[last.end() :]
            by_stem[stem][name] = _numbered_range(last)
    alike = [group for group in by_stem.values() if len(group) > 1 and all(group.values())]
    found = {name: season for group in alike for name, season in group.items()}
    return [found.get(name) for name in names]


def _named_seasons(words: list[str]) -> list[Season]:
    folded = [word.casefold() for word in words]
    found = [(word, season) for word in words for season in _seasons_in_word(word, folded)]
    # In `sst_SO_MAM` the two letters are a place.
    clear = [season for word, season in found if len(word) > 2 or _NO_WORD.fullmatch(word.casefold())]
    return clear or [season for _, season in found]


def _difference(words: list[str]) -> Season | None:
    """All the months that `MAM-DJF` or `May_minus_Jan` is made of, and those between, where both end in one year."""
    found = _named_seasons(words)
    is_subtracted = bool({"minus", "diff"} & {word.casefold() for word in words})
    if len(set(found)) < 2 or not (is_subtracted or any(season.length > 1 for season in found)):
        return None
    last = max(season.last for season in found)
    return Season(last, last - min(season.last - season.length for season in found))


def _plain_season(name: str) -> Season | None:
    """Where the name leaves no doubt."""
    if match := _CHINESE_MONTHS.search(name):
        return _from_to(Season(int(match[1] or match[2]) - 1, 1), Season(int(match[2]) - 1, 1))
    if month := month_named(name):
        return Season(month - 1, 1)
    words = _words(name)
    folded = [word.casefold() for word in words]
    if joined := _difference(words):
        return joined if joined.length <= LONGEST_DIFFERENCE else None
    if found := _named_seasons(words) or _numbered_seasons(name):
        return _from_to(found[0], found[-1])
    if quarter := quarters_of([name])[0]:
        if "austral" in folded:
            return opposite(quarter)
        return quarter if "boreal" in folded else None
    return WHOLE_YEAR if set(folded) & set(_ANNUAL) or name.upper() == "J-D" else None


def _numbered_seasons(name: str) -> list[Season]:
    """`3-5`, `month 3-5`, `m06` or `QTR2`."""
    for match in _RANGE.finditer(name):
        is_alone = match[0] == without_units(name)
        season = _numbered_range(match)
        if season and (is_alone or _BEFORE_MONTHS.search(name[: match.start()])):
            return [season]
    quarter = _NUMBERED_QUARTER.search(" ".join(_words(name)).casefold())
    if quarter and (number := quarter[2] or quarter[1]):
        return [Season(3 * int(number) - 1, 3)]
    return [Season(int(number) - 1, 1) for number in _NUMBERED_MONTH.findall(name)]


def _seasons_in_word(word: str, name: list[str]) -> list[Season]:
    folded = word.casefold()
    english = [month[:3] for month in MONTHS]
    if season := _initials(word):
        return [season]
    month = month_named(word)
    if month and (len(word) > 3 or folded in english):  # not the Portuguese `set` or `out`
        return [Season(month - 1, 1)]
    thirds = [folded[start : start + 3] for start in range(0, len(folded), 3)]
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
    for index, word in enumerate(words):
        before, after = "".join(words[:index]), "".join(words[index + 1 :])
        if word in _PAIRS:
            yield f"{before}*{after}", _PAIRS[word]
        elif word.isdecimal() and before == "m" and not after and 0 < int(word) < 13:
            yield "m*", Season(int(word) - 1, 1)
        elif word in ("1", "2", "3", "4") and words[index - 1] == "q":
            yield f"{before}*{after}", Season(3 * int(word) - 1, 3)
        elif word.isalpha():
            for start, part, end in _ends(word):
                month = month_named(part)
                season = Season(month - 1, 1) if month else _initials(part)
                if season:
                    yield f"{before}{start}*{end}{after}", season
                    break
