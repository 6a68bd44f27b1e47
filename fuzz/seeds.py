"""Starting inputs for the fuzzers, made from the fixtures."""

from collections.abc import Iterator

from container.building import pdb, pdb_info
from container.tokens import CBUFFER, INDEXABLE, INPUT, RESOURCE, TGSM, literal, op, register, scene, shader
from legacy.every_opcode import every_opcode
from native import bitstream
from sources.test_damage import IO_STORE_SEEDS
from sources.test_damage import SEEDS as PACKS
from support import FIXTURES, expected, fixture_bytes, join_parts, split_parts

_BLOCK_INFO, _CONSTANTS, _FUNCTION, _SYMBOLS, _METADATA, _TYPES = 0, 11, 12, 14, 15, 17
_TYPE_NAME, _STRING = 19, 1


def native_seeds() -> Iterator[bytes]:
    """Small inputs run faster, so each keeps little that the native code does not read."""
    others = (path for folder in ("analysis", "costs") for path in sorted(FIXTURES.glob(f"{folder}/*.dxil")))
    for name in (*expected(), *(f"{path.parent.name}/{path.name}" for path in others)):
        data = fixture_bytes(name)
        parts = dict(split_parts(data)) if data.startswith(b"DXBC") else {}
        yield join_parts([(b"DXIL", parts[b"DXIL"])]) if b"DXIL" in parts else data
        for at in {data.find(bitstream.MAGIC), data.rfind(bitstream.MAGIC)}:
            yield b"RECS" + b"".join(map(_leb128, _script(bitstream.read(data[at:]))))
        if b"STAT" in parts and b"DXIL" in parts:  # which `interface` reads
            yield join_parts([(name, parts[name]) for name in (b"STAT", b"DXIL")])
    for data in (*_token_streams(), *(path.read_bytes() for path in sorted(FIXTURES.glob("*/*.dxbc")))):
        for unread in ((b"STAT",), (b"RDEF", b"STAT")):
            yield join_parts([part for part in split_parts(data) if part[0] not in unread])
        yield from (b"TOKS" + code for name, code in split_parts(data) if name in (b"SHDR", b"SHEX"))


def printer_seeds() -> Iterator[bytes]:
    """Bytes that are mutated in a script or among tokens often leave a program that can be listed."""
    yield from (data for data in native_seeds() if not data.startswith(b"TOKS") and b"DXIL" not in data)
    yield every_opcode()


def _script(block: bitstream.Block) -> Iterator[int]:
    for entry in block.entries:
        if isinstance(entry, bitstream.Block):
            yield from () if entry.id == _BLOCK_INFO else (4 * entry.id + 1, *_script(entry), 0)
            continue
        is_text = block.id == _SYMBOLS or (block.id, entry.code) in ((_TYPES, _TYPE_NAME), (_METADATA, _STRING))
        operands = entry.operands[: 7 if is_text else 63]
        yield from (4 * entry.code + (2 if block.id in (_CONSTANTS, _FUNCTION) else 3), len(operands), *operands)


def _leb128(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _leb128(number >> 7)


def shader_seeds() -> Iterator[bytes]:
    yield from (path.read_bytes() for path in sorted(FIXTURES.glob("*/*.dx[ib][lc]")))
    yield from (fixture_bytes("odd/shipped.rts"), every_opcode(), *_token_streams())


def pdb_seeds() -> Iterator[bytes]:
    yield from (path.read_bytes() for path in sorted(FIXTURES.glob("*/*.pdb")))
    yield from (fixture_bytes("odd/shipped.refl"), pdb(join_parts([(b"PDBI", pdb_info(method=0).data)]), bytes(16)))


def _token_streams() -> Iterator[bytes]:
    """Declarations of bindings and arrays, custom data, then loads and stores with nested indices."""
    shared, indexed = register(TGSM, 0), register(INDEXABLE, 0, (0, register(INDEXABLE, 1, 2)))
    tokens = [op(88, register(RESOURCE, 4), 0x3333, controls=4 << 11), op(89, register(CBUFFER, 2, 5))]
    tokens += [op(98, register(INPUT, 1)), op(105, 0, 10, 4), op(160, shared, 12, 100), op(155, 8, 4, 1), [53, 3, 7]]
    tokens += [op(54, indexed, register(INPUT, 1)), op(168, shared, literal(0), literal(0), indexed), op(62)]
    for model in (0x40, 0x50, 0x51):
        yield shader(*tokens, model=model)
        yield shader(*tokens, model=model, parts=[(b"RDEF", scene(model))])


# What makes each target's seeds, and its largest input in bytes.
FOR_TARGET = {
    "native": (native_seeds, 4000),
    "printers": (printer_seeds, 8000),
    "shaders": (shader_seeds, 12_000),
    "pdbs": (pdb_seeds, 12_000),
    "packs": (lambda: [*PACKS.values(), *IO_STORE_SEEDS], 60_000),
}
