"""Inputs for the scan's tests, and the rows that DXC's results say they must give."""

import os
import struct

from support import expected, fixture_bytes
from xxhash import xxh3_64_hexdigest

PIXEL = "cases/cbuffer_fields.ps.dxil"
COMPUTE = "cases/uav_access.cs.dxil"
DOUBLES = "cases/number_widths.double.dxil"
SPIRV = b"\x03\x02\x23\x07" + bytes(60)
FORMATS = ["csv", "jsonl", "sqlite", "parquet"]
LONG_AGO = 1_600_000_000


def counters(name):
    return expected()[name]["counters"]


def facts(name):
    """What a row of this fixture must hold, wherever it lies."""
    data = fixture_bytes(name)
    return {**counters(name), "size": len(data), "hash": xxh3_64_hexdigest(data), "format": "dxil", "error": None}


def holds(row, wanted):
    assert {key: row[key] for key in wanted} == wanted
    return True


def fill(folder, files):
    """Write files, each given as bytes or as a fixture's name, and age them so that a cache may keep them."""
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(fixture_bytes(content) if isinstance(content, str) else content)
        os.utime(path, (LONG_AGO, LONG_AGO))
    return folder


def resigned(name, number):
    """The same shader with another digest, and so another hash."""
    data = fixture_bytes(name)
    return data[:4] + number.to_bytes(16) + data[20:]


def blob(members):
    """A ShaderMake pack."""
    return b"NVSP" + b"".join(struct.pack("<II", len(name), len(data)) + name + data for name, data in members)


def large_pack(count):
    return blob((b"N=%d" % number, resigned([PIXEL, COMPUTE][number % 2], number)) for number in range(count))


def broken_bitcode(name):
    """A whole container whose bitcode is garbage."""
    data = fixture_bytes(name)
    start = data.rindex(b"BC\xc0\xde") + 4
    return data[:start] + b"\xff" * (len(data) - start)


def mixed(folder):
    """Six rows, two of them damaged, among files that give none."""
    return fill(
        folder,
        {
            ".hidden/a": PIXEL,
            "b/cut.dxil": fixture_bytes(PIXEL)[:900],
            "b/garbled.dxil": broken_bitcode(PIXEL),
            "b/notes.txt": b"no shader here",
            "b/pack.bin": blob([(b"A=0", fixture_bytes(COMPUTE)), (b"A=1", fixture_bytes(DOUBLES))]),
            "c.spv": SPIRV,
            "d.rts": "odd/shipped.rts",
            "e.cso": COMPUTE,
        },
    )
