"""`inspect` of a folder's median shader as a whole process, beside a Python that only imports numpy and construct."""

import sys

from harness import DXILKIT, best_times, run_process, shader_files, show_ratio
from workloads import command_line, precompile

BASELINE = "import numpy, construct"


def main() -> None:
    args = command_line(__doc__, rounds=25).parse_args()
    files = [args.folder] if args.folder.is_file() else shader_files(args.folder)
    files.sort(key=lambda file: file.stat().st_size)
    shader = files[len(files) // 2]
    precompile()
    commands = {
        BASELINE: [sys.executable, "-c", BASELINE],
        "inspect": [*DXILKIT, "inspect", shader],
        "inspect --json": [*DXILKIT, "inspect", "--json", shader],
    }
    times = best_times({name: lambda words=words: run_process(words) for name, words in commands.items()}, args.rounds)
    baseline = times.pop(BASELINE)
    print(f"{shader.name}, {shader.stat().st_size:,} bytes")
    for name, seconds in times.items():
        show_ratio(name, seconds, baseline, BASELINE)


if __name__ == "__main__":
    main()
