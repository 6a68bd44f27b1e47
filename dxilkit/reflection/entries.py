"""The entry points of dx.entryPoints."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from dxilkit import limits
from dxilkit.ir.functions import Function
from dxilkit.reflection.elements import Element, read_signature
from dxilkit.reflection.properties import Tag, read_properties
from dxilkit.reflection.schema import Node, PastLimit, blob, fields, items, number, tagged
from dxilkit.stages import stage_name

# Microsoft's mangling: "\1?name@scope@@signature", and "\1??$name@arguments" for a template.
_MANGLED = re.compile(r"\x01\?(?:\?\$)?([^@]*)")
_SHAPE = (object, str | None, object, object, object)  # function, name, signatures, resources, properties


class Elements(NamedTuple):
    inputs: tuple[Element, ...]
    outputs: tuple[Element, ...]
    patch_constants: tuple[Element, ...]


class Entry(NamedTuple):
    name: str
    function: Function | None
    stage: str | None
    inputs: tuple[Element, ...]
    outputs: tuple[Element, ...]
    patch_constants: tuple[Element, ...]
    properties: dict[str, Any]
    patch_constant_function: Function | None
    root_signature: bytes | None
    node: Node


def bare_name(name: str) -> str:
    """A function's name as HLSL spells it."""
    mangled = _MANGLED.match(name)
    return mangled[1] if mangled else name


def entry_tags(record: object) -> dict[int, Any]:
    return tagged(fields(record, _SHAPE, "an entry point")[-1], "an entry point's property list")


def entry_signatures(record: object) -> Elements:
    lists = items(fields(record, _SHAPE, "an entry point")[2], "an entry point's signatures")
    elements = Elements(*map(read_signature, (*lists, None, None, None)[:3]))
    _count_rows(elements)
    return elements


def read_entries(records: Node, module_stage: str | None) -> Iterator[Entry]:
    rows = 0
    for record in records:
        entry = _entry(record, module_stage)
        rows = _count_rows((entry.inputs, entry.outputs, entry.patch_constants), rows)
        yield entry


def _count_rows(signatures: Iterable[Iterable[Element]], before: int = 0) -> int:
    """Elements and whole signatures can be shared, so the file's size is no bound."""
    rows = before + sum([max(one.rows, len(one.indices), 1) for signature in signatures for one in signature])
    if rows > limits.MAX_MODULE_SIGNATURE_ROWS:
        raise PastLimit(f"the signatures have more than {limits.MAX_MODULE_SIGNATURE_ROWS:,} rows")
    return rows


def _entry(record: Node, module_stage: str | None) -> Entry:
    tags = entry_tags(record)
    function, name = record[:2]
    kind = number(tags, Tag.KIND, "an entry point's stage")
    properties = read_properties(tags)
    patch_function = _function(tags[Tag.HULL][0]) if Tag.HULL in tags else None
    if patch_function:
        properties["patch_constant_function"] = bare_name(patch_function.name or "")
    return Entry(
        name or "",
        _function(function),
        module_stage if kind is None else stage_name(kind),
        *entry_signatures(record),
        properties,
        patch_function,
        blob(tags[Tag.ROOT_SIGNATURE], "an entry point's root signature") if Tag.ROOT_SIGNATURE in tags else None,
        record,
    )


def _function(value: object) -> Function | None:
    return value if isinstance(value, Function) else None
