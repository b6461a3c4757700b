"""The visibility of points on surfaces and just behind them."""

import cv2
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import bary

SQUARE = np.array([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]], float)
FACES = [[0, 1, 2], [0, 2, 3]]
LARGE_OFFSET = np.array([500_000.25, 5_400_000.25, 300])
PLACEMENTS = [(np.float32, 0), (np.float32, 50), (np.float64, 0), (np.float64, LARGE_OFFSET)]


def is_occluded(mesh, eye, point):
    """Whether any face intersects the segment from `eye` to just before `point`."""
    a, b, c = (mesh.positions[mesh.faces] - eye).transpose(1, 0, 2)
    weights = np.cross([b, c, a], [c, a, b]) @ (point - eye)
    inside = (weights >= 0).all(axis=0) | (weights <= 0).all(axis=0)
    ray_fractions = (a * np.cross(b, c)).sum(axis=1)[inside] / weights.sum(axis=0)[inside]
    return ((ray_fractions > 0) & (ray_fractions < 1 - 1e-5)).any()


def sample_faces(mesh, count):
    generator = np.random.default_rng(1)
    weights = generator.dirichlet([0.3] * 3, count).astype(np.float32)
    hits = bary.Hits(generator.integers(len(mesh.faces), size=count), weights)
    return bary.interpolate(hits, mesh.faces, mesh.positions)


def test_spots_vertices_agree_with_casting_rays(models):
    mesh = bary.load(models / "spot" / "spot.obj")
    camera = bary.Camera.fit(mesh, 64, 48)
    is_visible = bary.visible(mesh, camera, mesh.positions)
    assert 0.25 < is_visible.mean() < 0.6
    assert is_visible[::7].tolist() == [
        not is_occluded(mesh, camera.position, p) for p in mesh.positions[::7]
    ]
    assert_array_equal(bary.visible(mesh.prepare(), camera, mesh.positions), is_visible)


@pytest.mark.parametrize("distortion", [None, (-0.3, 0.1, 0.01, 0)])
@pytest.mark.parametrize(("dtype", "offset"), PLACEMENTS)
def test_rasterized_points_are_visible(dtype, offset, distortion):
    """Even where snapping has moved a sample past a crease or a nearer face's silhouette."""
    knot = bary.example()
    mesh = bary.Mesh((knot.positions.astype(float) + offset).astype(dtype), knot.faces)
    fit = bary.Camera.fit(mesh, 320, 240)
    camera = bary.Camera.opencv(fit.K, fit.world_to_camera, 320, 240, distortion=distortion)
    hits = bary.rasterize(mesh, camera)
    points = bary.interpolate(hits[hits.mask], mesh.faces, mesh.positions)
    assert bary.visible(mesh, camera, points).all()
    pixels = np.argwhere(hits.mask)[:, None, ::-1].astype(float)
    normalized_points = cv2.undistortPoints(pixels, camera.K, camera.distortion)[:, 0]
    camera_points = (
        np.c_[normalized_points, np.ones(len(normalized_points))] * hits.depth[hits.mask, None]
    )
    unprojected = camera.position + camera_points @ camera.world_to_camera[:3, :3]
    assert bary.visible(mesh, camera, unprojected).all()


@pytest.mark.parametrize("gap", [0, 0.5])
def test_a_depth_maps_points_are_visible_at_a_crease_and_an_outline(gap):
    """The faces meet just right of column 100, which snapping gives to the steep one."""
    camera, x = bary.Camera.pixels(130, 70), 100.501
    flat = np.array([[x, -99, 1], [x, 199, 3], [-99, 0, 1.5]]) - (0, 0, gap)
    steep = [[x, -99, 1], [x, 199, 3], [x + 40, 0, -79]]
    mesh = bary.Mesh([*flat, *steep], [[0, 1, 2], [3, 4, 5]])
    hits = bary.rasterize(mesh, camera)
    assert (hits.face[:, 100] == 1).all()
    points = np.c_[np.full(70, 100.5), np.arange(70) + 0.5, hits.depth[:, 100]]
    for item in (mesh, mesh.prepare()):
        assert bary.visible(item, camera, points).all()
        assert not bary.visible(item, camera, points * (1, 1, 1 + 1e-5)).any()
        assert not bary.visible(item, camera, points + np.array([0, 0.1, 0])).any()


@pytest.mark.parametrize("orthographic", [False, True])
@pytest.mark.parametrize("elevation", [80, 30, 0.5])
@pytest.mark.parametrize(("dtype", "offset"), PLACEMENTS)
def test_surface_never_occludes_itself(dtype, offset, elevation, orthographic):
    orientation = np.linalg.qr(np.random.default_rng(0).normal(size=(3, 3)))[0]
    flat = bary.Camera.fit(
        bary.Mesh(SQUARE, FACES), 320, 240, view=(20, elevation), up="z", orthographic=orthographic
    )
    mesh = bary.Mesh((SQUARE @ orientation.T + offset).astype(dtype), FACES)
    rotation = flat.world_to_camera[:3, :3] @ orientation.T
    shift = flat.world_to_camera[:3, 3] - rotation @ (np.zeros(3) + offset)
    camera = bary.Camera.opencv(flat.K, np.c_[rotation, shift], 320, 240, orthographic=orthographic)
    hits = bary.rasterize(mesh, camera)
    row, column = np.nonzero(hits.mask)
    x, y, _ = np.linalg.solve(camera.K, [column, row, np.ones_like(row)])
    depth = hits.depth[hits.mask]
    scale = 1 if orthographic else depth
    unprojected = (np.c_[x * scale, y * scale, depth] - shift) @ rotation
    assert len(unprojected) > 100
    for points in (mesh.positions, sample_faces(mesh, 5000), unprojected):
        assert bary.visible(mesh, camera, points).all()


@pytest.mark.parametrize("size", [1e-20, 1, 1e20])
@pytest.mark.parametrize(("dtype", "offset"), [(np.float32, 0), (np.float64, LARGE_OFFSET)])
def test_relative_depth_offset_of_1e_5_occludes(dtype, offset, size):
    mesh = bary.Mesh(((SQUARE + offset) * size).astype(dtype), FACES)
    eye = (np.array([3, 2, 4]) + offset) * size
    camera = bary.Camera.look_at(eye, mesh.bounds.mean(axis=0), 64, 48, fov=60)
    rays = sample_faces(bary.Mesh((0.99 * SQUARE + offset) * size, FACES), 2000) - eye
    assert not bary.visible(mesh, camera, (eye + rays * (1 + 1e-5)).astype(dtype)).any()
    assert bary.visible(mesh, camera, (eye + rays * (1 - 1e-5)).astype(dtype)).all()


def test_points_outside_the_frustum_are_not_visible():
    camera = bary.Camera.opencv(np.eye(3), np.eye(4), 4, 4, near=2, far=5)
    inside = [[-1, -1, 2], [0, 0, 5], [6.99, 0, 2]]
    outside = [[7, 0, 2], [0, -1.01, 2], [0, 0, 1.9], [0, 0, 5.1], [0, 0, -3], [np.nan, 0, 3]]
    for mesh in (bary.merge([]), bary.Mesh(SQUARE * 9 + (0, 0, 1.9), FACES)):
        assert bary.visible(mesh, camera, inside).all()
        assert not bary.visible(mesh, camera, outside).any()
    assert not bary.visible(bary.Mesh(SQUARE + np.array([0, 0, 2]), FACES), camera, (0, 0, 5))


def test_image_bounds_apply_after_distortion():
    """Barrel distortion maps x/z = 0.55 to 0.517, and 2, beyond its monotonic range, to 0.4."""
    K, points = [[100, 0, 52.5], [0, 100, 4.5], [0, 0, 1]], [[0.55, 0, 1], [2, 0, 1]]
    for distortion, expected in ((None, [False, False]), ((-0.2, 0, 0, 0), [True, False])):
        camera = bary.Camera.opencv(K, np.eye(4), 106, 10, distortion=distortion)
        assert bary.visible(bary.merge([]), camera, points).tolist() == expected


def test_floor_under_the_eye_does_not_occlude():
    corners = np.array([[-9, -9, -1.8], [9, -9, 0], [9, 9, 1.8], [-9, 9, 0]])
    camera = bary.Camera.look_at((0.3, 0.4, 0.07), (5, 5, 1), 64, 48, up="z", fov=90)
    points = np.random.default_rng(0).uniform((4, 4, 0), (6, 6, 2), (500, 3))
    assert bary.visible(bary.Mesh(corners, FACES), camera, points).all()


@pytest.mark.parametrize(
    ("mode", "is_visible_through"), [("mask", True), ("blend", False), ("opaque", False)]
)
def test_only_alpha_tested_holes_are_transparent(mode, is_visible_through):
    image = np.full((1, 2, 4), 255, np.uint8)
    image[0, 1, 3] = 0
    material = bary.Material(color_map=bary.Texture(image, wrap="clamp"), alpha_mode=mode)
    slanted = SQUARE + SQUARE[:, :1] * (0, 0, 0.8)
    mesh = bary.Mesh(slanted, FACES, uv=(SQUARE[:, :2] + 1) / 2, materials=[material])
    camera = bary.Camera.look_at((0, 0, 3), (0, 0, 0), 64, 48, fov=90)
    points = [[-0.02, 0.3, -2], [0.02, 0.3, -2], [0.02, -0.3, -2]]
    for item in (mesh, mesh.prepare()):
        assert bary.visible(item, camera, points).tolist() == [
            False,
            is_visible_through,
            is_visible_through,
        ]


def test_blended_face_occludes_beside_an_alpha_tested_one():
    materials = [bary.Material(color=(1, 1, 1, 0.0), alpha_mode=mode) for mode in ("blend", "mask")]
    mesh = bary.Mesh(SQUARE, FACES, materials=materials, face_material=[0, 1])
    camera = bary.Camera.look_at((0, 0, 3), (0, 0, 0), 64, 48, fov=90)
    behind_each = mesh.positions[mesh.faces].mean(axis=1) - (0, 0, 0.1)
    assert bary.visible(mesh, camera, behind_each).tolist() == [False, True]


def test_points_keep_their_shape_across_batches():
    mesh = bary.Mesh([[0, 0, -1], [4, 0, -1], [0, 4, -1]], [[0, 1, 2]])
    camera = bary.Camera.pixels(4, 4)
    points = np.random.default_rng(0).random((1100, 1000, 2), np.float32) * 4
    assert_array_equal(bary.visible(mesh, camera, points), points.sum(axis=-1, dtype=float) > 4)
    assert bary.visible(mesh, camera, []).shape == (0,)
    masked = np.ma.masked_array([[3, 3], [3, 3]], [[0, 0], [0, 1]])
    assert bary.visible(mesh, camera, masked).tolist() == [True, False]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("kind", ["perspective", "orthographic", "distorted"])
@pytest.mark.parametrize("slope", [0, 1])
def test_rasterized_points_at_the_near_and_far_planes_are_visible(kind, slope, dtype):
    """Each plane passes within a snapping step of column 8, or contains a wall that faces it."""
    rotation = np.linalg.qr(np.random.default_rng(0).normal(size=(3, 3)))[0]
    rotation *= np.linalg.det(rotation)
    K, orthographic = [[20, 0, 8], [0, 20, 4], [0, 0, 1]], kind == "orthographic"
    distortion = (-0.2, 0.05, 0, 0) if kind == "distorted" else None
    wall = SQUARE * 2 + (0, 0, 3.1) + SQUARE[:, :1] * (0, 0, 2 * slope)
    mesh, covered_count = bary.Mesh(wall @ rotation, FACES), 0
    for plane, sign in ("near", -1), ("far", 1):
        for shift in (-5e-5, -1e-7, 1e-12, 1e-7):
            options = {
                plane: 3.1 + sign * shift,
                "orthographic": orthographic,
                "distortion": distortion,
            }
            camera = bary.Camera.opencv(K, np.c_[rotation, np.zeros(3)], 16, 9, **options)
            hits = bary.rasterize(mesh, camera)
            if not hits.mask.any():
                continue
            pixels = np.argwhere(hits.mask)[:, None, ::-1].astype(float)
            xy = cv2.undistortPoints(pixels, camera.K, camera.distortion)[:, 0]
            depth = hits.depth[hits.mask, None]
            unprojected = np.c_[xy * (1 if orthographic else depth), depth] @ rotation
            interpolated = bary.interpolate(hits[hits.mask], mesh.faces, mesh.positions)
            assert bary.visible(mesh, camera, np.r_[unprojected, interpolated].astype(dtype)).all()
            covered_count += len(depth)
    assert covered_count > 200


def test_a_point_one_part_in_100000_past_a_plane_is_not_visible():
    camera = bary.Camera.opencv(np.eye(3), np.eye(4), 1, 1, near=2, far=5)
    points = np.outer([2 - 2e-5, 2 - 1e-7, 5 + 1e-7, 5 + 5e-5], (0, 0, 1))
    mesh = bary.Mesh(SQUARE + np.array([0, 0, 9]), FACES)
    assert bary.visible(mesh, camera, points).tolist() == [False, True, True, False]
