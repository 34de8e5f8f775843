import pytest

from sstcast.data.tables.season_names import seasons_of

NAMES = {
    "DJF": ["DJF", "djf", "Djf", "Dec-Feb", "DecJanFeb", "nao.DJF", "sstdjf", "boreal winter", "austral_summer"],
    "JJAS": ["Jun-Sep", "JJAS_rain", "JJASrain", "rainJJAS", "June to September", "JunSep", "m06-m09", "6-9月降水"],
    "JJA": ["JJARain", "rain_jun_jul_aug", "SSTJJA"],
    "MAM": ["nino34_MAM", "Nino3.4 mam", "nino34MAM", "3-5", "3 5", "m03-05", "rain months 3 to 5", "sst_SO_MAM"],
    "DJFMAM": ["nino_MAM-DJF", "DJF-MAM"],
    "MAMJJA": ["JJA_minus_MAM", "Aug_minus_Mar"],
    "JAS": ["quarter3", "nino_QTR3", "3rd quarter"],
    "OND": ["rain (OND)", "OND (mm/day)", "oct–dec"],
    "June": ["June", "jun", "m06", "rain_m06", "month 6", "6月", "Junio", "JuneRain"],
    "JFMAMJJASOND": ["annual", "ANN", "annual_rain", "J-D"],
    "ON": ["nino_ON", "ON rain"],
    "JJ": ["jj"],
    "None": [
        *["AMO", "SOI", "NAO", "ONI", "AMM", "SAM", "PNA", "on", "so", "ma", "am", "nd", "SO", "SO index", "season"],
        *["monsoon", "second", "rain on land", "flow_out", "flow (m3/s)", "sun (MJ m-2)", "Madison", "total", "m2"],
        *["winter", "Marsabit", "Augusta", "decadal", "nino12", "pc10", "Amazon", "mm12", "nino1-2", "X", "DJF-SON"],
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
        ("12-2 3-5 9-11", "DJF MAM SON"),
        ("rain_3-5 rain_6-8", "MAM JJA"),
        ("nino34_3_5 nino34_6_8", "MAM JJA"),
        ("nino1-2 nino3-4 lag1-3 lag4-6 soil_0-5 soil_5-10 cell_1_1 cell_1_2", " ".join(["None"] * 8)),
        ("VI VII XII", "June July December"),
        ("III-V VI-VIII", "MAM JJA"),
        ("u v x zone_II zone_VI", "None None None None None"),
        ("sst_SO sst_NA", "None None"),
        ("sst_SO sst_AS sst_NA sst_IO", "None None None None"),
        ("sst_JA sst_SO sst_YR", "JA SO None"),
        ("1 2 3", "None None None"),
        ("SOI ONI AMO NAO SAM NAM", "None None None None None None"),
        ("SO nino_MAM", "None MAM"),
    ],
)
def test_names_beside_each_other(names, seasons):
    assert list(map(str, seasons_of(names.split()))) == seasons.split()
