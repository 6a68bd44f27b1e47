"""`strip` of many files as a whole process, against copying them with `cp -r` and with `shutil.copytree`.

python benchmarks/strip.py [--files 60000] [--shaders FOLDER] [--rounds 2]
"""

import argparse
import compileall
import os
import shutil
import sys
import tempfile
from pathlib import Path

from harness import DEFAULT_SHADERS, DXILKIT, run_process, shader_files, show_ratio
from scan_files import make_files

import dxilkit


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=60_000)
    parser.add_argument("--shaders", type=Path, default=DEFAULT_SHADERS)
    parser.add_argument("--rounds", type=int, default=2)
    args = parser.parse_args()
    compileall.compile_dir(Path(dxilkit.__file__).parent, quiet=1)  # as installing does
    with tempfile.TemporaryDirectory() as scratch:
        source, output = Path(scratch, "in"), Path(scratch, "out")
        make_files(shader_files(args.shaders), args.files, source, copies=True)
        commands = {
            "cp -r": ["cp", "-r", source, output],
            "shutil.copytree": [
                sys.executable,
                "-c",
                "import shutil, sys; shutil.copytree(*sys.argv[1:])",
                source,
                output,
            ],
            "strip": [*DXILKIT, "strip", source, "-o", output],
        }
        best = dict.fromkeys(commands, float("inf"))
        for _ in range(args.rounds):
            for name, command in commands.items():
                best[name] = min(best[name], run_process(command).seconds)
                if sum(len(files) for _, _, files in os.walk(output)) != args.files:
                    raise SystemExit(f"{name} did not write every file")
                shutil.rmtree(output)
                os.sync()
    for against in ("cp -r", "shutil.copytree"):
        show_ratio(f"strip of {args.files:,} files", best["strip"], best[against], against, goal=2)


if __name__ == "__main__":
    main()
