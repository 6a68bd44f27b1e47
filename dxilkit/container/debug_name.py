"""The ILDN part: the name of the shader's PDB."""

from construct import Int16ul, this

from dxilkit import text
from dxilkit.container.part import Part
from dxilkit.container.schema import Record, Section

_DEBUG_NAME = Record(  # DxilShaderDebugName in DxilContainer.h
    "the debug name's header", "flags" / Int16ul, "length" / Int16ul, "name" / Section("the debug name", this.length)
)


def parse_debug_name(part: Part) -> str:
    return text.decode(part.parse(_DEBUG_NAME).name.data)
