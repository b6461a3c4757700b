"""Seed inputs for the image decoders."""

import base64
import struct
import zlib
from collections.abc import Iterator

# Images of 3x2 pixels from Pillow's encoders.
LOSSLESS_WEBP = (
    "UklGRlYAAABXRUJQVlA4TEkAAAAvAkAAEC9AFmBCsHd/IuWPlAlZgInEdqWRT3xZEgSQBBDYQrtMMSNBto3MMoMT3F/h"
    "BneItzA/M7+WJ0EoSNuAxd1TsIj+x+cCAA=="
)
LOSSY_WEBP = (
    "UklGRnoAAABXRUJQVlA4WAoAAAAQAAAAAgAAAQAAQUxQSAcAAAAAMhGN7yRnAFZQOCBMAAAAMAIAnQEqAwACAAFAJiWo"
    "AnRHAGSAAs2ZouAA9jkoSF3VZceif4gY6mGOCx/83H/zRFM7ob//9O7/6H/1oimd0N/6ApBy7XMmHLxMAA=="
)
GIF = "R0lGODdhAwACAIEAAFuqPZ4mpQAAAAAAACwAAAAAAwACAAAICAABBBAIAEBAADs="
CMYK_JPEG = (
    "/9j/7gAOQWRvYmUAZAAAAAAA/9sAQwD" + "/" * 86 + "8AAFAgAAgADBEMiAE0RAFkRAEsRAP/EABUAAQEAAAAAAAAA"
    "AAAAAAAAAAMA/8QAFBABAAAAAAAAAAAAAAAAAAAAAP/aAA4EQwBNAFkASwAAPwBEkQhH/9k="
)


def encode_png() -> bytes:
    header = b"IHDR" + struct.pack(">2I5B", 1, 2, 16, 4, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in (header, b"IDAT" + zlib.compress(bytes(10)), b"IEND")
    )


def encode_tiff(bits: int, sample_count: int, photometric: int, tags: dict[int, int]) -> bytes:
    """Returns 3x2 pixels in one strip or tile. `tags` maps more tags to one value each."""
    size = 16 * 16 * sample_count * bits // 8 if 322 in tags else 6 * sample_count * bits // 8 + 2
    offset_tag, size_tag = (324, 325) if 322 in tags else (273, 279)
    tags = {256: 3, 257: 2, 258: bits, 262: photometric, 277: sample_count} | tags
    tags |= {offset_tag: 14 + 12 * (len(tags) + 2), size_tag: size}
    entries = b"".join(struct.pack("<2H2I", tag, 3, 1, tags[tag]) for tag in sorted(tags))
    samples = bytes(index % 256 for index in range(size))
    return struct.pack("<4sIH", b"II*", 8, len(tags)) + entries + bytes(4) + samples


def generate_image_seeds() -> Iterator[bytes]:
    yield from map(base64.b64decode, (LOSSLESS_WEBP, LOSSY_WEBP, GIF, CMYK_JPEG))
    yield encode_png()
    yield encode_tiff(8, 4, 2, {274: 6, 278: 2, 284: 1, 338: 1})
    yield encode_tiff(16, 2, 1, {259: 1, 322: 16, 323: 16, 338: 2})
    yield encode_tiff(32, 3, 2, {339: 3})
    yield encode_tiff(8, 4, 5, {274: 7})
    yield encode_tiff(4, 1, 0, {})
    yield struct.pack(">4sH6xH2I2H14x", b"8BPS", 1, 3, 2, 3, 8, 3) + bytes(18)
    yield b"P6 # a\n3 2 255\n" + bytes(18)
