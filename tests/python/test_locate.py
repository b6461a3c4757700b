"""locate, locate_grid and regrid, against rational arithmetic and matplotlib."""

import runpy
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import bary

TRIANGLE = bary.Mesh([[0, 0], [4, 0], [0, 4]], [[0, 1, 2]])


def orient2d(a, b, p):
    return (b[0] - a[0]) * (p[1] - a[1]) - (b[1] - a[1]) * (p[0] - a[0])


def compute_squared_distance(a, b, p):
    fraction = ((p - a) @ (b - a)) / ((b - a) @ (b - a))
    offset = p - (a + min(max(fraction, 0), 1) * (b - a))
    return offset @ offset


def convert_to_rational(array):
    return np.vectorize(Fraction, otypes=[object])(array)


def locate_reference(triangles, point):
    """Returns the expected face, and its exact weights if it contains `point` without tolerance."""
    p, near_faces = convert_to_rational(point), []
    for face, (a, b, c) in enumerate(convert_to_rational(triangles)):
        edges, determinant = [(b, c), (c, a), (a, b)], orient2d(a, b, c)
        if determinant == 0:
            continue
        weights = [orient2d(*edge, p) / determinant for edge in edges]
        if min(weights) >= 0:
            return face, weights
        tolerance = 4 * Fraction(np.spacing(abs(triangles[face]).max()))
        if min(compute_squared_distance(*edge, p) for edge in edges) <= tolerance**2:
            near_faces.append(face)
    return (*near_faces, -1)[0], None


@pytest.mark.parametrize(
    ("scale", "offset", "thinness"),
    [(1, 0, 1), (30, 5.4e6, 1), (1, 0, 1e-12), (1e-90, 0, 1e-4), (1e90, 0, 1)],
)
def test_points_computed_on_edges_match_rational_arithmetic(scale, offset, thinness):
    generator = np.random.default_rng(5)
    positions = generator.normal(size=(7, 2)) * [1, thinness] @ [[0.6, 0.8], [-0.8, 0.6]]
    positions = positions * scale + offset
    faces = np.array([[0, 1, 2], [2, 1, 3], [3, 3, 4], [4, 5, 6]])
    ends = positions[
        faces[generator.integers(4, size=(150, 1)), generator.integers(3, size=(150, 2))]
    ]
    points = ends[:, 0] + generator.random((150, 1)) * (ends[:, 1] - ends[:, 0])
    points += np.spacing(abs(positions).max()) * generator.choice([0, 0, 0, 1, -3, 5], points.shape)
    hits = bary.locate(bary.Mesh(positions, faces), points)
    rounded_count = 0
    for point, face, weights in zip(points, hits.face, hits.weights, strict=True):
        expected_face, expected = locate_reference(positions[faces], point)
        assert face == expected_face
        if expected is not None:
            assert_allclose(weights, np.array(expected, float), rtol=0, atol=2e-14)
            assert_array_equal(weights == 0, [item == 0 for item in expected])
        elif face >= 0:
            rounded_count += 1
            assert weights.min() == 0
            error = abs(weights @ positions[faces[face]] - point).max()
            assert error <= 8 * np.spacing(abs(positions).max())
    assert rounded_count > 0
    assert not hits.mask.all()


def test_the_north_sea_matches_matplotlib(models):
    import meshio
    from matplotlib.tri import LinearTriInterpolator, Triangulation

    source = meshio.read(models / "north_sea" / "north_sea.msh", "gmsh")
    positions, faces = source.points, source.cells_dict["triangle"]
    mesh, (low, high) = bary.Mesh(positions, faces), (positions.min(0), positions.max(0))
    values = np.random.default_rng(1).random(len(positions))
    x, y = np.linspace(low[0], high[0], 403)[1:-1], np.linspace(high[1], low[1], 303)[1:-1]
    points = np.dstack(np.meshgrid(x, y))
    interpolator = LinearTriInterpolator(Triangulation(*positions.T[:2], faces), values)
    expected = interpolator(points[..., 0], points[..., 1]).filled(np.nan)
    actual = bary.regrid(mesh, values, x, y)
    assert 0.1 < np.isnan(expected).mean() < 0.9
    assert_allclose(actual, expected, rtol=0, atol=1e-9)
    assert_array_equal(bary.interpolate(bary.locate(mesh, points), faces, values), actual)
    used = np.unique(faces)
    assert_array_equal(
        bary.interpolate(bary.locate(mesh, positions[used]), faces, values), values[used]
    )


def create_grid(side):
    nodes = np.linspace(-0.3, 1.1, side + 1)
    first = np.arange(side * (side + 1)).reshape(side, -1)[:, :-1].reshape(-1, 1)
    faces = first + np.array([0, 1, side + 2, 0, side + 1, side + 2])
    return bary.Mesh(np.dstack(np.meshgrid(nodes, nodes)).reshape(-1, 2), faces.reshape(-1, 3))


@pytest.mark.parametrize(("columns", "rows"), [(601, 301), (1, 20001), (20001, 1), (3, 2)])
def test_linear_field_is_reproduced_up_to_the_boundary(columns, rows):
    mesh = create_grid(150)
    x, y = np.linspace(1.1, -0.3, columns), -0.3 + 1.4 * np.linspace(0, 1, rows) ** 3
    actual = bary.regrid(mesh, mesh.positions @ [2, -3] + 1, x, y, threads=3)
    assert_allclose(actual, 2 * x - 3 * y[:, None] + 1, rtol=0, atol=4e-15)
    grid, point_hits = bary.locate_grid(mesh, x, y), bary.locate(mesh, np.dstack(np.meshgrid(x, y)))
    assert_array_equal(grid.face, point_hits.face)
    assert_array_equal(grid.weights, point_hits.weights)


def test_time_steps_and_masked_entries():
    levels = np.ma.masked_equal(np.float32([[10, 20, -999], [1, 2, 3]]), -999)
    actual = bary.regrid(TRIANGLE, levels, [1, 2, 5], [0, 1], axis=1)
    expected = [[[12.5, 15, np.nan], [np.nan] * 3], [[1.25, 1.5, np.nan], [1.75, 2, np.nan]]]
    assert actual.dtype == np.float32
    assert_array_equal(actual, expected)
    hits = bary.locate_grid(TRIANGLE, [1, 2, 5], [0, 1])
    assert_array_equal(bary.interpolate(hits, TRIANGLE.faces, levels, axis=-1), expected)
    assert_array_equal(bary.regrid(TRIANGLE, levels.T, [1, 2, 5], [0, 1]), np.dstack(expected))
    assert_array_equal(bary.regrid(TRIANGLE, [1, 2, 3], [5], [5], fill=-1), [[-1]])
    points = np.ma.masked_equal([[1, 1], [1, 2]], 2)
    assert_array_equal(bary.locate(TRIANGLE, points).face, [0, -1])


def test_shapes_and_empty_inputs():
    assert bary.locate(TRIANGLE, [1, 1]).weights.tolist() == [0.5, 0.25, 0.25]
    assert bary.locate(TRIANGLE, np.ones((4, 5, 3))).weights.shape == (4, 5, 3)
    assert bary.locate(TRIANGLE, []).shape == (0,)
    assert bary.locate_grid(TRIANGLE, [], [1, 2]).shape == (2, 0)
    assert bary.regrid(TRIANGLE, [1, 2, 3], [1], []).shape == (0, 1)
    assert bary.locate_grid(TRIANGLE, [1, 1, 1], [1, 1, 9]).mask.sum() == 6
    for empty_mesh in bary.Mesh([], []), bary.Mesh(TRIANGLE.positions, []):
        assert bary.locate(empty_mesh, [[0, 0]]).face == -1
        assert np.isnan(bary.regrid(empty_mesh, np.zeros(len(empty_mesh.positions)), [0], [0]))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: bary.locate(TRIANGLE, np.ones((2, 5))), "points must have shape"),
        (lambda: bary.locate_grid(TRIANGLE, [0, 2, 1], [0]), "x is not monotonic"),
        (lambda: bary.locate_grid(TRIANGLE, *np.meshgrid([0, 1], [0, 1])), "use locate"),
        (lambda: bary.regrid(TRIANGLE, [1, 2, 3, 4], [0], [0]), "mesh's 3 vertices$"),
        (lambda: bary.regrid(TRIANGLE, np.ones((9, 3)), [0], [0]), "try axis=1"),
        (lambda: bary.regrid(TRIANGLE, [1, 2, 3], [0], [0, np.nan]), r"y\[1\] is nan"),
    ],
)
def test_invalid_argument_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_the_coast_example_draws_land_and_sea(working_directory):
    example = runpy.run_path(Path(__file__).parents[2] / "examples" / "coast.py")
    example["main"]("coast.png")
    mesh, corner = example["coastal_mesh"](), example["CORNER"]
    sea, island, mainland = corner + 1000 * np.array([[10, 10], [38, 13], [30, 39]])
    assert bary.locate(mesh, [sea, island, mainland]).mask.tolist() == [True, False, False]
    assert (working_directory / "coast.png").stat().st_size > 10_000


@pytest.mark.parametrize("height", [np.nan, np.inf])
def test_a_height_that_is_not_finite_skips_the_face_whether_prepared_or_not(height):
    count = 2000  # enough that one point is looked up in the index
    corners = np.array([[0.0, 0, 0], [1, 0, 0], [0, 1, 0]]) + np.zeros((count, 1, 1))
    corners[2:, :, 0] += np.arange(2, count)[:, None]
    corners[0, 1, 2] = height
    mesh = bary.Mesh(corners.reshape(-1, 3), np.arange(3 * count).reshape(-1, 3))
    for item in (mesh, mesh.prepare()):
        assert bary.locate(item, [0.25, 0.25]).face == 1
        assert bary.locate_grid(item, [0.25], [0.25]).face == 1


def test_a_list_of_masked_steps_keeps_its_masks():
    unmasked, masked = np.array([1.0, 1, 1]), np.ma.masked_equal([1.0, 1, -999], -999)
    actual = bary.regrid(TRIANGLE, [unmasked, masked], [1], [1], axis=1)
    assert_array_equal(actual.ravel(), [1, np.nan])
    actual = bary.regrid(TRIANGLE, ([masked, unmasked], [unmasked, masked]), [1], [1], axis=2)
    assert_array_equal(actual.ravel(), [np.nan, 1, 1, np.nan])


@pytest.mark.parametrize("function", [bary.interpolate, bary.pick])
def test_too_few_values_are_an_error_wherever_the_points_fall(function):
    square = bary.Mesh([[0, 0], [4, 0], [4, 4], [0, 4]], [[0, 1, 2], [0, 2, 3]])
    steps = np.zeros((3, 4))  # (time, node), with axis=1 forgotten
    with pytest.raises(ValueError, match=r"faces\[1\]\[2\] is 3.*values has 3 rows"):
        function(bary.locate(square, [3, 1]), square.faces, steps)


def test_points_far_smaller_than_an_edge_are_located_exactly():
    """Multiples of (3, 7) with 50 bits are exact, but their differences need more than 106."""
    generator = np.random.default_rng(5)
    for start, end in generator.integers(2**49, 2**50, (10, 2)) * 2.0**-50:
        a, b = np.outer([-start, end], [3, 7])
        mesh = bary.Mesh([a, b, [-5, 5], [5, -5]], [[0, 1, 2], [1, 0, 3]])
        on_edge = np.outer(generator.integers(2**50, size=20) * 2.0**-120, [3, 7])
        assert not bary.locate(mesh, on_edge).weights[:, 2].any()
        assert (bary.locate(mesh, np.nextafter(on_edge, on_edge * (2, 1))).face == 1).all()
