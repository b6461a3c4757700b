"""Model file features that few exporters use, and uncommon errors."""

import base64
import io
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import bary

TRIANGLE = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n"
FBX = """; FBX 7.4.0 project file
FBXHeaderExtension: {
FBXVersion: 7400
}
Objects: {
Geometry: 1, "Geometry::", "Mesh" {
Vertices: *9 {
a: 0,0,1,1,0,1,0,1,1
}
PolygonVertexIndex: *3 {
a: 0,1,-3
}
LayerElementMaterial: 0 {
MappingInformationType: "AllSame"
ReferenceInformationType: "IndexToDirect"
Materials: *1 {
a: 0
}
}
Layer: 0 {
LayerElement: {
Type: "LayerElementMaterial"
TypedIndex: 0
}
}
}
Model: 2, "Model::leaf", "Mesh" {
}
Material: 3, "Material::m", "" {
}
Texture: 4, "Texture::t", "" {
RelativeFilename: "maps/leaf.png"
}
Video: 5, "Video::v", "Clip" {
RelativeFilename: "maps/leaf.png"
Content: "IMAGE"
}
}
Connections: {
C: "OO",2,0
C: "OO",1,2
C: "OO",3,2
C: "OO",5,4
C: "OP",4,3,"DiffuseColor"
MORE
}
"""


def write_and_load(name, contents):
    Path(name).write_bytes(contents.encode() if isinstance(contents, str) else contents)
    return bary.load(name)


def format_ply(vertex_properties, face_properties, body):
    lines = ["ply", "format ascii 1.0", "element vertex 3"]
    lines += [
        f"property {declaration}"
        for declaration in ["float x", "float y", "float z", *vertex_properties]
    ]
    lines += ["element face 1", "property list uchar int vertex_indices"]
    lines += [f"property {declaration}" for declaration in face_properties]
    return "\n".join([*lines, "end_header", body])


@pytest.mark.parametrize("mode", ["opaque", "mask"])
def test_embedded_image_gives_color_and_opacity(mode):
    texels, png = np.uint8([[[255, 0, 0, 255], [0, 0, 255, 0]]]), io.BytesIO()
    Image.fromarray(texels).save(png, "PNG")
    opacity = 'C: "OP",4,3,"TransparentColor"' * (mode == "mask")
    text = FBX.replace("MORE", opacity).replace("IMAGE", base64.b64encode(png.getvalue()).decode())
    (material,) = write_and_load("a.fbx", text).materials
    assert material.alpha_mode == mode
    assert (material.color_map.image == texels).all()


def test_thousandth_digit_breaks_rounding_tie():
    tie = "9007199254740993." + "0" * 1000
    mesh = write_and_load("a.obj", f"v {tie} {tie}1 0\n" + TRIANGLE)
    assert mesh.positions[0].tolist() == [2**53, 2**53 + 2, 0]


def test_wide_integers_in_ply():
    properties = ["ushort red", "ushort green", "ushort blue", "int64 id"]
    rows = "".join(f"{k} {k * k} 0 65535 13107 0 {-(2**40) - k}\n" for k in range(3))
    mesh = write_and_load("a.ply", format_ply(properties, [], rows + "3 0 1 2\n"))
    hits = bary.Hits([0], [[1.0, 0, 0]])
    assert bary.to_srgb(bary.shade(hits, mesh)).tolist() == [[255, 51, 0, 255]]
    assert mesh.vertex_data["id"].tolist() == [-(2**40) - k for k in range(3)]


def test_omitted_lines_are_counted_across_chunks():
    with pytest.warns(UserWarning, match="40000"):
        write_and_load("a.obj", TRIANGLE + f"l 1 2 # {'-' * 100}\n" * 40000)


@pytest.mark.parametrize(
    ("name", "contents", "message"),
    [
        ("a.obj", TRIANGLE.encode("utf-16") + b"\x00\xd8a\x00", "invalid UTF-16"),
        ("a.stl", b"no faces".ljust(80) + bytes(4), "no faces"),
        (
            "a.ply",
            format_ply(
                [], ["list uchar float texcoord"], "0 0 0\n1 0 0\n0 1 0\n3 0 1 2 4 0 0 1 0\n"
            ),
            "3 corners has 4 numbers",
        ),
    ],
)
def test_errors_name_the_cause(name, contents, message):
    with pytest.raises(bary.FormatError, match=f"{name}.*{message}"):
        write_and_load(name, contents)


def test_device_file_is_rejected():
    with pytest.raises(OSError, match="device"):
        bary.load("/dev/null", format="obj")
