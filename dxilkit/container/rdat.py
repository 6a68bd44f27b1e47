"""The RDAT part: a library's resources, functions and subobjects. The records are those of RDAT_LibraryTypes.inl."""

from typing import Any, NamedTuple

from construct import Computed, Int8ul, Int16ul, Int32ul, Int64ul, Padding, StopIf, Struct, this

from dxilkit.container.enums import CLASSES, KINDS, flag_names, name_in, range_size
from dxilkit.container.part import Part
from dxilkit.container.psv import StageInfo
from dxilkit.container.rdat_tables import STRING, STRINGS, Tables, reference, row, rows_of, union
from dxilkit.container.schema import OPTIONAL_WORD, decoded, enumerator, pick, words
from dxilkit.stages import STAGES, stage_name

SUBOBJECT_KINDS = {
    0: "StateObjectConfig", 1: "GlobalRootSignature", 2: "LocalRootSignature", 8: "SubobjectToExportsAssociation",
    9: "RaytracingShaderConfig", 10: "RaytracingPipelineConfig", 11: "HitGroup", 12: "RaytracingPipelineConfig1",
}  # fmt: skip
_SUBOBJECT_TABLE = 6
_ROOT_SIGNATURE = Struct("root_signature" / reference(lambda tables, run: tables.raw_bytes(*run), Int32ul[2]))
_SUBOBJECT_FIELDS = {  # RDAT_SubobjectTypes.inl
    "StateObjectConfig": Struct("flags" / Int32ul),
    "GlobalRootSignature": _ROOT_SIGNATURE,
    "LocalRootSignature": _ROOT_SIGNATURE,
    "SubobjectToExportsAssociation": Struct("subobject" / STRING, "exports" / STRINGS),
    "RaytracingShaderConfig": Struct(*words("max_payload_bytes", "max_attribute_bytes")),
    "RaytracingPipelineConfig": Struct("max_recursion_depth" / Int32ul),
    "RaytracingPipelineConfig1": Struct(*words("max_recursion_depth", "flags")),
    "HitGroup": Struct("hit_group_type" / Int32ul, "any_hit" / STRING, "closest_hit" / STRING, "intersection" / STRING),
}
_SUBOBJECT = row(
    "a subobject", "kind" / enumerator(SUBOBJECT_KINDS), "name" / STRING, *union("value", 16, _SUBOBJECT_FIELDS)
)
_RESOURCE_TABLE, _FUNCTION_TABLE = 3, 4
_ID_TABLE, _IO_ATTRIBUTE_TABLE, _ATTRIBUTE_TABLE, _IO_TABLE, _NODE_TABLE = range(7, 12)
_RESOURCE_FLAGS = (
    "globally_coherent", "counter", "rasterizer_ordered", "dynamic_indexing", "atomics64", "reorder_coherent",
)  # fmt: skip
_FUNCTION_FLAGS = ("node_program_entry", "output_position_present", "depth_output", "sample_frequency", "uses_view_id")
_LAUNCHES = ("invalid", "broadcasting", "coalescing", "thread", "mesh")
_IO_KINDS = {
    0x06: "NodeOutput", 0x09: "EmptyInput", 0x0A: "EmptyOutput", 0x16: "NodeOutputArray", 0x1A: "EmptyOutputArray",
    0x21: "ThreadNodeInputRecord", 0x25: "RWThreadNodeInputRecord", 0x26: "ThreadNodeOutputRecords",
    0x41: "GroupNodeInputRecords", 0x45: "RWGroupNodeInputRecords", 0x46: "GroupNodeOutputRecords",
    0x61: "DispatchNodeInputRecord", 0x65: "RWDispatchNodeInputRecord",
}  # fmt: skip


class Subobject(NamedTuple):
    """A ray tracing subobject. A field is None unless its kind has it."""

    kind: str
    name: str
    flags: int | None = None
    root_signature: bytes | None = None  # the data of an RTS0 part
    subobject: str | None = None
    exports: tuple[str, ...] | None = None
    max_payload_bytes: int | None = None
    max_attribute_bytes: int | None = None
    max_recursion_depth: int | None = None
    hit_group_type: int | None = None  # 0 for triangles, 1 for procedural primitives
    any_hit: str | None = None
    closest_hit: str | None = None
    intersection: str | None = None


def read_subobjects(tables: Tables) -> tuple[Subobject, ...]:
    return tuple(pick(Subobject, raw | (raw.value or {})) for raw in tables.records(_SUBOBJECT_TABLE, _SUBOBJECT))


class NodeId(NamedTuple):
    name: str
    array_index: int


class GridField(NamedTuple):
    """Where a record holds its SV_DispatchGrid."""

    offset: int
    components: int
    component_type: int  # a DXIL::ComponentType


class NodeIo(NamedTuple):
    kind: str
    tracks_input_sharing: bool
    globally_coherent: bool
    output_id: NodeId | None = None
    max_records: int | None = None
    max_records_shared_with: int | None = None
    record_size: int | None = None
    dispatch_grid: GridField | None = None
    array_size: int | None = None
    allow_sparse_nodes: int | None = None
    record_alignment: int | None = None


class NodeInfo(NamedTuple):
    launch: str
    groupshared_bytes: int
    inputs: tuple[NodeIo, ...]
    outputs: tuple[NodeIo, ...]
    id: NodeId | None = None
    threads: tuple[int, ...] | None = None
    share_input_of: NodeId | None = None
    dispatch_grid: tuple[int, ...] | None = None
    max_recursion_depth: int | None = None
    local_root_arguments_index: int | None = None
    max_dispatch_grid: tuple[int, ...] | None = None


class RdatResource(NamedTuple):
    name: str
    resource_class: str
    kind: str
    id: int
    space: int
    lower: int
    upper: int
    flags: tuple[str, ...]

    @property
    def count(self) -> int | None:  # type: ignore[override]
        return range_size(self.lower, self.upper)


class RdatFunction(NamedTuple):
    name: str
    unmangled_name: str
    stage: str | None  # None unless it is an entry point
    resources: tuple[RdatResource, ...]
    dependencies: tuple[str, ...]  # the functions that it calls and the library does not define
    payload_bytes: int
    attribute_bytes: int
    feature_flags: int  # as in SFI0
    stages: tuple[str, ...]  # those that can run it
    min_model: str
    # These come with validator 1.8.
    min_wave_lanes: int | None = None
    max_wave_lanes: int | None = None
    flags: tuple[str, ...] | None = None
    threads: tuple[int, ...] | None = None
    info: StageInfo | None = None
    node: NodeInfo | None = None


class RuntimeData(NamedTuple):
    resources: tuple[RdatResource, ...]
    functions: tuple[RdatFunction, ...]
    subobjects: tuple[Subobject, ...]


def _attributes(table: int, holder: Any, **fields: Any) -> Any:
    """A reference to pairs of a kind and a value, as a dict. A value is a word, unless it is in `fields`.

    The kinds count from 1, through the fields of `holder` that have a default.
    """
    values = dict.fromkeys(holder._field_defaults, Int32ul) | fields
    pair = row("an attribute", "kind" / enumerator(("none", *values)), *union("value", 4, values))
    return decoded(rows_of(table, pair), lambda pairs: {pair.kind: pair.value for pair in pairs})


_XYZ = reference(lambda tables, start: (*tables.indices(start), 1, 1, 1)[:3])  # trailing ones may be left out
_ID_RECORD = row("a node's ID", "name" / STRING, "array_index" / Int32ul, into=NodeId)
_ID = reference(lambda tables, index: tables.record(_ID_TABLE, index, _ID_RECORD))
_GRID = decoded(Int32ul, lambda word: GridField(word & 0xFFFF, word >> 16 & 3, word >> 18))
_IO = row(
    "a node's input or output",
    "kind" / decoded(Int8ul, lambda bits: name_in(_IO_KINDS, bits & 0x7F)),
    "flags" / Int8ul,
    Padding(2),
    "tracks_input_sharing" / Computed(this.flags & 1 != 0),
    "globally_coherent" / Computed(this.flags & 2 != 0),
    "embedded" / _attributes(_IO_ATTRIBUTE_TABLE, NodeIo, output_id=_ID, dispatch_grid=_GRID),
    into=NodeIo,
)
_NODE_ATTRIBUTES = {"id": _ID, "share_input_of": _ID, "threads": _XYZ, "dispatch_grid": _XYZ, "max_dispatch_grid": _XYZ}
_NODE = row(
    "a node",
    "launch" / enumerator(_LAUNCHES),
    "groupshared_bytes" / Int32ul,
    "embedded" / _attributes(_ATTRIBUTE_TABLE, NodeInfo, **_NODE_ATTRIBUTES),
    "outputs" / rows_of(_IO_TABLE, _IO),
    "inputs" / rows_of(_IO_TABLE, _IO),
    into=NodeInfo,
)
_RESOURCE = row(
    "a resource",
    "resource_class" / enumerator(CLASSES),
    "kind" / enumerator(KINDS),
    *words("id", "space", "lower", "upper"),
    "name" / STRING,
    "flags" / decoded(Int32ul, lambda bits: flag_names(_RESOURCE_FLAGS, bits)),
    into=RdatResource,
)
_LANES = decoded(Int8ul, lambda lanes: lanes or None)
_FUNCTION = row(
    "a function",
    "name" / STRING,
    "unmangled_name" / STRING,
    "resources" / reference(Tables.indices),
    "dependencies" / STRINGS,
    "stage" / decoded(Int32ul, lambda kind: None if stage_name(kind) == "library" else stage_name(kind)),
    *words("payload_bytes", "attribute_bytes"),
    "feature_flags" / Int64ul,
    "stages" / decoded(Int32ul, lambda bits: flag_names(STAGES, bits & ((1 << len(STAGES)) - 1))),
    "min_model" / decoded(Int8ul, lambda model: f"{model >> 4}.{model & 15}"),
    Padding(3),
    StopIf(this._.stride < 52),
    "min_wave_lanes" / _LANES,
    "max_wave_lanes" / _LANES,
    "flags" / decoded(Int16ul, lambda bits: flag_names(_FUNCTION_FLAGS, bits)),
    "stage_record" / OPTIONAL_WORD,
)
# The tables that only preview compilers write. The padding is signatures and masks, which the module holds too.
_STAGE_TABLES = {
    "hull": (16, row(
        "a hull shader", Padding(44), "input_control_points" / Int8ul, "output_control_points" / Int8ul,
        "tessellator_domain" / Int8ul, "tessellator_output_primitive" / Int8ul,
    )),
    "domain": (17, row("a domain shader", Padding(36), "input_control_points" / Int8ul, "tessellator_domain" / Int8ul)),
    "geometry": (18, row(
        "a geometry shader", Padding(24), "input_primitive" / Int8ul, "output_topology" / Int8ul,
        "max_vertex_count" / Int8ul, "output_stream_mask" / Int8ul,
    )),
    "compute": (19, row("a compute shader", "threads" / _XYZ, "groupshared_bytes" / Int32ul)),
    "mesh": (20, row(
        "a mesh shader", Padding(24), "threads" / _XYZ,
        *words("groupshared_bytes", "view_id_groupshared_bytes", "payload_bytes"),
        "max_output_vertices" / Int16ul, "max_output_primitives" / Int16ul, "mesh_output_topology" / Int8ul,
    )),
    "amplification": (21, row("a shader", "threads" / _XYZ, *words("groupshared_bytes", "payload_bytes"))),
}  # fmt: skip


def parse_rdat(part: Part) -> RuntimeData:
    tables = Tables(part)
    resources = tables.records(_RESOURCE_TABLE, _RESOURCE)
    functions = tuple(_function(tables, raw, resources) for raw in tables.records(_FUNCTION_TABLE, _FUNCTION))
    return RuntimeData(resources, functions, read_subobjects(tables))


def _function(tables: Tables, raw: Any, resources: tuple[RdatResource, ...]) -> RdatFunction:
    tables.require(_RESOURCE_TABLE, max(raw.resources, default=-1))
    function: RdatFunction = pick(RdatFunction, raw | {"resources": tuple(resources[at] for at in raw.resources)})
    if raw.get("stage_record") is None:
        return function
    if function.stage == "node":
        node = tables.record(_NODE_TABLE, raw.stage_record, _NODE)
        return function._replace(threads=node.threads, node=node)
    if function.stage not in _STAGE_TABLES or _STAGE_TABLES[function.stage][0] not in tables:
        return function
    table, schema = _STAGE_TABLES[function.stage]
    info = tables.record(table, raw.stage_record, schema)
    return function._replace(threads=info.get("threads"), info=pick(StageInfo, info))
