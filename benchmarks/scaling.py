"""Every command on a folder's largest shader, and on compiled shaders of two sizes. Needs Linux.

Two shaders of one source give the growth, since shaders of one size can differ in cost. They need `dxc` on the PATH.
Times are CPU times. The exit code is 1 if a command grows much faster than the shader.
"""

import resource
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from harness import DXILKIT, FIXTURES, SHARED, Refused, Run, leave_out, run_process, shader_files
from workloads import command_line

SOURCE = FIXTURES / "scaling" / "decals.hlsl"
DXC = shutil.which("dxc", path=SHARED / "tools") or shutil.which("dxc")
DECALS = 158  # as many bytes and instructions as the largest shader of docs/performance.md
# PS is the pixel shader, VS the stage before it, OTHER is PS with a texture folded, and OUT is a name that is free.
COMMANDS = (
    "inspect PS", "inspect --json PS", "scan PS", "disasm PS", "extract PS -o OUT", "check PS", "cost PS",
    "strip PS -o OUT", "sign PS -o OUT", "emit header PS", "emit root-signature PS", "emit input-layout VS",
    "diff PS OTHER", "diff --code PS OTHER", "report PS -o OUT.html", "link VS PS -o OUT",
    "fold --color t1=1,1,1,1 PS -o OUT", "fold --color t0=1,1,1,1 PS -o OUT", "fold --suggest PS",
)  # fmt: skip
SLACK = 1.5  # for caches that a large shader outgrows
NOISE = Run(0.1, 2.0)  # a smaller cost cannot be told from start-up


class Stages(NamedTuple):
    pixel: Path
    vertex: Path
    other: Path


def compiled(decals: int, folder: Path) -> Stages:
    stages = Stages(*(folder / f"decals_{decals}.{kind}.dxil" for kind in ("ps", "vs", "other")))
    for path, profile, entry in zip(stages[:2], ("ps_6_0", "vs_6_0"), ("main", "vertex"), strict=True):
        if not path.exists():
            subprocess.run([DXC, "-T", profile, "-E", entry, "-D", f"DECALS={decals}", "-Fo", path, SOURCE], check=True)
    if not stages.other.exists():
        run_process([*DXILKIT, "fold", stages.pixel, "--color", "t1=1,1,1,1", "-o", stages.other])
    return stages


def run_once(command: str, stages: Stages) -> Run:
    with tempfile.TemporaryDirectory() as scratch:
        names = dict(zip(("PS", "VS", "OTHER"), stages, strict=True))
        names |= {name: Path(scratch, name) for name in ("OUT", "OUT.html")}
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        run = run_process([*DXILKIT, *(names.get(word, word) for word in command.split())], worst_code=1)
        return run._replace(seconds=sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)


def cost(command: str, stages: Stages, start_up: Run | None = None) -> Run | None:
    """The best of up to five runs, as many as fit in two seconds, less the cost of starting. None if it is refused."""
    runs: list[Run] = []
    try:
        while len(runs) < 5 and sum(run.seconds for run in runs) < 2:
            runs.append(run_once(command, stages))
    except Refused:
        return None
    best = map(min, zip(*runs, strict=True))
    return Run(*(max(0, whole - fixed) for whole, fixed in zip(best, start_up or (0, 0), strict=True)))


def measure(command: str, columns: list[Stages], growth: float | None) -> bool:
    """Print a command's costs, and say whether they grew linearly from the last column but one to the last."""
    start_up = cost(command, columns[0])
    runs = [start_up, *(cost(command, stages, start_up) for stages in columns[1:])]
    cells = [f"{run.seconds:9.3f} s {run.peak_mb:7.1f} MB" if run else f"{'refused':>22}" for run in runs]
    is_linear = not growth
    if growth and all(runs[-2:]):
        ratios = [large / max(small, noise) for small, large, noise in zip(*runs[-2:], NOISE, strict=True)]
        is_linear = max(ratios) <= SLACK * growth
        cells += [f"{ratio:6.1f} ×" for ratio in ratios]
    print(f"{command:34}", *cells, "" if is_linear else "FAILED", flush=True)
    return is_linear


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("--scale", type=int, default=10, help="how many times larger the large shader is, up to 12")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the compiled shaders here for the next run")
    parser.add_argument("--only", default="", metavar="TEXT", help="just the commands that hold this")
    args = parser.parse_args()
    smallest, *_, largest = sorted(2 * shader_files(args.folder), key=lambda path: path.stat().st_size)
    columns, growth = [Stages(*[smallest] * 3), Stages(*[largest] * 3)], None
    with tempfile.TemporaryDirectory() as scratch:
        if DXC:
            (folder := args.keep or Path(scratch)).mkdir(exist_ok=True)
            tiny, small, large = (compiled(decals, folder) for decals in (1, DECALS, DECALS * args.scale))
            columns, growth = [tiny, columns[1], small, large], large.pixel.stat().st_size / small.pixel.stat().st_size
        else:
            leave_out("the growth", "needs dxc on the PATH")
        print(f"{'':34} {'start-up':>22}", *(f"{stages.pixel.name[-22:]:>22}" for stages in columns[1:]))
        sizes = (f"{stages.pixel.stat().st_size:>16,} bytes" for stages in columns)
        print(f"{'':34}", *sizes, f"{growth:6.1f} ×" if growth else "")
        verdicts = [measure(command, columns, growth) for command in COMMANDS if args.only in command]
    sys.exit(not all(verdicts))


if __name__ == "__main__":
    main()
