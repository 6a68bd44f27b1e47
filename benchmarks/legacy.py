"""What usage and bindings cost for each instruction: shader models 4 and 5 beside DXIL, from one folder of both."""

import argparse
import tempfile
import time
from functools import partial
from pathlib import Path

from harness import FIXTURES, SHARED, best_times

import dxilkit

REPEATS = 20  # a scan reads its pack this often, which hides its fixed cost


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", default=SHARED / "public" if SHARED.exists() else FIXTURES)
    args = parser.parse_args()
    shaders: dict[str, dict[bytes, int]] = {"dxil": {}, "dxbc": {}}
    for shader in dxilkit.load_all(args.folder, on_error=lambda _: None):
        if shader.format and shader.usage and shader.counters and shader.data.startswith(b"DXBC"):
            shaders[shader.format][shader.data] = shader.counters.insts
    with tempfile.TemporaryDirectory() as scratch:
        scans = {}
        for format_, found in shaders.items():
            Path(scratch, format_).write_bytes(b"".join(found) * REPEATS)
            for columns in ("", "usage,bindings"):
                scans[f"{format_} {columns}"] = partial(dxilkit.scan, Path(scratch, format_), columns=columns, jobs=1)
        times = best_times(scans, 9, time.process_time)
    for format_, found in filter(lambda pair: pair[1], shaders.items()):
        insts = sum(found.values())
        plain, whole = (times[f"{format_} {columns}"] / REPEATS / insts * 1e9 for columns in ("", "usage,bindings"))
        print(f"{format_}: {len(found):,} shaders, {insts:,} instructions")
        print(f"  {whole:.0f} ns for each in a scan with usage and bindings, {whole - plain:.0f} of them for those")


if __name__ == "__main__":
    main()
