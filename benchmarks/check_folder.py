"""`check` and `inspect --json` of a folder as whole processes: one core beside all, and memory on large shaders."""

import argparse
import compileall
import shutil
import tempfile
from pathlib import Path

from harness import DEFAULT_SHADERS, DXILKIT, best_times, run_process, shader_files, show_ratio

import dxilkit

LARGE_COPIES = 300


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=DEFAULT_SHADERS, help="shaders that pass `check`")
    parser.add_argument("--other", type=Path, metavar="PYTHON", help="a Python with another dxilkit to compare with")
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    compileall.compile_dir(Path(dxilkit.__file__).parent, quiet=1)  # as installing does
    largest = max(shader_files(args.folder), key=lambda file: file.stat().st_size)
    for name in ("check", "inspect --json"):
        words = [*name.split(), args.folder]
        commands = {"every core": [*DXILKIT, *words], "-j 1": [*DXILKIT, *words, "-j", 1]}
        if args.other:
            commands["the other dxilkit"] = [args.other, "-P", "-m", "dxilkit", *words]
        times = best_times(
            {key: lambda words=words: run_process(words) for key, words in commands.items()}, args.rounds
        )
        shared = times.pop("every core")
        for against, seconds in times.items():
            show_ratio(name, shared, seconds, against)
        with tempfile.TemporaryDirectory() as scratch:
            for number in range(LARGE_COPIES):
                shutil.copyfile(largest, Path(scratch, f"{number}.dxil"))
            peak = run_process([*DXILKIT, *name.split(), scratch]).peak_mb
        print(f"{name} of {LARGE_COPIES} copies of {largest.name}: {peak:.0f} MB in the largest process")


if __name__ == "__main__":
    main()
