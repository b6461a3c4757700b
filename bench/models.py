"""A model of any size, in every format that bary reads by itself."""

import zipfile
from pathlib import Path

import numpy as np
import trimesh

import bary

MODEL_3MF = """<model xmlns="http://schemas.microsoft.com/3dmanufacturing/core/2015/02">
<resources><object id="1"><mesh><vertices>{}</vertices><triangles>{}</triangles></mesh></object>
</resources><build><item objectid="1"/></build></model>"""
RELATIONS_3MF = """<Relationships
xmlns="http://schemas.openxmlformats.org/package/2006/relationships"><Relationship Id="model"
Target="/3D/3dmodel.model" Type="http://schemas.microsoft.com/3dmanufacturing/2013/01/3dmodel"/>
</Relationships>"""


def create_torus(faces: int) -> bary.Mesh:
    """About `faces` faces, with normals, and UVs that leave a margin."""
    side = round((faces / 2) ** 0.5) + 1
    uv = np.mgrid[0 : 1 : side * 1j, 0 : 1 : side * 1j].reshape(2, -1).T
    (cos_u, cos_v), (sin_u, sin_v) = np.cos(2 * np.pi * uv.T), np.sin(2 * np.pi * uv.T)
    normals = np.c_[cos_u * cos_v, sin_v, sin_u * cos_v]
    positions = np.c_[cos_u, 0 * sin_v, sin_u] + 0.5 * normals
    first = np.arange(side * side).reshape(side, side)[:-1, :-1].reshape(-1, 1)
    corners = first + np.array([0, 1, side, 1, side + 1, side])
    positions, normals, uv = (
        np.ascontiguousarray(item, np.float32) for item in (positions, normals, 0.05 + 0.9 * uv)
    )
    return bary.Mesh(positions, corners.reshape(-1, 3).astype(np.int32), normals=normals, uv=uv)


def save_3mf(mesh: bary.Mesh, path: Path) -> None:
    vertex, face = '<vertex x="{:f}" y="{:f}" z="{:f}"/>\n', '<triangle v1="{}" v2="{}" v3="{}"/>\n'
    vertices = "".join(vertex.format(*row) for row in mesh.positions.tolist())
    faces = "".join(face.format(*row) for row in mesh.faces.tolist())
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("_rels/.rels", RELATIONS_3MF)
        archive.writestr("3D/3dmodel.model", MODEL_3MF.format(vertices, faces))


def save_every_format(mesh: bary.Mesh, directory: str) -> list[Path]:
    peer = trimesh.Trimesh(mesh.positions, mesh.faces, vertex_normals=mesh.normals, process=False)
    for name in "binary.ply", "binary.stl", "binary.glb", "text.obj", "text.off":
        peer.export(f"{directory}/{name}")
    peer.export(f"{directory}/text.ply", encoding="ascii")
    peer.export(f"{directory}/text.stl", file_type="stl_ascii")
    save_3mf(mesh, Path(directory, "zipped.3mf"))
    return sorted(Path(directory).iterdir())
