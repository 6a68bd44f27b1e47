"""Reads a shader's PDB, and pairs the two by the HASH and ILDN parts that they share, so that they count once."""

from collections.abc import Iterable, Iterator
from hashlib import blake2b
from typing import NamedTuple

from dxilkit.container.container import MAGIC, read_part_table
from dxilkit.container.pdb import read_pdb_container
from dxilkit.errors import UnsupportedError
from dxilkit.native import analyse
from dxilkit.sources.byte_stream import ByteStream, Contents
from dxilkit.sources.files import File, promises_shaders
from dxilkit.sources.items import Found, Item, Skipped
from dxilkit.sources.spool import Spool

_CODE_PARTS = frozenset({"DXIL", "SHEX", "SHDR"})
_DEBUG_PARTS = frozenset({"ILDB", "SRCI", "PDBI"})


class Keys(NamedTuple):
    """The numbers by which a shader and its PDB are paired. 0 is no key."""

    shader: int = 0  # of a shader: from its hash, or if it has none, from its PDB's name
    pdb_hash: int = 0  # of a PDB, which pairs by either
    pdb_name: int = 0


def read(source: ByteStream) -> Contents:
    try:
        with source.random_access() as file:
            data = read_pdb_container(file, source.origin)
    except UnsupportedError as error:
        yield Skipped(source.origin, error.reason, known=False)
    else:
        yield Found(source.origin, data[: read_part_table(data, source.origin)[0]])


def keys_of(item: Item) -> Keys:
    if not isinstance(item, Found) or not item.data.startswith(MAGIC):
        return Keys()
    [(start, by_hash)] = analyse([item.data]).tables["shaders"][["code_start", "hash_key"]].tolist()
    if by_hash and item.data[start - 8 : start - 4] == b"DXIL":  # the usual case, and quick
        return Keys(by_hash)
    spans = {name: slice(at, at + size) for name, at, size in read_part_table(item.data, item.origin)[1]}
    by_name = int.from_bytes(blake2b(item.data[spans["ILDN"]], digest_size=7).digest()) if "ILDN" in spans else 0
    if not _CODE_PARTS.isdisjoint(spans):
        return Keys(by_hash or by_name)
    # A PDB's container that was saved under a shader's name is meant as one more shader.
    if _DEBUG_PARTS.isdisjoint(spans) or promises_shaders(item.origin.member or item.origin.path):
        return Keys()
    return Keys(0, by_hash, by_name)


def each_shader_once(found: Iterable[tuple[File, Item]]) -> Iterator[tuple[File, Item]]:
    """Leave out the PDBs whose shaders are found too. The other PDBs come last, since only then are they known."""
    shaders: set[int] = set()
    with Spool[tuple[list[int], tuple[File, Item]]]() as waiting:
        for pair in found:
            key, *either = keys_of(pair[1])
            if key:
                shaders.add(key)
            if not any(either):
                yield pair
            elif shaders.isdisjoint(either):
                waiting.add((either, pair))
        yield from (pair for either, pair in waiting if shaders.isdisjoint(either))
