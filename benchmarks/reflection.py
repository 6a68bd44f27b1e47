"""Bindings and signatures for a folder of shaders, beside DXC's `Disassemble`.

DXC's own `CreateReflection` takes 0.3 × the time of its `Disassemble`, so that is the goal.
"""

import argparse
from pathlib import Path

from harness import DEFAULT_SHADERS, best_times, dxc_disassembler, shader_files, show_ratio

from dxilkit import Shader


def reflect(containers: list[bytes], *attributes: str) -> None:
    for container in containers:
        shader = Shader(container)
        for attribute in attributes:
            getattr(shader, attribute)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=DEFAULT_SHADERS)
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    containers = [path.read_bytes() for path in shader_files(args.folder)]
    contenders = {
        "bindings and signatures": lambda: reflect(containers, "bindings", "signatures"),
        "the same with layouts and use": lambda: reflect(containers, "resources", "inputs", "outputs"),
    }
    if disassemble := dxc_disassembler():
        contenders["DXC"] = lambda: [disassemble(container) for container in containers]
    times = best_times(contenders, args.rounds)
    baseline = times.pop("DXC", None)
    print(f"{len(containers):,} shaders")
    for (name, seconds), goal in zip(times.items(), (0.3, None), strict=True):
        if baseline:
            show_ratio(name, seconds, baseline, "DXC's Disassemble", goal)
        print(f"{name}: {1e6 * seconds / len(containers):,.0f} µs a shader")


if __name__ == "__main__":
    main()
