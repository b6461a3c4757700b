"""Seed inputs for the target `collada`. Tags are on separate lines, for the line mutations."""

from collections.abc import Iterable


def format_source(name: str, values: str, stride: int, kind: str = "float") -> str:
    parameters = (
        "<param name='M' type='float4x4'/>" if stride == 16 else "<param name='A'/>" * stride
    )
    count = len(values.split())
    return (
        f"<source id='{name}'><{kind}_array id='{name}a' count='{count}'>{values}</{kind}_array>"
        f"<technique_common><accessor source='#{name}a' count='{count // stride}' "
        f"stride='{stride}' offset='0'>{parameters}</accessor></technique_common></source>"
    )


def format_input(semantic: str, source: str, offset: int = 0) -> str:
    return f"<input semantic='{semantic}' source='#{source}' offset='{offset}' set='{offset}'/>"


def format_document(primitives: str, nodes: str, libraries: str = "") -> str:
    positions = format_source("p", "0 0 0 9 0 0 0 9 0 1 1 0 2 1 0 1 2 0", 3)
    return (
        "<COLLADA version='1.4.1'><asset><up_axis>Z_UP</up_axis></asset><library_geometries>"
        f"<geometry id='g'><mesh>{positions}<vertices id='v'>{format_input('POSITION', 'p')}"
        f"{format_input('NORMAL', 'p')}</vertices>{primitives}</mesh></geometry>"
        f"</library_geometries>{libraries}<library_visual_scenes><visual_scene id='s'>{nodes}"
        "</visual_scene></library_visual_scenes><scene><instance_visual_scene url='#s'/></scene>"
        "</COLLADA>"
    ).replace("><", ">\n<")


VERTEX = format_input("VERTEX", "v")
MATRIX = "1 0 0 0 0 1 0 0 0 0 1 0 0 0 0 1"
TRIANGLE = f"<triangles count='1'>{VERTEX}<p>0 1 2</p></triangles>"
PRIMITIVES = (
    f"<polylist count='2'>{VERTEX}{format_input('COLOR', 'p')}<vcount>3 5</vcount>"
    f"<p>0 1 2 0 1 2 3 4</p></polylist><polygons>{VERTEX}<p>0 1 2 3</p><ph><p>0 1 2</p>"
    f"<h>3 4 5</h></ph><p>{'0 1 2 0 3 5 4 3 ' * 5}</p></polygons><trifans>{VERTEX}<p>0 1 2 3</p>"
    f"</trifans><tristrips>{VERTEX}<p>0 1 2 3</p></tristrips><lines/>"
)
NODES = (
    "<node id='a'><translate>1 2 3</translate><rotate>0 0 1 30</rotate><scale>-1 1 1</scale>"
    "<instance_geometry url='#g'/></node><node><lookat>0 0 1 0 0 0 0 1 0</lookat>"
    f"<skew>45 0 1 0 1 0 0</skew><matrix>{MATRIX}</matrix><instance_node url='#a'/>"
    "<node><instance_node url='#a'/><extra><visibility>0</visibility></extra></node></node>"
)
CONTROLLERS = (
    f"<controller id='k'><skin source='#o'><bind_shape_matrix>{MATRIX}</bind_shape_matrix>"
    f"{format_source('j', 'b', 1, 'Name')}{format_source('i', MATRIX, 16)}"
    f"{format_source('w', '0.5', 1)}<joints>{format_input('JOINT', 'j')}"
    f"{format_input('INV_BIND_MATRIX', 'i')}</joints><vertex_weights>{format_input('JOINT', 'j')}"
    f"{format_input('WEIGHT', 'w', 1)}<vcount>1 2 0 0 0 0</vcount><v>0 0 -1 0 0 0</v>"
    "</vertex_weights></skin></controller><controller id='o'><morph source='#g' method='RELATIVE'>"
    f"{format_source('t', 'g', 1, 'IDREF')}<targets>{format_input('MORPH_TARGET', 't')}"
    f"{format_input('MORPH_WEIGHT', 'w')}</targets></morph></controller>"
)
RIG = (
    "<node id='r'><node sid='b'><scale>2 2 2</scale></node></node><node>"
    "<instance_controller url='#k'><skeleton>#r</skeleton></instance_controller></node>"
)
TEXTURED = (
    f"<triangles material='y'>{VERTEX}{format_input('TEXCOORD', 'p')}"
    f"{format_input('TEXCOORD', 'p', 1)}<p>0 3 1 4 2 5</p></triangles>"
)
BINDING = (
    "<node><instance_geometry url='#g'><bind_material><technique_common>"
    "<instance_material symbol='y' target='#m'><bind_vertex_input semantic='U' input_set='1'/>"
    "</instance_material></technique_common></bind_material></instance_geometry></node>"
)


def format_materials(image: bytes) -> str:
    return (
        f"<image id='x'><init_from><hex>{image.hex()}</hex></init_from></image><image id='z'>"
        "<init_from>file://a%2etga</init_from></image><material id='m'><instance_effect url='#e'>"
        "<setparam ref='f'><float>0.5</float></setparam></instance_effect></material>"
        "<effect id='e'><profile_COMMON><newparam sid='c'><surface><init_from>x</init_from>"
        "</surface></newparam><newparam sid='d'><sampler2D><source>c</source><wrap_s>CLAMP</wrap_s>"
        "</sampler2D></newparam><technique><phong><diffuse><texture texture='d' texcoord='U'>"
        "<extra><repeatU>2</repeatU></extra></texture></diffuse><emission><color>1 0 0 1</color>"
        "<texture texture='z'/></emission><transparent opaque='RGB_ZERO'><texture texture='z'/>"
        "</transparent><transparency><param ref='f'/></transparency></phong><extra>"
        "<double_sided>0</double_sided></extra></technique></profile_COMMON></effect>"
    )


def create_collada_documents(image: bytes) -> Iterable[str]:
    """`image` is embedded. The documents also name the file a.tga."""
    yield format_document(PRIMITIVES, NODES)
    yield format_document(TRIANGLE, RIG, CONTROLLERS)
    yield format_document(TEXTURED, BINDING, format_materials(image))
