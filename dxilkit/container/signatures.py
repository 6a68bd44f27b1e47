"""The signature parts, in the layouts of shader model 4 (ISGN, OSGN, PCSG), 5 (OSG5) and later (ISG1, OSG1, PSG1)."""

import io
from collections.abc import Iterable, Sequence
from operator import itemgetter
from typing import Any, NamedTuple

from construct import Int8ul, Int16ul, Int32ul, Pointer, this

from dxilkit import limits
from dxilkit.container.container import Container
from dxilkit.container.enums import SIGNATURE_TYPES, UNSET, name_in, number_in
from dxilkit.container.part import Part
from dxilkit.container.schema import Record, Table, limit, string, words
from dxilkit.text import encode

_HEADER_SIZE = 8


def _signature(*element: Any) -> Record:
    return Record(
        "the signature's header",
        "count" / Int32ul,
        "offset" / Int32ul,
        limit("signature elements", this.count, limits.MAX_SIGNATURE_ELEMENTS),
        "rows" / Pointer(this.offset, Table("the signature", this.count, Record("an element", *element))),
    )


_ELEMENT = (  # DxilProgramSignatureElement in DxilContainer.h, less the first and last fields, which came later
    *words("name_offset", "index", "system_value", "type", "register"),
    "mask" / Int8ul,
    "rw_mask" / Int8ul,
    "padding" / Int16ul,
    "semantic" / string("a semantic", this.name_offset),
)
SIGNATURE_SCHEMAS = {
    **dict.fromkeys(("ISGN", "OSGN", "PCSG"), _signature(*_ELEMENT)),
    "OSG5": _signature("stream" / Int32ul, *_ELEMENT),
    **dict.fromkeys(("ISG1", "OSG1", "PSG1"), _signature("stream" / Int32ul, *_ELEMENT, "min_precision" / Int32ul)),
}
_PARTS = {"inputs": ("ISG1", "ISGN"), "outputs": ("OSG1", "OSG5", "OSGN"), "patch_constants": ("PSG1", "PCSG")}

_SYSTEM_VALUES = {
    1: "Position", 2: "ClipDistance", 3: "CullDistance", 4: "RenderTargetArrayIndex", 5: "ViewPortArrayIndex",
    6: "VertexID", 7: "PrimitiveID", 8: "InstanceID", 9: "IsFrontFace", 10: "SampleIndex",
    11: "FinalQuadEdgeTessfactor", 12: "FinalQuadInsideTessfactor", 13: "FinalTriEdgeTessfactor",
    14: "FinalTriInsideTessfactor", 15: "FinalLineDetailTessfactor", 16: "FinalLineDensityTessfactor",
    23: "Barycentrics", 24: "ShadingRate", 25: "CullPrimitive", 64: "Target", 65: "Depth", 66: "Coverage",
    67: "DepthGE", 68: "DepthLE", 69: "StencilRef", 70: "InnerCoverage",
}  # fmt: skip
_MIN_PRECISIONS = {1: "min16float", 2: "min10float", 4: "min16int", 5: "min16uint", 0xF0: "any16", 0xF1: "any10"}
_LETTERS = tuple("".join(letter for bit, letter in enumerate("xyzw") if mask >> bit & 1) for mask in range(16))


class SignatureElement(NamedTuple):
    """One row of a signature, as the container stores it."""

    semantic: str
    index: int  # type: ignore[assignment]
    register: int | None
    stream: int
    type: str
    min_precision: str | None
    system_value: str | None
    mask: int
    rw_mask: int  # the components that an input always reads, or that an output never writes

    def stored_used(self, is_input: bool) -> int:
        """The components that the container says are read, or written."""
        return self.mask & (self.rw_mask if is_input else ~self.rw_mask)


def mask_letters(mask: int) -> str:
    return _LETTERS[mask & 15]


def in_columns(letters: str, gap: str = " ") -> str:
    """A mask with each letter in its own column, as in `x z `."""
    return "".join([letter if letter in letters else gap for letter in "xyzw"])


def signature_part(container: Container, which: str) -> Part | None:
    """The part that holds the "inputs", "outputs" or "patch_constants"."""
    return container.part(*_PARTS[which])


def parse_signature(part: Part) -> tuple[SignatureElement, ...]:
    return tuple(map(_element, part.parse(SIGNATURE_SCHEMAS[part.name])["rows"]))


def rebuild_signature(part: Part, elements: Iterable[SignatureElement]) -> bytes:
    """The part with each row's `rw_mask` taken from `elements`. The rest stays as it was."""
    schema, stream = SIGNATURE_SCHEMAS[part.name], io.BytesIO(part.data)
    raw = part.parse(schema)
    for row, element in zip(raw.rows, elements, strict=True):
        row.rw_mask = element.rw_mask
    schema.build_stream(raw, stream)
    return stream.getvalue()


def build_signature(name: str, elements: Iterable[Sequence[SignatureElement]], *, shares_names: bool) -> bytes:
    """The data of a signature part with the rows of these elements, in the validator's order and not padded."""
    names, offsets, rows = bytearray(), dict[object, int](), []
    for position, element in enumerate(elements):
        for row in element:
            key = row.semantic if shares_names or row.system_value else position
            if offsets.setdefault(key, len(names)) == len(names):
                names += encode(row.semantic) + b"\0"
            numbers = {
                "name_offset": offsets[key],
                "register": UNSET if row.register is None else row.register,
                "type": number_in(SIGNATURE_TYPES, row.type),
                "system_value": number_in(_SYSTEM_VALUES, row.system_value or "0"),
                "min_precision": number_in(_MIN_PRECISIONS, row.min_precision or "0"),
                "padding": 0,
            }
            rows.append(row._asdict() | numbers)
    rows.sort(key=itemgetter("stream", "register", "name_offset"))
    schema, header = SIGNATURE_SCHEMAS[name], {"count": len(rows), "offset": _HEADER_SIZE}
    size = len(schema.build(header | {"rows": rows}))
    rows = [row | {"name_offset": size + row["name_offset"]} for row in rows]
    return bytes(schema.build(header | {"rows": rows}) + names)


def _element(row: Any) -> SignatureElement:
    return SignatureElement(
        row["semantic"],
        row["index"],
        None if row["register"] == UNSET else row["register"],
        row.get("stream", 0),
        name_in(SIGNATURE_TYPES, row["type"]),
        name_in(_MIN_PRECISIONS, row["min_precision"]) if row.get("min_precision") else None,
        name_in(_SYSTEM_VALUES, row["system_value"]) if row["system_value"] else None,
        row["mask"],
        row["rw_mask"],
    )
