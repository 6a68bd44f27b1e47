"""Every command on the benchmark's largest shader, and on one of ten times its size. Needs Linux and DXC.

Two shaders of one source give the growth, since shaders of one size can differ in cost. Times are CPU times.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import DEFAULT_SHADERS, DXILKIT, SHARED, Run, run_process

SOURCE = Path(__file__).resolve().parents[1] / "fixtures" / "scaling" / "decals.hlsl"
DXC = SHARED / "tools" / "dxc"
DECALS = 158  # as many bytes and instructions as the benchmark's largest shader
# IN is the shader, OTHER a different one of the same size, and OUT a name that is free.
COMMANDS = {
    "inspect": "IN", "inspect --json": "IN", "scan": "IN", "disasm": "IN", "extract": "IN -o OUT", "check": "IN",
    "cost": "IN", "strip": "IN -o OUT", "emit header": "IN",
    "diff": "IN OTHER", "report": "IN -o OUT.html", "fold": "IN --color t1=1,1,1,1 -o OUT", "fold --suggest": "IN",
}  # fmt: skip
SLACK = 1.5  # for caches that a large shader outgrows
NOISE = Run(0.1, 2.0)  # a smaller cost cannot be told from start-up


def compiled(decals: int, folder: Path) -> Path:
    path = folder / f"decals_{decals}.dxil"
    if not path.exists():
        subprocess.run([DXC, "-T", "ps_6_0", "-D", f"DECALS={decals}", "-Fo", path, SOURCE], check=True)
    return path


def run_once(command: str, shader: Path) -> Run:
    with tempfile.TemporaryDirectory() as scratch:
        other = Path(scratch, shader.name)
        data = shader.read_bytes()
        other.write_bytes(data[:4] + bytes(16) + data[20:])  # not signed
        names = {"IN": shader, "OTHER": other, "OUT": f"{scratch}/out", "OUT.html": f"{scratch}/out.html"}
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        run = run_process([*DXILKIT, *(names.get(word, word) for word in f"{command} {COMMANDS[command]}".split())])
        return run._replace(seconds=sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)


def cost(command: str, shader: Path, start_up: Run | None = None) -> Run:
    """The best of up to five runs, as many as fit in two seconds, less the cost of starting."""
    runs: list[Run] = []
    while len(runs) < 5 and sum(run.seconds for run in runs) < 2:
        runs.append(run_once(command, shader))
    best = map(min, zip(*runs, strict=True))
    return Run(*(max(0, whole - fixed) for whole, fixed in zip(best, start_up or (0, 0), strict=True)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=int, default=10, help="how many times larger the large shader is, up to 12")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the compiled shaders here for the next run")
    parser.add_argument("--suggest", action="store_true", help="add fold --suggest, which takes several minutes")
    args = parser.parse_args()
    commands = [command for command in COMMANDS if args.suggest or command != "fold --suggest"]
    if not DXC.exists():
        sys.exit(f"the shaders are compiled with {DXC}, which is not there")
    with tempfile.TemporaryDirectory() as scratch:
        folder = args.keep or Path(scratch)
        folder.mkdir(exist_ok=True)
        tiny, small, large = (compiled(decals, folder) for decals in (1, DECALS, DECALS * args.scale))
        largest = max(DEFAULT_SHADERS.iterdir(), key=lambda path: path.stat().st_size)
        sys.exit(not all(compare(commands, tiny, [largest, small, large])))


def compare(commands: list[str], tiny: Path, shaders: list[Path]) -> list[bool]:
    """Print each command's costs, and say whether it grew linearly from the last shader but one to the last."""
    sizes = [path.stat().st_size for path in shaders]
    growth, verdicts = sizes[-1] / sizes[-2], []
    print(f"{'':20}{'start-up':>22}", *(f"{path.name:>22}" for path in shaders), f"{'growth':>18}")
    print(f"{'':42}", *(f"{size:>16,} bytes" for size in sizes), f"{growth:16.1f} ×")
    for command in commands:
        start_up = cost(command, tiny)
        runs = [cost(command, shader, start_up) for shader in shaders]
        ratios = [large / max(small, noise) for small, large, noise in zip(*runs[-2:], NOISE, strict=True)]
        verdicts.append(max(ratios) <= SLACK * growth)
        cells = [f"{run.seconds:9.3f} s {run.peak_mb:7.1f} MB" for run in (start_up, *runs)]
        print(
            f"{command:19}",
            *cells,
            *(f"{ratio:6.1f} ×" for ratio in ratios),
            "" if verdicts[-1] else "MISSED",
            flush=True,
        )
    return verdicts


if __name__ == "__main__":
    main()
