"""`check` and `inspect --json` of a folder as whole processes: one core beside all, and memory on large shaders."""

import tempfile
from pathlib import Path

from harness import DXILKIT, best_times, run_process, shader_files, show_ratio
from workloads import command_line, make_files, precompile

FINDINGS = 1  # the exit code of a check that found errors


def main() -> None:
    parser = command_line(__doc__, rounds=5, copies=300)
    parser.add_argument("--other", type=Path, metavar="PYTHON", help="a Python with another dxilkit to compare with")
    args = parser.parse_args()
    precompile()
    largest = max(shader_files(args.folder), key=lambda file: file.stat().st_size)
    for name in ("check", "inspect --json"):
        words = [*name.split(), args.folder]
        commands = {"every core": [*DXILKIT, *words], "-j 1": [*DXILKIT, *words, "-j", 1]}
        if args.other:
            commands["the other dxilkit"] = [args.other, "-P", "-m", "dxilkit", *words]
        times = best_times(
            {key: lambda words=words: run_process(words, FINDINGS) for key, words in commands.items()}, args.rounds
        )
        shared = times.pop("every core")
        for against, seconds in times.items():
            show_ratio(name, shared, seconds, against)
        with tempfile.TemporaryDirectory() as scratch:
            make_files([largest], args.copies, Path(scratch), copies=True)
            peak = run_process([*DXILKIT, *name.split(), scratch], FINDINGS).peak_mb
        print(f"{name} of {args.copies} copies of {largest.name}: {peak:.0f} MB in the largest process")


if __name__ == "__main__":
    main()
