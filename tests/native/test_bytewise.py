import hashlib
import struct

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dxilkit import _core


@given(st.binary(max_size=200))
def test_md5_with_the_standard_padding_is_md5(data):
    padded = data + b"\x80" + bytes((55 - len(data)) % 64) + struct.pack("<Q", 8 * len(data))

    assert _core.md5_blocks(padded) == hashlib.md5(data).digest()


def test_fnv1_gives_the_published_value():
    assert _core.fnv1_64(b"foobar", 0xCBF29CE484222325) == 0x340D8765A4DDA9C2


@pytest.mark.parametrize("near", [4, 256, 512, 1 << 16, 70000])
def test_the_magic_is_found_across_every_boundary(near):
    for at in range(near - 4, near + 4):
        data = (b"DXB" * at)[:at] + b"DXBC" + b"XBC" * 200

        assert _core.find_magic(data, 0, len(data)) == _core.find_magic(data, at, at + 4) == at
        assert _core.find_magic(data, at + 1, len(data)) == _core.find_magic(data, 0, at + 3) == -1
