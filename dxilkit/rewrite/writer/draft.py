"""A module as objects that can be edited. They refer to each other directly, and get numbers only when written.

Types, constants and metadata are written only if something still refers to them.
"""

import gc
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import Any

from dxilkit.data.operations import Operation, operations
from dxilkit.errors import FormatError, LimitError
from dxilkit.ir.attributes import FUNCTION
from dxilkit.ir.codes import AttributeCode, BlockId, ConstantCode, MetadataCode, ModuleCode, TypeCode
from dxilkit.ir.values import signed
from dxilkit.text import encode

_FLOAT_BITS = {TypeCode.HALF: 16, TypeCode.FLOAT: 32, TypeCode.DOUBLE: 64}
_NO_UNWIND, _READ_NONE = 18, 20
_NO_ATTACHMENTS: "Mapping[str, Metadata]" = {}  # shared, since most instructions have none
_OPERATIONS = {None: Operation(-1, "")} | {row.name: row for row in operations("dxil").values()}


class Type:
    """An LLVM type, with the fields of `TypeRow`. `bits` is its width if it is a scalar, and else 0."""

    def __init__(
        self, code: int, element: "Type | None" = None, members: tuple["Type", ...] = (), length: int = 0, flag: int = 0
    ) -> None:
        self.code, self.element, self.members, self.length, self.flag = code, element, members, length, flag
        self.name: str | None = None
        self.is_float = code in _FLOAT_BITS
        self.bits = length if code == TypeCode.INTEGER and length <= 64 else _FLOAT_BITS.get(code, 0)


NO_TYPE = Type(TypeCode.VOID)  # of metadata, and of an instruction that has no result


class Value:
    """Anything that an instruction can take. `bits` is a scalar constant's bit pattern, and else None."""

    __slots__ = ("bits", "name", "type")

    def __init__(self, type_: Type, name: str | None = None, bits: int | None = None) -> None:
        self.type, self.name, self.bits = type_, name, bits


class Linked(Value):
    """A value that is one record. Where the record has a type, value or node, `fields` has the object or None."""

    __slots__ = ("code", "fields")

    def __init__(self, type_: Type, code: int, fields: Sequence[Any] = (), bits: int | None = None) -> None:
        super().__init__(type_, None, bits)
        self.code, self.fields = code, list(fields)


class Constant(Linked):
    __slots__ = ()


class Metadata(Linked):
    """A node, a wrapped value, or a string, whose one field is its bytes.

    Most nodes are shared: build a new one instead of changing one.
    """

    __slots__ = ()

    @property
    def value(self) -> Value | None:
        """The value that this wraps, if it is not a string or a node."""
        return self.fields[1] if self.code == MetadataCode.VALUE else None

    @property
    def items(self) -> "list[Metadata | None]":
        """A copy of a tuple's items. Other metadata has none."""
        return list(self.fields) if self.code in (MetadataCode.NODE, MetadataCode.DISTINCT_NODE) else []


class Global(Linked):
    __slots__ = ()


class Instruction(Value):
    """An instruction and its result. `operands` and `literals` are as in `InstructionRow`, but blocks are `targets`.

    `operation` names a DXIL operation, if this is a call with the arguments that the operation takes.
    """

    __slots__ = ("attachments", "literals", "location", "opcode", "operands", "operation", "targets")

    def __init__(self, opcode: str, type_: Type, operands: Sequence[Value] = (), literals: Sequence[int] = ()) -> None:
        self.type, self.name, self.bits = type_, None, None
        self.opcode, self.operands, self.literals = opcode, list(operands), tuple(literals)
        self.targets: Sequence[Block] = ()
        self.operation: str | None = None
        self.attachments = _NO_ATTACHMENTS
        self.location: list[Any] | None = None

    @property
    def facts(self) -> Operation:
        """The DXIL operation's row in its table. Any other instruction has an empty row."""
        return _OPERATIONS[self.operation]

    def argument(self, name: str) -> Value | None:
        names = self.facts.operands
        return self.operands[1 + names.index(name)] if name in names else None


class Block:
    """A basic block. `use_order` is the file's record of how to shuffle its predecessors, which only a printer sees."""

    def __init__(self) -> None:
        self.instructions: list[Instruction] = []
        self.name: str | None = None
        self.use_order: list[int] = []

    @property
    def successors(self) -> Sequence["Block"]:
        return self.instructions[-1].targets


class Function(Global):
    """A function's definition or, if it has no blocks, its declaration."""

    def __init__(self, type_: Type, fields: Sequence[Any] = ()) -> None:
        super().__init__(type_, ModuleCode.FUNCTION, fields)
        self.arguments: list[Value] = []
        self.blocks: list[Block] = []
        self.attachments = _NO_ATTACHMENTS

    def instructions(self) -> Iterator[Instruction]:
        return chain.from_iterable(block.instructions for block in self.blocks)


class Draft:
    """The module. Equal types are one object, and so are equal scalar constants."""

    def __init__(self, error: Callable[[str], FormatError]) -> None:
        self.error = error
        self.types: dict[object, Type] = {}  # a named struct by itself, any other type by its parts
        self.globals: list[Global] = []
        self.values: list[Value] = []  # by their rows in the module that this was loaded from
        self.named_metadata: dict[str, list[Metadata]] = {}
        self.attachment_kinds: dict[str, int] = {}
        # The records that name no type, value or node, by block.
        self.verbatim: dict[int, list[tuple[int, list[int]]]] = defaultdict(list)
        self._scalars: dict[tuple[Type, int], Constant] = {}

    @property
    def definitions(self) -> list[Function]:
        return [value for value in self.globals if isinstance(value, Function) and value.blocks]

    def instructions(self) -> Iterator[Instruction]:
        return chain.from_iterable(function.instructions() for function in self.definitions)

    def check_limit(self, count: int, limit: int, what: str) -> None:
        if count > limit:
            raise LimitError(*self.error(f"{count:,} {what} is past the limit of {limit:,}").args)

    def type(
        self, code: int, element: Type | None = None, members: tuple[Type, ...] = (), length: int = 0, flag: int = 0
    ) -> Type:
        key = (code, element, members, length, flag)
        return self.types.get(key) or self.types.setdefault(key, Type(*key))

    def integer_type(self, bits: int) -> Type:
        return self.type(TypeCode.INTEGER, length=bits)

    def scalar(self, type_: Type, bits: int) -> Constant:
        """The constant with this bit pattern, which is cut to the type's width."""
        bits &= (1 << type_.bits) - 1
        if (type_, bits) not in self._scalars:
            code = ConstantCode.FLOAT if type_.is_float else ConstantCode.INTEGER
            fields = [bits if type_.is_float else sign_rotated(signed(bits, type_.bits))] if bits else []
            self._scalars[type_, bits] = Constant(type_, code if bits else ConstantCode.NULL, fields, bits)
        return self._scalars[type_, bits]

    def integer(self, value: int, bits: int = 32) -> Constant:
        return self.scalar(self.integer_type(bits), value)

    def node(self, items: Sequence[Value | str | int | None]) -> Metadata:
        """A metadata tuple. A number becomes an i32."""
        return Metadata(NO_TYPE, MetadataCode.NODE, [self._as_metadata(item) for item in items])

    def declare_pure(self, name: str, result: Type, parameters: tuple[Type, ...]) -> Function:
        """The function of this name. If there is none, declare one that does not touch memory."""
        signature = self.type(TypeCode.FUNCTION, result, parameters)
        pointer = self.type(TypeCode.POINTER, signature)
        found = next((value for value in self.globals if value.name == name), None)
        if found is None:
            convention, is_declaration, linkage, attributes = 0, 1, 0, self._pure_attributes()
            found = Function(pointer, [signature, convention, is_declaration, linkage, attributes, 0, 0, 0])
            found.name = name
            self.globals.append(found)
        if not isinstance(found, Function) or found.type is not pointer:
            raise self.error(f"{name} is declared with the wrong type")
        return found

    def _pure_attributes(self) -> int:
        groups, sets = self.verbatim[BlockId.ATTRIBUTE_GROUPS], self.verbatim[BlockId.ATTRIBUTES]
        group = max((fields[0] for _, fields in groups if fields), default=0) + 1
        groups.append((AttributeCode.GROUP, [group, FUNCTION, 0, _NO_UNWIND, 0, _READ_NONE]))
        sets.append((AttributeCode.LIST, [group]))
        return sum(code == AttributeCode.LIST for code, _ in sets)

    def _as_metadata(self, item: Value | str | int | None) -> Metadata | None:
        if item is None or isinstance(item, Metadata):
            return item
        if isinstance(item, str):
            return Metadata(NO_TYPE, MetadataCode.STRING, [encode(item)])
        value = self.integer(item) if isinstance(item, int) else item
        return Metadata(NO_TYPE, MetadataCode.VALUE, [value.type, value])


@contextmanager
def collector_paused() -> Iterator[None]:
    """Pause the garbage collector while a draft is in use: it would search all of it many times, and find nothing."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def is_undef(value: Value) -> bool:
    return isinstance(value, Constant) and value.code == ConstantCode.UNDEF


def sign_rotated(number: int) -> int:
    """The form in which records hold a signed 64-bit number."""
    return (abs(number) << 1 | (number < 0)) & 0xFFFFFFFFFFFFFFFF
