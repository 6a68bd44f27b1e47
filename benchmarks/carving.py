"""Carving a large file with no shaders against `grep -c DXBC`, the cost of a container, and a pack of over 4 GB."""

import json
import random
import subprocess
import sys
import tempfile
from collections import deque
from itertools import cycle
from pathlib import Path

import xxhash
from harness import DXILKIT, FIXTURES, best_times, on_path, run_process, shader_files, show_ratio
from workloads import command_line, write_pack

from dxilkit.sources.reader import read_path

MEGABYTE = 1 << 20


def against_grep(path: Path, megabytes: int) -> None:
    block = random.Random(0).randbytes(MEGABYTE).replace(b"DXBC", b"DXBc")
    with path.open("wb") as file:
        file.writelines(block for _ in range(megabytes))
    quiet = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}  # grep stops early if its output is discarded
    times = best_times(
        {
            "grep": lambda: subprocess.run(["grep", "-c", "DXBC", path], check=False, **quiet),
            "carve": lambda: deque(read_path(str(path))),
            "scan": lambda: subprocess.run([*DXILKIT, "scan", path], check=False, **quiet),
        },
        rounds=3,
    )
    show_ratio(f"carving {megabytes} MB with no shaders", times["carve"], times["grep"], "grep -c")
    show_ratio("scan of it, as a whole process", times["scan"], times["grep"], "grep -c")


def cost_of_a_container(path: Path, shaders: list[Path], count: int) -> None:
    for kind, magic in {"carved": b"pack", "ShaderMake": b"NVSP"}.items():
        write_pack(path, shaders, count, magic)
        seconds = best_times({"read": lambda: deque(read_path(str(path)), 0)}, rounds=3)["read"]
        print(f"{kind} pack: {seconds / count * 1e6:.1f} µs a container, reading included")


def past_four_gigabytes(path: Path, shaders: list[Path]) -> None:
    """A sparse file, with containers across the 2 and 4 GB marks."""
    offsets = [3, 2**31 - 2, 2**32 - 100, 2**32 + 300 * MEGABYTE + 1]
    planted = {offset: shader.read_bytes() for offset, shader in zip(offsets, cycle(shaders))}
    with path.open("wb") as file:
        for offset, code in planted.items():
            file.seek(offset)
            file.write(code)
    run = run_process([*DXILKIT, "scan", path, "-o", table := path.with_suffix(".jsonl")])
    found = {row["offset"]: row["hash"] for row in map(json.loads, table.read_text().splitlines())}
    if found != {offset: xxhash.xxh3_64_hexdigest(code) for offset, code in planted.items()}:
        sys.exit(f"the pack of over 4 GB was MISREAD: {found}")
    print(f"a pack of {offsets[-1] / 1e9:.1f} GB: every row right, in {run.seconds:.1f} s and {run.peak_mb:.0f} MB")


def main() -> None:
    args = command_line(__doc__, FIXTURES / "features", megabytes=2048, count=50_000).parse_args()
    shaders = shader_files(args.folder)
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "pack.bin")
        if on_path("grep"):
            against_grep(path, args.megabytes)
        cost_of_a_container(path, shaders, args.count)
        past_four_gigabytes(path, shaders)


if __name__ == "__main__":
    main()
