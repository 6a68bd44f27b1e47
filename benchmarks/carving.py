"""Carving a large file with no shaders against `grep -c DXBC`, the cost of a container, and a pack of over 4 GB.

python benchmarks/carving.py [MEGABYTES]
"""

import json
import random
import shutil
import struct
import subprocess
import sys
import tempfile
from collections import deque
from pathlib import Path

import harness
import xxhash

from dxilkit.sources.reader import read_path

SHADERS = sorted((Path(__file__).resolve().parents[1] / "fixtures" / "features").glob("*.dxil"))
MEGABYTE = 1 << 20
CONTAINERS = 50_000


def against_grep(path: Path, megabytes: int) -> None:
    block = random.Random(0).randbytes(8 * MEGABYTE).replace(b"DXBC", b"DXBc")
    with path.open("wb") as file:
        file.writelines(block for _ in range(megabytes // 8))
    quiet = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}  # grep stops early if its output is discarded
    times = harness.best_times(
        {
            "grep": lambda: subprocess.run(["grep", "-c", "DXBC", path], check=False, **quiet),
            "carve": lambda: deque(read_path(str(path))),
            "scan": lambda: subprocess.run([*harness.DXILKIT, "scan", path], check=False, **quiet),
        },
        rounds=3,
    )
    harness.show_ratio(f"carving {megabytes} MB with no shaders", times["carve"], times["grep"], "grep -c", goal=2)
    harness.show_ratio("scan of it, as a whole process", times["scan"], times["grep"], "grep -c", goal=2)


def cost_of_a_container(path: Path) -> None:
    shaders = [shader.read_bytes() for shader in SHADERS]
    for kind, magic in {"carved": b"pack", "ShaderMake": b"NVSP"}.items():
        with path.open("wb") as file:
            file.write(magic)
            for index in range(CONTAINERS):
                code = shaders[index % len(shaders)]
                file.write(struct.pack("<II8s", 8, len(code), b"A=%06d" % index) + code)
        seconds = harness.best_times({"read": lambda: deque(read_path(str(path)), 0)}, rounds=3)["read"]
        print(f"{kind} pack: {seconds / CONTAINERS * 1e6:.1f} µs a container, reading included")


def past_four_gigabytes(path: Path) -> None:
    """A sparse file, with containers across the 2 and 4 GB marks."""
    offsets = [3, 2**31 - 2, 2**32 - 100, 2**32 + 300 * MEGABYTE + 1]
    planted = {offset: shader.read_bytes() for offset, shader in zip(offsets, SHADERS, strict=False)}
    with path.open("wb") as file:
        for offset, code in planted.items():
            file.seek(offset)
            file.write(code)
    run = harness.run_process([*harness.DXILKIT, "scan", path, "-o", table := path.with_suffix(".jsonl")])
    found = {row["offset"]: row["hash"] for row in map(json.loads, table.read_text().splitlines())}
    if found != {offset: xxhash.xxh3_64_hexdigest(code) for offset, code in planted.items()}:
        sys.exit(f"the pack of over 4 GB was MISREAD: {found}")
    print(f"a pack of {offsets[-1] / 1e9:.1f} GB: every row right, in {run.seconds:.1f} s and {run.peak_mb:.0f} MB")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "pack.bin")
        if shutil.which("grep"):
            against_grep(path, int(sys.argv[1]) if len(sys.argv) > 1 else 2048)
        cost_of_a_container(path)
        past_four_gigabytes(path)


if __name__ == "__main__":
    main()
