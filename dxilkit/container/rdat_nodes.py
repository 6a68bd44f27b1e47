"""What RDAT says of a work graph's node shaders. The records are those of RDAT_LibraryTypes.inl."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from construct import Int32ul

from dxilkit.container.enums import name_in
from dxilkit.container.layout import Layout
from dxilkit.container.rdat_tables import Tables

_ID_TABLE, _IO_ATTRIBUTE_TABLE, _ATTRIBUTE_TABLE, _IO_TABLE, _NODE_TABLE = range(7, 12)
_ID = Layout("name" / Int32ul, "index" / Int32ul)
_ATTRIBUTE = Layout("kind" / Int32ul, "value" / Int32ul)
_IO = Layout("flags" / Int32ul, "attributes" / Int32ul)
_NODE = Layout(
    "launch" / Int32ul, "groupshared_bytes" / Int32ul, "attributes" / Int32ul, "outputs" / Int32ul, "inputs" / Int32ul
)

_LAUNCHES = ("invalid", "broadcasting", "coalescing", "thread", "mesh")
_IO_KINDS = {
    0x06: "NodeOutput", 0x09: "EmptyInput", 0x0A: "EmptyOutput", 0x16: "NodeOutputArray", 0x1A: "EmptyOutputArray",
    0x21: "ThreadNodeInputRecord", 0x25: "RWThreadNodeInputRecord", 0x26: "ThreadNodeOutputRecords",
    0x41: "GroupNodeInputRecords", 0x45: "RWGroupNodeInputRecords", 0x46: "GroupNodeOutputRecords",
    0x61: "DispatchNodeInputRecord", 0x65: "RWDispatchNodeInputRecord",
}  # fmt: skip
_IO_KIND_MASK, _TRACKS_SHARING, _GLOBALLY_COHERENT = 0x7F, 0x100, 0x200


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


def read_node(tables: Tables, index: int) -> NodeInfo:
    node = tables.record(_NODE_TABLE, index, _NODE)
    inputs, outputs = (tuple(_io(tables, io) for io in tables.indices(ios)) for ios in (node.inputs, node.outputs))
    attributes = _attributes(tables, _ATTRIBUTE_TABLE, node.attributes, _NODE_ATTRIBUTES)
    return NodeInfo(name_in(_LAUNCHES, node.launch), node.groupshared_bytes, inputs, outputs, **attributes)


def _io(tables: Tables, index: int) -> NodeIo:
    io = tables.record(_IO_TABLE, index, _IO)
    return NodeIo(
        name_in(_IO_KINDS, io.flags & _IO_KIND_MASK),
        bool(io.flags & _TRACKS_SHARING),
        bool(io.flags & _GLOBALLY_COHERENT),
        **_attributes(tables, _IO_ATTRIBUTE_TABLE, io.attributes, _IO_ATTRIBUTES),
    )


def _id(tables: Tables, index: int) -> NodeId:
    record = tables.record(_ID_TABLE, index, _ID)
    return NodeId(tables.string(record.name), record.index)


def _grid_field(_: Tables, value: int) -> GridField:
    return GridField(value & 0xFFFF, value >> 16 & 3, value >> 18)


def _number(_: Tables, value: int) -> int:
    return value


# For each kind of attribute, its field and what its value means.
_Meanings = Mapping[int, tuple[str, Callable[[Tables, int], object]]]
_NODE_ATTRIBUTES: _Meanings = {
    1: ("id", _id),
    2: ("threads", Tables.dimensions),
    3: ("share_input_of", _id),
    4: ("dispatch_grid", Tables.dimensions),
    5: ("max_recursion_depth", _number),
    6: ("local_root_arguments_index", _number),
    7: ("max_dispatch_grid", Tables.dimensions),
}
_IO_ATTRIBUTES: _Meanings = {
    1: ("output_id", _id),
    2: ("max_records", _number),
    3: ("max_records_shared_with", _number),
    4: ("record_size", _number),
    5: ("dispatch_grid", _grid_field),
    6: ("array_size", _number),
    7: ("allow_sparse_nodes", _number),
    8: ("record_alignment", _number),
}


def _attributes(tables: Tables, table: int, start: int, meanings: _Meanings) -> dict[str, Any]:
    fields = {}
    for index in tables.indices(start):
        attribute = tables.record(table, index, _ATTRIBUTE)
        if attribute.kind in meanings:
            name, read = meanings[attribute.kind]
            fields[name] = read(tables, attribute.value)
    return fields
