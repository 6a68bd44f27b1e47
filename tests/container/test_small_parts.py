import hashlib
import math
import re
import struct
import zlib

import pytest
from container.building import NULL, load, part, words
from support import dumpbin, expected, fixture_bytes, join_parts

from dxilkit import Shader
from dxilkit._core import compute_digest
from dxilkit.container.container import build_container, read_container
from dxilkit.container.features import build_features, feature_names, parse_features
from dxilkit.container.identity import build_hash, parse_compiler_version, parse_debug_name, parse_hash
from dxilkit.container.signatures import mask_letters, parse_signature, rebuild_signature, signature_part
from dxilkit.data.flags import FEATURES
from dxilkit.errors import FormatError, LimitError

SHADER = fixture_bytes("odd/shipped.dxil")
DUMPED = [name for name in expected() if name.startswith("features/")]


def test_signatures_are_those_that_dxc_prints():
    titles = {
        "inputs": "Input",
        "outputs": "(?:Vertex )?Output",
        "patch_constants": "(?:Patch Constant|Primitive Output)",
    }
    compared = 0
    for name in DUMPED:
        for which, title in titles.items():
            printed = re.search(rf"; {title} signature:\n;\n; Name +Index +Mask.*\n.*\n((?:; .*\n)*)", dumpbin(name))
            stored = signature_part(load(name), which)
            rows = stored and parse_signature(stored)
            for row, line in zip(rows or (), printed[1].splitlines() if rows else (), strict=True):
                place = f"{mask_letters(row.mask)} {row.register}" if row.register is not None else r"N/A \w+"
                assert re.match(
                    rf"; (m{row.stream}:)?{row.semantic} {row.index} {place} ?\w+ {row.type}\b", " ".join(line.split())
                )
                compared += 1
    assert compared > len(DUMPED)


@pytest.mark.parametrize(
    ("name", "before", "after", "stream", "precision"),
    [
        *((name, b"", b"", 0, None) for name in ("ISGN", "OSGN", "PCSG")),
        ("OSG5", words(2), b"", 2, None),
        *((name, words(3), words(1), 3, "min16float") for name in ("ISG1", "OSG1", "PSG1")),
    ],
)
def test_every_signature_layout(name, before, after, stream, precision):
    rows = [before + words(8, 7, 2, 3, register, 0x040C) + after for register in (5, NULL)]
    first, second = parse_signature(part(name, words(2, 16) + b"CLIP\0\0\0\0" + b"".join(rows)))
    assert first == ("CLIP", 7, 5, stream, "float", precision, "ClipDistance", 0b1100, 0b0100)
    assert (first.stored_used(is_input=True), first.stored_used(is_input=False), second.register) == (4, 8, None)


def test_rebuilding_a_signature_changes_only_its_use_masks():
    original = read_container(SHADER).part("ISG1")
    first, second = parse_signature(original)
    rebuilt = rebuild_signature(original, [first, second._replace(rw_mask=9)])
    at = 8 + 32 + 25
    assert rebuilt == original.data[:at] + b"\x09" + original.data[at + 1 :]


def test_a_system_value_is_the_stored_one_whatever_the_name():
    (row,) = parse_signature(part("OSGN", words(1, 8, 32, 0, 0, 3, 0, 15) + b"SV_TARGET\0"))
    assert row.system_value is None


def test_a_damaged_signature_names_its_own_file_each_time():
    damaged = part("ISGN", words(1, 8, 32, 0, 0, 3, 0, 15) + b"open")
    for path in ("one", "two"):
        with pytest.raises(FormatError, match=f"^{path}: ISGN part, offset 0x60: a semantic has no terminator"):
            parse_signature(damaged._replace(origin=damaged.origin._replace(path=path)))
    with pytest.raises(LimitError):
        parse_signature(part("ISGN", words(NULL, 8)))


def test_features_are_those_that_dxc_prints():
    for name in DUMPED:
        flags = parse_features(load(name).part("SFI0"))
        notes = re.findall(r"; Note: shader .*:\n((?:;       .*\n)*)", dumpbin(name))
        printed = [line[8:] for line in "".join(notes).splitlines()]
        assert [feature.description for bit, feature in FEATURES.items() if flags >> bit & 1] == printed


def test_an_unknown_feature_keeps_its_number():
    assert feature_names(1 | 1 << 14 | 1 << 39) == ("doubles", "wave_ops", "bit39")
    assert build_features(1 << 32 | 2) == words(2, 1)


def test_the_hash_part_is_the_md5_of_the_bitcode():
    container = read_container(SHADER)
    shader_hash = parse_hash(container.part("HASH"))
    assert shader_hash == (hashlib.md5(container.program.code).digest(), False)
    assert build_hash(shader_hash._replace(includes_source=True)) == words(1) + shader_hash.digest


@pytest.mark.parametrize("size", [0, 19])
def test_a_truncated_hash_part_says_where_it_is(size):
    with pytest.raises(FormatError, match=f"sky.dxil: HASH part, offset 0x40: the hash needs 20 bytes, has {size}"):
        parse_hash(part("HASH", bytes(size)))


def test_the_debug_name():
    assert parse_debug_name(read_container(SHADER).part("ILDN")) == "../odd/shipped.pdb"


@pytest.mark.parametrize(
    ("strings", "shown"),
    [(b"", "1.8.4662"), (b"416fab6b\0", "1.8.4662 (commit 416fab6b)"), (b"\0mine\0", "1.8.4662 (mine)")],
)
def test_the_compiler_version(strings, shown):
    assert (
        str(parse_compiler_version(part("VERS", struct.pack("<HHIII", 1, 8, 0, 4662, len(strings)) + strings))) == shown
    )


def test_the_writer_gives_the_bytes_that_dxc_signed():
    signed = [
        load(name) for name in DUMPED if any(fixture_bytes(name)[4:20]) and len(set(fixture_bytes(name)[4:20])) > 1
    ]
    for container in signed:
        assert Shader(container.data).digest_status == "valid"
        assert build_container((part.name, part.data) for part in container.parts) == container.data
    # The padding takes one block or two.
    assert {(len(container.data) - 20) % 64 for container in signed} >= {0, 52, 56, 60}


def md5_state(blocks):
    """RFC 1321, with no padding added."""
    state = [0x67452301, 0xEFCDAB89, 0x98BADCFE, 0x10325476]
    for block in struct.iter_unpack("<16I", blocks):
        a, b, c, d = state
        for step in range(64):
            mixed = (b & c | ~b & d, d & b | ~d & c, b ^ c ^ d, c ^ (b | ~d))[step // 16]
            word = block[(step, 5 * step + 1, 3 * step + 5, 7 * step)[step // 16] % 16]
            turn = ((7, 12, 17, 22), (5, 9, 14, 20), (4, 11, 16, 23), (6, 10, 15, 21))[step // 16][step % 4]
            total = (a + mixed + word + int(abs(math.sin(step + 1)) * 2**32)) % 2**32
            a, d, c, b = d, c, b, (b + (total << turn | total >> 32 - turn)) % 2**32
        state = [(old + new) % 2**32 for old, new in zip(state, (a, b, c, d), strict=True)]
    return words(*state)


@pytest.mark.parametrize("size", [0, 55, 56, 63, 64])
def test_the_digest_pads_odd_sizes(size):
    whole, tail = b"m" * (size // 64 * 64), b"m" * (size % 64) + b"\x80"
    spilled, kept = (b"", tail) if len(tail) <= 56 else (tail.ljust(64, b"\0"), b"")
    last = words(size * 8) + kept.ljust(56, b"\0") + words(size * 2 + 1)

    assert md5_state(b"\x80" + bytes(63)) == hashlib.md5(b"").digest()
    assert compute_digest(bytes(20) + b"m" * size) == md5_state(whole + spilled + last)


def test_the_debug_variant_of_the_digest_is_valid():
    unsigned = join_parts([(b"NOTE", b"")])
    block = words(24 << 4 | 0xF) + (unsigned[20:] + b"\x80").ljust(56, b"\0") + words(24 << 2 | 0x10000000)
    assert Shader(b"DXBC" + md5_state(block) + unsigned[20:]).digest_status == "valid"


@pytest.mark.parametrize(("byte", "status"), [(0, "unsigned"), (1, "bypass"), (2, "bypass"), (3, "wrong")])
def test_digests_that_do_not_verify(byte, status):
    assert Shader(SHADER[:4] + bytes([byte]) * 16 + SHADER[20:]).digest_status == status
    assert Shader(fixture_bytes("odd/bare_bitcode.bc")).digest_status is None


@pytest.mark.parametrize(
    ("names", "status"),
    [
        ("ILDN HASH SRCI VERS ILDB", "unsigned"),
        ("ILDN HASH SRCI STAT VERS", "unsigned"),
        ("HASH PDBI", "unsigned"),
        ("SFI0 ILDB DXIM", "wrong"),  # a shader, with a bit flipped in its program's name
        ("ILDB DXIL", "wrong"),
        ("RTS0", "wrong"),
    ],
)
def test_only_a_pdb_may_carry_the_digest_of_other_bytes(names, status):
    code = read_container(SHADER).part("DXIL").data
    data = SHADER[:20] + join_parts([(name.encode(), code) for name in names.split()])[20:]
    assert Shader(data).digest_status == status


def test_an_unsigned_container_is_laid_out_as_the_format_says():
    assert build_container([("NOTE", b"odd"), ("PRIV", b"")], sign=False) == join_parts(
        [(b"NOTE", b"odd"), (b"PRIV", b"")]
    )


def test_lookup_hashes_are_spelled_as_their_tools_spell_them():
    def fnv1(state):
        for byte in SHADER:
            state = (state * 0x100000001B3 % 2**64) ^ byte
        return f"{state:016x}"

    assert Shader(SHADER + b"tail").hashes == {
        "digest": SHADER[4:20].hex(),
        "shader_hash": re.search("shader hash: (.*)", dumpbin("odd/shipped.dxil"))[1],
        "vkd3d_proton": fnv1(0xCBF29CE484222325),
        "migoto": fnv1(0),
        "reshade": f"0x{zlib.crc32(SHADER):08X}",
    }
    assert Shader(join_parts([(b"HASH", b"cut")])).hashes["shader_hash"] is None
