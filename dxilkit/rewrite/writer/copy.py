"""From a read-only module to one that can be edited."""

from itertools import count
from typing import Any

from dxilkit import limits
from dxilkit.data.operations import operations
from dxilkit.ir.codes import (
    OPCODE_NAMES,
    BlockId,
    ConstantCode,
    MetadataCode,
    ModuleCode,
    TypeCode,
    UseListCode,
    ValueKind,
)
from dxilkit.ir.constants import Constant
from dxilkit.ir.functions import Function
from dxilkit.ir.module import Module
from dxilkit.ir.references import references
from dxilkit.native import NONE
from dxilkit.rewrite.writer import draft
from dxilkit.text import encode

_NAMED = (TypeCode.STRUCT_NAMED, TypeCode.OPAQUE)
_ATTRIBUTES = (BlockId.ATTRIBUTE_GROUPS, BlockId.ATTRIBUTES)
_MODULE_TEXTS = (
    ModuleCode.COMDAT, ModuleCode.TRIPLE, ModuleCode.DATALAYOUT, ModuleCode.ASM, ModuleCode.SECTIONNAME,
    ModuleCode.GCNAME,
)  # fmt: skip
_ROW_FIELDS = (
    "opcode", "operation", "value", "block", "location", "first_operand", "operand_count", "first_literal",
    "literal_count",
)  # fmt: skip


def load_draft(module: Module) -> draft.Draft:
    return _Loader(module).draft


class _Loader:
    """Copies a module into a draft. Every object is made before any is filled in, because records refer forwards."""

    def __init__(self, module: Module) -> None:
        self.module, self.draft = module, draft.Draft(module.error)
        self.draft.check_limit(module.table_bytes, limits.MAX_FOLDED_BYTES, "bytes of decoded tables to fold")
        self.types = self._load_types()
        columns = module.value_columns
        self.values = self.draft.values = list(map(self._empty_value, count(), columns.kind, columns.type))
        for row in (module.tables.values["name"] != NONE).nonzero()[0].tolist():
            if not isinstance(self.values[row], draft.Constant):
                self.values[row].name = module.value_name(row)
        self.metadata = [self._empty_metadata(row) for row in range(len(module.tables.metadata))]
        self.draft.globals = [value for value in self.values if isinstance(value, draft.Global)]
        for value, record in zip(self.values, columns.source, strict=True):
            if isinstance(value, draft.Linked) and value.bits is None and not draft.is_undef(value):
                value.fields = self._link(record)
        for item, record in zip(self.metadata, module.metadata_records, strict=True):
            item.fields = [encode(module.text(record))] if item.code == MetadataCode.STRING else self._link(record)
        operands = [*self.values, *reversed(self.metadata)]  # an operand is a value's row, or ~row of metadata
        self.operands = [operands[row] for row in module.operand_rows]
        self._load_module_records()
        for definition in module.definitions:
            self._load_body(definition)

    def _load_types(self) -> list[draft.Type]:
        """The draft's type for each row. Only a named struct can be used before it is defined."""
        rows, members = self.module.decoded.rows("types"), self.module.tables.members.tolist()
        parts = [members[row.first_member : row.first_member + row.member_count] for row in rows]
        named = {number: draft.Type(row.kind, flag=row.flag) for number, row in enumerate(rows) if row.kind in _NAMED}
        made: dict[int, Any] = {NONE: None, **named}
        for number, row in enumerate(rows):
            if number in named:
                named[number].name = self.module.name(row.name, 0)
                self.draft.types[named[number]] = named[number]
            elif made.keys() >= {row.element, *parts[number]}:
                fields = tuple(map(made.__getitem__, parts[number]))
                made[number] = self.draft.type(row.kind, made[row.element], fields, row.length, row.flag)
            else:
                raise self.module.error(f"type {number} is made of a later type")
        for number, struct in named.items():
            struct.members = tuple(map(made.__getitem__, parts[number]))
        return [made[number] for number in range(len(rows))]

    def _empty_value(self, row: int, kind: int, type_row: int) -> draft.Value:
        columns, type_ = self.module.value_columns, self.types[type_row]
        if kind == ValueKind.INSTRUCTION:
            return draft.Instruction("", type_)
        if columns.is_integer[row]:
            return self.draft.scalar(type_, columns.bits[row])
        if kind == ValueKind.ARGUMENT:
            return draft.Value(type_)
        if kind == ValueKind.FUNCTION:
            return draft.Function(type_)
        view, code = self.module.value(row), self.module.record_columns.code[columns.source[row]]
        if not isinstance(view, Constant):
            return draft.Global(type_, code)
        if view.is_number and type_.bits:
            return self.draft.scalar(type_, view.bits)
        return draft.Constant(type_, ConstantCode.UNDEF if view.is_undef else code)

    def _empty_metadata(self, row: int) -> draft.Metadata:
        code = self.module.record_columns.code[self.module.metadata_records[row]]
        if code not in (MetadataCode.STRING, MetadataCode.NODE):
            self.module.metadata(row)  # refuses what is not from LLVM 3.7
        return draft.Metadata(draft.NO_TYPE, code)

    def _link(self, record: int) -> list[Any]:
        words, columns = self.module.record(record), self.module.record_columns
        layout = references(columns.block[record], columns.code[record], len(words))
        fields = zip(layout, words, strict=True)
        return [word if letter == "." else self._linked(letter, word, record) for letter, word in fields]

    def _linked(self, letter: str, number: int, record: int) -> draft.Type | draft.Value | None:
        if letter in "VM":
            return self._linked(letter.lower(), number - 1, record) if number else None
        if letter == "v":
            return self.values[self.module.value_row(number, record)]
        if letter == "m":
            return self.metadata[self.module.metadata_row(number, record)]
        if number >= self.module.tables.module_types:
            raise self.module.error(f"a record refers to type {number} of {self.module.tables.module_types}", record)
        return self.types[number]

    def _load_module_records(self) -> None:
        module, columns = self.module, self.module.record_columns
        for row, (block, code) in enumerate(zip(columns.block, columns.code, strict=True)):
            if block in _ATTRIBUTES or (block == BlockId.MODULE and code in _MODULE_TEXTS):
                self.draft.verbatim[block].append((code, module.record(row)))
        self.draft.attachment_kinds = {name: number for number, name in module.metadata_kinds.items()}
        for name, nodes in module.named_metadata.items():
            self.draft.named_metadata[name] = [self.metadata[node.row] for node in nodes]

    def _load_body(self, view: Function) -> None:
        function = self.values[view.row]
        assert isinstance(function, draft.Function)
        function.arguments = [self.values[argument.row] for argument in view.arguments]
        function.blocks = blocks = [draft.Block() for _ in view.blocks]
        for block, block_view in zip(blocks, view.blocks, strict=True):
            block.name = block_view.name
        code = self._load_code(view.instruction_rows, blocks)
        for record in self.module.select(BlockId.USE_LISTS, UseListCode.BLOCK, view.body):
            *order, number = self.module.record(record, at_least=3)
            blocks[view.block(number).index].use_order = order
        for row, nodes in view.attachments_by_row.items():
            owner = function if row == NONE else code[row - view.instruction_rows.start]
            owner.attachments = {kind: self.metadata[node.row] for kind, node in nodes.items()}

    def _load_code(self, rows: range, blocks: list[draft.Block]) -> list[draft.Instruction]:
        """Fill a body's blocks, and give its instructions in order."""
        code, words, known = [], self.module.words, operations("dxil")
        columns = (getattr(self.module.instruction_columns, name)[rows.start : rows.stop] for name in _ROW_FIELDS)
        for opcode, operation, value, block, location, first, taken, start, length in zip(*columns, strict=True):
            made: Any = draft.Instruction("", draft.NO_TYPE) if value == NONE else self.values[value]
            made.opcode, made.operands = OPCODE_NAMES[opcode], self.operands[first : first + taken]
            if made.opcode in ("br", "switch", "phi"):
                made.targets = [blocks[number] for number in words[start : start + length]]
            else:
                made.literals = tuple(words[start : start + length])
            if location != NONE:
                made.location = self._link(location)
            if operation in known and taken == len(known[operation].operands) + 2:  # with the opcode and the callee
                made.operation = known[operation].name
            blocks[block].instructions.append(made)
            code.append(made)
        return code
