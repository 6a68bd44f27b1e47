"""The container's checksum: MD5 with a padding of its own, over everything after the digest field."""

from dxilkit import _core
from dxilkit.container.header import DIGEST
from dxilkit.container.reading import Container

_BLOCK = 64
_PLACEHOLDERS = {bytes(16): "unsigned", b"\x01" * 16: "bypass", b"\x02" * 16: "bypass"}


def compute_digest(container: bytes) -> bytes:
    message = container[DIGEST.stop :]
    cut = len(message) - len(message) % _BLOCK
    tail = message[cut:] + b"\x80"
    # The last block starts with the length in bits and ends with it in another form. The tail goes between if it fits.
    room = _BLOCK - 8
    spilled, kept = (b"", tail) if len(tail) <= room else (tail.ljust(_BLOCK, b"\0"), b"")
    last = _word(len(message) << 3) + kept.ljust(room, b"\0") + _word(len(message) << 1 | 1)
    return _core.md5_blocks(b"".join((message[:cut], spilled, last)))


def digest_status(container: Container) -> str | None:
    """One of "valid", "unsigned", "bypass" and "wrong", or None for bare input, which has no digest."""
    stored = container.digest
    if stored is None:
        return None
    return _PLACEHOLDERS.get(stored) or ("valid" if stored == compute_digest(container.data) else "wrong")


def _word(value: int) -> bytes:
    return (value & 0xFFFFFFFF).to_bytes(4, "little")
