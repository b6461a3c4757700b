"""COLLADA's nodes, transforms and controllers."""

import re

import numpy as np
import pytest
from collada_writer import (
    INSTANCE,
    SQUARE,
    format_document,
    format_geometry,
    format_input,
    format_numbers,
    format_quad,
    format_source,
    load_document,
)
from numpy.testing import assert_allclose, assert_array_equal

import bary

X, Y, _ = SQUARE.T
CONTROLLER = '<instance_controller url="#skin"><skeleton>#root</skeleton></instance_controller>'


@pytest.mark.parametrize(
    ("elements", "expected"),
    [
        ("<matrix>0 2 0 5  1 0 0 6  3 0 -1 7  0 0 0 1</matrix>", (2 * Y + 5, X + 6, 3 * X + 7)),
        ("<translate>1 2 3</translate><scale>2 4 1</scale>", (2 * X + 1, 4 * Y + 2, 0 * X + 3)),
        ("<rotate>0 0 2 90</rotate><translate>1 0 0</translate>", (-Y, X + 1, 0 * X)),
        ("<rotate>1 1 1 -240</rotate>", (0 * X, X, Y)),
        ("<rotate>0 0 0 30</rotate>", (X, Y, 0 * X)),
        ("<lookat>5 0 0  0 0 0  0 0 1</lookat>", (0 * X + 5, X, Y)),
        ("<skew>45  0 1 0  1 0 0</skew>", (X + Y, Y, 0 * X)),
        ("<skew>-45  1 1 0  1 0 0</skew>", (X - Y, Y, 0 * X)),
    ],
)
def test_transform_elements_compose_in_order(elements, expected):
    mesh = load_document(format_document(nodes=f"<node>{elements}{INSTANCE}</node>"))
    assert_allclose(mesh.positions, np.transpose(expected), rtol=0, atol=1e-15)


def test_nodes_are_flattened_depth_first():
    library = (
        '<library_nodes><node id="shared"><node name="child"><translate>0 0 1</translate>'
        f"{INSTANCE}</node>{INSTANCE}</node></library_nodes>"
    )
    nodes = "".join(
        f'<node><translate>0 0 {z}</translate><instance_node url="#shared"/></node>' for z in (4, 2)
    )
    mesh = load_document(format_document(format_geometry() + library, nodes))
    assert mesh.positions[::4, 2].tolist() == [4, 5, 2, 3]
    assert [mesh.part_names[part] for part in mesh.face_part[::2]] == ["shared", "child"] * 2


def test_nesting_has_no_depth_limit():
    nodes = "<node><translate>0 0 1</translate>" * 20000 + INSTANCE + "</node>" * 20000
    assert load_document(format_document(nodes=nodes)).positions[0, 2] == 20000


def test_file_without_visual_scene_gives_its_geometries():
    text = re.sub("<library_visual_scenes>.*</scene>", "", format_document())
    assert load_document(text).part_names == ["shape"]


def test_cycle_is_rejected():
    with pytest.raises(bary.FormatError, match='"a" is its own ancestor'):
        load_document(format_document(nodes='<node id="a"><instance_node url="#a"/></node>'))


def test_exponential_instancing_is_rejected():
    instances = [f'<instance_node url="#n{i + 1}"/>' for i in range(40)]
    nodes = "".join(f'<node id="n{i}">{2 * text}</node>' for i, text in enumerate(instances))
    with pytest.raises(bary.FormatError, match="node and instance count exceeds the limit"):
        load_document(format_document(nodes=nodes))


@pytest.mark.parametrize(
    "flag",
    [
        "<visibility>{0:f}</visibility>",
        '<visibility sid="visibility" type="bool">{1}</visibility>',
        '<param name="visibility" type="bool">{0}</param>',
        "<visible>{0}</visible>",
    ],
)
def test_hidden_node_and_its_descendants_are_omitted(flag):
    nodes = "".join(
        f'<node name="{name}">{INSTANCE}<node name="{name}">{INSTANCE}</node><extra>'
        f'<technique profile="FCOLLADA">{flag.format(*values)}</technique></extra></node>'
        for name, values in (("hidden", (0, "false")), ("shown", (1, "true")))
    )
    with pytest.warns(UserWarning, match="2 meshes in hidden nodes"):
        assert load_document(format_document(nodes=nodes)).part_names == ["shown"] * 2


def create_translation(x, y, z):
    matrix = np.eye(4)
    matrix[:3, 3] = x, y, z
    return matrix


def format_skin(joints=("a", "b"), kind="Name", source="shape"):
    """The bind shape doubles the mesh. Joint a was bound at the origin, and b at x = 2. Vertices
    follow a; b; both equally, with weights that sum to 4; and the bind shape."""
    inverse_binds = [np.eye(4), create_translation(-2, 0, 0)]
    return (
        f'<library_controllers><controller id="skin"><skin source="#{source}"><bind_shape_matrix>'
        f"{format_numbers(np.diag([2, 2, 2, 1]))}</bind_shape_matrix>"
        f"{format_source('joints', joints, kind)}{format_source('weights', [1, 2])}"
        f"{format_source('matrices', inverse_binds, width='4x4')}<joints>"
        f"{format_input('JOINT', 'joints')}{format_input('INV_BIND_MATRIX', 'matrices')}</joints>"
        f'<vertex_weights count="4">{format_input("WEIGHT", "weights")}'
        f"{format_input('JOINT', 'joints', 1)}<vcount> 1 1 2 1 </vcount>"
        "<v>\n0 0  0 1  1 0 1 1  0 -1</v></vertex_weights></skin></controller>"
        "</library_controllers>"
    )


def format_skeleton(key="sid"):
    """Joint a has moved by 1 in z, and b by 3."""
    return (
        f'<node id="root"><node {key}="a"><translate>0 0 1</translate>'
        f'<node {key}="b"><translate>2 0 2</translate></node></node></node>'
    )


POSED = 2 * SQUARE + np.outer([1, 3, 2, 0], [0, 0, 1])


@pytest.mark.parametrize(
    ("kind", "key"), [("Name", "sid"), ("Name", "id"), ("Name", "name"), ("IDREF", "id")]
)
def test_skin_follows_its_joints_and_not_its_node(kind, key):
    other_skeleton = '<node sid="a"><translate>9 9 9</translate></node>'
    nodes = f"{other_skeleton}<node><scale>7 7 7</scale>{CONTROLLER}</node>{format_skeleton(key)}"
    mesh = load_document(format_document(format_geometry() + format_skin(kind=kind), nodes))
    assert_array_equal(mesh.positions, POSED)


@pytest.mark.parametrize(("version", "offset"), [("2.78.0", 0), ("2.80.40", 5), ("4.1.1", 5)])
def test_bind_shape_of_recent_blender_is_relative_to_parent(version, offset):
    tool = f"<contributor><authoring_tool>Blender {version}</authoring_tool></contributor>"
    parent = f"<node><translate>0 5 0</translate><node>{CONTROLLER}</node></node>"
    text = format_document(format_geometry() + format_skin(), format_skeleton() + parent, tool)
    assert_array_equal(load_document(text).positions, np.add(POSED, (0, offset, 0)))


def test_each_instance_of_a_rig_uses_its_own_joints():
    rig = f'<node id="rig"><node>{CONTROLLER}</node>{format_skeleton()}</node>'
    libraries = f"{format_geometry()}{format_skin()}<library_nodes>{rig}</library_nodes>"
    nodes = "".join(
        f'<node><translate>0 {y} 0</translate><instance_node url="#rig"/></node>' for y in (5, 9)
    )
    positions = load_document(format_document(libraries, nodes)).positions.reshape(2, 4, 3)
    assert_array_equal(positions[:, :3] - POSED[:3], [[[0, 5, 0]] * 3, [[0, 9, 0]] * 3])


def test_skin_rotates_normals_with_their_vertices():
    quad = format_quad(format_input("NORMAL", "n", 1), "1 0 2 0 3 0 0 0")
    geometry = format_geometry(SQUARE, quad, format_source("n", [[0, 0, 1]]))
    skeleton = '<node id="root" sid="a"><rotate>1 0 0 90</rotate></node><node sid="b"/>'
    nodes = f"{skeleton}<node>{CONTROLLER}</node>"
    mesh = load_document(format_document(geometry + format_skin(), nodes))
    expected = np.array([[0, -1, 0], [0, 0, 1], [0, -(0.5**0.5), 0.5**0.5], [0, 0, 1]])
    assert_allclose(mesh.normals[mesh.normal_faces], expected[mesh.faces], atol=1e-7)


def format_morph(method, target):
    return format_geometry(target, primitives="", name="target") + (
        f'<library_controllers><controller id="morph"><morph source="#shape" {method}>'
        f"{format_source('ids', ['target', 'unused'], 'IDREF')}{format_source('w', [0.25, 0])}"
        f"<targets>{format_input('MORPH_TARGET', 'ids')}{format_input('MORPH_WEIGHT', 'w')}"
        "</targets></morph></controller></library_controllers>"
    )


@pytest.mark.parametrize(("method", "scale"), [("", 1.5), ('method="RELATIVE"', 1.75)])
def test_morph_uses_stored_weights(method, scale):
    libraries = format_geometry() + format_morph(method, 3 * SQUARE)
    nodes = '<node><translate>0 0 1</translate><instance_controller url="#morph"/></node>'
    mesh = load_document(format_document(libraries, nodes))
    assert_array_equal(mesh.positions, np.add(scale * SQUARE, (0, 0, 1)))


def test_skin_applies_after_morph():
    libraries = format_geometry() + format_morph("", 3 * SQUARE) + format_skin(source="morph")
    mesh = load_document(
        format_document(libraries, f"{format_skeleton()}<node>{CONTROLLER}</node>")
    )
    assert_array_equal(mesh.positions, POSED + SQUARE)


def load_edited_skin(old, new):
    nodes = f"{format_skeleton()}<node>{CONTROLLER}</node>"
    return load_document(
        format_document(format_geometry() + format_skin(), nodes).replace(old, new)
    )


def test_unresolved_joint_keeps_bind_pose():
    with pytest.warns(UserWarning, match='"b", which is not defined'):
        assert load_edited_skin('sid="b"', "").positions[:, 2].tolist() == [1, 0, 0.5, 0]


def test_redundant_weight_count_is_ignored():
    mesh = load_edited_skin('<vertex_weights count="4"', '<vertex_weights count="0"')
    assert_array_equal(mesh.positions, POSED)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("0 -1</v>", "0 4</v>", "joint index 4, but there are 2 joints"),
        ("0 -1</v>", "2 0</v>", "weight index 2, but there are 2 weights"),
        ("1 1 2 1", "1 1 2 9", "has 10 indices"),
        ("float4x4", "float", "2 joints, but 0 inverse bind matrices"),
        ('"WEIGHT" source="#weights"', '"WEIGHT" source="#joints"', "expected numbers"),
    ],
)
def test_corrupt_skin_is_rejected(old, new, message):
    with pytest.raises(bary.FormatError, match=message):
        load_edited_skin(old, new)
