import random

import pytest

from dxilkit import _core


@pytest.mark.parametrize("near", [4, 256, 512, 1 << 16, 70000])
def test_the_magic_is_found_across_every_boundary(near):
    for at in range(near - 4, near + 4):
        data = (b"DXB" * at)[:at] + b"DXBC" + b"XBC" * 200

        assert _core.find_magic(data, 0, len(data)) == _core.find_magic(data, at, at + 4) == at
        assert _core.find_magic(data, at + 1, len(data)) == _core.find_magic(data, 0, at + 3) == -1


def test_words_are_found_as_python_finds_them():
    chance = random.Random(0)
    for _ in range(2000):
        data, *words = (bytes(chance.choices(b"ab\0\xff", k=chance.randrange(1, most))) for most in (12, 5, 5))

        assert _core.Words(words).occur_in(data) == any(word in data for word in words)
