"""JPEG output."""

import numpy as np
from PIL import Image


def test_jpeg_is_composited_over_white(bary):
    bary("render --example --size 200x150 -o clear.JPG")
    bary("render --example --size 200x150 --background white -o white.png")
    with Image.open("clear.JPG") as jpeg, Image.open("white.png") as png:
        assert jpeg.format == "JPEG"
        assert jpeg.getpixel((0, 0)) == (255, 255, 255)
        difference = np.asarray(jpeg).astype(int) - np.asarray(png)[..., :3]
    assert np.abs(difference).mean() < 2
