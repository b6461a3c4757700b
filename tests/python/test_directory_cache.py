"""A large directory's listing is cached between loads, but never outlives a change."""

import time
from pathlib import Path

import pytest

import bary


@pytest.mark.parametrize("age_seconds", [0, 0.05])
def test_file_created_after_listing_is_found(age_seconds):
    for index in range(100):
        Path(f"{index}.txt").touch()
    Path("a.obj").write_text("mtllib B.MTL\nusemtl m\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    time.sleep(age_seconds)
    for _ in range(2):
        with pytest.warns(match="B.MTL"):
            bary.load("a.obj")
    Path("b.mtl").write_text("newmtl m\nKd 1 0 0\n")
    time.sleep(age_seconds)
    for _ in range(2):
        assert tuple(bary.load("a.obj").materials[0].color) == (1, 0, 0, 1)
