"""The shader flags of an entry point, and the hardware features (as SFI0 numbers them) that they stand for."""

from typing import NamedTuple

from dxilkit.data.operations import read_table


class Feature(NamedTuple):
    name: str
    description: str  # as the compilers' listings word it


_ROWS = read_table("flags")[1:]
# Masks, under the names that the operation table uses. Derivatives have a flag for the module and one for a function.
FLAGS = {flag: sum(1 << int(row[0]) for row in _ROWS if row[1] == flag) for _, flag, *_ in _ROWS if flag}
# By bit number. Bits from 40 up describe a library function and demand nothing of the hardware.
FEATURES = dict(sorted((int(bit), Feature(*words)) for _, _, bit, *words in _ROWS if bit))
_FEATURE_BITS = [(int(flag), int(feature)) for flag, _, feature, *_ in _ROWS if flag and feature]
_MINIMUM_PRECISION_FEATURE, _NATIVE_LOW_PRECISION_FEATURE = 1 << 4, 1 << 18


def feature_mask(flags: int) -> int:
    """What SFI0 holds for a module with these flags."""
    mask = sum(1 << feature for flag, feature in _FEATURE_BITS if flags >> flag & 1)
    if flags & FLAGS["low_precision"]:
        mask |= _NATIVE_LOW_PRECISION_FEATURE if flags & FLAGS["native_low_precision"] else _MINIMUM_PRECISION_FEATURE
    return mask
