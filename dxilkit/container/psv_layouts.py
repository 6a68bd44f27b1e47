"""The records of the PSV0 part, from DxilPipelineStateValidation.h. Each grows at its end, and its size is stored."""

from construct import Bytes, Int8ul, Int16ul, Int32ul, Padding

from dxilkit.container.layout import Layout

_INFO_0 = Layout(Padding(16), "min_wave_lanes" / Int32ul, "max_wave_lanes" / Int32ul)
_INFO_1 = _INFO_0.extended(
    "stage" / Int8ul,
    "uses_view_id" / Int8ul,
    "stage_word" / Int16ul,  # a geometry shader's vertex count, or patch constant vectors and a mesh's topology
    "input_elements" / Int8ul,
    "output_elements" / Int8ul,
    "patch_constant_elements" / Int8ul,
    "input_vectors" / Int8ul,
    "output_vectors" / Bytes(4),  # by stream
)
_INFO_2 = _INFO_1.extended("threads_x" / Int32ul, "threads_y" / Int32ul, "threads_z" / Int32ul)
_INFO_3 = _INFO_2.extended("entry_offset" / Int32ul)
RUNTIME_INFO = (_INFO_0, _INFO_1, _INFO_2, _INFO_3, _INFO_3.extended("groupshared_bytes" / Int32ul))

# The first 16 bytes of the runtime info.
STAGE_INFO = {
    "vertex": Layout("output_position_present" / Int8ul),
    "hull": Layout(
        "input_control_points" / Int32ul,
        "output_control_points" / Int32ul,
        "tessellator_domain" / Int32ul,
        "tessellator_output_primitive" / Int32ul,
    ),
    "domain": Layout(
        "input_control_points" / Int32ul, "output_position_present" / Int8ul, Padding(3), "tessellator_domain" / Int32ul
    ),
    "geometry": Layout(
        "input_primitive" / Int32ul,
        "output_topology" / Int32ul,
        "output_stream_mask" / Int32ul,
        "output_position_present" / Int8ul,
    ),
    "pixel": Layout("depth_output" / Int8ul, "sample_frequency" / Int8ul),
    "mesh": Layout(
        "groupshared_bytes" / Int32ul,
        "view_id_groupshared_bytes" / Int32ul,
        "payload_bytes" / Int32ul,
        "max_output_vertices" / Int16ul,
        "max_output_primitives" / Int16ul,
    ),
    "amplification": Layout("payload_bytes" / Int32ul),
}

_RESOURCE_0 = Layout("type" / Int32ul, "space" / Int32ul, "lower" / Int32ul, "upper" / Int32ul)
RESOURCE = (_RESOURCE_0, _RESOURCE_0.extended("kind" / Int32ul, "flags" / Int32ul))

ELEMENT = Layout(
    "name_offset" / Int32ul,
    "first_index" / Int32ul,
    "rows" / Int8ul,
    "start_row" / Int8ul,
    "placement" / Int8ul,  # columns in bits 0 to 3, start column in 4 and 5, allocated in 6
    "kind" / Int8ul,
    "type" / Int8ul,
    "interpolation" / Int8ul,
    "indexing" / Int8ul,  # dynamic index mask in bits 0 to 3, stream in 4 and 5
    Padding(1),
)
