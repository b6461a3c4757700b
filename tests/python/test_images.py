"""Textures in every image format, against Pillow and against files constructed here."""

import ctypes
import io
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image

import bary

RGBA = np.random.default_rng(4).integers(0, 256, (13, 19, 4), dtype=np.uint8)


def decode_texture(data):
    """The image is always called t.jpg, since the format is detected from the contents."""
    Path("t.jpg").write_bytes(data)
    Path("a.mtl").write_text("newmtl m\nmap_Kd t.jpg")
    Path("a.obj").write_text("mtllib a.mtl\nv 0 0 0\nvt 0 0\nusemtl m\nf 1/1 1/1 1/1")
    texture = bary.load("a.obj").texture
    return None if texture is None else np.atleast_3d(texture.image)


def encode_with_pillow(image_format, mode, **options):
    source = Image.fromarray(RGBA)
    stream = io.BytesIO()
    (source if "A" in mode else source.convert("RGB")).convert(mode).save(
        stream, image_format, **options
    )
    return stream.getvalue()


def encode_png(width, height, depth, color_type, rows, interlaced=0):
    def encode_chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = struct.pack(">IIBBBBB", width, height, depth, color_type, 0, 0, interlaced)
    data = zlib.compress(b"".join(b"\0" + row for row in rows))
    return (
        b"\x89PNG\r\n\x1a\n"
        + encode_chunk(b"IHDR" + header)
        + encode_chunk(b"IDAT" + data)
        + encode_chunk(b"IEND")
    )


@pytest.mark.parametrize(
    ("image_format", "mode", "options", "expected_mode"),
    [
        *[("PNG", mode, {}, mode) for mode in ["L", "LA", "RGB", "RGBA"]],
        ("PNG", "1", {}, "L"),
        ("PNG", "P", {}, "RGB"),
        ("PNG", "P", {"transparency": bytes(range(200))}, "RGBA"),
        ("PNG", "L", {"transparency": 100}, "LA"),
        *[("TGA", mode, {}, mode) for mode in ["L", "RGB", "RGBA"]],
        ("TGA", "RGBA", {"rle": True, "orientation": 1}, "RGBA"),
        ("TGA", "P", {}, "RGB"),
        *[("BMP", mode, {}, "RGB") for mode in ["1", "L", "P", "RGB"]],
        ("JPEG", "L", {}, "L"),
        ("JPEG", "RGB", {}, "RGB"),
        ("JPEG", "RGB", {"progressive": True, "subsampling": 0}, "RGB"),
        ("JPEG", "CMYK", {}, "RGB"),
        ("JPEG", "CMYK", {"subsampling": 2}, "RGB"),  # factors that TurboJPEG has no name for
        *[("WEBP", m, {"lossless": flag}, m) for m in ["RGB", "RGBA"] for flag in [False, True]],
        *[("TIFF", mode, {}, mode) for mode in ["L", "LA", "RGB", "RGBA"]],
        *[("TIFF", "RGBA", {"compression": name}, "RGBA") for name in ["tiff_lzw", "packbits"]],
        *[("TIFF", mode, {"compression": "jpeg"}, "RGB") for mode in ["RGB", "YCbCr"]],
        *[("TIFF", mode, {}, "RGB") for mode in ["P", "CMYK"]],
        ("TIFF", "1", {"compression": "group4"}, "L"),
        ("GIF", "P", {}, "RGBA"),
        *[("PPM", mode, {}, mode) for mode in ["L", "RGB"]],
    ],
)
def test_images_decode_as_in_pillow(image_format, mode, options, expected_mode):
    data = encode_with_pillow(image_format, mode, **options)
    expected = np.atleast_3d(Image.open(io.BytesIO(data)).convert(expected_mode)).astype(int)
    np.testing.assert_allclose(
        decode_texture(data), expected, atol=2 if image_format == "JPEG" else 0
    )


@pytest.mark.parametrize(("color_type", "channels"), [(0, 1), (4, 2), (2, 3), (6, 4)])
def test_sixteen_bits_round_to_eight(color_type, channels):
    samples = np.array([200, 30000, 65535, 1000][:channels], ">u2")
    image = decode_texture(encode_png(1, 1, 16, color_type, [samples.tobytes()]))
    assert image.ravel().tolist() == [1, 117, 255, 4][:channels]


def test_low_bit_depths_and_interlacing():
    assert decode_texture(encode_png(4, 1, 2, 0, [b"\x1b"])).ravel().tolist() == [0, 85, 170, 255]
    assert decode_texture(encode_png(2, 1, 4, 0, [b"\x1f"])).ravel().tolist() == [17, 255]
    assert decode_texture(encode_png(2, 2, 8, 0, [b"\1", b"\2", b"\3\4"], 1)).ravel().tolist() == [
        1,
        2,
        3,
        4,
    ]


def test_top_down_bmp():
    data = bytearray(encode_with_pillow("BMP", "RGB"))
    struct.pack_into("<i", data, 22, -len(RGBA))
    np.testing.assert_array_equal(decode_texture(data), RGBA[::-1, :, :3])


def test_right_to_left_tga():
    data = bytearray(encode_with_pillow("TGA", "RGBA"))
    data[17] |= 0x10
    np.testing.assert_array_equal(decode_texture(data), RGBA[:, ::-1])


def test_global_libstb_flip_is_ignored():
    decode_texture(encode_with_pillow("TGA", "RGBA"))
    loaded = {line.split()[-1] for line in Path("/proc/self/maps").read_text().splitlines()}
    paths = [path for path in loaded if "libstb" in path]
    if not paths:
        pytest.skip("libstb is not a shared library here")
    stb = ctypes.CDLL(paths[0])
    stb.stbi_set_flip_vertically_on_load(1)
    try:
        np.testing.assert_array_equal(decode_texture(encode_with_pillow("TGA", "RGBA")), RGBA)
    finally:
        stb.stbi_set_flip_vertically_on_load(0)


def test_exif_orientation_is_ignored_as_gltf_requires():
    exif = Image.Exif()
    exif[0x112] = 6
    with_exif = decode_texture(encode_with_pillow("JPEG", "RGB", exif=exif))
    np.testing.assert_array_equal(with_exif, decode_texture(encode_with_pillow("JPEG", "RGB")))


@pytest.mark.parametrize(
    "image_format", ["PNG", "JPEG", "TGA", "BMP", "WEBP", "TIFF", "GIF", "PPM"]
)
def test_truncated_image_warns(image_format, capfd):
    data = encode_with_pillow(image_format, "RGB")
    for length in range(0, len(data) - 30, 11):  # the last bytes may be an optional trailer
        with pytest.warns(Warning, match=r"t\.jpg: (cannot decode|not an image)"):
            assert decode_texture(data[:length]) is None
    assert capfd.readouterr() == ("", "")


def test_sizes_are_checked_before_decoding():
    with pytest.raises(ValueError, match="40000 x 1 pixels exceeds the limit"):
        decode_texture(encode_png(40000, 1, 8, 0, []))
    with pytest.raises(ValueError, match="30000 x 30000 pixels exceeds the limit"):
        decode_texture(encode_png(30000, 30000, 8, 0, []))
    with pytest.warns(Warning, match="truncated"):
        decode_texture(struct.pack("<2xB9xHHBx", 10, 16000, 16000, 32))


def encode_rle_bmp(bits, runs):
    """5 x 3 pixels, of which color k is (k, 2k, 3k)."""
    palette = b"".join(bytes([3 * k, 2 * k, k, 0]) for k in range(16))
    info = struct.pack("<IiiHHII8xII", 40, 5, 3, 1, bits, 8 // bits, len(runs), 16, 0)
    return b"BM" + struct.pack("<I4xI", 118 + len(runs), 118) + info + palette + runs


@pytest.mark.parametrize(
    ("bits", "runs", "rows"),
    [
        (8, "0207 0003 01020300 0000 0002 0301 0909 0001", ["00099", "00000", "77123"]),
        (4, "0512 0000 0005 34567000 0000 01f0 0001", ["f0000", "34567", "12121"]),
    ],
)
def test_run_length_bmp(bits, runs, rows):
    data = encode_rle_bmp(bits, bytes.fromhex(runs))
    indices = np.array([[int(digit, 16) for digit in row] for row in rows])
    np.testing.assert_array_equal(decode_texture(data), indices[..., None] * [1, 2, 3])
    for length in range(len(data)):
        with pytest.warns(Warning, match=r"t\.jpg: (cannot decode|not an image)"):
            assert decode_texture(data[:length]) is None


@pytest.mark.parametrize("progressive", [False, True])
def test_stray_bytes_in_a_jpeg_are_harmless_but_hide_no_truncation(progressive):
    clean = encode_with_pillow("JPEG", "RGB", progressive=progressive, comment=b"\xff\xd9")
    data = clean.replace(b"\xff\xdb", b"stray\xff\xdb", 1)
    np.testing.assert_array_equal(decode_texture(data + b"trailer"), decode_texture(clean))
    for length in range(data.index(b"\xff\xda"), len(data), 7):
        with pytest.warns(Warning, match="cannot decode"):
            assert decode_texture(data[:length]) is None


def encode_tiff(samples, **options):
    """`samples` is (H, W, C), in gray or RGB by its channel count."""
    options = {"photometric": "rgb" if samples.shape[2] > 2 else "minisblack"} | options
    if samples.shape[2] % 2 == 0:
        options.setdefault("extrasamples", ["unassalpha"])
    if samples.shape[2] == 1:
        samples = samples[..., 0]
    elif options.get("planarconfig") == "separate":
        samples = np.moveaxis(samples, 2, 0)
    stream = io.BytesIO()
    tifffile.imwrite(stream, samples, **options)
    return stream.getvalue()


@pytest.mark.parametrize("channel_count", [1, 2, 3, 4])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize(
    "options",
    [
        {"rowsperstrip": 5, "byteorder": ">"},
        {"rowsperstrip": 5, "planarconfig": "separate"},
        {"tile": (16, 16), "compression": "zlib", "predictor": True},
        {"tile": (16, 16), "planarconfig": "separate", "bigtiff": True},
    ],
)
def test_tiff_layouts_round_to_eight_bits(channel_count, dtype, options):
    white = np.iinfo(dtype).max
    samples = np.random.default_rng(1).integers(0, white + 1, (21, 35, channel_count), dtype)
    expected = np.round(samples * (255 / white))
    np.testing.assert_array_equal(decode_texture(encode_tiff(samples, **options)), expected)


def test_tiff_associated_alpha_becomes_straight():
    samples = np.uint8([[(40, 20, 10, 51), (0, 0, 0, 0)]])
    image = decode_texture(encode_tiff(samples, extrasamples=["assocalpha"]))
    assert image.tolist() == [[[200, 100, 50, 51], [0, 0, 0, 0]]]


def test_tiff_white_may_be_zero():
    gray = RGBA[..., :1]
    np.testing.assert_array_equal(
        decode_texture(encode_tiff(gray, photometric="miniswhite")), 255 - gray
    )


def test_tiff_floats_are_linear_light():
    samples = np.float32([[(0.5, 7, -1, 0.2)]])
    assert decode_texture(encode_tiff(samples)).tolist() == [[[188, 255, 0, 51]]]


@pytest.mark.parametrize("mode", ["RGB", "P"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_tiff_orientation_is_applied(mode, orientation):
    """TIFF 6.0 gives the side of the image that the first stored row and column lie on."""
    stored = decode_texture(encode_with_pillow("TIFF", mode))
    expected = stored.swapaxes(0, 1) if orientation >= 5 else stored
    expected = expected[:, ::-1] if orientation in (2, 3, 6, 7) else expected
    expected = expected[::-1] if orientation in (3, 4, 7, 8) else expected
    data = encode_with_pillow("TIFF", mode, tiffinfo={274: orientation})
    np.testing.assert_array_equal(np.array(Image.open(io.BytesIO(data)).convert("RGB")), expected)
    np.testing.assert_array_equal(decode_texture(data), expected)


def test_psd_composite_is_decoded():
    header = struct.pack(">4sH6xH2I2H14x", b"8BPS", 1, 3, *RGBA.shape[:2], 8, 3)
    image = decode_texture(header + np.moveaxis(RGBA[..., :3], 2, 0).tobytes())
    np.testing.assert_array_equal(image[..., :3], RGBA[..., :3])


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"\xabKTX 20\xbb\r\n\x1a\n" + bytes(68), "KTX2 images are not decoded"),
        (encode_with_pillow("DDS", "RGBA"), "DDS images are not decoded"),
        (b"\0\0\0\x1cftypavif" + bytes(16), "AVIF images are not decoded"),
        (
            encode_with_pillow(
                "WEBP", "RGB", save_all=True, append_images=[Image.fromarray(~RGBA)]
            ),
            "animated",
        ),
        (encode_tiff(RGBA.view(np.int8)), "signed samples"),
        (encode_tiff(RGBA[..., :1], tile=(16, 4096)), "tile size"),
        (b"P5 # 255\n1 1 15\n\x0f", "maxval must be 255"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unsupported_encoding_is_named_in_warning(data, message):
    with pytest.warns(Warning, match=message):
        assert decode_texture(data) is None
