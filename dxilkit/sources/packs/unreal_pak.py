"""An Unreal `.pak`, of versions 1 to 15. A footer leads to the index, and each file follows a header of its own."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from struct import Struct
from typing import BinaryIO, NamedTuple

from dxilkit import limits, text
from dxilkit.errors import FormatError, Origin
from dxilkit.sources.byte_stream import CHUNK, DETOUR, KEEP_WORK, ByteStream, Contents, file_part, file_span
from dxilkit.sources.carver import carve_unknown
from dxilkit.sources.codecs import block
from dxilkit.sources.formats import is_unreal_asset
from dxilkit.sources.items import Damaged, out_of_reach
from dxilkit.sources.media import is_raw_media
from dxilkit.sources.packs.unreal_code import CODEC_NAME_SIZE, ENCRYPTED, OODLE, open_codecs, string

_MAGIC, _FOOTER_WITHIN = b"\xe1\x12\x6f\x5a", 256
_FOOTER = Struct("<4xIQQ20x")  # from the magic on: version, the index's offset and size
_SIZES = Struct("<QQQ")  # an entry's offset, stored size and plain size
_SPAN = Struct("<QQ")
_FLAGS = Struct("<BI")  # and the plain size of a block
_SECOND_INDEX = Struct("<QQ20x")  # offset, size
_FLAT_INDEX = Struct("<4x6I4x")  # folders, files, folders to an anchor, the sizes of two lists of names, hashes
# The first version that has each of these.
_NO_TIMES, _BLOCKS, _LOCKED_INDEX, _CODEC_NAMES, _FROZEN_INDEX, _ENCODED_INDEX = 2, 3, 4, 8, 9, 10
_IS_ENCRYPTED, _IS_DELETED = 0x1, 0x2
_NOWHERE = 1 << 31
_ARCHIVE = ".ushaderbytecode"
_MEDIA_CLASS = re.compile(rb"\0(?:Texture2D|TextureCube|SoundWave|AnimSequence)\0")
_SHADER_CLASS = re.compile(rb"Material|Niagara")


class _Entry(NamedTuple):
    offset: int
    stored: int
    plain: int
    codec: int
    spans: bytes  # the start and end of each block
    flags: int
    block_size: int


def read(source: ByteStream) -> Contents:
    has_name = (source.origin.member or source.origin.path).lower().endswith(".pak")
    has_entry = source.peek(8) == bytes(8) and any(source.peek(24))
    with source.random_access() as file:
        size = source.size or 0
        footer = b"".join(file_span(file, source.origin, max(size - _FOOTER_WITHIN, 0), min(size, _FOOTER_WITHIN)))
        at = footer.rfind(_MAGIC, 1, len(footer) - _FOOTER.size + len(_MAGIC))
        if at >= 0:
            yield from _Pak(source, file, footer[at:], footer[at - 1] == 1).members()
            return
        if has_name and has_entry:
            yield out_of_reach(source.origin, "this Unreal .pak has no footer: it is cut short, or the game altered it")
        yield from carve_unknown(ByteStream(source.origin, file_span(file, source.origin, 0, size), source))


class _Pak:
    def __init__(self, source: ByteStream, file: BinaryIO, footer: bytes, is_locked: bool) -> None:
        self._source, self._file = source, file
        self._version, *self._index_span = _FOOTER.unpack_from(footer)
        self._is_locked = is_locked and self._version >= _LOCKED_INDEX
        names = footer[_FOOTER.size :]
        self._is_frozen = self._version == _FROZEN_INDEX and names.startswith(b"\1")
        self._codec_size = 1 if len(names) == 4 * CODEC_NAME_SIZE else 4  # 4.22 alone differs
        self._codecs = open_codecs(names[self._version == _FROZEN_INDEX :][: 5 * CODEC_NAME_SIZE])
        if self._version < _CODEC_NAMES:
            self._codecs = {0: None, 1: "zlib", 2: "gzip"}

    def members(self) -> Contents:
        source, offsets = self._source, dict[str, int]()
        if self._is_locked or self._is_frozen:
            yield out_of_reach(source.origin, ENCRYPTED if self._is_locked else "this Unreal .pak has a frozen index")
            return
        try:
            for name, offset in self._index():
                source.charge(DETOUR + len(name) * KEEP_WORK)
                offsets[name] = offset
        except FormatError as error:
            yield Damaged(source.origin, error)
        # A game that has shader archives keeps no code in its assets, so it is no loss if those cannot be read.
        has_archive = any(name.endswith(_ARCHIVE) for name in offsets)
        for name in sorted(offsets):
            if is_raw_media(name) or (name.endswith((".uasset", ".umap")) and _with_suffix(name, ".uexp") in offsets):
                continue
            try:
                entry, chunks = self._open(name, offsets[name])
            except FormatError as error:
                yield Damaged(source.place(name), error)
                continue
            reason = ENCRYPTED if entry.flags & _IS_ENCRYPTED else OODLE
            if chunks is None and name.endswith(_ARCHIVE):
                yield out_of_reach(source.place(name), reason)
            elif chunks is None and is_unreal_asset(name) and not has_archive:
                yield out_of_reach(source.origin, reason)
            elif chunks is not None and not (entry.plain > CHUNK and self._is_media(name, offsets)):
                yield source.member(name, chunks)

    def _is_media(self, name: str, offsets: dict[str, int]) -> bool:
        """Whether this is the body of an asset whose header names only classes such as textures and sounds."""
        header = _with_suffix(name, ".uasset")
        if name.endswith(".uexp") and header in offsets:
            with suppress(FormatError):
                chunks = self._open(header, offsets[header])[1]
                names = ByteStream(self._source.origin, chunks or (), self._source).whole()
                return bool(_MEDIA_CLASS.search(names)) and not _SHADER_CLASS.search(names)
        return False

    def _part(self, start: int, size: int) -> ByteStream:
        return file_part(self._file, self._source.origin, start, size)

    def _index(self) -> Iterator[tuple[str, int]]:
        """The path and offset of each file."""
        index = self._part(*self._index_span)
        mount, count = re.sub(r"^(\.\./|/)*", "", string(index)), index.u32("the count of files")
        if self._version < _ENCODED_INDEX:
            for _ in range(count):
                name, entry = string(index), self._entry(index)
                if not entry.flags & _IS_DELETED:
                    yield mount + name, entry.offset
            return
        index.take(8, "the seed of hashes")
        index.take(_SECOND_INDEX.size if index.u32("a flag") else 0, "the place of hashes")
        if not index.u32("a flag"):
            raise self._source.origin.error("its index has no paths")
        folders = self._part(*index.fields(_SECOND_INDEX, "the place of paths"))
        encoded = index.take(index.u32("the size of entries"), "the entries")
        others = [self._entry(index) for _ in range(index.u32("the count of entries"))]
        for name, place in (_flat_paths if folders.peek(4) == b"QDFP" else _paths)(folders):
            if place < len(encoded):
                yield mount + name.removeprefix("/"), _encoded_offset(encoded, place)
            elif (other := (1 << 32) - 1 - place) < len(others):  # a negative place
                if not others[other].flags & _IS_DELETED:
                    yield mount + name.removeprefix("/"), others[other].offset
            elif place != _NOWHERE:
                yield mount + name.removeprefix("/"), -1  # which fails when it is opened

    def _entry(self, stream: ByteStream) -> _Entry:
        offset, stored, plain = stream.fields(_SIZES, "an entry")
        codec = int.from_bytes(stream.take(self._codec_size, "an entry"), "little")
        stream.take(20 if self._version >= _NO_TIMES else 28, "an entry's hash")
        if self._version < _BLOCKS:
            return _Entry(offset, stored, plain, codec, _SPAN.pack(0, stored), 0, plain)
        spans = stream.take(_SPAN.size * stream.u32("the count of blocks"), "the list of blocks") if codec else b""
        codec &= 0xF if self._version < _CODEC_NAMES else 0xFF  # the rest were hints for the packer
        return _Entry(offset, stored, plain, codec, spans, *stream.fields(_FLAGS, "an entry"))

    def _open(self, name: str, offset: int) -> tuple[_Entry, Iterator[bytes] | None]:
        """A file's header, and its bytes unless they are out of reach."""
        origin = self._source.place(name)
        header = file_part(self._file, origin, offset, max((self._source.size or 0) - offset, 1))
        entry, start = self._entry(header), offset + header.position
        self._source.charge(len(entry.spans) * KEEP_WORK)
        if entry.offset not in (0, offset) or (not entry.codec and entry.stored != entry.plain):
            raise origin.error("damaged .pak entry: its header is not where the index says", at=offset)
        if entry.flags & _IS_ENCRYPTED or entry.codec not in self._codecs:
            return entry, None
        if entry.codec:
            return entry, self._blocks(origin, entry, start)
        return entry, file_span(self._file, origin, start, entry.plain)

    def _blocks(self, origin: Origin, entry: _Entry, at: int) -> Iterator[bytes]:
        left = entry.plain
        for start, end in _SPAN.iter_unpack(entry.spans):
            self._source.charge(DETOUR)
            data, plain = file_part(self._file, origin, at, end - start), min(entry.block_size or left, left)
            stored = data.take(max(end - start, 0), "a block")
            yield block(self._source, data.origin, stored, self._codecs[entry.codec], plain)
            at, left = at + len(stored), left - plain
        if left:
            raise origin.error(f"its blocks end {left:,} bytes short of its stated size")


def _with_suffix(name: str, suffix: str) -> str:
    return name.rpartition(".")[0] + suffix


def _encoded_offset(encoded: bytes, at: int) -> int:
    """An encoded entry's offset. It follows flags, which give its width, and a block size that is too big for them."""
    flags = int.from_bytes(encoded[at : at + 4], "little")
    at += 8 if flags & 0x3F == 0x3F else 4
    return int.from_bytes(encoded[at : at + (4 if flags >> 31 else 8)], "little")


def _paths(index: ByteStream) -> Iterator[tuple[str, int]]:
    for _ in range(index.u32("the count of folders")):
        folder = string(index)
        for _ in range(index.u32("the count of files")):
            yield folder + string(index), index.u32("an entry's place")


def _flat_paths(index: ByteStream) -> Iterator[tuple[str, int]]:
    """Paths and places from version 13 on: arrays, where a folder's name starts with a part of the one before."""
    folders, files, interval, folder_bytes, name_bytes, hashes = index.fields(_FLAT_INDEX, "the index")
    index.take(12 * hashes + 4 * (-(-folders // max(interval, 1)) + 1), "the hashes")
    firsts, name_starts, places = (
        memoryview(index.take(4 * count, "the index")).cast("I") for count in (folders + 1, files + 1, files)
    )
    folder_names = ByteStream(index.origin, (index.take(folder_bytes, "the folders' names"),))
    names, folder = index.take(name_bytes, "the files' names"), b""
    for first, end in pairwise(firsts):
        shared, added = folder_names.u32("a folder"), folder_names.u32("a folder")
        folder = (folder[:shared] + folder_names.take(added, "a folder"))[: limits.MAX_MEMBER_NAME_BYTES]
        for at in range(first, min(end, files)):
            yield text.decode(folder + names[name_starts[at] : name_starts[at + 1]]), places[at]
