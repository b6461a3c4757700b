"""Bakes vertex colors to a texture, and renders the model with each. Needs Pillow.

Usage: python examples/bake_colors.py [OUTPUT.png]
"""

import sys

import numpy as np
from PIL import Image

import bary

SIZE = 256


def create_torus(u_count: int = 160, v_count: int = 60) -> bary.Mesh:
    """Returns a torus with vertex colors, unwrapped to one chart."""
    s, t = np.indices((u_count, v_count)).reshape(2, -1) / [[u_count - 1], [v_count - 1]]
    theta, phi = 2 * np.pi * s, 2 * np.pi * t
    radius = 1 + 0.45 * np.cos(phi)
    positions = np.c_[radius * np.cos(theta), 0.45 * np.sin(phi), radius * np.sin(theta)]
    base_index = np.arange(u_count * v_count).reshape(u_count, v_count)[:-1, :-1].reshape(-1, 1, 1)
    faces = (base_index + np.array([[0, 1, v_count], [1, v_count + 1, v_count]])).reshape(-1, 3)
    hue = 0.6 + 0.4 * np.cos(theta[:, None] + [0, 2, 4])
    stripes = np.clip(1 + 2 * np.sin(9 * theta + 2 * phi), 0.35, 1)
    uv = np.c_[0.08 + 0.84 * s, 0.25 + 0.5 * t]
    return bary.Mesh(positions, faces, uv=uv, colors=hue * stripes[:, None])


def main(output_path: str = "bake_colors.png") -> None:
    torus = create_torus()
    hits = bary.rasterize_uv(torus, SIZE, SIZE, conservative=True)
    texture = bary.pad(bary.to_srgb(bary.shade(hits, torus)), hits.mask, 8)
    textured = bary.Mesh(torus.positions, torus.faces, uv=torus.uv, texture=texture)

    camera = bary.Camera.fit(torus, SIZE, SIZE, view=(0, 45))
    before, after = (bary.render(mesh, camera) for mesh in (torus, textured))
    Image.fromarray(np.hstack([before, texture, after])).save(output_path)


if __name__ == "__main__":
    main(*sys.argv[1:])
