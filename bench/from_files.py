"""Times reading models: the whole `bary render` process beside F3D, and `load` beside trimesh.

Every time is the minimum of several runs, with the file in the page cache.
"""

import argparse
import os
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import geometric_mean

import numpy as np
import trimesh
from from_python import format_target, measure_min_seconds, run_c_bench
from PIL import Image

import bary

PROGRAM = Path(__file__).resolve().parents[1] / "build/bary"
SIDE = 512
TARGETED = (".obj", ".stl")


@contextmanager
def start_x_server() -> Iterator[str]:
    """An X server for F3D. Starting it is not counted."""
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield f":{server.stdout and server.stdout.readline().strip()}"
        finally:
            server.terminate()


def run(command: list[str], display_name: str) -> str:
    environment = os.environ | {"DISPLAY": display_name}
    return subprocess.run(
        command, env=environment, check=True, capture_output=True, text=True
    ).stderr


def measure(command: list[str], display_name: str, seconds: float) -> tuple[float, float]:
    """Returns milliseconds and peak megabytes. The last argument of `command` is its output."""
    # A child of this process would start with this process's peak.
    kilobytes = int(run(["time", "-f", "%M", *command], display_name).split()[-1])
    pixels = np.asarray(Image.open(command[-1]).convert("RGB"))
    if pixels.shape[:2] != (SIDE, SIDE) or (pixels != pixels[0, 0]).any(axis=2).mean() < 0.05:
        raise SystemExit(f"{command[0]} drew no model")
    return 1e3 * measure_min_seconds(partial(run, command, display_name), seconds), kilobytes / 1024


def print_mean(ratios: list[float], mean_target: int) -> None:
    mean = geometric_mean(ratios)
    status = format_target(mean >= mean_target, f"{mean_target}x")
    print(f"OBJ and STL: mean {mean:.1f}x, {status}")


def process(models: list[Path], options: argparse.Namespace) -> None:
    """a file to a 512x512 PNG, whole process, in ms and peak MB"""
    print(f"{'file':10}{'bary':>9}{'MB':>6}{'F3D':>9}{'MB':>6}{'ratio':>8}")
    ratios = []
    with start_x_server() as display_name:
        for model in (item for item in models if item.suffix in TARGETED):
            commands = [
                [PROGRAM, "render", model, f"--size={SIDE}x{SIDE}", "-o", f"{model}.bary.png"],
                [options.f3d, model, f"--resolution={SIDE},{SIDE}", "--output", f"{model}.f3d.png"],
            ]
            (ours, our_peak), (theirs, their_peak) = (
                measure(list(map(str, item)), display_name, options.seconds) for item in commands
            )
            ratios.append(theirs / ours)
            met = format_target(ratios[-1] >= 5 and our_peak < their_peak, "5x in less memory")
            print(
                f"{model.name:10}{ours:9.1f}{our_peak:6.0f}{theirs:9.1f}{their_peak:6.0f}", end=""
            )
            print(f"{ratios[-1]:7.1f}x  {met}")
    print_mean(ratios, 8)


def load(models: list[Path], options: argparse.Namespace) -> None:
    """a file to a mesh, in ms"""
    print(f"{'file':10}{'bary':>9}{'trimesh':>9}{'ratio':>8}")
    ratios = []
    for model in models:
        calls: list[Callable[[], object]] = [
            partial(bary.load, model),
            partial(trimesh.load_mesh, model, process=False),
        ]
        mesh, peer = bary.load(model), trimesh.load_mesh(model, process=False)
        np.testing.assert_array_equal(mesh.positions[mesh.faces], peer.triangles)
        ours, theirs = (1e3 * measure_min_seconds(call, options.seconds) for call in calls)
        ratios += [theirs / ours] if model.suffix in TARGETED else []
        met = format_target(theirs >= 5 * ours, "5x") if model.suffix in TARGETED else ""
        print(f"{model.name:10}{ours:9.2f}{theirs:9.1f}{theirs / ours:7.1f}x  {met}")
    print_mean(ratios, 10)


TABLES = {table.__name__: table for table in (process, load)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=list(TABLES), help="(%(default)s)")
    parser.add_argument("--scenes", default="80k,2m", help="(%(default)s)")
    parser.add_argument("--seconds", type=float, default=2, help="for each figure (%(default)s)")
    parser.add_argument("--f3d", default="f3d", help="the program (%(default)s)")
    options = parser.parse_args()
    if unknown := set(options.tables) - TABLES.keys():
        parser.error(f"there is no table {', '.join(unknown)}")
    with tempfile.TemporaryDirectory() as directory:
        run_c_bench("--scenes", options.scenes, "--export", directory)
        models = sorted(Path(directory).iterdir())
        for name in options.tables:
            print(f"\n{name}: {TABLES[name].__doc__}")
            TABLES[name](models, options)


if __name__ == "__main__":
    main()
