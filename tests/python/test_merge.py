"""Merging several meshes into one."""

import gc
import pickle
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import bary

CORNERS, FACES = np.array([[0, 0, 1], [4, 0, 1], [4, 4, 1], [0, 4, 1]]), [[0, 1, 2], [0, 2, 3]]


def create_translation(x):
    return [[1, 0, 0, x], [0, 1, 0, 0], [0, 0, 1, 0]]


def create_squares():
    image = np.random.default_rng(0).integers(256, size=(4, 4, 3), dtype=np.uint8)
    return [
        bary.Mesh(CORNERS, FACES, uv=CORNERS[:, :2] / 4, texture=image),
        bary.Mesh(CORNERS, FACES, colors=(200, 100, 0)),
        bary.Mesh(CORNERS, FACES, materials=[bary.Material(color=(0, 0.5, 0), unlit=True)]),
        bary.Mesh(CORNERS, FACES),
    ]


def test_merged_parts_render_the_same_after_sources_are_freed():
    expected = np.hstack([bary.render(mesh, bary.Camera.pixels(4, 4)) for mesh in create_squares()])
    scene = bary.merge((mesh, create_translation(4 * k)) for k, mesh in enumerate(create_squares()))
    gc.collect()
    for item in (scene, pickle.loads(pickle.dumps(scene)), bary.merge([scene])):
        assert_allclose(bary.render(item, bary.Camera.pixels(16, 4)).astype(int), expected, atol=1)
    assert pickle.loads(pickle.dumps(scene)).face_part.tolist() == [0, 0, 1, 1, 2, 2, 3, 3]


def test_many_instances_keep_their_order():
    mesh, count = create_squares()[0], 500
    scene = bary.merge([(mesh, create_translation(k)) for k in range(count)])
    offsets = np.arange(count)[:, None, None]
    assert_array_equal(scene.positions.reshape(-1, 4, 3), CORNERS + offsets * (1, 0, 0))
    assert_array_equal(scene.faces.reshape(-1, 2, 3), FACES + 4 * offsets)
    assert_array_equal(scene.face_part, np.arange(count).repeat(2))
    assert len(scene.part_names) == count
    assert scene.texture.shape == (4, 4, 3)


def test_names_polygons_and_vertex_data_are_preserved():
    Path("a.obj").write_text("o tile\nv 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nf 1 2 3 4\n")
    tile, plain = bary.load("a.obj"), create_squares()[3]
    tile.vertex_data = {"label": np.arange(4), "heat": np.ones(4)}
    plain.vertex_data = {"label": np.full(4, 9)}
    scene = bary.merge([tile, (plain, None)])
    assert scene.part_names == ["tile", ""]
    assert scene.face_polygon.tolist() == [0, 0, 1, 2]
    assert scene.vertex_data["label"].tolist() == [0, 1, 2, 3, 9, 9, 9, 9]
    assert scene.vertex_data["heat"].tolist() == [1] * 4 + [None] * 4


def test_empty_list_merges_to_an_empty_mesh():
    assert not bary.rasterize(bary.merge([]), bary.Camera.pixels(2, 2)).mask.any()


def test_bad_entries_are_named():
    mesh = create_squares()[3]
    with pytest.raises(TypeError, match=r"entries\[1\]'s mesh"):
        bary.merge([mesh, (np.eye(4), mesh)])
    with pytest.raises(ValueError, match=r"entries\[0\]'s model_to_world must have shape"):
        bary.merge([(mesh, np.eye(3))])
    with pytest.raises(ValueError, match=r"mesh 1: model_to_world\[0\]\[3\] is nan"):
        bary.merge([mesh, (mesh, create_translation(np.nan))])


def test_parts_of_any_size_are_merged_across_task_boundaries():
    generator, entries = np.random.default_rng(0), []
    for count in (3, 0, 20_000, 1, 0, 9_001, 17):
        positions, normals = generator.normal(size=(2, count, 3)).astype(np.float32)
        faces = generator.integers(max(count, 1), size=(count, 3))
        pose = np.r_[generator.normal(size=(3, 4)), [(0, 0, 0, 1)]]
        entries.append((bary.Mesh(positions, faces, normals=normals), pose))
    merged, first = bary.merge(entries, threads=3), 0
    for index, (mesh, pose) in enumerate(entries):
        rows, linear = slice(first, first + len(mesh.faces)), pose[:3, :3]
        normals = mesh.normals @ np.linalg.inv(linear)
        order = [0, 1, 2] if np.linalg.det(linear) > 0 else [0, 2, 1]
        assert np.allclose(merged.positions[rows], mesh.positions @ linear.T + pose[:3, 3])
        assert np.allclose(merged.normals[rows], normals / np.linalg.norm(normals, axis=1)[:, None])
        assert (merged.faces[rows] == mesh.faces[:, order] + first).all()
        assert (merged.face_part[rows] == index).all()
        first = rows.stop
