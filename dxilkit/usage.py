"""The number types and features that a shader's code uses."""

from typing import NamedTuple


class Usage(NamedTuple):
    """What the instructions use, whatever the stored flags say."""

    fp16: bool = False
    int16: bool = False
    min_fp16: bool = False
    min_int16: bool = False
    fp64: bool = False
    int64: bool = False
    workgroup_id: bool = False
    local_invocation_id: bool = False
    global_invocation_id: bool = False
    discard: bool = False
    derivatives: bool = False
    wave_ops: bool = False
    quad_ops: bool = False
    ray_query: bool = False
    ray_tracing: bool = False
    barriers: bool = False
    atomics: bool = False
    atomics64: bool = False
    resource_heap: bool = False
    sampler_heap: bool = False
    non_uniform_indexing: bool = False
    groupshared_bytes: int = 0


# Native code gives the flags as one mask.
USAGE_BITS = {name: 1 << bit for bit, name in enumerate(Usage._fields) if name != "groupshared_bytes"}
