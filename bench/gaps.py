"""Looks for what is slower than it need be, in every call and command, and lists the worst first.

A job is compared with the same job on ideal arrays, or else with its floor: the time that one
core takes to copy as many bytes as the job must read and write.
"""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from from_files import PROGRAM
from from_python import ROUNDS, format_target, measure_min_seconds, run_tables
from models import create_torus, save_every_format
from numpy.typing import NDArray

import bary

Array = NDArray[Any]
Call = Callable[[], object]
Row = tuple[str, float, float]  # a job, its seconds, and the seconds that it is compared with
LIGHT, HEAVY = 80_000, 2_000_000
random = np.random.default_rng(1)


def print_ranking(rows: Iterable[Row], beside: str) -> None:
    print(f"{'':52}{'bary':>10}{beside:>10}{'ratio':>7}")
    for name, ours, ideal in sorted(rows, key=lambda row: row[2] / row[1]):
        print(f"{name:52}{1e3 * ours:10.3f}{1e3 * ideal:10.3f}{ours / ideal:7.1f}")


def measure_warm_seconds(call: Call, seconds: float) -> float:
    """Times `call` once there is memory to recycle for the two results that the timer holds."""
    measure_min_seconds(call, 0)
    return measure_min_seconds(call, seconds)


@cache
def measure_seconds_per_byte() -> float:
    source, target = np.ones((2, 1 << 27), np.uint8)
    return measure_min_seconds(partial(np.copyto, target, source), 0.1) / (2 * source.nbytes)


def count_bytes(value: object) -> int:
    if isinstance(value, bary.Hits):
        return count_bytes([value.face, value.weights, value.depth, value.distance])
    if isinstance(value, bary.Mesh):
        return count_bytes(list(vars(value).values()))
    if isinstance(value, bary.Texture):
        return value.image.nbytes
    if isinstance(value, Path):
        return value.stat().st_size
    if isinstance(value, list | tuple):
        return sum(map(count_bytes, value))
    return value.nbytes if isinstance(value, np.ndarray) else 0


def compare_with_floor(name: str, call: partial[Any], seconds: float) -> Row:
    return (
        name,
        measure_warm_seconds(call, seconds),
        count_bytes([call.args, call()]) * measure_seconds_per_byte(),
    )


def jobs(faces: int, width: int, height: int) -> dict[str, partial[Any]]:
    """Every call that does real work, with about as many points as pixels."""
    mesh = create_torus(faces)
    assert mesh.uv is not None
    bare, flat = bary.Mesh(mesh.positions, mesh.faces), bary.Mesh(mesh.uv, mesh.faces)
    camera = bary.Camera.fit(mesh, width, height, view=(30, 35))
    hits, count = bary.rasterize(mesh, camera), len(mesh.positions)
    points = bary.interpolate(hits, mesh.faces, mesh.positions)
    image, linear = bary.render(mesh, camera), bary.shade(hits, mesh)
    mesh.texture = texture = bary.Texture(image[..., :3])
    uv, labels = bary.interpolate(hits, mesh.faces, mesh.uv), np.arange(len(mesh.faces))
    pairs = random.random((width * height, 3, 2)), random.random((width * height, 2))
    axes, heights = (np.linspace(0, 1, width), np.linspace(0, 1, height)), random.random(count)
    arguments_by_name: dict[str, tuple[Any, ...]] = {
        "rasterize": (bary.rasterize, bare, camera),
        "render": (bary.render, mesh, camera),
        "interpolate": (bary.interpolate, hits, mesh.faces, mesh.positions),
        "interpolate, a fill a channel": (
            partial(bary.interpolate, fill=(0, 0, 1)),
            *(hits, mesh.faces, mesh.positions),
        ),
        "scatter": (bary.scatter, hits, mesh.faces, points, count),
        "pick, by vertex": (bary.pick, hits, mesh.faces, labels[:count]),
        "pick, by face": (bary.pick, bary.Hits(hits.face), None, labels),
        "normals": (bary.normals, hits, mesh),
        "normals, flat": (bary.normals, hits, bare),
        "vertex_normals": (bary.vertex_normals, bare),
        "shade": (bary.shade, hits, mesh),
        "shade, lit": (partial(bary.shade, shading="lit", camera=camera), hits, mesh),
        "to_srgb": (bary.to_srgb, linear),
        "rasterize_uv": (bary.rasterize_uv, mesh, width, height),
        "rasterize_uv, conservative": (
            partial(bary.rasterize_uv, conservative=True),
            *(mesh, width, height),
        ),
        "count_uv_overlaps": (bary.count_uv_overlaps, mesh, width, height),
        "pad": (bary.pad, linear, hits.mask, 16),
        "merge": (bary.merge, [(mesh, np.diag([2, 2, 2, 1])), mesh]),
        "prepare": (bary.Mesh.prepare, bare),
        "Camera.project": (camera.project, points),
        "visible": (bary.visible, bare, camera, points[hits.mask]),
        "closest": (bary.closest, bare, 1.01 * points[hits.mask][::8]),
        "locate": (bary.locate, flat, pairs[1]),
        "locate_grid": (bary.locate_grid, flat, *axes),
        "regrid": (bary.regrid, flat, heights, *axes),
        "Texture": (bary.Texture, image),
        "Texture, float32": (bary.Texture, linear),
        "Texture.sample": (texture.sample, uv),
        "weights": (bary.weights, *pairs),
        "classify": (bary.classify, *pairs),
        "area": (bary.area, pairs[0]),
        "blend": (bary.blend, pairs[0], bary.weights(*pairs)),
    }
    return {
        name: partial(call, *arguments) for name, (call, *arguments) in arguments_by_name.items()
    }


def calls(options: argparse.Namespace) -> None:
    """from Python, in ms"""
    for faces, width, height in (1000, 64, 64), (LIGHT, 1920, 1080), (HEAVY, 1920, 1080):
        print(f"{faces:,} faces at {width}x{height}")
        named_calls = jobs(faces, width, height).items()
        print_ranking(
            (compare_with_floor(name, call, options.seconds / 20) for name, call in named_calls),
            "floor",
        )


def make_strided(array: Array) -> Array:
    """As columns of a wider table."""
    return np.concatenate([array, array], axis=-1)[..., : array.shape[-1]]


def widen_type(array: Array) -> Array:
    return array.astype({"f": np.float64, "i": np.int64}.get(array.dtype.kind, array.dtype))


def convert_arrays(value: Any, convert: Callable[[Array], Array]) -> Any:
    if isinstance(value, bary.Mesh):
        fields = {name: convert_arrays(item, convert) for name, item in vars(value).items()}
        value = bary.Mesh(value.positions, value.faces)
        vars(value).update(fields)
    return convert(value) if isinstance(value, np.ndarray) and value.ndim > 1 else value


def time_array_layouts(faces: int, seconds: float) -> Iterator[Row]:
    ideal = jobs(faces, 1920, 1080)
    kinds: dict[str, Callable[[Array], Array]]
    kinds = {"64 bits": widen_type, "strided": make_strided, "Fortran order": np.asfortranarray}
    for name in "rasterize", "render", "interpolate", "normals", "regrid", "weights", "Texture":
        call = ideal[name]
        best = measure_warm_seconds(call, seconds)
        for kind, convert in kinds.items():
            arguments = [convert_arrays(item, convert) for item in call.args]
            yield (
                f"{name}, {kind}",
                measure_warm_seconds(partial(call.func, *arguments), seconds),
                best,
            )
    mesh, camera = ideal["rasterize"].args
    best = measure_min_seconds(
        partial(bary.rasterize, mesh, camera, out=ideal["rasterize"]()), seconds
    )
    moving = measure_warm_seconds(
        lambda: bary.rasterize(bary.Mesh(mesh.positions, mesh.faces), camera), seconds
    )
    yield "rasterize, a new Mesh and no out=", moving, best


def arrays(options: argparse.Namespace) -> None:
    """arrays as users have them, beside packed float32 and int32, at 1920x1080, in ms"""
    for faces in LIGHT, HEAVY:
        print(f"{faces:,} faces")
        print_ranking(time_array_layouts(faces, options.seconds / 20), "ideal")


def formats(options: argparse.Namespace) -> None:
    """load, in ms"""
    for faces in 1000, HEAVY // 4:
        print(f"{faces:,} faces")
        with tempfile.TemporaryDirectory() as directory:
            loads = [
                partial(bary.load, item)
                for item in save_every_format(create_torus(faces), directory)
            ]
            seconds = options.seconds / 10
            print_ranking(
                (compare_with_floor(item.args[0].name, item, seconds) for item in loads), "floor"
            )


# A command, the extensions of its output, and the bytes of a pixel.
OUTPUTS = [
    ("render -o", "png jpg npy", 4),
    ("render --depth", "png exr npy", 4),
    ("render --faces", "png npy", 4),
    ("render --weights", "exr npy", 12),
    ("render --normals", "png exr npy", 12),
    ("render --mask", "png npy", 1),
    ("render --parts", "png npy", 4),
    ("bake --what=colors -o", "png jpg exr npy", 16),
    ("bake --what=normals -o", "png npy", 12),
    ("bake --what=positions -o", "npy", 12),
]


def time_commands(width: int, height: int, directory: str, seconds: float) -> Iterator[Row]:
    def time_command(*arguments: str) -> float:
        command = [str(PROGRAM), *arguments]
        return measure_min_seconds(
            partial(subprocess.run, command, check=True, capture_output=True), seconds
        )

    start = time_command("--version")
    yield "info", time_command("info", "--example"), start
    for command, extensions, size in OUTPUTS:
        for extension in extensions.split():
            output = Path(directory, f"out.{extension}")
            ours = time_command(
                *command.split(), str(output), "--example", f"--size={width}x{height}"
            )
            moved = 2 * size * width * height + output.stat().st_size
            yield f"{command} .{extension}", ours, start + moved * measure_seconds_per_byte()


def commands(options: argparse.Namespace) -> None:
    """the whole process on the built-in model, whose floor includes starting it, in ms"""
    for width, height in (64, 64), (1920, 1080), (7680, 4320):
        print(f"{width}x{height}")
        with tempfile.TemporaryDirectory() as directory:
            print_ranking(time_commands(width, height, directory, options.seconds / 20), "floor")


def compare_thread_counts(faces: int, width: int, height: int, seconds: float) -> Iterator[Row]:
    for name, call in jobs(faces, width, height).items():
        # Over several calls, so that those which wait for a thread that lost its core count.
        timers = [
            partial(measure_min_seconds, partial(call, threads=count), seconds, 8)
            for count in (2, 1)
        ]
        two, one = np.median([[timer() for timer in timers] for _ in range(ROUNDS)], axis=0)
        yield f"{name}, {faces:,} faces at {width}x{height}", two, one


def threads(options: argparse.Namespace) -> None:
    """two threads beside one, in ms: the worst, alone and beside a busy process"""
    for program in "pass", "while True: pass":
        with subprocess.Popen([sys.executable, "-c", program]) as other:
            try:
                sizes = (100, 64, 64), (1000, 128, 128), (5000, 256, 256), (20_000, 640, 480)
                rows = [
                    row
                    for size in sizes
                    for row in compare_thread_counts(*size, options.seconds / 500)
                ]
            finally:
                other.kill()
        worst = sorted(rows, key=lambda row: row[2] / row[1])[:8]
        print_ranking(worst, "one")
        print(format_target(worst[0][1] <= 1.1 * worst[0][2], "no loss past 10%"))


if __name__ == "__main__":
    run_tables(__doc__, calls, arrays, formats, commands, threads)
