"""Maps, drawn offline. `draw_field` is the one way to draw one."""

from sstcast.climate.regions import unbroken
from sstcast.plots.maps.ambient import drawn_on
from sstcast.plots.maps.field import cropped, diverging, draw_field
from sstcast.plots.maps.places import panel_height, positions
from sstcast.plots.maps.skill import score_maps, significance_map, skill_colours, skill_maps

__all__ = [
    "cropped",
    "diverging",
    "draw_field",
    "drawn_on",
    "panel_height",
    "positions",
    "score_maps",
    "significance_map",
    "skill_colours",
    "skill_maps",
    "unbroken",
]
