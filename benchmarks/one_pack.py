"""One large pack on two cores against one, beside what this machine gives separate processes."""

import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import best_times, shader_files
from scan_million import check_rows, scan
from workloads import command_line, write_pack

CORES = 2


def main() -> None:
    args = command_line(__doc__, count=100_000).parse_args()
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(CORES) as pool:
        pack, tables = Path(scratch, "pack.bin"), [Path(scratch, f"{core}.csv") for core in range(CORES)]
        write_pack(pack, shader_files(args.folder), args.count)
        contenders = {
            "one": lambda: scan(pack, "-o", tables[0], "-j", 1),
            "side by side": lambda: list(pool.map(lambda table: scan(pack, "-o", table, "-j", 1), tables)),
            "all": lambda: scan(pack, "-o", tables[0], "-j", CORES),
        }
        times = best_times(contenders, rounds=3)
        check_rows(tables[0], args.count)
    print(f"{args.count:,} shaders in one pack: {times['one']:.2f} s on one core, {times['all']:.2f} s on {CORES}")
    print(f"{times['one'] / times['all']:.2f} × the speed")
    print(f"{CORES} separate scans at once reach {CORES * times['one'] / times['side by side']:.2f} ×")


if __name__ == "__main__":
    main()
