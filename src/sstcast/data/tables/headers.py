"""What the words of a header mean."""

import re
import unicodedata
from collections import Counter
from functools import lru_cache

_WORDS = {
    "year": "year years yr yyyy yy ano anio annee an jahr tahun wateryear 年 年份 年度",
    "month": "month months mon mo mth mes mois monat bulan 月 月份",
    "day": "day dd dy dia jour tag doy dayofyear julianday jday 日",
    "pentad": "pentad pentade pentada pen 候",
    "dekad": "dekad dekade dek decad decade decada 旬",
    "hour": "hour hr hh hora horautc heure 时 小时",
    "season": "season seas 季节",
    "date": "date dates time t0 datetime timestamp period yyyymm yyyymmdd yearmonth yearmon ym validtime obsdate "
    "obsdatetime messdatum fecha datum zeit 日期 时间 年月 年月日",
    "station": "station stations stationid stationidc stationno stationnumber stationcode stn stnid sta staid site "
    "siteid id code wmo wmoid climateid egghid recordedfrom bureauofmeteorologystationnumber "
    "stationsid estacion estacao 站号 区站号 台站号 站点 台站 站点编号",
    "gauge": "gauge",  # a station, or what it measured
    "element": "element elem elementid elementcode datatype describedby egelabbreviation variable parameter 要素",
    "name": "name staname stationname sitename stationsname city location 站名 站点名称 台站名称 名称",
    "lat": "lat lats latitude latitud breite geobreite cpty geogr2 纬度",
    "lon": "lon lons long lng longitude longitud lange geolaenge cptx geogr1 经度",
    "elevation": "elev elv elevation alt alti altitude cptelev 海拔 海拔高度 高程 观测场海拔高度",
    "units": "unit units 单位",
    "notes": "note notes comment comments remark remarks flag flags source status quality qc 备注",
    "summary": "total totals sum mean average avg normal normals median min max std sd stdev count climatology "
    "annual ann subtotal grandtotal 合计 总计 平均 平均值 全年",
}
ROLES = {word: role for role, words in _WORDS.items() for word in words.split()}
TIME_ROLES = ("date", "year", "month", "season", "day", "pentad", "dekad", "hour")

# English, Spanish, Portuguese, French, German and Chinese, without accents.
_MONTHS = (
    "january enero janeiro janvier januar janv 一",
    "february febrero fevereiro fevrier februar fevr 二",
    "march marzo marco mars marz mrz 三",
    "april abril avril 四",
    "may mayo maio mai 五",
    "june junio junho juin juni 六",
    "july julio julho juillet juli juil 七",
    "august agosto aout 八",
    "september septiembre setembro septembre sept 九",
    "october octubre outubro octobre oktober 十",
    "november noviembre novembro novembre 十一",
    "december diciembre dezembro decembre dezember 十二",
)


def _month_numbers() -> dict[str, int]:
    numbers = {}
    for number, names in enumerate(_MONTHS, 1):
        for name in names.split():
            forms = [name, name[:3]] if name.isascii() else [f"{name}月", f"{number}月", f"{number:02d}月"]
            numbers.update(dict.fromkeys(forms, number))
    del numbers["jui"]  # juin or juillet
    return numbers


MONTH_NAMES = _month_numbers()
MONTH_ABBREVIATIONS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_INITIALS = "jfmamjjasond" * 2
_UNITS = re.compile(r"\s*[(\[]([^()\[\]]*)[)\]]$")


@lru_cache(maxsize=4096)
def folded(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))


def role_of(name: str) -> str | None:
    return ROLES.get(folded(without_units(name)))


def month_named(text: str) -> int:
    """From 1 to 12, or 0 if `text` is no month's name."""
    return MONTH_NAMES.get(folded(text), 0)


def month_numbered(text: str) -> int:
    number = re.fullmatch(r"[mM]?(0?[1-9]|1[0-2])(?:[.,]0+)?", text)
    return int(number[1]) if number else month_named(text)


def season_named(text: str) -> tuple[int, int] | None:
    """The first month, from 0, and the length of a season such as DJF or Jun-Sep."""
    ends = [month_named(end) for end in text.split("-")]
    if len(ends) == 2 and all(ends):
        return ends[0] - 1, (ends[1] - ends[0]) % 12 + 1
    first = _INITIALS.find(text.casefold()) if 3 <= len(text) <= 12 else -1
    return (first, len(text)) if first >= 0 else None


def without_units(name: str) -> str:
    return _UNITS.sub("", name[:200])


def units_in(name: str) -> str:
    match = _UNITS.search(name[-200:])
    return match[1].strip() if match else ""


def value_names(header: list[str]) -> list[str]:
    """A name for each column of values. A repeated one takes that of the column it follows: `NINO3 ANOM`."""
    header = [re.sub(r" missing value.*", "", " ".join(name.split()), flags=re.IGNORECASE) for name in header]
    uses = Counter(header)
    names = []
    last_single = ""
    for number, name in enumerate(header, 1):
        if name and uses[name] == 1:
            last_single = name
        elif name:
            name = f"{last_single} {name}".strip()
        names.append(name or str(number))
    return distinct(names)


def distinct(names: list[str], joint: str = " ") -> list[str]:
    """Names that repeat get a number."""
    uses = Counter(names)
    taken = set(names)
    result = []
    numbers: Counter[str] = Counter()
    for name in names:
        unique = name
        while uses[name] > 1 and unique in taken:
            numbers[name] += 1
            unique = f"{name}{joint}{numbers[name]}"
        taken.add(unique)
        result.append(unique)
    return result
