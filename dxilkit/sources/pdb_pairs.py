"""Pairs each PDB with its shader, so that the two count once. A PDB repeats its shader's HASH and ILDN parts."""

from collections.abc import Iterable, Iterator
from hashlib import blake2b
from typing import NamedTuple

from dxilkit.container.container import MAGIC, read_part_table
from dxilkit.sources.files import File, promises_shaders
from dxilkit.sources.items import Found, Item
from dxilkit.sources.spool import Spool

_CODE_PARTS = frozenset({"DXIL", "SHEX", "SHDR"})
_DEBUG_PARTS = frozenset({"ILDB", "SRCI", "PDBI"})
_HASH_KEY = slice(4, 11)  # after the part's flags


class Keys(NamedTuple):
    """What a container is paired by: numbers of 7 bytes, which a scan's columns can hold. 0 is no key."""

    shader: int = 0  # of a shader: from its hash, or if it has none, from its PDB's name
    pdb_hash: int = 0  # of a PDB, which pairs by either
    pdb_name: int = 0


def keys_of(item: Item) -> Keys:
    if not isinstance(item, Found) or not item.data.startswith(MAGIC):
        return Keys()
    spans = {name: slice(at, at + size) for name, at, size in reversed(read_part_table(item.data, item.origin)[1])}
    stored_hash, name = (item.data[spans.get(part, slice(0))] for part in ("HASH", "ILDN"))
    by_hash = int.from_bytes(stored_hash[_HASH_KEY], "little")
    by_name = int.from_bytes(blake2b(name, digest_size=7).digest()) if name else 0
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
