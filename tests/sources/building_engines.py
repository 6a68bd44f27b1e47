"""Unity's and Unreal's files, laid out as their formats say and built without dxilkit."""

import gzip
import hashlib
import lzma
import random
import struct
import zlib

from sources.building import lz4_block, u32, zstd

SHADER, TEXT_ASSET, COMPUTE_SHADER, TEXTURE, SCRIPT, IMPORTER = 48, 49, 72, 28, 114, 2089858483
DIRECT3D_11, VULKAN = 4, 18
PACKAGE_TAG = b"\xc1\x83\x2a\x9e"


def oodle(plain):
    return b"\x8c\x0a" + random.Random(0).randbytes(len(plain) // 4)


CODECS = {"Zlib": zlib.compress, "Gzip": gzip.compress, "LZ4": lz4_block, "Zstd": zstd.compress, "Oodle": oodle}


def raw_lzma(data):
    """5 bytes of settings, then the stream."""
    packed = lzma.compress(data, lzma.FORMAT_ALONE, preset=0)
    return packed[:5] + packed[13:]


def padded(data, step=4):
    return data + bytes(-len(data) % step)


def counted(data):
    return padded(u32(len(data)) + data)


def unity_shader(name, platforms, year=2022, editor=b"", dependencies=0, parsed_form=b""):
    """`platforms` maps each platform to its segments, each a list of programs."""
    pairs = u32(dependencies) + (counted(b"BaseMapShader") + counted(b"Hidden/Base")) * dependencies
    fields = counted(b"") + parsed_form + counted(b"RenderType") + counted(b"Opaque") + u32(0) + counted(name.encode())
    fields += counted(editor) + counted(b"Diffuse" if editor else b"") + pairs + (u32(0) if year >= 2021 else b"")
    blob, tables = b"", [u32(len(platforms))] * 3
    for segments in platforms.values():
        tables = [table + (u32(len(segments)) if year >= 2019 else b"") for table in tables]
        for programs in segments:
            plain = u32(len(programs)) + b"".join(counted(b"\2" + bytes(37) + code) for code in programs)
            stored = lz4_block(plain)
            tables = list(map(bytes.__add__, tables, map(u32, (len(blob), len(stored), len(plain)))))
            blob += stored
    return fields + u32(0, len(platforms), *platforms) + b"".join(tables) + counted(blob) + u32(0, 0, 0)


def unity_assets(objects, version=22, trees=False):
    """Each object is a class and its bytes."""
    classes, start = [SCRIPT, IMPORTER, *dict.fromkeys(kind for kind, _ in objects)], 48 if version >= 22 else 20
    tables = b"2022.3.20f1\0" + u32(19) + bytes([trees]) + u32(len(classes))
    for kind in classes:
        tables += struct.pack("<Ixh", kind, 0 if kind == IMPORTER else -1) + bytes(
            32 if kind in (SCRIPT, IMPORTER) else 16
        )
        if trees:
            tree = u32(2, 5) + bytes(2 * (32 if version >= 19 else 24)) + b"Base\0"
            tables += bytes(16) + u32(8 + len(tree)) + b"mhtt" + u32(version) + tree if version >= 23 else tree
            tables += u32(1, 0) if version >= 21 else b""
    tables, body = padded(tables + u32(len(objects))), b""
    for number, (kind, data) in enumerate(objects):
        tables += struct.pack("<qQII" if version >= 22 else "<qIII", number, len(body), len(data), classes.index(kind))
        body += padded(data, 8)
    data_start = len(padded(bytes(start) + tables, 16))
    sizes = (len(tables), data_start + len(body), data_start)
    if version >= 22:
        header = struct.pack(">8xI8xIQQ8x", version, *sizes)
    else:
        header = struct.pack(">IIII4x", *sizes[:2], version, data_start)
    return padded(header + tables, 16) + body


def unity_bundle(files, codec=3, block_size=1 << 17, version=8, flags=0x240, release=b"2022.3.20f1"):
    compress = {0: bytes, 1: raw_lzma, 2: lz4_block, 3: lz4_block}[codec]
    joined, listing = b"", struct.pack(">I", len(files))
    for name, data in files.items():
        listing += struct.pack(">QQI", len(joined), len(data), 4) + name.encode() + b"\0"
        joined += data
    blocks = [(part := joined[at : at + block_size], compress(part)) for at in range(0, len(joined), block_size)]
    rows = b"".join(struct.pack(">IIH", len(part), len(stored), codec) for part, stored in blocks)
    table = bytes(16) + struct.pack(">I", len(blocks)) + rows + listing
    stored_table, body = compress(table), b"".join(stored for _, stored in blocks)

    def built(size):
        data = b"UnityFS\0" + struct.pack(">I", version) + b"5.x.x\0" + release + b"\0"
        data += struct.pack(">QIII", size, len(stored_table), len(table), flags | codec)
        data = padded(data, 16 if version >= 7 else 1) + (b"" if flags & 0x80 else stored_table)
        return padded(data, 16 if flags & 0x200 else 1) + body + (stored_table if flags & 0x80 else b"")

    return built(len(built(0)))


def fstring(name):
    if name.isascii():
        return u32(len(name) + 1) + name.encode() + b"\0"
    return struct.pack("<i", -len(name) - 1) + f"{name}\0".encode("utf-16-le")


def unreal_code(code):
    return bytes(24) + code + u32(4)


def global_cache(shaders, compress=zlib.compress):
    """As before 4.25."""
    data = b"BMSG" + u32(len(shaders))
    for name, code in shaders.items():
        stored = compress(unreal_code(code))
        data += fstring(name) + bytes(40) + fstring("None") + u32(3, 0, len(stored)) + stored + bytes(28)
    return data


def shader_map(codes, compress=lz4_block, release=4.27):
    hash_size = 8 if release >= 5.8 else 20
    hashes = [hashlib.sha1(code).digest()[:hash_size] for code in (b"", *codes)]
    data = hashes[0] + u32(len(codes)) + b"".join(hashes[1:]) + u32(len(codes))
    for plain in map(unreal_code, codes):
        stored = compress(plain)
        if release < 5.5:
            data += u32(len(stored)) + stored + u32(len(plain)) + b"\3"
        else:
            data += struct.pack("<QIIB3xQ", 12, len(plain), len(plain) - 4, 3, len(stored)) + stored
            data += struct.pack(">4s20xQ32x", b"\xb7\x75\x63\x62", 64) if release >= 5.6 else b""
    return data


def uexp(*maps):
    return b"\7" + bytes(30) + bytes(9).join(maps) + PACKAGE_TAG


def pak(files, version=11, codec=None, block_size=1024, encrypted=(), locked=False, names=5):
    """With version 8, 4 `names` of codecs give the layout of 4.22."""
    number = 0 if codec is None else 1 if version >= 8 else {"Zlib": 1, "Gzip": 2, "Oodle": 4}[codec]
    body, entries = b"", {}
    for name, data in files.items():
        blocks = [CODECS[codec](data[at : at + block_size]) for at in range(0, len(data), block_size)] if codec else []
        stored = b"".join(blocks) if codec else data
        fields = struct.pack("<QQB" if names == 4 else "<QQI", len(stored), len(data), number) + bytes(20)
        if codec:
            at = 8 + len(fields) + 9 + 16 * len(blocks) + (0 if version >= 5 else len(body))
            fields += u32(len(blocks)) + b"".join(struct.pack("<QQ", at, at := at + len(block)) for block in blocks)
        fields += bytes([name in encrypted]) + u32(block_size if codec else 0) if version >= 3 else b""
        entries[name] = len(body), fields
        body += bytes(8) + fields + stored
    index, paths = fstring("../../../Demo/") + u32(len(files)), b""
    if version < 10:
        index += b"".join(fstring(name) + struct.pack("<Q", at) + fields for name, (at, fields) in entries.items())
    else:
        # The first entry is not encoded, and the others' offsets are all that is.
        (first, fields), *others = entries.values()
        places = dict(zip(files, [0xFFFFFFFF, *range(0, 12 * len(others), 12)], strict=True))
        paths = _flat_paths(places) if version >= 13 else _paths(places)
        encoded = b"".join(u32(0xE000003F, block_size, at) for at, _ in others)
        index += struct.pack("<8xIIQQ20x", 0, 1, len(body), len(paths)) + u32(len(encoded)) + encoded
        index += u32(1) + struct.pack("<Q", first) + fields
    footer = bytes(16) + struct.pack("<BIIQQ20x", locked, 0x5A6F12E1, version, len(body + paths), len(index))
    footer += bytes(version == 9) + ((codec or "").encode().ljust(32 * names, b"\0") if version >= 8 else b"")
    return body + paths + index + footer + bytes(41 if version >= 15 else 0)


def _paths(places):
    split = [(*name.rpartition("/"), place) for name, place in places.items()]
    return u32(len(split)) + b"".join(fstring(f"{up}/") + u32(1) + fstring(name) + u32(at) for up, _, name, at in split)


def _flat_paths(places):
    """Each file has a folder of its own, which shares a first letter with the one before if it can."""
    folders, names, starts, last = b"", b"", [0], b""
    for path in places:
        folder, _, name = path.encode().rpartition(b"/")
        shared = int(folder[:1] == last[:1] != b"")
        folders += u32(shared, len(folder) + 1 - shared) + folder[shared:] + b"/"
        names, last = names + name, folder
        starts.append(len(names))
    count = len(places)
    header = b"QDFP" + u32(count, count, 16, len(folders), len(names), 0, 0, 0, 0)
    return header + u32(*range(count + 1), *starts, *places.values()) + folders + names


def shader_library(groups, compress=lz4_block):
    """IoStore's chunks for these lists of code. Shader `i` has a hash of bytes that are all `i`."""
    places, rows, chunks = [], [], []
    for group, codes in enumerate(groups):
        plain = b""
        for code in codes:
            places.append(struct.pack("<Q", 3 | group << 4 | len(plain) << 34))
            plain += unreal_code(code)
        chunks.append((9, None, compress(plain)))
        rows.append(u32(0, len(codes), len(plain), len(chunks[-1][2])))
    hashes = [bytes([index]) * 20 for index in range(len(places))]
    ids = [_chunk_id(number, 9) for number in range(len(groups))]
    arrays = [[bytes(20)], hashes, ids, [bytes(8)], places, rows, [u32(0)] * len(places)]
    return [*chunks, (8, None, u32(1) + b"".join(u32(len(array)) + b"".join(array) for array in arrays))]


def _chunk_id(number, kind):
    return struct.pack("<Q3xB", number, kind)


def io_store(chunks, codec=None, version=5, flags=0x8, block_size=1024, partition_size=1 << 40):
    """The table and each partition. A chunk is its kind, its name in the folder `Content` if any, and its bytes."""
    ids, spans, rows, partitions = b"", b"", b"", [b""]
    for number, (kind, _, data) in enumerate(chunks):
        ids += _chunk_id(number, kind)
        spans += (len(rows) // 12 * block_size).to_bytes(5) + len(data).to_bytes(5)
        for plain in (data[at : at + block_size] for at in range(0, len(data), block_size)):
            stored = CODECS[codec](plain) if codec else plain
            partitions += [b""] * (len(partitions[-1] + stored) > partition_size)
            offset = (len(partitions) - 1) * partition_size + len(partitions[-1])
            rows += struct.pack("<QI", offset | len(stored) << 40, len(plain) | bool(codec) << 24)
            partitions[-1] += padded(stored, 16)
    named = [(number, name) for number, (_, name, _) in enumerate(chunks) if name]
    none = 0xFFFFFFFF
    files = [u32(at + 1, at + 1 if at + 1 < len(named) else none, number) for at, (number, _) in enumerate(named)]
    directory = fstring("../../../Demo/") + u32(2, none, 1, none, none, 0, none, none, 0, len(files)) + b"".join(files)
    directory += u32(len(named) + 1) + b"".join(map(fstring, ["Content", *(name for _, name in named)]))
    counts = (144, len(chunks), len(rows) // 12, 12, 1, 32, block_size, len(directory), len(partitions))
    header = b"-==-" * 4 + u32(version, *counts) + bytes(24) + struct.pack("<IIQI44x", flags, 1, partition_size, 0)
    signatures = u32(3) + bytes(6 + 20 * len(rows) // 12) if flags & 0x4 else b""
    names = (codec or "").encode().ljust(32, b"\0")
    return header + ids + spans + u32(7) + rows + names + signatures + directory, *partitions


def vcs(*blocks):
    """A Source 2 file with an LZMA block for each list of programs."""
    data = b"vcs2" + u32(64) + bytes(60)
    for plain in (b"".join(map(counted, programs)) for programs in blocks):
        stored = raw_lzma(plain)
        data += u32(len(stored) + 12) + b"LZMA" + u32(len(plain), len(stored) - 5) + stored
    return data
