"""The fixtures and what DXC says of them, for any test to import."""

import json
import struct
import tarfile
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FIXTURES = ROOT / "fixtures"


@cache
def expected():
    """DXC's results for each DXIL fixture, by its name below `fixtures/`."""
    return {
        f"{path.parent.name}/{row['file']}": row
        for path in sorted(FIXTURES.glob("*/expected.jsonl"))
        for row in map(json.loads, path.read_text().splitlines())
        if "counters" in row
    }


def fixture_bytes(name):
    return (FIXTURES / name).read_bytes()


def dumpbin(name):
    """The text that `dxc -dumpbin` printed for a fixture."""
    folder, file = name.split("/")
    return _dumpbins(folder)[f"{file}.ll"]


@cache
def _dumpbins(folder):
    with tarfile.open(FIXTURES / folder / "dumpbin.tar.xz") as archive:
        texts = {member.name: archive.extractfile(member).read() for member in archive if member.isfile()}
    return {name: text.decode("utf-8", "surrogateescape") for name, text in texts.items()}


def split_parts(container):
    """A container's parts as (name, data) pairs, read without dxilkit."""
    offsets = struct.unpack_from(f"<{struct.unpack_from('<I', container, 28)[0]}I", container, 32)
    heads = ((at + 8, *struct.unpack_from("<4sI", container, at)) for at in offsets)
    return [(name, container[start : start + size]) for start, name, size in heads]


def join_parts(parts):
    """An unsigned container of (name, data) pairs, built without dxilkit."""
    offsets, body = [], b""
    for name, data in parts:
        offsets.append(32 + 4 * len(parts) + len(body))
        body += struct.pack("<4sI", name, len(data)) + data
    size = 32 + 4 * len(parts) + len(body)
    return struct.pack(f"<4s16xHHII{len(parts)}I", b"DXBC", 1, 0, size, len(parts), *offsets) + body
