"""The SRCI and PDBI parts: the sources and arguments that a shader was compiled from."""

import zlib
from typing import Any, NamedTuple

from construct import Int16ul, Int32ul, Padding, this

from dxilkit import limits, text
from dxilkit.container.container import Container
from dxilkit.container.part import Part
from dxilkit.container.rdat_tables import STRING, STRINGS, Tables, reference, row, rows_of
from dxilkit.container.schema import Record, Section, Table, limit, words

_PACKING = ("compression" / Int16ul, *words("packed_size", "unpacked_size"))
_STORED, _ZLIB = 0, 1


class SourceFile(NamedTuple):
    name: str
    text: str


class BuildInfo(NamedTuple):
    """How a shader was compiled. The first source is the main file."""

    arguments: tuple[str, ...]
    defines: tuple[str, ...]
    entry: str | None
    profile: str | None
    sources: tuple[SourceFile, ...]
    libraries: tuple[str, ...] = ()  # the names of those that were linked


def _entries(what: str, *header: Any) -> Table:
    """A list of SRCI's entries. Each has a size, which counts its header too, then `header` and a body."""
    body = Section(f"a {what}", this.size - 4 - sum(field.sizeof() for field in header))
    return Table(f"the list of {what}s", this.count, Record(f"a {what}", "size" / Int32ul, *header, "body" / body))


# SRCI: the DxilSourceInfo records of DxilContainer.h.
_CONTENTS_SECTION, _NAMES_SECTION, _ARGUMENTS_SECTION = range(3)
_SOURCE_INFO = Record(
    "the header", Padding(6), "count" / Int16ul, "sections" / _entries("section", Padding(2), "type" / Int16ul)
)
_CONTENTS = Record(
    "the list of sources",
    Padding(6),
    *_PACKING,
    "count" / Int32ul,
    "packed" / Section("the list of sources", this.packed_size),
)
_SOURCES = _entries("source", Padding(4), "text_size" / Int32ul)
_NAMES = Record(
    "the list of names",
    *words("flags", "count"),
    Padding(2),
    "names" / _entries("name", Padding(4), "text_size" / Int32ul, Padding(4)),
)
_ARGUMENTS = Record(
    "the list of arguments",
    *words("flags", "size", "count"),
    limit("arguments", this.count, limits.MAX_PART_RECORDS),
    "pairs" / Section("the list of arguments", this.size),
)

# PDBI: the records of RDAT_PdbInfoTypes.inl, in RDAT's storage.
_PDB_INFO = Record("the header", "version" / Int16ul, *_PACKING, "packed" / Section("the data", this.packed_size))
_INFO_TABLE, _SOURCE_TABLE, _LIBRARY_TABLE = range(0x10001, 0x10004)
_LONG_STRING = reference(lambda tables, offset: tables.string(offset, limits.MAX_SOURCE_BYTES))
_INFO = row(
    "the build's record",
    "sources" / rows_of(_SOURCE_TABLE, row("a source", "name" / STRING, "text" / _LONG_STRING, into=SourceFile)),
    "libraries" / rows_of(_LIBRARY_TABLE, row("a library", "name" / STRING)),
    "options" / STRINGS,
)


def read_build_info(container: Container) -> BuildInfo | None:
    """The build's facts from PDBI or SRCI. Without either, the ILDB module's metadata may hold the same facts."""
    if part := container.part("PDBI"):
        return parse_pdb_info(part)
    return parse_source_info(part) if (part := container.part("SRCI")) else None


def parse_pdb_info(part: Part) -> BuildInfo:
    info = Tables(_unpack(part.parse(_PDB_INFO))).record(_INFO_TABLE, 0, _INFO)
    return _build_info(info.options, info.sources)._replace(libraries=tuple(library.name for library in info.libraries))


def parse_source_info(part: Part) -> BuildInfo:
    sections = {section.type: section.body for section in part.parse(_SOURCE_INFO).sections}
    names = sections[_NAMES_SECTION].parse(_NAMES).names if _NAMES_SECTION in sections else []
    listed = sections[_CONTENTS_SECTION].parse(_CONTENTS) if _CONTENTS_SECTION in sections else None
    contents = _unpack(listed).parse(_SOURCES, count=listed.count) if listed else []
    if len(names) != len(contents):
        raise part.error(f"it names {len(names)} sources and holds {len(contents)}")
    options = _options(sections[_ARGUMENTS_SECTION]) if _ARGUMENTS_SECTION in sections else ()
    return _build_info(options, tuple(map(SourceFile, map(_text, names), map(_text, contents))))


def _text(entry: Any) -> str:
    return text.decode(entry.body.slice(0, entry.text_size, "a source's name or text").data.removesuffix(b"\0"))


def _options(section: Part) -> tuple[str, ...]:
    raw = section.parse(_ARGUMENTS)
    *found, _ = text.decode(raw.pairs.data).split("\0", 2 * raw.count)
    if len(found) < 2 * raw.count:
        raise section.error(f"expected {raw.count} arguments, found {len(found) // 2}")
    return tuple(found)


def _build_info(options: tuple[str, ...], sources: tuple[SourceFile, ...]) -> BuildInfo:
    """A build's facts. `options` alternates names, which have no dash, and values. Either can be empty."""
    pairs = list(zip(options[::2], options[1::2], strict=False))
    arguments = tuple(word for name, value in pairs for word in (name and f"-{name}", value) if word)
    last = dict(pairs)
    defines = tuple(value for name, value in pairs if name == "D")
    return BuildInfo(arguments, defines, last.get("E"), last.get("T"), sources)


def _unpack(raw: Any) -> Part:
    """The bytes that a record has packed. Offsets in errors about them count on from the packed data's start."""
    packed: Part = raw.packed
    method, size = raw.compression, raw.unpacked_size
    if method == _STORED:
        return packed
    if method != _ZLIB:
        raise packed.error(f"expected no compression or zlib, found method {method}")
    packed.check_limit(size, limits.MAX_SOURCE_BYTES, "bytes of sources")
    inflater = zlib.decompressobj()
    try:
        data = inflater.decompress(packed.data, size + 1)
    except zlib.error as error:
        raise packed.error(f"the compressed sources are damaged: {error}") from error
    if len(data) != size or not inflater.eof:
        raise packed.error(f"the compressed sources do not unpack to their stated {size} bytes")
    return packed._replace(data=data)
