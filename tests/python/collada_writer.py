"""Fragments of COLLADA documents, for tests to combine."""

from pathlib import Path

import numpy as np

import bary

SQUARE = np.array([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]], float)
VERTEX = '<input semantic="VERTEX" source="#vertices" offset="0"/>'
INSTANCE = '<instance_geometry url="#shape"/>'


def format_numbers(values):
    return " ".join(map(str, np.ravel(values).tolist()))


def format_source(identifier, rows, kind="float", width=None):
    """`rows` has a row for each item. `width` gives one <param> of that many floats."""
    rows = np.asarray(rows)
    rows = rows.reshape(len(rows), -1)
    parameters = (
        f'<param name="M" type="float{width}"/>' if width else '<param name="C"/>' * rows.shape[1]
    )
    return (
        f'<source id="{identifier}"><{kind}_array id="{identifier}-array" count="{rows.size}">'
        f"{format_numbers(rows)}</{kind}_array><technique_common>"
        f'<accessor source="#{identifier}-array" count="{len(rows)}" stride="{rows.shape[1]}">'
        f"{parameters}</accessor></technique_common></source>"
    )


def format_input(semantic, source, offset=0, attributes=""):
    return f'<input semantic="{semantic}" source="#{source}" offset="{offset}" {attributes}/>'


def format_quad(inputs="", indices="0 1 2 3", material=""):
    return (
        f'<polylist count="1" material="{material}">{VERTEX}{inputs}<vcount>4</vcount>'
        f"<p>{indices}</p></polylist>"
    )


def format_geometry(positions=SQUARE, primitives=None, sources="", vertex_inputs="", name="shape"):
    """Every geometry uses the same ids for its sources, as some exporters' do."""
    return (
        f'<library_geometries><geometry id="{name}"><mesh>{format_source("positions", positions)}'
        f'{sources}<vertices id="vertices"><input semantic="POSITION" source="#positions"/>'
        f"{vertex_inputs}</vertices>{format_quad() if primitives is None else primitives}</mesh>"
        "</geometry></library_geometries>"
    )


def format_material(shader, parameters="", name="paint", overrides=""):
    return (
        f'<library_materials><material id="{name}"><instance_effect url="#{name}">{overrides}'
        f'</instance_effect></material></library_materials><library_effects><effect id="{name}">'
        f'<profile_COMMON>{parameters}<technique sid="common">{shader}</technique>'
        "</profile_COMMON></effect></library_effects>"
    )


def format_document(libraries=None, nodes=f"<node>{INSTANCE}</node>", asset="", version="1.4.1"):
    return (
        '<?xml version="1.0" encoding="utf-8"?>\n'
        f'<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="{version}">'
        f"<asset>{asset}</asset>{libraries or format_geometry()}<library_visual_scenes>"
        f'<visual_scene id="scene">{nodes}</visual_scene></library_visual_scenes>'
        '<scene><instance_visual_scene url="#scene"/></scene></COLLADA>\n'
    )


def load_document(text, name="model.dae"):
    Path(name).write_bytes(text.encode() if isinstance(text, str) else text)
    return bary.load(name)
