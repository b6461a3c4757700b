"""closest, prepare and scatter. The reference for closest works in rational numbers."""

import copy
import math
import pickle
from fractions import Fraction

import numpy as np
import pytest

import bary


def convert_to_rational(points):
    return np.vectorize(Fraction, otypes=[object])(np.asarray(points, float))


def compute_squared_distance(point, a, b, c):
    """The minimum over the edges and, if `point` projects inside the face, its plane."""
    candidates = []
    for start, edge in ((a, b - a), (b, c - b), (c, a - c)):
        fraction = (point - start) @ edge / (edge @ edge) if edge.any() else 0
        candidates.append(start + min(max(fraction, 0), 1) * edge)
    u, v, w = b - a, c - a, point - a
    if gram := (u @ u) * (v @ v) - (u @ v) ** 2:
        s = ((v @ v) * (u @ w) - (u @ v) * (v @ w)) / gram
        t = ((u @ u) * (v @ w) - (u @ v) * (u @ w)) / gram
        if min(s, t, 1 - s - t) >= 0:
            candidates.append(a + s * u + t * v)
    return min((point - item) @ (point - item) for item in candidates)


def assert_matches_reference(mesh, points, *, ties):
    hits = bary.closest(mesh, points)
    assert (hits.weights >= 0).all()
    np.testing.assert_allclose(hits.weights.sum(-1), 1, rtol=4e-16)
    corners = convert_to_rational(mesh.positions)[mesh.faces]
    for i, point in enumerate(convert_to_rational(points)):
        squared_distances = [compute_squared_distance(point, *face) for face in corners]
        minimum, hit_corners = min(squared_distances), corners[hits.face[i]]
        size = float(abs(hit_corners - point).max())
        if ties:
            assert hits.face[i] == squared_distances.index(minimum), points[i]
        assert hits.distance[i] == pytest.approx(math.sqrt(minimum), rel=0, abs=1e-12 * size)
        offset = convert_to_rational(hits.weights[i]) @ (hit_corners - point)
        assert math.sqrt(offset @ offset) == pytest.approx(
            math.sqrt(minimum), rel=0, abs=1e-12 * size
        )


@pytest.mark.parametrize("width", [2, 3])
def test_ties_on_a_lattice_go_to_the_lowest_face(width):
    generator = np.random.default_rng(width)
    mesh = bary.Mesh(
        generator.integers(0, 4, (12, width)) * 1.0, generator.integers(0, 12, (20, 3))
    )
    assert_matches_reference(mesh, generator.integers(-3, 10, (60, width)) / 2, ties=True)


def test_faces_tie_on_the_edges_and_vertices_that_they_share():
    generator = np.random.default_rng(1)
    octahedron = np.vstack([np.eye(3), -np.eye(3)]) + generator.normal(0, 0.1, (6, 3))
    faces = [generator.permutation([x, y, z]) for x in (0, 3) for y in (1, 4) for z in (2, 5)] * 2
    mesh = bary.Mesh(octahedron, generator.permuted(faces, axis=1))
    assert_matches_reference(
        mesh, np.vstack([generator.normal(0, 2, (80, 3)), octahedron]), ties=True
    )


@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1e-3, 1e7), (1e-100, 0), (1e100, 0)])
def test_obtuse_thin_tiny_and_degenerate_faces(scale, shift):
    generator = np.random.default_rng(2)
    for thickness in (1, 1e-3, 1e-8, 1e-13, 0):
        for fraction in (-2, 0, 0.3, 1e-9):
            a, b, side_offset = generator.normal(size=(3, 3))
            corners = np.array([a, b, a + fraction * (b - a) + thickness * side_offset])
            points = generator.dirichlet([0.5] * 3, 6) @ corners
            points += (
                generator.normal(size=(6, 3)) * np.array([0, 1e-14, 1e-9, 1e-3, 1, 1e5])[:, None]
            )
            mesh = bary.Mesh(corners * scale + shift, [[0, 1, 2]])
            assert_matches_reference(mesh, points * scale + shift, ties=True)


@pytest.mark.parametrize("extent", [1e150, 1e160, 1e170, 1e200])
def test_a_face_whose_area_underflows_in_the_mesh_frame_has_finite_weights(extent):
    positions = [[0, 0, 0], [4, 0, 0], [0, 4, 0], [extent, 0, 0], [0, extent, 0], [0, 0, extent]]
    mirrored = -np.array(positions[3:])
    mesh = bary.Mesh(np.vstack([positions, mirrored]), [[0, 1, 2], [3, 4, 5], [6, 7, 8]])
    hits = bary.closest(mesh, [1, 2, 0])
    assert hits.face == 0
    assert (hits.weights >= 0).all()
    assert hits.weights.sum() == pytest.approx(1)


def test_a_face_with_coincident_vertices():
    hits = bary.closest(bary.Mesh([[0, 0, 0], [2, 0, 0], [2, 0, 0]], [[0, 1, 2]]), [0.5, 3, 4])
    assert (hits.shape, hits.face, hits.distance) == ((), 0, 5)
    assert (hits.weights[0], hits.weights[1:].sum(), hits.weights.min()) == (0.75, 0.25, 0)


def test_misses_and_empty_inputs():
    mesh = bary.Mesh([[0, 0], [1, 0], [0, 1], [np.nan, 0]], [[0, 1, 3], [0, 1, 2]])
    points = np.ma.masked_equal([[[0, np.nan], [np.inf, 0]], [[7, 0], [0.25, 0.25]]], 7)
    hits = bary.closest(mesh, points)
    np.testing.assert_array_equal(hits.face, [[-1, -1], [-1, 1]])
    np.testing.assert_array_equal(hits.distance, [[np.nan, np.nan], [np.nan, 0]])
    assert not hits.weights[0].any()
    assert bary.closest(mesh, []).weights.shape == (0, 3)
    for empty_mesh in (bary.Mesh([], []), bary.Mesh(mesh.positions, mesh.faces[:1])):
        assert bary.closest(empty_mesh, [[0, 0]]).face.tolist() == [-1]
        assert bary.closest(empty_mesh.prepare(), [[0, 0]]).face.tolist() == [-1]
    with pytest.raises(ValueError, match=r"points must have shape .* not \(2, 4\)"):
        bary.closest(mesh, np.zeros((2, 4)))


@pytest.mark.parametrize("distance", [1e3, 1e9, 1e37, 1e300])
def test_a_remote_point_finds_the_extreme_vertex(distance):
    mesh = bary.example()
    tip = mesh.positions.astype(float)[np.argmax(mesh.positions @ [0.48, 0.6, 0.64])]
    hits = bary.closest(mesh, tip + np.array([0.48, 0.6, 0.64]) * distance)
    np.testing.assert_allclose(hits.weights @ mesh.positions[mesh.faces[hits.face]], tip)
    assert hits.distance == pytest.approx(distance, rel=1e-15)


def test_a_prepared_mesh_is_a_frozen_copy_with_the_same_results():
    mesh = bary.example()
    mesh.colors, mesh.positions = (1.0, 0.5, 0.25), mesh.positions.copy()
    mesh.vertex_data["heat"] = np.ones(len(mesh.positions))
    camera, points = bary.Camera.fit(mesh, 64, 48), np.random.default_rng(3).normal(size=(99, 3))
    image, hits, prepared = bary.render(mesh, camera), bary.closest(mesh, points), mesh.prepare()
    mesh.positions[:] = mesh.vertex_data["heat"][:] = 0
    for item in (prepared, pickle.loads(pickle.dumps(prepared)), copy.deepcopy(prepared)):
        assert item.prepare() is item
        assert item.vertex_data["heat"].all()
        np.testing.assert_array_equal(bary.render(item, camera), image)
        np.testing.assert_array_equal(bary.closest(item, points).weights, hits.weights)
        with pytest.raises(ValueError, match="read-only"):
            item.positions[0] = 0
        with pytest.raises(AttributeError, match="frozen"):
            item.faces = mesh.faces
    with pytest.raises(ValueError, match=r"faces\[0\]\[2\] is 3"):
        bary.Mesh(np.eye(3), [[0, 1, 3]]).prepare()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("channels", [(), (3,), (2, 5), (0,)])
def test_scatter_is_the_transpose_of_interpolate(dtype, channels):
    generator, mesh = np.random.default_rng(4), bary.example()
    hits = bary.rasterize(mesh, bary.Camera.fit(mesh, 90, 70))
    samples = generator.random(hits.shape + channels).astype(dtype)
    for faces, rows in ((mesh.faces, mesh.positions.shape[:1]), (None, mesh.faces.shape)):
        values = generator.random(rows + channels).astype(dtype)
        scattered = bary.scatter(hits, faces, samples, math.prod(rows))
        assert (scattered.shape, scattered.dtype) == (values.shape, dtype)
        forward = np.sum(bary.interpolate(hits, faces, values) * samples, dtype=float)
        backward = np.sum(scattered * values, dtype=float)
        assert backward == pytest.approx(forward, rel=8 * float(np.finfo(dtype).eps))


def test_scatter_names_the_invalid_argument():
    hits = bary.Hits([0, -1], [[1, 0, 0], [0, 0, 0]])
    with pytest.raises(ValueError, match=r"samples must have shape \(2,\)"):
        bary.scatter(hits, [[0, 1, 2]], [1, 2, 3], 3)
    with pytest.raises(ValueError, match=r"faces\[0\]\[2\] is 2, out of range for 2 vertices"):
        bary.scatter(hits, [[0, 1, 2]], [1, 2], 2)
    with pytest.raises(ValueError, match="vertex_count is -1"):
        bary.scatter(hits, [[0, 1, 2]], [1, 2], -1)
    with pytest.raises(ValueError, match="out of range for 0 faces"):
        bary.scatter(hits, [], [1, 2], 3)
    assert bary.scatter(hits[:0], [], np.ones((0, 2)), 3).tolist() == [[0, 0]] * 3


@pytest.mark.parametrize("axis", range(3))
def test_faces_in_one_axis_aligned_plane_tie(axis):
    generator = np.random.default_rng(axis)
    corners = np.array([[-3, -3], [5, -3], [-3, 5]]) + generator.random((40, 3, 2))
    positions = np.insert(corners.reshape(-1, 2), axis, 0.3, axis=1)
    points = np.insert(generator.random((200, 2)), axis, generator.normal(size=200), axis=1)
    hits = bary.closest(bary.Mesh(positions, np.arange(120).reshape(-1, 3)), points)
    assert (hits.face == 0).all()
    assert (hits.distance == abs(points[:, axis] - 0.3)).all()


def test_edges_on_one_axis_aligned_line_tie():
    generator = np.random.default_rng(0)
    corners = np.array([[-3.0, 0], [3, 0], [0, -2]]) + generator.random((40, 3, 1)) * (1, 0)
    mesh = bary.Mesh(corners.reshape(-1, 2), np.arange(120).reshape(-1, 3))
    assert (bary.closest(mesh, generator.random((200, 3))).face == 0).all()


def test_faces_in_one_tilted_plane_tie_over_their_shared_edges():
    generator, slope = np.random.default_rng(5), np.array([2, 3])
    nodes = np.indices((4, 4)).reshape(2, -1).T
    cells = np.arange(16).reshape(4, 4)[:-1, :-1].reshape(-1, 1) + np.array([0, 1, 5, 0, 5, 4])
    faces = generator.permuted(generator.permutation(cells.reshape(-1, 3)), axis=1)
    projections = generator.integers(0, 7, (30, 2)) / 2
    points = np.c_[projections, projections @ slope] + np.outer(
        generator.integers(-9, 9, 30) / 8, [*slope, -1]
    )
    assert_matches_reference(bary.Mesh(np.c_[nodes, nodes @ slope] * 1.0, faces), points, ties=True)
