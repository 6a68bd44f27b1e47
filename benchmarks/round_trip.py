"""Read and write every DXIL module below a folder, and check that nothing changed.

The counters and the disassembly, but for its hash line, must stay the same. If DXC is here, each file that its
validator accepts must still be accepted, and must still get the same disassembly from DXC.
"""

import os
import re
import sys
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from harness import FIXTURES, dxc_tool, show_ratio
from workloads import command_line, distinct_shaders

import dxilkit

HASH_LINE = re.compile(r"^; shader hash: .*\n", re.MULTILINE)


def in_child(test: Callable[[], bool]) -> bool:
    """DXC 1.6 crashes on some files from newer compilers."""
    if not (child := os.fork()):
        try:
            os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
            os._exit(0 if test() else 1)
        finally:
            os._exit(1)
    return os.waitpid(child, 0)[1] == 0


def main(folder: Path) -> int:
    dxc = (tool := dxc_tool()) and tool["Dxc"]()
    totals: Counter[str] = Counter()
    writing = printing = 0.0

    def dxc_text(data: bytes) -> str:
        dxc.validate(data)
        return HASH_LINE.sub("", dxc.disassemble(data).decode(errors="replace"))

    for old in (shader for shader in distinct_shaders(folder) if shader.format == "dxil"):
        start = time.process_time()
        new = dxilkit.load(old.fold().data)
        writing += (middle := time.process_time()) - start
        texts = {HASH_LINE.sub("", shader.disassemble()) for shader in (old, new)}
        printing += (time.process_time() - middle) / 2
        checks = {"same counters": old.counters == new.counters, "same disassembly": len(texts) == 1}
        if dxc and in_child(lambda old=old: bool(dxc_text(old.data))):
            checks["same to DXC"] = in_child(lambda old=old, new=new: dxc_text(old.data) == dxc_text(new.data))
        for name, passed in checks.items():
            totals[name if passed else "FAILED"] += 1
            if not passed:
                print(f"{old.origin}: not the {name}")
    print(", ".join(f"{name}: {count:,}" for name, count in totals.items()))
    if totals:
        show_ratio("reading and writing", writing, printing, "disassembling")
    return 1 if totals["FAILED"] else 0


if __name__ == "__main__":
    sys.exit(main(command_line(__doc__, FIXTURES).parse_args().folder))
