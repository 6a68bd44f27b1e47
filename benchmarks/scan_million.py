"""A scan of a million shaders in packs: memory, the cost of each shader against a tenth as many, and a rescan.

By default one pack holds a tenth of the shaders, and nine hard links to it give the rest. `--one-pack` writes them all
into one file, which takes 16 GB and times the disk unless that fits in memory. dxilkit counts every copy either way.
"""

import tempfile
from pathlib import Path

from harness import DXILKIT, Run, run_process, shader_files, show_ratio
from workloads import command_line, write_pack, write_ten_packs


def scan(*arguments: object, rounds: int = 1) -> Run:
    return min(run_process([*DXILKIT, "scan", *arguments]) for _ in range(rounds))


def check_rows(table: Path, count: int) -> None:
    with table.open("rb") as file:
        if (rows := sum(1 for _ in file) - 1) != count:
            raise SystemExit(f"{table.name} has {rows:,} rows, and should have {count:,}")


def measure(scratch: Path, count: int) -> None:
    tenth, everything, table, cache = scratch / "tenth" / "0.bin", scratch / "all", scratch / "o.csv", scratch / "cache"
    small = scan(tenth, "-o", table, rounds=2)
    whole = scan(everything, "-o", table)
    check_rows(table, count)
    first = scan(everything, "-o", table, "--cache", cache, "--summary")
    again = scan(everything, "-o", table, "--cache", cache, rounds=2)
    check_rows(table, count)
    show_ratio(f"{count:,} shaders to CSV", whole.seconds, 10 * small.seconds, "ten scans of a tenth")
    show_ratio("unchanged rescan", again.seconds, whole.seconds, "a scan with no cache")
    show_ratio("with a new cache and the summary", first.seconds, whole.seconds, "a plain scan")
    for what, run in (("plain", whole), ("with a new cache and the summary", first), ("rescan", again)):
        print(f"peak memory, {what}: {run.peak_mb:.0f} MB")
    print(f"the CSV has {table.stat().st_size / 1e6:.0f} MB, and the cache {cache.stat().st_size / 1e6:.0f} MB")


def main() -> None:
    parser = command_line(__doc__, count=1_000_000)
    parser.add_argument("--one-pack", action="store_true")
    args = parser.parse_args()
    shaders, tenth = shader_files(args.folder), max(1, args.count // 10)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        write_pack(scratch / "tenth" / "0.bin", shaders, tenth)
        if args.one_pack:
            write_pack(scratch / "all" / "0.bin", shaders, 10 * tenth)
        else:
            write_ten_packs(scratch / "all", shaders, 10 * tenth)
        measure(scratch, 10 * tenth)


if __name__ == "__main__":
    main()
