"""Camera files give the poses that the programs which define their formats read."""

import json
import struct
from pathlib import Path

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose

import bary

RIG_FROM_WORLD = (0.5, 0.5, 0.5, 0.5, 1.0, 2.0, 3.0)
SENSOR_FROM_RIG = (0.8, 0.0, 0.6, 0.0, -0.25, 0.0, 0.5)
UNUSED_POSE = (1.0, 0.0, 0.0, 0.0, 9.0, 9.0, 9.0)
# A name is a (text, binary) pair, and each record starts with its struct format.
CAMERA, IMU = ("CAMERA", 0), ("IMU", 1)
COLMAP_RECORDS = {
    "cameras": [
        ("IiQQ4d", 1, ("PINHOLE", 1), 8, 6, 5, 5, 4, 3),
        ("IiQQ5d", 3, ("FOV", 7), 8, 6, 5, 5, 4, 3, 0.9),
        ("IiQQ16d", 4, ("RAD_TAN_THIN_PRISM_FISHEYE", 11), 99999, 6, *range(16)),
        ("IiQQ3d", 2, ("SIMPLE_PINHOLE", 0), 8, 6, 5, 4, 3),
    ],
    "rigs": [("II iI iIB iIB7d", 5, 3, CAMERA, 1, IMU, 2, 0, CAMERA, 2, 1, *SENSOR_FROM_RIG)],
    "frames": [
        ("II7dI iIQ iIQ iIQ", 1, 5, *RIG_FROM_WORLD, 3, CAMERA, 2, 7, IMU, 2, 7, CAMERA, 1, 8)
    ],
    "images": [
        ("I7dI10s", 8, *UNUSED_POSE, 1, ("a\n", b"a")),
        ("I7dI10s", 7, *UNUSED_POSE, 2, ("b\n", b"b")),
    ],
}


def write_colmap(extension, **replacements):
    is_binary = extension == "bin"
    for stem, records in (COLMAP_RECORDS | replacements).items():
        content = struct.pack("<Q", len(records)) if is_binary else b""
        for layout, *fields in records:
            values = [item[is_binary] if isinstance(item, tuple) else item for item in fields]
            if is_binary:
                content += struct.pack(f"<{layout}", *values)
            else:
                content += " ".join(map(str, values)).encode() + b"\n"
        Path(f"{stem}.{extension}").write_bytes(content)


def convert_pose(pose):
    axis = np.array(pose[1:4]) / np.linalg.norm(pose[1:4])
    rotation = cv2.Rodrigues(2 * np.arccos(pose[0]) * axis)[0]
    return np.vstack([np.column_stack([rotation, pose[4:]]), (0, 0, 0, 1)])


@pytest.mark.parametrize("extension", ["txt", "bin"])
def test_colmap_poses_come_from_rigs_and_frames(extension):
    write_colmap(extension)
    for path in ".", f"images.{extension}", f"frames.{extension}":
        cameras = bary.load_cameras(path)
        assert_allclose(cameras["a"].world_to_camera, convert_pose(RIG_FROM_WORLD), atol=1e-12)
        expected = convert_pose(SENSOR_FROM_RIG) @ convert_pose(RIG_FROM_WORLD)
        assert_allclose(cameras["b"].world_to_camera, expected, atol=1e-12)
    write_colmap(extension, rigs=[], frames=[])
    assert_allclose(bary.load_cameras(".")["b"].position, (-9, -9, -9))


@pytest.mark.parametrize("extension", ["txt", "bin"])
@pytest.mark.parametrize(
    ("replacements", "message"),
    [
        ({"frames": []}, "image 8 is not in `frames`"),
        ({"frames": COLMAP_RECORDS["frames"] * 2}, "image 7 is listed twice"),
        ({"rigs": []}, "camera 2 of rig 5"),
        ({"rigs": [("II iI iIB", 5, 2, CAMERA, 1, CAMERA, 2, 0)]}, "has no pose"),
        ({"images": [("I7dI10s", 8, *UNUSED_POSE, 3, ("a", b"a"))]}, '"FOV" is not supported'),
    ],
)
def test_inconsistent_colmap_model_is_rejected(extension, replacements, message):
    write_colmap(extension, **replacements)
    with pytest.raises(bary.FormatError, match=message):
        bary.load_cameras(".")


@pytest.mark.parametrize("name", ["rigs.bin", "frames.bin"])
def test_truncated_rig_file_is_rejected(name):
    write_colmap("bin")
    content = Path(name).read_bytes()
    for size in range(len(content)):
        Path(name).write_bytes(content[:size])
        with pytest.raises(bary.FormatError, match="truncated"):
            bary.load_cameras(".")


def test_colmap_text_may_end_in_nul():
    write_colmap("txt")
    expected = bary.load_cameras(".")
    for path in Path().glob("*.txt"):
        path.write_bytes(path.read_bytes().rstrip() + b"\0")
    assert bary.load_cameras(".") == expected


POSE = [[1, 0, 0, 1], [0, 1, 0, 2], [0, 0, 1, 3], [0, 0, 0, 1]]
IDENTITY = np.eye(4).tolist()


def format_transforms(frame=None, **fields):
    frames = [frame or {"transform_matrix": POSE}]
    return json.dumps({"w": 8, "h": 6, "fl_x": 2, "frames": frames} | fields)


def load_camera(text, **options):
    Path("transforms.json").write_text(text)
    return bary.load_cameras("transforms.json", **options)["0"]


@pytest.mark.parametrize(
    "text",
    [
        format_transforms({"transform_matrix": [*POSE[:3], [0] * 4]}),
        format_transforms({"transform_matrix_start": POSE, "transform_matrix": IDENTITY}),
        format_transforms({"transform_matrix_start": POSE, "transform_matrix_end": IDENTITY}),
        format_transforms(rolling_shutter=[0, 0, 1, 0], from_mitsuba=False),
        format_transforms(fl_x=7, x_fov=np.degrees(2 * np.arctan(2))),
        format_transforms(distortion_params=[0] * 6, k1=0.5),
        format_transforms(unused=[np.inf, -np.inf, np.nan]) + "\n\0\0",
    ],
)
def test_equivalent_transforms_give_one_projection(text):
    assert_allclose(load_camera(text).project((2, 3, 1)), (5, 2, 2))


@pytest.mark.parametrize("fields", [{"from_mitsuba": True}, {"normal_mts_args": ""}])
def test_mitsuba_camera_has_x_left_and_z_forward(fields):
    assert_allclose(load_camera(format_transforms(**fields)).project((2, 3, 5)), (3, 2, 2))


def test_rolling_shutter_with_motion_is_rejected():
    frame = {"transform_matrix_start": POSE, "transform_matrix_end": IDENTITY}
    with pytest.raises(bary.FormatError, match="rolling_shutter"):
        load_camera(format_transforms(frame, rolling_shutter=[0, 0, 1]))


def test_applied_transform_has_a_default_beside_a_colmap_model():
    assert_allclose(load_camera(format_transforms(), original_world=True).position, (1, 2, 3))
    Path("colmap/sparse/0").mkdir(parents=True)
    assert_allclose(load_camera(format_transforms(), original_world=True).position, (2, 1, -3))
    with pytest.warns(UserWarning, match="applied_transform"):
        assert_allclose(load_camera(format_transforms()).position, (1, 2, 3))


@pytest.mark.parametrize(
    "value",
    [
        "1Infinity",
        "Infinity1",
        "1.Infinity",
        "--Infinity",
        "1NaN",
        "[,]",
        "{,}",
        "[1,,]",
        "[/**/,]",
        "[1,\0 2]",
        "1} /* ",
    ],
)
def test_invalid_json_is_rejected(value):
    with pytest.raises(bary.FormatError, match="JSON"):
        load_camera(format_transforms(unused="@").replace('"@"', value))
