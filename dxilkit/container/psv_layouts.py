"""The PSV0 part's layout, from DxilPipelineStateValidation.h. Each record grows at its end, and its size is stored."""

from typing import Any

from construct import (
    Bytes,
    Computed,
    GreedyBytes,
    If,
    Int8ul,
    Int16ul,
    Int32ul,
    Pointer,
    Rebuild,
    StopIf,
    Struct,
    Switch,
    len_,
    sum_,
    this,
)

from dxilkit.container.enums import KINDS
from dxilkit.container.schema import Record, Section, Table, enumerator, words
from dxilkit.stages import stage_name

INFO_SIZES = (24, 36, 48, 52, 56)  # by version
CLASS_OF_TYPE = {
    "Invalid": None, "Sampler": "sampler", "CBV": "cbuffer", "SRVTyped": "srv", "SRVRaw": "srv", "SRVStructured": "srv",
    "UAVTyped": "uav", "UAVRaw": "uav", "UAVStructured": "uav", "UAVStructuredWithCounter": "uav",
}  # fmt: skip

_RUNTIME_INFO = Record(
    "the runtime info",
    "stage_union" / Bytes(16),
    *words("min_wave_lanes", "max_wave_lanes"),
    StopIf(this._.info_size < INFO_SIZES[1]),
    "stage" / Int8ul,
    "uses_view_id" / Int8ul,
    "stage_word" / Int16ul,  # a geometry shader's vertex count, or patch constant vectors and a mesh's topology
    "element_counts" / Bytes(3),  # of inputs, outputs and patch constants
    "input_vectors" / Int8ul,
    "output_vectors" / Bytes(4),  # by stream
    "threads" / If(this._.info_size >= INFO_SIZES[2], Int32ul[3]),
    "entry_offset" / If(this._.info_size >= INFO_SIZES[3], Int32ul),
    "groupshared_bytes" / If(this._.info_size >= INFO_SIZES[4], Int32ul),
    stored_size=this.info_size,
)
_POSITION = "output_position_present" / Int8ul
_STAGE_UNION = {
    "vertex": Struct(_POSITION),
    "hull": Struct(
        *words("input_control_points", "output_control_points", "tessellator_domain", "tessellator_output_primitive")
    ),
    "domain": Struct("input_control_points" / Int32ul, _POSITION, "padding" / Bytes(3), "tessellator_domain" / Int32ul),
    "geometry": Struct(*words("input_primitive", "output_topology", "output_stream_mask"), _POSITION),
    "pixel": Struct("depth_output" / Int8ul, "sample_frequency" / Int8ul),
    "mesh": Struct(
        *words("groupshared_bytes", "view_id_groupshared_bytes", "payload_bytes"),
        "max_output_vertices" / Int16ul,
        "max_output_primitives" / Int16ul,
    ),
    "amplification": Struct("payload_bytes" / Int32ul),
}
_RESOURCE = Record(
    "a resource",
    "type" / enumerator(tuple(CLASS_OF_TYPE)),
    *words("space", "lower", "upper"),
    StopIf(this._.resource_size < 24),
    "kind" / enumerator(KINDS),
    "flags" / Int32ul,
    stored_size=this.resource_size,
)
_ELEMENT = Record(
    "an element",
    *words("name_offset", "first_index"),
    "rows" / Int8ul,
    "start_row" / Int8ul,
    "placement" / Int8ul,  # columns in bits 0 to 3, start column in 4 and 5, allocated in 6
    "kind" / Int8ul,
    "type" / Int8ul,
    "interpolation" / Int8ul,
    "indexing" / Int8ul,  # dynamic index mask in bits 0 to 3, stream in 4 and 5
    "reserved" / Int8ul,
    stored_size=this.element_size,
)


def mask_shapes(stage: str | None, info: Any) -> list[tuple[int, int]]:
    """How many masks each dependency table has, and the bytes in one. The view ID's five tables come first."""
    patch_vectors = info["stage_word"] & 0xFF
    streams = info["output_vectors"] if stage == "geometry" else (info["output_vectors"][0], 0, 0, 0)
    widths = [(vectors + 7) // 8 * 4 for vectors in (*streams, patch_vectors if stage in ("hull", "mesh") else 0)]
    inputs = 0 if stage == "mesh" else 4 * info["input_vectors"]
    shapes = [(rows, width) for rows in (int(bool(info["uses_view_id"])), inputs) for width in widths]
    shapes.append((4 * patch_vectors if stage == "domain" else 0, widths[0]))
    return [(rows if width else 0, width) for rows, width in shapes]


def _masks_size(context: Any) -> int:
    return sum(rows * width for rows, width in mask_shapes(context["_"]["stage"], context["_"]["info"]))


_SIGNATURES = Struct(
    "string_table_size" / Int32ul,
    "strings" / Section("the string table", this.string_table_size),
    "index_table_size" / Int32ul,
    "indices" / Section("the semantic index table", 4 * this.index_table_size),
    "element_count" / Computed(sum_(this._.info.element_counts)),
    "element_size" / If(this.element_count, Int32ul),
    "elements" / Table("the signatures", this.element_count, _ELEMENT),
    "masks" / Section("the list of dependency masks", _masks_size),
)
PSV0 = Struct(
    "info_size" / Int32ul,
    "info" / _RUNTIME_INFO,
    "stage" / Computed(lambda raw: stage_name(raw["info"]["stage"]) if "stage" in raw["info"] else raw["_"]["stage"]),
    "stage_info" / Pointer(4, Switch(this.stage, _STAGE_UNION, Struct())),
    "resource_count" / Rebuild(Int32ul, len_(this.resources)),
    "resource_size" / If(this.resource_count, Int32ul),
    "resources" / Table("the resource table", this.resource_count, _RESOURCE),
    "signatures" / If(this.info_size >= INFO_SIZES[1], _SIGNATURES),
    "newer" / GreedyBytes,
)
