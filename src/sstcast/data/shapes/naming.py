"""From a layer's features to zones, each with a name of its own."""

import re
from collections import Counter
from typing import Any

from sstcast.climate.geography import Zone
from sstcast.data.shapes.layer import Layer
from sstcast.errors import InputError

ZONES_KEY = "data.target.zones"
_KEY = "data.target.zone_name"
_LIKE_A_NAME = re.compile(
    r"(?i)name|^nom|nombre|nome|名|zon[ae]|^adm\d_[a-z]{2}$|^(region|province|district|county|basin|state)$"
)
_LIKE_A_CODE = re.compile(r"(?i)code|^(var|nl_)name|(^|_)id$|area|len")
_UNDECODED = "\N{REPLACEMENT CHARACTER}"

Fields = dict[str, list[str]]  # each field's text in each feature


def zones_of(layer: Layer, field: str | None) -> list[Zone]:
    """In the file's order. Features of one name are one zone, and one without a name is numbered."""
    keys = dict.fromkeys(key for of_feature in layer.fields for key in of_feature)
    fields = {key: [_text(of_feature.get(key)) for of_feature in layer.fields] for key in keys}
    field = _guessed(layer, fields) if field is None else _stated(layer, fields, field)
    names = fields[field] if field else [""] * len(layer.fields)
    if any(_UNDECODED in name for name in names):
        raise InputError(
            f"{layer.setting}: the names in {field} are not in the encoding of its .cpg or, without one, in UTF-8; "
            "write theirs, such as GBK or 1252, in a .cpg file beside the .shp"
        )
    features: dict[str, list[int]] = {}
    for number, name in enumerate(names):
        unnamed = f"{layer.path.stem} {number + 1}" if len(names) > 1 else layer.path.stem
        features.setdefault(name or unnamed, []).append(number)
    zones = [Zone(name, layer.area(numbers)) for name, numbers in features.items()]
    zones = [zone for zone in zones if zone.shape.area > 0]
    if not zones:
        raise InputError(f"{layer.setting}: it has lines that enclose nothing, and zones need polygons")
    return zones


def _text(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else " ".join(str(value).split())


def _stated(layer: Layer, fields: Fields, field: str) -> str:
    for key in sorted(fields, key=lambda key: key != field):
        if key.casefold() == field.casefold():
            return key
    raise InputError(f"{_KEY}={field}, but {layer.path.name} has {_listed(fields)}")


def _guessed(layer: Layer, fields: Fields) -> str | None:
    """The field that is called like a name and tells the most features apart, or else the only one that could."""
    count = len(layer.fields)
    distinct = {key: len(set(texts) - {""}) for key, texts in fields.items()}
    telling = [key for key in fields if distinct[key] and len(set(fields[key])) >= min(2, count)]
    of_words = [key for key in telling if any(isinstance(each.get(key), str) for each in layer.fields)]
    named = [key for key in fields if distinct[key] and _LIKE_A_NAME.search(key) and not _LIKE_A_CODE.search(key)]
    if likely := [key for key in named if key in of_words] or [key for key in named if key in telling]:
        best = max(likely, key=lambda key: (distinct[key], key.lower() == "name"))
        if any(distinct[key] > distinct[best] for key in of_words) and all(fields[best]):
            name, times = Counter(fields[best]).most_common(1)[0]
            raise InputError(
                f"{layer.setting}: {times} features have {best}={name!r}; set {_KEY}={best} to make them one zone, "
                f"or choose another of its {_listed(fields)}"
            )
        return best
    if count == 1 or not telling:
        return next(iter(named), None)
    if len(candidates := of_words or telling) == 1:
        return candidates[0]
    raise InputError(f"{layer.setting}: set {_KEY} to the one that names the zones, of its {_listed(fields)}")


def _listed(fields: Fields) -> str:
    shown = [f"{key} ({texts[0][:24]})" for key, texts in list(fields.items())[:16]]
    return f"fields {', '.join(shown)}{'…' if len(fields) > len(shown) else ''}" if fields else "no fields"
