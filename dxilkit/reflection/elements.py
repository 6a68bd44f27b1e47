"""Signature elements as the metadata declares them. One element can span several rows."""

from typing import NamedTuple

from dxilkit.container.enums import FORMATS, SEMANTIC_KINDS, name_in
from dxilkit.ir.records import Records
from dxilkit.native import NONE

SIGNATURES = ("inputs", "outputs", "patch_constants")
INTERPOLATIONS = (
    "", "nointerpolation", "linear", "centroid", "noperspective", "noperspective centroid", "sample",
    "noperspective sample",
)  # fmt: skip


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


def semantic_name(semantic: str, index: int) -> str:
    return semantic if not index and semantic.lower().startswith("sv_") else f"{semantic}{index}"
