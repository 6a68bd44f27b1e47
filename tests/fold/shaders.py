"""The fold fixtures, and a comparison of what two shaders write."""

from fold.evaluator import Device, run
from support import FIXTURES

import dxilkit

WHITE = (1, 1, 1, 1)


def shader(name, folder="fold"):
    return dxilkit.load(FIXTURES / folder / f"{name}_dxc16.dxil")


def assert_same_output(original, folded, textures, constants=(), function=0):
    """The folded shader runs on a device that lacks the textures, so it cannot get their values from there."""
    for seed in range(3):
        expected = run(original.data, Device(textures, constants, seed), function)
        assert expected
        assert run(folded.data, Device({}, constants, seed), function) == expected
