"""Usage for a folder, against DXC's library disassembling it.

python benchmarks/usage.py [FOLDER]
"""

import sys
from pathlib import Path

import harness

import dxilkit


def main(folder: Path) -> None:
    files = harness.shader_files(folder)
    disassemble = harness.dxc_disassembler()

    def analyse_fully() -> None:
        for path in files:
            use = dxilkit.load(path)._analysis.shader
            _ = use.usage, use.resources, use.heap, use.signatures

    contenders = {
        "scan --columns usage": lambda: dxilkit.scan(folder, columns=["usage"], jobs=1),
        "scan --columns usage,bindings": lambda: dxilkit.scan(folder, columns=["usage", "bindings"], jobs=1),
        "usage, resources, heap and signatures": analyse_fully,
    }
    if disassemble:
        contenders["DXC"] = lambda: [disassemble(path.read_bytes()) for path in files]
    times = harness.best_times(contenders)
    baseline = times.pop("DXC", None)
    print(f"{len(files):,} shaders, one thread")
    for name, seconds in times.items():
        if baseline is None:
            print(f"{name}: {seconds:.4g} s (DXC is not here to compare with)")
        else:
            harness.show_ratio(name, seconds, baseline, "DXC's Disassemble", goal=1 if "scan" in name else None)


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else harness.DEFAULT_SHADERS)
