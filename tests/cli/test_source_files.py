"""No output overwrites a source file, or replaces another source's output."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

TRIANGLE = "v 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nvt 1 0\nvt 0 1\nf 1/1 2/2 3/3\n"
TEXTURED_TRIANGLE = f"mtllib a.mtl\nusemtl m\n{TRIANGLE}"


def write_file(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


def write_image(name):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Image.new("RGB", (1, 1), "red").save(name)


def write_transforms(name, file_path, **frame_fields):
    frame = {"file_path": file_path, "transform_matrix": np.eye(4).tolist(), **frame_fields}
    write_file(name, json.dumps({"w": 8, "h": 8, "fl_x": 8, "frames": [frame]}))


def write_colmap(directory):
    write_file(f"{directory}/cameras.txt", "1 PINHOLE 8 8 8 8 4 4\n")
    write_file(f"{directory}/images.txt", "1 1 0 0 0 0 0 2 1 frame.png\n\n")


def read_tree():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.fixture
def assert_rejected(bary):
    """Asserts that a command fails with `message`, and changes no file."""

    def run(command_line, message="it is an input, for"):
        before = read_tree()
        bary(command_line, status=1, message=message)
        assert read_tree() == before

    return run


@pytest.fixture(params=["native", "unsupported"])
def extended_attributes(request, monkeypatch, tmp_path_factory):
    """Runs a test again on a mock of a file system without extended attributes."""
    if request.param == "native":
        return
    if sys.platform != "linux":
        pytest.skip("the mock needs LD_PRELOAD")
    library = tmp_path_factory.mktemp("mock") / "no_xattr.so"
    source = "#include <errno.h>\n" + "".join(
        f"long {name}(void) {{ errno = ENOTSUP; return -1; }}" for name in ("getxattr", "setxattr")
    )
    command = ["cc", "-shared", "-fPIC", "-xc", "-", "-o", library]
    subprocess.run(command, input=source, text=True, check=True)
    monkeypatch.setenv("LD_PRELOAD", str(library))
    monkeypatch.setenv("ASAN_OPTIONS", "verify_asan_link_order=0", prepend=":")


@pytest.mark.parametrize(
    "statements",
    [
        "map_Bump -bm 0.5 t.png",
        "bump t.png -bm 0.5",
        "map_Ks T.PNG",
        r"norm C:\maps\t.png",
        "refl -type sphere t.png",
        "disp -s x t.png",
        "newmtl unused\nmap_Kd t.png",
        "newmtl m\nmap_Kd t.png",
    ],
)
@pytest.mark.parametrize("command", ["render a.obj --depth", "bake a.obj -o"])
def test_unopened_map_is_not_overwritten(assert_rejected, command, statements):
    write_image("t.png")
    write_file("a.obj", TEXTURED_TRIANGLE)
    write_file("a.mtl", f"newmtl m\n{statements}\n")
    assert_rejected(f"{command} t.png --size 8")


@pytest.mark.parametrize("output", ["maps/t.png", "symbolic.png", "hard.png"])
def test_texture_outside_tree_is_not_overwritten_under_any_name(assert_rejected, output):
    write_image("maps/t.png")
    Path("symbolic.png").symlink_to("maps/t.png")
    Path("hard.png").hardlink_to("maps/t.png")
    write_file("model/a.obj", TEXTURED_TRIANGLE)
    write_file("model/a.mtl", "newmtl m\nmap_Kd ..\\maps\\t.png\n")
    write_file("low.obj", TRIANGLE)
    assert_rejected(f"render model/a.obj --size 8 -o {output}")
    assert_rejected(f"bake low.obj --from model/a.obj --size 8 -o {output}")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.obj", TEXTURED_TRIANGLE),
        ("a.obj", f"v damaged\n{TEXTURED_TRIANGLE}"),
        ("a.obj", "mtllib a.mtl\nv 0 0 0\n"),
        ("a.ply", "ply\nformat ascii 1.0\ncomment TextureFile first.png\nend_header\n"),
    ],
)
def test_batch_protects_files_of_later_model_even_if_unreadable(assert_rejected, name, text):
    write_image("first.png")
    write_file("first.obj", TRIANGLE)
    write_file("a.mtl", "newmtl m\nmap_Bump first.png\n")
    write_file(name, text)
    assert_rejected(f"render first.obj {name} --size 8 -o {{model}}.png")


@pytest.mark.parametrize("file_path", ["images/frame.png", "./images/frame", r"images\frame.png"])
def test_transforms_photograph_is_not_overwritten(bary, assert_rejected, file_path):
    write_file("a.obj", TRIANGLE)
    write_image("scene/images/frame.png")
    write_transforms("scene/transforms.json", file_path)
    for _ in range(2):
        bary("render a.obj --camera scene -o renders/{camera}.png")
    assert_rejected("render a.obj --camera scene -o scene/images/{camera}.png")


@pytest.mark.parametrize("key", ["mask_path", "depth_file_path"])
def test_transforms_mask_and_depth_map_are_not_overwritten(assert_rejected, key):
    write_file("a.obj", TRIANGLE)
    write_image("frame.png")
    write_transforms("transforms.json", "images/frame.jpg", **{key: "frame.png"})
    assert_rejected("render a.obj --camera . --mask {camera}.png")


def test_output_may_have_name_of_camera_json(bary):
    write_file("a.obj", TRIANGLE)
    bary("render a.obj --size 8 --save-camera view.json -o view.png")
    bary("render a.obj --camera view.json -o view.png")
    assert Path("view.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("directory", ["scene", "scene/sparse", "scene/sparse/0"])
def test_colmap_photograph_is_not_overwritten(bary, assert_rejected, directory):
    write_file("a.obj", TRIANGLE)
    write_image("scene/images/frame.png")
    write_image("renders/frame.png")
    write_colmap(directory)
    bary(f"render a.obj --camera {directory} -o renders/frame.png")
    assert_rejected(f"render a.obj --camera {directory} -o scene/images/{{camera}}.png")


@pytest.mark.parametrize("name", ["points3D.txt", "points3D.ply", "cameras.bin"])
def test_unopened_colmap_file_is_not_overwritten(assert_rejected, name):
    write_file("a.obj", TRIANGLE)
    write_colmap("sparse")
    write_file(f"sparse/{name}", "#\n")
    assert_rejected(f"render a.obj --camera sparse --save-camera sparse/{name}")


@pytest.mark.usefixtures("extended_attributes")
def test_colmap_photograph_in_unusual_directory_is_not_overwritten(bary, assert_rejected):
    write_file("a.obj", TRIANGLE)
    write_image("photos/frame.png")
    write_colmap("sparse")
    for _ in range(2):
        bary("render a.obj --camera sparse -o renders/{camera}.png")
    assert_rejected("render a.obj --camera sparse -o photos/{camera}.png", "may be the photograph")


@pytest.mark.parametrize(
    ("link", "target"),
    [("out/b", "a"), ("out/b", "{}/out/./a/"), ("out/b/model.png", "../a/model.png")],
)
@pytest.mark.parametrize("target_exists", [False, True])
def test_outputs_that_share_file_through_symlink_are_rejected(
    assert_rejected, working_directory, link, target, target_exists
):
    for name in "ab":
        write_file(f"{name}/model.obj", TRIANGLE)
    Path(link).parent.mkdir(parents=True)
    Path(link).symlink_to(target.format(working_directory))
    if target_exists:
        write_image("out/a/model.png")
    assert_rejected("render a/model.obj b/model.obj -o out/{model}.png", "two outputs would both")


@pytest.mark.usefixtures("extended_attributes")
@pytest.mark.parametrize("option", ["", "--skip-existing"])
@pytest.mark.parametrize("paths", ["{0}/a/model.obj {0}/b/model.obj", "{0}/a/model.obj"])
def test_model_name_of_earlier_run_is_not_reused(bary, assert_rejected, option, paths):
    for directory in ["train/a", "train/b", "test/a", "test/b"]:
        write_file(f"{directory}/model.obj", TRIANGLE)
    command_line = f"render --size 8 {option} -o out/{{model}}.png "
    bary(command_line + paths.format("train"))
    bary(command_line + paths.format("./train"))
    assert_rejected(command_line + paths.format("test"), "{model} gives the same name to")
    Path("train").rename("moved")
    bary(command_line + paths.format("moved"))


@pytest.mark.usefixtures("extended_attributes")
@pytest.mark.parametrize(
    ("name", "file_path"),
    [("test.json", "test/r_0"), ("train.json", "test/r_0"), ("other/train.json", "train/r_0")],
)
def test_camera_name_of_earlier_run_is_not_reused(bary, assert_rejected, name, file_path):
    write_file("a.obj", TRIANGLE)
    write_transforms("train.json", "train/r_0")
    command_line = "render a.obj --skip-existing -o out/{camera}.png --camera "
    bary(command_line + "train.json")
    write_transforms(name, file_path)
    assert_rejected(command_line + name, "{camera} gives the same name to")


@pytest.mark.usefixtures("extended_attributes")
def test_output_of_deleted_model_is_replaced_but_not_skipped(bary, assert_rejected):
    """Shards of a dataset are often extracted, rendered and deleted in turn."""
    write_file("train/model.obj", TRIANGLE)
    bary("render train/model.obj --size 8 -o out/{model}.png")
    Path("train/model.obj").unlink()
    write_file("test/model.obj", TRIANGLE.replace("v 1 0 0", "v 2 0 0"))
    command_line = "render test/model.obj --size 8 -o out/{model}.png"
    assert_rejected(f"{command_line} --skip-existing", "{model} gives the same name to")
    bary(command_line)
    bary(f"{command_line} --skip-existing")


@pytest.mark.usefixtures("extended_attributes")
@pytest.mark.parametrize("option", ["", "--skip-existing"])
def test_batch_reruns_after_model_is_regenerated_or_linked(bary, option):
    write_file("models/a.obj", TRIANGLE)
    command_line = f"render --size 8 {option} -o out/{{model}}.png "
    bary(command_line + "models/a.obj")
    Path("models").rename("backup")
    write_file("models/a.obj", TRIANGLE * 2)
    Path("link").symlink_to("models")
    bary(command_line + "models/a.obj")
    bary(command_line + "link/a.obj")
    assert [path.name for path in Path("out").glob("[!.]*")] == ["a.png"]


@pytest.mark.usefixtures("extended_attributes")
def test_view_of_another_turntable_is_replaced_but_not_skipped(bary, assert_rejected):
    command_line = "render --example --size 8 -o out/{camera}.png --turntable"
    bary(f"{command_line} 2")
    assert_rejected(f"{command_line} 4 --skip-existing", "view at 180 degrees")
    bary(f"{command_line} 4")
    bary(f"{command_line} 4 --skip-existing")


def test_resumed_batch_removes_temporary_files_only_of_dead_process(bary, program):
    """The first process blocks on a pipe that has no reader, with its image still temporary."""
    os.mkfifo("unread")
    write_file("out/.bary-notes.part", "not a temporary file")
    command_line = "render --example --size 8 --skip-existing -o out/{model}.png"
    with subprocess.Popen([program, *command_line.split(), "--depth", "unread"]) as process:
        try:
            pattern = f".bary-{process.pid}-*"
            while process.poll() is None and not any(
                path.stat().st_size for path in Path("out").glob(pattern)
            ):
                time.sleep(0.01)
            bary(command_line)
            assert len(list(Path("out").glob(pattern))) == 1
        finally:
            process.send_signal(signal.SIGKILL)
    bary(command_line)
    assert sorted(path.name for path in Path("out").iterdir()) == [
        ".bary-notes.part",
        "example.png",
    ]
