"""Threads, forks, long loops and headless operation."""

import multiprocessing
import os
import struct
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

import bary


def create_camera(size):
    return bary.Camera.opencv(np.eye(3), np.eye(4), size, size)


def create_grid(low, high, cell_count):
    x, y = np.meshgrid(*[np.linspace(low, high, cell_count + 1)] * 2)
    corner = np.arange(x.size, dtype=np.int32).reshape(x.shape)[:-1, :-1].reshape(-1, 1)
    faces = corner + np.int32([0, 1, cell_count + 2, 0, cell_count + 2, cell_count + 1])
    return bary.Mesh(np.dstack([x, y, np.ones_like(x)]).reshape(-1, 3), faces.reshape(-1, 3))


def serialize_hits(hits):
    return hits.face.tobytes() + hits.weights.tobytes() + hits.depth.tobytes()


def get_resident_megabytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") / 1e6


def rasterize_dense_grid(_=None):
    hits = bary.rasterize(create_grid(100.5, 106.5, 300), create_camera(512), threads=4)
    assert hits.mask.sum() == hits.mask[101:107, 101:107].sum() == 36
    return serialize_hits(hits)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_forked_children_work_even_while_other_threads_are_in_a_call():
    first, stop = rasterize_dense_grid(), threading.Event()
    mesh = create_grid(0, 512, 100)

    def rasterize_until_stopped():
        while not stop.is_set():
            bary.rasterize(mesh, create_camera(512), threads=4)

    thread = threading.Thread(target=rasterize_until_stopped)
    thread.start()
    try:
        with multiprocessing.get_context("fork").Pool(2) as pool:
            assert pool.map_async(rasterize_dense_grid, range(2)).get(30) == [first, first]
    finally:
        stop.set()
        thread.join()
    assert rasterize_dense_grid() == first


def test_threads_share_a_mesh():
    mesh = bary.example()
    cameras = [bary.Camera.fit(mesh, 160, 120, view=(9 * k, 20)) for k in range(40)]
    expected = [serialize_hits(bary.rasterize(mesh, item, threads=1)) for item in cameras]
    with ThreadPoolExecutor(20) as pool:
        assert (
            list(pool.map(lambda item: serialize_hits(bary.rasterize(mesh, item)), cameras))
            == expected
        )


def test_idle_workers_sleep():
    def get_thread_states():
        tasks = Path("/proc/self/task").iterdir()
        return {task: (task / "stat").read_text().rpartition(") ")[2][0] for task in tasks}

    bary.release_memory()
    before = get_thread_states()
    rasterize_dense_grid()
    workers = get_thread_states().keys() - before.keys()
    assert len(workers) == 3
    for _ in range(1000):
        if all(get_thread_states()[worker] == "S" for worker in workers):
            return
        time.sleep(0.01)
    pytest.fail("the workers are still running")


def test_scratch_is_not_faces_times_tiles():
    """An entry for each of these faces in each of 1,024 tiles would take 80 MB."""
    bary.release_memory()
    mesh, camera = create_grid(-1, 2048, 1), create_camera(2048)
    hits = bary.rasterize(mesh, camera, weights=False)
    mesh.faces, before = np.tile(mesh.faces, (2500, 1)), get_resident_megabytes()
    assert np.unique(bary.rasterize(mesh, camera, weights=False, out=hits).face[::99]).size == 2
    assert get_resident_megabytes() - before < 30


def test_the_gil_is_released():
    """Loading from a pipe can finish only if this thread runs meanwhile, to write to it."""
    script = """
import bary, threading
thread = threading.Thread(target=lambda: print(len(bary.load("pipe.obj").faces)))
thread.start()
with open("pipe.obj", "w") as pipe:
    pipe.write("v 0 0 0\\nv 1 0 0\\nv 0 1 0\\nf 1 2 3\\n")
"""
    os.mkfifo("pipe.obj")
    assert run_python(script) == "1\n"


def run_python(script, **environment):
    environment["PYTHONPATH"] = str(Path(bary.__file__).parents[1])
    command = [sys.executable, "-c", script]
    return subprocess.check_output(command, env=os.environ | environment, text=True, timeout=30)


def test_the_environment_sets_the_defaults():
    output = run_python(
        "import bary; print(bary.settings())", BARY_ISA="portable", BARY_THREADS="3"
    )
    assert output == "{'isa': 'portable', 'threads': 3}\n"


def test_arrays_that_change_during_a_call_never_crash_it():
    mesh, camera, stop = create_grid(0, 127, 60), create_camera(128), threading.Event()
    faces, positions = mesh.faces.copy(), mesh.positions.copy()
    expected = serialize_hits(hits := bary.rasterize(mesh, camera))

    def corrupt_arrays():
        while not stop.is_set():
            for bad in (2**31 - 1, -(2**31)):
                mesh.faces[::7] = hits.face[::5] = bad
                mesh.positions[::3] = np.nan if bad > 0 else 1e300
                mesh.faces[:], mesh.positions[:], hits.face[:] = faces, positions, 0

    calls = [
        lambda: bary.rasterize(mesh, camera),
        lambda: bary.render(mesh, camera),
        lambda: bary.normals(hits, mesh),
        lambda: bary.vertex_normals(mesh),
        lambda: bary.interpolate(hits, mesh.faces, mesh.positions),
        lambda: bary.pick(hits, mesh.faces, mesh.positions),
    ]
    with ThreadPoolExecutor(3) as pool:
        pool.submit(corrupt_arrays)
        errors = [item.exception() for item in [pool.submit(call) for call in calls * 50]]
        stop.set()
    assert {type(item) for item in errors} <= {ValueError, type(None)}
    assert serialize_hits(bary.rasterize(mesh, camera)) == expected


@pytest.mark.parametrize("fresh_objects", [True, False])
def test_long_loop_keeps_its_results_and_memory_use(fresh_objects):
    mesh, camera = create_grid(-0.5, 3.5, 1), create_camera(4)
    first = bary.rasterize(mesh, camera)
    assert_array_equal(first.face, np.tri(4, k=-1))
    K, pose = camera.K, camera.world_to_camera
    for count in range(200_000):
        if fresh_objects:
            mesh, camera = bary.Mesh(mesh.positions, mesh.faces), bary.Camera.opencv(K, pose, 4, 4)
        last = bary.rasterize(mesh, camera)
        if count == 1000:
            before = get_resident_megabytes()
    assert serialize_hits(last) == serialize_hits(first)
    assert get_resident_megabytes() - before < 5


def test_models_are_freed():
    bary.example()
    before = get_resident_megabytes()
    for _ in range(50):
        bary.example()
    assert get_resident_megabytes() - before < 20


def test_cache_of_freed_results_is_bounded():
    bary.release_memory()
    mesh, before = create_grid(0, 9, 1), get_resident_megabytes()
    for size in range(2600, 3600, 200):  # each is too large to reuse the previous one's memory
        bary.rasterize(mesh, create_camera(size))
    assert get_resident_megabytes() - before < 300
    bary.release_memory()
    assert get_resident_megabytes() - before < 70


def test_rendering_needs_no_display_or_environment(program):
    face = struct.pack("<I12fH", 1, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0)
    Path("bracket.stl").write_bytes(b"solid bracket".ljust(80) + face)
    for name, environment in (("bare.png", {}), ("desktop.png", os.environ | {"DISPLAY": ":0"})):
        command = [program, "render", "bracket.stl", "--size", "64x64", "-o", name]
        process = subprocess.run(command, env=environment, capture_output=True)
        assert (process.returncode, process.stderr) == (0, b"")
    assert Path("bare.png").read_bytes() == Path("desktop.png").read_bytes()
    assert np.asarray(Image.open("bare.png"))[..., 3].any()
    for binary in (program, bary._native.__file__):
        linked = subprocess.check_output(["ldd", binary], text=True)
        assert not any(name in linked for name in ("libGL", "libEGL", "libX"))
