"""The RDAT part: a library's resources, functions and subobjects. The records are those of RDAT_LibraryTypes.inl."""

from typing import Any, NamedTuple

from construct import Int8ul, Int16ul, Int32ul, Int64ul, Padding, StopIf, this

from dxilkit.container.enums import CLASSES, KINDS, flag_names, range_size
from dxilkit.container.part import Part
from dxilkit.container.rdat_nodes import NodeInfo, read_node
from dxilkit.container.rdat_tables import DIMENSIONS, STRING, STRINGS, Tables, reference, row
from dxilkit.container.schema import OPTIONAL_WORD, decoded, enumerator, pick, words
from dxilkit.container.stage_info import StageInfo
from dxilkit.container.subobjects import Subobject, read_subobjects
from dxilkit.stages import STAGES, stage_name

_RESOURCE_TABLE, _FUNCTION_TABLE = 3, 4
_RESOURCE_FLAGS = (
    "globally_coherent", "counter", "rasterizer_ordered", "dynamic_indexing", "atomics64", "reorder_coherent",
)  # fmt: skip
_FUNCTION_FLAGS = ("node_program_entry", "output_position_present", "depth_output", "sample_frequency", "uses_view_id")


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
    "resources" / reference(lambda tables, start: tables.references(_RESOURCE_TABLE, start)),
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
    "compute": (19, row("a compute shader", "threads" / DIMENSIONS, "groupshared_bytes" / Int32ul)),
    "mesh": (20, row(
        "a mesh shader", Padding(24), "threads" / DIMENSIONS,
        *words("groupshared_bytes", "view_id_groupshared_bytes", "payload_bytes"),
        "max_output_vertices" / Int16ul, "max_output_primitives" / Int16ul, "mesh_output_topology" / Int8ul,
    )),
    "amplification": (21, row("a shader", "threads" / DIMENSIONS, *words("groupshared_bytes", "payload_bytes"))),
}  # fmt: skip


def parse_rdat(part: Part) -> RuntimeData:
    tables = Tables(part)
    resources = tables.records(_RESOURCE_TABLE, _RESOURCE)
    functions = tuple(_function(tables, raw, resources) for raw in tables.records(_FUNCTION_TABLE, _FUNCTION))
    return RuntimeData(resources, functions, read_subobjects(tables))


def _function(tables: Tables, raw: Any, resources: tuple[RdatResource, ...]) -> RdatFunction:
    function = pick(RdatFunction, raw)._replace(resources=tuple(resources[index] for index in raw.resources))
    if raw.get("stage_record") is None:
        return function
    if function.stage == "node":
        node = read_node(tables, raw.stage_record)
        return function._replace(threads=node.threads, node=node)
    if function.stage not in _STAGE_TABLES or _STAGE_TABLES[function.stage][0] not in tables:
        return function
    table, schema = _STAGE_TABLES[function.stage]
    info = tables.record(table, raw.stage_record, schema)
    return function._replace(threads=info.get("threads"), info=pick(StageInfo, info))
