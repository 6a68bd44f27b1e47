"""The PDBI part: sources, arguments and linked libraries, in RDAT's storage (RDAT_PdbInfoTypes.inl)."""

from construct import Int16ul, this

from dxilkit import limits
from dxilkit.container.part import Part
from dxilkit.container.rdat_tables import STRING, STRINGS, Tables, reference, row, rows_of
from dxilkit.container.schema import Record, Section, words
from dxilkit.container.source_files import BuildInfo, SourceFile, build_info, unpack

_PDB_INFO = Record(
    "the header",
    "version" / Int16ul,
    "compression" / Int16ul,
    *words("packed_size", "unpacked_size"),
    "packed" / Section("the data", this.packed_size),
)
_INFO_TABLE, _SOURCE_TABLE, _LIBRARY_TABLE = range(0x10001, 0x10004)
_LONG_STRING = reference(lambda tables, offset: tables.string(offset, limits.MAX_SOURCE_BYTES))
_INFO = row(
    "the build's record",
    "sources" / rows_of(_SOURCE_TABLE, row("a source", "name" / STRING, "text" / _LONG_STRING, into=SourceFile)),
    "libraries" / rows_of(_LIBRARY_TABLE, row("a library", "name" / STRING)),
    "options" / STRINGS,
)


def parse_pdb_info(part: Part) -> BuildInfo:
    raw = part.parse(_PDB_INFO)
    info = Tables(unpack(raw.packed, raw.compression, raw.unpacked_size)).record(_INFO_TABLE, 0, _INFO)
    return build_info(info.options, info.sources, tuple(library.name for library in info.libraries))
