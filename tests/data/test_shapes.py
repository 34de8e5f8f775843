import json
import shutil

import numpy as np
import pytest
import shapely
from shapely import box
from shapely.geometry import mapping

from sstcast.data.shapes import formats, read_layer, zones_of
from sstcast.errors import InputError
from tests.shapes import write_geojson, write_shapefile

RING = box(30, -5, 34, -1).difference(box(31, -4, 33, -2))
SQUARES = [box(number, 0, number + 1, 1) for number in range(3)]
MERCATOR = (
    'PROJCS["WGS_1984_Web_Mercator_Auxiliary_Sphere",GEOGCS["GCS_WGS_1984",DATUM["D_WGS_1984",SPHEROID["WGS_1984",'
    '6378137.0,298.257223563]],PRIMEM["Greenwich",0.0],UNIT["Degree",0.0174532925199433]],PROJECTION['
    '"Mercator_Auxiliary_Sphere"],PARAMETER["False_Easting",0.0],PARAMETER["False_Northing",0.0],PARAMETER['
    '"Central_Meridian",0.0],PARAMETER["Standard_Parallel_1",0.0],PARAMETER["Auxiliary_Sphere_Type",0.0],'
    'UNIT["Meter",1.0]]'
)


def zones(path, field=None):
    return {zone.name: zone for zone in zones_of(read_layer(path, "map.borders"), field)}


@pytest.mark.parametrize(
    "document",
    [
        mapping(RING),
        mapping(shapely.force_3d(RING)),
        mapping(RING.boundary),
        {"type": "Feature", "properties": None, "geometry": mapping(shapely.MultiPolygon([RING]))},
        mapping(shapely.GeometryCollection([shapely.Point(0, 0), RING])),
    ],
)
def test_every_kind_of_geojson_keeps_its_hole(tmp_path, document):
    (tmp_path / "ring.json").write_text(json.dumps(document), "utf-8-sig")
    ring = zones(tmp_path / "ring.json")["ring"]
    assert ring.shape.equals(RING)
    assert shapely.contains_xy(RING, *ring.point[::-1])
    assert read_layer(tmp_path / "ring.json", "").lines().length == 24


@pytest.mark.parametrize(
    ("name", "encoding", "cpg"), [("华北", "gbk", "936"), ("华北", "utf-8", "UTF-8\r\n"), ("Ségou", "latin-1", "88591")]
)
def test_a_shapefile_is_read_in_its_encoding_zipped_or_not(tmp_path, name, encoding, cpg):
    (folder := tmp_path / "files" / "inner").mkdir(parents=True)
    path = write_shapefile(folder / "a.b.shp", {name: RING}, encoding, cpg=cpg)
    for each in (path, folder, shutil.make_archive(tmp_path / "packed", "zip", folder.parent)):
        assert zones(each)[name].shape.equals(RING)


def test_names_in_an_unstated_encoding_are_refused_but_the_outlines_serve(tmp_path):
    path = write_shapefile(tmp_path / "old.shp", {"Ségou": RING}, "latin-1")
    assert read_layer(path, "").area().equals(RING)
    with pytest.raises(InputError, match=r"in a \.cpg file"):
        zones(path)


def test_a_projection_is_undone_or_missed(tmp_path):
    def projected(lon, lat):
        return 6378137 * np.deg2rad(lon), 6378137 * np.log(np.tan(np.pi / 4 + np.deg2rad(lat) / 2))

    shapes = {"a": shapely.transform(box(20, 50, 25, 55), projected, interleaved=False)}
    found = zones(write_shapefile(tmp_path / "with.shp", shapes, prj=MERCATOR))
    assert found["a"].shape.bounds == pytest.approx((20, 50, 25, 55))
    with pytest.raises(InputError, match=r"not longitudes and latitudes; put its \.prj"):
        zones(write_shapefile(tmp_path / "without.shp", shapes))


@pytest.mark.parametrize(
    "shape", [box(178, -18, -176, -16), shapely.MultiPolygon([box(178, -18, 180, -16), box(-180, -18, -176, -16)])]
)
def test_a_zone_across_180_is_in_one_piece(tmp_path, shape):
    zone = zones(write_geojson(tmp_path / "z.json", {"Fiji": shape}))["Fiji"]
    assert (zone.shape.area, zone.point) == (12, (-17, 181))


def test_an_outline_that_crosses_itself_is_mended(tmp_path):
    bow = shapely.Polygon([(0, 0), (2, 2), (2, 0), (0, 2)])
    assert zones(write_geojson(tmp_path / "z.json", {"bow": bow}))["bow"].shape.area == 2


@pytest.mark.parametrize(
    ("columns", "field", "names"),
    [
        ({"GID_1": "xyz", "NAME_0": "KKK", "NAME_1": "abc"}, None, ["a", "b", "c"]),
        ({"ADM1_PCODE": "xyz", "ADM1_EN": "abc"}, None, ["a", "b", "c"]),
        ({"wilaya": "abc", "area": [1.5, 2.5, 3.5]}, None, ["a", "b", "c"]),
        ({"zone": [1.0, 2.0, 2.0]}, None, ["1", "2"]),
        ({"name": ["a", None, "a"]}, None, ["a", "z 2"]),
        ({"name": "abc", "Basin": "NNS"}, "basin", ["N", "S"]),
        ({"name": "aaa"}, None, ["a"]),
        ({}, None, ["z 1", "z 2", "z 3"]),
    ],
)
def test_names(tmp_path, columns, field, names):
    fields = [{key: values[number] for key, values in columns.items()} for number in range(3)]
    found = zones(write_geojson(tmp_path / "z.json", SQUARES, fields), field)
    assert list(found) == names
    assert sum(zone.shape.area for zone in found.values()) == 3


@pytest.mark.parametrize(
    ("columns", "field", "message"),
    [
        ({"name": "aab", "fips": "xyz"}, None, "2 features have name='a'"),
        ({"one": "abc", "other": "xyz"}, None, r"zone_name to the one .* one \(a\), other \(x\)"),
        ({"name": "abc"}, "nom", r"zone_name=nom, but z.json has fields name \(a\)"),
    ],
)
def test_doubtful_names_are_refused(tmp_path, columns, field, message):
    fields = [{key: values[number] for key, values in columns.items()} for number in range(3)]
    with pytest.raises(InputError, match=message):
        zones(write_geojson(tmp_path / "z.json", SQUARES, fields), field)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.kml", b"<kml/>", "not JSON"),
        ("a.json", b"[1, 2]", "not GeoJSON"),
        ("a.json", b'{"type": "Topology", "arcs": []}', "not GeoJSON"),
        ("a.json", b'{"type": "Point", "coordinates": [1, 2]}', "only points"),
        ("a.json", b'{"type": "FeatureCollection", "features": []}', "only points or nothing"),
        ("a.json", b'{"type": "Polygon", "coordinates": [[1, 2]]}', "cannot be read"),
        ("a.json", b'{"type": "LineString", "coordinates": [[1, 2], [3, 4]]}', "enclose nothing"),
        ("a.zip", b"PK\x03\x04", "cannot be unzipped"),
        ("a.shp", b"\0\0\x27\x0a", "damaged"),
        ("a.json", b" " * 2000, "the limit is"),
    ],
)
def test_what_is_no_layer_is_refused(tmp_path, monkeypatch, name, content, message):
    monkeypatch.setattr(formats, "MOST_BYTES_OF_SHAPES", 1000)
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"^map.borders=.*{message}"):
        zones(tmp_path / name)
