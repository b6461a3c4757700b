"""`bary info` and `bary point`."""

import json
from pathlib import Path

import pytest

POINTS = b"v 0.1 0 -3\nv 5400000.25 0 0\nv 0 2 0\nv 9 9 9\n"


def parse_strict_json(text):
    return json.loads(text.decode(), parse_constant=pytest.fail)


def test_info(bary):
    Path("m.obj").write_bytes(POINTS + b"o lid\nf 1 2 3\nf 3 2 1\n")
    report = parse_strict_json(bary("info m.obj --json"))
    assert (report["triangles"], report["vertices"], report["parts"]) == (2, 4, ["lid"])
    assert report["bounds"] == [[0, 0, -3], [5400000.25, 2, 0]]
    text = bary("info m.obj").decode()
    assert "triangles  2\n" in text
    assert "(0, 0, -3) to (5400000.25, 2, 0)" in text


def test_names_are_escaped(bary):
    name = 'a"b\\c\x1b[31m é😀'.encode() + b"\xe9 \xed\xa0\x80 \xc0\xaf"
    Path("m.obj").write_bytes(POINTS + b"o " + name + b"\nf 1 2 3\n")
    assert parse_strict_json(bary("info m.obj --json"))["parts"] == [name.decode(errors="replace")]
    assert b"\x1b" not in bary("info m.obj")


def test_point_shows_the_derivation(bary):
    command_line = "point -4,-4 0,-4 -4,0 -3,-2"
    report = parse_strict_json(bary(f"{command_line} --json"))
    assert (report["weights"], report["location"], report["area"]) == (
        [0.25, 0.25, 0.5],
        "inside",
        8,
    )
    assert report["sub_areas"] == [2, 2, 4]
    text = bary(command_line).decode()
    assert "c = ABP / ABC = 4 / 8 = 0.5" in text
    assert "b = height of P / height of B above CA = 1 / 4" in text
    assert "Q = A + 0.5 (B - A) = (-2, -4)" in text
    assert "P = Q + 0.5 (C - Q) = (-3, -2)" in text


def test_point_in_3d_is_projected(bary):
    report = parse_strict_json(bary("point --json 0,0,1 2,0,1 0,2,1 3,-1,-4"))
    assert (report["weights"], report["location"]) == ([0, 1.5, -0.5], "outside")
    assert (report["projection"], report["plane_distance"]) == ([3, -1, 1], -5)
    text = bary("point 0,0,1 2,0,1 0,2,1 3,-1,-4").decode()
    assert "P is 5 from the triangle's plane" in text
    assert "projection, (3, -1, 1)" in text


def test_point_on_an_edge_within_rounding(bary):
    assert b"outside, but on edge AB within rounding" in bary("point 0,0 12,-4 0,1 0.3,-0.1")
    assert b"outside, but degenerate within rounding" in bary("point 0,0 .1,.3 .3,.9 1,1")


def test_a_degenerate_triangle_has_null_weights(bary):
    report = parse_strict_json(bary("point 0,0 1,1 2,2 0,1 --json"))
    assert (report["weights"], report["location"], report["area"]) == ([None] * 3, "degenerate", 0)
    assert b"on one line" in bary("point 0,0 1,1 2,2 0,1")


def test_info_lists_vertex_data_and_needs_no_finite_face(bary):
    properties = "".join(f"property float {name}\n" for name in ("x", "y", "z", "heat", "age"))
    faces = "element face 1\nproperty list uchar int vertex_indices\n"
    header = f"ply\nformat ascii 1.0\nelement vertex 3\n{properties}{faces}end_header\n"
    Path("m.ply").write_text(header + "nan 0 0 1 2\n" * 3 + "3 0 1 2\n")
    assert parse_strict_json(bary("info m.ply --json"))["vertex_data"] == ["heat", "age"]
    text = bary("info m.ply").decode()
    assert "heat, age" in text
    assert "no face is finite" in text
