"""Parts and PDBs built from their documented layouts, without dxilkit."""

import io
import struct
import zlib

from support import FIXTURES, fixture_bytes

from dxilkit.container.container import read_container
from dxilkit.container.part import Part
from dxilkit.container.pdb import read_pdb_container
from dxilkit.errors import Origin

NULL = 0xFFFFFFFF
CONTAINERS = sorted(path.relative_to(FIXTURES).as_posix() for path in FIXTURES.glob("*/*.dxil"))


def load(name):
    return read_container(fixture_bytes(name), Origin(name))


def words(*values):
    return struct.pack(f"<{len(values)}I", *values)


def part(name, data):
    return Part(name, 0x40, data, Origin("sky.dxil"))


def table(*rows):
    return words(len(rows), len(rows[0])) + b"".join(rows)


def runtime_data(sections, version=0x10):
    offsets, body = [], b""
    for kind, data in sections.items():
        offsets.append(8 + 4 * len(sections) + len(body))
        body += words(kind, len(data)) + data
    return words(version, len(sections), *offsets) + body


def pdb(container, shader_hash, block_size=512):
    """A PDB whose streams have their blocks in reverse order."""
    blocks = [b""] * 3

    def store(data):
        pieces = [data[at : at + block_size] for at in range(0, len(data), block_size)]
        blocks.extend(reversed(pieces))
        return words(*range(len(blocks) - 1, len(blocks) - 1 - len(pieces), -1))

    identity = words(20000404, 0, 1) + shader_hash
    directory = words(6, 0, len(identity), NULL, 0, 0, len(container)) + store(identity) + store(container)
    blocks[2] = store(directory)
    blocks[0] = b"Microsoft C/C++ MSF 7.00\r\n\x1aDS\0\0\0" + words(block_size, 1, len(blocks), len(directory), 0, 2)
    return b"".join(block.ljust(block_size, b"\0") for block in blocks)


def pdb_info(method=1, claimed=None):
    strings = b"a.hlsl\0void f() {}\0lib\0D\0X=1\0T\0lib_6_3\0"
    at = {word: strings.index(word.encode() + b"\0") for word in ("void f() {}", "lib", "D", "X=1", "T", "lib_6_3")}
    data = runtime_data({
        1: strings,
        2: words(1, 0, 6, at["D"], at["X=1"], at["T"], at["lib_6_3"], 6, 0),
        0x10001: table(words(0, 0, 2, NULL, 0, 0, 0, NULL, 0, NULL, 0)),
        0x10002: table(words(0, at["void f() {}"])),
        0x10003: table(words(at["lib"], NULL, 0)),
    })  # fmt: skip
    packed = zlib.compress(data) if method else data
    return part("PDBI", struct.pack("<HHII", 0, method, len(packed), claimed or len(data)) + packed)


def mutations(data, random, count):
    """Copies with a byte or a word changed, or cut short."""
    for _ in range(count):
        at = random.randrange(len(data))
        word = random.choice([0, 1, 2, NULL, 0x7FFFFFFF, len(data), random.randrange(len(data) + 1), 0x10000])
        yield random.choice([
            data[:at],
            data[:at] + random.randbytes(1) + data[at + 1 :],
            (data[: at & ~3] + words(word) + data[(at & ~3) + 4 :])[: len(data)],
        ])  # fmt: skip


def pdb_container(data, origin):
    return read_pdb_container(io.BytesIO(data), origin)
