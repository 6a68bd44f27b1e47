"""A root signature in HLSL's syntax, which compiles back to the same bytes. Defaults are left out."""

import numpy as np

from dxilkit.container.enums import REGISTER_LETTERS, Names, flag_names, name_in
from dxilkit.container.root_signature import ROOT_FLAGS, DescriptorRange, RootParameter, RootSignature, StaticSampler

RANGE_KEYWORDS = {"srv": "SRV", "uav": "UAV", "cbuffer": "CBV", "sampler": "Sampler"}
DATA_FLAGS = {
    0: "DESCRIPTORS_VOLATILE", 1: "DATA_VOLATILE", 2: "DATA_STATIC_WHILE_SET_AT_EXECUTE", 3: "DATA_STATIC",
    16: "DESCRIPTORS_STATIC_KEEPING_BUFFER_BOUNDS_CHECKS",
}  # fmt: skip
SAMPLER_FLAGS = ("UINT_BORDER_COLOR", "NON_NORMALIZED_COORDINATES")
_REDUCTIONS = {0x000: "", 0x080: "COMPARISON_", 0x100: "MINIMUM_", 0x180: "MAXIMUM_"}
_BASIC_FILTERS = {
    0x00: "MIN_MAG_MIP_POINT", 0x01: "MIN_MAG_POINT_MIP_LINEAR", 0x04: "MIN_POINT_MAG_LINEAR_MIP_POINT",
    0x05: "MIN_POINT_MAG_MIP_LINEAR", 0x10: "MIN_LINEAR_MAG_MIP_POINT", 0x11: "MIN_LINEAR_MAG_POINT_MIP_LINEAR",
    0x14: "MIN_MAG_LINEAR_MIP_POINT", 0x15: "MIN_MAG_MIP_LINEAR", 0x54: "MIN_MAG_ANISOTROPIC_MIP_POINT",
    0x55: "ANISOTROPIC",
}  # fmt: skip
_FILTERS = {high | low: prefix + name for high, prefix in _REDUCTIONS.items() for low, name in _BASIC_FILTERS.items()}
_ADDRESSES = {1: "WRAP", 2: "MIRROR", 3: "CLAMP", 4: "BORDER", 5: "MIRROR_ONCE"}
_COMPARISONS = ("NONE", "NEVER", "LESS", "EQUAL", "LESS_EQUAL", "GREATER", "NOT_EQUAL", "GREATER_EQUAL", "ALWAYS")
_BORDERS = ("TRANSPARENT_BLACK", "OPAQUE_BLACK", "OPAQUE_WHITE", "OPAQUE_BLACK_UINT", "OPAQUE_WHITE_UINT")
# Each option of a static sampler: its field, its default, and the prefix and names of its values.
SAMPLER_OPTIONS: dict[str, tuple[str, float, str, Names]] = {
    "filter": ("filter", 0x55, "FILTER_", _FILTERS),
    **{f"address{axis}": (f"address_{axis.lower()}", 1, "TEXTURE_ADDRESS_", _ADDRESSES) for axis in "UVW"},
    "mipLODBias": ("mip_lod_bias", 0.0, "", ()),
    "maxAnisotropy": ("max_anisotropy", 16, "", ()),
    "comparisonFunc": ("comparison", 4, "COMPARISON_", _COMPARISONS),
    "borderColor": ("border_color", 2, "STATIC_BORDER_COLOR_", _BORDERS),
    "minLOD": ("min_lod", 0.0, "", ()),
    "maxLOD": ("max_lod", float(np.finfo(np.float32).max), "", ()),
}


def root_signature_text(root: RootSignature) -> str:
    """The root signature as HLSL text, with a line for its flags, each parameter and each static sampler."""
    flags = [_call("RootFlags", _flags(ROOT_FLAGS, root.flags))] if root.flags else []
    return ",\n".join([*flags, *map(_parameter, root.parameters), *map(_sampler, root.samplers)])


def _parameter(parameter: RootParameter) -> str:
    visibility = _visibility(parameter.visibility)
    if parameter.type == "table":
        return _call("DescriptorTable", *map(_range, parameter.ranges), visibility=visibility)
    if parameter.register is None:
        return _call(f"Parameter{parameter.type}", visibility=visibility)
    register = REGISTER_LETTERS.get(parameter.type, "b") + str(parameter.register)
    constants = [f"num32BitConstants={parameter.constants}"] if parameter.type == "constants" else []
    keyword, flags = "RootConstants" if constants else parameter.type.upper(), _flags(DATA_FLAGS, parameter.flags)
    return _call(keyword, *constants, register, space=parameter.space, visibility=visibility, flags=flags)


def _range(span: DescriptorRange) -> str:
    return _call(
        RANGE_KEYWORDS.get(span.resource_class, f"Range{span.resource_class}"),
        f"{REGISTER_LETTERS.get(span.resource_class, '')}{span.register}",
        numDescriptors="unbounded" if span.count is None else None if span.count == 1 else str(span.count),
        space=span.space,
        offset=None if span.offset is None else str(span.offset),
        flags=_flags(DATA_FLAGS, span.flags),
    )


def _sampler(sampler: StaticSampler) -> str:
    options: dict[str, str | int | None] = {}
    for option, (field, default, prefix, names) in SAMPLER_OPTIONS.items():
        if (value := getattr(sampler, field)) != default:
            name = str(np.float32(value)) if isinstance(value, float) else name_in(names, value)
            options[option] = name if name.isdigit() else prefix + name
    visibility, flags = _visibility(sampler.visibility), _flags(SAMPLER_FLAGS, sampler.flags)
    options |= {"space": sampler.space, "visibility": visibility, "flags": flags}
    return _call("StaticSampler", f"s{sampler.register}", **options)


def _call(keyword: str, *arguments: str, **options: str | int | None) -> str:
    """A clause such as `CBV(b0, space=1)`. An option that is None, empty or the number 0 is left out."""
    given = (f"{name}={value}" for name, value in options.items() if value)
    return f"{keyword}({', '.join((*arguments, *given))})"


def _flags(names: Names, flags: int | None) -> str:
    return " | ".join(flag_names(names, flags or 0))


def _visibility(name: str) -> str | None:
    return None if name == "all" else f"SHADER_VISIBILITY_{name.upper()}"
