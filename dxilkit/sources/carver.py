"""Finds containers by their magic, at any offset of uncompressed bytes."""

from collections.abc import Iterator
from struct import Struct

from dxilkit import _core, limits
from dxilkit.container.container import HEADER, MAGIC, read_part_table
from dxilkit.container.foreign import LFS_POINTER, describe_foreign, refusal
from dxilkit.errors import FormatError, Origin, UnsupportedError
from dxilkit.native import decoder_setup
from dxilkit.sources.byte_stream import DETOUR, ByteStream
from dxilkit.sources.files import promises_shaders, suggests_shaders
from dxilkit.sources.items import Damaged, Found, Item, Skipped, out_of_reach

_VERSION_SIZE_COUNT = Struct("<20xIII")
_CODE_PARTS = ("DXIL", "SHEX", "SHDR", "STAT")
_HOLDING_PARTS = ("FX10", "LIBF")  # of FXC's effects and libraries, whose shaders are containers inside them
_FIRST_PARTS = (b"SFI0", b"RDEF", b"ISGN", b"ISG1", b"Aon9", b"VERS", b"DXIL", b"SHEX", b"SHDR")
_MAGIC_STARTS = (MAGIC[:1], MAGIC[:2], MAGIC[:3])
# These caches have no published layout, and only their folders tell them.
_DRIVER_FOLDERS = frozenset({"d3dscache", "dxcache", "dxccache", "nv_cache"})
# Text that may quote a shading language without being in one.
_OTHER_TEXT = (".c", ".cc", ".cpp", ".cs", ".h", ".hpp", ".html", ".js", ".json", ".md", ".py", ".rs", ".rst", ".xml")
NO_SHADER = "not a shader, and no shader was found in it"
PIECES = "some of its containers are not whole: the file is damaged, or compressed in a way that dxilkit does not know"


def carve(source: ByteStream) -> Iterator[Found | Damaged]:
    """Every container from here on. `DXBC` starts one if the right version follows, or if it starts the source."""
    path, member, base = source.origin
    while _skip_to_magic(source):
        data, start = source.window(len(MAGIC))
        run = _core.find_containers(decoder_setup(), data, start) if source.position else None
        if not run:
            yield from _examine(source, Origin(path, member, base + source.position))
            continue
        shift = base + source.position - start
        for at, end in run:
            yield Found(Origin(path, member, shift + at), data[at:end])
        source.advance(end - start)


def carve_unknown(source: ByteStream, reason: str | None = None) -> Iterator[Item]:
    """Carve a file of no known layout, where a broken container may be no damage. `reason` is given if it has none."""
    head, whole, broken = source.peek(4096), 0, 0
    for item in carve(source):
        if type(item) is Found:
            whole += 1
            yield item
        else:
            broken += 1
    if reason and not whole and not broken:
        yield Skipped(source.origin, reason)
    elif broken and promises_shaders(source.origin.member or source.origin.path):
        yield Damaged(source.origin, UnsupportedError(PIECES, str(source.origin)))
    elif broken:
        yield out_of_reach(source.origin, PIECES)
    elif not whole:
        yield shaderless(head, source.origin)


def carve_entry(data: bytes, origin: Origin) -> list[Found | Damaged]:
    """The containers in one entry of a pack. An entry with a single sound one takes a short cut."""
    run = _core.find_containers(decoder_setup(), data, 0)
    if len(run) == 1:
        [(at, end)] = run
        if end == len(data) or _core.find_magic(data, end, len(data)) < 0:
            return [Found(Origin(origin.path, origin.member, origin.offset + at) if at else origin, data[at:end])]
    return list(carve(ByteStream(origin, (data,))))


def no_container(origin: Origin) -> Damaged:
    return Damaged(origin, origin.error("expected a Direct3D shader here, but its header is missing or damaged"))


def shaderless(head: bytes, origin: Origin) -> Skipped | Damaged:
    """Why a file has no shader. That is damage if its name or its remains show that it should have one."""
    if in_driver_cache(origin.path):
        return Skipped(origin, "a cache of Windows or of a GPU driver holds machine code, and seldom any shaders")
    name = origin.member or origin.path
    kind = describe_foreign(head, languages=not name.endswith(_OTHER_TEXT))
    reason = refusal(kind) if kind else NO_SHADER
    if is_headless(head):
        reason, is_lost = f"the start of this container is damaged: expected {MAGIC!r}, found {head[:4]!r}", True
    elif not head or head.startswith(LFS_POINTER):
        is_lost = bool(suggests_shaders(name))
    else:
        is_other_binary = kind and b"\0" in head  # a .cso can be for Direct3D 9
        is_lost = not is_other_binary and bool(promises_shaders(name))
    return Damaged(origin, UnsupportedError(reason, str(origin))) if is_lost else Skipped(origin, reason, known=False)


def in_driver_cache(path: str) -> bool:
    path = path.lower()
    return "cache" in path and not _DRIVER_FOLDERS.isdisjoint(path.replace("\\", "/").split("/"))


def is_headless(head: bytes) -> bool:
    """Whether these bytes are a container whose header is damaged: its first part is where the table says."""
    first_part = int.from_bytes(head[HEADER.size : HEADER.size + 4], "little")
    return first_part > HEADER.size and head.startswith(_FIRST_PARTS, first_part)


def _skip_to_magic(source: ByteStream) -> bool:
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


def _examine(source: ByteStream, origin: Origin) -> Iterator[Found | Damaged]:
    """The container at the magic that is next, or its damage. The stream moves past it, or past the magic alone."""
    is_first = not source.position
    try:
        data = _container_here(source, origin)
    except FormatError as error:
        yield Damaged(origin, error)
        data = None
    source.advance(len(data or MAGIC))
    if data is None:
        source.charge(DETOUR)
        return
    if is_first:
        source.at_end()  # if this is all of an archive's member, its checksum is verified now
    yield Found(origin, data)
    if data.find(MAGIC, len(MAGIC)) >= 0:
        yield from _held(source, origin, data)


def _held(source: ByteStream, origin: Origin, data: bytes) -> Iterator[Found | Damaged]:
    """The containers inside an FXC effect or library."""
    for name, start, size in read_part_table(data, origin)[1]:
        if name in _HOLDING_PARTS:
            if source.depth >= limits.MAX_NESTING:
                raise source.past_limit("the nesting of containers", "MAX_NESTING")
            place = origin._replace(offset=origin.offset + start)
            yield from carve(ByteStream(place, (data[start : start + size],), source))


def _container_here(source: ByteStream, origin: Origin) -> bytes | None:
    """The bytes of the container that starts here, or None if this `DXBC` is mere chance or text."""
    data, at = source.window(HEADER.size)
    version, size, count = _VERSION_SIZE_COUNT.unpack_from(data, at) if len(data) - at >= HEADER.size else (0, 0, 0)
    if source.position and (version != 1 or count > limits.MAX_PARTS):
        return None
    if version == 1 and size > limits.MAX_HELD_BYTES:
        raise source.past_limit(f"a container of {size:,} bytes", "MAX_HELD_BYTES")
    data, at = source.window(min(size, limits.MAX_HELD_BYTES))
    if _core.find_containers(decoder_setup(), memoryview(data)[at : at + size], 0) == [(0, size)]:
        return data[at : at + size]
    size = read_part_table(data, origin, at)[0]  # it is damaged, or has a magic inside
    inner = _core.find_magic(data, at + len(MAGIC), at + size)
    if inner >= 0 and source.size != size and _is_cut_at(data, at, inner):
        raise origin.error(f"truncated: the container needs {size} bytes, and another starts after {inner - at}")
    return data[at : at + size]


def _is_cut_at(data: bytes, at: int, inner: int) -> bool:
    """Whether a container starts inside the one at `at`, other than in a part that may hold one, such as PRIV."""
    if len(data) - inner < HEADER.size or _VERSION_SIZE_COUNT.unpack_from(data, inner)[0] != 1:
        return False
    first, last = inner - at, inner - at + _VERSION_SIZE_COUNT.unpack_from(data, inner)[1]
    _, parts = read_part_table(data, Origin(), at)
    return not any(name not in _CODE_PARTS and start <= first and last <= start + size for name, start, size in parts)
