"""Replacing a mesh's attribute never leaves another array silently mismatched."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import bary

POSITIONS = np.array([(1, 0, 0), (0, 1, 0), (0, 0, 1), (-1, -1, -1)], float)
FACES = np.array([(0, 1, 2), (0, 3, 1), (1, 3, 2), (2, 3, 0)])
ATTRIBUTES = [("normals", "normal_faces", 3), ("uv", "uv_faces", 2), ("colors", "color_faces", 3)]


def create_rows(row_count, width):
    return np.random.default_rng(row_count).random((row_count, width))


def create_mesh(name="uv", index="uv_faces", width=2, row_count=4):
    return bary.Mesh(POSITIONS, FACES, **{name: create_rows(row_count, width), index: 3 - FACES})


def shade_vertices(mesh):
    return bary.shade(bary.closest(mesh, POSITIONS), mesh)


@pytest.mark.parametrize(("name", "index", "width"), ATTRIBUTES)
@pytest.mark.parametrize("row_count", [4, 12])
def test_ambiguous_index_is_rejected_until_assigned(name, index, width, row_count):
    mesh = create_mesh(name, index, width)
    setattr(mesh, name, create_rows(row_count, width))
    for copy in mesh, pickle.loads(pickle.dumps(mesh)):
        with pytest.raises(ValueError, match=f"mesh.{name} was replaced, so mesh.{index}"):
            shade_vertices(copy)
    with pytest.raises(ValueError, match=index):
        bary.interpolate(bary.closest(mesh, POSITIONS), getattr(mesh, index), getattr(mesh, name))
    setattr(mesh, index, getattr(mesh, index))
    assert_array_equal(getattr(mesh.prepare(), index), 3 - FACES)


@pytest.mark.parametrize(("name", "index", "width"), ATTRIBUTES)
def test_unambiguous_replacement_needs_no_index(name, index, width):
    mesh = create_mesh(name, index, width, row_count=6)
    setattr(mesh, name, getattr(mesh, name) / 2)
    assert_array_equal(getattr(mesh.prepare(), index), 3 - FACES)
    setattr(mesh, name, create_rows(4, width))
    assert_array_equal(getattr(mesh.prepare(), index), FACES)


def test_in_place_operator_keeps_the_index():
    mesh = create_mesh()
    mesh.uv *= 2
    assert_array_equal(mesh.prepare().uv_faces, 3 - FACES)


def test_index_may_be_assigned_before_its_values():
    mesh = create_mesh(row_count=6)
    mesh.uv_faces = FACES[::-1]
    mesh.uv = create_rows(4, 2)
    assert_array_equal(mesh.prepare().uv_faces, FACES[::-1])
    mesh.uv = create_rows(4, 2)
    with pytest.raises(ValueError, match="uv_faces"):
        mesh.prepare()


@pytest.mark.parametrize("order", [1, -1])
def test_assigned_index_covers_only_one_replacement(order):
    mesh = bary.Mesh(POSITIONS, FACES)
    for _ in range(2):
        for name, value in [("uv", create_rows(4, 2)), ("uv_faces", 3 - FACES)][::order]:
            setattr(mesh, name, value)
        assert_array_equal(pickle.loads(pickle.dumps(mesh)).prepare().uv_faces, 3 - FACES)
    mesh.uv = create_rows(4, 2)
    with pytest.raises(ValueError, match="uv_faces"):
        mesh.prepare()


def test_single_color_and_deletion_drop_the_index():
    mesh = create_mesh("colors", "color_faces", 3)
    mesh.colors = (255, 0, 0)
    assert_allclose(shade_vertices(mesh), [(1, 0, 0, 1)] * 4, atol=1e-6)
    mesh = create_mesh()
    del mesh.uv
    mesh.uv = create_rows(4, 2)
    assert_array_equal(mesh.uv_faces, FACES)


def test_emission_uv_is_stale_with_its_index():
    mesh = create_mesh()
    mesh.emission_uv = create_rows(4, 2)
    shade_vertices(mesh)
    mesh.uv, mesh.uv_faces = create_rows(4, 2), None
    with pytest.raises(ValueError, match="emission_uv"):
        shade_vertices(mesh)


@pytest.mark.parametrize("key", [np.s_[:, ::-1], np.s_[::-1], np.s_[1:]])
def test_replaced_faces_need_new_corner_indices(key):
    mesh = create_mesh()
    mesh.faces = mesh.faces[key]
    with pytest.raises(ValueError, match="uv_faces"):
        shade_vertices(mesh)
    mesh.uv_faces = mesh.uv_faces[key]
    assert_array_equal(mesh.prepare().uv_faces, (3 - FACES)[key])


@pytest.mark.parametrize("name", ["face_material", "face_part", "face_polygon"])
def test_face_labels_survive_flipping_but_not_reordering(name):
    mesh = bary.Mesh(POSITIONS, FACES, materials=[bary.Material()] * 4)
    setattr(mesh, name, np.arange(4))
    shade_vertices(mesh)
    hits = bary.Hits([0, 3])
    mesh.faces = mesh.faces[:, ::-1]
    assert bary.pick(hits, None, getattr(mesh, name)).tolist() == [0, 3]
    mesh.faces = mesh.faces[::-1]
    with pytest.raises(ValueError, match=name):
        bary.pick(hits, None, getattr(mesh, name))
    setattr(mesh, name, getattr(mesh, name)[::-1])
    assert bary.pick(hits, None, getattr(mesh, name)).tolist() == [3, 0]


def test_merge_rejects_vertex_data_of_replaced_positions():
    mesh = bary.Mesh(POSITIONS, FACES[:1])
    mesh.vertex_data["heat"] = np.arange(4)
    mesh.positions = POSITIONS[:3]
    with pytest.raises(ValueError, match="heat"):
        bary.merge([mesh, mesh])


@pytest.mark.parametrize(
    "arguments", [{"uv_faces": FACES}, {"color_faces": FACES, "colors": (1, 0, 0)}]
)
def test_index_without_rows_is_rejected(arguments):
    with pytest.raises(ValueError, match="_faces is given, but there is no array"):
        bary.Mesh(POSITIONS, FACES, **arguments)


def test_texture_without_uv_is_rejected():
    with pytest.raises(ValueError, match="texture is given, but uv is None"):
        bary.Mesh(POSITIONS, FACES, texture=np.zeros((2, 2, 3), np.uint8))
