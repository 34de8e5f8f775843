import numpy as np
import pytest

from sstcast.climate.regions import Box, neighbours

LON = np.arange(0, 360, 30)


@pytest.mark.parametrize(
    ("west", "east", "inside"),
    [
        (30, 90, [30, 60, 90]),
        (-30, 30, [0, 30, 330]),
        (330, 30, [0, 30, 330]),
        (150, -150, [150, 180, 210]),
        (-170, -120, [210, 240]),
        (0, 360, LON),
        (-180, 180, LON),
    ],
)
def test_a_box_runs_eastward_from_its_western_edge(west, east, inside):
    assert LON[Box(-90, 90, west, east).holds_lon(LON)].tolist() == list(inside)


@pytest.mark.parametrize(
    ("meridians", "of_first"),
    [([0, 90, 180, 270], [1, 3, 4]), ([0, 10, 20, 30], [1, 4]), ([0, 10, 340, 350], [1, 3, 4])],
)
def test_cells_touch_across_the_seam_only_where_the_grid_does(meridians, of_first):
    lat, lon = (axis.ravel() for axis in np.meshgrid([0, 10], meridians, indexing="ij"))
    links = neighbours(lat, lon).toarray()
    assert np.flatnonzero(links[0]).tolist() == of_first
    assert links[1, 2] == (meridians[2] != 340)
