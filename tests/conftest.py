"""Fixtures for the tests that run the built program."""

import os
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parent.parent


def pytest_configure(config: pytest.Config) -> None:
    """Mixes BARY_TEST_SEED into every `default_rng`, before any test module is imported."""
    if test_seed := int(os.environ.get("BARY_TEST_SEED", "0")):
        create_generator = np.random.default_rng

        def create_reseeded_generator(seed: Any = None) -> np.random.Generator:
            return create_generator([seed, test_seed] if isinstance(seed, int) else seed)

        patch = pytest.MonkeyPatch()
        patch.setattr(np.random, "default_rng", create_reseeded_generator)
        config.add_cleanup(patch.undo)


@pytest.fixture(scope="session")
def program() -> Path:
    return ROOT / os.environ.get("BARY_PROGRAM", "build/bary")


@pytest.fixture(autouse=True)
def working_directory(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Path:
    """Every test runs in an empty temporary directory."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def bary(program: Path) -> Callable[..., Any]:
    """Runs the program with the split `command_line` and `extra_arguments`, and returns stdout.

    Asserts that it exits with `status`, and that stderr contains `message`, or is empty without it.
    """

    def run(
        command_line: str, *extra_arguments: Any, status: int = 0, message: str = "", **options: Any
    ) -> Any:
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "timeout": 60} | options
        process: Any = subprocess.run([program, *command_line.split(), *extra_arguments], **options)
        stderr = process.stderr.decode(errors="replace")
        assert process.returncode == status, stderr
        assert message in stderr if message else stderr == ""
        assert "Sanitizer" not in stderr
        assert "runtime error" not in stderr
        return process.stdout

    return run


@pytest.fixture
def models() -> Path:
    path = ROOT.parent / "shared" / "models"
    if not path.is_dir():
        pytest.skip("../shared/models is absent")
    return path
