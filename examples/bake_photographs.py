"""Bakes calibrated photographs of a mesh into one texture.

The photographs are synthetic: renders of the built-in model with lens distortion.
For your own, pair the images with the cameras that bary.load_cameras() gives.
"""

import argparse
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray
from PIL import Image

import bary

Pixels = NDArray[np.uint8]


def render_photographs(model: bary.Mesh, count: int) -> Iterator[tuple[Pixels, bary.Camera]]:
    """Yields `count` views along a golden-angle spiral."""
    for k in range(count):
        view = 137.5 * k, np.degrees(np.arcsin((2 * k + 1) / count - 1))
        fit = bary.Camera.fit(model, 1280, 960, view=view)
        distortion = (-0.2, 0.05, 0, 0)
        camera = bary.Camera.opencv(fit.K, fit.world_to_camera, 1280, 960, distortion=distortion)
        yield bary.render(model, camera, shading="unlit", background="white")[..., :3], camera


def find_depth_edges(mesh: bary.Mesh, camera: bary.Camera) -> NDArray[np.bool_]:
    """Masks the pixels next to a depth discontinuity, which mix two surfaces' colors."""
    depth = bary.rasterize(mesh, camera, weights=False).depth
    edges = np.hypot(*np.gradient(depth)) > 10 * depth / camera.K[0, 0]
    return bary.pad(edges, edges, 1, wrap=False)


def bake_texture(
    mesh: bary.Mesh, views: Iterable[tuple[Pixels, bary.Camera]], size: list[int]
) -> Pixels:
    texels = bary.rasterize_uv(mesh, *size, conservative=True)
    hits = texels[texels.mask]
    points = bary.interpolate(hits, mesh.faces, mesh.positions)
    normals = bary.normals(hits, mesh)
    color_sum, weight_sum = np.zeros((len(points), 3)), np.zeros(len(points))
    for photograph, camera in views:
        visible = np.flatnonzero(bary.visible(mesh, camera, points))
        x, y, _ = camera.project(points[visible]).T
        uv = np.column_stack([x / camera.width, 1 - y / camera.height])
        # A photograph has the most weight where it faces the surface.
        rays = camera.position - points[visible]
        confidence = ((rays * normals[visible]).sum(axis=1) / np.linalg.norm(rays, axis=1)) ** 8
        confidence[find_depth_edges(mesh, camera)[y.astype(int), x.astype(int)]] *= 1e-6
        colors = bary.Texture(photograph, wrap="clamp").sample(uv)
        color_sum[visible] += confidence[:, None] * colors
        weight_sum[visible] += confidence
    observed = weight_sum > 0
    print(f"{observed.mean():.1%} of the texels were visible")
    texture, mask = np.zeros((*texels.shape, 3), np.uint8), texels.mask
    mask[texels.mask] = observed
    texture[mask] = bary.to_srgb(color_sum[observed] / weight_sum[observed, None])
    return bary.pad(texture, mask, 8)


parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("output")
parser.add_argument("--views", type=int, default=16)
parser.add_argument("--size", type=int, nargs=2, default=[2048, 256], metavar=("WIDTH", "HEIGHT"))
options = parser.parse_args()

model = bary.example()
geometry = bary.Mesh(model.positions, model.faces, uv=model.uv, uv_faces=model.uv_faces).prepare()
Image.fromarray(
    bake_texture(geometry, render_photographs(model, options.views), options.size)
).save(options.output)
