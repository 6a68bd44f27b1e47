"""What the benchmarks share: side-by-side timing, whole-process runs, and the contenders that may be present."""

import ctypes
import math
import os
import runpy
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

ROOT = Path(__file__).resolve().parents[1]
SHARED, FIXTURES = ROOT.parent / "shared", ROOT / "fixtures"
# A clone has only the fixtures.
DEFAULT_SHADERS = SHARED / "bench" / "shaders" if SHARED.exists() else FIXTURES / "features"
DXILKIT = [sys.executable, "-m", "dxilkit"]


class Run(NamedTuple):
    seconds: float
    peak_mb: float


class Refused(SystemExit):
    """A command failed. Unless a script expects that, it ends with the command's own message."""


def leave_out(contender: str, why: str) -> None:
    print(f"left out: {contender}, which {why}", flush=True)


def on_path(program: str) -> str | None:
    return shutil.which(program) or leave_out(program, "is not on the PATH")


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


def run_process(command: Sequence[object], worst_code: int = 0) -> Run:
    """Wall time and peak resident memory of a command. Windows does not report the memory, which is then NaN."""
    words, start, peak_mb = [str(word) for word in command], time.perf_counter(), math.nan
    with tempfile.TemporaryFile("w+", errors="replace") as said:
        process = subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=said)
        if hasattr(os, "wait4"):
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
            peak_mb = usage.ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1 << 10)
        if not 0 <= process.wait() <= worst_code:
            said.seek(0)
            raise Refused(f"{' '.join(words)} ended with {process.returncode}\n{said.read(2000)}")
    return Run(time.perf_counter() - start, peak_mb)


def build_yardstick(folder: Path) -> Path | None:
    """Compile the unchecked C counter into `folder`, if its source and a compiler are here."""
    source, program = SHARED / "tools" / "yardstick.c", folder / "yardstick"
    if not source.exists() or not shutil.which("cc"):
        return leave_out("the yardstick", "needs its source and a C compiler")
    subprocess.run(["cc", "-O3", "-w", source, "-o", program], check=True)
    return program


def dxc_tool() -> dict[str, Any] | None:
    """The names of the script that calls DXC as a library, if it is here."""
    script = SHARED / "tools" / "dxc"
    return runpy.run_path(str(script)) if script.exists() else leave_out("DXC's library", "is not here")


def dxc_disassembler() -> Callable[[bytes], None] | None:
    """DXC's `Disassemble` as a library call on one compiler object, if DXC is here."""
    if not (tool := dxc_tool()):
        return None
    dxc = tool["Dxc"]()
    compiler, result_id = dxc.create(tool["CLSID_COMPILER"], tool["IID_COMPILER"]), tool["guid"](tool["IID_RESULT"])

    def disassemble(container: bytes) -> None:
        result = dxc.get(compiler, 1, ctypes.byref(tool["Buffer"](container, len(container), 0)), result_id)
        dxc.call(result, 2 - dxc.first_slot)  # Release

    return disassemble


def show_ratio(what: str, measured: float, baseline: float, against: str) -> None:
    print(f"{what}: {measured:.4g} s = {measured / baseline:.2f} × {against} ({baseline:.4g} s)", flush=True)
