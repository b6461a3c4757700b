"""The package installer, on a PATH of stub programs."""

import shutil
import subprocess
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "tools/install-packages"
# Like the real one on a fresh machine, it knows no package until it is updated.
APT_GET = (
    'echo "$*" >>log; case "$*" in *update*) : >updated ;; *) test -e updated || exit 100 ;; esac'
)


@pytest.fixture
def install(tmp_path):
    def run_installer(groups, **programs):
        Path("packages.txt").write_text("# note\n\na here true\na absent false\nb other false\n")
        for name in ("sh", "env", "dirname"):
            Path(name).symlink_to(shutil.which(name))
        for name, body in programs.items():
            stub = Path(name.replace("_", "-"))
            stub.write_text(f"#!/bin/sh\n{body}\n")
            stub.chmod(0o755)
        command = [shutil.copy(SCRIPT, tmp_path), *groups]
        return subprocess.run(command, env={"PATH": tmp_path}, capture_output=True, text=True)

    return run_installer


def test_installs_and_reports_only_missing_packages(install):
    process = install(["a"], id="echo 1000", sudo='exec "$@"', apt_get=APT_GET)
    assert (process.returncode, process.stdout) == (0, "Installing with sudo apt-get: absent\n")
    assert Path("log").read_text().endswith("install --no-install-recommends absent\n")


def test_a_failed_install_fails(install):
    assert install(["b"], id="echo 0", apt_get="exit 100").returncode == 100


def test_without_apt_it_lists_missing_packages(install):
    process = install(["a", "b"], id="echo 0")
    assert process.returncode == 1
    assert ": absent other\n" in process.stderr
