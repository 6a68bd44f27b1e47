"""dxilkit.count on one core, beside the yardstick, DXC's library and llvm-bcanalyzer, where they are present."""

import subprocess
import tempfile
from pathlib import Path

from harness import best_times, build_yardstick, dxc_disassembler, on_path, shader_files, show_ratio
from workloads import command_line

import dxilkit

ROUNDS = 15
PASSES = 7  # the yardstick reports its best of seven
SAMPLE = 50


def against_yardstick(yardstick: Path, files: list[Path], buffers: list[bytes]) -> None:
    ours = theirs = float("inf")
    for _ in range(ROUNDS):
        ours = min(ours, best_times({"count": lambda: dxilkit.count(buffers)}, PASSES)["count"])
        theirs = min(theirs, float(subprocess.check_output([yardstick, "-t", *files], text=True).split()[0]))
    show_ratio("count", ours, theirs, "the yardstick")


def against_tools(buffers: list[bytes], scratch: Path) -> None:
    """The slow contenders get an even sample."""
    sample = buffers[:: max(1, len(buffers) // SAMPLE)]
    contenders = {"count": lambda: dxilkit.count(sample)}
    if disassemble := dxc_disassembler():
        contenders["DXC's Disassemble, as a library call"] = lambda: list(map(disassemble, sample))
    if analyzer := on_path("llvm-bcanalyzer"):
        paths = [scratch / f"{number}.bc" for number in range(len(sample))]
        for path, data in zip(paths, sample, strict=True):
            path.write_bytes(dxilkit.load(data)._container.program.code)
        contenders["llvm-bcanalyzer, a process for each file"] = lambda: [
            subprocess.run([analyzer, path], capture_output=True, check=True) for path in paths
        ]
    times = best_times(contenders)
    for name in list(times)[1:]:
        show_ratio(name, times[name], times["count"], f"count, on {len(sample)} shaders")


def main() -> None:
    files = shader_files(command_line(__doc__).parse_args().folder)
    buffers = [path.read_bytes() for path in files]
    instructions = int(dxilkit.count(buffers)["insts"].sum())
    seconds = best_times({"count": lambda: dxilkit.count(buffers)}, ROUNDS)["count"]
    print(f"{len(files):,} shaders, {instructions:,} instructions")
    print(f"count: {seconds / len(files) * 1e6:.1f} µs a shader, {seconds / instructions * 1e9:.1f} ns an instruction")
    with tempfile.TemporaryDirectory() as scratch:
        if yardstick := build_yardstick(Path(scratch)):
            against_yardstick(yardstick, files, buffers)
        against_tools(buffers, Path(scratch))


if __name__ == "__main__":
    main()
