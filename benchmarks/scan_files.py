"""A scan of many small files to CSV, as a whole process, against the yardstick reading and printing the same files.

python benchmarks/scan_files.py [--files 60000] [--shaders FOLDER]
"""

import argparse
import os
import shutil
import subprocess
import tempfile
from functools import partial
from itertools import cycle, islice, product
from pathlib import Path

from harness import DEFAULT_SHADERS, DXILKIT, best_times, build_yardstick, run_process, shader_files, show_ratio

from dxilkit import native
from dxilkit.bulk.batches import LARGE_BYTES
from dxilkit.bulk.scan import scan_batches
from dxilkit.sources.files import walk
from dxilkit.tables.columns import STANDARD
from dxilkit.tables.saved import csv_format

FILES_PER_FOLDER = 1000
MEMORY_GOAL_MB = 200
HEAVY_COLUMNS = ("llvm_ops,dxil_ops", "usage,bindings")


def make_files(shaders: list[Path], count: int, folder: Path, copies: bool) -> list[str]:
    """Repeats are hard links, so that all of it stays in the system's file cache and the disk is not what is timed."""
    paths: list[str] = []
    for number, shader in enumerate(islice(cycle(shaders), count)):
        path = folder / f"{number // FILES_PER_FOLDER:04}" / f"{number:07}_{shader.name}"
        path.parent.mkdir(parents=True, exist_ok=True)
        if number < len(shaders) or copies:
            shutil.copyfile(shader, path)
        else:
            os.link(paths[number % len(shaders)], path)
        paths.append(str(path))
    os.sync()
    return paths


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
        show_ratio(f"scan {jobs} of {len(paths):,} files", best[jobs], best[against], against, 1.5)
    show_ratio("scan -j 2", best["-j 2"], best["-j 1"], "-j 1")
    for columns in HEAVY_COLUMNS:
        show_ratio(f"scan --columns {columns} -j 2", best[f"{columns} -j 2"], best[f"{columns} -j 1"], "-j 1", 1 / 1.6)
    show_ratio("unchanged rescan with --cache", best["rescan"], best["-j 2"], "-j 2")
    verdict = "met" if max(peaks) < MEMORY_GOAL_MB else "MISSED"
    print(f"peak memory: {max(peaks):.0f} MB  (goal {MEMORY_GOAL_MB}: {verdict})")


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
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=60_000)
    parser.add_argument("--shaders", type=Path, default=DEFAULT_SHADERS)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--copies", action="store_true", help="real copies in place of hard links")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        paths = make_files(shader_files(args.shaders), args.files, scratch / "in", args.copies)
        compare_processes(scratch, paths, args.rounds)
        show_stages(scratch / "in", paths)


if __name__ == "__main__":
    main()
