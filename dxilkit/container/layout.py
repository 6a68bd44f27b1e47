"""Fixed-size records: declared in construct, and read at the speed of `struct`."""

import struct
from functools import cached_property
from types import SimpleNamespace
from typing import Any

from construct import FormatField, Struct


class Layout:
    """A construct `Struct` of little-endian numbers, bytes and padding.

    construct takes microseconds a field, and compiling takes milliseconds a schema. A flat schema needs neither:
    its fields spell a `struct` format.
    """

    def __init__(self, *fields: Any) -> None:
        self.fields = fields
        self.names = tuple(field.name for field in fields if field.name)
        self.packer = struct.Struct("<" + "".join(map(_format_code, fields)))
        self.size = self.packer.size

    @cached_property
    def schema(self) -> Any:
        return Struct(*self.fields)

    def extended(self, *fields: Any) -> "Layout":
        """The next version of a record that grows at its end."""
        return Layout(*self.fields, *fields)

    def unpack(self, data: bytes | bytearray | memoryview, at: int = 0) -> Any:
        """The record at `at`, with its fields as attributes. The caller has checked that it fits."""
        return SimpleNamespace(**dict(zip(self.names, self.packer.unpack_from(data, at), strict=True)))

    def build(self, **values: object) -> bytes:
        return bytes(self.schema.build(values))

    def patch(self, data: bytearray, at: int, **values: object) -> None:
        """Overwrite some fields of the record at `at`. Values for fields that this version lacks are ignored."""
        for field in self.fields:
            if field.name in values:
                data[at : at + field.sizeof()] = field.build(values[field.name])
            at += field.sizeof()


def newest_within(size: int, versions: tuple[Layout, ...]) -> Layout:
    """The last version of a growing record that fits in `size` bytes, or else the first."""
    return next((layout for layout in reversed(versions) if layout.size <= size), versions[0])


def _format_code(field: Any) -> str:
    if not field.name:
        return f"{field.sizeof()}x"
    return str(field.subcon.fmtstr[1:]) if isinstance(field.subcon, FormatField) else f"{field.sizeof()}s"
