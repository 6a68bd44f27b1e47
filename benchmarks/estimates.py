"""A scan with `--columns cost` against the yardstick, on one core and on two; and how its time grows with a shader."""

import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from harness import DXILKIT, ROOT, best_times, build_yardstick, run_process, shader_files, show_ratio
from scan_files import run_yardsticks
from workloads import command_line, make_files

from dxilkit.native import analyse

sys.path.insert(0, str(ROOT / "tests"))

from cost.programs import SHAPES, module

SIZES = (1000, 16_000)


def compare_scans(scratch: Path, paths: list[str], rounds: int) -> None:
    scan = [*DXILKIT, "scan", scratch / "in", "--columns", "cost", "-o", scratch / "o.csv", "-j"]
    contenders = {"-j 1": partial(run_process, [*scan, 1]), "-j 2": partial(run_process, [*scan, 2])}
    if yardstick := build_yardstick(scratch):
        (scratch / "all").write_text("\0".join(paths))
        contenders["yardstick"] = partial(run_yardsticks, yardstick, [scratch / "all"])
    best = best_times(contenders, rounds)
    if yardstick:
        show_ratio(f"scan --columns cost of {len(paths):,} files", best["-j 1"], best["yardstick"], "the yardstick")
    show_ratio(f"scan --columns cost of {len(paths):,} files, -j 2", best["-j 2"], best["-j 1"], "-j 1")


def show_growth() -> None:
    """Expect up to twice the proportion, since the larger module outgrows the memory that a thread keeps."""
    for shape in SHAPES:
        runs = {str(size): partial(analyse, [module(shape(size))], "cost") for size in SIZES}
        small, large = best_times(runs, 7, time.process_time).values()
        show_ratio(f"{shape.__name__}, {SIZES[1]:,} of them", large, small, f"{SIZES[0]:,}")


def main() -> None:
    args = command_line(__doc__, files=12_000, rounds=3).parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        compare_scans(scratch, make_files(shader_files(args.folder), args.files, scratch / "in"), args.rounds)
    show_growth()


if __name__ == "__main__":
    main()
