"""The installed tree, relocated and used from C."""

import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
EXAMPLE = ROOT / "examples/depth_map.c"
EXPECTED_OUTPUT = "The tip is 2.500 m away.\n"  # The eye is at a height of 4, and the tip at 1.5.
# It calls a reader and a writer, and so links with all that they depend on.
IO_PROGRAM = """#include <bary/io.h>
int main(int argc, char **argv) {
    bary_context *context = bary_context_create();
    bary_model *model;
    if (argc > 1)
        return bary_write_png(context, 0, 0);
    return bary_load(context, argv[0], 0, &model) != BARY_FORMAT_ERROR;
}
"""


def run_command(*command, **environment):
    process = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    assert process.returncode == 0, process.stdout + process.stderr
    return process.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    directory = tmp_path_factory.mktemp("installed")
    run_command("cmake", "--install", ROOT / "build", "--prefix", directory / "first")
    return (directory / "first").rename(directory / "moved here")


@pytest.fixture(scope="module")
def library_directory(prefix):
    return next(prefix.rglob("libbary.a")).parent


def build_with_cmake(lines, *options):
    Path("CMakeLists.txt").write_text(
        f"cmake_minimum_required(VERSION 3.18)\nproject(user C)\n{lines}\n"
    )
    run_command("cmake", "-S.", "-Bbuild", "-GNinja", *options)
    run_command("cmake", "--build", "build")


def test_nothing_points_to_the_build_tree(prefix, library_directory):
    for path in [*prefix.rglob("*.pc"), *prefix.rglob("*.cmake")]:
        assert str(ROOT) not in path.read_text()
        assert "/first" not in path.read_text()
    for path in [prefix / "bin/bary", *library_directory.glob("*.so")]:
        assert str(ROOT) not in run_command("readelf", "--dynamic", path).replace(str(path), "")
    run_command(prefix / "bin/bary", "render", "--example", "--size", "8x8", "-o", "example.png")


@pytest.mark.parametrize("static", [False, True])
def test_pkg_config(library_directory, static):
    def get_flags(module):
        query = ["pkg-config", "--cflags", "--libs", *["--static"] * static, module]
        return shlex.split(
            run_command(*query, PKG_CONFIG_PATH=str(library_directory / "pkgconfig"))
        )

    environment = {} if static else {"LD_LIBRARY_PATH": str(library_directory)}
    run_command("cc", EXAMPLE, "-o", "core", *get_flags("bary"), *["-static"] * static)
    assert run_command("./core", **environment) == EXPECTED_OUTPUT
    Path("files.c").write_text(IO_PROGRAM)
    link_flags = [
        re.sub(r"^-l(bary.*)", r"-l:lib\1.a", f) if static else f for f in get_flags("bary_io")
    ]
    run_command("cc", "files.c", "-o", "files", *link_flags)
    run_command("./files", **environment)


def test_find_package(prefix):
    Path("files.c").write_text(IO_PROGRAM)
    lines = "find_package(bary 0.1 REQUIRED)\n" + "".join(
        f'add_executable({name}{kind} "{source}")\n'
        f"target_link_libraries({name}{kind} bary::{name}{kind})\n"
        for name, source in [("bary", EXAMPLE), ("io", "files.c")]
        for kind in ["", "_static"]
    )
    build_with_cmake(lines, f"-DCMAKE_PREFIX_PATH={prefix}")
    for kind in ["", "_static"]:
        assert run_command(f"build/bary{kind}") == EXPECTED_OUTPUT
        run_command(f"build/io{kind}")
        assert ("libbary" in run_command("readelf", "--dynamic", f"build/io{kind}")) == (not kind)


def test_fetch_content_builds_the_core_alone():
    build_with_cmake(f"""
        include(FetchContent)
        set(BARY_IO OFF)
        set(BARY_X86_KERNELS "" CACHE STRING "Quicker to build")
        FetchContent_Declare(bary SOURCE_DIR "{ROOT}")
        FetchContent_MakeAvailable(bary)
        add_executable(user "{EXAMPLE}")
        target_link_libraries(user bary::bary)""")
    assert run_command("build/user") == EXPECTED_OUTPUT
    assert "PKG_CONFIG" not in Path("build/CMakeCache.txt").read_text()
    needed = re.findall(r"NEEDED.*\[lib(\w+)", run_command("readelf", "--dynamic", "build/user"))
    assert set(needed) <= {"c", "m", "pthread"}


def test_symbols(prefix, library_directory):
    def list_symbols(option, pattern, kinds=r"\w"):
        listed = run_command("nm", option, "--defined-only", *library_directory.glob(pattern))
        return set(re.findall(rf"^\w+ {kinds} (\S+)$", listed, re.MULTILINE))

    exported = list_symbols("--dynamic", "*.so")
    # C++'s inline functions are weak symbols, which cannot clash.
    static = list_symbols("--extern-only", "*.a", kinds="[^WVu]")
    assert {name for name in exported | static if not name.startswith("bary_")} == set()
    headers = "".join(path.read_text() for path in prefix.glob("include/bary/*.h"))
    declared = set(re.findall(r"^BARY_API [^;]*?(bary_\w+)\(", headers, re.MULTILINE))
    assert "bary_rasterize" in declared
    assert exported == declared


def test_the_core_cannot_print_abort_or_call_inexact_libm_functions(library_directory):
    """`sin` and `tan` only construct cameras, which the determinism guarantee excludes."""
    called = set(
        re.findall(
            r"U _*(\w+)", run_command("nm", "--undefined-only", library_directory / "libbary.a")
        )
    )
    assert "sin" in called
    output_or_exit = (
        r"abort|exit|raise|assert_fail|stdout|stderr|perror|f?puts|v?[fd]?printf(_chk)?|f?write"
    )
    inexact = r"(pow|exp|log|cbrt|hypot|atan|asin|acos)\d*f?"
    assert [name for name in called if re.fullmatch(f"{output_or_exit}|{inexact}", name)] == []


@pytest.mark.parametrize("compiler", ["cc -xc -std=c11", "c++ -xc++ -std=c++11"])
def test_each_header_compiles_alone(prefix, compiler):
    checks = ["-fsyntax-only", "-Wall", "-Wextra", "-Wpedantic", "-Werror", f"-I{prefix}/include"]
    run_command(*compiler.split(), *checks, *prefix.glob("include/bary/*.h"))


def test_every_header_links_from_cpp(prefix):
    for header in prefix.glob("include/bary/*.h"):
        text = header.read_text()
        assert "\nBARY_API" not in text or "\nBARY_BEGIN_DECLARATIONS" in text, header


def test_man_page_has_all_help_text(prefix):
    roff = (prefix / "share/man/man1/bary.1").read_text()
    man_page = " ".join(re.sub(r"\\f[BIR]|\\&|\\", "", roff.replace(r"\(aq", "'")).split())
    commands = re.findall(
        r"^  (\w+) +[A-Z]", run_command(prefix / "bin/bary", "--help"), re.MULTILINE
    )
    assert "render" in commands
    for command in commands:
        for line in run_command(prefix / "bin/bary", command, "--help").splitlines():
            assert " ".join(line.removeprefix("Usage:").rstrip(":").split()) in man_page
