"""The RDAT part: a library's resources, functions and subobjects. The records are those of RDAT_LibraryTypes.inl."""

from typing import Any, NamedTuple

from construct import Int8ul, Int16ul, Int32ul, Int64ul, Padding

from dxilkit.container.enums import CLASSES, KINDS, UNSET, flag_names, name_in, range_size
from dxilkit.container.layout import Layout
from dxilkit.container.part import Part
from dxilkit.container.rdat_nodes import NodeInfo, read_node
from dxilkit.container.rdat_tables import Tables
from dxilkit.container.stage_info import StageInfo
from dxilkit.container.subobjects import Subobject, read_subobjects
from dxilkit.stages import STAGES, stage_name

_RESOURCE_TABLE, _FUNCTION_TABLE = 3, 4
_RESOURCE = Layout(
    "resource_class" / Int32ul,
    "kind" / Int32ul,
    "id" / Int32ul,
    "space" / Int32ul,
    "lower" / Int32ul,
    "upper" / Int32ul,
    "name" / Int32ul,
    "flags" / Int32ul,
)
_FUNCTION_1 = Layout(
    "name" / Int32ul,
    "unmangled_name" / Int32ul,
    "resources" / Int32ul,
    "dependencies" / Int32ul,
    "stage" / Int32ul,
    "payload_bytes" / Int32ul,
    "attribute_bytes" / Int32ul,
    "feature_flags" / Int64ul,
    "stages" / Int32ul,
    "min_model" / Int8ul,
    Padding(3),
)
_FUNCTION_2 = _FUNCTION_1.extended(
    "min_wave_lanes" / Int8ul, "max_wave_lanes" / Int8ul, "flags" / Int16ul, "stage_record" / Int32ul
)
# The tables that only preview compilers write. The padding is signatures and masks, which the module holds too.
_STAGE_TABLES = {
    "hull": (16, Layout(
        Padding(44), "input_control_points" / Int8ul, "output_control_points" / Int8ul, "tessellator_domain" / Int8ul,
        "tessellator_output_primitive" / Int8ul,
    )),
    "domain": (17, Layout(Padding(36), "input_control_points" / Int8ul, "tessellator_domain" / Int8ul)),
    "geometry": (18, Layout(
        Padding(24), "input_primitive" / Int8ul, "output_topology" / Int8ul, "max_vertex_count" / Int8ul,
        "output_stream_mask" / Int8ul,
    )),
    "compute": (19, Layout("threads" / Int32ul, "groupshared_bytes" / Int32ul)),
    "mesh": (20, Layout(
        Padding(24), "threads" / Int32ul, "groupshared_bytes" / Int32ul, "view_id_groupshared_bytes" / Int32ul,
        "payload_bytes" / Int32ul, "max_output_vertices" / Int16ul, "max_output_primitives" / Int16ul,
        "mesh_output_topology" / Int8ul,
    )),
    "amplification": (21, Layout("threads" / Int32ul, "groupshared_bytes" / Int32ul, "payload_bytes" / Int32ul)),
}  # fmt: skip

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


def parse_rdat(part: Part) -> RuntimeData:
    tables = Tables(part)
    functions = tables.records(_FUNCTION_TABLE, _FUNCTION_1, _FUNCTION_2)
    resources = tuple(_resource(tables, record) for record in tables.records(_RESOURCE_TABLE, _RESOURCE))
    return RuntimeData(
        resources, tuple(_function(tables, record, resources) for record in functions), read_subobjects(tables)
    )


def _resource(tables: Tables, record: Any) -> RdatResource:
    return RdatResource(
        tables.string(record.name),
        name_in(CLASSES, record.resource_class),
        name_in(KINDS, record.kind),
        record.id,
        record.space,
        record.lower,
        record.upper,
        flag_names(_RESOURCE_FLAGS, record.flags),
    )


def _function(tables: Tables, record: Any, resources: tuple[RdatResource, ...]) -> RdatFunction:
    stage = stage_name(record.stage)
    function = RdatFunction(
        tables.string(record.name),
        tables.string(record.unmangled_name),
        None if stage == "library" else stage,
        tuple(resources[index] for index in tables.references(_RESOURCE_TABLE, record.resources)),
        tables.strings(record.dependencies),
        record.payload_bytes,
        record.attribute_bytes,
        record.feature_flags,
        flag_names(STAGES, record.stages & ((1 << len(STAGES)) - 1)),
        f"{record.min_model >> 4}.{record.min_model & 15}",
    )
    if not hasattr(record, "stage_record"):
        return function
    function = function._replace(
        min_wave_lanes=record.min_wave_lanes or None,
        max_wave_lanes=record.max_wave_lanes or None,
        flags=flag_names(_FUNCTION_FLAGS, record.flags),
    )
    return function if record.stage_record == UNSET else _with_stage_record(function, tables, record.stage_record)


def _with_stage_record(function: RdatFunction, tables: Tables, index: int) -> RdatFunction:
    if function.stage == "node":
        node = read_node(tables, index)
        return function._replace(threads=node.threads, node=node)
    if function.stage not in _STAGE_TABLES or _STAGE_TABLES[function.stage][0] not in tables:
        return function
    table, layout = _STAGE_TABLES[function.stage]
    fields = vars(tables.record(table, index, layout))
    threads = tables.dimensions(fields.pop("threads")) if "threads" in fields else None
    return function._replace(threads=threads, info=StageInfo(**fields))
