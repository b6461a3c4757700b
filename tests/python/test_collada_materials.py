"""COLLADA's effects, images and UV bindings."""

import io
from pathlib import Path

import numpy as np
import pytest
from collada_writer import (
    SQUARE,
    format_document,
    format_geometry,
    format_input,
    format_material,
    format_quad,
    format_source,
    load_document,
)
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

ORANGE = (255, 128, 0)
LINEAR_HALF = ((0.5 + 0.055) / 1.055) ** 2.4
IMAGE = '<image id="image"><init_from>a b.png</init_from></image>'
DIFFUSE = '<diffuse><texture texture="image" texcoord="UV"/></diffuse>'


def encode_png(color):
    stream = io.BytesIO()
    Image.fromarray(np.full((1, 1, len(color)), color, np.uint8)).save(stream, "PNG")
    return stream.getvalue()


def load_with_material(shader, parameters="", *, images=IMAGE, sets=(0,), binding="", **options):
    """Each UV set is constant, with its `set` attribute as both coordinates."""
    Path("a b.png").write_bytes(encode_png(ORANGE))
    sources = "".join(format_source(f"uv{i}", [[i, i]] * 4) for i in sets)
    inputs = "".join(format_input("TEXCOORD", f"uv{i}", 0, f'set="{i}"') for i in sets)
    libraries = (
        format_geometry(SQUARE, format_quad(inputs, material="symbol"), sources)
        + format_material(shader, parameters, overrides=options.pop("overrides", ""))
        + f"<library_images>{images}</library_images>"
    )
    node = (
        '<node><instance_geometry url="#shape"><bind_material><technique_common>'
        f'<instance_material symbol="symbol" target="#paint">{binding}</instance_material>'
        "</technique_common></bind_material></instance_geometry></node>"
    )
    return load_document(format_document(libraries, node, **options))


def load_material(*arguments, **options):
    return load_with_material(*arguments, **options).materials[0]


def get_texel(texture):
    return tuple(texture.image[0, 0])


def format_binding(semantic, input_set):
    return (
        f'<bind_vertex_input semantic="{semantic}" input_semantic="TEXCOORD" '
        f'input_set="{input_set}"/>'
    )


@pytest.mark.parametrize("shader", ["lambert", "phong", "blinn"])
def test_colors_are_srgb(shader):
    material = load_material(
        f"<{shader}><emission><color>0 0.5 0 1</color></emission>"
        f"<diffuse><color> 0.5 0 1 </color></diffuse></{shader}>"
    )
    assert_allclose(material.color, (LINEAR_HALF, 0, 1, 1), rtol=1e-6)
    assert_allclose(material.emission, (0, LINEAR_HALF, 0), rtol=1e-6)
    assert (material.unlit, material.single_sided) == (False, False)


def test_constant_shader_shows_its_emission_unlit():
    material = load_material(f"<constant>{DIFFUSE.replace('diffuse', 'emission')}</constant>")
    assert (material.unlit, material.color, material.emission) == (True, (1,) * 4, (0,) * 3)
    assert get_texel(material.color_map) == ORANGE


def test_material_overrides_parameter_of_effect():
    shader = '<phong><diffuse><param ref="tint"/></diffuse></phong>'
    parameter = '<newparam sid="tint"><float4>1 0 0 1</float4></newparam>'
    override = '<setparam ref="tint"><float4>0 0 1 1</float4></setparam>'
    assert load_material(shader, parameter).color == (1, 0, 0, 1)
    assert load_material(shader, parameter, overrides=override).color == (0, 0, 1, 1)


@pytest.mark.parametrize(
    ("tool", "mode", "color", "factor", "expected"),
    [
        ("", "A_ONE", "1 1 1 0.5", 0.5, 0.25),
        ("", "A_ZERO", "1 1 1 0.5", 0.5, 0.75),
        ("", "RGB_ZERO", "0.5 0.5 0.5 1", 0.5, 0.75),
        ("", "RGB_ONE", "0.5 0.5 0.5 1", 0.5, 0.25),
        ("", "A_ONE", "0 0 0 0", 1, 0),
        ("", "", "0 0 0 1", 1, 1),
        ("", "", "1 1 1 1", 0, 1),
        ("", "RGB_ZERO", "1 1 1 1", 1, 1),
        ("", "", "", 0.25, 0.25),
        ("SketchUp 17.2", "", "1 1 1 1", 0.25, 0.25),
        ("Google SketchUp 6.4", "", "1 1 1 1", 0.25, 0.75),
        ("FBX COLLADA exporter", "", "1,0 1,0 1,0 1,0", "0,25", 0.75),
    ],
)
def test_opacity_follows_mode_and_exporter(tool, mode, color, factor, expected):
    transparent = f'<transparent opaque="{mode}"><color>{color}</color></transparent>'
    material = load_material(
        f"<phong>{transparent if color else ''}"
        f"<transparency><float>{factor}</float></transparency></phong>",
        asset=f"<contributor><authoring_tool>{tool}</authoring_tool></contributor>",
    )
    assert material.color[3] == pytest.approx(expected)
    assert material.alpha_mode == ("opaque" if expected == 1 else "blend")


@pytest.mark.parametrize(
    ("mode", "image", "mask", "alpha"),
    [
        ("A_ONE", "mask", (9, 9, 9, 51), 51),
        ("A_ONE", "mask", (51, 51, 51), 51),
        ("A_ZERO", "mask", (9, 9, 9, 51), 204),
        ("RGB_ZERO", "mask", (51, 51, 51), 204),
        ("A_ONE", "image", (0, 0, 0), 255),
    ],
)
def test_transparent_texture_becomes_alpha(mode, image, mask, alpha):
    Path("mask.png").write_bytes(encode_png(mask))
    transparent = f'<transparent opaque="{mode}"><texture texture="{image}"/></transparent>'
    images = IMAGE + '<image id="mask"><init_from>mask.png</init_from></image>'
    material = load_material(f"<phong>{DIFFUSE}{transparent}</phong>", images=images)
    assert get_texel(material.color_map) == (*ORANGE, alpha)


@pytest.mark.parametrize("flag", [0, 1])
def test_double_sided_extra_is_read(flag):
    extra = f"<extra><technique><double_sided>{flag}</double_sided></technique></extra>"
    assert load_material(f"<lambert/>{extra}").single_sided == (flag == 0)


@pytest.mark.parametrize(
    "content",
    [
        "<init_from>\n ./a%20b.png\n</init_from>",
        "<init_from>file:///C:/work/a%20b.png</init_from>",
        "<init_from>file://a b.png</init_from>",
        "<init_from> <ref>a%20b.png</ref> </init_from>",
        f'<init_from><hex format="png">{encode_png(ORANGE).hex(" ", 8)}</hex></init_from>',
        f"<data>{encode_png(ORANGE).hex().upper()}</data>",
    ],
)
def test_image_is_found(content):
    material = load_material(
        f"<phong>{DIFFUSE}</phong>", images=f'<image id="image">{content}</image>'
    )
    assert get_texel(material.color_map) == ORANGE


@pytest.mark.parametrize(
    "source",
    ["<source> surface </source>", "<source>image</source>", '<instance_image url="#image"/>'],
)
def test_sampler_gives_image_and_wrapping(source):
    parameters = (
        '<newparam sid="surface"><surface><init_from>image</init_from></surface></newparam>'
        f'<newparam sid="sampler"><sampler2D>{source}<wrap_s>MIRROR</wrap_s><wrap_t>CLAMP</wrap_t>'
        "<magfilter>NEAREST</magfilter></sampler2D></newparam>"
    )
    shader = f"<phong>{DIFFUSE.replace('image', 'sampler')}</phong>"
    texture = load_material(shader, parameters).color_map
    assert get_texel(texture) == ORANGE
    assert (texture.wrap, texture.filter) == (("mirror", "clamp"), "nearest")


def test_texture_placement_transforms_uvs():
    extra = "<extra><technique><repeatU>3</repeatU><offsetV>0.5</offsetV></technique></extra>"
    shader = f'<phong><diffuse><texture texture="image">{extra}</texture></diffuse></phong>'
    assert_array_equal(load_with_material(shader, sets=[2]).uv, [[6, 2.5]] * 4)


@pytest.mark.parametrize(
    ("sets", "bound_set", "expected"),
    [((0, 1), 1, 1), ((1, 2), 1, 1), ((5, 3), 3, 3), ((1,), None, 1), ((4,), 0, 4)],
)
def test_texture_uses_bound_uv_set(sets, bound_set, expected):
    binding = "" if bound_set is None else format_binding("UV", bound_set)
    mesh = load_with_material(f"<phong>{DIFFUSE}</phong>", sets=sets, binding=binding)
    assert_array_equal(mesh.uv, [[expected] * 2] * 4)


def test_emission_has_its_own_uv_set():
    shader = f'<phong><emission><texture texture="image" texcoord="E"/></emission>{DIFFUSE}</phong>'
    mesh = load_with_material(shader, sets=(1, 2), binding=format_binding("E", 2))
    assert (mesh.uv[0, 0], mesh.emission_uv[0, 0], mesh.materials[0].emission) == (1, 2, (1, 1, 1))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"images": ""}, "the texture is omitted"),
        ({"images": IMAGE.replace("a b", "lost%20one")}, "lost one.png"),
        ({"images": '<image id="image"><data>0g</data></image>'}, "not hexadecimal"),
        ({"sets": ()}, "faces that have no UVs"),
        ({"sets": (0, 1), "binding": format_binding("UV", 7)}, 'input_set="7"'),
    ],
)
def test_unusable_texture_is_reported(options, message):
    with pytest.warns(UserWarning, match=message):
        load_with_material(f"<phong>{DIFFUSE}</phong>", **options)
