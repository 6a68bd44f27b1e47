"""Names the rows of dx.entryPoints."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from dxilkit.ir.metadata import unpack
from dxilkit.ir.module import Module
from dxilkit.native import NONE
from dxilkit.reflection.elements import Element
from dxilkit.reflection.properties import Tag, read_properties
from dxilkit.reflection.schema import blob, tagged
from dxilkit.stages import stage_name

# Microsoft's mangling: "\1?name@scope@@signature", and "\1??$name@arguments" for a template.
_MANGLED = re.compile(r"\x01\?(?:\?\$)?([^@]*)")


class Elements(NamedTuple):
    inputs: tuple[Element, ...]
    outputs: tuple[Element, ...]
    patch_constants: tuple[Element, ...]


class Entry(NamedTuple):
    name: str
    function: int | None  # a row of the module's values
    stage: str | None
    inputs: tuple[Element, ...]
    outputs: tuple[Element, ...]
    patch_constants: tuple[Element, ...]
    properties: dict[str, Any]
    patch_constant_function: int | None
    root_signature: bytes | None


def bare_name(name: str) -> str:
    """A function's name as HLSL spells it."""
    mangled = _MANGLED.match(name)
    return mangled[1] if mangled else name


def signatures_of_row(row: Any, elements: Sequence[Element]) -> Elements:
    return Elements._make(tuple(elements[start:end]) for start, end in pairwise(row.elements.tolist()))


def named_entries(module: Module, elements: Sequence[Element]) -> list[Entry]:
    rows = module.decoded.rows("entries")
    nodes = [row.properties for row in rows if row.properties != NONE]
    lists = dict(zip(nodes, unpack(module, nodes), strict=True))
    return [_entry(module, row, elements, tagged(lists.get(row.properties), "a property list")) for row in rows]


def _entry(module: Module, row: Any, elements: Sequence[Element], tags: dict[int, Any]) -> Entry:
    function, patch_function = (
        None if value == NONE else value for value in (row.function, row.patch_constant_function)
    )
    properties = read_properties(tags)
    if patch_function is not None:
        properties["patch_constant_function"] = bare_name(module.value_name(patch_function) or "")
    return Entry(
        module.name(row.name, 0) or "",
        function,
        stage_name(row.stage),
        *signatures_of_row(row, elements),
        properties,
        patch_function,
        blob(tags[Tag.ROOT_SIGNATURE], "an entry point's root signature") if Tag.ROOT_SIGNATURE in tags else None,
    )
