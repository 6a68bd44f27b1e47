"""A scan of many small files to CSV, as a whole process, against the yardstick reading and printing the same files."""

import subprocess
import tempfile
from functools import partial
from itertools import product
from pathlib import Path

from harness import DXILKIT, best_times, build_yardstick, run_process, shader_files, show_ratio
from workloads import command_line, make_files

from dxilkit import native
from dxilkit.bulk.batches import LARGE_BYTES
from dxilkit.bulk.scan import scan_batches
from dxilkit.sources.files import walk
from dxilkit.tables.columns import STANDARD
from dxilkit.tables.saved import csv_format

HEAVY_COLUMNS = ("llvm_ops,dxil_ops", "usage,bindings")


def run_yardsticks(program: Path, lists: list[Path]) -> None:
    """One `xargs` for each list of files, all at once."""
    commands = (["sh", "-c", 'xargs -0 "$0" < "$1" > "$1.out"', program, listed] for listed in lists)
    if any([process.wait() for process in list(map(subprocess.Popen, commands))]):  # noqa: C419
        raise SystemExit("the yardstick failed")


def compare_processes(scratch: Path, paths: list[str], rounds: int) -> None:
    half, peaks = len(paths) // 2, []
    for name, some in (("all", paths), ("first", paths[:half]), ("second", paths[half:])):
        (scratch / name).write_text("\0".join(some))

    def scan(jobs: int, *options: object) -> None:
        peaks.append(
            run_process([*DXILKIT, "scan", scratch / "in", "-j", jobs, "-o", scratch / "o.csv", *options]).peak_mb
        )

    scan(2, "--cache", scratch / "cache")
    contenders = {
        "-j 1": lambda: scan(1),
        "-j 2": lambda: scan(2),
        "rescan": lambda: scan(2, "--cache", scratch / "cache"),
    }
    for columns, jobs in product(HEAVY_COLUMNS, (1, 2)):
        contenders[f"{columns} -j {jobs}"] = partial(scan, jobs, "--columns", columns)
    if yardstick := build_yardstick(scratch):
        contenders["one yardstick"] = lambda: run_yardsticks(yardstick, [scratch / "all"])
        contenders["two yardsticks"] = lambda: run_yardsticks(yardstick, [scratch / "first", scratch / "second"])
    best = best_times(contenders, rounds)
    for jobs, against in (("-j 1", "one yardstick"), ("-j 2", "two yardsticks")) if yardstick else ():
        show_ratio(f"scan {jobs} of {len(paths):,} files", best[jobs], best[against], against)
    show_ratio("scan -j 2", best["-j 2"], best["-j 1"], "-j 1")
    for columns in HEAVY_COLUMNS:
        show_ratio(f"scan --columns {columns} -j 2", best[f"{columns} -j 2"], best[f"{columns} -j 1"], "-j 1")
    show_ratio("unchanged rescan with --cache", best["rescan"], best["-j 2"], "-j 2")
    print(f"peak memory: {max(peaks):.0f} MB")


def show_stages(folder: Path, paths: list[str]) -> None:
    """Where one core's time goes."""
    arena, batches = bytearray(8 * LARGE_BYTES), list(scan_batches([str(folder)], jobs=1))

    def read(count: bool) -> None:
        done = 0
        while done < len(paths):
            starts, sizes = native.read_files(paths[done : done + 512], arena, LARGE_BYTES)
            if count:
                native.analyse(
                    [memoryview(arena)[at : at + size] for at, size in zip(starts, sizes, strict=True)], "counters"
                )
            done += len(starts)

    stages = {
        "walk": lambda: sum(1 for _ in walk([folder])),
        "read": lambda: read(False),
        "read and count": lambda: read(True),
        "scan": lambda: sum(map(len, scan_batches([str(folder)], jobs=1))),
        "format": lambda: sum(map(len, csv_format.text_of(STANDARD, batches))),
    }
    best = {name: seconds / len(paths) * 1e6 for name, seconds in best_times(stages, 3).items()}
    costs = {
        "walk the folders": best["walk"],
        "read": best["read"],
        "count": best["read and count"] - best["read"],
        "hash and make columns": best["scan"] - best["walk"] - best["read and count"],
        "format as CSV": best["format"],
    }
    print("microseconds a file:", ", ".join(f"{name} {cost:.1f}" for name, cost in costs.items()))
    print(f"start-up: {min(run_process([*DXILKIT, 'scan', paths[0], '-o', '-']).seconds for _ in range(3)):.3f} s")


def main() -> None:
    parser = command_line(__doc__, files=60_000, rounds=3)
    parser.add_argument("--copies", action="store_true", help="real copies in place of hard links")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        paths = make_files(shader_files(args.folder), args.files, scratch / "in", args.copies)
        compare_processes(scratch, paths, args.rounds)
        show_stages(scratch / "in", paths)


if __name__ == "__main__":
    main()
