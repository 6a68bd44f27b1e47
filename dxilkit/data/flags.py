"""The shader flags of an entry point, and the hardware features (as SFI0 numbers them) that they stand for."""

_BITS = {
    "no_refactoring": 1, "doubles": 2, "early_depth_stencil": 3, "raw_buffers": 4, "low_precision": 5,
    "double_extensions": 6, "msad": 7, "all_resources_bound": 8, "inner_coverage": 10, "tiled_resources": 12,
    "uav_load_formats": 13, "many_uavs": 15, "uavs": 16, "ordered_views": 18, "wave_ops": 19, "int64": 20,
    "view_id": 21, "barycentrics": 22, "native_low_precision": 23, "shading_rate": 24, "raytracing_1_1": 25,
    "sampler_feedback": 26, "typed_atomic64": 27, "groupshared_atomic64": 28, "resource_heap": 30, "sampler_heap": 31,
    "heap_atomic64": 32, "uavs_may_not_alias": 33, "advanced_textures": 34, "writable_msaa": 35,
    "compare_gradient_or_bias": 37, "command_info": 38, "group": 40,
}  # fmt: skip
# Masks, under the names that the operation table uses. Derivatives have a flag for the module and one for a function.
FLAGS = {name: 1 << bit for name, bit in _BITS.items()} | {"derivatives": 1 << 29 | 1 << 39}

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
    if flags & FLAGS["low_precision"]:
        mask |= _NATIVE_LOW_PRECISION_FEATURE if flags & FLAGS["native_low_precision"] else _MINIMUM_PRECISION_FEATURE
    return mask
