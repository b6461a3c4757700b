"""Arguments of any type and layout, results, `out=` and errors."""

import array
import tracemalloc
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import bary

POSITIONS = np.array([[0, 0, 1], [4, 0, 1], [4, 4, 1], [0, 4, 1]])
FACES = np.array([[0, 1, 2], [0, 2, 3]])
CAMERA = bary.Camera.pixels(5, 4)
ROW, COLUMN = np.mgrid[:4, :5]
FACE = np.where(COLUMN == 4, -1, COLUMN < ROW)  # the diagonal is face 0's left edge
POINTS = np.dstack([COLUMN + 0.5, ROW + 0.5, np.ones((4, 5))]) * (FACE >= 0)[..., None]


def create_square():
    return bary.Mesh(POSITIONS.astype(np.float32), FACES.astype(np.int32))


class Tensor:
    """A mock of a PyTorch parameter."""

    def __init__(self, values, requires_grad=True):
        self.values, self.requires_grad = values, requires_grad

    def detach(self):
        return Tensor(self.values, requires_grad=False)

    def __array__(self, dtype=None, copy=None):
        assert not self.requires_grad
        return self.values


class DlpackArray:
    def __init__(self, values):
        self.values = values.astype(values.dtype.newbyteorder("="))

    def __dlpack__(self, **options):
        return self.values.__dlpack__(**options)


def misalign(values):
    return np.frombuffer(b"." + values.tobytes(), values.dtype, offset=1).reshape(values.shape)


LAYOUTS = st.sampled_from(
    [
        np.copy,
        np.asfortranarray,
        lambda values: values[::-1].copy()[::-1],
        lambda values: np.repeat(values, 2, axis=1)[:, ::2],
        lambda values: np.hstack([values, values])[:, :3],
        lambda values: values.view(np.matrix),
        np.ndarray.tolist,
        np.ma.array,
        memoryview,
        misalign,
        Tensor,
        DlpackArray,
    ]
)
INTEGERS = ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "q", ">i4", ">i8", ">u8"]
REALS = st.sampled_from([*INTEGERS, "f2", "f4", "f8", ">f4", ">f8"])


@settings(max_examples=300, deadline=None, derandomize=True, database=None)
@given(REALS, LAYOUTS, st.sampled_from(INTEGERS), LAYOUTS)
def test_any_type_and_layout(real_dtype, real_layout, integer_dtype, integer_layout):
    positions = real_layout(POSITIONS.astype(real_dtype))
    faces = integer_layout(FACES.astype(integer_dtype))
    hits = bary.rasterize(bary.Mesh(positions, faces), CAMERA)
    assert_array_equal(hits.face, FACE)
    assert_array_equal(bary.interpolate(hits, faces, positions), POINTS)
    assert_array_equal(CAMERA.project(positions), POSITIONS)


def test_other_sequences():
    corners = [(Fraction(0), 0), array.array("d", (4, 0)), range(0, 5, 4)]
    assert_array_equal(bary.weights(corners, (1, 2)), (0.25, 0.25, 0.5))


@pytest.mark.parametrize(
    ("real_dtype", "integer_dtype", "order"), [("f4", "i4", "C"), ("i8", "i8", "F")]
)
def test_mesh_sees_changes_to_its_arrays(real_dtype, integer_dtype, order):
    positions, faces = POSITIONS.astype(real_dtype, order), FACES.astype(integer_dtype, order)
    mesh = bary.Mesh(positions, faces)
    assert mesh.positions is positions
    assert mesh.faces is faces
    assert_array_equal(bary.rasterize(mesh, CAMERA).face, FACE)
    positions[:, 2], faces[1] = 7, 0
    assert_array_equal(bary.rasterize(mesh, CAMERA).depth, 7 * (FACE == 0))
    assert_array_equal(mesh.bounds, [[0, 0, 7], [4, 4, 7]])
    mesh.positions = POSITIONS.tolist()
    assert_array_equal(bary.rasterize(mesh, CAMERA).depth, FACE == 0)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_arrays_in_c_order_are_not_copied(dtype, monkeypatch):
    positions, faces = np.zeros((100_000, 3), dtype), np.zeros((100_000, 3), np.int32)
    sizes, allocate = [], bary._native.allocate
    monkeypatch.setattr(bary._native, "allocate", lambda _, n: sizes.append(n) or allocate(_, n))
    tracemalloc.start()
    bary.interpolate(bary.rasterize(bary.Mesh(positions, faces), CAMERA), faces, positions)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak + sum(sizes) < 100_000


@pytest.mark.parametrize(
    ("index", "dtype"),
    [(2**32, "i8"), (2**31, "i8"), (1 - 2**32, "i8"), (2**64 - 1, "u8"), (2**32 - 1, "u4")],
)
def test_index_overflow_is_rejected(index, dtype):
    faces = FACES.astype(dtype)
    faces[1, 2] = index
    with pytest.raises(ValueError, match=rf"faces\[1, 2\] is {index}"):
        bary.rasterize(bary.Mesh(POSITIONS, faces), CAMERA)
    with pytest.raises(ValueError, match=rf"faces\[1, 2\] is {index}"):
        bary.interpolate(bary.rasterize(create_square(), CAMERA), faces, POSITIONS)


def test_results_are_plain_aligned_and_never_shared():
    camera = bary.Camera.pixels(300, 300)
    retained = bary.rasterize(create_square(), camera).depth[
        :4, :5
    ]  # only a view keeps its memory alive
    for _ in range(3):
        hits = bary.rasterize(bary.Mesh([], []), camera)
        assert not hits.mask.any()
    assert_array_equal(retained, FACE >= 0)
    for item, dtype in ((hits.face, "i4"), (hits.weights, "f4"), (hits.depth, "f4")):
        assert (type(item), item.dtype, item.ctypes.data % 64) == (np.ndarray, dtype, 0)
        assert item.flags.carray


def test_out_reuses_hits():
    hits = bary.rasterize(bary.Mesh([], []), CAMERA)
    face, weights = hits.face, hits.weights
    assert bary.rasterize(create_square(), CAMERA, out=hits) is hits
    assert hits.face is face
    assert hits.weights is weights
    assert_array_equal(face, FACE)
    assert bary.rasterize(create_square(), CAMERA, weights=False, out=hits).weights is None
    assert_array_equal(bary.rasterize(create_square(), CAMERA, out=hits).weights, weights)


def test_out_of_any_layout():
    hits = bary.rasterize(create_square(), CAMERA)
    planes = np.empty((3, 4, 5))
    out = planes.transpose(1, 2, 0)
    assert bary.interpolate(hits, FACES, POSITIONS, out=out) is out
    assert_array_equal(out, POINTS)
    batch = bary.Hits(np.zeros((2, 4, 5), int), np.zeros((2, 4, 5, 3), "f4"), np.zeros((2, 4, 5)))
    bary.rasterize(create_square(), CAMERA, out=batch[1])
    assert_array_equal(batch.face, [0 * FACE, FACE])


def test_out_may_overlap_an_argument():
    memory = np.random.default_rng(1).random((1001, 3))
    expected = memory[:-1] @ POSITIONS[:3]
    assert_allclose(bary.blend(POSITIONS[:3], memory[:-1], out=memory[1:]), expected)


HITS = bary.rasterize(create_square(), CAMERA)
INVALID_CALLS = [
    (lambda: bary.Mesh(POSITIONS.T, FACES), ValueError, r"positions.*\(N, 3\), not \(3, 4\)"),
    (lambda: bary.Mesh(POSITIONS, [[0, 1, 2, 3]]), ValueError, r"faces.*\(N, 3\), not \(1, 4\)"),
    (lambda: bary.Mesh(POSITIONS, [[0, 1, 2], [0, 1]]), ValueError, "faces cannot be read"),
    (lambda: bary.Mesh(POSITIONS, FACES + 0.5), TypeError, "faces must contain integers"),
    (lambda: bary.Mesh(POSITIONS, [[0, 1, 2**70]]), ValueError, f"faces.*{2**70}"),
    (lambda: bary.Mesh(POSITIONS, np.ma.masked_equal(FACES, 3)), ValueError, "faces has masked"),
    (lambda: bary.Mesh(None, FACES), TypeError, "positions.*None"),
    (lambda: bary.Mesh("spot.obj", FACES), TypeError, "positions.*str"),
    (lambda: bary.Mesh(POSITIONS * 1j, FACES), TypeError, "positions.*complex"),
    (lambda: bary.Mesh(POSITIONS, FACES, uv=[[0, 0]]), ValueError, "uv has 1 rows"),
    (lambda: bary.Mesh(POSITIONS, FACES, uv_faces=FACES[:1]), ValueError, "uv_faces has 1 rows"),
    (lambda: bary.Mesh(POSITIONS, FACES, colors=(255.0, 0, 0)), ValueError, "colors contains 255"),
    (lambda: bary.Mesh(POSITIONS, FACES, colors=(256, 0, 0)), ValueError, "colors contains 256"),
    (lambda: bary.rasterize(bary.Mesh(POSITIONS, FACES + 1), CAMERA), ValueError, "faces.* is 4"),
    (lambda: bary.rasterize(bary.Mesh(POSITIONS, FACES - 1), CAMERA), ValueError, "faces.* is -1"),
    (
        lambda: bary.rasterize(CAMERA, create_square()),
        TypeError,
        "mesh must be a bary.Mesh, not Camera",
    ),
    (lambda: bary.rasterize(create_square(), CAMERA, cull=True), ValueError, "cull.*'back'.*True"),
    (lambda: bary.rasterize(create_square(), CAMERA, threads=-2), ValueError, "threads is -2"),
    (lambda: bary.rasterize(create_square(), CAMERA, threads=1.5), TypeError, "threads.*1.5"),
    (
        lambda: bary.rasterize(create_square(), CAMERA, out=HITS[1:]),
        ValueError,
        r"out.face.*\(4, 5\)",
    ),
    (lambda: bary.render(create_square(), CAMERA, out=POINTS), ValueError, "out must be uint8"),
    (lambda: bary.blend([1, 2, 3], [1, 0, 0], out=np.broadcast_to(0.0, ())), ValueError, "read-on"),
    (lambda: bary.interpolate(HITS, FACES, POSITIONS[:3]), ValueError, "faces.* is 3.*values"),
    (lambda: bary.interpolate(HITS, FACES[:1], POSITIONS), ValueError, "hits.face"),
    (lambda: bary.interpolate(HITS, FACES[:0], POSITIONS), ValueError, "hits.face"),
    (lambda: bary.interpolate(HITS, None, np.ones((2, 4))), ValueError, r"values.*\(F, 3"),
    (lambda: bary.interpolate(HITS, FACES, POSITIONS, axis=2), ValueError, "axis is 2"),
    (lambda: bary.interpolate(HITS, FACES, POSITIONS, fill="0"), TypeError, "fill"),
    (lambda: bary.Mesh(POSITIONS, FACES, up="w"), ValueError, "up must be"),
    (lambda: bary.Mesh([(10**400, 0)], FACES), ValueError, "positions contains"),
    (lambda: bary.interpolate(bary.Hits(FACE), FACES, POSITIONS), ValueError, "no weights"),
    (lambda: bary.pick(HITS, None, np.ones(2, "u1"), fill=256), ValueError, "fill is 256"),
    (lambda: bary.pick(HITS, None, [1, 2], fill=np.nan), ValueError, "fill is nan"),
    (lambda: bary.weights(POSITIONS[:3], (1, 2)), ValueError, r"points.*\(\.\.\., 3\)"),
    (lambda: bary.weights(POSITIONS[FACES], POSITIONS), ValueError, "do not broadcast"),
    (lambda: bary.area(POSITIONS[:3], signed=True), ValueError, "signed"),
    (lambda: bary.Camera.pixels(0, 4), ValueError, "0x4"),
    (lambda: bary.Camera.pixels(32769, 4), ValueError, "32768"),
    (lambda: bary.Camera.pixels(2**32 + 4, 4), ValueError, "width"),
    (lambda: bary.Camera.pixels(4, 4.5), TypeError, "height.*4.5"),
    (lambda: bary.Camera.opencv(np.eye(4), np.eye(4), 4, 4), ValueError, r"K.*\(3, 3\)"),
    (lambda: bary.Camera.opencv(np.eye(3), np.zeros((3, 4)), 4, 4), ValueError, "world_to_camera"),
    (lambda: bary.Camera.opencv(np.eye(3), np.eye(4), 4, 4, far=0), ValueError, "far is 0"),
    (lambda: bary.Camera.fit(create_square(), 4, 4, view="behind"), ValueError, "view.*behind"),
    (lambda: bary.Camera.fit(create_square(), 4, 4, fov=0), ValueError, "fov is 0"),
    (lambda: bary.load(7), TypeError, "path"),
    (lambda: bary.load("a\0.obj"), ValueError, "null"),
]


@pytest.mark.parametrize(
    ("call", "error_type", "message"), INVALID_CALLS, ids=[row[2] for row in INVALID_CALLS]
)
def test_invalid_argument_is_named(call, error_type, message):
    with pytest.raises(error_type, match=message):
        call()


def test_long_arrays_in_any_layout():
    """Long arrays are made contiguous one column at a time."""
    values = np.random.default_rng(1).random((5000, 6))
    corners = bary.Hits(np.arange(5000), np.eye(3)[np.zeros(5000, int)])
    faces = np.repeat(np.arange(5000, dtype=np.int32)[None], 3, axis=0).T
    for item in values[:, 1:4], values[::-1, ::-2], np.asfortranarray(values[:, :4]):
        assert_array_equal(bary.interpolate(corners, faces, item), item)
