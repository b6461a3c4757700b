"""Times a whole dataset job beside an Open3D script: a COLMAP model's views, to 16-bit PNG.

The mesh is a hilly ground of a million faces, and it fills most of each 1280x720 view.
"""

import argparse
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image

HERE = Path(__file__).resolve().parent
SIDE = 708  # vertices, which gives 999,698 faces


def write_mesh(path: Path) -> None:
    x, y = np.meshgrid(*[np.linspace(-10, 10, SIDE)] * 2)
    z = sum(np.sin(k * x + 2 * k) * np.cos(k * y + k * k) / k for k in (1, 2.3, 5.1, 11.7)) / 2
    first_vertex = np.arange(SIDE * SIDE).reshape(SIDE, SIDE)[:-1, :-1].reshape(-1, 1)
    faces = np.full(2 * len(first_vertex), 3, [("count", "u1"), ("corners", "<i4", 3)])
    faces["corners"] = (first_vertex + np.array([0, 1, SIDE + 1, 0, SIDE + 1, SIDE])).reshape(-1, 3)
    header = (
        f"ply\nformat binary_little_endian 1.0\nelement vertex {SIDE * SIDE}\n"
        "property float x\nproperty float y\nproperty float z\n"
        f"element face {len(faces)}\nproperty list uchar int vertex_indices\nend_header\n"
    )
    positions = np.dstack([x, y, z]).astype("<f4")
    path.write_bytes(header.encode() + positions.tobytes() + faces.tobytes())


def write_cameras(directory: Path, views: int) -> None:
    """A ring of cameras that look down at the center: each turns about z, then tilts about x."""
    half_tilt, lines = np.radians(140) / 2, []
    for view, half_turn in enumerate(np.arange(views) * np.pi / views):
        c, s, cos, sin = np.cos(half_tilt), np.sin(half_tilt), np.cos(half_turn), np.sin(half_turn)
        lines.append(f"{view} {c * cos} {s * cos} {-s * sin} {c * sin} 0 0 14 1 {view}.jpg\n\n")
    (directory / "cameras.txt").write_text("1 PINHOLE 1280 720 1000 1000 640 360\n")
    (directory / "images.txt").write_text("".join(lines))


def measure(name: str, views: int, directory: Path, *command: str | Path) -> float:
    write_cameras(directory, views)
    start = time.perf_counter()
    with subprocess.Popen(command, cwd=directory) as process:
        _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if status:
        sys.exit(f"{name} failed")
    busy = (usage.ru_utime + usage.ru_stime) / seconds
    peak = usage.ru_maxrss / (1 << (20 if sys.platform == "darwin" else 10))
    size = np.mean([path.stat().st_size for path in (directory / name).iterdir()]) / 1000
    print(
        f"| {name} | {views} | {seconds:.2f} | {busy:.1f} | {peak:.0f} | {size:.0f} |", flush=True
    )
    return seconds


def compute_agreement(directory: Path, view: int) -> float:
    ours, theirs = (
        np.array(Image.open(directory / f"{n}/{view}.png"), int) for n in ["bary", "Open3D"]
    )
    return float(np.mean(np.abs(ours - theirs) <= 1))


def compare(directory: Path, program: Path, views: int) -> None:
    # In a process of its own, since a child's peak memory starts from its parent's.
    writer_process = multiprocessing.Process(target=write_mesh, args=[directory / "mesh.ply"])
    writer_process.start()
    writer_process.join()
    print("| Program | Views | Seconds | Cores busy | Peak MiB | kB a file |\n" + "|---" * 6 + "|")
    job = ["render", "mesh.ply", "--camera", ".", "--depth", "bary/{camera}.png"]
    measure("bary", max(views // 4, 1), directory, program, *job)
    ours = measure("bary", views, directory, program, *job)
    script = HERE / "dataset_open3d.py"
    theirs = measure("Open3D", views, directory, sys.executable, script, "mesh.ply", ".", "Open3D")
    agreed = min(compute_agreement(directory, view) for view in {0, views // 3, views - 1})
    print(f"\nbary is {theirs / ours:.1f} times as fast. {agreed:.3%} of pixels agree to a step.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--views", type=int, default=200)
    parser.add_argument("--program", type=Path, default=HERE.parent / "build/bary")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        compare(Path(scratch), options.program.resolve(), options.views)
