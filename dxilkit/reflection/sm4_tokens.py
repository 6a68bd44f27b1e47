"""The declarations in a token stream, which the native walker finds."""

from collections.abc import Iterator
from typing import NamedTuple

from dxilkit.container.part import Part
from dxilkit.container.program import Program
from dxilkit.data.operations import operation_name
from dxilkit.native import analyse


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
    batch = analyse([program.code], "as_tokens", "declarations")
    batch.require(program.origin, program.part, "counting")
    code = Part(program.part or "", 0, program.code, program.origin)
    for start, length in batch.rows("declarations"):
        token, body = code.word("a declaration", 4 * start), code.slice(4 * start + 4, 4 * length - 4, "a declaration")
        yield Declaration(operation_name("sm4", token & 0x7FF), token, body)
