"""An entry point's tagged properties, as named values that JSON can hold."""

import math
from collections.abc import Callable
from typing import Any, TypeAlias

from dxilkit.container.enums import FORMATS, UNSET, name_in
from dxilkit.data.flags import FLAGS
from dxilkit.reflection.schema import expect, fields, integers, items, number, tagged

Properties: TypeAlias = dict[str, Any]

INPUT_PRIMITIVES = (
    "undefined", "point", "line", "triangle", "4", "5", "lineadj", "triangleadj", *(f"patch{n}" for n in range(1, 33))
)  # fmt: skip
TOPOLOGIES = ("undefined", "point", "linelist", "line", "trianglelist", "triangle")
MESH_TOPOLOGIES = ("undefined", "line", "triangle")
DOMAINS = ("undefined", "isoline", "tri", "quad")
PARTITIONINGS = ("undefined", "integer", "pow2", "fractional_odd", "fractional_even")
OUTPUT_PRIMITIVES = ("undefined", "point", "line", "triangle_cw", "triangle_ccw")
LAUNCHES = ("invalid", "broadcasting", "coalescing", "thread", "mesh")
NODE_IO_KINDS = {
    0x09: "EmptyNodeInput", 0x06: "NodeOutput", 0x16: "NodeOutputArray", 0x0A: "EmptyNodeOutput",
    0x1A: "EmptyNodeOutputArray", 0x61: "DispatchNodeInputRecord", 0x41: "GroupNodeInputRecords",
    0x21: "ThreadNodeInputRecord", 0x65: "RWDispatchNodeInputRecord", 0x45: "RWGroupNodeInputRecords",
    0x25: "RWThreadNodeInputRecord",
}  # fmt: skip
_NODE_IO_KIND, _TRACKS_SHARING, _GLOBALLY_COHERENT = 0x7F, 0x100, 0x200


class Tag:
    """The tags that are read outside this module."""

    FLAGS = 0
    HULL = 3
    ROOT_SIGNATURE = 12


def read_properties(tags: dict[int, Any]) -> Properties:
    """An entry point's properties by name. Tags that `_READERS` lacks are passed over."""
    properties: Properties = {}
    for tag, value in tags.items():
        if tag in _READERS:
            properties |= _READERS[tag](value)
    return properties


def _flags(value: object) -> Properties:
    flags = expect(int, value, "the shader flags")
    return {name: True for name in ("early_depth_stencil", "all_resources_bound") if flags & FLAGS[name]}


def _geometry(node: object) -> Properties:
    primitive, vertices, streams, topology, instances = integers(node, 5, "the geometry state")
    return {
        "input_primitive": name_in(INPUT_PRIMITIVES, primitive),
        "max_vertices": vertices,
        "stream_mask": streams,
        "output_topology": name_in(TOPOLOGIES, topology),
        "instances": instances,
    }


def _domain(node: object) -> Properties:
    domain, points = integers(node, 2, "the domain state")
    return {"domain": name_in(DOMAINS, domain), "input_control_points": points}


def _hull(node: object) -> Properties:
    shape = (object, int, int, int, int, int, float)
    _, inputs, outputs, domain, partitioning, primitive, factor = fields(node, shape, "the hull state")
    return {
        "domain": name_in(DOMAINS, domain),
        "partitioning": name_in(PARTITIONINGS, partitioning),
        "output_primitive": name_in(OUTPUT_PRIMITIVES, primitive),
        "input_control_points": inputs,
        "output_control_points": outputs,
        "max_tess_factor": factor if math.isfinite(factor) else None,
    }


def _mesh(node: object) -> Properties:
    threads, vertices, primitives, topology, payload = fields(node, (tuple, int, int, int, int), "the mesh state")
    return _triple("threads")(threads) | {
        "max_vertices": vertices,
        "max_primitives": primitives,
        "output_topology": name_in(MESH_TOPOLOGIES, topology),
        "payload_size": payload,
    }


def _amplification(node: object) -> Properties:
    threads, payload = fields(node, (tuple, int), "the amplification state")
    return _triple("threads")(threads) | {"payload_size": payload}


def _wave_size(smallest: int, largest: int = 0, preferred: int = 0) -> Properties:
    return {"wave_size": {"min": smallest, "max": largest or smallest, "preferred": preferred or None}}


def _node_id(node: object) -> Properties:
    name, index = fields(node, (str, int), "a node ID")
    return {"name": name, "index": index}


def _node_port(node: object) -> Properties:
    what = "a node's input or output"
    tags = tagged(node, what)
    flags, record = number(tags, 1, what) or 0, tagged(tags.get(2), what)
    shared_with, array_size = number(tags, 4, what), number(tags, 5, what)
    return {
        "kind": name_in(NODE_IO_KINDS, flags & _NODE_IO_KIND),
        "node_id": _node_id(tags[0]) if 0 in tags else None,
        "record_size": number(record, 0, what),
        "record_alignment": number(record, 2, what),
        "dispatch_grid": _record_grid(record[1]) if 1 in record else None,
        "max_records": number(tags, 3, what),
        "max_records_shared_with": None if shared_with in (None, UNSET) else shared_with,
        "array_size": "unbounded" if array_size == UNSET else array_size,
        "allow_sparse_nodes": bool(tags.get(6)),
        "track_rw_input_sharing": bool(flags & _TRACKS_SHARING),
        "globally_coherent": bool(flags & _GLOBALLY_COHERENT),
    }


def _record_grid(node: object) -> Properties:
    offset, component, count = integers(node, 3, "a record's dispatch grid")
    return {"offset": offset, "format": name_in(FORMATS, component), "components": count}


def _number(name: str, convert: Callable[[int], object] = int) -> Callable[[object], Properties]:
    return lambda value: {name: convert(expect(int, value, f"the property {name}"))}


def _triple(name: str) -> Callable[[object], Properties]:
    return lambda node: {name: list(integers(node, 3, f"the property {name}"))}


def _ports(name: str) -> Callable[[object], Properties]:
    return lambda node: {name: [_node_port(port) for port in items(node, f"the property {name}")]}


_READERS: dict[int, Callable[[object], Properties]] = {
    Tag.FLAGS: _flags,
    1: _geometry,
    2: _domain,
    Tag.HULL: _hull,
    4: _triple("threads"),
    6: _number("payload_size"),
    7: _number("attribute_size"),
    9: _mesh,
    10: _amplification,
    11: lambda node: _wave_size(*integers(node, 1, "the wave size")),
    13: _number("launch", lambda launch: name_in(LAUNCHES, launch)),
    14: _number("program_entry", bool),
    15: lambda node: {"node_id": _node_id(node)},
    16: _number("local_root_arguments_index", lambda index: None if index == UNSET else index),
    17: lambda node: {"shares_input_of": _node_id(node)},
    18: _triple("dispatch_grid"),
    19: _number("max_recursion_depth"),
    20: _ports("node_inputs"),
    21: _ports("node_outputs"),
    22: _triple("max_dispatch_grid"),
    23: lambda node: _wave_size(*integers(node, 3, "the wave size")),
    24: _number("groupshared_limit"),
}
