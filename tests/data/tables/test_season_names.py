import pytest

from sstcast.data.tables.season_names import seasons_of

NAMES = {
    "DJF": ["DJF", "djf", "Djf", "Dec-Feb", "DecJanFeb", "nao.DJF", "sstdjf", "boreal winter", "austral_summer"],
    "JJAS": ["Jun-Sep", "JJAS_rain", "JJASrain", "rainJJAS", "June to September", "JunSep", "m06-m09", "6-9月降水"],
    "JJA": ["JJARain", "rain_jun_jul_aug", "SSTJJA"],
    "MAM": ["nino34_MAM", "Nino3.4 mam", "nino34MAM"],
    "OND": ["rain (OND)", "OND (mm/day)", "oct–dec"],
    "June": ["June", "jun", "m06", "rain_m06", "month 6", "6月", "Junio", "JuneRain"],
    "JFMAMJJASOND": ["annual", "ANN", "annual_rain", "J-D"],
    "ON": ["nino_ON", "ON rain"],
    "JJ": ["jj"],
    "None": [
        *["AMO", "SOI", "NAO", "ONI", "AMM", "SAM", "PNA", "on", "so", "ma", "am", "nd", "SO", "SO index", "season"],
        *["monsoon", "second", "rain on land", "flow_out", "flow (m3/s)", "sun (MJ m-2)", "Madison", "total", "m2"],
        *["winter", "Marsabit", "Augusta", "decadal", "nino12", "pc10", "Amazon", "mm12"],
    ],
}


@pytest.mark.parametrize(("name", "season"), [(name, season) for season in NAMES for name in NAMES[season]])
def test_a_name_alone(name, season):
    assert str(seasons_of([name])[0]) == season


@pytest.mark.parametrize(
    ("names", "seasons"),
    [
        ("ma so nd", "MA SO ND"),
        ("sstmam sstson", "MAM SON"),
        ("tjan tjul", "January July"),
        ("Q1 Q4", "JFM OND"),
        ("6 7 8", "June July August"),
        ("MAM JJA mean", "MAM JJA JFMAMJJASOND"),
        ("1 2 3", "None None None"),
        ("SOI ONI AMO NAO SAM NAM", "None None None None None None"),
        ("SO nino_MAM", "None MAM"),
    ],
)
def test_names_beside_each_other(names, seasons):
    assert list(map(str, seasons_of(names.split()))) == seasons.split()
