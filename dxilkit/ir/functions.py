"""Functions, with their arguments, blocks and instructions."""

from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from dxilkit import _core
from dxilkit.data.operations import operation_name
from dxilkit.ir.attributes import Attributes
from dxilkit.ir.cached import cached
from dxilkit.ir.codes import OPCODE_NAMES, PREDICATES, BlockId, MetadataCode, SymbolCode, flag_names
from dxilkit.ir.metadata import Location, Metadata, Node
from dxilkit.ir.types import Type
from dxilkit.ir.values import Global, Value
from dxilkit.native import NONE

if TYPE_CHECKING:
    from dxilkit.ir.module import Module


class Function(Global):
    """An LLVM function. A declaration, or one read without bodies, has no arguments, blocks or instructions."""

    FIELDS = (
        "type", "convention", "is_declaration", "linkage", "attributes", "alignment", "section", "visibility",
        "collector", "unnamed_address", "prologue", "dll_storage", "comdat", "prefix", "personality",
    )  # fmt: skip

    @property
    def is_declaration(self) -> bool:
        return bool(self.fields["is_declaration"])

    @property
    def attributes(self) -> Attributes:
        return self.module.attributes(self.fields["attributes"])

    @property
    def collector(self) -> str | None:
        return self.module.numbered(self.module.collectors, self.fields["collector"], "garbage collector")

    @property
    def attached_constants(self) -> dict[str, Value]:
        """Its prefix, prologue and personality, where it has them."""
        fields = ("prefix", "prologue", "personality")
        return {field: self._constant(self.fields[field] - 1) for field in fields if self.fields[field]}

    @cached
    def body(self) -> int:
        return self.module.body_rows.get(self.row, NONE)

    @cached
    def instruction_rows(self) -> range:
        if self.body == NONE:
            return range(0)
        first = self.module.body_columns.first_instruction[self.body]
        return range(first, first + self.module.body_columns.instruction_count[self.body])

    @cached
    def arguments(self) -> "tuple[Argument, ...]":
        if self.body == NONE:
            return ()
        first = self.module.body_columns.first_value[self.body]
        values = map(self.module.value, range(first, first + len(self.value_type.members)))
        return tuple(value for value in values if isinstance(value, Argument))

    @cached
    def instructions(self) -> "tuple[Instruction, ...]":
        return tuple(map(self.module.instruction, self.instruction_rows))

    @cached
    def blocks(self) -> "tuple[Block, ...]":
        if self.body == NONE:
            return ()
        rows, count = self.instruction_rows, self.module.body_columns.block_count[self.body]
        numbers = self.module.tables.instructions["block"][rows.start : rows.stop]
        starts = np.searchsorted(numbers, np.arange(count + 1)).tolist()
        symbols = self.module.select(BlockId.SYMBOLS, SymbolCode.BLOCK, self.body)
        names = {self.module.record(record, at_least=1)[0]: self.module.name(record, 1) for record in symbols}
        spans = enumerate(pairwise(starts))
        return tuple(Block(self, index, names.get(index), rows[start:end]) for index, (start, end) in spans)

    def block(self, number: int) -> "Block":
        if number >= len(self.blocks):
            raise self.module.error(f"block {number} is named in a function of {len(self.blocks)} blocks")
        return self.blocks[number]

    @property
    def attachments(self) -> dict[str, Node]:
        return self.attachments_by_row.get(NONE, {})

    @cached
    def attachments_by_row(self) -> dict[int, dict[str, Node]]:
        """The metadata on each instruction that has any, by kind. The function's own is under NONE."""
        found: dict[int, dict[str, Node]] = {}
        if self.body != NONE:
            for record in self.module.select(BlockId.ATTACHMENTS, MetadataCode.ATTACHMENT, self.body):
                words, row = self.module.record(record), NONE
                if len(words) % 2:
                    if words[0] >= len(self.instruction_rows):
                        raise self.module.error(f"metadata is attached to missing instruction {words[0]}", record)
                    row = self.instruction_rows[words.pop(0)]
                found.setdefault(row, {}).update(self._attached(words, record))
        return found

    def _attached(self, words: list[int], record: int) -> Iterator[tuple[str, Node]]:
        for kind, number in zip(words[::2], words[1::2], strict=True):
            if kind not in self.module.metadata_kinds:
                raise self.module.error(f"metadata of undeclared kind {kind} is attached", record)
            yield self.module.metadata_kinds[kind], self.module.node(number, record)

    @cached
    def _predecessors(self) -> list[list[int]]:
        return _core.control_flow([[it.index for it in block.successors] for block in self.blocks], 0, False)[0]


class Argument(Value):
    @property
    def position(self) -> int:
        return self.module.value_columns.source[self.row]

    @property
    def function(self) -> Function:
        return self.module.owner(self.row)


class MetadataArgument(Value):
    """Metadata that is passed to a call, as to llvm.dbg.value. It has no row among the values."""

    def __init__(self, module: "Module", metadata: Metadata) -> None:
        super().__init__(module, NONE)
        self.metadata = metadata

    @property
    def type(self) -> Type:
        return self.module.simple_type("metadata")


class Block:
    def __init__(self, function: Function, index: int, name: str | None, instruction_rows: range) -> None:
        self.function, self.index, self.name, self.instruction_rows = function, index, name, instruction_rows

    @property
    def instructions(self) -> "list[Instruction]":
        return list(map(self.function.module.instruction, self.instruction_rows))

    @property
    def terminator(self) -> "Instruction":
        return self.function.module.instruction(self.instruction_rows[-1])

    @property
    def successors(self) -> "tuple[Block, ...]":
        """The block at the end of each outgoing edge, so one can be here twice."""
        return self.terminator.targets

    @property
    def predecessors(self) -> "tuple[Block, ...]":
        """The block at the start of each incoming edge, in the order of the blocks."""
        return tuple(map(self.function.block, self.function._predecessors[self.index]))

    def __str__(self) -> str:
        return self.function.module.spell(self)

    def __repr__(self) -> str:
        return f"<Block {self.name or self.index!r}>"


class Instruction(Value):
    """An LLVM instruction. `index` is its row among the instructions, and `row` that of its result, or NONE.

    `operands` and `literals` are laid out as in `InstructionRow`. `operation` is a dx.op call's opcode.
    """

    def __init__(self, module: "Module", index: int) -> None:
        columns = module.instruction_columns
        self.module, self.index, self.row = module, index, columns.value[index]
        self.opcode = OPCODE_NAMES[columns.opcode[index]]
        operation = columns.operation[index]
        self.operation = None if operation == NONE else operation

    @property
    def type(self) -> Type:
        row = self.module.instruction_columns.type[self.index]
        return self.module.simple_type("void") if row == NONE else self.module.type(row)

    @property
    def operation_name(self) -> str | None:
        return None if self.operation is None else operation_name("dxil", self.operation)

    @cached
    def operands(self) -> tuple[Value, ...]:
        columns = self.module.instruction_columns
        first = columns.first_operand[self.index]
        return tuple(
            map(self.module.value, self.module.operand_rows[first : first + columns.operand_count[self.index]])
        )

    @property
    def literals(self) -> tuple[int, ...]:
        columns = self.module.instruction_columns
        first = columns.first_literal[self.index]
        return tuple(self.module.words[first : first + columns.literal_count[self.index]])

    @property
    def function(self) -> Function:
        return self.module.definitions[self.module.instruction_columns.body[self.index]]

    @property
    def block(self) -> Block:
        return self.function.blocks[self.module.instruction_columns.block[self.index]]

    @property
    def callee(self) -> Value | None:
        return self.operands[-1] if self.opcode == "call" else None

    @property
    def arguments(self) -> tuple[Value, ...]:
        return self.operands[:-1] if self.opcode == "call" else ()

    @property
    def attributes(self) -> Attributes:
        return self.module.attributes(self.literals[0] if self.opcode == "call" else 0)

    @property
    def targets(self) -> tuple[Block, ...]:
        """Where a br or switch can go (the default first), or where each of a phi's values comes from."""
        return tuple(map(self.function.block, self.literals)) if self.opcode in ("br", "switch", "phi") else ()

    @property
    def predicate(self) -> str | None:
        return PREDICATES.get(self.literals[0], "unknown") if self.opcode in ("icmp", "fcmp") else None

    @property
    def flags(self) -> tuple[str, ...]:
        return flag_names(self.opcode, self.literals)

    @property
    def attachments(self) -> dict[str, Node]:
        return self.function.attachments_by_row.get(self.index, {})

    @property
    def location(self) -> Location | None:
        """Its place in the source, from the module's debug information, or else from its shader's or the PDB's."""
        module = self.module
        return module.location(module.instruction_columns.location[self.index]) or module.locate(self.index)

    def __repr__(self) -> str:
        return f"<Instruction {self.index}: {self.operation_name or self.opcode}>"
