"""A diff of two saved scans of a million shaders, against the scan that made one of them.

The scan is of ten hard links to one pack. In the saved scans every shader has a member name and a hash of its own.
In the second, one in five has changed, and one in a thousand each is renamed, added and removed.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from harness import DXILKIT, run_process, shader_files, show_ratio
from workloads import command_line, write_ten_packs

from dxilkit.bulk.scan import scan_batches
from dxilkit.tables import columns
from dxilkit.tables.saved.formats import save
from dxilkit.tables.table import Table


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
    return "--fail-if", "new.insts > 4 * old.insts", "--fail-if-total", f"new.insts > 4 * old.insts or {wrong}"


def measure(scratch: Path, count: int, formats: list[str]) -> None:
    for suffix in formats:
        scanned, old, new = (scratch / f"{name}.{suffix}" for name in ("scanned", "old", "new"))
        scan = run_process([*DXILKIT, "scan", scratch / "packs", "-o", scanned])
        save(str(old), columns.STANDARD, build(scanned, later=False))
        save(str(new), columns.STANDARD, build(scanned, later=True))
        diff = run_process([*DXILKIT, "diff", old, new, *gates(count)])
        show_ratio(f"diff of {count:,} shaders in {suffix}, with two gates", diff.seconds, scan.seconds, "their scan")
        print(f"peak memory: {diff.peak_mb:.0f} MB", flush=True)


def main() -> None:
    parser = command_line(__doc__, count=1_000_000)
    parser.add_argument("--formats", default="csv", help="any of csv,jsonl,sqlite,parquet")
    args = parser.parse_args()
    count = max(1, args.count // 1000) * 1000
    with tempfile.TemporaryDirectory() as name:
        write_ten_packs(Path(name, "packs"), shader_files(args.folder), count)
        measure(Path(name), count, args.formats.split(","))


if __name__ == "__main__":
    main()
