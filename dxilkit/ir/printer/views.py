"""What `str` gives for a module and its parts: their lines of the module's text."""

import re

from dxilkit.ir.cached import cached
from dxilkit.ir.functions import Block, Function, Instruction
from dxilkit.ir.module import Module
from dxilkit.ir.printer.loaded import Loaded
from dxilkit.ir.printer.module import Printer
from dxilkit.ir.values import Value

# No text holds a NUL, so one can end each instruction with its number. Only a switch has further indented lines.
_INSTRUCTION = re.compile("^  ([^\0]*)\0([0-9]+)", re.MULTILINE)
_MARK = re.compile("\0[0-9]+")


class ViewTexts:
    def __init__(self, module: Module) -> None:
        self._module = module

    def of(self, view: Module | Block | Value) -> str:
        printer, lines, instructions = self._printed
        match view:
            case Module():
                return _MARK.sub("", "\n".join(lines))
            case Instruction():  # LLVM drops the calls of outdated debug information
                return instructions.get(view.index) or repr(view)
            case Block():
                return "\n".join(map(self.of, view.instructions))
            case Function():
                return _MARK.sub("", printer.functions.get(view.row, repr(view))).strip()
        return printer.values.typed(view.row) if view.row >= 0 else repr(view)

    @cached
    def _printed(self) -> tuple[Printer, list[str], dict[int, str]]:
        loaded = Loaded(self._module)
        loaded.comments = [f"\0{index}" for index in range(len(loaded.comments))]
        printer = Printer(loaded)
        lines = list(printer.lines())
        found = (match for text in printer.functions.values() for match in _INSTRUCTION.finditer(text))
        return printer, lines, {int(match[2]): match[1] for match in found}
