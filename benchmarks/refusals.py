"""Small hostile inputs through every command, each a process under a cap on memory and CPU time. Needs Linux.

A command may refuse an input, or answer without touching the hostile piece. It may not be killed, run out of memory or
print a traceback, and at least one command must give the expected refusal.
"""

import argparse
import multiprocessing
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from harness import DXILKIT, FIXTURES, ROOT

MEMORY_MB, CPU_SECONDS = 1024, 10
# IN is the input, and OUT a name that is free.
COMMANDS = {
    "inspect": "--json IN", "scan": "IN -j 1 --columns usage,bindings", "disasm": "IN", "extract": "IN -o OUT",
    "check": "IN", "diff": "IN IN -j 1", "fold": "IN --suggest",
}  # fmt: skip


class Outcome(NamedTuple):
    command: str
    code: int
    said: str
    seconds: float
    peak_mb: float

    @property
    def crashed(self) -> bool:
        return self.code not in (0, 1, 2) or "Traceback" in self.said or "out of memory" in self.said


def cap_resources() -> None:
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_MB << 20,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS,) * 2)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def run_capped(command: str, path: Path, shrink: bool = False) -> Outcome:
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile() as output:
        names = {"IN": path.name, "OUT": f"{scratch}/out"}
        words = [*DXILKIT, command, *(names.get(word, word) for word in COMMANDS[command].split())]
        process = subprocess.Popen(words, cwd=path.parent, stdout=output, stderr=output, preexec_fn=cap_resources)
        if shrink:
            shrink_once_open(process.pid, path)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        said = output.read(1 << 16)
        output.seek(max(len(said), output.seek(0, os.SEEK_END) - (1 << 16)))
        said += output.read()
    return Outcome(command, process.returncode, said.decode(errors="replace"), sum(usage[:2]), usage.ru_maxrss / 1024)


def shrink_once_open(pid: int, path: Path) -> None:
    """Halve a file as soon as a process has read some of it."""
    while not os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
        if has_started_reading(pid, path):
            return os.truncate(path, path.stat().st_size // 2)


def has_started_reading(pid: int, path: Path) -> bool:
    try:
        opened = (link.name for link in Path(f"/proc/{pid}/fd").iterdir() if link.readlink() == path)
        return any(int(Path(f"/proc/{pid}/fdinfo/{name}").read_text().split()[1]) for name in opened)
    except OSError:  # it closed a file, or ended
        return False


def write_inputs(folder: Path, chosen: list[str]) -> list[tuple[str, str]]:
    """Each input's name, and the words of its refusal."""
    sys.path.append(str(ROOT / "tests"))
    from hostile import INPUTS

    for name in chosen or INPUTS:
        (folder / name).write_bytes(INPUTS[name].build())
    return [(name, INPUTS[name].refusal) for name in chosen or INPUTS]


def show(name: str, size: int, refusal: str, outcomes: list[Outcome]) -> bool:
    lines = [(one.command, line) for one in outcomes for line in one.said.splitlines() if refusal and refusal in line]
    slowest, peak = max(outcomes, key=lambda one: one.seconds), max(one.peak_mb for one in outcomes)
    print(f"{name} ({size:,} bytes): at most {slowest.seconds:.2f} s ({slowest.command}) and {peak:.0f} MB")
    if lines:
        print(f"  {', '.join(dict(lines))}: {min((line for _, line in lines), key=len).strip()[:200]}")
    faults = [f"{one.command} ended with {one.code}: {one.said[-200:]!r}" for one in outcomes if one.crashed]
    faults += [f"no command said {refusal!r}"] if refusal and not lines else []
    for fault in faults:
        print(f"  FAILED: {fault}")
    return not faults


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inputs", nargs="*", metavar="NAME", help="only these inputs, of those in tests/hostile.py")
    args = parser.parse_args()
    print(f"Each process gets {MEMORY_MB} MB of address space and {CPU_SECONDS} s. Figures include start-up.")
    with tempfile.TemporaryDirectory() as scratch:
        folder, verdicts = Path(scratch).resolve(), []
        # A child's peak memory starts from its parent's, so the inputs are built elsewhere.
        with multiprocessing.Pool(1) as pool:
            inputs = pool.apply(write_inputs, (folder, args.inputs))
        for name, refusal in inputs:
            outcomes = [run_capped(command, folder / name) for command in COMMANDS]
            verdicts.append(show(name, (folder / name).stat().st_size, refusal, outcomes))
        verdicts.append(shrinking(folder / "shrinking_file"))
    sys.exit(not all(verdicts))


def shrinking(path: Path) -> bool:
    """A scan may finish reading before the file is cut, so there are several tries."""
    shader, outcomes = (FIXTURES / "cases" / "uav_access.cs.dxil").read_bytes(), []
    for _ in range(5):
        with path.open("wb") as file:
            file.writelines([shader] * 4000)
        size = path.stat().st_size
        outcomes.append(run_capped("scan", path, shrink=True))
    return show(path.name, size, "truncated", outcomes)


if __name__ == "__main__":
    main()
