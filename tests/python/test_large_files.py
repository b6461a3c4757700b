"""Files large enough to be read in many blocks."""

import zipfile
from pathlib import Path

import numpy as np
import pytest

import bary

COUNT = 30_000
RANDOM = np.random.default_rng(7)
POSITIONS = RANDOM.normal(size=(COUNT, 3)).astype(np.float32)
FACES = RANDOM.integers(0, COUNT, (COUNT, 3))
COLORS = RANDOM.integers(0, 256, (COUNT, 3))
UV = RANDOM.random((COUNT, 3, 2)).astype(np.float32)

PLY_HEADER = f"""element vertex {COUNT}
property float x\nproperty float y\nproperty double z\nproperty short label
element face {COUNT}
property list uchar int vertex_indices\nproperty list uchar float texcoord
property uchar red\nproperty uchar green\nproperty uchar blue\nend_header\n"""


def write_ply(order, faces=FACES):
    vertices = np.zeros(COUNT, np.dtype("2f4,f8,i2").newbyteorder(order))
    vertices["f0"], vertices["f1"], vertices["f2"] = POSITIONS[:, :2], POSITIONS[:, 2], -FACES[:, 0]
    records = np.zeros(COUNT, np.dtype("u1,3i4,u1,6f4,3u1").newbyteorder(order))
    for name, values in zip(
        records.dtype.names, [3, faces, 6, UV.reshape(-1, 6), COLORS], strict=True
    ):
        records[name] = values
    header = f"ply\nformat binary_{'big' if order == '>' else 'little'}_endian 1.0\n{PLY_HEADER}"
    Path("a.ply").write_bytes(header.encode() + vertices.tobytes() + records.tobytes())


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("order", "<>")
def test_binary_ply(order, threads):
    write_ply(order)
    mesh = bary.load("a.ply", threads=threads)
    np.testing.assert_array_equal(mesh.positions, POSITIONS)
    np.testing.assert_array_equal(mesh.faces, FACES)
    np.testing.assert_array_equal(mesh.vertex_data["label"], -FACES[:, 0])
    np.testing.assert_array_equal(mesh.uv[mesh.uv_faces], UV)
    np.testing.assert_array_equal(mesh.colors[mesh.color_faces[:, 2]], COLORS)


def test_binary_ply_reports_invalid_index_in_last_block():
    faces = FACES.copy()
    faces[-5, 1] = -1
    write_ply("<", faces)
    with pytest.raises(bary.FormatError, match=r"byte \d+: vertex index -1 is out of range"):
        bary.load("a.ply")


def write_3mf(resources, root=1):
    with zipfile.ZipFile("a.3mf", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        build = f'<build><item objectid="{root}"/></build>'
        archive.writestr(
            "3D/3dmodel.model", f"<model><resources>{resources}</resources>{build}</model>"
        )


def format_mesh_object(positions, faces):
    vertices = "".join(f'<vertex x="{x}" y="{y}" z="{z}"/>\n' for x, y, z in positions.tolist())
    triangles = "".join(f'<triangle v1="{a}" v2="{b}" v3="{c}"/>\n' for a, b, c in faces.tolist())
    mesh = f"<vertices>{vertices}</vertices><triangles>{triangles}</triangles>"
    return f'<object id="1"><mesh>{mesh}</mesh></object>'


@pytest.mark.parametrize("threads", [1, 3])
def test_3mf(threads):
    write_3mf(format_mesh_object(POSITIONS, FACES))
    mesh = bary.load("a.3mf", threads=threads)
    np.testing.assert_array_equal(mesh.positions, POSITIONS)
    np.testing.assert_array_equal(mesh.faces, FACES)


def test_3mf_instancing_is_limited():
    def format_doubling_object(object_id):
        components = f'<component objectid="{object_id - 1}"/>' * 2
        return f'<object id="{object_id}"><components>{components}</components></object>'

    triangle = format_mesh_object(np.eye(3), np.array([[0, 1, 2]]))
    write_3mf(triangle + "".join(map(format_doubling_object, range(2, 61))), root=60)
    with pytest.raises(ValueError, match="instance count exceeds the limit"):
        bary.load("a.3mf")


def test_3mf_inflation_is_limited():
    write_3mf("")
    data = bytearray(Path("a.3mf").read_bytes())
    data[data.rindex(b"PK\1\2") + 27] = 0x40  # the top byte of its size
    Path("a.3mf").write_bytes(data)
    with pytest.raises(ValueError, match="decompressed size exceeds the limit"):
        bary.load("a.3mf")
    write_3mf(f"<!--{'>' * 20_000_000}-->")
    with pytest.raises(ValueError, match="a tag or a text node exceeds the limit"):
        bary.load("a.3mf")
