"""`strip` of many files as a whole process, against copying them with `cp -r` and with `shutil.copytree`."""

import os
import shutil
import sys
import tempfile
from pathlib import Path

from harness import DXILKIT, on_path, run_process, shader_files, show_ratio
from workloads import command_line, flush_writes, make_files, precompile

COPYTREE = "import shutil, sys; shutil.copytree(*sys.argv[1:])"


def main() -> None:
    args = command_line(__doc__, files=60_000, rounds=2).parse_args()
    precompile()
    with tempfile.TemporaryDirectory() as scratch:
        source, output = Path(scratch, "in"), Path(scratch, "out")
        make_files(shader_files(args.folder), args.files, source, copies=True)
        commands = {
            **({"cp -r": ["cp", "-r", source, output]} if on_path("cp") else {}),
            "shutil.copytree": [sys.executable, "-c", COPYTREE, source, output],
            "strip": [*DXILKIT, "strip", source, "-o", output],
        }
        best = dict.fromkeys(commands, float("inf"))
        for _ in range(args.rounds):
            for name, command in commands.items():
                best[name] = min(best[name], run_process(command).seconds)
                if sum(len(files) for _, _, files in os.walk(output)) != args.files:
                    raise SystemExit(f"{name} did not write every file")
                shutil.rmtree(output)
                flush_writes()
    for against in list(commands)[:-1]:
        show_ratio(f"strip of {args.files:,} files", best["strip"], best[against], against)


if __name__ == "__main__":
    main()
