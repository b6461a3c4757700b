"""COLLADA's syntax, primitives and sources."""

import re

import numpy as np
import pytest
from collada_writer import (
    INSTANCE,
    SQUARE,
    VERTEX,
    format_document,
    format_geometry,
    format_input,
    format_material,
    format_numbers,
    format_quad,
    format_source,
    load_document,
)
from numpy.testing import assert_allclose, assert_array_equal

import bary

QUAD_FACES = [[0, 1, 2], [0, 2, 3]]


def load_geometry(*arguments, **options):
    return load_document(format_document(format_geometry(*arguments, **options)))


def compute_signed_areas(mesh):
    a, b, c = mesh.positions[mesh.faces].transpose(1, 0, 2)
    return np.cross(b - a, c - a)[:, 2] / 2


def add_prefixes(text):
    return re.sub(r"<(/?)(?=\w)", r"<\1c:", text).replace("xmlns=", "xmlns:c=")


SPELLINGS = {
    "padded text": lambda text: re.sub(r">([^<\n]+)<", ">\r\n\t \\1 \n<", text),
    "padded attributes": lambda text: re.sub(r'(count|offset|url|id)="(.*?)"', r'\1=" \2 "', text),
    "references": lambda text: text.replace("0 1 2 3", "0&#10;1&#xD; <!-- c -->2 <![CDATA[3]]>"),
    "decimal commas": lambda text: text.replace(".0 ", ",0 "),
    "prefixes": add_prefixes,
    "leading blank line": lambda text: "\n  " + text,
    "byte-order mark": lambda text: "\ufeff" + text,
    "trailing NUL": lambda text: text + "\0",
    "UTF-16": lambda text: text.replace("utf-8", "utf-16").encode("utf-16"),
    "Latin-1": lambda text: text.replace("utf-8", "windows-1252").encode("latin-1"),
    "escaped URL": lambda text: text.replace('id="shape"', 'id="a b"').replace("#shape", "#a%20b"),
    "URL without #": lambda text: text.replace("#", ""),
    "no counts": lambda text: re.sub(r' count="\d+"', "", text),
    "no parameters": lambda text: text.replace('<param name="C"/>', ""),
    "no scene": lambda text: re.sub("<scene>.*</scene>", "", text),
}


@pytest.mark.parametrize("variant", SPELLINGS)
def test_xml_syntax_does_not_change_mesh(variant):
    text = format_document(
        nodes=f'<node name="carré"><translate>0 0 2</translate>{INSTANCE}</node>',
        asset="<up_axis>Z_UP</up_axis>",
    )
    mesh = load_document(SPELLINGS[variant](text), name="upload")
    assert_array_equal(mesh.positions, np.add(SQUARE, (0, 0, 2)))
    assert (mesh.faces.tolist(), mesh.part_names, mesh.up) == (QUAD_FACES, ["carré"], "z")


@pytest.mark.parametrize(
    ("written", "expected"),
    [("R&D", "R&D"), ("&&amp;&#65;&", "&&A&"), ("a&nbsp;b", "a&nbsp;b"), ("a\1b", "a?b")],
)
def test_unescaped_name_is_read(written, expected):
    asset = "<up_axis><![CDATA[Y_UP]]></up_axis><title><![CDATA[&]]></title>"
    text = format_document(asset=asset).replace("<node>", f'<node name="{written}">')
    assert load_document(text).part_names == [expected]


def test_control_character_does_not_separate_numbers():
    with pytest.raises(bary.FormatError, match="expected an index"):
        load_document(format_document().replace("<p>0 1", "<p>0\1" + "1"))


def test_positions_keep_double_precision():
    positions = np.add(0.1 * SQUARE, (500000.1, 5400000.1, 0))
    assert_array_equal(load_geometry(positions).positions, positions)


def test_faces_and_positions_keep_file_order():
    primitives = (
        f'<tristrips count="1" material="b">{VERTEX}<p>0 1 3 2 4</p></tristrips>'
        f'<triangles count="2" material="a">{VERTEX}<p>4 3 2</p><p>2 1 0</p></triangles>'
        f'<trifans count="1" material="b">{VERTEX}<p>1 2 3 0</p></trifans>'
        f'<polygons count="2" material="a">{VERTEX}<p>0 1 2 3</p><p>3 2 4</p></polygons>'
    )
    materials = format_material("<phong/>", name="a") + format_material("<blinn/>", name="b")
    geometry = format_geometry(np.r_[SQUARE, [[0, 2, 0]]], primitives)
    mesh = load_document(format_document(geometry + materials))
    strip, fan = [[0, 1, 3], [3, 1, 2], [3, 2, 4]], [[1, 2, 3], [1, 3, 0]]
    assert mesh.faces.tolist() == [*strip, [4, 3, 2], [2, 1, 0], *fan, *QUAD_FACES, [3, 2, 4]]
    assert mesh.face_material.tolist() == [0, 0, 0, 1, 1, 0, 0, 1, 1, 1]
    assert mesh.face_polygon.tolist() == [0, 1, 2, 3, 4, 5, 6, 7, 7, 8]


@pytest.mark.parametrize("scale", [1, -1])
@pytest.mark.parametrize("hole_order", [[0, 1, 2, 3], [3, 2, 1, 0], [2, 3, 0, 1, 2]])
@pytest.mark.parametrize("side", [1, 4])
def test_polygon_with_holes_is_covered_exactly(side, hole_order, scale):
    """Straight bridges from the first corner would pass through other holes."""
    holes = [np.add(SQUARE, (2 * x + 1, 2 * y + 1, 0)) for y in range(side) for x in range(side)]
    positions = np.concatenate([(2 * side + 1) * SQUARE, *holes])
    rings = [np.add(hole_order, 4 * i + 4) for i in range(len(holes))]
    lists = "".join(f"<h>{format_numbers(ring)}</h>" for ring in rings)
    inputs = VERTEX + format_input("TEXCOORD", "uv")
    primitives = f'<polygons count="1">{inputs}<ph><p>0 1 2 3</p>{lists}</ph></polygons>'
    geometry = format_geometry(positions, primitives, format_source("uv", positions[:, :2]))
    node = f"<node><scale>1 {scale} 1</scale>{INSTANCE}</node>"
    mesh = load_document(format_document(geometry, node))
    areas = compute_signed_areas(mesh)
    assert areas.min() >= 0
    assert areas.sum() == (2 * side + 1) ** 2 - side**2
    assert mesh.face_polygon.tolist() == [0] * (2 + len(holes) * (len(hole_order) + 2))
    assert_array_equal(mesh.uv[mesh.uv_faces], positions[mesh.faces, :2])


def test_accessor_selects_named_parameters():
    rows = np.c_[SQUARE[:, 0], [9] * 4, SQUARE[:, 1:], [9] * 4]
    source = (
        f'<source id="positions"><float_array id="all">7 7 {format_numbers(rows)}</float_array>'
        '<technique_common><accessor source="#all" offset="2" count="4" stride="5">'
        '<param name="X"/><param type="float"/><param name="Y"/><param name="Z"/>'
        "</accessor></technique_common></source>"
    )
    text = format_document().replace(format_source("positions", SQUARE), source)
    assert_array_equal(load_document(text).positions, SQUARE)


def test_inputs_have_their_own_offsets_or_that_of_the_vertex():
    normals, uv, colors = np.eye(3), SQUARE[:, :2] / 2, SQUARE / 4
    sources = format_source("n", normals) + format_source("uv", uv) + format_source("c", colors)
    inputs = format_input("NORMAL", "n", 2) + format_input("TEXCOORD", "uv", 0)
    quad = format_quad(inputs, "0 3 2  0 2 1  0 1 0  0 0 2").replace(
        '"#vertices" offset="0"', '"#vertices" offset="1"'
    )
    mesh = load_geometry(SQUARE, quad, sources, '<input semantic="COLOR" source="#c"/>')
    assert_array_equal(mesh.faces, np.array([3, 2, 1, 0])[QUAD_FACES])
    assert_array_equal(mesh.normals[mesh.normal_faces], normals[[2, 1, 0, 2]][QUAD_FACES])
    assert_array_equal(mesh.uv[mesh.uv_faces], np.broadcast_to(uv[0], (2, 3, 2)))
    assert_array_equal(mesh.colors[mesh.color_faces], colors[mesh.faces])


@pytest.mark.parametrize(
    ("layers", "expected"),
    [
        ([(0, 0, 0, 1)], None),
        ([(0, 0, 0), (1, 0.5, 0)], (1, 0.5, 0)),
        ([(255, 51, 0)], (1, 0.2, 0)),
    ],
)
def test_first_color_layer_that_is_not_a_placeholder_is_used(layers, expected):
    sources = "".join(format_source(f"c{i}", [color] * 4) for i, color in enumerate(layers))
    inputs = "".join(format_input("COLOR", f"c{i}") for i in range(len(layers)))
    geometry = format_geometry(SQUARE, format_quad(inputs, material="paint"), sources)
    mesh = load_document(format_document(geometry + format_material("<lambert/>")))
    if expected:
        assert_allclose(mesh.colors, [expected] * 4)
    else:
        assert mesh.colors is None


def test_repeated_ids_resolve_within_their_geometry():
    geometries = format_geometry() + format_geometry(2 * SQUARE, name="large")
    nodes = f'<node><instance_geometry url="#large"/>{INSTANCE}</node>'
    mesh = load_document(format_document(geometries, nodes))
    assert_array_equal(mesh.positions, np.r_[2 * SQUARE, SQUARE])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("</mesh>", f"<lines>{VERTEX}<p>0 1</p></lines></mesh>", "points, lines or empty"),
        ("</mesh>", f"<polygons>{VERTEX}<p>0 1</p></polygons></mesh>", "fewer than 3 corners"),
        ('<polylist count="1"', '<polylist count="2"', 'count="2", but contains 1'),
        ("<vcount>", format_input("NORMAL", "absent") + "<vcount>", '"#absent", which is not'),
        ('material=""', 'material="absent"', "the default material is used"),
        ("</node>", '<instance_geometry url="#absent"/></node>', "the mesh is omitted"),
        ("</node>", '<instance_controller url="#absent"/></node>', "the mesh is omitted"),
        ("</node>", '<instance_node url="parts.dae#a"/></node>', "in another file"),
        ("<asset>", "<asset><up_axis>W</up_axis>", "Y_UP is assumed"),
    ],
)
def test_omission_is_reported(old, new, message):
    with pytest.warns(UserWarning, match=message):
        assert load_document(format_document().replace(old, new)).faces.tolist() == QUAD_FACES


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("0 1 2 3", "0 1 2 4", "line 2: <polylist> has the VERTEX index 4, but its source has 4"),
        ("0 1 2 3", "0 1 2 -1", "VERTEX index -1"),
        ("0 1 2 3", "0 1 2 2.5", '"2.5" as value 4'),
        ("0 1 2 3", "0 1 2", "values sum to 4"),
        ("polylist", "triangles", "not a multiple of 3"),
        ("<vcount>", format_input("X", "x", 2) + "<vcount>", "each vertex requires 3"),
        (">0.0 ", ">", 'has 11 values, but count="12"'),
        (">0.0 ", ">1,500.5 ", '"1,500.5" as value 1'),
        ('stride="3"', 'stride="2"', "its parameters require 3"),
        ('"#positions"', '"#absent"', "which is not defined"),
        ("#shape", "#absent", "the mesh is omitted; the model has no faces"),
        ("<node>", "<node><scale>1 2</scale>", "has 2 values; expected 3"),
        ("</COLLADA>", "", "truncated XML"),
        ("</mesh>", "", "mismatched tag"),
        ("COLLADA", "svg", "expected <COLLADA>"),
        ("<COLLADA", '<!DOCTYPE a [<!ENTITY b "c">]><COLLADA', "DOCTYPE"),
    ],
)
def test_corrupt_geometry_is_rejected(old, new, message):
    with pytest.raises(bary.FormatError, match=message):
        load_document(format_document().replace(old, new))


def test_exported_file_has_its_instances(models):
    mesh = bary.load(models / "teapots_dae/teapots.dae")
    assert (len(mesh.faces), len(mesh.part_names), mesh.up) == (2048, 2, "z")
