"""Times jobs with the working tree's build and with the one from `make baseline`.

Each build runs in a process of its own. They take turns, and each time is the minimum.
"""

import argparse
import multiprocessing
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import cache, partial
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NamedTuple

import dataset
import numpy as np
from numpy.typing import NDArray
from PIL import Image

BUILD_DIRECTORY = Path(__file__).resolve().parents[1] / "build"
TARGETS = {"regrid": 2.5, "scatter": 1.5, "merge": 1.5, "visible": 1.5, "dataset": 1.7}
COMPARED_VALUES, DATASET_VIEWS = 100_000, 24

Array = NDArray[Any]


class Job(NamedTuple):
    run: Callable[[], Any]
    get_values: Callable[[Any], Array] = np.asarray  # of the result of `run`, to compare
    tolerance: float = 1e-4


class Build(NamedTuple):
    directory: Path
    scratch_directory: Path


# bary is imported inside functions, since only a worker process knows which build it runs.
def create_regrid_job(face_count: int, layout: str, _: Build) -> Job:
    import planar_scenes

    return Job(planar_scenes.create_regrid_call(face_count, planar_scenes.LAYOUTS[layout]))


@cache
def create_torus_view(face_count: int) -> tuple[Any, Any]:
    import models

    import bary

    mesh = models.create_torus(face_count)
    return mesh, bary.Camera.fit(mesh, 1920, 1080, view=(30, 35))


def create_scatter_job(channel_count: int, _: Build) -> Job:
    import bary

    mesh, camera = create_torus_view(2_000_000)
    hits = bary.rasterize(mesh, camera)
    samples = np.random.default_rng(1).random((*hits.shape, channel_count), np.float32)
    return Job(
        partial(bary.scatter, hits, mesh.faces, samples, len(mesh.positions)), tolerance=1e-2
    )


def create_merge_job(face_count: int, copy_count: int, _: Build) -> Job:
    import bary

    mesh = create_torus_view(face_count)[0]
    instances = [(mesh, np.diag([1 + k / copy_count, 1, 2, 1])) for k in range(copy_count)]
    return Job(partial(bary.merge, instances), lambda merged: merged.positions)


def create_visible_job(face_count: int, _: Build) -> Job:
    import bary

    (mesh, camera), random, count = create_torus_view(face_count), np.random.default_rng(2), 10**6
    hits = bary.Hits(random.integers(len(mesh.faces), size=count), random.dirichlet([1] * 3, count))
    points = bary.interpolate(hits, mesh.faces, mesh.positions)
    return Job(partial(bary.visible, mesh, camera, points))


def create_dataset_job(outputs: list[str], build: Build) -> Job:
    directory = build.scratch_directory
    dataset.write_mesh(directory / "mesh.ply")
    dataset.write_cameras(directory, DATASET_VIEWS)
    command = [str(build.directory / "bary"), "render", "mesh.ply", "--camera", "."]
    command += [f"--{name}={name}/{{camera}}.png" for name in outputs]

    def read_first_view(_: object) -> Array:
        return np.concatenate(
            [np.array(Image.open(directory / name / "0.png")).ravel() for name in outputs]
        )

    return Job(partial(subprocess.run, command, cwd=directory, check=True), read_first_view, 1)


REGRID_LAYOUTS = "float64", "float32", "uneven", "3 channels", "16 channels", "8 layers"
JOB_FACTORIES: dict[str, Callable[[Build], Job]] = {
    **{
        f"regrid {face_count:,} faces, {layout}": partial(create_regrid_job, face_count, layout)
        for face_count in (10_000, 1_000_000)
        for layout in REGRID_LAYOUTS
    },
    **{f"scatter {n}-channel": partial(create_scatter_job, n) for n in (1, 3, 16)},
    "merge 2 of 1M faces": partial(create_merge_job, 1_000_000, 2),
    "merge 1,000 of 1k faces": partial(create_merge_job, 1000, 1000),
    **{f"visible {n:,} faces": partial(create_visible_job, n) for n in (80_000, 2_000_000)},
    "dataset color, depth and mask": partial(create_dataset_job, ["output", "depth", "mask"]),
}


def serve_requests(connection: Connection, build: Build) -> None:
    """Answers a job's name with a sample of its result, and None with the seconds of one run."""
    sys.path.insert(0, str(build.directory / "python"))
    while True:
        if name := connection.recv():
            job = JOB_FACTORIES[name](build)
            values = job.get_values(job.run()).ravel()
            indices = np.random.default_rng(0).integers(len(values), size=COMPARED_VALUES)
            connection.send((values[indices].astype(float), job.tolerance))
        else:
            start = time.perf_counter()
            job.run()
            connection.send(time.perf_counter() - start)


def start_worker(build_directory: Path, scratch_directory: Path) -> Connection:
    if not (build_directory / "python/bary").is_dir():
        sys.exit(f"{build_directory} has no Python package: run make bench-baseline")
    scratch_directory.mkdir()
    connection, worker_end = multiprocessing.Pipe()
    arguments = worker_end, Build(build_directory.resolve(), scratch_directory)
    multiprocessing.Process(target=serve_requests, args=arguments, daemon=True).start()
    return connection


def send_request(worker: Connection, name: str | None = None) -> Any:
    worker.send(name)
    return worker.recv()


def measure_speedup(workers: list[Connection], name: str, seconds: float) -> float:
    (expected, tolerance), (actual, _) = (send_request(worker, name) for worker in workers)
    agreement = np.isclose(actual, expected, rtol=0, atol=tolerance, equal_nan=True).mean()
    if agreement < 0.999:
        sys.exit(f"{name}: only {agreement:.2%} of the values agree with the baseline")
    rounds: list[list[float]] = []
    while len(rounds) < 2 or np.sum(rounds) < seconds:
        rounds.append([send_request(worker) for worker in workers])
    baseline, current = 1e3 * np.min(rounds, axis=0)
    print(f"{name:40}{baseline:10.1f}{current:10.1f}{baseline / current:7.2f}", flush=True)
    return float(baseline / current)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--filter", default="", help="runs only the jobs with this in their names")
    parser.add_argument("--seconds", type=float, default=1, help="for each job (%(default)s)")
    parser.add_argument("--baseline", type=Path, default=BUILD_DIRECTORY / "baseline/build")
    options = parser.parse_args()
    selected = [name for name in JOB_FACTORIES if options.filter in name]
    if not selected:
        parser.error(f"no job has {options.filter!r} in its name")
    with tempfile.TemporaryDirectory() as scratch:
        workers = [
            start_worker(options.baseline, Path(scratch, "baseline")),
            start_worker(BUILD_DIRECTORY, Path(scratch, "current")),
        ]
        print(f"{'ms':40}{'baseline':>10}{'current':>10}{'ratio':>7}")
        for group, target in TARGETS.items():
            if names := [name for name in selected if name.startswith(group)]:
                speedups = [measure_speedup(workers, name, options.seconds) for name in names]
                mean = np.exp(np.mean(np.log(speedups)))
                status = "met" if mean >= target and min(speedups) >= 1 / 1.05 else "MISSED"
                print(f"{group + ', geometric mean':60}{mean:7.2f}  {target}x: {status}\n")


if __name__ == "__main__":
    main()
