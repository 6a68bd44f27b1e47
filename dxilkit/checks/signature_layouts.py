"""An entry point's signatures as the allocator sees them: to verify, and to pack again."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import accumulate
from typing import NamedTuple

from dxilkit.checks import packing
from dxilkit.checks.packing import Block, Place, Role
from dxilkit.reflection.dxil_module import DxilModule
from dxilkit.reflection.entries import INTERPOLATIONS, SIGNATURES, Element, Entry

# System values that have a signature element and no register.
_UNPACKED = {
    "SampleIndex", "Coverage", "InnerCoverage", "Depth", "DepthLessEqual", "DepthGreaterEqual", "StencilRef",
    "Barycentrics", "CullPrimitive", "ViewID",
}  # fmt: skip
_TESS_FACTORS = ("TessFactor", "InsideTessFactor")
_DISTANCES = ("ClipDistance", "CullDistance")


class Signature(NamedTuple):
    """The elements of one stream of one signature that take registers, in the order of their declaration."""

    stage: str | None
    which: str  # "inputs", "outputs" or "patch_constants"
    stream: int
    elements: list[Element]
    blocks: list[Block]

    @property
    def stored(self) -> list[Place]:
        return [(element.start_row, element.start_column) for element in self.elements]

    def packed(self, *, optimized: bool = False) -> list[Place | None]:
        """Where DXC puts each element, by default or under -pack-optimized. None for one that does not fit."""
        if (self.stage, self.which) == ("vertex", "inputs"):  # the input assembler fills whole registers
            return [(row, 0) for row in accumulate((block.rows for block in self.blocks[:-1]), initial=0)]
        if (self.stage, self.which) == ("pixel", "outputs"):
            return [(sum(element.indices[:1]), 0) for element in self.elements]
        return packing.pack_optimized(self.blocks) if optimized else packing.pack_prefix_stable(self.blocks)

    def rows(self, *, optimized: bool | None = None) -> int | None:
        """The registers that it takes: as stored, or packed again if `optimized` is given. None if it cannot fit."""
        if len(self.blocks) > packing.REGISTERS * packing.COLUMNS:
            return None
        return packing.rows_used(self.blocks, self.stored if optimized is None else self.packed(optimized=optimized))

    def narrowed(self, columns: Mapping[int, int]) -> "Signature":
        """The signature with these widths for the elements of these ids. One that is left with no column is dropped."""
        pairs = zip(self.elements, self.blocks, strict=True)
        kept = [(element, block._replace(columns=columns.get(element.id, block.columns))) for element, block in pairs]
        kept = [pair for pair in kept if pair[1].columns]
        return self._replace(elements=[element for element, _ in kept], blocks=[block for _, block in kept])


def signatures_of(program: DxilModule, entry: Entry) -> Iterator[Signature]:
    for which in SIGNATURES:
        streams = defaultdict(list)
        for element in getattr(entry, which):
            if role := _role(entry.stage, which, element):
                bits = 16 if element.type.endswith("16") and not program.min_precision else 32
                mode = INTERPOLATIONS.index(element.interpolation) if element.interpolation in INTERPOLATIONS else 0
                streams[element.stream].append((element, Block(element.rows, element.columns, role, mode, bits)))
        for stream, pairs in sorted(streams.items()):
            yield Signature(entry.stage, which, stream, [pair[0] for pair in pairs], [pair[1] for pair in pairs])


def _role(stage: str | None, which: str, element: Element) -> Role | None:
    """How an element packs, or None if it takes no register. A system value of one stage can be data to another."""
    kind = element.kind
    if kind in _UNPACKED or (stage, which, kind) == ("geometry", "inputs", "PrimitiveID"):
        return None
    if (stage, which) == ("vertex", "inputs"):
        return Role.SYSTEM if kind in ("VertexID", "InstanceID") else Role.ARBITRARY
    if which == "patch_constants" and stage != "mesh":
        return Role.TESS_FACTOR if kind in _TESS_FACTORS else Role.ARBITRARY
    if kind in ("Arbitrary", "InstanceID", "Target"):
        return Role.ARBITRARY
    if kind in ("PrimitiveID", "IsFrontFace") and stage != "mesh":
        return Role.GENERATED
    return Role.DISTANCE if kind in _DISTANCES else Role.SYSTEM
