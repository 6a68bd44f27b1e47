"""`inspect` of one file as a whole process, beside a Python that only imports numpy and construct."""

import argparse
import compileall
import sys
from pathlib import Path

from harness import DEFAULT_SHADERS, DXILKIT, best_times, run_process, shader_files, show_ratio

import dxilkit

BASELINE = "import numpy, construct"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", nargs="?", type=Path, help="a shader, or a folder whose median shader is taken")
    parser.add_argument("--rounds", type=int, default=25)
    args = parser.parse_args()
    path = args.path or DEFAULT_SHADERS
    files = sorted(shader_files(path), key=lambda file: file.stat().st_size) if path.is_dir() else [path]
    shader = files[len(files) // 2]
    compileall.compile_dir(Path(dxilkit.__file__).parent, quiet=1)  # as installing does
    commands = {
        BASELINE: [sys.executable, "-c", BASELINE],
        "inspect": [*DXILKIT, "inspect", shader],
        "inspect --json": [*DXILKIT, "inspect", "--json", shader],
    }
    times = best_times({name: lambda words=words: run_process(words) for name, words in commands.items()}, args.rounds)
    baseline = times.pop(BASELINE)
    print(f"{shader.name}, {shader.stat().st_size:,} bytes")
    for name, seconds in times.items():
        show_ratio(name, seconds, baseline, BASELINE, 1.5)


if __name__ == "__main__":
    main()
