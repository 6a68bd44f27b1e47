"""Finds containers by their magic, at any offset of uncompressed bytes."""

from collections.abc import Iterator
from struct import Struct

from dxilkit import _core
from dxilkit.bulk.sources import limits
from dxilkit.bulk.sources.items import Damaged, Found, Item, Skipped
from dxilkit.bulk.sources.source import Source
from dxilkit.container.header import HEADER, MAGIC, PART_HEADER, read_part_table
from dxilkit.container.reading import container_size
from dxilkit.errors import FormatError, Origin

_VERSION_SIZE_COUNT = Struct("<20xIII")
_PART_SIZE = Struct("<4xI")
_PART_TABLES = [Struct(f"<32x{count}I") for count in range(24)]
_CODE_PARTS = ("DXIL", "SHEX", "SHDR", "STAT")
_MAGIC_STARTS = (MAGIC[:1], MAGIC[:2], MAGIC[:3])
# These caches have no published layout, and only their folders tell them.
_DRIVER_FOLDERS = frozenset({"d3dscache", "dxcache", "dxccache", "nv_cache"})
_PIECES = "some of its containers are not whole: the file is damaged, or compressed in a way that dxilkit does not know"


def carve(source: Source) -> Iterator[Found | Damaged]:
    """Every container from here on. `DXBC` starts one if the right version follows, or if it starts the source."""
    path, member, base = source.origin
    while _skip_to_magic(source):
        origin = Origin(path, member, base + source.position)
        try:
            data = _container_here(source, origin)
        except FormatError as error:
            yield Damaged(origin, error)
            data = None
        if data is None:
            source.advance(len(MAGIC))
            continue
        source.advance(len(data))
        if origin.offset == base:
            source.at_end()  # if this is all of an archive's member, its checksum is verified now
        yield Found(origin, data)


def carve_unknown(source: Source, reason: str | None = None) -> Iterator[Item]:
    """Carve a file of no known layout, where a broken container may be no damage. `reason` is given if it has none."""
    head, whole, broken = source.peek(4096), 0, 0
    for item in carve(source):
        if type(item) is Found:
            whole += 1
            yield item
        else:
            broken += 1
    if reason and not whole:
        yield Skipped(source.origin, reason)
    elif broken:
        yield Skipped(source.origin, _PIECES)
    elif not whole:
        yield _foreign(head, source.origin)


def carve_entry(data: bytes, origin: Origin) -> list[Found | Damaged]:
    """The containers in one entry of a pack. An entry with a single sound one takes a short cut."""
    at = _core.find_magic(data, 0, len(data))
    if at < 0:
        return []
    size = int.from_bytes(data[at + 24 : at + 28], "little")
    if _is_plainly_whole(data, at, size) and _core.find_magic(data, at + len(MAGIC), len(data)) < 0:
        return [Found(Origin(origin.path, origin.member, origin.offset + at) if at else origin, data[at : at + size])]
    return list(carve(Source(origin, (data,))))


def no_container(origin: Origin) -> Damaged:
    return Damaged(
        origin, origin.error("the pack promises a Direct3D shader here, but its header is missing or damaged")
    )


def _foreign(head: bytes, origin: Origin) -> Skipped:
    from dxilkit.container.foreign import foreign_error

    if not _DRIVER_FOLDERS.isdisjoint(origin.path.lower().replace("\\", "/").split("/")):
        return Skipped(origin, "a cache of Windows or of a GPU driver holds machine code, and seldom any shaders")
    error = foreign_error(head, origin)
    is_named = not isinstance(error, FormatError)
    return Skipped(origin, error.reason if is_named else "not a shader, and no shader was found in it", known=False)


def _skip_to_magic(source: Source) -> bool:
    while True:
        data, at = source.window(len(MAGIC))
        end = len(data)
        hit = _core.find_magic(data, at, end)
        if hit >= 0:
            source.advance(hit - at)
            return True
        if end - at < len(MAGIC):
            return False
        # Keeping a tail costs a copy of the next chunk, so one is kept only if a magic may start in it.
        source.advance(end - at - (len(MAGIC) - 1 if data.endswith(_MAGIC_STARTS) else 0))


def _container_here(source: Source, origin: Origin) -> bytes | None:
    """None if this magic is chance or text."""
    data, at = source.window(HEADER.size)
    version, size, _ = _VERSION_SIZE_COUNT.unpack_from(data, at) if len(data) - at >= HEADER.size else (0, 0, 0)
    if version != 1 and source.position:
        return None
    if version == 1 and size > limits.MAX_HELD_BYTES:
        raise source.past_limit(f"a container of {size:,} bytes", "MAX_HELD_BYTES")
    data, at = source.window(min(size, limits.MAX_HELD_BYTES))
    if not _is_plainly_whole(data, at, size):
        size = container_size(data, origin._replace(offset=origin.offset - at), at)
    inner = _core.find_magic(data, at + len(MAGIC), at + size)
    if inner >= 0 and source.size != size and _is_cut_at(data, at, inner):
        raise origin.error(f"truncated: the container needs {size} bytes, and another starts after {inner - at}")
    return data[at : at + size]


def _is_plainly_whole(data: bytes, at: int, size: int) -> bool:
    """A quick yes for what compilers write: a few parts, in order. Any other case is for `container_size` to judge."""
    if not HEADER.size <= size <= len(data) - at:
        return False
    version, stated_size, count = _VERSION_SIZE_COUNT.unpack_from(data, at)
    end, last = HEADER.size + 4 * count, size - PART_HEADER.size
    if version != 1 or stated_size != size or count >= len(_PART_TABLES) or end > size:
        return False
    for offset in _PART_TABLES[count].unpack_from(data, at):
        if not end <= offset <= last:
            return False
        end = offset + 8 + _PART_SIZE.unpack_from(data, at + offset)[0]
    return bool(end <= size)


def _is_cut_at(data: bytes, at: int, inner: int) -> bool:
    """Whether a container starts inside the code of the one at `at`. Other parts, such as PRIV, may hold one."""
    if len(data) - inner < HEADER.size or _VERSION_SIZE_COUNT.unpack_from(data, inner)[0] != 1:
        return False
    size, parts = read_part_table(memoryview(data)[at:], Origin())
    overhangs = inner + _VERSION_SIZE_COUNT.unpack_from(data, inner)[1] > at + size
    return overhangs or any(name in _CODE_PARTS and 0 <= inner - at - start < length for name, start, length in parts)
