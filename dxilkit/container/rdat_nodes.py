"""What RDAT says of a work graph's node shaders. The records are those of RDAT_LibraryTypes.inl."""

from typing import Any, NamedTuple

from construct import Int32ul

from dxilkit.container.enums import name_in
from dxilkit.container.rdat_tables import DIMENSIONS, STRING, Tables, reference, row, rows_of, union
from dxilkit.container.schema import decoded, enumerator, pick

_ID_TABLE, _IO_ATTRIBUTE_TABLE, _ATTRIBUTE_TABLE, _IO_TABLE, _NODE_TABLE = range(7, 12)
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


def _attributes(table: int, **fields: Any) -> Any:
    """A reference to pairs of a kind and a value, as a dict. The kinds count from 1, in the order of `fields`."""
    pair = row("an attribute", "kind" / enumerator(("none", *fields)), *union(4, fields))
    return decoded(rows_of(table, pair), lambda pairs: {pair.kind: pair.value for pair in pairs})


_ID_RECORD = row("a node's ID", "name" / STRING, "array_index" / Int32ul, into=NodeId)
_ID = reference(lambda tables, index: tables.record(_ID_TABLE, index, _ID_RECORD))
_IO_ATTRIBUTES = _attributes(
    _IO_ATTRIBUTE_TABLE,
    output_id=_ID,
    max_records=Int32ul,
    max_records_shared_with=Int32ul,
    record_size=Int32ul,
    dispatch_grid=decoded(Int32ul, lambda word: GridField(word & 0xFFFF, word >> 16 & 3, word >> 18)),
    array_size=Int32ul,
    allow_sparse_nodes=Int32ul,
    record_alignment=Int32ul,
)
_NODE_ATTRIBUTES = _attributes(
    _ATTRIBUTE_TABLE,
    id=_ID,
    threads=DIMENSIONS,
    share_input_of=_ID,
    dispatch_grid=DIMENSIONS,
    max_recursion_depth=Int32ul,
    local_root_arguments_index=Int32ul,
    max_dispatch_grid=DIMENSIONS,
)
_IO = row("a node's input or output", "flags" / Int32ul, "attributes" / _IO_ATTRIBUTES)
_IOS = decoded(rows_of(_IO_TABLE, _IO), lambda rows: tuple(map(_io, rows)))
_NODE = row(
    "a node",
    "launch" / enumerator(_LAUNCHES),
    "groupshared_bytes" / Int32ul,
    "attributes" / _NODE_ATTRIBUTES,
    "outputs" / _IOS,
    "inputs" / _IOS,
)


def read_node(tables: Tables, index: int) -> NodeInfo:
    raw = tables.record(_NODE_TABLE, index, _NODE)
    return pick(NodeInfo, raw | raw.attributes)


def _io(raw: Any) -> NodeIo:
    return pick(NodeIo, raw.attributes)._replace(
        kind=name_in(_IO_KINDS, raw.flags & _IO_KIND_MASK),
        tracks_input_sharing=bool(raw.flags & _TRACKS_SHARING),
        globally_coherent=bool(raw.flags & _GLOBALLY_COHERENT),
    )
