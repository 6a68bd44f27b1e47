"""What the parts' schemas add to construct: sizes and counts that are checked before use, and errors with a place.

These are parsed through `Part.parse`, whose stream knows its part. `what` names a field in errors.
"""

from collections.abc import Container
from contextlib import suppress
from io import SEEK_CUR
from itertools import count
from typing import Any

from construct import Array, Construct, ExprAdapter, Int32ul, Pass, SizeofError, Struct, Subconstruct, evaluate

from dxilkit import limits
from dxilkit.container.enums import UNSET, name_in, number_in
from dxilkit.container.part import Part, PartStream

# Compiling a record takes about as long as interpreting it this often, so one ordinary shader compiles nothing.
USES_BEFORE_COMPILING = 128


class Record(Subconstruct):  # type: ignore[misc]
    """A `Struct` that is known to fit before it is read, and that construct compiles once it is in frequent use.

    Compiled code takes no lambda and notices no short read, so fields after those of fixed size check their own room.
    `stored_size` is for a record that grows by version; `surplus` keeps the bytes that are newer than the fields.
    With `into`, parsing gives that named tuple, of its own fields and of those inside one that is called `embedded`.
    """

    def __init__(self, what: str, *fields: Any, stored_size: Any = None, into: Any = None) -> None:
        super().__init__(Struct(*fields))
        self.what, self.size, self._stored_size, self._into = what, 0, stored_size, into
        self._parser, self._uses = self.subcon, count()
        with suppress(SizeofError, KeyError):
            for field in fields:
                self.size += field.sizeof()

    def stride(self, stream: PartStream, context: Any) -> int:
        size = self.size if self._stored_size is None else self._stored_size(context)
        if size < self.size:
            raise stream.part.error(f"{self.what} needs {self.size} bytes, has {size}", stream.tell())
        return size

    def _parse(self, stream: PartStream, context: Any, path: str) -> Any:
        at, size = stream.tell(), self.stride(stream, context)
        stream.part.require(at, size, self.what)
        if next(self._uses) == USES_BEFORE_COMPILING:
            self._parser = self.subcon.compile()
        raw = self._parser._parse(stream, context, path)
        if self._stored_size is not None:
            raw["surplus"] = memoryview(stream.part.data)[stream.tell() : at + size]
            stream.seek(at + size)
        return pick(self._into, raw | (raw.get("embedded") or {})) if self._into else raw

    def _build(self, raw: Any, stream: Any, context: Any, path: str) -> Any:
        at = stream.tell()
        self.subcon._build(raw, stream, context, path)
        if self._stored_size is not None:
            stream.write(raw.get("surplus", b""))
            stream.write(bytes(at + self._stored_size(context) - stream.tell()))
        return raw


class Table(Subconstruct):  # type: ignore[misc]
    """An array of records whose count comes from the file. A parse with `outline=True` gives None for each."""

    def __init__(self, what: str, count: Any, record: Record) -> None:
        super().__init__(Array(count, record))
        self._what, self._count, self._record = what, count, record

    def _parse(self, stream: PartStream, context: Any, path: str) -> tuple[Any, ...]:
        if count := self._count(context):
            stream.part.require(stream.tell(), size := count * self._record.stride(stream, context), self._what)
            stream.part.check_limit(count, limits.MAX_PART_RECORDS, f"records in {self._what}", stream.tell())
            if context["_params"].get("outline"):
                stream.seek(size, SEEK_CUR)
                return tuple([None] * count)
        return tuple([self._record._parse(stream, context, path) for _ in range(count)])


class Section(Construct):  # type: ignore[misc]
    """Bytes whose size comes from the file, as a `Part`."""

    def __init__(self, what: str, size: Any) -> None:
        super().__init__()
        self._what, self._size = what, size

    def _parse(self, stream: PartStream, context: Any, path: str) -> Part:
        at, size = stream.tell(), evaluate(self._size, context)
        if size < 0:
            raise stream.part.error(f"{self._what} is {-size} bytes shorter than its own header", at)
        stream.seek(at + size)
        return stream.part.slice(at, size, self._what)

    def _build(self, section: Part, stream: Any, context: Any, path: str) -> Part:
        stream.write(section.data)
        return section


def _unchanged(value: object, _: Any) -> object:
    return value


def string(what: str, offset: Any) -> Any:
    """The text at an offset, which building leaves alone. `CString` has no limit, and reads byte by byte."""
    return ExprAdapter(Pass, lambda _, context: context["_io"].part.string(offset(context), what), _unchanged)


def expected(what: str, field: Any, allowed: Container[object]) -> Any:
    """A field that must have one of some values."""

    def check(value: Any, context: Any) -> Any:
        if value not in allowed:
            raise context["_io"].part.error(f"expected {what}, found {value!r}", context["_io"].tell() - field.sizeof())
        return value

    return ExprAdapter(field, check, _unchanged)


def limit(what: str, count: Any, most: int) -> Any:
    """A check that caps a count, summed over the whole parse, since many records can point at the same ones."""

    def check(_: None, context: Any) -> None:
        totals = context["_params"]
        totals[what] = totals.get(what, 0) + count(context)
        context["_io"].part.check_limit(totals[what], most, what)

    return ExprAdapter(Pass, check, _unchanged)


def enumerator(names: Any) -> Any:
    """A 32-bit field, parsed to its name in `names`. One that is newer than the names stays a number."""
    return ExprAdapter(Int32ul, lambda code, _: name_in(names, code), lambda name, _: number_in(names, name))


def decoded(field: Any, decode: Any) -> Any:
    """A field as what `decode` makes of it. Building does not undo that."""
    return ExprAdapter(field, lambda value, _: decode(value), _unchanged)


OPTIONAL_WORD = decoded(Int32ul, lambda number: None if number == UNSET else number)


def words(*names: str) -> list[Any]:
    return [name / Int32ul for name in names]


def pick(result: Any, raw: Any) -> Any:
    """A named tuple of the parsed fields that have its names. Those that `raw` lacks have their default, or None."""
    return result(*map(raw.get, result._fields, map(result._field_defaults.get, result._fields)))
