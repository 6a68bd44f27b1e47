"""Starting inputs for the native fuzzer, made from the fixtures."""

import struct
from collections.abc import Iterator

from native import bitstream
from support import expected, fixture_bytes, join_parts, split_parts

LARGEST = 3000
_FUNCTION, _SYMBOLS, _METADATA, _TYPES = 12, 14, 15, 17
_TYPE_NAME = 19


def native_seeds() -> Iterator[bytes]:
    """Small inputs run faster, so each keeps little that the native code does not read."""
    for name in expected():
        data = fixture_bytes(name)
        parts = dict(split_parts(data)) if data.startswith(b"DXBC") else {}
        yield join_parts([(b"DXIL", parts[b"DXIL"])]) if b"DXIL" in parts else data
        for at in {data.find(bitstream.MAGIC), data.rfind(bitstream.MAGIC)}:
            yield b"RECS" + b"".join(map(_leb128, _script(bitstream.read(data[at:]))))
    yield _token_stream()


def _script(block: bitstream.Block) -> Iterator[int]:
    entries = block.entries[:8] if block.id == _METADATA else block.entries
    for entry in entries:
        if isinstance(entry, bitstream.Block):
            yield from (4 * entry.id + 1, *_script(entry), 0)
            continue
        is_text = block.id in (_SYMBOLS, _METADATA) or (block.id, entry.code) == (_TYPES, _TYPE_NAME)
        operands = entry.operands[: 7 if is_text else 63]
        yield from (4 * entry.code + (2 if block.id == _FUNCTION else 3), len(operands), *operands)


def _leb128(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _leb128(number >> 7)


def _token_stream() -> bytes:
    """A compute shader of model 5: arrays are declared, one is copied from the other, and it returns."""
    tokens = [0x04000069, 0, 4, 4, 0x0400009F, 0x0011F000, 0, 64, 0x00001835, 3, 7]
    tokens += [0x07000036, 0x00203012, 0, 1, 0x0020300A, 0, 2, 0x0100003E]
    return join_parts([(b"SHEX", struct.pack(f"<{len(tokens) + 2}I", 0x50050, len(tokens) + 2, *tokens))])
