"""Disassembly beside DXC's `Disassemble`, and how its time grows with a module's size.

python benchmarks/disassembly.py [FOLDER]
"""

import argparse
from pathlib import Path

from harness import DEFAULT_SHADERS, best_times, dxc_disassembler, shader_files, show_ratio

import dxilkit

GOAL = 5


def disassemble_all(containers):
    for container in containers:
        dxilkit.Shader(container).disassemble()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=DEFAULT_SHADERS)
    containers = sorted((path.read_bytes() for path in shader_files(parser.parse_args().folder)), key=len)
    half = len(containers) // 2
    halves = {"smaller half": containers[:half], "larger half": containers[half:]}
    contenders = {name: lambda chosen=chosen: disassemble_all(chosen) for name, chosen in halves.items()}
    if dxc := dxc_disassembler():
        contenders["DXC"] = lambda: [dxc(container) for container in containers]
    times = best_times(contenders, rounds=3)

    for name, chosen in halves.items():
        instructions = int(dxilkit.count(chosen)["insts"].sum())
        print(f"{name}: {instructions:,} instructions, {times[name] / instructions * 1e6:.2f} µs each")
    if dxc:
        total = sum(times[name] for name in halves)
        show_ratio(f"disassembly of {len(containers):,} shaders", total, times["DXC"], "DXC's Disassemble", GOAL)


if __name__ == "__main__":
    main()
