"""Small shapefiles and GeoJSON files."""

import json

import shapefile
from shapely.geometry import mapping


def write_geojson(path, shapes, fields=None):
    """Of shapes by name, or of a list of shapes with the `fields` of each."""
    if fields is None:
        shapes, fields = shapes.values(), [{"name": name} for name in shapes]
    features = [
        {"type": "Feature", "properties": properties, "geometry": mapping(shape)}
        for shape, properties in zip(shapes, fields, strict=True)
    ]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}, ensure_ascii=False), "utf-8")
    return path


def write_shapefile(path, shapes, encoding="utf-8", **beside):
    """`beside` has the text of the .cpg or the .prj."""
    with shapefile.Writer(str(path), encoding=encoding) as writer:
        writer.field("NAME")
        for name, shape in shapes.items():
            writer.shape(mapping(shape))
            writer.record(name)
    path.with_suffix(".cpg").unlink(missing_ok=True)
    for ending, text in beside.items():
        path.with_suffix(f".{ending}").write_text(text)
    return path
