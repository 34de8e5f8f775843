from itertools import combinations

import numpy as np
import pytest
import shapely
import xarray as xr
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from shapely import box

from sstcast.climate.geography import Geography, Zone
from sstcast.errors import InputError
from sstcast.plots.maps import draw_field, drawn_on, positions, skill_colours
from sstcast.reports.geography import geography_from
from sstcast.settings.commands import Map
from tests.shapes import write_geojson

pytestmark = pytest.mark.filterwarnings("error")
RED, BLUE = [255, 0, 0], [0, 0, 255]


class Drawn:
    """A map five inches wide, with 0 in red and 1 in blue."""

    def __init__(self, field, geography=None, colours=("red", "blue")):
        canvas = FigureCanvasAgg(Figure((5.5, 5), dpi=120))
        self.axes = canvas.figure.subplots()
        draw_field(self.axes, field, simulated=False, geography=geography, cmap=ListedColormap(colours), vmin=0, vmax=1)
        canvas.draw()
        self.pixels = np.asarray(canvas.buffer_rgba())[::-1, :, :3].astype(int)
        self.lines = {collection.get_gid() for collection in self.axes.collections}
        self.names = [text for text in self.axes.texts if text.get_visible() and text.get_text().startswith("A ")]

    def around(self, x, y, reach=0):
        column, row = self.axes.transData.transform((float(x), float(y))).astype(int)
        return self.pixels[row - reach : row + reach + 1, column - reach : column + reach + 1].reshape(-1, 3)

    def at(self, x, y):
        return self.around(x, y)[0].tolist()


def grid(lat, lon):
    return xr.DataArray(np.zeros((len(lat), len(lon))), {"lat": lat, "lon": np.sort(np.mod(lon, 360))})


def stations(count, lat=None, lon=None):
    places = {} if lat is None else {"lat": ("station", lat), "lon": ("station", np.mod(lon, 360))}
    names = [f"A station with a very long name {number}" for number in range(count)]
    return xr.DataArray(np.arange(count) % 2, {"station": names, **places}, "station")


@pytest.mark.parametrize(("fill", "brightness"), [("#003c30", 40), ("white", 255)])
def test_a_border_a_coast_and_a_lake_show_on_any_fill(fill, brightness):
    drawn = Drawn(grid(np.arange(-6, 1.0), np.arange(31, 42.0)), colours=[fill])
    for place in ((36, -2.12), (39.7, -4.05), (31.85, -1.3)):  # Kenya and Tanzania; Mombasa; Lake Victoria
        assert abs(drawn.around(*place, reach=5).mean(axis=1) - brightness).max() > 90
    assert abs(drawn.around(34, -5, reach=5).mean(axis=1) - brightness).max() < 10


@pytest.mark.parametrize(
    "field",
    [
        stations(1, [47.9], [106.9]),
        stations(3, [-17, -18, -14], [177, -178, -171]),
        stations(4, [5, np.nan, 12, 9], [-4, np.nan, 3, np.nan]),
        stations(36),
        grid([-30.0], [-2.0, 0, 2]).copy(data=[[0, 1, 1]]),
    ],
)
def test_each_place_has_its_colour_at_its_position(field):
    drawn = Drawn(field)
    assert np.ptp(drawn.axes.get_xlim()) < 20
    for x, y, value in zip(*(array.values.ravel() for array in (*positions(field), field)), strict=True):
        assert (drawn.around(x, y, reach=4) == (BLUE if value else RED)).all(axis=1).mean() > 0.25
    if "station" in field.dims:
        assert sorted(text.get_text().split()[-1] for text in drawn.names) == sorted(map(str, range(len(field))))


def test_names_overlap_nothing_and_stay_on_the_map():
    random = np.random.default_rng(0)
    field = stations(36, random.uniform(25, 40, 36), random.uniform(95, 120, 36))
    drawn = Drawn(field)
    boxes = [text.get_window_extent() for text in drawn.names]
    markers = drawn.axes.transData.transform(np.column_stack(positions(field)))
    assert 12 < len(boxes) < 36
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))
    assert all(
        drawn.axes.bbox.count_contains(each.corners()) == 4 and not each.count_contains(markers) for each in boxes
    )


def test_a_users_outline_replaces_the_borders_and_clips_the_target_alone(tmp_path):
    path = write_geojson(tmp_path / "ring.json", {"ring": box(-3, 20, 3, 26).difference(box(-1.5, 21.5, 1.5, 24.5))})
    target, predictor = grid(np.arange(18, 29.0), np.arange(-5, 6.0)), grid(np.arange(18, 29.0), np.arange(-6, 7.0))
    outline = geography_from(Map(path, clip=True))
    with drawn_on(Geography(outline.borders, outline.clip, grids=((target.lat.values, target.lon.values),))):
        clipped, whole = Drawn(target), Drawn(predictor)
    assert clipped.at(-2.2, 23) == clipped.at(2.2, 23) == whole.at(0, 23) == RED != clipped.at(0, 23)
    assert clipped.lines == whole.lines == {None, "borders"}
    assert outline.holds(target).sum() == 7 * 7 - 3 * 3
    assert outline.holds(stations(4, [23, 23, 23, np.nan], [-2, 0, 3.02, 0])).values.tolist() == [1, 0, 1, 1]
    assert Drawn(target).lines == {None, "built-in borders"}
    assert Drawn(target, geography_from(Map("none"))).lines == {None}


def test_a_clip_needs_an_area(tmp_path):
    with pytest.raises(InputError, match=r"map\.clip=true needs the outline"):
        Map.from_config({"clip": True}, "map.")
    with pytest.raises(InputError, match="enclose nothing"):
        geography_from(Map(write_geojson(tmp_path / "a.json", {"a": shapely.LineString([(0, 0), (1, 1)])}), clip=True))


def test_zones_are_filled_and_one_may_lie_in_another():
    inner = box(-2, -32, 0, -30)
    field = stations(2)
    zones = (Zone(field.station.item(0), inner), Zone(field.station.item(1), box(-4, -34, 6, -28).difference(inner)))
    lat, lon = np.transpose([zone.point for zone in zones])
    drawn = Drawn(stations(2, lat, lon), Geography(zones=zones))
    assert (drawn.at(-1, -31.7), drawn.at(-3, -33), drawn.at(5, -29)) == (RED, BLUE, BLUE)


@pytest.mark.parametrize(("score", "of_climatology"), [("msss", 0), ("rpss", 0), ("roc_below", 0.5), ("spearman", 0)])
def test_climatologys_score_is_white(score, of_climatology):
    colours = skill_colours(score)
    worse, same, better = colours["cmap"](colours["norm"](of_climatology + np.array([-0.3, 0, 0.3])))[:, :3]
    assert same.tolist() == [1, 1, 1]
    assert np.ptp(worse) == 0 < np.ptp(better)
