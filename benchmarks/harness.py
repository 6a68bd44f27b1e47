"""What the benchmarks share: side-by-side timing, whole-process runs, and the contenders that may be present."""

import ctypes
import os
import runpy
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
SHARED, FIXTURES = ROOT.parent / "shared", ROOT / "fixtures"
# A clone has only the fixtures.
DEFAULT_SHADERS = SHARED / "bench" / "shaders" if SHARED.exists() else FIXTURES / "features"
DXILKIT = [sys.executable, "-m", "dxilkit"]


class Run(NamedTuple):
    seconds: float
    peak_mb: float


def shader_files(folder: Path) -> list[Path]:
    """The DXIL containers below a folder."""
    files = (path for path in sorted(folder.rglob("*")) if path.is_file())
    found = [path for path in files if (data := path.read_bytes()).startswith(b"DXBC") and b"DXIL" in data]
    return found or sys.exit(f"{folder}: no DXIL containers are below it")


def best_times(
    contenders: Mapping[str, Callable[[], object]], rounds: int = 5, clock: Callable[[], float] = time.perf_counter
) -> dict[str, float]:
    """Each contender's best time. They take turns, because a core's speed can change from second to second."""
    best = dict.fromkeys(contenders, float("inf"))
    for _ in range(rounds):
        for name, contender in contenders.items():
            start = clock()
            contender()
            best[name] = min(best[name], clock() - start)
    return best


def run_process(command: Sequence[object]) -> Run:
    """Wall time and peak resident memory of a command that must succeed. Needs Linux."""
    start = time.perf_counter()
    process = subprocess.Popen([str(word) for word in command], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return Run(time.perf_counter() - start, usage.ru_maxrss / 1024)


def build_yardstick(folder: Path) -> Path | None:
    """Compile the unchecked C counter into `folder`, if its source and a compiler are here."""
    source, program = SHARED / "tools" / "yardstick.c", folder / "yardstick"
    if not source.exists() or not shutil.which("cc"):
        return None
    subprocess.run(["cc", "-O3", "-w", source, "-o", program], check=True)
    return program


def dxc_disassembler() -> Callable[[bytes], None] | None:
    """DXC's `Disassemble` as a library call on one compiler object, if DXC is here."""
    if not (SHARED / "tools" / "dxc").exists():
        return None
    tool = runpy.run_path(str(SHARED / "tools" / "dxc"))
    dxc = tool["Dxc"]()
    compiler, result_id = dxc.create(tool["CLSID_COMPILER"], tool["IID_COMPILER"]), tool["guid"](tool["IID_RESULT"])

    def disassemble(container: bytes) -> None:
        result = dxc.get(compiler, 1, ctypes.byref(tool["Buffer"](container, len(container), 0)), result_id)
        dxc.call(result, 2 - dxc.first_slot)  # Release

    return disassemble


def show_ratio(what: str, measured: float, baseline: float, against: str, goal: float | None = None) -> None:
    verdict = "" if goal is None else f"  (goal {goal:g} ×: {'met' if measured <= goal * baseline else 'MISSED'})"
    print(f"{what}: {measured:.4g} s = {measured / baseline:.2f} × {against} ({baseline:.4g} s){verdict}", flush=True)
