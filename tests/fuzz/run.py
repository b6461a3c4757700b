"""Fuzzes each target in turn. Corpora and crash inputs go to directories beside the program."""

import argparse
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from seeds import TARGETS, create_dictionary, create_seeds


def write_seeds(target: str, directory: Path) -> Iterator[Path]:
    directory.mkdir(parents=True, exist_ok=True)
    for index, seed in enumerate(create_seeds(target)):
        path = directory / f"seed-{index}"
        path.write_bytes(seed)
        yield path


def get_fuzzer_options(target: str, target_directory: Path, seconds: int) -> list[str]:
    (target_directory / "dictionary").write_text(create_dictionary(target))
    limits = f"-max_total_time={seconds} -max_len=4096 -timeout=20 -malloc_limit_mb=512"
    path_options = [
        f"-dict={target_directory}/dictionary",
        f"-artifact_prefix={target_directory}/",
        f"{target_directory}/corpus",
    ]
    return [*limits.split(), "-print_final_stats=1", *path_options]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("targets", nargs="*", help=f"all by default: {' '.join(TARGETS)}")
    parser.add_argument("--seconds", type=int, default=600)
    parser.add_argument("--replay", action="store_true", help="only run each seed once")
    arguments = parser.parse_intermixed_args()
    if unknown := set(arguments.targets) - set(TARGETS):
        parser.error(f"unknown target {' '.join(unknown)}; expected one of: {' '.join(TARGETS)}")
    failed = []
    for target in arguments.targets or TARGETS:
        target_directory = arguments.program.parent / target
        paths = [str(path) for path in write_seeds(target, target_directory / "corpus")]
        fuzzer_arguments = (
            paths
            if arguments.replay
            else get_fuzzer_options(target, target_directory, arguments.seconds)
        )
        environment = os.environ | {"FUZZ_TARGET": target, "BARY_THREADS": "1"}
        if subprocess.run(
            [arguments.program, *fuzzer_arguments], env=environment, check=False
        ).returncode:
            failed.append(target)
    sys.exit(f"These targets failed: {' '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
