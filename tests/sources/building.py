"""Packs laid out as their formats say, built without dxilkit, and short ways to read them."""

import io
import sqlite3
import struct
import sys
import tarfile
import zipfile
import zlib

import lz4.block
from support import fixture_bytes

from dxilkit.sources.items import Damaged, Found, Skipped
from dxilkit.sources.reader import read_buffer

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

PIXEL = fixture_bytes("cases/signature_use.ps.dxil")
VERTEX = fixture_bytes("cases/signature_use.vs.dxil")
COMPUTE = fixture_bytes("cases/uav_access.cs.dxil")
ROOT_SIGNATURE = fixture_bytes("odd/shipped.rts")
SPIRV = b"\x03\x02\x23\x07" + bytes(range(60))


def summary(items):
    """(member, bytes) for a container, (member, "damaged") for damage, and the reason for a known pack's note."""
    return [
        item.reason if type(item) is Skipped else (item.origin.member, item.data if type(item) is Found else "damaged")
        for item in items
        if type(item) is not Skipped or item.known
    ]


def contents(data):
    return summary(read_buffer(data))


def errors(data):
    return [item.error for item in read_buffer(data) if type(item) is Damaged]


def u32(*values):
    return struct.pack(f"<{len(values)}I", *values)


def flipped(data, at):
    return data[:at] + bytes([data[at] ^ 0xFF]) + data[at + 1 :]


def zip_of(members, method=zipfile.ZIP_DEFLATED):
    with io.BytesIO() as file:
        with zipfile.ZipFile(file, "w") as archive:
            for name, data in members.items():
                archive.writestr(zipfile.ZipInfo(name), data, method)
        return file.getvalue()


def tar_of(members, layout=tarfile.PAX_FORMAT):
    with io.BytesIO() as file:
        with tarfile.open(fileobj=file, mode="w", format=layout) as archive:
            for name, data in members.items():
                header = tarfile.TarInfo(name)
                header.type, header.size = (tarfile.DIRTYPE, 0) if data is None else (tarfile.REGTYPE, len(data))
                archive.addfile(header, io.BytesIO(data or b""))
        return file.getvalue()


def shadermake(permutations):
    entries = (u32(len(name), len(code)) + name.encode() + code for name, code in permutations.items())
    return b"NVSP" + b"".join(entries)


def bgfx(code, version=11):
    uniform = b"\x06u_rect" + bytes(6 + 2 * (version >= 8) + 2 * (version >= 10))
    return (
        b"FSH"
        + bytes([version])
        + bytes(8 if version >= 6 else 4)
        + b"\1\0"
        + uniform
        + u32(len(code))
        + code
        + bytes(4)
    )


def unity(code, program_type=17):
    return u32(201806140, program_type) + bytes(24) + u32(38 + len(code)) + b"\2" + bytes(37) + code + bytes(8)


def godot_variant(name, stages, *, api=b"D3DC", compressed=True):
    body = b""
    for code in stages:
        stored = zstd.compress(code) if compressed else code
        body += u32(0, len(stored), compressed, len(code)) + stored + bytes(-len(stored) % 4)
    header = b"GRSC" + u32(2) + api + u32(1, len(stages)) + bytes(76) + name.encode() + bytes(4 - len(name) % 4)
    return header + body + u32(len(ROOT_SIGNATURE), 0) + ROOT_SIGNATURE


def godot(*variants):
    return b"GDSC" + u32(4, len(variants)) + b"".join(u32(len(variant)) + variant for variant in variants)


def godot_pack(files, version=3, flags=0):
    directory, body = u32(len(files)), b""
    for name, data in files.items():
        directory += u32(len(name)) + name.encode() + struct.pack("<QQ16xI", len(body), len(data), 0)
        body += data
    start = b"GDPC" + u32(version, 4, 5, 0, flags)
    if version == 2:
        return start + struct.pack("<Q64x", 96 + len(directory)) + directory + body
    return start + struct.pack("<QQ64x", 104, 104 + len(body)) + body + directory


def godot_executable(files, version=3, flags=0, program=b"MZ" + bytes(200)):
    pack = bytearray(godot_pack(files, version, flags))
    if version == 2 and not flags & 2:  # where its files start counts from the start of the executable
        struct.pack_into("<Q", pack, 24, len(program) + struct.unpack_from("<Q", pack, 24)[0])
    return program + pack + struct.pack("<Q", len(pack)) + b"GDPC"


def qsb(*shaders):
    """Each shader is a language, its version, a variant and code."""
    body = struct.pack(">II40xI", 9, 4, len(shaders))
    for language, version, variant, code in shaders:
        body += struct.pack(">5I", language, version, 0, variant, len(code)) + code + b"\0\0\0\4main"
    return struct.pack(">I", len(body)) + zlib.compress(body)


def mgfx(shaders, version=11, profile=2):
    body = b""
    for entry, code in shaders.items():
        names = b"\x0aC:\\fx\\a.fx" + bytes([len(entry)]) + entry.encode() if version >= 11 else b""
        body += b"\0" + names + u32(len(code)) + code + bytes(3)
    return b"MGFX" + bytes([version, profile]) + u32(7, 0, len(shaders)) + body


def kni(code, backend=0x21):
    return b"KNIF" + struct.pack("<HHHHII", 12, 0, 1, backend, 7, 20) + u32(len(code) + 4, len(code)) + code


def xnb(effect, flags=0):
    body = b"\1\x2cMicrosoft.Xna.Framework.Content.EffectReader" + u32(0) + b"\0\1" + u32(len(effect)) + effect
    if flags:
        body = u32(len(body)) + lz4_block(body)
    return b"XNBw\5" + bytes([flags]) + u32(10 + len(body)) + body


def lz4_block(data, history=b""):
    return lz4.block.compress(data, store_size=False, dict=history)


def renderdoc(frame, flags, api=b"D3D12", block_size=4096, later=b""):
    stored = frame
    if flags:
        starts = range(0, len(frame), block_size)
        pieces = [(frame[at : at + block_size], frame[max(at - 65536, 0) : at]) for at in starts]
        blocks = [lz4_block(piece, history) if flags == 2 else zstd.compress(piece) for piece, history in pieces]
        stored = b"".join(u32(len(block)) + block for block in blocks)
    rest = bytes(16) + u32(0, 3) + b"jpg" + bytes(12) + bytes([len(api) + 1]) + api + b"\0"
    sections = [(1, stored, len(frame), flags), (9, later, len(later), 0)]
    return b"RDOC" + u32(0, 0x102, 16 + len(rest)) + rest + b"".join(_section(*section) for section in sections)


def _section(kind, stored, plain, flags):
    return struct.pack("<4xIQQQII", kind, len(stored), plain, 1, flags, 2) + b"s\0" + stored


def unreal(codes, compress=lz4_block, hash_size=20, version=2, maps=1):
    """Shader `i` has a hash of bytes that are all `i`."""
    hashes, rows, body = [], [], b""
    for index, code in enumerate(codes):
        plain = bytes(24) + code + u32(4)
        stored = compress(plain)
        hashes.append(bytes([index]) * hash_size)
        rows.append(struct.pack("<QIIB", len(body), len(stored), len(plain), 3))
        body += stored
    if version == 1:
        return u32(1, len(codes)) + b"".join(map(bytes.__add__, hashes, rows)) + body
    arrays = [[b"\xee" * hash_size] * maps, hashes, [bytes(16)] * maps, rows, [bytes(16)], [u32(0)] * len(codes)]
    return u32(2) + b"".join(u32(len(array)) + b"".join(array) for array in arrays) + body


def database(script, rows):
    """`rows` maps a table to its rows."""
    connection = sqlite3.connect(":memory:")
    connection.executescript("PRAGMA page_size = 1024;" + script)
    for table, values in rows.items():
        connection.executemany(f"INSERT INTO {table} VALUES ({','.join('?' * len(values[0]))})", values)
    connection.commit()
    data = connection.serialize()
    connection.close()
    return data


def state_objects(**rows):
    script = """
        PRAGMA application_id = 0xD3D50DB;
        CREATE TABLE shader_bytecode (Key BLOB NOT NULL PRIMARY KEY, Type TEXT, Bytecode BLOB);
        CREATE TABLE root_signatures (Key BLOB NOT NULL PRIMARY KEY, value BLOB NOT NULL);
        CREATE TABLE pipeline_states (Key BLOB NOT NULL PRIMARY KEY, ByteCode_VS BLOB, ByteCode_PS BLOB);
        CREATE TABLE groups (Key BLOB NOT NULL PRIMARY KEY, Version INTEGER NOT NULL, PSOKey BLOB, SOKey BLOB);
    """
    return database(script, rows)


def c_array(data, spell="0x{:02x}".format, layout="B", between=", ", declaration="const BYTE g_main[] ="):
    data += bytes(-len(data) % struct.calcsize(layout))
    numbers = [spell(number) for (number,) in struct.iter_unpack(f"<{layout}", data)]
    lines = [between.join(numbers[at : at + 12]) for at in range(0, len(numbers), 12)]
    return f"{declaration}\n{{\n    " + f"{between.rstrip(' ')}\n    ".join(lines) + "\n};\n"
