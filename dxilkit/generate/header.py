"""A C++17 header with the layouts of shaders' buffers, and their bindings."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, product, zip_longest
from operator import attrgetter
from typing import Any

from dxilkit.checks.findings import resource_name
from dxilkit.errors import InputError, Origin
from dxilkit.generate.cpp_names import Identifiers
from dxilkit.generate.emitted import Emitted
from dxilkit.reflection.records import Resource, Variable
from dxilkit.reflection.resources import BUFFER_KINDS
from dxilkit.shader import Shader

_OPENING = """\
// Written by dxilkit from compiled shaders. Do not edit.
#pragma once
#include <cstddef>
#include <cstdint>

// All padding is spelled out, as HLSL packs in ways that C++ does not.
#pragma pack(push, 1)

#ifndef DXILKIT_HLSL_TYPES
#define DXILKIT_HLSL_TYPES
namespace hlsl {
// An array or matrix with a gap after each element but the last, whose row the next field may share.
template <class T, std::size_t Count, std::size_t Stride>
struct Padded {
    struct { T value; std::uint8_t gap[Stride - sizeof(T)]; } leading[Count - 1];
    T last;
    constexpr T& operator[](std::size_t at) { return at < Count - 1 ? leading[at].value : last; }
    constexpr const T& operator[](std::size_t at) const { return at < Count - 1 ? leading[at].value : last; }
};
struct Binding { std::uint32_t shader_register, space, count; };
inline constexpr std::uint32_t unbounded = 0xffffffff;
}
#endif
"""
_SIZED = [
    f"{sign}int{kind}{bits}_t" for sign, kind, bits in product(("", "u"), ("", "_least", "_fast"), (8, 16, 32, 64))
]
_GLOBAL_NAMES = (
    *_SIZED, "intptr_t", "uintptr_t", "intmax_t", "uintmax_t", "size_t", "ptrdiff_t", "nullptr_t", "max_align_t",
    "std", "hlsl", "bindings", "main",
)  # fmt: skip
# Each C++ type with its size, and the HLSL scalars that are stored so. A half is given as its bits.
_STORAGE = {
    ("float", 4): "float min16float min10float",
    ("double", 8): "double",
    ("std::int16_t", 2): "int16_t",
    ("std::uint16_t", 2): "uint16_t half",
    ("std::int32_t", 4): "int min16int min12int",
    ("std::uint32_t", 4): "uint bool min16uint int8_t_packed uint8_t_packed",
    ("std::int64_t", 8): "int64_t",
    ("std::uint64_t", 8): "uint64_t",
}
_SCALARS = {scalar: stored for stored, scalars in _STORAGE.items() for scalar in scalars.split()}
_NUMERIC = re.compile(rf"(?:[su]norm )?({'|'.join(_SCALARS)})(?:\d+(?:x\d+)?)?(?:\[\d+\])*")
_ROW = 16
_Spelling = tuple[str, str]  # what stands before and after a name, as `float` and `[4]` do


class _Unrepresentable(Exception):
    """A layout that no struct can have."""


def emit_header(shaders: Iterable[Shader]) -> Emitted:
    """A struct for each constant and structured buffer, and a constant for each binding."""
    buffers: dict[str, tuple[Resource, Origin]] = {}
    bindings: dict[str, dict[tuple[str, int | None], Resource]] = defaultdict(dict)
    notes = []
    for shader in shaders:
        notes += [f"{shader.origin}: {warning}" for warning in shader.warnings]
        for one in shader.resources:
            name = one.name or one.binding
            if one.register is None:
                notes.append(f"{shader.origin}: {resource_name(one)} has no register yet, and so no constant")
            else:
                bindings[name].setdefault((one.binding, one.count), one)
            if one.variables is not None:
                first, origin = buffers.setdefault(name, (one, shader.origin))
                for ours, theirs in zip_longest(_layout(one.variables), _layout(first.variables)):
                    if ours != theirs:
                        reason = f"the buffer {name} differs from that of {origin}, first at {(ours or theirs)[0]}"
                        raise InputError(reason, str(shader.origin))
            elif one.kind in BUFFER_KINDS:
                lack = "the shader has no reflection for it; use an unstripped build, or its PDB"
                notes.append(f"{shader.origin}: {resource_name(one)} has no struct, since {lack}")
    several = [name for name, places in bindings.items() if len(places) > 1]
    notes += [
        f"{name} is bound in several ways, so each of its constants is named after its register" for name in several
    ]
    blocks = [_OPENING, *_Structs(buffers).blocks, "#pragma pack(pop)\n", "\n".join(_bindings(bindings))]
    return Emitted("\n".join(blocks), tuple(notes))


def _layout(variables: Iterable[Variable] | None, path: str = "") -> Iterator[tuple[Any, ...]]:
    """Each field's name and layout, to compare buffers by. Spellings of types and use by the code are left out."""
    for one in variables or ():
        yield path + one.name, one.offset, one.size, one.elements, one.bits, one.row_major, _scalar(one)
        yield from _layout(one.members, f"{path}{one.name}.")


def _scalar(variable: Variable) -> tuple[str, int] | None:
    match = _NUMERIC.fullmatch(variable.type) if variable.rows and variable.columns else None
    return _SCALARS[match[1]] if match else None


def _bindings(bindings: dict[str, dict[tuple[str, int | None], Resource]]) -> Iterator[str]:
    yield "namespace bindings {"
    scope = Identifiers()
    for name, places in bindings.items():
        for one in places.values():
            constant = scope.claim(name if len(places) == 1 else f"{name}_{one.binding}")
            values = (
                f"{one.register}u, {one.space or 0}u, {'hlsl::unbounded' if one.count is None else f'{one.count}u'}"
            )
            yield f"inline constexpr hlsl::Binding {constant}{{{values}}};  // {one.kind}, {one.binding}"
    yield "}\n"


class _Structs:
    """The C++ structs of some buffers. `blocks` has their definitions, each after those that it needs."""

    def __init__(self, buffers: dict[str, tuple[Resource, Origin]]) -> None:
        self.blocks: list[str] = []
        self._scope = Identifiers(_GLOBAL_NAMES)
        self._known: dict[tuple[str, ...], str] = {}
        # Buffers have the first pick of names. One that is named as its elements are shares their struct's.
        names = {name: self._scope.claim(name) for name, (one, _) in buffers.items() if not _is_namesake(one)}
        for name, (buffer, origin) in buffers.items():
            try:
                self._add_buffer(names.get(name), buffer)
            except _Unrepresentable as error:
                raise InputError(f"{resource_name(buffer)} cannot be a struct: {error}", str(origin)) from None

    def _add_buffer(self, name: str | None, buffer: Resource) -> None:
        if element := _element(buffer):
            base, lengths = self._spell(element)
            self.blocks += [f"using {name} = {base}{lengths};\n"] if name else []
        else:
            fields = buffer.variables or ()
            size = max(buffer.size or 0, 1, *(one.offset + one.size for one in fields))
            self._define(f"alignas({_ROW}) ", name or "", *self._body(fields, 0, size + -size % _ROW))

    def _struct(self, variable: Variable, size: int) -> str:
        """The C++ type of an HLSL struct, defined once for each layout: constant and structured buffers differ."""
        lines, offsets, size = self._body(variable.members, variable.offset, size)
        key = (_type_name(variable), *lines)
        if key not in self._known:
            self._known[key] = self._scope.claim(key[0])
            self._define("", self._known[key], lines, offsets, size)
        return f"struct {self._known[key]}"  # a field may have the same name

    def _define(self, alignment: str, name: str, lines: list[str], offsets: dict[str, int], size: int) -> None:
        claims = [f"sizeof({name}) == {size}", *(f"offsetof({name}, {field}) == {at}" for field, at in offsets.items())]
        body = "".join(f"    {line}\n" for line in lines)
        self.blocks.append(
            f"struct {alignment}{name} {{\n{body}}};\n" + "".join(f"static_assert({one});\n" for one in claims)
        )

    def _body(self, variables: Sequence[Variable], start: int, size: int) -> tuple[list[str], dict[str, int], int]:
        """The declarations of the fields and the gaps between them, each field's offset, and the size."""
        scope, stored = Identifiers(), sorted((one for one in variables if one.size), key=attrgetter("offset"))
        names = iter([scope.claim(one.name) for one in stored])
        lines, offsets, end = [], {}, 0
        for offset, group in groupby(stored, lambda one: one.offset - start):
            first, *_ = together = list(group)
            if offset < end or offset + first.size > size or (together[1:] and not all(one.bits for one in together)):
                raise _Unrepresentable(f"{together[-1].name} overlaps another field")
            lines += _gap(scope, offset - end)
            if first.bits:
                lines += _bit_fields(together, names)
            else:
                (base, lengths), name = self._spell(first), next(names)
                lines.append(f"{base} {name}{lengths};  // {_comment(first)}")
                offsets[name] = offset
            end = offset + first.size
        return lines + _gap(scope, size - end), offsets, size

    def _spell(self, variable: Variable) -> _Spelling:
        elements, stride = variable.elements or 1, variable.stride or 0
        size = variable.size - stride * (elements - 1)
        if variable.members and size > 0:
            spelling = self._struct(variable, size), ""
        else:
            spelling = _numeric(variable, size) or ("std::uint8_t", f"[{max(size, 1)}]")
        lengths = list(map(int, re.findall(r"\[(\d{1,9})\]", variable.type)))
        for length in reversed(lengths if math.prod(lengths) == elements else [elements]) if variable.elements else ():
            spelling = _array(spelling, size, length, stride)
            size, stride = size + stride * (length - 1), stride * length
        return spelling


def _element(buffer: Resource) -> Variable | None:
    """The T of a `StructuredBuffer<T>` or a `ConstantBuffer<T>`."""
    match buffer.variables:
        case [one] if one.size and (buffer.kind == "StructuredBuffer" or (one.members and one.name == buffer.name)):
            return None if one.offset else one
    return None


def _is_namesake(buffer: Resource) -> bool:
    element = _element(buffer)
    return bool(element and element.members and element.type == buffer.name)


def _type_name(variable: Variable) -> str:
    name = variable.type.partition("[")[0]
    return f"{variable.name}_type" if name in ("struct", "<unnamed>") else name  # shader model 4 names no types


def _comment(variable: Variable) -> str:
    order = {None: "", True: "row_major ", False: "column_major "}[variable.row_major]
    return order + re.sub(r"[^\w \[\]<>:,]", "_", variable.type, flags=re.ASCII)


def _numeric(variable: Variable, size: int) -> _Spelling | None:
    """A scalar, vector or matrix of `size` bytes. None if its type is unknown, or does not come to that size."""
    if not (scalar := _scalar(variable)):
        return None
    (base, width), rows, columns = scalar, variable.rows or 1, variable.columns or 1
    if variable.row_major is None:
        return (base, f"[{columns}]" if columns > 1 else "") if size == columns * width else None
    lines, length = (rows, columns) if variable.row_major else (columns, rows)
    for step in (length * width, length * width + -length * width % _ROW):
        if size == step * (lines - 1) + length * width:
            return _array((base, f"[{length}]"), length * width, lines, step)
    return None


def _array(element: _Spelling, size: int, length: int, stride: int) -> _Spelling:
    base, lengths = element
    if length == 1 or stride == size:
        return base, f"[{length}]{lengths}"
    if not 0 < size < stride:
        raise _Unrepresentable("the elements of an array overlap")
    return f"hlsl::Padded<{base}{lengths}, {length}, {stride}>", ""


def _bit_fields(fields: list[Variable], names: Iterator[str]) -> Iterator[str]:
    """The bit fields that share one integer, padded to fill it so that every compiler gives it the same size."""
    base, size = _scalar(fields[0]) or ("", 0)
    widths = [one.bits[1] for one in fields if one.bits]
    if "int" not in base or size != fields[0].size or min(widths) < 1 or sum(widths) > 8 * size:
        raise _Unrepresentable(f"the bit field {fields[0].name} does not fit its type")
    for one, width in zip(fields, widths, strict=True):
        yield f"{base} {next(names)} : {width};  // {_comment(one)}"
    if spare := 8 * size - sum(widths):
        yield f"{base} : {spare};"


def _gap(scope: Identifiers, size: int) -> list[str]:
    return [f"std::uint8_t {scope.claim('padding')}[{size}];"] if size else []
