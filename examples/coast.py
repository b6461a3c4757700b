"""Regrids a tide from an irregular coastal mesh, and plots both. Needs matplotlib.

Usage: python examples/coast.py [OUTPUT.png]
"""

import sys

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.tri import Triangulation
from numpy.typing import NDArray

import bary

Floats = NDArray[np.float64]
CORNER = np.array([480_000.0, 5_900_000.0])  # UTM meters
WIDTH, HEIGHT = 60, 40  # km


def estimate_shore_distance(km: Floats) -> Floats:
    """Approximates the distance to a wavy coast or an island, and negative on land."""
    x, y = km.T
    coast = 31 + 4 * np.sin(x / 6) + 1.8 * np.sin(x / 2.3 + 1) - y
    island = np.hypot(x - 38, y - 13) - 5 - np.sin(3 * np.arctan2(y - 13, x - 38))
    return np.asarray(np.minimum(0.8 * coast, island))


def sample_shore() -> Floats:
    along, angle = np.linspace(0, WIDTH, 170), np.linspace(0, 2 * np.pi, 80, endpoint=False)
    coast = np.c_[along, 31 + 4 * np.sin(along / 6) + 1.8 * np.sin(along / 2.3 + 1)]
    island = (5 + np.sin(3 * angle))[:, None] * np.c_[np.cos(angle), np.sin(angle)]
    return np.vstack([coast, island + np.array([38, 13])])


def coastal_mesh() -> bary.Mesh:
    """Nodes are close together at the shore, and farther apart at sea."""
    candidates = np.random.default_rng(1).uniform(-0.1, 1.1, (12_000, 2)).clip(0, 1) * [
        WIDTH,
        HEIGHT,
    ]
    candidates = np.vstack(
        [[0, 0], [WIDTH, 0], candidates[estimate_shore_distance(candidates) > 0.3]]
    )
    nodes = sample_shore()
    for candidate, spacing in zip(
        candidates, 0.35 + 0.2 * estimate_shore_distance(candidates), strict=True
    ):
        if np.hypot(*(nodes - candidate).T).min() > spacing:
            nodes = np.vstack([nodes, candidate])
    faces = Triangulation(nodes[:, 0], nodes[:, 1]).triangles
    return bary.Mesh(
        CORNER + 1000 * nodes, faces[estimate_shore_distance(nodes[faces].mean(axis=1)) > 0.05]
    )


def main(output_path: str = "coast.png") -> None:
    mesh = coastal_mesh()
    km = (mesh.positions - CORNER) / 1000
    hours = np.arange(12.0)[:, None]
    amplitude = 0.5 + np.exp(-estimate_shore_distance(km) / 7)
    tide = amplitude * np.cos(km[:, 0] / 11 - hours / 2)  # (time, node)

    x = CORNER[0] + np.linspace(0, 1000 * WIDTH, 601)
    y = CORNER[1] + np.linspace(1000 * HEIGHT, 0, 401)  # north first, as in a GeoTIFF
    grids = bary.regrid(mesh, tide, x, y, axis=1)  # (time, y, x), and NaN on land

    figure, (left, right) = plt.subplots(1, 2, figsize=(9, 3.1), sharey=True, layout="constrained")
    left.triplot(km[:, 0], km[:, 1], mesh.faces, linewidth=0.4, color="#35608d")
    left.set(title=f"{len(mesh.faces):,} faces", ylabel="km north")
    image = right.imshow(grids[6], extent=(0, WIDTH, 0, HEIGHT), cmap="RdBu", vmin=-1.5, vmax=1.5)
    right.set(title=f"regridded to {len(x)} by {len(y)}", facecolor="#c9c2ae")
    for axes in left, right:
        axes.set(xlabel="km east", xlim=(0, WIDTH), ylim=(0, HEIGHT), aspect="equal")
    figure.colorbar(image, label="tide (m)", shrink=0.8)
    figure.savefig(output_path, dpi=100)


if __name__ == "__main__":
    main(*sys.argv[1:])
