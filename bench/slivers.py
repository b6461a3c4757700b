"""Measures how the time of each query grows on meshes of long slivers.

Faces and points both grow tenfold, which may cost at most 25 times the time.
"""

import argparse
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from from_python import format_target, measure_min_seconds, run_tables
from numpy.typing import NDArray

import bary

Array = NDArray[Any]
SIZES, MAX_GROWTH = (5_000, 50_000), 25


def make_ring(
    count: int, radius: float, height: float, start: float = 0, turns: float = 1
) -> Array:
    angles = start + np.linspace(0, 2 * np.pi * turns, count + 1)
    return np.asarray(
        np.c_[radius * np.cos(angles), radius * np.sin(angles), np.full(count + 1, height)]
    )


def make_strip(a: Array, b: Array) -> Array:
    """Returns the (F, 3, 3) corners of the quads between two polylines."""
    return np.concatenate(
        [np.stack([a[:-1], a[1:], b[1:]], 1), np.stack([a[:-1], b[1:], b[:-1]], 1)]
    )


def make_fan(apex: Any, rim: Array) -> Array:
    return np.stack([np.broadcast_to(apex, rim[1:].shape), rim[:-1], rim[1:]], 1)


def rotate(corners: Array, seed: int = 0) -> Array:
    return np.asarray(corners @ np.linalg.qr(np.random.default_rng(seed).normal(size=(3, 3)))[0])


def make_cylinder(count: int, twist: float = 0) -> Array:
    return make_strip(make_ring(count // 2, 1, -3), make_ring(count // 2, 1, 3, twist))


def make_capped_cylinder(count: int) -> Array:
    top, bottom = make_ring(count // 4, 1, 3), make_ring(count // 4, 1, -3)
    caps = make_fan((0, 0, 3), top), make_fan(bottom[0], bottom)
    return np.concatenate([make_strip(bottom, top), *caps])


def make_helicoid(count: int) -> Array:
    rise = np.linspace((0, 0, -3), (0, 0, 3), count // 2 + 1)
    return make_strip(rise + make_ring(count // 2, 1, 0), rise - make_ring(count // 2, 1, 0))


def make_cylinder_and_grid(count: int) -> Array:
    """The grid cuts through the middle of the cylinder, where the slivers' centers are."""
    side = round((count / 4) ** 0.5)
    rows = [np.linspace((-3, y, 0), (3, y, 0), side + 1) for y in np.linspace(-3, 3, side + 1)]
    return np.concatenate([make_cylinder(count // 2), *map(make_strip, rows[:-1], rows[1:])])


SHAPES: dict[str, Callable[[int], Array]] = {
    "cylinder": lambda count: rotate(make_cylinder(count)),
    "upright": make_cylinder,
    "capped": lambda count: rotate(make_capped_cylinder(count)),
    "cone": lambda count: rotate(make_fan((0, 0, 2), make_ring(count, 1, -2))),
    "disc": lambda count: rotate(make_fan((0, 0, 0), make_ring(count, 1, 0))),
    "helicoid": lambda count: rotate(make_helicoid(count)),
    "hyperboloid": lambda count: rotate(make_cylinder(count, twist=1.5)),
    "crossing": lambda count: np.concatenate(
        [rotate(make_cylinder(count // 5), k) for k in range(5)]
    ),
    "mixed": lambda count: rotate(make_cylinder_and_grid(count)),
}
PLANAR_SHAPES: dict[str, Callable[[int], Array]] = {
    "diagonal": lambda count: make_strip(
        np.linspace((0, 1), (1, 0), count // 2 + 1), np.linspace((4, 5), (5, 4), count // 2 + 1)
    ),
    "fan": lambda count: make_fan((0, 0, 0), make_ring(count, 1, 0))[..., :2],
    "polygon": lambda count: make_fan((1, 0, 0), make_ring(count, 1, 0))[..., :2],
}


def make_mesh(corners: Array) -> bary.Mesh:
    positions = corners.reshape(-1, corners.shape[-1])
    return bary.Mesh(positions, np.arange(len(positions), dtype=np.int32).reshape(-1, 3))


def make_points(corners: Array, kind: str) -> Array:
    random, (count, _, width) = np.random.default_rng(1), corners.shape
    triangles = corners[random.integers(count, size=count)]
    if kind == "vertices":
        return np.asarray(triangles[np.arange(count), np.arange(count) % 3])
    if kind == "box":
        return random.uniform(corners.min((0, 1)), corners.max((0, 1)), (count, width))
    on_surface = np.einsum("pk,pkx->px", random.dirichlet((1, 1, 1), count), triangles)
    deviation = {"on": 0, "near": 0.01, "far": 100}[kind]
    return np.asarray(on_surface + random.normal(0, deviation, (count, width)))


def print_growth(
    shapes: dict[str, Callable[[int], Array]],
    kinds: str,
    make_call: Callable[[bary.Mesh, Array], Callable[[], object]],
    seconds: float,
) -> None:
    for name, make_shape in shapes.items():
        for kind in kinds.split():
            corners = [make_shape(count) for count in SIZES]
            calls = [make_call(make_mesh(each), make_points(each, kind)) for each in corners]
            small, large = (1e3 * measure_min_seconds(call, seconds / 20) for call in calls)
            print(f"{name:12}{kind:9}{small:9.2f}{large:9.2f}{large / small:7.1f}x", end="  ")
            print(format_target(large <= MAX_GROWTH * small, f"at most {MAX_GROWTH}x"))


def closest(options: argparse.Namespace) -> None:
    """5k and 50k faces and points, index included, in ms"""
    make_call = partial(partial, bary.closest)
    print_growth(SHAPES, "vertices on near box far", make_call, options.seconds)


def visible(options: argparse.Namespace) -> None:
    """5k and 50k faces and points, index included, in ms"""

    def make_call(mesh: bary.Mesh, points: Array) -> Callable[[], object]:
        return partial(bary.visible, mesh, bary.Camera.fit(mesh, 1920, 1080), points)

    print_growth(SHAPES, "vertices on box", make_call, options.seconds)


def locate(options: argparse.Namespace) -> None:
    """5k and 50k faces and points, in ms"""
    print_growth(PLANAR_SHAPES, "vertices on box", partial(partial, bary.locate), options.seconds)


def locate_grid(options: argparse.Namespace) -> None:
    """5k and 50k faces and samples, in ms"""

    def make_call(mesh: bary.Mesh, points: Array) -> Callable[[], object]:
        x, y = np.linspace(points.min(0), points.max(0), round(len(points) ** 0.5)).T
        return partial(bary.locate_grid, mesh, x, y)

    print_growth(PLANAR_SHAPES, "box", make_call, options.seconds)


if __name__ == "__main__":
    run_tables(__doc__, closest, visible, locate, locate_grid)
