"""From parts to a container."""

from collections.abc import Iterable
from itertools import accumulate

from construct import Int32ul

from dxilkit import text
from dxilkit._core import compute_digest
from dxilkit.container.header import DIGEST, HEADER, MAGIC, PART_HEADER


def build_container(parts: Iterable[tuple[str, bytes]], *, sign: bool = True) -> bytes:
    """A container of these (name, data) pairs, in order and with no padding, as DXC lays them out."""
    bodies = [PART_HEADER.build({"name": text.encode(name), "size": len(data)}) + data for name, data in parts]
    *offsets, size = accumulate(map(len, bodies), initial=HEADER.size + 4 * len(bodies))
    header = HEADER.build(
        {"magic": MAGIC, "digest": bytes(16), "major": 1, "minor": 0, "size": size, "part_count": len(bodies)}
    )
    unsigned = b"".join((header, Int32ul[len(offsets)].build(offsets), *bodies))
    return MAGIC + compute_digest(unsigned) + unsigned[DIGEST.stop :] if sign else unsigned
