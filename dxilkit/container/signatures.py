"""The signature parts, in the layouts of shader model 4 (ISGN, OSGN, PCSG), 5 (OSG5) and later (ISG1, OSG1, PSG1)."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NamedTuple

from construct import Int8ul, Int32ul, Padding

from dxilkit import limits
from dxilkit.container.container import Container
from dxilkit.container.enums import SIGNATURE_TYPES, UNSET, name_in
from dxilkit.container.layout import Layout
from dxilkit.container.part import Part
from dxilkit.errors import FormatError

_HEADER = Layout("count" / Int32ul, "offset" / Int32ul)
_PLAIN = Layout(
    "name_offset" / Int32ul,
    "index" / Int32ul,
    "system_value" / Int32ul,
    "type" / Int32ul,
    "register" / Int32ul,
    "mask" / Int8ul,
    "rw_mask" / Int8ul,
    Padding(2),
)
_STREAMED = Layout("stream" / Int32ul, *_PLAIN.fields)
_FULL = _STREAMED.extended("min_precision" / Int32ul)  # DxilProgramSignatureElement in DxilContainer.h
_LAYOUTS = {
    "ISGN": _PLAIN, "OSGN": _PLAIN, "PCSG": _PLAIN, "OSG5": _STREAMED, "ISG1": _FULL, "OSG1": _FULL, "PSG1": _FULL,
}  # fmt: skip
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
_LARGEST_REMEMBERED = 2048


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


def signature_part(container: Container, which: str) -> Part | None:
    """The part that holds the "inputs", "outputs" or "patch_constants"."""
    return container.part(*_PARTS[which])


def read_signature(container: Container, which: str) -> tuple[SignatureElement, ...] | None:
    part = signature_part(container, which)
    return None if part is None else parse_signature(part)


def parse_signature(part: Part) -> tuple[SignatureElement, ...]:
    """The rows of any signature part. A cache's shaders share few signatures, so those are parsed once."""
    remembered = _remembered(part.name, part.data) if len(part.data) <= _LARGEST_REMEMBERED else None
    return _parse(part) if remembered is None else remembered


def rebuild_signature(part: Part, elements: Iterable[SignatureElement]) -> bytes:
    """The part with each row's `rw_mask` taken from `elements`. The rest stays as it was."""
    layout, data = _LAYOUTS[part.name], bytearray(part.data)
    start = part.record(_HEADER, "the signature's header").offset
    for row, (_, element) in enumerate(zip(parse_signature(part), elements, strict=True)):
        layout.patch(data, start + row * layout.size, rw_mask=element.rw_mask)
    return bytes(data)


@lru_cache(maxsize=1024)
def _remembered(name: str, data: bytes) -> tuple[SignatureElement, ...] | None:
    try:
        return _parse(Part(name, 0, data))
    except FormatError:
        return None  # the error must name the caller's file


def _parse(part: Part) -> tuple[SignatureElement, ...]:
    header = part.record(_HEADER, "the signature's header")
    part.check_limit(header.count, limits.MAX_SIGNATURE_ELEMENTS, "signature elements")
    rows = part.records(_LAYOUTS[part.name], "the signature", header.offset, header.count)
    return tuple([_element(row, part.string(row.name_offset, "a semantic")) for row in rows])


def _element(row: Any, semantic: str) -> SignatureElement:
    min_precision = getattr(row, "min_precision", 0)
    return SignatureElement(
        semantic,
        row.index,
        None if row.register == UNSET else row.register,
        getattr(row, "stream", 0),
        name_in(SIGNATURE_TYPES, row.type),
        name_in(_MIN_PRECISIONS, min_precision) if min_precision else None,
        name_in(_SYSTEM_VALUES, row.system_value) if row.system_value else None,
        row.mask,
        row.rw_mask,
    )
