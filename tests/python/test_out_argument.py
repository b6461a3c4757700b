"""An `out` argument is written with the same result as without it, or is rejected."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import bary

SIDE = 48
SAMPLE_COUNT = SIDE * SIDE


def create_inputs():
    """Returns the arrays of a random scene, each of which has SAMPLE_COUNT rows."""
    generator = np.random.default_rng(0)
    indices = generator.integers(0, SAMPLE_COUNT, (SAMPLE_COUNT, 7), np.int32)
    vectors = generator.uniform(0.1, 1, (5, SAMPLE_COUNT, 3)).astype(np.float32)
    return {
        "positions": vectors[0] * SIDE,
        "normals": vectors[1],
        "weights": vectors[2] / vectors[2].sum(-1, keepdims=True),
        "values": vectors[3],
        "colors": generator.integers(0, 256, (SAMPLE_COUNT, 4), np.uint8),
        "faces": indices[:, :3].copy(),
        "normal_faces": indices[:, 3:6].copy(),
        "face": indices[:, 6].copy(),
        "x": np.linspace(1, SIDE - 1, SIDE, dtype=np.float32),
        "y": np.linspace(1, SIDE - 1, SIDE, dtype=np.float32),
    }


def create_mesh(inputs):
    attributes = {name: inputs[name] for name in ("normals", "normal_faces", "colors")}
    return bary.Mesh(inputs["positions"], inputs["faces"], **attributes)


def create_hits(inputs):
    return bary.Hits(inputs["face"], inputs["weights"])


def rasterize_weights(inputs, out=None, threads=None):
    hits = bary.Hits(np.zeros((SIDE, SIDE), np.int32), out)
    return bary.rasterize(create_mesh(inputs), CAMERA, out=hits, threads=threads).weights


CAMERA = bary.Camera.pixels(SIDE, SIDE)
CALLS = {
    "interpolate": lambda i, **o: bary.interpolate(create_hits(i), i["faces"], i["values"], **o),
    "pick": lambda i, **o: bary.pick(create_hits(i), i["faces"], i["values"], **o),
    "pick_per_channel": lambda i, **o: bary.pick(
        create_hits(i), i["faces"], i["values"], fill=(1, 2, 3), **o
    ),
    "scatter": lambda i, **o: bary.scatter(
        create_hits(i), i["faces"], i["values"], SAMPLE_COUNT, **o
    ),
    "normals": lambda i, **o: bary.normals(create_hits(i), create_mesh(i), **o),
    "shade": lambda i, **o: bary.shade(create_hits(i), create_mesh(i), **o),
    "render": lambda i, **o: bary.render(create_mesh(i), CAMERA, **o),
    "regrid": lambda i, **o: bary.regrid(create_mesh(i), i["values"], i["x"], i["y"], **o),
    "rasterize": rasterize_weights,
    "to_srgb": lambda i, **o: bary.to_srgb(i["values"], **o),
    "blend": lambda i, **o: bary.blend(i["positions"][:3], i["weights"], **o),
    "weights": lambda i, **o: bary.weights(i["positions"][:3], i["values"], **o),
    "perspective_correct": lambda i, **o: bary.perspective_correct(i["weights"], i["values"], **o),
}


@pytest.mark.parametrize("function_name", CALLS)
def test_out_may_overlap_any_input(function_name):
    call = CALLS[function_name]
    expected = call(create_inputs())
    for name, array in create_inputs().items():
        # The input shares the start of the output, which is written first.
        memory = np.zeros(array.nbytes + expected.nbytes, np.uint8)
        alias = np.ndarray(array.shape, array.dtype, memory)
        alias[...] = array
        out = np.ndarray(expected.shape, expected.dtype, memory)
        assert call(create_inputs() | {name: alias}, out=out, threads=1) is out
        assert_array_equal(out, expected, err_msg=name)


@pytest.mark.parametrize("function_name", CALLS)
def test_out_that_cannot_hold_the_result_is_rejected(function_name):
    call, inputs = CALLS[function_name], create_inputs()
    expected = call(inputs)
    zero_strides = np.lib.stride_tricks.as_strided(expected, strides=[0] * expected.ndim)
    for out in np.zeros(expected.shape, np.float16), zero_strides:
        with pytest.raises(ValueError, match="out"):
            call(inputs, out=out)


def test_masked_out_is_unmasked():
    out = np.ma.masked_all(3)
    bary.weights([(0, 0), (4, 0), (0, 4)], (1, 2), out=out)
    assert out.tolist() == [0.25, 0.25, 0.5]


@pytest.mark.parametrize(
    ("name", "arrays"),
    [
        ("face", {"face": np.zeros((SIDE, SIDE), np.int64)}),
        ("face", {"face": np.zeros((SIDE, SIDE), np.int32, order="F")}),
        ("depth", {"depth": np.zeros((SIDE, SIDE), np.float64)}),
        ("weights", {"weights": np.zeros((SIDE, SIDE, 6), np.float32)[..., ::2]}),
    ],
)
def test_rasterize_rejects_hits_that_copied_their_arrays(name, arrays):
    out = bary.Hits(**{"face": np.zeros((SIDE, SIDE), np.int32)} | arrays)
    with pytest.raises(ValueError, match=f"out.{name} is a converted copy"):
        bary.rasterize(create_mesh(create_inputs()), CAMERA, out=out)


def test_rasterize_outputs_may_interleave_but_not_overlap():
    mesh = create_mesh(create_inputs())
    expected, out = bary.rasterize(mesh, CAMERA), bary.rasterize(mesh, CAMERA)
    channels = np.zeros((SIDE, SIDE, 4), np.float32)
    out.weights, out.depth = channels[..., :3], channels[..., 3]
    bary.rasterize(mesh, CAMERA, out=out)
    assert_array_equal(channels, np.dstack([expected.weights, expected.depth]))
    out.depth = out.face.view(np.float32)
    with pytest.raises(ValueError, match=r"out\.face and out\.depth overlap"):
        bary.rasterize(mesh, CAMERA, out=out)
