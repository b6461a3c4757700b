"""Small files that exceed a limit are rejected with its value, within bounded memory and time."""

import base64
import json
import os
import resource
import struct
import zipfile
import zlib
from pathlib import Path

import pytest

IS_SANITIZED = "BARY_PROGRAM" in os.environ  # a sanitizer reserves terabytes of address space
TRIANGLE = "v 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nf 1/1 2/1 3/1\n"
PRIMITIVE = {"attributes": {"POSITION": 0}}


def set_resource_limits(megabytes=400):
    resource.setrlimit(resource.RLIMIT_CPU, (10, 10))
    if not IS_SANITIZED:
        resource.setrlimit(resource.RLIMIT_DATA, (megabytes << 20, megabytes << 20))


def write_file(name, contents):
    Path(name).write_bytes(contents.encode() if isinstance(contents, str) else contents)
    return name


def encode_png(width, height, size):
    """Returns a PNG header, and `size` zero bytes as the pixel data."""
    chunks = [b"IHDR" + struct.pack(">2I5B", width, height, 1, 0, 0, 0, 0), b"IDAT" + bytes(size)]
    framed_chunks = [
        struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks
    ]
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed_chunks)


def write_textured_obj(*images):
    """Writes an OBJ file with a material for each pair of `images`, as color and opacity maps."""
    names = [write_file(f"{k}.png", image) for k, image in enumerate(images)]
    maps = [f"map_Kd {color}\nmap_d {alpha}\n" for color in names for alpha in names]
    write_file("a.mtl", "".join(f"newmtl {k}\n{item}" for k, item in enumerate(maps)))
    faces = "".join(f"usemtl {k}\nf 1 2 3\n" for k in range(len(maps)))
    return write_file("a.obj", "mtllib a.mtl\n" + TRIANGLE + faces)


def create_accessor(count, kind="VEC3", **fields):
    return {
        "componentType": 5126 if kind == "VEC3" else 5121,
        "count": count,
        "type": kind,
        **fields,
    }


def write_gltf(data=bytes(36), view=None, **members):
    uri = "data:;base64," + base64.b64encode(data).decode()
    defaults = {
        "asset": {"version": "2.0"},
        "buffers": [{"byteLength": len(data), "uri": uri}, {"byteLength": 1}],
        "bufferViews": [view or {"buffer": 0, "byteLength": len(data)}],
        "accessors": [create_accessor(3)],
        "meshes": [{"primitives": [PRIMITIVE]}],
    }
    return write_file("a.gltf", json.dumps(defaults | members))


def create_meshes(count, fields):
    return [{"primitives": [PRIMITIVE | fields] * count}]


def write_shared_indices():
    primitives = [{"attributes": {"POSITION": 1 + k}, "indices": 0} for k in range(2000)]
    accessors = [create_accessor(300_000, "SCALAR", bufferView=0)] + [create_accessor(3)] * len(
        primitives
    )
    return write_gltf(bytes(300_000), accessors=accessors, meshes=[{"primitives": primitives}])


def write_sparse_accessor():
    sparse_arrays = {
        "indices": {"bufferView": 0, "componentType": 5121},
        "values": {"bufferView": 0},
    }
    return write_gltf(accessors=[create_accessor(10**8, sparse={"count": 1, **sparse_arrays})])


def write_meshopt():
    compressed = {
        "buffer": 0,
        "byteLength": 36,
        "byteStride": 12,
        "count": 10**8,
        "mode": "ATTRIBUTES",
    }
    view = {"buffer": 1, "extensions": {"EXT_meshopt_compression": compressed}}
    return write_gltf(view=view, accessors=[create_accessor(3, bufferView=0)])


def write_draco(after_version):
    extension = {"KHR_draco_mesh_compression": {"bufferView": 0, "attributes": {"POSITION": 0}}}
    counts = b"\x80\x80\x80\x40" * 2  # 2^27, twice
    return write_gltf(
        b"DRACO\2\2" + after_version + counts, meshes=create_meshes(1, {"extensions": extension})
    )


def write_instances():
    extension = {"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": 1}}}
    return write_gltf(
        accessors=[create_accessor(3), create_accessor(3 * 10**6)],
        nodes=[{"mesh": 0, "extensions": extension}],
    )


def write_morph_targets():
    mesh = create_meshes(1, {"targets": [{}] * 2000})[0] | {"weights": [0] * 2000}
    return write_gltf(meshes=[mesh], nodes=[{"mesh": 0}] * 2000)


def write_many_images():
    pairs = range(2**15 + 1)
    emissive = {"emissiveFactor": [1, 1, 1]}
    colored = [{"pbrMetallicRoughness": {"baseColorTexture": {"index": 2 * k}}} for k in pairs]
    return write_gltf(
        meshes=[{"primitives": [PRIMITIVE | {"material": k} for k in pairs]}],
        materials=[
            colored[k] | emissive | {"emissiveTexture": {"index": 2 * k + 1}} for k in pairs
        ],
        textures=[{"source": k} for k in range(2 * len(pairs))],
        images=[{"bufferView": 0}] * (2 * len(pairs)),
    )


def write_3mf(text):
    with zipfile.ZipFile("a.3mf", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("3D/3dmodel.model", text)
    return "a.3mf"


def write_zip_bomb():
    contents = bytearray(Path(write_3mf("<model/>")).read_bytes())
    struct.pack_into("<I", contents, contents.index(b"PK\1\2") + 24, 10**9)
    return write_file("a.3mf", contents)


def write_components(level_count, instance_count):
    parts = [f'<component objectid="{k + 1}"/>' * instance_count for k in range(level_count)] + [""]
    objects = [
        f'<object id="{k}"><components>{p}</components></object>' for k, p in enumerate(parts)
    ]
    build = '<build><item objectid="0"/></build>'
    return write_3mf(f"<model><resources>{''.join(objects)}</resources>{build}</model>")


def write_joint_sets(count):
    sets = {f"{key}_{k}": 1 for key in ("JOINTS", "WEIGHTS") for k in range(count)}
    return write_gltf(
        accessors=[create_accessor(3), create_accessor(3, "VEC4")],
        meshes=create_meshes(1, {"attributes": {"POSITION": 0, **sets}}),
        nodes=[{"mesh": 0, "skin": 0}, {}],
        skins=[{"joints": [1]}],
    )


EXPANSION_MESSAGE = "unpacked size exceeds the limit of 512 MiB plus 1000 times its own size"
PLY = "ply\nformat ascii 1.0\nelement vertex "
CASES = {
    "ply count": (
        lambda: write_file("a.ply", PLY + "2000000000\nproperty float x\nend_header\n"),
        "a.ply",
    ),
    "ply properties": (
        lambda: write_file("a.ply", PLY + "1\n" + "property float x\n" * 1025 + "end_header\n"),
        "limit of 1024",
    ),
    "off count": (lambda: write_file("a.off", "OFF\n2000000000 2000000000 0\n0 0 0\n"), "a.off"),
    "stl count": (
        lambda: write_file("a.stl", bytes(80) + b"\xff\xff\xff\x7f" + bytes(50)),
        "a.stl",
    ),
    "image side": (lambda: write_textured_obj(encode_png(40000, 1, 100)), "32768 per side"),
    "image area": (lambda: write_textured_obj(encode_png(20000, 20000, 100)), "268435456 in total"),
    "texels": (
        lambda: write_textured_obj(*[encode_png(16384, 16384, 40000)] * 3),
        "limit of 1073741824",
    ),
    "images": (write_many_images, "image count exceeds the limit of 65536"),
    "no buffer": (
        lambda: write_gltf(accessors=[create_accessor(10**8)], meshes=create_meshes(9, {})),
        EXPANSION_MESSAGE,
    ),
    "shared indices": (write_shared_indices, EXPANSION_MESSAGE),
    "sparse": (write_sparse_accessor, EXPANSION_MESSAGE),
    "meshopt": (write_meshopt, EXPANSION_MESSAGE),
    "draco in sequence": (lambda: write_draco(b"\1\0\0\0"), EXPANSION_MESSAGE),
    "draco by edges": (lambda: write_draco(b"\1\1\0\0\0"), EXPANSION_MESSAGE),
    "morphs": (write_morph_targets, EXPANSION_MESSAGE),
    "instances": (write_instances, "node and instance count exceeds the limit of 2097152"),
    "keys": (
        lambda: write_gltf(nodes=[dict.fromkeys(range(257))]),
        "key count of an object exceeds the limit of 256",
    ),
    "joints": (lambda: write_joint_sets(9), "joint sets exceeds the limit of 8"),
    "json depth": (
        lambda: write_file("a.gltf", '{"]\\"":[' * 600),
        "depth exceeds the limit of 1000",
    ),
    "zip": (write_zip_bomb, "decompressed size exceeds the limit of 64 MiB plus 200 times"),
    "3mf copies": (lambda: write_components(40, 2), "node and instance count exceeds the limit"),
    "3mf depth": (lambda: write_components(300, 1), "depth exceeds the limit of 256"),
    "3mf resources": (
        lambda: write_3mf("<model><resources>" + '<object id="1"/>' * (2**18 + 1)),
        "more resources than the limit of 262144",
    ),
    "xml depth": (lambda: write_3mf("<a>" * 100), "depth exceeds the limit of 63"),
    "3mf extensions": (
        lambda: write_3mf(f'<model requiredextensions="{"p " * 200}"/>'),
        "exceeds the limit of 256 bytes",
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_small_file_cannot_exhaust_resources(bary, case):
    write_model, message = CASES[case]
    bary("info", write_model(), status=1, message=message, preexec_fn=set_resource_limits)


@pytest.mark.skipif(IS_SANITIZED, reason="reaching the limit takes 40 million steps")
def test_triangulation_of_self_intersecting_polygon_terminates(bary):
    """A repeated concave quad, whose ears are blocked by the vertices that are searched last."""
    corners = [(0, -50), (100, 0), (0, 50), (90, 0), (45, -26), (45, 26), (81, -28), (70, 24)]
    outline = "1 2 3 4 " * 2500 + "5 6 7 8 " * 40
    write_file("a.obj", "".join(f"v {x} {y} 0\n" for x, y in corners) + "f " + outline)
    bary(
        "info a.obj",
        status=1,
        message="the limit of 4096 search steps per vertex",
        preexec_fn=set_resource_limits,
    )


def test_extras_are_exempt_from_the_key_limit(bary):
    extras = {"mesh": 0, "extras": dict.fromkeys(range(1000))}
    assert b"triangles  1\n" in bary("info", write_gltf(nodes=[extras]))


def test_input_at_a_limit_is_accepted(bary):
    assert b"triangles  1\n" in bary("info", write_joint_sets(8))


@pytest.mark.skipif(IS_SANITIZED, reason="a sanitizer's memory cannot be limited")
def test_300000_faces_fill_the_screen_in_bounded_memory(bary):
    """A list of all faces for each of the 64 tiles would exceed RLIMIT_DATA."""
    steps = "".join(f"v -9 -9 {z}\nv 20 -9 {z}\nv -9 20 {z}\n" for z in (0, 1))
    write_file("a.obj", steps + "f 1 2 3\n" * 299_999 + "f 4 5 6\n")
    command_line = "render a.obj --view front --ortho --size 512 --threads 2 --faces f.npy"
    bary(command_line, preexec_fn=lambda: set_resource_limits(64))
    assert struct.pack("<i", 299_999) in Path("f.npy").read_bytes()
