"""A diff of two saved scans of a million shaders, against the scan that made one of them.

python benchmarks/diff_million.py [--count 1000000] [--shaders FOLDER] [--formats csv,jsonl,sqlite,parquet]

The scan is of ten hard links to one pack. In the saved scans every shader has a member name and a hash of its own.
In the second, one in five has changed, and one in a thousand each is renamed, added and removed.
"""

import argparse
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from harness import DEFAULT_SHADERS, DXILKIT, run_process, shader_files, show_ratio
from scan_million import write_pack

from dxilkit.bulk.scan import scan_batches
from dxilkit.tables import columns
from dxilkit.tables.saved.formats import save
from dxilkit.tables.table import Table

MEMORY_GOAL_MB = 1000


def build(scan: Path, later: bool) -> Iterator[Table]:
    """The rows of a saved scan as one of the two builds."""
    start = 0
    for batch in scan_batches([str(scan)]):
        numbers = start + np.arange(len(batch))
        start += len(batch)
        changed, renamed, replaced = (
            later & test for test in (numbers % 5 == 0, *(numbers % 1000 == n for n in (1, 2)))
        )
        members = numbers + (renamed | replaced) * 10**9
        hashes = (2 * numbers + (changed | replaced)).astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
        yield Table(
            batch.columns
            | {name: batch.columns[name].astype(np.int64) + 3 * changed for name in ("insts", "floats")}
            | {"member": columns.from_values("member", [f"QUALITY={n % 4} PERMUTATION={n}" for n in members.tolist()])}
            | {"hash": columns.from_values("hash", [f"{n:016x}" for n in hashes.tolist()])}
        )


def gates(count: int) -> tuple[str, ...]:
    """The second also fails the run if the diff does not find what `build` changed."""
    wanted = {"changed": count // 5} | dict.fromkeys(("renamed", "added", "removed"), count // 1000)
    wrong = " or ".join(f"{status} != {number}" for status, number in wanted.items())
    return "--fail-if", "new.insts > 2 * old.insts", "--fail-if-total", f"new.insts > 1.5 * old.insts or {wrong}"


def measure(scratch: Path, count: int, formats: list[str]) -> None:
    for suffix in formats:
        scanned, old, new = (scratch / f"{name}.{suffix}" for name in ("scanned", "old", "new"))
        scan = run_process([*DXILKIT, "scan", scratch / "packs", "-o", scanned])
        save(str(old), columns.STANDARD, build(scanned, later=False))
        save(str(new), columns.STANDARD, build(scanned, later=True))
        diff = run_process([*DXILKIT, "diff", old, new, *gates(count)])
        show_ratio(
            f"diff of {count:,} shaders in {suffix}, with two gates", diff.seconds, scan.seconds, "their scan", 1
        )
        verdict = "met" if diff.peak_mb < MEMORY_GOAL_MB else "MISSED"
        print(f"peak memory: {diff.peak_mb:.0f} MB  (goal {MEMORY_GOAL_MB}: {verdict})", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--count", type=int, default=1_000_000, help="rounded down to thousands")
    parser.add_argument("--shaders", type=Path, default=DEFAULT_SHADERS)
    parser.add_argument("--formats", default="csv")
    args = parser.parse_args()
    count = args.count // 1000 * 1000
    with tempfile.TemporaryDirectory() as name:
        packs = Path(name) / "packs"
        write_pack(packs / "0.bin", shader_files(args.shaders), count // 10)
        for number in range(1, 10):
            os.link(packs / "0.bin", packs / f"{number}.bin")
        measure(Path(name), count, args.formats.split(","))


if __name__ == "__main__":
    main()
