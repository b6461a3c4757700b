"""Fitted cameras, up axes, and the depth direction of OpenGL's projections."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import bary

CUBE = np.array(list(itertools.product((0.0, 1.0), repeat=3)))
QUADS = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
CUBE_FACES = np.array(QUADS)[:, [(0, 1, 2), (0, 2, 3)]].reshape(-1, 3)


def create_box(size=1, origin=0):
    return bary.Mesh(CUBE * size + origin, CUBE_FACES)


def create_spikes(*tips):
    """Returns a sliver from an edge of the unit cube to each of `tips`."""
    return bary.Mesh([*CUBE[[0, 4]], *tips], [(0, 1, 2 + k) for k in range(len(tips))])


def create_triangle(size, origin):
    return bary.Mesh(np.eye(3) * size + origin, [(0, 1, 2)])


def create_ground(low, high):
    corners = [(low, 0, low), (high, 0, low), (high, 0, high), (low, 0, high)]
    return bary.Mesh(corners, [(0, 1, 2), (0, 2, 3)])


def create_needle(length):
    angles = np.linspace(0, 2 * np.pi, 8, endpoint=False)
    ring = np.c_[np.cos(angles), 0 * angles, np.sin(angles)]
    faces = [(apex, k, (k + 1) % 8) for apex in (8, 9) for k in range(8)]
    return bary.Mesh([*ring, (0, 0, 0), (0, length, 0)], faces)


def create_scaled_knot():
    knot = bary.example()
    return bary.Mesh(knot.positions / np.ptp(knot.bounds, axis=0).max(), knot.faces)


KNOT = create_scaled_knot()
MODELS = {
    "cube": [create_box()],
    "knot": [KNOT],
    "long_box": [create_box((1e5, 1, 1))],
    "needle": [create_needle(500)],
    "spire": [create_box(), create_spikes((0, 6, 0))],
    "antenna": [KNOT, create_box((0.01, 1000, 0.01))],
    "distant_wire": [KNOT, create_box((0.01, 100, 0.01), 100)],
    "centered_ground": [KNOT, create_ground(-1e4, 1e4)],
    "offset_ground": [create_box(), create_ground(0, 100)],
    "equal_objects": [create_box(), create_box(1, 1e6)],
    "coarse_and_fine_objects": [KNOT, create_box(1, 1e4)],
    "satellite": [create_box(), create_box(0.2, 100)],
}
OUTLIERS = {
    "nearest_vertex": create_spikes((0, 0, -12)),
    "near_vertex": create_spikes((0, 0, -50)),
    "far_vertex": create_spikes((0, 0, -1e7)),
    "largest_float": create_spikes((3.4e38, 3.4e38, 3.4e38)),
    "several_vertices": create_spikes((1e3, 0, 0), (0, -1e5, 0), (1e9, 0, 1e9)),
    "triangle": create_triangle(0.5, 200),
    "tiny_box": create_box(0.01, -500),
}


@pytest.mark.parametrize("name", MODELS)
def test_legitimate_model_is_wholly_framed(name):
    mesh = bary.merge(MODELS[name])
    assert bary.Camera.fit(mesh, 64, 48) == bary.Camera.fit(mesh, 64, 48, frame_all=True)


@pytest.mark.parametrize("name", OUTLIERS)
@pytest.mark.parametrize("options", [{}, {"orthographic": True}, {"distance": 5}])
def test_outliers_do_not_change_the_view(name, options):
    for model in create_box(), KNOT:
        mesh = bary.merge([OUTLIERS[name], model])
        with pytest.warns(UserWarning, match=f"not frame {len(OUTLIERS[name].faces)} of"):
            camera = bary.Camera.fit(mesh, 64, 48, **options)
        assert camera == bary.Camera.fit(model, 64, 48, **options)


@pytest.mark.parametrize("name", ["antenna", "centered_ground", "coarse_and_fine_objects"])
def test_outlier_beyond_a_sparse_model_is_omitted_alone(name):
    model = bary.merge(MODELS[name])
    with pytest.warns(UserWarning, match="not frame 1 of"):
        camera = bary.Camera.fit(bary.merge([model, create_spikes((1e12, 0, 0))]), 64, 48)
    assert camera == bary.Camera.fit(model, 64, 48)


@pytest.mark.parametrize("vertex", range(8))
def test_displaced_corner_is_an_outlier_unless_all_is_framed(vertex):
    mesh = create_box()
    mesh.positions[vertex] = 1000
    with pytest.warns(UserWarning, match="frame_all=True"):
        assert np.linalg.norm(bary.Camera.fit(mesh, 64, 64).position) < 10
    pixels = bary.Camera.fit(mesh, 64, 64, view="front", frame_all=True).project(mesh.positions)
    assert np.abs(pixels[:, :2] - 32).max() < 32


def test_adjacent_displaced_vertices_are_outliers():
    mesh = bary.Mesh(KNOT.positions.copy(), KNOT.faces)
    mesh.positions[mesh.faces[len(mesh.faces) // 2]] = 1e6 * np.eye(3)
    with pytest.warns(UserWarning, match="not frame"):
        assert np.linalg.norm(bary.Camera.fit(mesh, 64, 64).position) < 10


@pytest.mark.parametrize("up", ["x", "y", "z", "-x", "-y", "-z"])
def test_up_axis_points_up_in_the_image(up):
    direction = np.eye(3)["xyz".index(up[-1])] * (-1 if up[0] == "-" else 1)
    mesh = bary.Mesh(CUBE - 0.5, CUBE_FACES, up=up)
    for view in "front", "left", "top":
        fitted = bary.Camera.fit(mesh, 8, 8, view=view, distance=5)
        rotation = fitted.world_to_camera[:3, :3]
        assert_array_equal(rotation @ direction, (0, 0, -1) if view == "top" else (0, -1, 0))
        assert_allclose(np.linalg.det(rotation), 1)
        aimed = bary.Camera.look_at(fitted.position, (0, 0, 0), 8, 8, up=up)
        assert_allclose(aimed.world_to_camera, fitted.world_to_camera, atol=1e-12)


PROJECTIONS = {
    "identity": np.eye(4),
    "orthographic": [(0.5, 0, 0, 0.1), (0, 0.5, 0, 0), (0, 0, -0.5, -0.5), (0, 0, 0, 1)],
    "scaled_orthographic": [(2, 0, 0, 0), (0, 2, 0, 0), (0, 0, -1, -3), (0, 0, 0, 2)],
    "perspective": [(1, 0, 0.2, 0), (0, 1, 0, 0), (0, 0, -1.5, -1.25), (0, 0, -1, 0)],
}


@pytest.mark.parametrize("name", PROJECTIONS)
@pytest.mark.parametrize("signs", list(itertools.product((1, -1), repeat=3)))
def test_opengl_camera_follows_clip_space(name, signs):
    """The reference is OpenGL's: clip to |z| <= w, cull by winding in NDC, keep the minimum z/w."""
    projection = np.array(PROJECTIONS[name]) * (*signs, 1)
    inverse = np.linalg.inv(projection)
    camera = bary.Camera.opengl(projection, np.eye(4), 9, 9)
    counterclockwise = [(-0.9, -0.9), (0.9, -0.9), (0, 0.9)]
    layers = [(-1.2, 1), (0.6, 1), (-0.5, 1), (0.1, -1), (1.2, -1)]  # NDC z and winding
    corners = [(x, y, z, 1) for z, step in layers for x, y in counterclockwise[::step]] @ inverse.T
    mesh = bary.Mesh(corners[:, :3] / corners[:, 3:], np.arange(15).reshape(5, 3))
    for cull, face in ("none", 2), ("back", 2), ("front", 3):
        hit = bary.rasterize(mesh, camera, cull=cull)[4, 4]
        assert hit.face == face
        assert_allclose(
            hit.depth,
            -signs[2] * (-1 if name == "identity" else 1) * mesh.positions[3 * face, 2],
            rtol=1e-6,
        )


def test_orthographic_projection_with_negative_w_is_rejected():
    with pytest.raises(ValueError, match=r"projection\[3\]\[3\] is -1"):
        bary.Camera.opengl(-np.eye(4), np.eye(4), 9, 9)
