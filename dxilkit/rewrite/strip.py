"""Takes parts out of a container. The schemas would take longer over this than a file takes to copy."""

import struct
from collections.abc import Collection
from itertools import accumulate

from dxilkit.container.container import COUNT_AT, HEADER, SIZE_AT
from dxilkit.container.pdb import is_pdb

# ILDN and HASH stay, since a debugger finds the PDB by them. So does RDAT, without which a library cannot run.
_KINDS = {
    **dict.fromkeys([b"ILDB", b"SRCI", b"PDBI", b"SDBG", b"SPDB"], "debug"),
    **dict.fromkeys([b"STAT", b"RDEF"], "reflection"),
    b"RTS0": "root_signature",
    b"PRIV": "private",
}
_CODE = frozenset({b"DXIL", b"SHEX", b"SHDR", b"LIBF", b"FX10"})


def stripped(container: bytes, kinds: Collection[str]) -> tuple[bytes, list[tuple[str, int]]] | None:
    """A sound container less these kinds of parts, not yet signed, and the kind and bytes of each part removed.

    None if what is left is of no use to the runtime, which takes code or a root signature on its own.
    """
    (count,) = struct.unpack_from("<I", container, COUNT_AT)
    kept, saved = [], []
    for at in struct.unpack_from(f"<{count}I", container, HEADER.size):
        name, size = struct.unpack_from("<4sI", container, at)
        part = container[at : at + 8 + size]
        kind = "debug" if name == b"PRIV" and "debug" in kinds and is_pdb(part[8:]) else _KINDS.get(name, "")
        if kind in kinds:
            saved.append((kind, 4 + len(part)))
        else:
            kept.append(part)
    names = {part[:4] for part in kept}
    if names.isdisjoint(_CODE) and not (names == {b"RTS0"} and count == 1):
        return None
    if not saved:
        return container, saved
    *offsets, size = accumulate(map(len, kept), initial=HEADER.size + 4 * len(kept))
    return b"".join([container[:SIZE_AT], struct.pack(f"<II{len(kept)}I", size, len(kept), *offsets), *kept]), saved
