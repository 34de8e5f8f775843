"""What a file says about its monthly values being running means."""

import re
from collections.abc import Iterable
from typing import NamedTuple


class RunningMean(NamedTuple):
    length: int  # months
    centred: bool | None  # None where the file does not say; False is trailing

    @property
    def months_ahead(self) -> int:
        """From a value's date to its last month."""
        return self.length // 2 if self.centred else 0

    @property
    def span(self) -> int:
        """A centred mean of an even length may reach either way, so both are counted."""
        return 2 * self.months_ahead + 1 if self.centred else self.length


# Indices that are running means by definition. Only a name or a title counts, not a mention in a sentence.
_PROVIDER = r"\W*(?:(?:cpc|noaa|psl|enso|nino34)\W+)*"
_ONI = re.compile(rf"{_PROVIDER}(?:(?-i:R?ONI|r?oni)(?![a-z])|(?:relative )?oceanic ni.{{1,2}}o index)", re.I)
_MEI = re.compile(rf"{_PROVIDER}(?:mei\W?v2|multivariate enso index)", re.I)
_INDICES = {_ONI: RunningMean(3, centred=True), _MEI: RunningMean(2, centred=False)}
_LENGTHS = {"two": 2, "three": 3, "five": 5, "six": 6, "seven": 7, "twelve": 12}
_LENGTH = rf"\b(\d{{1,3}}|{'|'.join(_LENGTHS)})[- ]?(?:months?|mon?|mth)\b"
_RUNNING = r"running|moving|rolling|sliding|smooth(?:ed|ing|er)"
_PHRASE = re.compile(rf"{_LENGTH}[a-z ,-]{{0,15}}?(?:{_RUNNING})|\b(?:{_RUNNING})[a-z ,:(-]{{0,20}}?{_LENGTH}", re.I)


def running_mean_in(texts: Iterable[str]) -> RunningMean | None:
    """`texts` are names, titles and remarks."""
    found = None
    for text in texts:
        text = text[:1000].replace("_", " ")
        for name, known in _INDICES.items():
            if name.match(text):
                return known
        if found is None and (match := _PHRASE.search(text)):
            length = (match[1] or match[2]).lower()
            says_centred = re.search(r"\bcent(?:e?red)\b(?! \d+.year)", text, re.I)
            says_trailing = re.search(r"\b(?:trailing|backward)\b", text, re.I)
            centred = None if bool(says_centred) == bool(says_trailing) else bool(says_centred)
            found = RunningMean(_LENGTHS.get(length) or int(length), centred)
    return found if found and found.length > 1 else None
