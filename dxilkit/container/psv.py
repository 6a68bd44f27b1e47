"""The PSV0 part: what the runtime checks a pipeline against, without reading the bitcode."""

import io
from bisect import bisect_right
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

from construct import Bytes, Computed, GreedyBytes, If, Int8ul, Int16ul, Int32ul, Pointer, StopIf, Struct, Switch, this

from dxilkit.container.enums import KINDS, SEMANTIC_KINDS, SIGNATURE_TYPES, name_in, number_in, range_size
from dxilkit.container.part import Part
from dxilkit.container.schema import Record, Section, Table, decoded, enumerator, pick, words
from dxilkit.stages import stage_name
from dxilkit.text import encode

_STREAMS = 4
_WITH_PATCH_CONSTANTS = ("hull", "domain", "mesh")
_INFO_SIZES = (24, 36, 48, 52, 56)  # by version
_CLASS_OF_TYPE = {
    "Invalid": None, "Sampler": "sampler", "CBV": "cbuffer", "SRVTyped": "srv", "SRVRaw": "srv", "SRVStructured": "srv",
    "UAVTyped": "uav", "UAVRaw": "uav", "UAVStructured": "uav", "UAVStructuredWithCounter": "uav",
}  # fmt: skip


class StageInfo(NamedTuple):
    """One stage's settings, with DXIL's numbers for enumerations. None where the stage or the part lacks one."""

    output_position_present: int | None = None
    input_control_points: int | None = None
    output_control_points: int | None = None
    tessellator_domain: int | None = None
    tessellator_output_primitive: int | None = None
    input_primitive: int | None = None
    output_topology: int | None = None
    output_stream_mask: int | None = None
    max_vertex_count: int | None = None
    depth_output: int | None = None
    sample_frequency: int | None = None
    groupshared_bytes: int | None = None
    view_id_groupshared_bytes: int | None = None
    payload_bytes: int | None = None
    max_output_vertices: int | None = None
    max_output_primitives: int | None = None
    mesh_output_topology: int | None = None


class PsvResource(NamedTuple):
    type: str
    space: int
    lower: int
    upper: int
    kind: str | None  # this and the flags come with version 2
    flags: int | None

    @property
    def resource_class(self) -> str | None:
        return _CLASS_OF_TYPE.get(self.type)

    @property
    def count(self) -> int | None:  # type: ignore[override]
        return range_size(self.lower, self.upper)


class PsvElement(NamedTuple):
    semantic: str  # empty for a system value
    indices: tuple[int, ...]
    start_row: int | None
    start_column: int | None
    columns: int
    kind: str
    type: str
    interpolation: int
    stream: int
    dynamic_mask: int


class PipelineState(NamedTuple):
    """What PSV0 holds. In the masks and tables, a component's number is 4 × its register + its column."""

    version: int
    stage: str | None
    info: StageInfo
    min_wave_lanes: int
    max_wave_lanes: int
    resources: tuple[PsvResource, ...]
    uses_view_id: bool | None = None
    threads: tuple[int, int, int] | None = None
    entry: str | None = None
    groupshared_bytes: int | None = None
    inputs: tuple[PsvElement, ...] = ()
    outputs: tuple[PsvElement, ...] = ()
    patch_constants: tuple[PsvElement, ...] = ()
    input_vectors: int = 0
    output_vectors: tuple[int, ...] = (0,) * _STREAMS
    patch_constant_vectors: int = 0
    # Bit masks of the components that depend on the view ID, by stream.
    view_id_outputs: tuple[int, ...] = (0,) * _STREAMS
    view_id_patch_constants: int = 0
    # For each source component, the bit mask of the components that depend on it.
    input_to_outputs: tuple[tuple[int, ...], ...] = ((),) * _STREAMS
    input_to_patch_constants: tuple[int, ...] = ()
    patch_constants_to_outputs: tuple[int, ...] = ()


# An edit of one dependency table. It takes the table's source ("view_id" or a signature),
# the signature and stream that depend on that, and the table's masks.
TableEdit: TypeAlias = Callable[[str, str, int, Sequence[int]], Sequence[int]]


def with_tables(state: PipelineState, edit: TableEdit) -> PipelineState:
    """The state with each of its dependency tables edited."""
    view_id = [edit("view_id", "outputs", stream, [mask])[0] for stream, mask in enumerate(state.view_id_outputs)]
    inputs = [tuple(edit("inputs", "outputs", *pair)) for pair in enumerate(state.input_to_outputs)]
    return state._replace(
        view_id_outputs=tuple(view_id),
        view_id_patch_constants=edit("view_id", "patch_constants", 0, [state.view_id_patch_constants])[0],
        input_to_outputs=tuple(inputs),
        input_to_patch_constants=tuple(edit("inputs", "patch_constants", 0, state.input_to_patch_constants)),
        patch_constants_to_outputs=tuple(edit("patch_constants", "outputs", 0, state.patch_constants_to_outputs)),
    )


# From DxilPipelineStateValidation.h. Each record grows at its end, and its size is stored.
_RUNTIME_INFO = Record(
    "the runtime info",
    "stage_union" / Bytes(16),
    *words("min_wave_lanes", "max_wave_lanes"),
    StopIf(this._.info_size < _INFO_SIZES[1]),
    "kind" / Int8ul,
    "uses_view_id" / decoded(Int8ul, bool),
    "stage_word" / Int16ul,  # a geometry shader's vertex count, or patch constant vectors and a mesh's topology
    "element_counts" / Bytes(3),  # of inputs, outputs and patch constants
    "input_vectors" / Int8ul,
    "output_vectors" / decoded(Int8ul[_STREAMS], tuple),  # by stream
    "threads" / If(this._.info_size >= _INFO_SIZES[2], decoded(Int32ul[3], tuple)),
    "entry_offset" / If(this._.info_size >= _INFO_SIZES[3], Int32ul),
    "groupshared_bytes" / If(this._.info_size >= _INFO_SIZES[4], Int32ul),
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
    "type" / enumerator(tuple(_CLASS_OF_TYPE)),
    *words("space", "lower", "upper"),
    StopIf(this._.resource_size < 24),
    "kind" / enumerator(KINDS),
    "flags" / Int32ul,
    stored_size=this.resource_size,
    into=PsvResource,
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


def _mask_shapes(stage: str | None, info: Any) -> list[tuple[int, int]]:
    """How many masks each dependency table has, and the bytes in one. The view ID's five tables come first."""
    patch_vectors = info["stage_word"] & 0xFF
    streams = info["output_vectors"] if stage == "geometry" else (info["output_vectors"][0], 0, 0, 0)
    widths = [(vectors + 7) // 8 * 4 for vectors in (*streams, patch_vectors if stage in ("hull", "mesh") else 0)]
    inputs = 0 if stage == "mesh" else 4 * info["input_vectors"]
    shapes = [(rows, width) for rows in (int(info["uses_view_id"]), inputs) for width in widths]
    shapes.append((4 * patch_vectors if stage == "domain" else 0, widths[0]))
    return [(rows if width else 0, width) for rows, width in shapes]


_SIGNATURES = Struct(
    "string_table_size" / Int32ul,
    "strings" / Section("the string table", this.string_table_size),
    "index_table_size" / Int32ul,
    "indices" / Section("the semantic index table", 4 * this.index_table_size),
    "element_count" / Computed(lambda raw: sum(raw["_"]["info"]["element_counts"])),
    "element_size" / If(this.element_count, Int32ul),
    "elements" / Table("the signatures", this.element_count, _ELEMENT),
    "shapes" / Computed(lambda raw: _mask_shapes(raw["_"]["stage"], raw["_"]["info"])),
    "masks" / Section("the list of dependency masks", lambda raw: sum(rows * width for rows, width in raw["shapes"])),
)
_PSV0 = Struct(
    "info_size" / Int32ul,
    "info" / _RUNTIME_INFO,
    "stage" / Computed(lambda raw: stage_name(raw["info"]["kind"]) if "kind" in raw["info"] else raw["_"]["stage"]),
    "stage_info" / Pointer(4, Switch(this.stage, _STAGE_UNION, Struct())),
    "resource_count" / Int32ul,
    "resource_size" / If(this.resource_count, Int32ul),
    "resources" / Table("the resource table", this.resource_count, _RESOURCE),
    "signatures" / If(this.info_size >= _INFO_SIZES[1], _SIGNATURES),
    "newer" / GreedyBytes,
)


def parse_psv(part: Part, stage: str | None = None, *, outline: bool = False) -> PipelineState:
    """Read PSV0. Version 0 stores no stage, and needs the program's. With `outline`, each record is only a None."""
    raw = part.parse(_PSV0, stage=stage, outline=outline)
    stage, info, version = raw["stage"], raw["info"], bisect_right(_INFO_SIZES, raw["info_size"]) - 1
    if version and stage == "geometry":
        raw.stage_info.max_vertex_count = info.stage_word
    elif version and stage == "mesh":
        raw.stage_info.mesh_output_topology = info.stage_word >> 8
    fields = raw | info | {"version": version, "info": pick(StageInfo, raw["stage_info"])}
    state: PipelineState = pick(PipelineState, fields)
    return _with_signatures(state, info, raw["signatures"]) if version else state


def rebuild_psv(part: Part, state: PipelineState) -> bytes:
    """The part with all that an edit to the code can change taken from `state`. The rest stays as it was.

    That is its resources, `info`, `uses_view_id`, `groupshared_bytes`, and signatures with their dependency tables.
    """
    raw = part.parse(_PSV0, stage=state.stage)
    raw.info |= {"uses_view_id": bool(state.uses_view_id), "groupshared_bytes": state.groupshared_bytes}
    raw.stage_info |= state.info._asdict()
    raw.resource_count = len(state.resources)
    raw.resources = [resource._asdict() for resource in state.resources]
    if signatures := raw.signatures:
        lists = state.inputs, state.outputs, state.patch_constants
        elements = [element for listed in lists for element in listed]
        stored = [_element(row, signatures.strings, signatures.indices) for row in signatures.elements]
        if [one[:-1] for one in stored] != [one[:-1] for one in elements]:
            _store_elements(raw, elements, state.entry)
        for row, element in zip(signatures.elements, elements, strict=True):
            row["indexing"] = row["indexing"] & ~15 | element.dynamic_mask
        raw.info |= {"input_vectors": state.input_vectors, "output_vectors": state.output_vectors}
        raw.info.element_counts = bytes(map(len, lists))
        if state.stage in _WITH_PATCH_CONSTANTS:
            raw.info.stage_word = raw.info.stage_word & ~0xFF | state.patch_constant_vectors
        signatures.masks = signatures.masks._replace(data=_joined_masks(state, _mask_shapes(raw.stage, raw.info)))
    return bytes(_PSV0.build(raw, stage=state.stage))


def _store_elements(raw: Any, elements: Sequence[PsvElement], entry: str | None) -> None:
    """Store elements as the validator expects: a string for each name, and the first run of indices that fits."""
    strings, indices = bytearray(1), list[int]()

    def string(text: str) -> int:
        offset = len(strings)
        strings.extend(encode(text) + b"\0")
        return offset

    def run(wanted: list[int]) -> int:
        at = next((at for at in range(len(indices)) if indices[at : at + len(wanted)] == wanted), len(indices))
        indices[at : at + len(wanted)] = wanted
        return at

    signatures = raw.signatures
    signatures.elements = [
        {
            "name_offset": string(one.semantic) if one.semantic else 0,
            "first_index": run(list(one.indices)),
            "rows": len(one.indices),
            "start_row": one.start_row or 0,
            "placement": one.columns | (0 if one.start_column is None else 0x40 | one.start_column << 4),
            "kind": number_in(SEMANTIC_KINDS, one.kind),
            "type": number_in(SIGNATURE_TYPES, one.type),
            "interpolation": one.interpolation,
            "indexing": one.stream << 4,
            "reserved": 0,
        }
        for one in elements
    ]
    raw.info.entry_offset = None if entry is None else string(entry)
    strings += bytes(-len(strings) % 4)
    signatures.string_table_size, signatures.strings = len(strings), Part("", 0, bytes(strings))
    signatures.index_table_size, signatures.indices = len(indices), Part("", 0, Int32ul[len(indices)].build(indices))
    signatures.element_size = signatures.element_size or _ELEMENT.size


def _with_signatures(state: PipelineState, info: Any, raw: Any) -> PipelineState:
    elements = tuple(row and _element(row, raw["strings"], raw["indices"]) for row in raw["elements"])
    inputs, outputs, _ = info["element_counts"]
    read = io.BytesIO(raw["masks"].data).read
    tables = [tuple([int.from_bytes(read(width), "little") for _ in range(rows)]) for rows, width in raw["shapes"]]
    *view_id_outputs, view_id_patch_constants = map(sum, tables[: _STREAMS + 1])  # each has one mask, or none
    return state._replace(
        entry=None if info["entry_offset"] is None else _name(raw["strings"], info["entry_offset"]),
        inputs=elements[:inputs],
        outputs=elements[inputs : inputs + outputs],
        patch_constants=elements[inputs + outputs :],
        patch_constant_vectors=info["stage_word"] & 0xFF if state.stage in _WITH_PATCH_CONSTANTS else 0,
        view_id_outputs=tuple(view_id_outputs),
        view_id_patch_constants=view_id_patch_constants,
        input_to_outputs=tuple(tables[_STREAMS + 1 : -2]),
        input_to_patch_constants=tables[-2],
        patch_constants_to_outputs=tables[-1],
    )


def _joined_masks(state: PipelineState, shapes: list[tuple[int, int]]) -> bytes:
    view_id = [(mask,) for mask in (*state.view_id_outputs, state.view_id_patch_constants)]
    tables = [*view_id, *state.input_to_outputs, state.input_to_patch_constants, state.patch_constants_to_outputs]
    pairs = zip(tables, shapes, strict=True)
    return b"".join(mask.to_bytes(width, "little") for table, (rows, width) in pairs for mask in table[:rows])


def _name(strings: Part, offset: int) -> str:
    return strings.string(offset) if strings.data or offset else ""


def _element(row: Any, strings: Part, indices: Part) -> PsvElement:
    placement, allocated = row["placement"], row["placement"] & 0x40
    return PsvElement(
        semantic=_name(strings, row["name_offset"]),
        indices=indices.words("a list of semantic indices", 4 * row["first_index"], row["rows"]),
        start_row=row["start_row"] if allocated else None,
        start_column=placement >> 4 & 3 if allocated else None,
        columns=placement & 15,
        kind=name_in(SEMANTIC_KINDS, row["kind"]),
        type=name_in(SIGNATURE_TYPES, row["type"]),
        interpolation=row["interpolation"],
        stream=row["indexing"] >> 4 & 3,
        dynamic_mask=row["indexing"] & 15,
    )
