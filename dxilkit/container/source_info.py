"""The SRCI part: sources and arguments. The records are the DxilSourceInfo ones in DxilContainer.h."""

from collections.abc import Iterator
from typing import Any

from construct import Int16ul, Int32ul, Padding

from dxilkit import limits, text
from dxilkit.container.layout import Layout
from dxilkit.container.part import Cursor, Part
from dxilkit.container.source_files import BuildInfo, SourceFile, build_info, unpack

_HEADER = Layout("size" / Int32ul, Padding(2), "section_count" / Int16ul)
_SECTION = Layout("size" / Int32ul, Padding(2), "type" / Int16ul)
_CONTENTS_SECTION, _NAMES_SECTION, _ARGUMENTS_SECTION = range(3)
_CONTENTS = Layout(
    Padding(6), "compression" / Int16ul, "packed_size" / Int32ul, "unpacked_size" / Int32ul, "count" / Int32ul
)
_CONTENT = Layout("size" / Int32ul, Padding(4), "text_size" / Int32ul)
_NAMES = Layout(Padding(4), "count" / Int32ul, Padding(2))
_NAME = _CONTENT.extended(Padding(4))
_ARGUMENTS = Layout(Padding(4), "size" / Int32ul, "count" / Int32ul)


def parse_source_info(part: Part) -> BuildInfo:
    count = part.record(_HEADER, "the header").section_count
    sections = {head.type: body for head, body in _entries(Cursor(part, _HEADER.size), _SECTION, count, "a section")}
    names = _names(sections[_NAMES_SECTION]) if _NAMES_SECTION in sections else []
    contents = _contents(sections[_CONTENTS_SECTION]) if _CONTENTS_SECTION in sections else []
    if len(names) != len(contents):
        raise part.error(f"it names {len(names)} sources and holds {len(contents)}")
    options = _options(sections[_ARGUMENTS_SECTION]) if _ARGUMENTS_SECTION in sections else ()
    return build_info(options, tuple(map(SourceFile, names, contents)))


def _entries(cursor: Cursor, layout: Layout, count: int, what: str) -> Iterator[tuple[Any, Part]]:
    """Headers and bodies, where each header's `size` counts both."""
    cursor.part.check_limit(count, limits.MAX_PART_RECORDS, "entries", cursor.at)
    for _ in range(count):
        head = cursor.record(layout, what)
        if head.size < layout.size:
            raise cursor.part.error(f"{what} needs {layout.size} bytes, has {head.size}", cursor.at - layout.size)
        yield head, cursor.take(head.size - layout.size, what)


def _texts(cursor: Cursor, layout: Layout, count: int, what: str) -> list[str]:
    texts = (body.slice(0, head.text_size, what).data for head, body in _entries(cursor, layout, count, what))
    return [text.decode(data.removesuffix(b"\0")) for data in texts]


def _names(section: Part) -> list[str]:
    cursor = Cursor(section)
    return _texts(cursor, _NAME, cursor.record(_NAMES, "the list of names").count, "a source's name")


def _contents(section: Part) -> list[str]:
    header = section.record(_CONTENTS, "the list of sources")
    packed = section.slice(_CONTENTS.size, header.packed_size, "the list of sources")
    return _texts(Cursor(unpack(packed, header.compression, header.unpacked_size)), _CONTENT, header.count, "a source")


def _options(section: Part) -> tuple[str, ...]:
    header = section.record(_ARGUMENTS, "the list of arguments")
    section.check_limit(header.count, limits.MAX_PART_RECORDS, "arguments")
    data = section.slice(_ARGUMENTS.size, header.size, "the list of arguments").data
    *words, _ = text.decode(data).split("\0", 2 * header.count)
    if len(words) < 2 * header.count:
        raise section.error(f"expected {header.count} arguments, found {len(words) // 2}")
    return tuple(words)
