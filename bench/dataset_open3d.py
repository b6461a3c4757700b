"""Usage: MESH COLMAP_DIRECTORY OUTPUT_DIRECTORY. Writes 16-bit depth maps with Open3D's ray caster.

It casts on every core, and OpenCV encodes one view while the next is cast.
"""

import importlib
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

# Only the benchmark's own environment has these, so the type checker is not shown them.
cv2, o3d = map(importlib.import_module, ["cv2", "open3d"])


def save(path: Path, depth: Any) -> None:
    depth[np.isinf(depth)] = 0
    cv2.imwrite(str(path), (depth * 1000 + 0.5).astype(np.uint16))


def main(mesh: Path, model: Path, output: Path) -> None:
    scene = o3d.t.geometry.RaycastingScene()
    scene.add_triangles(o3d.t.io.read_triangle_mesh(str(mesh)))
    width, height, fx, fy, cx, cy = map(float, (model / "cameras.txt").read_text().split()[2:])
    K = np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]])
    output.mkdir()
    with ThreadPoolExecutor(1) as encoder:
        for line in (model / "images.txt").read_text().splitlines()[::2]:
            _, *numbers, _, name = line.split()
            pose, values = np.eye(4), np.array(numbers, float)
            pose[:3, :3] = o3d.geometry.get_rotation_matrix_from_quaternion(values[:4])
            pose[:3, 3] = values[4:]
            rays = scene.create_rays_pinhole(K, pose, int(width), int(height))
            depth = scene.cast_rays(rays)["t_hit"].numpy()
            encoder.submit(save, (output / name).with_suffix(".png"), depth)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
