"""The two tables that DXC prints for each signature: one from its part, one from the metadata."""

from collections.abc import Iterator, Sequence

from dxilkit.container.enums import SEMANTIC_KINDS, SIGNATURE_TYPES
from dxilkit.container.part import Part
from dxilkit.container.signatures import SignatureElement, in_columns, mask_letters, parse_signature
from dxilkit.ir.spelling import left
from dxilkit.reflection.dxil_module import DxilModule
from dxilkit.reflection.entries import INTERPOLATIONS, Element

STORED_HEADING = (
    " Name                 Index   Mask Register SysValue  Format   Used",
    " -------------------- ----- ------ -------- -------- ------- ------",
)
_TITLES = {"ISG1": "Input", "OSG1": "Output", "PSG1": "Patch Constant"}
_SYSTEM_VALUES: dict[str | None, str] = {
    "ClipDistance": "CLIPDST", "CullDistance": "CULLDST", "Position": "POS", "RenderTargetArrayIndex": "RTINDEX",
    "ViewPortArrayIndex": "VPINDEX", "VertexID": "VERTID", "PrimitiveID": "PRIMID", "InstanceID": "INSTID",
    "IsFrontFace": "FFACE", "SampleIndex": "SAMPLE", "Target": "TARGET", "Depth": "DEPTH", "DepthGE": "DEPTHGE",
    "DepthLE": "DEPTHLE", "Coverage": "COVERAGE", "InnerCoverage": "INNERCOV", "StencilRef": "STENCILREF",
    "FinalQuadEdgeTessfactor": "QUADEDGE", "FinalQuadInsideTessfactor": "QUADINT", "FinalTriEdgeTessfactor": "TRIEDGE",
    "FinalTriInsideTessfactor": "TRIINT", "FinalLineDetailTessfactor": "LINEDET",
    "FinalLineDensityTessfactor": "LINEDEN", "Barycentrics": "BARYCEN", "ShadingRate": "SHDINGRATE",
    "CullPrimitive": "CULLPRIM",
}  # fmt: skip
_SPECIAL_REGISTERS = {
    "sv_depth": "oDepth", "sv_depthgreaterequal": "oDepthGE", "sv_depthlessequal": "oDepthLE", "sv_coverage": "oMask",
    "sv_stencilref": "    oStencilRef",
}  # fmt: skip
# A system value goes by this name, however the source spelled it.
_SEMANTICS = {kind: f"SV_{kind}".replace("ViewPort", "Viewport") for kind in SEMANTIC_KINDS[1:]}


def stored_signature(part: Part) -> Iterator[str]:
    rows = [row if row.type in SIGNATURE_TYPES else row._replace(type="unknown") for row in parse_signature(part)]
    yield from _heading(_TITLES[part.name])
    yield from (f";{line}" for line in (*STORED_HEADING, *stored_lines(rows, part.name == "ISG1")))
    yield ";" if rows else "; no parameters"


def stored_lines(rows: Sequence[SignatureElement], is_input: bool) -> Iterator[str]:
    """A signature part's rows as both compilers print them, without the mark of a comment."""
    has_streams = any(row.stream for row in rows)
    for row in rows:
        name = f"m{row.stream}:{left(row.semantic, 17)}" if has_streams else left(row.semantic, 20)
        yield f" {name} {row.index:5}{_stored_cells(row, is_input)}"


def declared_signatures(program: DxilModule) -> Iterator[str]:
    if entry := program.entry:
        is_mesh = program.stage == "mesh"
        yield from _declared("Input", entry.inputs)
        yield from _declared("Vertex Output" if is_mesh else "Output", entry.outputs)
        yield from _declared("Primitive Output" if is_mesh else "Patch Constant", entry.patch_constants)


def _heading(title: str) -> tuple[str, ...]:
    return ";", f"; {title} signature:", ";"


def _stored_cells(row: SignatureElement, is_input: bool) -> str:
    used = row.rw_mask if is_input else row.rw_mask ^ 0xFF
    if row.register is None:
        other = "primID" if row.system_value == "PrimitiveID" else "special"
        mask, register, use = "N/A", _SPECIAL_REGISTERS.get(row.semantic.lower(), other), "YES" if used else "NO"
    else:
        mask, register, use = in_columns(mask_letters(row.mask)), f" {row.register}", in_columns(mask_letters(used))
    return f"{mask:>7}{register:>9}{_SYSTEM_VALUES.get(row.system_value, 'NONE'):>9}{row.type:>8}{use:>7}"


def _declared(title: str, elements: Sequence[Element]) -> Iterator[str]:
    if elements:
        yield from _heading(title)
        yield "; Name                 Index             InterpMode DynIdx"
        yield "; -------------------- ----- ---------------------- ------"
    for element in elements:
        name, index = _SEMANTICS.get(element.kind, element.semantic), element.indices[0] if element.indices else 0
        mode = element.interpolation if element.interpolation in INTERPOLATIONS else "invalid"
        yield f"; {left(name, 20)} {index:5} {mode:>22}{mask_letters(element.dynamic_mask):>7}"
