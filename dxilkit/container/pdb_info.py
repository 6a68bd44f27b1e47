"""The PDBI part: sources, arguments and linked libraries, in RDAT's storage (RDAT_PdbInfoTypes.inl)."""

from construct import Int16ul, Int32ul

from dxilkit import limits
from dxilkit.container.layout import Layout
from dxilkit.container.part import Part
from dxilkit.container.rdat_tables import Tables
from dxilkit.container.source_files import BuildInfo, SourceFile, build_info, unpack

_HEADER = Layout("version" / Int16ul, "compression" / Int16ul, "packed_size" / Int32ul, "unpacked_size" / Int32ul)
_INFO_TABLE, _SOURCE_TABLE, _LIBRARY_TABLE = range(0x10001, 0x10004)
_INFO = Layout("sources" / Int32ul, "libraries" / Int32ul, "options" / Int32ul)
_NAMED = Layout("name" / Int32ul)
_SOURCE = _NAMED.extended("text" / Int32ul)


def parse_pdb_info(part: Part) -> BuildInfo:
    header = part.record(_HEADER, "the header")
    packed = part.slice(_HEADER.size, header.packed_size, "the data")
    tables = Tables(unpack(packed, header.compression, header.unpacked_size))
    info = tables.record(_INFO_TABLE, 0, _INFO)
    sources = (tables.record(_SOURCE_TABLE, index, _SOURCE) for index in tables.indices(info.sources))
    libraries = (tables.record(_LIBRARY_TABLE, index, _NAMED) for index in tables.indices(info.libraries))
    return build_info(
        tables.strings(info.options),
        tuple(SourceFile(tables.string(row.name), tables.string(row.text, limits.MAX_SOURCE_BYTES)) for row in sources),
        tuple(tables.string(row.name) for row in libraries),
    )
