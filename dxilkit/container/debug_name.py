"""The ILDN part: the name of the shader's PDB."""

from construct import Int16ul

from dxilkit import text
from dxilkit.container.layout import Layout
from dxilkit.container.part import Part

_HEADER = Layout("flags" / Int16ul, "length" / Int16ul)  # DxilShaderDebugName in DxilContainer.h


def parse_debug_name(part: Part) -> str:
    header = part.record(_HEADER, "the debug name's header")
    return text.decode(part.slice(_HEADER.size, header.length, "the debug name").data)
