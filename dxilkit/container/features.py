"""The SFI0 part: the optional hardware features that a shader needs."""

from typing import NamedTuple

from construct import Int64ul

from dxilkit.container.enums import flag_names
from dxilkit.container.part import Part
from dxilkit.container.schema import Record

_FEATURE_INFO = Record("the feature mask", "flags" / Int64ul)


class Feature(NamedTuple):
    name: str
    description: str  # as `dxc -dumpbin` words it


# By bit number. Bits from 40 up describe a library function and demand nothing of the hardware.
FEATURES = {
    0: Feature("doubles", "Double-precision floating point"),
    1: Feature("raw_and_structured_buffers", "Raw and Structured buffers"),
    2: Feature("uavs_at_every_stage", "UAVs at every shader stage"),
    3: Feature("uav_slots_64", "64 UAV slots"),
    4: Feature("minimum_precision", "Minimum-precision data types"),
    5: Feature("double_extensions", "Double-precision extensions for 11.1"),
    6: Feature("shader_extensions_11_1", "Shader extensions for 11.1"),
    7: Feature("level_9_comparison_filtering", "Comparison filtering for feature level 9"),
    8: Feature("tiled_resources", "Tiled resources"),
    9: Feature("stencil_ref", "PS Output Stencil Ref"),
    10: Feature("inner_coverage", "PS Inner Coverage"),
    11: Feature("typed_uav_load_additional_formats", "Typed UAV Load Additional Formats"),
    12: Feature("rasterizer_ordered_views", "Raster Ordered UAVs"),
    13: Feature(
        "array_index_from_any_stage",
        "SV_RenderTargetArrayIndex or SV_ViewportArrayIndex from any shader feeding rasterizer",
    ),
    14: Feature("wave_ops", "Wave level operations"),
    15: Feature("int64_ops", "64-Bit integer"),
    16: Feature("view_id", "View Instancing"),
    17: Feature("barycentrics", "Barycentrics"),
    18: Feature("native_low_precision", "Use native low precision"),
    19: Feature("shading_rate", "Shading Rate"),
    20: Feature("raytracing_tier_1_1", "Raytracing tier 1.1 features"),
    21: Feature("sampler_feedback", "Sampler feedback"),
    22: Feature("atomic_int64_on_typed_resource", "64-bit Atomics on Typed Resources"),
    23: Feature("atomic_int64_on_groupshared", "64-bit Atomics on Group Shared"),
    24: Feature("derivatives_in_mesh_and_amplification", "Derivatives in mesh and amplification shaders"),
    25: Feature("resource_heap_indexing", "Resource descriptor heap indexing"),
    26: Feature("sampler_heap_indexing", "Sampler descriptor heap indexing"),
    27: Feature("wave_matrix", "Wave Matrix"),
    28: Feature("atomic_int64_on_heap_resource", "64-bit Atomics on Heap Resources"),
    29: Feature("advanced_texture_ops", "Advanced Texture Ops"),
    30: Feature("writeable_msaa_textures", "Writeable MSAA Textures"),
    31: Feature("sample_cmp_gradient_or_bias", "SampleCmp with gradient or bias"),
    32: Feature("extended_command_info", "Extended command info"),
    40: Feature("uses_derivatives", "Function uses derivatives"),
    41: Feature("requires_group", "Function requires visible group"),
}
_NAMES = {bit: feature.name for bit, feature in FEATURES.items()}


def parse_features(part: Part) -> int:
    return int(part.parse(_FEATURE_INFO).flags)


def build_features(flags: int) -> bytes:
    return bytes(_FEATURE_INFO.build({"flags": flags}))


def feature_names(flags: int) -> tuple[str, ...]:
    return flag_names(_NAMES, flags)
