"""A scan with `--columns cost` against the yardstick, on one core and on two; and how its time grows with a shader.

python benchmarks/estimates.py [--files 12000] [--shaders FOLDER]
"""

import argparse
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from harness import DEFAULT_SHADERS, DXILKIT, best_times, build_yardstick, run_process, shader_files, show_ratio
from scan_files import make_files, run_yardsticks

from dxilkit.native import analyse

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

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
        show_ratio(f"scan --columns cost of {len(paths):,} files", best["-j 1"], best["yardstick"], "the yardstick", 25)
    show_ratio("the same with -j 2", best["-j 2"], best["-j 1"], "-j 1", 1 / 1.6)


def show_growth() -> None:
    """The goal allows twice the proportion, since the larger module outgrows the memory that a thread keeps."""
    times = SIZES[1] // SIZES[0]
    for shape in SHAPES:
        runs = {str(size): partial(analyse, [module(shape(size))], "cost") for size in SIZES}
        small, large = best_times(runs, 7, time.process_time).values()
        show_ratio(f"{shape.__name__}, {SIZES[1]:,} of them", large, small, f"{SIZES[0]:,}", 2 * times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=12_000)
    parser.add_argument("--shaders", type=Path, default=DEFAULT_SHADERS)
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        compare_scans(scratch, make_files(shader_files(args.shaders), args.files, scratch / "in", False), args.rounds)
    show_growth()


if __name__ == "__main__":
    main()
