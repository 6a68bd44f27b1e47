"""The CPU time of each kind of answer on one core, in yardsticks.

A yardstick is the time of a C program that counts the 24 counters in one unchecked pass. Where that program is absent,
`dxilkit.count` stands in for it.
"""

import argparse
import contextlib
import io
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path

from harness import DEFAULT_SHADERS, best_times, build_yardstick, dxc_disassembler, shader_files

import dxilkit
from dxilkit.cli.main import main as run_command

COLUMNS = (
    "waste", "llvm_ops,dxil_ops", "binds", "usage", "usage,bindings", "llvm_ops,dxil_ops,usage,bindings", "hashes",
    "interface",
)  # fmt: skip
SCANS = (*(f"--columns {columns}" for columns in COLUMNS), "--where has_constant(0.1593)")
READS = (("bindings", "signatures"), ("resources", "inputs", "usage"), ("disassemble",), ("check",), ("to_dict",))
REPEATS = 5  # a scan reads the folder this often, which hides its fixed cost
SLICE = 20  # slow answers are timed so many shaders at a time, to be as likely as the yardstick to run undisturbed


def scan(folder: Path, options: str, output: Path) -> None:
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        run_command(["scan", *[str(folder)] * REPEATS, *options.split(), "-j", "1", "-o", str(output)])


def read(names: tuple[str, ...], buffers: list[bytes]) -> None:
    for data in buffers:
        shader = dxilkit.Shader(data)
        for name in names:
            if callable(answer := getattr(shader, name)):
                answer()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", default=DEFAULT_SHADERS)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--only", default="", help="just the answers whose name holds this")
    args = parser.parse_args()
    files = shader_files(args.folder)
    buffers = [path.read_bytes() for path in files]
    with tempfile.TemporaryDirectory() as scratch:
        output, yardstick = Path(scratch, "scan.csv"), build_yardstick(Path(scratch))
        answers: dict[str, Callable[[], object]] = {"histograms": partial(dxilkit.histograms, buffers)}
        answers |= {f"scan {options}": partial(scan, args.folder, options, output) for options in SCANS}
        slow = {f"Shader: {', '.join(names)}": partial(read, names) for names in READS}
        if disassemble := dxc_disassembler():
            slow["DXC's Disassemble"] = lambda some: list(map(disassemble, some))
        for (name, answer), at in product(slow.items(), range(0, len(buffers), SLICE)):
            answers[f"{name}@{at}"] = partial(answer, buffers[at : at + SLICE])
        chosen = {name: answer for name, answer in answers.items() if args.only in name}
        units: list[float] = []
        if yardstick:  # which times itself, in its turn
            chosen[""] = lambda: units.append(float(subprocess.check_output([yardstick, "-t", *files]).split()[0]))
        times = best_times({"count": partial(dxilkit.count, buffers)} | chosen, args.rounds, time.process_time)
    times.pop("", None)
    unit = min(units, default=times["count"])
    print(f"{len(files):,} shaders; a {'yardstick' if yardstick else 'count'} takes {unit / len(files) * 1e6:.1f} µs")
    totals: defaultdict[str, float] = defaultdict(float)
    for name, seconds in times.items():
        totals[name.partition("@")[0]] += seconds
    for name, seconds in totals.items():
        print(f"{seconds / unit / (REPEATS if name.startswith('scan') else 1):7.2f}  {name}")


if __name__ == "__main__":
    main()
