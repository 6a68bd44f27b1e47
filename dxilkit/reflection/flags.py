"""The shader flags of an entry point, and the hardware features (as SFI0 numbers them) that they stand for."""

EARLY_DEPTH_STENCIL = 1 << 3
LOW_PRECISION = 1 << 5
ALL_RESOURCES_BOUND = 1 << 8
NATIVE_LOW_PRECISION = 1 << 23

# The feature bit of each flag bit that has one of its own.
FEATURE_BITS = {
    2: 0, 6: 5, 7: 6, 9: 13, 10: 10, 11: 9, 12: 8, 13: 11, 14: 7, 15: 3, 16: 2, 17: 1, 18: 12, 19: 14, 20: 15, 21: 16,
    22: 17, 24: 19, 25: 20, 26: 21, 27: 22, 28: 23, 29: 24, 30: 25, 31: 26, 32: 28, 34: 29, 35: 30, 37: 31, 38: 32,
    39: 40, 40: 41,
}  # fmt: skip
_MINIMUM_PRECISION_FEATURE, _NATIVE_LOW_PRECISION_FEATURE = 1 << 4, 1 << 18


def feature_mask(flags: int) -> int:
    """What SFI0 holds for a module with these flags."""
    mask = sum(1 << feature for flag, feature in FEATURE_BITS.items() if flags >> flag & 1)
    if flags & LOW_PRECISION:
        mask |= _NATIVE_LOW_PRECISION_FEATURE if flags & NATIVE_LOW_PRECISION else _MINIMUM_PRECISION_FEATURE
    return mask
