"""The declarations in a token stream. Counting its instructions is the native walker's job."""

from collections.abc import Iterator
from typing import NamedTuple

from dxilkit.container.part import Part
from dxilkit.container.program import Program
from dxilkit.data.operations import operation_name

_CUSTOM_DATA, _FUNCTION_TABLE, _INTERFACE = 53, 145, 146


class Declaration(NamedTuple):
    name: str  # of its opcode, in data/sm4_ops.tsv
    controls: int  # the opcode token, whose bits from 11 up depend on the opcode
    body: Part  # the tokens after that one

    @property
    def register_kind(self) -> int:
        return self.body.word("a declaration", 0) >> 12 & 0xFF

    @property
    def columns(self) -> list[int]:
        mask = self.body.word("a declaration", 0) >> 4
        return [column for column in range(4) if mask >> column & 1]

    def register_and_values(self, count: int) -> tuple[tuple[int, ...], tuple[int, ...]]:
        """The indices of the register that it declares, and the `count` tokens that follow them."""
        operand = self.body.word("a declaration", 0)
        dimensions = operand >> 20 & 3
        if not dimensions:
            raise self.body.error(f"the register of a {self.name} has no number")
        words = self.body.words("a declaration", 8 if operand >> 31 else 4, dimensions + count)
        return words[:dimensions], words[dimensions:]


def declarations(program: Program) -> Iterator[Declaration]:
    code = Part(program.part or "", 0, program.code, program.origin)
    at = 8
    while at < len(code.data):
        token = code.word("an instruction", at)
        opcode, length = token & 0x7FF, token >> 24 & 0x7F
        if opcode == _CUSTOM_DATA or (token >> 31 and opcode in (_FUNCTION_TABLE, _INTERFACE)):
            length = max(2, code.word("an instruction", at + 4))
        if not length:
            raise code.error("an instruction has no tokens", at)
        code.require(at, 4 * length, "an instruction")
        if (name := operation_name("sm4", opcode)).startswith("dcl_"):
            yield Declaration(name, token, code.slice(at + 4, 4 * length - 4, "a declaration"))
        at += 4 * length
