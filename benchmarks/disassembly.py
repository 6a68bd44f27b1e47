"""Disassembly beside DXC's `Disassemble`.

python benchmarks/disassembly.py [FOLDER]
"""

import argparse
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from harness import DEFAULT_SHADERS, best_times, dxc_disassembler, shader_files, show_ratio

import dxilkit

GOAL = 5
GROUP = 10  # the contenders take turns on a few shaders at a time, so that both meet the same changes of speed


def time_group(group: list[bytes], dxc: Callable[[bytes], None] | None) -> dict[str, float]:
    contenders = {"dxilkit": lambda: [dxilkit.Shader(container).disassemble() for container in group]}
    return best_times(contenders | ({"DXC": lambda: list(map(dxc, group))} if dxc else {}), rounds=3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=DEFAULT_SHADERS)
    containers = [path.read_bytes() for path in shader_files(parser.parse_args().folder)]
    dxc, times = dxc_disassembler(), Counter()
    for start in range(0, len(containers), GROUP):
        times.update(time_group(containers[start : start + GROUP], dxc))
    instructions = int(dxilkit.count(containers)["insts"].sum())
    print(f"{instructions:,} instructions, {times['dxilkit'] / instructions * 1e6:.2f} µs each")
    if dxc:
        show_ratio(f"disassembly of {len(containers):,} shaders", times["dxilkit"], times["DXC"], "DXC's", GOAL)


if __name__ == "__main__":
    main()
