"""The pickles and camera files that release 0.1.0 wrote still open, with the same contents."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import bary

DIRECTORY = Path(__file__).resolve().parents[3] / "shared" / "released" / "0.1.0"

pytestmark = pytest.mark.skipif(not DIRECTORY.is_dir(), reason="../shared/released/0.1.0 is absent")


@pytest.fixture
def objects():
    return pickle.loads((DIRECTORY / "objects.pickle").read_bytes())


@pytest.fixture
def expected():
    with np.load(DIRECTORY / "expected.npz") as arrays:
        return dict(arrays)


def test_texture_and_material_keep_their_fields(objects, expected):
    texture, material = objects["texture"], objects["material"]
    assert_array_equal(texture.image, expected["image"], strict=True)
    assert (texture.wrap, texture.filter, texture.srgb) == ("mirror", "linear", True)
    assert material == bary.Material(
        color=(0.5, 0.25, 1),
        color_map=texture,
        emission=(0.1, 0, 0),
        alpha_mode="mask",
        alpha_cutoff=0.25,
        single_sided=True,
    )


def test_hits_and_location_keep_their_values(objects, expected):
    for name in "face", "weights", "depth":
        assert_array_equal(getattr(objects["hits"], name), expected[name], strict=True)
    assert_array_equal(objects["closest"].distance, expected["distance"], strict=True)
    assert objects["location"] is bary.Location.EDGE_AB


def test_camera_files_equal_the_pickled_cameras(objects, expected):
    for name in "camera", "orthographic":
        assert bary.load_cameras(DIRECTORY / f"{name}.json") == {name: objects[name]}
    assert_array_equal(objects["camera"].K, expected["K"])
    assert_array_equal(objects["camera"].distortion, expected["distortion"])
    assert objects["orthographic"] == bary.Camera.pixels(4, 3)


@pytest.mark.parametrize("name", ["mesh", "prepared", "merged"])
def test_mesh_renders_the_same_within_rounding(objects, expected, name):
    mesh, camera = objects[name], objects["camera"]
    assert_array_equal(mesh.positions[:4], expected["positions"])
    hits = bary.rasterize(mesh, camera)
    assert_array_equal(hits.face, expected["face"])
    assert_allclose(hits.weights, expected["weights"], atol=1e-6)
    assert_allclose(hits.depth, expected["depth"], rtol=1e-6)
    image = bary.render(mesh, camera, shading="unlit")
    assert_allclose(image.astype(int), expected["unlit"], atol=1)
