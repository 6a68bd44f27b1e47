"""The SRCI part: sources and arguments. The records are the DxilSourceInfo ones in DxilContainer.h."""

from typing import Any

from construct import Int16ul, Int32ul, Padding, this

from dxilkit import limits, text
from dxilkit.container.part import Part
from dxilkit.container.schema import Record, Section, Table, limit, words
from dxilkit.container.source_files import BuildInfo, SourceFile, build_info, unpack


def _entries(what: str, *header: Any) -> Table:
    """Each has a size, which counts itself and the rest of the header, and then a body."""
    body = Section(f"a {what}", this.size - 4 - sum(field.sizeof() for field in header))
    return Table(f"the list of {what}s", this.count, Record(f"a {what}", "size" / Int32ul, *header, "body" / body))


_CONTENTS_SECTION, _NAMES_SECTION, _ARGUMENTS_SECTION = range(3)
_SOURCE_INFO = Record(
    "the header", Padding(6), "count" / Int16ul, "sections" / _entries("section", Padding(2), "type" / Int16ul)
)
_CONTENTS = Record(
    "the list of sources",
    Padding(6),
    "compression" / Int16ul,
    *words("packed_size", "unpacked_size", "count"),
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


def parse_source_info(part: Part) -> BuildInfo:
    sections = {section.type: section.body for section in part.parse(_SOURCE_INFO).sections}
    names = sections[_NAMES_SECTION].parse(_NAMES).names if _NAMES_SECTION in sections else []
    contents = _contents(sections[_CONTENTS_SECTION]) if _CONTENTS_SECTION in sections else []
    if len(names) != len(contents):
        raise part.error(f"it names {len(names)} sources and holds {len(contents)}")
    options = _options(sections[_ARGUMENTS_SECTION]) if _ARGUMENTS_SECTION in sections else ()
    return build_info(options, tuple(map(SourceFile, map(_text, names), map(_text, contents))))


def _text(entry: Any) -> str:
    return text.decode(entry.body.slice(0, entry.text_size, "a source's name or text").data.removesuffix(b"\0"))


def _contents(section: Part) -> Any:
    raw = section.parse(_CONTENTS)
    return unpack(raw.packed, raw.compression, raw.unpacked_size).parse(_SOURCES, count=raw.count)


def _options(section: Part) -> tuple[str, ...]:
    raw = section.parse(_ARGUMENTS)
    *found, _ = text.decode(raw.pairs.data).split("\0", 2 * raw.count)
    if len(found) < 2 * raw.count:
        raise section.error(f"expected {raw.count} arguments, found {len(found) // 2}")
    return tuple(found)
