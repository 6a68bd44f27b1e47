"""What usage and bindings cost for each instruction: shader models 4 and 5 beside DXIL, from one folder of both."""

import tempfile
import time
from collections import defaultdict
from functools import partial
from pathlib import Path

from harness import FIXTURES, SHARED, best_times
from workloads import command_line, distinct_shaders

import dxilkit

REPEATS = 20  # a scan reads its pack this often, which hides its fixed cost


def main() -> None:
    args = command_line(__doc__, SHARED / "public" if SHARED.exists() else FIXTURES).parse_args()
    shaders: dict[str, dict[bytes, int]] = defaultdict(dict)
    for shader in distinct_shaders(args.folder):
        if shader.usage and shader.counters and shader.data.startswith(b"DXBC"):
            shaders[shader.format][shader.data] = shader.counters.insts
    with tempfile.TemporaryDirectory() as scratch:
        scans = {}
        for format_, found in shaders.items():
            Path(scratch, format_).write_bytes(b"".join(found) * REPEATS)
            for columns in ("", "usage,bindings"):
                scans[f"{format_} {columns}"] = partial(dxilkit.scan, Path(scratch, format_), columns=columns, jobs=1)
        times = best_times(scans, 9, time.process_time)
    for format_, found in shaders.items():
        insts = sum(found.values())
        plain, whole = (times[f"{format_} {columns}"] / REPEATS / insts * 1e9 for columns in ("", "usage,bindings"))
        print(f"{format_}: {len(found):,} shaders, {insts:,} instructions")
        print(f"  {whole:.0f} ns for each in a scan with usage and bindings, {whole - plain:.0f} of them for those")


if __name__ == "__main__":
    main()
