"""Reading a module and writing it again changes nothing that DXC can see."""

import hashlib
import re

import pytest
from native.bitstream import Block, Record, write
from support import FIXTURES, dumpbin, expected, fixture_bytes, split_parts

import dxilkit
from dxilkit.rewrite.writer.bitstream import BitWriter


def without_hash(text):
    return re.sub(r"; shader hash: .*\n", "", text).rstrip("\n")


@pytest.mark.parametrize("name", expected())
def test_counters_and_disassembly_are_still_dxcs(name):
    again = dxilkit.load(dxilkit.load(FIXTURES / name).fold().data)

    assert dict(again.counters) == expected()[name]["counters"]
    assert without_hash(again.disassemble()) == without_hash(dumpbin(name))


def test_the_container_is_signed_and_its_hash_is_of_the_new_code():
    original = fixture_bytes("features/ps_root_signature.v11_dxc16.dxil")
    again = dxilkit.load(dxilkit.load(original).fold().data)
    old, new = dict(split_parts(original)), dict(split_parts(again.data))

    assert again.digest_status == "valid"
    assert new[b"HASH"] == bytes(4) + hashlib.md5(new[b"DXIL"][24:]).digest() != old[b"HASH"]
    assert list(new) == list(old)
    assert all(new[name] == old[name] for name in old.keys() - {b"DXIL", b"STAT", b"HASH"})


def test_writing_is_stable():
    once = dxilkit.load(FIXTURES / "features/cs_particles.debug.dxil").fold().data

    assert dxilkit.load(once).fold().data == once


def test_a_block_and_a_record_are_laid_out_as_llvm_specifies():
    writer = BitWriter()
    with writer.block(8):
        writer.record(1, [33])

    enter = 1 | 8 << 2 | 3 << 10  # the id in 2 bits, the block in a vbr8, and its id width in a vbr4
    record = 3 | 1 << 3 | 1 << 9 | 0b100001 << 15 | 1 << 21  # the id, the code, the count, and 33 in two chunks
    assert writer.data == b"BC\xc0\xde" + b"".join(word.to_bytes(4, "little") for word in (enter, 1, record))


def test_numbers_of_every_length_are_written_as_the_plain_writer_does():
    numbers = [(1 << bits) - less for bits in range(64) for less in (0, 1)] + [2**64 - 1]
    writer = BitWriter()
    with writer.block(8):
        writer.record(1, numbers)
        with writer.block(11):
            writer.record(2, [])

    assert writer.data == write(Block(8, [Record(1, numbers), Block(11, [Record(2, [])], 3)], 3))
