"""A scan of a million shaders in packs: memory, the cost of each shader against a tenth as many, cores, and a rescan.

python benchmarks/scan_million.py [--count 1000000] [--shaders FOLDER] [--one-pack]

By default one pack holds a tenth of the shaders, and nine hard links to it give the rest. `--one-pack` writes them all
into one file, which takes 16 GB and times the disk unless that fits in memory. dxilkit counts every copy either way.
"""

import argparse
import os
import struct
import tempfile
from itertools import cycle, islice
from pathlib import Path

from harness import DEFAULT_SHADERS, DXILKIT, Run, run_process, shader_files, show_ratio

MEMORY_GOAL_MB = 300
DIGEST = slice(4, 20)


def write_pack(path: Path, shaders: list[Path], count: int) -> None:
    """A ShaderMake blob. Each copy gets a digest of its own, so that no two have the same hash."""
    path.parent.mkdir(exist_ok=True)
    contents = [bytearray(shader.read_bytes()) for shader in shaders]
    with path.open("wb") as pack:
        pack.write(b"NVSP")
        for number, data in enumerate(islice(cycle(contents), count)):
            name, data[DIGEST] = b"QUALITY=%d PERMUTATION=%d" % (number % 4, number), number.to_bytes(16)
            pack.writelines([struct.pack("<II", len(name), len(data)), name, data])
        os.fsync(pack.fileno())


def scan(*arguments: object, rounds: int = 1) -> Run:
    return min(run_process([*DXILKIT, "scan", *arguments]) for _ in range(rounds))


def check_rows(table: Path, count: int) -> None:
    with table.open("rb") as file:
        if (rows := sum(1 for _ in file) - 1) != count:
            raise SystemExit(f"{table.name} has {rows:,} rows, and should have {count:,}")


def measure(scratch: Path, count: int) -> None:
    tenth, everything, table, cache = scratch / "tenth" / "0.bin", scratch / "all", scratch / "o.csv", scratch / "cache"
    one_core, small = scan(tenth, "-o", table, "-j", 1, rounds=2), scan(tenth, "-o", table, rounds=2)
    whole = scan(everything, "-o", table)
    check_rows(table, count)
    first = scan(everything, "-o", table, "--cache", cache, "--summary")
    again = scan(everything, "-o", table, "--cache", cache, rounds=2)
    check_rows(table, count)
    show_ratio(f"{count:,} shaders to CSV", whole.seconds, 10 * small.seconds, "ten scans of a tenth", 1.2)
    show_ratio(f"one pack of {count // 10:,} on {os.cpu_count()} cores", small.seconds, one_core.seconds, "-j 1")
    show_ratio("unchanged rescan", again.seconds, whole.seconds, "a scan with no cache", round(1 / 3, 3))
    show_ratio("with a new cache and the summary", first.seconds, whole.seconds, "a plain scan")
    for what, run in (("plain", whole), ("with a new cache and the summary", first), ("rescan", again)):
        verdict = "met" if run.peak_mb < MEMORY_GOAL_MB else "MISSED"
        print(f"peak memory, {what}: {run.peak_mb:.0f} MB  (goal {MEMORY_GOAL_MB}: {verdict})")
    print(f"the CSV has {table.stat().st_size / 1e6:.0f} MB, and the cache {cache.stat().st_size / 1e6:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--count", type=int, default=1_000_000)
    parser.add_argument("--shaders", type=Path, default=DEFAULT_SHADERS)
    parser.add_argument("--one-pack", action="store_true")
    args = parser.parse_args()
    shaders, tenth = shader_files(args.shaders), args.count // 10
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        write_pack(scratch / "tenth" / "0.bin", shaders, tenth)
        if args.one_pack:
            write_pack(scratch / "all" / "0.bin", shaders, 10 * tenth)
        else:
            (scratch / "all").mkdir()
            for number in range(10):
                os.link(scratch / "tenth" / "0.bin", scratch / "all" / f"{number}.bin")
        measure(scratch, 10 * tenth)


if __name__ == "__main__":
    main()
