"""A user's shapefile or GeoJSON, as outlines or as named zones."""

from sstcast.data.shapes.layer import Layer, read_layer
from sstcast.data.shapes.naming import ZONES_KEY, zones_of

__all__ = ["ZONES_KEY", "Layer", "read_layer", "zones_of"]
