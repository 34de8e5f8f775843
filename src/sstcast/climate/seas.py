"""The seas that an explanation can name."""

import numpy as np

from sstcast.climate.regions import Box

# They may overlap. Where two explain about as much, the earlier is named.
SEAS = {
    "central and eastern equatorial Pacific": Box(-6, 6, 180, 280),
    "central equatorial Pacific": Box(-6, 6, 160, 210),
    "eastern equatorial Pacific": Box(-10, 6, 230, 282),
    "western equatorial Pacific": Box(-10, 10, 130, 160),
    "tropical Indian Ocean": Box(-20, 20, 40, 100),
    "western tropical Indian Ocean": Box(-10, 10, 40, 70),
    "eastern tropical Indian Ocean": Box(-12, 4, 88, 110),
    "tropical North Atlantic": Box(6, 24, 300, 345),
    "equatorial Atlantic": Box(-5, 5, 315, 12),
    "tropical South Atlantic": Box(-24, -6, 320, 15),
    "Caribbean Sea": Box(10, 22, 276, 299),
    "Gulf of Mexico": Box(19, 30, 262, 275),
    "Arabian Sea": Box(10, 26, 52, 77),
    "Bay of Bengal": Box(8, 23, 80, 98),
    "South China Sea": Box(5, 23, 105, 120),
    "sea around Indonesia": Box(-12, 4, 111, 135),
    "Philippine Sea": Box(11, 24, 121, 150),
    "subtropical North Pacific": Box(10, 24, 151, 255),
    "western North Pacific": Box(25, 50, 120, 164),
    "central North Pacific": Box(25, 50, 165, 214),
    "eastern North Pacific": Box(25, 60, 215, 250),
    "far North Pacific": Box(51, 66, 140, 214),
    "western South Pacific": Box(-50, -11, 145, 199),
    "central South Pacific": Box(-50, -11, 200, 244),
    "eastern South Pacific": Box(-50, -11, 245, 290),
    "western South Indian Ocean": Box(-50, -21, 21, 74),
    "eastern South Indian Ocean": Box(-50, -21, 75, 144),
    "mid-latitude North Atlantic": Box(25, 45, 280, 354),
    "subpolar North Atlantic": Box(46, 66, 295, 10),
    "South Atlantic": Box(-50, -25, 295, 20),
    "Mediterranean": Box(30, 45, 0, 36),
    "Southern Ocean": Box(-75, -51, 0, 360),
    "Arctic Ocean": Box(67, 90, 0, 360),
}
LEAST_SPAN = 0.4  # of a sea's height and of its width, that cells must reach across to bear its name


def seas_among(lat: np.ndarray, lon: np.ndarray) -> dict[str, np.ndarray]:
    """The cells of each sea that these cover enough of.

    Examples
    --------
    >>> lat, lon = np.meshgrid([-4.0, 0, 4], [330.0, 340, 350, 0])
    >>> list(seas_among(lat.ravel(), lon.ravel()))
    ['equatorial Atlantic']
    """
    row_height, column_width = (np.diff(np.unique(axis)).min(initial=30) for axis in (lat, lon))
    found = {}
    for name, box in SEAS.items():
        if len(cells := np.flatnonzero(box.holds(lat, lon))):
            height = np.ptp(lat[cells]) + row_height
            width = np.ptp((lon[cells] - box.west) % 360) + column_width
            if height >= LEAST_SPAN * (box.north - box.south) and width >= LEAST_SPAN * box.width:
                found[name] = cells
    return found
