"""rasterize_uv and pad."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import bary

CORNERS = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])


def create_square(low, high):
    return bary.Mesh(CORNERS, [[0, 1, 2], [0, 2, 3]], uv=low + (high - low) * CORNERS)


def test_padding_removes_the_seam():
    mesh = create_square(0.25, 0.75)
    hits = bary.rasterize_uv(mesh, 8, 8)
    baked = bary.interpolate(hits, mesh.faces, np.ones(4, np.float32))
    for pixels, at_border in (0, 0.5), (1, 1):
        padded = bary.pad(baked, hits.mask, pixels)
        assert_allclose(padded, np.pad(np.ones((4 + 2 * pixels,) * 2), 2 - pixels), atol=1e-6)
        assert bary.Texture(padded).sample([0.25, 0.5]) == pytest.approx(at_border)
    assert hits.mask.sum() == np.count_nonzero(baked) == 16


@pytest.mark.parametrize("shift", [0, 0.5, -3.25, 1000])
def test_baking_then_sampling_returns_the_value(shift):
    """A linear value is exact under bilinear filtering, wherever the chart lies."""
    mesh = create_square(shift + 0.125, shift + 0.875)
    hits = bary.rasterize_uv(mesh, 96, 50)
    baked = bary.interpolate(hits, mesh.faces, CORNERS.astype(np.float32))
    points = np.random.default_rng(1).uniform(0.03, 0.97, (500, 2))
    assert_allclose(bary.Texture(baked).sample(shift + 0.125 + 0.75 * points), points, atol=1e-4)


def test_every_point_of_a_real_model_reads_a_conservative_texel(models):
    mesh = bary.load(models / "spot" / "spot.obj")
    center_hits, hits = (
        bary.rasterize_uv(mesh, 200, 150, conservative=item) for item in (False, True)
    )
    assert_array_equal(hits.face[center_hits.mask], center_hits.face[center_hits.mask])
    weights = np.random.default_rng(2).dirichlet([0.2] * 3, 50)
    u, v = (weights @ mesh.uv[mesh.uv_faces]).reshape(-1, 2).T % 1
    texels = 149 - (v * 150).astype(int), (u * 200).astype(int)
    assert hits.mask[texels].all()
    assert not center_hits.mask[texels].all()
    uv = bary.interpolate(hits, mesh.uv_faces, mesh.uv)[hits.mask]
    rows, columns = np.nonzero(hits.mask)
    offsets = (uv - np.c_[(columns + 0.5) / 200, 1 - (rows + 0.5) / 150] + 0.5) % 1 - 0.5
    assert np.hypot(*(offsets * (200, 150)).T).max() <= 0.5**0.5 + 1e-3


def test_wrapped_faces_keep_their_indices():
    count = 100
    x, y = np.divmod(np.arange(count * count), count)
    uv = (np.c_[x, y][:, None] + [[0.1, 0.1], [1.1, 0.1], [0.1, 1.1]]).reshape(-1, 2) / count
    mesh = bary.Mesh(uv, np.arange(len(uv)).reshape(-1, 3), uv=uv - 0.5)
    expected = np.roll(np.arange(count * count).reshape(count, count).T[::-1], (50, 50), (0, 1))
    assert_array_equal(bary.rasterize_uv(mesh, count, count).face, expected)
    assert_array_equal(bary.rasterize_uv(mesh.prepare(), count, count).face, expected)
    assert bary.count_uv_overlaps(mesh, count, count) == 0


@pytest.mark.parametrize("dtype", [bool, np.uint8, ">i2", np.float16, np.complex128, "U3"])
def test_pad_keeps_any_type_and_layout(dtype):
    image = np.arange(60).reshape(2, 2, 5, 3).astype(dtype).T
    mask = np.zeros((3, 5), bool)
    mask[2, 0] = True
    expected = image.copy()
    expected[1:, :2] = image[2, 0]
    padded = bary.pad(image, mask, 1, wrap=False)
    assert padded.dtype == image.dtype
    assert_array_equal(padded, expected)


def test_padding_wraps_as_a_texture_does():
    mask = bary.rasterize_uv(create_square(0, 0.5), 8, 8).mask
    for options, value in ({}, 1), ({"wrap": False}, 0.25):
        padded = bary.pad(mask.astype(np.float32), mask, 1, **options)
        assert bary.Texture(padded).sample([0, 0]) == pytest.approx(value)


def test_pad_dilates_a_masked_array():
    image = np.ma.masked_equal([[5, 0, 0]], 0)
    assert bary.pad(image, ~image.mask, 1, wrap=False).tolist() == [[5, 5, None]]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: bary.rasterize_uv(bary.Mesh(CORNERS, [[0, 1, 2]]), 8, 8), "no UVs"),
        (lambda: bary.rasterize_uv(create_square(0, 1), 10**6, 10**6), "32768"),
        (lambda: bary.rasterize_uv(create_square(0, 1), -1, 8), "-1"),
        (lambda: bary.rasterize_uv(create_square(0, 1e6), 8, 8), "repeat"),
        (lambda: bary.pad(np.ones((2, 3)), np.ones((3, 2)), 1), r"mask must have shape \(2, 3\)"),
        (lambda: bary.pad(np.ones(3), np.ones(3), 1), "image must have shape"),
        (lambda: bary.pad(np.ones((2, 3)), np.ones((2, 3)), -2), "not -2"),
    ],
)
def test_invalid_arguments_are_rejected(call, message):
    with pytest.raises(ValueError, match=message):
        call()
