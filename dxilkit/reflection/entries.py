"""Entry points and their signature elements, from the rows of dx.entryPoints. One element can span several rows."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from dxilkit.container.enums import FORMATS, SEMANTIC_KINDS, name_in
from dxilkit.ir.metadata import unpack
from dxilkit.ir.module import Module
from dxilkit.ir.records import Records
from dxilkit.native import NONE
from dxilkit.reflection.properties import Tag, read_properties
from dxilkit.reflection.schema import blob, tagged
from dxilkit.stages import stage_name

SIGNATURES = ("inputs", "outputs", "patch_constants")
INTERPOLATIONS = (
    "", "nointerpolation", "linear", "centroid", "noperspective", "noperspective centroid", "sample",
    "noperspective sample",
)  # fmt: skip
# Microsoft's mangling: "\1?name@scope@@signature", and "\1??$name@arguments" for a template.
_MANGLED = re.compile(r"\x01\?(?:\?\$)?([^@]*)")


class Element(NamedTuple):
    id: int
    semantic: str
    type: str
    kind: str
    indices: tuple[int, ...]  # the semantic index of each row
    interpolation: str
    rows: int
    columns: int
    start_row: int  # -1 if it is not packed into a register
    start_column: int
    stream: int
    dynamic_mask: int  # in both masks, bit 0 is the element's first column
    usage_mask: int | None
    first_row: int  # counted over all the signatures of its entry point

    @property
    def mask(self) -> int:
        """The register columns that it takes."""
        return (1 << self.columns) - 1 << max(self.start_column, 0)

    def component(self, row: int, column: int) -> int:
        """The number of one of its own rows and columns in the signature: 4 × the register + the register's column."""
        return 4 * (self.start_row + row) + self.start_column + column


def named_elements(module: Records) -> list[Element]:
    """The elements of every entry point's signatures."""
    indices = module.decoded.tables["semantic_indices"].tolist()
    return [
        Element(
            row.id,
            module.text(row.name),
            name_in(FORMATS, row.type),
            name_in(SEMANTIC_KINDS, row.kind),
            tuple(indices[row.first_index : row.first_index + row.index_count]),
            name_in(INTERPOLATIONS, row.interpolation),
            row.rows,
            row.columns,
            row.start_row,
            row.start_column,
            row.stream,
            row.dynamic_mask,
            None if row.usage_mask == NONE else row.usage_mask,
            row.first_row,
        )
        for row in module.decoded.rows("elements")
    ]


def is_input(signature: str, stage: str | None) -> bool:
    """Whether the stage is given this signature, and does not write it."""
    return signature == "inputs" or (signature == "patch_constants" and stage == "domain")


def semantic_name(semantic: str, index: int) -> str:
    return semantic if not index and semantic.lower().startswith("sv_") else f"{semantic}{index}"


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
