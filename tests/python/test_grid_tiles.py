"""Grids of many tiles, against `locate`, which finds the same points without tiles or bins."""

import numpy as np
import pytest

import bary


def make_lattice(side, generator, jitter=0.3):
    """Over the unit square, with faces in random order."""
    positions = np.mgrid[:side, :side].reshape(2, -1).T + generator.uniform(0, jitter, (side**2, 2))
    first = np.arange(side**2).reshape(side, side)[:-1, :-1].reshape(-1, 1)
    faces = (first + np.array([0, 1, side + 1, 0, side + 1, side])).reshape(-1, 3)
    return positions / (side - 1), generator.permutation(faces)


def make_fan(generator):
    angles, rim = np.sort(generator.uniform(0, 2 * np.pi, 5000)), np.arange(1, 5000)
    positions = np.r_[[[0, 0]], np.c_[np.cos(angles), np.sin(angles)]]
    return 0.5 + 0.6 * positions, np.c_[0 * rim, rim, rim + 1]


def make_lattice_with_outliers(generator):
    """A face at 1e14 has a tolerance of 1/16, so it contains samples far outside its corners."""
    positions, faces = make_lattice(60, generator)
    positions[:4] = [(-1e14, 0.5), (0.5, -1e14), (np.nan, 0), (0, np.inf)]
    return positions, faces[: len(faces) // 2]


MESH_MAKERS = {
    "coarse": lambda generator: make_lattice(9, generator),
    "dense": lambda generator: make_lattice(260, generator),
    "aligned": lambda generator: make_lattice(51, generator, jitter=0),
    "overlapping": lambda generator: (generator.random((900, 2)), np.arange(900).reshape(-1, 3)),
    "fan": make_fan,
    "outliers": make_lattice_with_outliers,
}
AXES = {
    "even": (np.linspace(0, 1, 701), np.linspace(1, 0, 201)),
    "uneven": (np.geomspace(1.1, 1e-3, 530), np.repeat(np.linspace(-0.1, 1, 65) ** 3, 2)),
    "row": (np.linspace(0, 1, 9001), np.array([0.5])),
    "column": (np.array([0.0]), np.linspace(0, 1, 70_001)),
}


def locate_samples(mesh, x, y):
    return bary.locate(mesh, np.stack(np.meshgrid(x, y), axis=-1))


@pytest.mark.parametrize("axes", AXES)
@pytest.mark.parametrize("kind", MESH_MAKERS)
def test_locate_grid_equals_locate(kind, axes):
    mesh = bary.Mesh(*MESH_MAKERS[kind](np.random.default_rng(1)))
    expected = locate_samples(mesh, *AXES[axes])
    for thread_count in 1, 3:
        actual = bary.locate_grid(mesh, *AXES[axes], threads=thread_count)
        assert np.array_equal(actual.face, expected.face)
        assert actual.weights.tobytes() == expected.weights.tobytes()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("channel_count", "width"), [(1, 21_001), (3, 7001), (7, 3001), (700, 31)])
def test_outputs_larger_than_the_caches_equal_interpolate(dtype, channel_count, width):
    generator = np.random.default_rng(2)
    mesh = bary.Mesh(*make_lattice(20, generator))
    values = generator.random((len(mesh.positions), channel_count)).astype(dtype)
    x, y = np.linspace(-0.1, 1, width), np.linspace(0, 1, 101)
    expected = bary.interpolate(bary.locate_grid(mesh, x, y), mesh.faces, values, fill=np.nan)
    assert bary.regrid(mesh, values, x, y).tobytes() == expected.tobytes()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("layer_count", "channel_count"), [(9, 1), (5, 2), (2, 3), (2, 4), (2, 5)])
@pytest.mark.parametrize("kind", ["dense", "aligned"])
def test_layers_with_nan_values_equal_interpolate(kind, layer_count, channel_count, dtype):
    generator = np.random.default_rng(3)
    mesh = bary.Mesh(*MESH_MAKERS[kind](generator))
    values = generator.random((layer_count, len(mesh.positions), channel_count)).astype(dtype)
    values[values < 0.05] = np.nan
    x, y = np.linspace(-0.1, 1, 221), np.linspace(0, 1, 51)
    hits = bary.locate_grid(mesh, x, y)
    expected = np.stack(
        [bary.interpolate(hits, mesh.faces, layer, fill=np.nan) for layer in values]
    )
    assert bary.regrid(mesh, values, x, y, axis=1).tobytes() == expected.tobytes()
