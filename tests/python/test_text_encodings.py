"""Encodings, line endings and number formats of text files do not change what is loaded."""

import json
import re
import warnings
from pathlib import Path

import meshio
import numpy as np
import pytest
import trimesh
from numpy.testing import assert_allclose

import bary

CORNERS = [[0.5, 0, 0], [1500.25, 0, 0], [0, 0.75, -0.03125]]
ROWS = [" ".join(map(str, corner)) for corner in CORNERS]
XYZ = "".join(f"property float {name}\n" for name in "xyz")
POINTS = "".join(f"{row}\n" for row in ROWS)
POSE = [[1, 0, 0, 0.5], [0, 1, 0, -0.03125], [0, 0, 1, 2], [0, 0, 0, 1]]
OPENGL_POSE = [[1, 0, 0, -0.5], [0, -1, 0, 0.03125], [0, 0, -1, -2], [0, 0, 0, 1]]

REFERENCE_FILES = {
    "a.obj": "mtllib a.mtl\no café\nusemtl m\n" + "".join(f"v {r}\n" for r in ROWS) + "f 1 2 3\n",
    "a.mtl": "newmtl m\n# café\nKd 1 0 1\nd 0.25\n",
    "a.off": f"OFF\n# café\n3 1 0\n{POINTS}3 0 1 2\n",
    "a.ply": f"ply\nformat ascii 1.0\ncomment café\nelement vertex 3\n{XYZ}element face 1\n"
    f"property list uchar int vertex_indices\nend_header\n{POINTS}3 0 1 2\n",
    "a.stl": "solid café\nfacet normal 0 0 1\nouter loop\n"
    + "".join(f"vertex {row}\n" for row in ROWS)
    + "endloop\nendfacet\nendsolid\n",
    "cameras.txt": "# café\n1 PINHOLE 8 6 10.5 10.5 4 3\n",
    "images.txt": "1 1 0 0 0 0.5 -0.03125 2 1 café.jpg\n0.5 0.5 -1\n",
    "camera.json": '{\n"name": "café", "width": 8, "height": 6,\n'
    f'"K": [[10.5, 0, 3.5], [0, 10.5, 2.5], [0, 0, 1]], "world_to_camera": {POSE}\n}}\n',
    "transforms.json": '{\n"w": 8, "h": 6, "fl_x": 10.5, "frames": [\n'
    f'{{"file_path": "café", "transform_matrix": {OPENGL_POSE}}}]\n}}\n',
}
LINE_BASED_FILES = [name for name in REFERENCE_FILES if not name.endswith(".json")]


def assert_loads_as_reference(name, text):
    """Write REFERENCE_FILES with `text` as the content of `name`, load it and check the result."""
    for file_name, contents in (REFERENCE_FILES | {name: text}).items():
        Path(file_name).write_bytes(contents if isinstance(contents, bytes) else contents.encode())
    if name.endswith((".txt", ".json")):
        (camera,) = bary.load_cameras(name).values()
        assert camera.K.tolist() == [[10.5, 0, 3.5], [0, 10.5, 2.5], [0, 0, 1]]
        assert camera.world_to_camera.tolist() == POSE
        return
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        mesh = bary.load(name.replace(".mtl", ".obj"))
    assert mesh.positions[mesh.faces].tolist() == [CORNERS]
    if name in ("a.obj", "a.mtl"):
        assert [material.color for material in mesh.materials] == [(1, 0, 1, 0.25)]


def reformat_floats(format_number):
    return lambda text: re.sub(r"-?\d+\.\d+(?<!1\.0)", lambda m: format_number(float(m[0])), text)


ENCODING_VARIANTS = {
    "windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "old mac": lambda text: text.replace("\n", "\r").encode("mac_roman"),
    "dos": lambda text: text.replace("\n", "\r\r\n").encode("cp850") + b"\x1a",
    "powershell": lambda text: text.encode("utf-16"),
    "big-endian": lambda text: f"\ufeff{text}".encode("utf-16-be"),
    "spacing": lambda text: text.replace(" ", " \t ").replace("\n", " \n\n  ").rstrip(),
    "exponents": reformat_floats(lambda number: f"{number:.9E}"),
}
LINE_BASED_VARIANTS = {
    "uppercase": lambda text: text.upper().replace(" M\n", " m\n"),
    "swedish": reformat_floats(lambda n: f"{n:.9E}".replace(".", ",").replace("-", "\u2212")),
    "fortran": reformat_floats(lambda number: f"{number:+.9E}".replace("E", "D")),
    "bare point": reformat_floats(lambda number: re.sub(r"\b0\.", ".", str(number))),
    "long": reformat_floats(lambda number: f"{number:099.80f}"),
}


@pytest.mark.parametrize("variant", ENCODING_VARIANTS | LINE_BASED_VARIANTS)
def test_variants_load_identically(variant):
    for name in REFERENCE_FILES if variant in ENCODING_VARIANTS else LINE_BASED_FILES:
        assert_loads_as_reference(
            name, (ENCODING_VARIANTS | LINE_BASED_VARIANTS)[variant](REFERENCE_FILES[name])
        )


@pytest.mark.parametrize(
    ("variant", "message"),
    [
        (lambda text: re.sub(r"(?<=\d) ", "\xa0", text), "no-break space"),  # it may be 1 000
        (lambda text: text.encode("utf-16-le"), "UTF-16"),
    ],
)
def test_errors_name_invisible_characters(variant, message):
    for name in set(LINE_BASED_FILES) - ({"a.stl"} if message == "UTF-16" else set()):
        with pytest.raises((bary.FormatError, UserWarning), match=f"{name}: line .*{message}"):
            assert_loads_as_reference(name, variant(REFERENCE_FILES[name]))


@pytest.mark.parametrize(
    ("name", "message"),
    [("дом 家".encode(), '"дом 家" is'), (b"caf\xe9\x1b", r'"caf\?\?" \(not in UTF-8\)')],
)
def test_messages_quote_non_ascii_names(name, message):
    with pytest.raises(UserWarning, match=message):
        assert_loads_as_reference(
            "a.obj", REFERENCE_FILES["a.obj"].encode().replace(b"usemtl m", b"usemtl " + name)
        )


def test_legacy_code_page_is_reported_as_the_cause():
    Path("дом.mtl").write_bytes(b"")
    with pytest.raises(UserWarning, match=r"cannot read .* old code page"):
        assert_loads_as_reference(
            "a.obj", REFERENCE_FILES["a.obj"].encode().replace(b"a.mtl", "дом.mtl".encode("cp1251"))
        )


@pytest.mark.parametrize(
    "members",
    [
        '"a": [NaN, Infinity, -Infinity], "b": "\\" // NaN,]",',
        '// it\'s "odd\n/* and\n"w": 9 */',
        '"a": [1, {"b": 2, /* gone */ }, ],',
        '"w": 1, "frames": 0,',  # the last value counts
    ],
)
def test_nonstandard_json_is_accepted(members):
    assert_loads_as_reference(
        "transforms.json", REFERENCE_FILES["transforms.json"].replace("{", "{" + members, 1)
    )


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ('"k1": NaN,', '"k1" must be a number'),
        ('"cx": Infinity,', "inf"),
        ('/*\r*/ "a": NaN,\r\n"cx": \u22121,', 'line 3: .* near "\u22121,"'),
    ],
)
def test_invalid_json_is_rejected(members, message):
    with pytest.raises(bary.FormatError, match=message):
        assert_loads_as_reference(
            "transforms.json", REFERENCE_FILES["transforms.json"].replace("{", "{" + members, 1)
        )


def test_whitespace_around_uri_is_trimmed():
    Path("a b.bin").write_bytes(np.array(CORNERS, "<f4").tobytes())
    document = {
        "asset": {"version": "2.0"},
        "buffers": [{"byteLength": 36, "uri": " a%20b.bin \n"}],
        "bufferViews": [{"buffer": 0, "byteLength": 36}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3"}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
    }
    assert_loads_as_reference("a.gltf", json.dumps(document))


def test_text_fbx_may_have_a_byte_order_mark():
    lines = [
        "\ufeff; FBX 7.4.0 project file",
        "FBXHeaderExtension: { FBXVersion: 7400 }",
        'Objects: { Geometry: 1, "Geometry::", "Mesh" {',
        "Vertices: *9 { a: " + ",".join(POINTS.split()) + " }",
        "PolygonVertexIndex: *3 { a: 0,1,-3 } }",
        'Model: 2, "Model::m", "Mesh" { Version: 232 } }',
        'Connections: { C: "OO",2,0',
        'C: "OO",1,2 }',
    ]
    assert_loads_as_reference("a.fbx", "\n".join(lines).replace(" }", "\n}") + "\n")


def test_colmap_files_have_any_letter_case():
    Path("Cameras.TXT").write_bytes(REFERENCE_FILES["cameras.txt"].encode())
    Path("IMAGES.TXT").write_bytes(REFERENCE_FILES["images.txt"].encode())
    assert list(bary.load_cameras(".")) == list(bary.load_cameras("IMAGES.TXT")) == ["café.jpg"]


COLORS_UINT8 = np.array([[255, 0, 1], [0, 128, 0], [51, 0, 200]], np.uint8)


@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize(
    "colors",
    [
        COLORS_UINT8,
        COLORS_UINT8.view("i1"),
        COLORS_UINT8.astype("i4"),
        COLORS_UINT8 / 255,
        COLORS_UINT8 * 0.9999,
    ],
)
def test_meshio_colors_of_any_type_are_read(colors, binary):
    columns = dict(zip(["red", "green", "blue"], colors.T, strict=True))
    faces = [("triangle", np.array([[0, 1, 2]], "i4"))]
    meshio.write("a.ply", meshio.Mesh(CORNERS, faces, columns), binary=binary)
    mesh = bary.load("a.ply")
    assert mesh.positions[mesh.faces].tolist() == [CORNERS]
    assert_allclose(
        mesh.colors * (1 if mesh.colors.dtype == "u1" else 255.0), COLORS_UINT8, atol=0.1
    )


@pytest.mark.parametrize("file_type", ["obj", "off", "ply", "stl", "stl_ascii", "glb"])
def test_trimesh_exports(file_type):
    name = f"a.{file_type.removesuffix('_ascii')}"
    trimesh.Trimesh(CORNERS, [[0, 1, 2]], process=False).export(name, file_type=file_type)
    mesh = bary.load(name)
    assert mesh.positions[mesh.faces].tolist() == [CORNERS]
