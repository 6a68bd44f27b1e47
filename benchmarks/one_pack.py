"""One large pack on every core against one core, beside what this machine gives separate processes.

python benchmarks/one_pack.py [--count 100000] [--shaders FOLDER]
"""

import argparse
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import DEFAULT_SHADERS, best_times, shader_files
from scan_million import check_rows, scan, write_pack

CORES, GOAL = 2, 1.7


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--count", type=int, default=100_000)
    parser.add_argument("--shaders", type=Path, default=DEFAULT_SHADERS)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(CORES) as pool:
        pack, tables = Path(scratch, "pack.bin"), [Path(scratch, f"{core}.csv") for core in range(CORES)]
        write_pack(pack, shader_files(args.shaders), args.count)
        contenders = {
            "one": lambda: scan(pack, "-o", tables[0], "-j", 1),
            "side by side": lambda: list(pool.map(lambda table: scan(pack, "-o", table, "-j", 1), tables)),
            "all": lambda: scan(pack, "-o", tables[0], "-j", CORES),
        }
        times = best_times(contenders, rounds=3)
        check_rows(tables[0], args.count)
    speed = times["one"] / times["all"]
    print(f"{args.count:,} shaders in one pack: {times['one']:.2f} s on one core, {times['all']:.2f} s on {CORES}")
    print(f"{speed:.2f} × the speed  (goal {GOAL} ×: {'met' if speed >= GOAL else 'MISSED'})")
    print(f"{CORES} separate scans at once reach {CORES * times['one'] / times['side by side']:.2f} ×")


if __name__ == "__main__":
    main()
