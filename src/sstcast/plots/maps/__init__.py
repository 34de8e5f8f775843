"""Maps, drawn offline. `draw_field` is the one way to draw one."""

from sstcast.plots.maps.field import cropped, diverging, draw_field, panel_height
from sstcast.plots.maps.places import positions, unbroken
from sstcast.plots.maps.skill import significance_map, skill_maps

__all__ = [
    "cropped",
    "diverging",
    "draw_field",
    "panel_height",
    "positions",
    "significance_map",
    "skill_maps",
    "unbroken",
]
