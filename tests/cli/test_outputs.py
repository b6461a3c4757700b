"""Outputs are written atomically, and never overwrite an input."""

import io
import os
import resource
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

PNG_SIGNATURE = b"\x89PNG"
SMALL_RENDER = "render --example --size 16"
TRIANGLE = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n"


def read_directory():
    return {path.name: path.read_bytes() for path in Path().iterdir() if path.is_file()}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("absent.obj", "absent.obj: No such file"),
        ("index.obj", "index.obj"),
        ("points.obj", "points.obj"),
        ("m.obj --camera absent.json", "absent.json: No such file"),
        ("m.obj --camera m.obj", "m.obj: line 1: this is not valid JSON"),
        ("m.obj --depth m.obj/d.npy", "cannot write m.obj/d.npy: Not a directory"),
        ("m.obj --depth /dev/full", "cannot write /dev/full: No space"),
        ("m.obj --depth directory", "cannot write directory: Is a directory"),
        ("m.obj --depth loop.npy", "cannot write loop.npy: Too many levels"),
        ("m.obj --save-camera ./m.obj", "same file as the input m.obj"),
        ("m.obj --depth link.npy", "same file as the input m.obj"),
        ("m.obj --depth hard.npy", "same file as the input m.obj"),
        ("m.obj --camera c.json --save-camera c.json", "same file as the input c.json"),
        ("m.obj --mask directory/../old.png", "same file as the output old.png"),
        ("m.obj --depth new.npy --faces ./new.npy", "same file as the output new.npy"),
        ("m.obj --depth - --faces /dev/stdout", "same file as the output"),
    ],
)
def test_failure_modifies_no_file(bary, arguments, message):
    bary(f"{SMALL_RENDER} --save-camera c.json")
    Path("old.png").write_text("old")
    Path("m.obj").write_text(TRIANGLE)
    Path("index.obj").write_text(TRIANGLE + "f 1 2 9\n")
    Path("points.obj").write_text("v 0 0 0\n")
    Path("directory").mkdir()
    Path("link.npy").symlink_to("m.obj")
    Path("loop.npy").symlink_to("loop.npy")
    Path("hard.npy").hardlink_to("m.obj")
    before = read_directory()
    assert bary(f"render {arguments} --size 16 -o old.png", status=1, message=message) == b""
    assert read_directory() == before


@pytest.mark.parametrize("size", [20, 200])
def test_file_size_limit_modifies_no_file(bary, size):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    Path("m.npy").write_text("old")
    command_line = f"render --example --size {size} --mask m.npy --depth d.npy"
    bary(
        command_line,
        status=1,
        message="cannot write d.npy: File too large",
        preexec_fn=limit_file_size,
    )
    assert read_directory() == {"m.npy": b"old"}


def test_signal_leaves_no_temporary_file(program):
    os.mkfifo("unread")
    command_line = f"{SMALL_RENDER} -o p.png --depth unread"
    with subprocess.Popen([program, *command_line.split()], stderr=subprocess.DEVNULL) as process:
        while not any(read_directory().values()) and process.poll() is None:
            time.sleep(0.01)
        process.terminate()
        reader = os.open("unread", os.O_RDONLY | os.O_NONBLOCK)
    os.close(reader)
    assert process.returncode == -signal.SIGTERM
    # The signal may have come just too late to stop the commit.
    assert set(read_directory()) <= {"p.png"}


def test_links_are_followed_and_permissions_kept(bary):
    Path("real").mkdir()
    Path("real/old.png").touch(0o640)
    Path("real/link.png").symlink_to("old.png")
    Path("p.png").symlink_to("real/link.png")
    Path("m.png").symlink_to("real/new.png")
    bary(f"{SMALL_RENDER} -o p.png --mask m.png", umask=0o002)
    for name, mode in [("real/old.png", 0o640), ("real/new.png", 0o664)]:
        assert Path(name).read_bytes().startswith(PNG_SIGNATURE)
        assert Path(name).stat().st_mode & 0o777 == mode
    assert all(Path(name).is_symlink() for name in ("p.png", "m.png", "real/link.png"))


@pytest.mark.skipif(os.geteuid() == 0, reason="root may write to any file")
def test_a_read_only_file_is_kept(bary):
    Path("p.png").touch(0o444)
    bary(f"{SMALL_RENDER} -o p.png", status=1, message="Permission denied")


def test_file_name_of_maximum_length(bary):
    name = "é" * 125 + "x.png"
    bary(f"{SMALL_RENDER} -o", name)
    assert list(read_directory()) == [name]


def test_standard_output(bary):
    assert bary(f"{SMALL_RENDER} -o - --depth /dev/null --faces /dev/null").startswith(
        PNG_SIGNATURE
    )
    assert np.load(io.BytesIO(bary(f"{SMALL_RENDER} --depth /dev/stdout"))).shape == (16, 16)
    Path("log").write_text("kept")
    with Path("log").open("ab") as log:
        bary(f"{SMALL_RENDER} -o /dev/stdout", stdout=log)
    assert Path("log").read_bytes().startswith(b"kept" + PNG_SIGNATURE)


def test_closed_pipe_modifies_no_file(bary):
    reader, writer = os.pipe()
    os.close(reader)
    bary(f"{SMALL_RENDER} -o p.png --depth -", stdout=writer, status=1, message="Broken pipe")
    os.close(writer)
    assert read_directory() == {}


def test_a_report_that_cannot_be_printed_fails(bary):
    with Path("/dev/full").open("wb") as full:
        bary("info --example", stdout=full, status=1, message="No space")
