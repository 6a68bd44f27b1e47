"""The container's checksum: MD5 with a padding of its own, over everything after the digest field."""

from dxilkit import _core
from dxilkit.container.container import Container
from dxilkit.container.header import DIGEST

_BLOCK = 64
_PLACEHOLDERS = {bytes(16): "unsigned", b"\x01" * 16: "bypass", b"\x02" * 16: "bypass"}


def compute_digest(container: bytes, *, debug: bool = False) -> bytes:
    """`debug` picks the variant that FXC gives to assembled shaders and to those with debug instructions."""
    message = container[DIGEST.stop :]
    cut = len(message) - len(message) % _BLOCK
    tail = message[cut:] + b"\x80"
    # The last block starts and ends with two forms of the length. The tail goes between them if it fits.
    size = len(message)
    opening, closing = (size << 4 | 0xF, size << 2 | 0x10000000) if debug else (size << 3, size << 1 | 1)
    room = _BLOCK - 8
    spilled, kept = (b"", tail) if len(tail) <= room else (tail.ljust(_BLOCK, b"\0"), b"")
    last = _word(opening) + kept.ljust(room, b"\0") + _word(closing)
    return _core.md5_blocks(b"".join((message[:cut], spilled, last)))


def digest_status(container: Container) -> str | None:
    """One of "valid", "unsigned", "bypass" and "wrong", or None for bare input, which has no digest."""
    stored = container.digest
    if stored is None:
        return None
    if stored in _PLACEHOLDERS:
        return _PLACEHOLDERS[stored]
    if any(stored == compute_digest(container.data, debug=debug) for debug in (False, True)):
        return "valid"
    # Nothing signs a PDB's container, but DXC copies its shader's header, digest and all. A shader has SFI0 and code.
    is_of_pdb = container.part("ILDB", "SRCI", "PDBI") and not container.part("SFI0", "DXIL", "SHEX", "SHDR")
    return "unsigned" if is_of_pdb else "wrong"


def _word(value: int) -> bytes:
    return (value & 0xFFFFFFFF).to_bytes(4, "little")
