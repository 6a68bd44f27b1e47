"""A Unity serialized file, such as `sharedassets0.assets`: a table of objects, of which only a few kinds are read.

A shader's fields change with every release, and players have no type trees to describe them. So its tables and its
name are found by their shape, which has stayed the same.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from struct import Struct

import numpy as np

from dxilkit import text
from dxilkit.container.container import MAGIC
from dxilkit.errors import FormatError
from dxilkit.sources.byte_stream import DETOUR, KEEP_WORK, ByteStream, Contents
from dxilkit.sources.carver import carve_entry
from dxilkit.sources.codecs import LZ4_BLOCK, block
from dxilkit.sources.items import Damaged, Item, Skipped, out_of_reach

_HEADER = Struct(">8xIIB3x")  # format, where the data starts, whether the rest is big-endian
_LARGE_HEADER = Struct(">12xQ8x")  # where the data starts
_TYPE = Struct("<ixh16x")  # its class, and its script if that is not negative
_TREE = Struct("<II")  # nodes, and the size of their strings
# The first format that has each of these.
_BLOBS, _LONG_NODES, _DEPENDENCIES, _LARGE_FILES, _SIZED_TREES = 17, 19, 21, 22, 23
_SHADER, _TEXT_ASSET, _COMPUTE_SHADER, _RAY_TRACING_SHADER = 48, 49, 72, 825902497
_SCRIPTS = (114, -1)
_CLASSES = (_SHADER, _TEXT_ASSET, _COMPUTE_SHADER, _RAY_TRACING_SHADER)
_EDITOR = 0xFFFFFFFE  # the platform of a project's own files, whose shaders are not compiled
_OTHER_PLATFORMS = frozenset({1, 5, 9, 14, 15, 18})  # Direct3D 9, OpenGL ES 2 and 3, Metal, OpenGL, Vulkan
_MOST_PLATFORMS, _MOST_SEGMENTS = 32, 4096
_STRING = re.compile(rb"\0\0([ -\xff]+)")  # the high half of a length, then text
_NAME_WITHIN = 2048  # bytes before a shader's tables

OTHER_API = "this Unity shader was built for OpenGL, Vulkan, Metal, Direct3D 9 or a console"


def read(source: ByteStream) -> Contents:
    version, data_start, is_big_endian = source.fields(_HEADER, "the header")
    if is_big_endian:
        yield Skipped(source.origin, "this Unity file was built for a console")
        return
    if version < _BLOBS:
        yield out_of_reach(source.origin, "this file is from before Unity 5.5, whose layout dxilkit does not know")
        return
    if version >= _LARGE_FILES:
        (data_start,) = source.fields(_LARGE_HEADER, "the header")
    source.string("Unity's version")
    platform = source.u32("the platform")
    has_shaders = has_programs = False
    for start, size, kind in _objects(source, version, _classes(source, version)):
        source.charge(DETOUR)
        has_shaders |= kind != _TEXT_ASSET
        try:
            source.skip_to(data_start + start, "an object")
            for item in _object(source, size, kind):
                has_programs |= kind != _TEXT_ASSET
                yield item
        except FormatError as error:
            has_programs = True
            yield Damaged(source.place(None, data_start + start), error)
    if has_shaders and not has_programs and platform != _EDITOR:
        yield Skipped(source.origin, OTHER_API)


def _classes(source: ByteStream, version: int) -> list[int]:
    """The class of each type."""
    classes, has_trees = list[int](), source.take(1, "the header")[0]
    for _ in range(source.u32("the count of types")):
        source.charge(DETOUR // 8)
        kind, script = source.fields(_TYPE, "a type")
        classes.append(kind)
        source.take(16 if kind in _SCRIPTS or script >= 0 else 0, "a script's hash")
        if not has_trees:
            continue
        if version >= _SIZED_TREES:
            source.take(16, "a type tree's hash")
        if version < _SIZED_TREES or source.u32("a type tree's size"):
            source.take(8 if version >= _SIZED_TREES else 0, "a type tree's header")
            nodes, strings = source.fields(_TREE, "a type tree")
            source.take(nodes * (32 if version >= _LONG_NODES else 24) + strings, "a type tree")
        if version >= _DEPENDENCIES:
            source.take(4 * source.u32("a type's dependencies"), "a type's dependencies")
    return classes


def _objects(source: ByteStream, version: int, classes: list[int]) -> Iterator[tuple[int, int, int]]:
    """The start, size and class of each object that can hold shaders, in the order of the file."""
    start_type = "<u8" if version >= _LARGE_FILES else "<u4"
    row = np.dtype([("id", "<i8"), ("start", start_type), ("size", "<u4"), ("type", "<u4")])
    count = source.u32("the count of objects")
    source.take(-source.position % 4 if count else 0, "padding")
    rows = np.frombuffer(source.take(count * row.itemsize, "the table of objects"), row)
    if count and rows["type"].max() >= len(classes):
        raise source.origin.error(f"an object has type {rows['type'].max():,}, and there are {len(classes):,} types")
    rows = rows[np.array([kind in _CLASSES for kind in classes], bool)[rows["type"]]]
    for at in np.argsort(rows["start"], kind="stable"):
        _, start, size, index = rows[at].tolist()
        yield start, size, classes[index]


def _object(source: ByteStream, size: int, kind: int) -> Contents:
    if kind == _SHADER:
        yield from _shader(source, source.take(size, "a shader"))
        return
    end = source.position + size
    name = text.decode(source.take(min(source.u32("a name's size"), size), "a name"))
    source.take(-source.position % 4, "padding")
    if kind == _TEXT_ASSET:  # any file that the game reads by itself, such as a compiled shader or another bundle
        yield source.member(name, source.span(min(source.u32("a text's size"), size), "a text asset"))
    else:
        origin = source.place(name, source.position)
        yield from carve_entry(source.take(max(end - source.position, 0), "a shader"), origin)


def _shader(source: ByteStream, data: bytes) -> Iterator[Item]:
    """The containers of a Shader object. Each platform's programs are in a few LZ4 segments of one blob."""
    tables = next(filter(None, (_tables(source, data, start) for start in _possible_tables(data))), None)
    if tables is None:
        if MAGIC in data:  # a shader that no platform supports has no tables, and no code
            raise source.origin.error("a shader's tables are damaged, or of an unknown layout", at=source.position)
        return
    start, segments, blob = tables
    name, offset = _name(source, data[max(start - _NAME_WITHIN, 0) : start]), 0
    for platform, at, stored, plain in segments:
        if platform not in _OTHER_PLATFORMS and plain:
            origin = source.place(name, offset)
            source.charge(DETOUR)
            try:
                yield from carve_entry(block(source, origin, blob[at : at + stored], LZ4_BLOCK, plain), origin)
            except FormatError as error:
                yield Damaged(origin, error)
            offset += plain


def _possible_tables(data: bytes) -> list[int]:
    """Where a shader's tables may start, last first: at a short list between a flag and its own length again."""
    words = np.frombuffer(data, "<u4", len(data) // 4)
    at = np.flatnonzero((words[1:-6] - 1 < _MOST_PLATFORMS) & (words[:-7] <= 1)) + 1
    at = at[words.take(at + 1 + words[at], mode="clip") == words[at]]
    places: list[int] = (4 * at[::-1]).tolist()
    return places


def _tables(source: ByteStream, data: bytes, start: int) -> tuple[int, list[tuple[int, ...]], bytes] | None:
    """`start`, each segment's platform, offset, stored and plain size, and the blob. None if no tables are there."""
    for is_nested in (True, False):  # before 2019.3, a platform had one segment
        words = iter(memoryview(data)[start : len(data) // 4 * 4].cast("I"))
        platforms = _vector(words)
        lists = [_segment_values(words, len(platforms), is_nested) for _ in range(3)]
        source.charge(DETOUR + KEEP_WORK * sum(len(vector) for values in lists for vector in values))
        if not all(lists) or len({tuple(map(len, values)) for values in lists}) > 1:
            continue
        segments = [
            (platform, *segment)
            for platform, *values in zip(platforms, *lists, strict=True)
            for segment in zip(*values, strict=True)
        ]
        blob_start = start + 4 * (5 + len(platforms) * (4 if is_nested else 1) + 3 * len(segments))
        size = next(words, 0)
        if 0 < size <= len(data) - blob_start and size == max(
            (at + stored for _, at, stored, _ in segments), default=0
        ):
            return start, segments, data[blob_start : blob_start + size]
    return None


def _segment_values(words: Iterator[int], platforms: int, is_nested: bool) -> list[list[int]]:
    if next(words, 0) != platforms:
        return []
    return [_vector(words) if is_nested else [next(words, 0)] for _ in range(platforms)]


def _vector(words: Iterator[int]) -> list[int]:
    return list(islice(words, min(next(words, 0), _MOST_SEGMENTS)))


def _name(source: ByteStream, before: bytes) -> str | None:
    """A shader's name: the string in `before` that the expected fields connect to its end, where the tables start."""
    words = memoryview(before).cast("I")
    strings = [match for match in _STRING.finditer(before) if match.start() % 4 == 2]
    source.charge(len(strings) * DETOUR // 4)
    for lists in (2, 1):  # of dependencies, and from 2021 on, of editors
        for match in reversed(strings):
            at = match.start() // 4
            if 0 < words[at] <= len(match[1]) and _after_fields(words, at, lists) == len(words) - 1:
                return text.decode(match[1][: words[at]])
    return None


def _after_fields(words: Sequence[int], at: int, lists: int) -> int:
    """The word after a shader's name, its editor's, its fallback's and `lists` lists of pairs of strings, or -1."""
    strings = 3
    while at < len(words) and (strings or lists):
        if strings:
            at, strings = at + 1 + (words[at] + 3) // 4, strings - 1
        else:
            at, strings, lists = at + 1, 2 * words[at], lists - 1
    return -1 if strings or lists else at
