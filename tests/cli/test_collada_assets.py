"""Files that a COLLADA model references are never overwritten, whether or not they are read."""

from pathlib import Path

import pytest

MESH = """<library_geometries><geometry><mesh><source id="p"><float_array>0 0 0 1 0 0 0 1 0
</float_array></source><vertices><input semantic="POSITION" source="#p"/></vertices>
<triangles><input semantic="VERTEX"/><p>0 1 2</p></triangles></mesh></geometry>
</library_geometries>"""


@pytest.mark.parametrize(
    "element",
    [
        "<image><init_from>file://bump%20map.png</init_from></image>",
        "<image><init_from><ref>bump map.png</ref></init_from></image>",
        '<instance_node url="bump%20map.png#node"/>',
    ],
)
def test_unread_file_is_not_overwritten(bary, element):
    Path("model.dae").write_text(f"<COLLADA>{MESH}<library>{element}</library></COLLADA>")
    Path("bump map.png").write_text("original")
    bary("render model.dae -o", "bump map.png", status=1, message="bump map.png")
    assert Path("bump map.png").read_text() == "original"
