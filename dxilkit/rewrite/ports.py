"""The signature components that loads and stores name."""

from collections.abc import Iterator
from typing import NamedTuple

from dxilkit.reflection.elements import Element
from dxilkit.reflection.entries import Entry
from dxilkit.rewrite.writer.draft import Instruction

SIGNATURES = ("inputs", "outputs", "patch_constants")
_LOADS = {
    **dict.fromkeys(("LoadInput", "EvalSnapped", "EvalSampleIndex", "EvalCentroid", "AttributeAtVertex"), "inputs"),
    "LoadOutputControlPoint": "outputs",
    "LoadPatchConstant": "patch_constants",
}
_STORES = {
    "StoreOutput": "outputs", "StoreVertexOutput": "outputs", "StorePatchConstant": "patch_constants",
    "StorePrimitiveOutput": "patch_constants",
}  # fmt: skip


class Port(NamedTuple):
    signature: str
    element: Element
    row: int | None  # None if it is chosen at run time
    column: int  # counted from the element's first
    is_store: bool

    @property
    def components(self) -> Iterator[int]:
        """The packed components that this can be, as 4 × register + column."""
        element = self.element
        if element.start_row >= 0 and element.start_column >= 0:
            for row in range(element.rows):
                if self.row in (None, row):
                    yield 4 * (element.start_row + row) + element.start_column + self.column


def port_of(call: Instruction, entry: Entry) -> Port | None:
    signature = _LOADS.get(call.operation or "") or _STORES.get(call.operation or "")
    if not signature:
        return None
    if signature == "outputs" and entry.stage == "domain" and call.operation in _LOADS:
        signature = "inputs"
    elements = getattr(entry, signature)
    number, row, column = (operand.bits for operand in call.operands[1:4])
    if number is None or number >= len(elements) or column is None or column >= elements[number].columns:
        return None
    return Port(signature, elements[number], row, column, call.operation in _STORES)
