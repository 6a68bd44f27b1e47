"""From an editable module to LLVM 3.7 bitcode."""

from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from itertools import count, groupby

from dxilkit import _core
from dxilkit.ir.codes import BlockId, ConstantCode, MetadataCode, ModuleCode, SymbolCode, TypeCode, UseListCode
from dxilkit.ir.references import LOCATION
from dxilkit.rewrite.writer.bitstream import BitWriter
from dxilkit.rewrite.writer.draft import NO_TYPE, Block, Draft, Function, Metadata, Value
from dxilkit.rewrite.writer.instructions import FORMS
from dxilkit.rewrite.writer.numbering import Numbering, Record, is_local
from dxilkit.text import encode

_RELATIVE_OPERANDS = 1  # the module's version
_DECLARE_BLOCKS = 1


def write_bitcode(draft: Draft) -> bytes:
    writer = _Writer(draft)
    try:
        writer.write_module()
    except KeyError:
        raise draft.error("the module uses a value outside the code that defines it") from None
    return bytes(writer.stream.data)


class _Writer:
    def __init__(self, draft: Draft) -> None:
        self.draft, self.stream, self.numbering = draft, BitWriter(), Numbering(draft)
        self.numbers = self.numbering.numbers

    def write_module(self) -> None:
        with self.stream.block(BlockId.MODULE):
            self.stream.record(ModuleCode.VERSION, [_RELATIVE_OPERANDS])
            for block in (BlockId.ATTRIBUTE_GROUPS, BlockId.ATTRIBUTES):
                self._block(block, self.draft.verbatim[block])
            self._block(BlockId.TYPES, self._types())
            for record in self.draft.verbatim[BlockId.MODULE]:
                self.stream.record(*record)
            for value in self.draft.globals:
                self.stream.record(*self.numbering.record(BlockId.MODULE, value.code, value.fields))
            self._block(BlockId.CONSTANTS, self._constants())
            self._block(BlockId.METADATA, self._metadata(self.numbering.metadata, self.draft.named_metadata))
            kinds = self.draft.attachment_kinds.items()
            self._block(BlockId.METADATA, ((MetadataCode.KIND, [number, encode(name)]) for name, number in kinds))
            self._block(BlockId.SYMBOLS, self._symbols(self.draft.globals))
            for function in self.draft.definitions:
                with self.stream.block(BlockId.FUNCTION):
                    self._body(function)

    def _block(self, block: int, records: Iterable[Record]) -> None:
        if listed := list(records):
            with self.stream.block(block):
                for record in listed:
                    self.stream.record(*record)

    def _types(self) -> Iterator[Record]:
        yield TypeCode.NUMENTRY, [len(self.numbering.types)]
        for type_ in self.numbering.types:
            if type_.name:
                yield TypeCode.STRUCT_NAME, [encode(type_.name)]
            fields = [self.numbers[part] for part in (type_.element, *type_.members) if part]
            match type_.code:
                case TypeCode.INTEGER | TypeCode.ARRAY | TypeCode.VECTOR:
                    fields.insert(0, type_.length)
                case TypeCode.POINTER:
                    fields.append(type_.length)
                case TypeCode.FUNCTION | TypeCode.STRUCT_ANON | TypeCode.STRUCT_NAMED | TypeCode.OPAQUE:
                    fields.insert(0, int(type_.flag))
            yield type_.code, fields

    def _constants(self) -> Iterator[Record]:
        for type_, constants in groupby(self.numbering.constants, lambda constant: constant.type):
            yield ConstantCode.SETTYPE, [self.numbers[type_]]
            yield from (self.numbering.record(BlockId.CONSTANTS, it.code, it.fields) for it in constants)

    def _metadata(self, items: list[Metadata], named: Mapping[str, list[Metadata]]) -> Iterator[Record]:
        yield from (self.numbering.record(BlockId.METADATA, item.code, item.fields) for item in items)
        for name, nodes in named.items():
            yield MetadataCode.NAME, [encode(name)]
            yield MetadataCode.NAMED_NODE, [self.numbers[node] for node in nodes]

    def _symbols(self, items: Iterable[Value | Block]) -> Iterator[Record]:
        for item in items:
            if item.name:
                code = SymbolCode.BLOCK if isinstance(item, Block) else SymbolCode.VALUE
                yield code, [self.numbers[item], encode(item.name)]

    def _body(self, function: Function) -> None:
        code = list(function.instructions())
        values = function.arguments + [item for item in code if item.type is not NO_TYPE]
        calls = (item for item in code if item.opcode == "call")
        wrapped = (operand for call in calls for operand in call.operands if isinstance(operand, Metadata))
        local_metadata = list(dict.fromkeys(filter(is_local, wrapped)))
        self.numbers.update(zip(values, count(self.numbering.module_values)))
        self.numbers.update(zip(local_metadata, count(len(self.numbering.metadata))))
        self.numbers.update(zip(function.blocks, count()))

        self.stream.record(_DECLARE_BLOCKS, [len(function.blocks)])
        self._block(BlockId.METADATA, self._metadata(local_metadata, {}))
        first_result = self.numbering.module_values + len(function.arguments)
        locate = partial(self.numbering.record, BlockId.FUNCTION, LOCATION)
        self.stream.records(*_core.instruction_records(code, self.numbers, first_result, NO_TYPE, FORMS, locate))
        self._block(BlockId.SYMBOLS, self._symbols([*values, *function.blocks]))
        attached = [self._attached(function.attachments)]
        attached += ([at, *self._attached(it.attachments)] for at, it in enumerate(code) if it.attachments)
        self._block(BlockId.ATTACHMENTS, ((MetadataCode.ATTACHMENT, fields) for fields in attached if fields))
        orders = ([*block.use_order, self.numbers[block]] for block in function.blocks if block.use_order)
        self._block(BlockId.USE_LISTS, ((UseListCode.BLOCK, order) for order in orders))

    def _attached(self, nodes: Mapping[str, Metadata]) -> list[int]:
        kinds = self.draft.attachment_kinds
        return [field for kind, node in nodes.items() for field in (kinds[kind], self.numbers[node])]
