"""The PSV0 part: what the runtime checks a pipeline against, without reading the bitcode."""

from typing import Any, NamedTuple

from construct import Int32ul

from dxilkit.container.enums import KINDS, SEMANTIC_KINDS, SIGNATURE_TYPES, name_in, range_size
from dxilkit.container.layout import newest_within
from dxilkit.container.part import Cursor, Part
from dxilkit.container.psv_layouts import ELEMENT, RESOURCE, RUNTIME_INFO, STAGE_INFO
from dxilkit.container.stage_info import StageInfo
from dxilkit.stages import stage_name

_CLASS_OF_TYPE = {
    "Invalid": None, "Sampler": "sampler", "CBV": "cbuffer", "SRVTyped": "srv", "SRVRaw": "srv", "SRVStructured": "srv",
    "UAVTyped": "uav", "UAVRaw": "uav", "UAVStructured": "uav", "UAVStructuredWithCounter": "uav",
}  # fmt: skip
_TYPES = tuple(_CLASS_OF_TYPE)
_STREAMS = 4
_INFO_AT = 4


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
    """In the masks and tables, a component's number is 4 × its register + its column."""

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


class _Extents(NamedTuple):
    """Where the sections that can be rewritten lie."""

    resources: slice
    resource_stride: int
    elements: range
    tables: slice


def parse_psv(part: Part, stage: str | None = None) -> PipelineState:
    """`stage` is the program's. Only version 0, which stores none, needs it."""
    return _parse(part, stage)[0]


def rebuild_psv(part: Part, state: PipelineState) -> bytes:
    """The part with all that an edit to the code can change taken from `state`. The rest stays as it was.

    That is its resources, `info`, `uses_view_id`, `groupshared_bytes`, dynamic masks, and dependency masks and tables.
    """
    extents, data = _parse(part, state.stage)[1], bytearray(part.data)
    RUNTIME_INFO[state.version].patch(
        data, _INFO_AT, uses_view_id=int(bool(state.uses_view_id)), groupshared_bytes=state.groupshared_bytes
    )
    if state.stage in STAGE_INFO:
        STAGE_INFO[state.stage].patch(data, _INFO_AT, **state.info._asdict())
    for at, element in zip(extents.elements, (*state.inputs, *state.outputs, *state.patch_constants), strict=True):
        ELEMENT.patch(data, at, indexing=ELEMENT.unpack(data, at).indexing & ~15 | element.dynamic_mask)
    # These can change size, so the later one goes first.
    data[extents.tables] = _build_tables(state)
    data[extents.resources] = _build_resources(state.resources, extents.resource_stride)
    return bytes(data)


def _parse(part: Part, stage: str | None) -> tuple[PipelineState, _Extents]:
    cursor = Cursor(part)
    block = cursor.take(cursor.word("the runtime info's size"), "the runtime info")
    layout = newest_within(len(block.data), RUNTIME_INFO)
    raw, version = block.record(layout, "the runtime info"), RUNTIME_INFO.index(layout)
    stage = stage_name(raw.stage) if version else stage

    resources_start = cursor.at
    resources, stride = _read_resources(cursor)
    resources_extent = slice(resources_start, cursor.at)
    info = _stage_info(block, stage, raw.stage_word if version else None)
    state = PipelineState(version, stage, info, raw.min_wave_lanes, raw.max_wave_lanes, resources)
    state, elements = _with_signatures(state, raw, cursor) if version else (state, range(0))
    tables_start = cursor.at
    state = _with_tables(state, cursor)
    return state, _Extents(resources_extent, stride, elements, slice(tables_start, cursor.at))


def _stage_info(block: Part, stage: str | None, stage_word: int | None) -> StageInfo:
    info = StageInfo(**vars(STAGE_INFO[stage].unpack(block.data))) if stage in STAGE_INFO else StageInfo()
    if stage == "geometry":
        return info._replace(max_vertex_count=stage_word)
    return info._replace(mesh_output_topology=stage_word >> 8) if stage == "mesh" and stage_word is not None else info


def _read_resources(cursor: Cursor) -> tuple[tuple[PsvResource, ...], int]:
    count = cursor.word("the resource count")
    stride = cursor.word("the size of a resource") if count else 0
    table = cursor.take(count * stride, "the resource table")
    rows = table.records(newest_within(stride, RESOURCE), "the resource table", 0, count, stride)
    return tuple(map(_resource, rows)), stride


def _resource(row: Any) -> PsvResource:
    kind, flags = (name_in(KINDS, row.kind), row.flags) if hasattr(row, "kind") else (None, None)
    return PsvResource(name_in(_TYPES, row.type), row.space, row.lower, row.upper, kind, flags)


def _build_resources(resources: tuple[PsvResource, ...], stride: int) -> bytes:
    if not resources:
        return bytes(Int32ul.build(0))
    layout = RESOURCE[resources[0].kind is not None]
    stride = max(stride, layout.size)
    rows = (
        layout.build(**row._asdict() | {"type": _number(_TYPES, row.type), "kind": _number(KINDS, row.kind or "0")})
        for row in resources
    )
    return b"".join((Int32ul[2].build([len(resources), stride]), *(row.ljust(stride, b"\0") for row in rows)))


def _number(names: tuple[str, ...], name: str) -> int:
    return int(name) if name.isdigit() else names.index(name)


def _with_signatures(state: PipelineState, raw: Any, cursor: Cursor) -> tuple[PipelineState, range]:
    """Also gives the offset of each element."""
    strings = cursor.take(cursor.word("the string table's size"), "the string table")
    indices = cursor.take(4 * cursor.word("the index table's size"), "the semantic index table")
    outputs_end = raw.input_elements + raw.output_elements
    count = outputs_end + raw.patch_constant_elements
    stride = cursor.word("the size of an element") if count else ELEMENT.size
    rows = cursor.take(count * stride, "the signatures").records(ELEMENT, "the signatures", 0, count, stride)
    elements = tuple(_element(row, strings, indices) for row in rows)
    state = state._replace(
        uses_view_id=bool(raw.uses_view_id),
        threads=(raw.threads_x, raw.threads_y, raw.threads_z) if state.version >= 2 else None,
        entry=_name(strings, raw.entry_offset) if state.version >= 3 else None,
        groupshared_bytes=raw.groupshared_bytes if state.version >= 4 else None,
        inputs=elements[: raw.input_elements],
        outputs=elements[raw.input_elements : outputs_end],
        patch_constants=elements[outputs_end:],
        input_vectors=raw.input_vectors,
        output_vectors=tuple(raw.output_vectors),
        patch_constant_vectors=raw.stage_word & 0xFF if state.stage in ("hull", "domain", "mesh") else 0,
    )
    return state, range(cursor.at - count * stride, cursor.at, stride)


def _name(strings: Part, offset: int) -> str:
    return strings.string(offset) if strings.data or offset else ""


def _element(row: Any, strings: Part, indices: Part) -> PsvElement:
    allocated = row.placement & 0x40
    return PsvElement(
        semantic=_name(strings, row.name_offset),
        indices=indices.words("a list of semantic indices", 4 * row.first_index, row.rows),
        start_row=row.start_row if allocated else None,
        start_column=row.placement >> 4 & 3 if allocated else None,
        columns=row.placement & 15,
        kind=name_in(SEMANTIC_KINDS, row.kind),
        type=name_in(SIGNATURE_TYPES, row.type),
        interpolation=row.interpolation,
        stream=row.indexing >> 4 & 3,
        dynamic_mask=row.indexing & 15,
    )


def _with_tables(state: PipelineState, cursor: Cursor) -> PipelineState:
    def mask(width: int) -> int:
        return int.from_bytes(cursor.take(width, "a dependency mask").data, "little")

    *view_id_outputs, view_id_patch_constants = map(mask, _view_id_widths(state))
    tables = [tuple(mask(width) for _ in range(rows if width else 0)) for rows, width in _table_shapes(state)]
    return state._replace(
        view_id_outputs=tuple(view_id_outputs),
        view_id_patch_constants=view_id_patch_constants,
        input_to_outputs=tuple(tables[:_STREAMS]),
        input_to_patch_constants=tables[-2],
        patch_constants_to_outputs=tables[-1],
    )


def _build_tables(state: PipelineState) -> bytes:
    view_id = zip([*state.view_id_outputs, state.view_id_patch_constants], _view_id_widths(state), strict=True)
    tables = [*state.input_to_outputs, state.input_to_patch_constants, state.patch_constants_to_outputs]
    rows = [(mask, width) for table, (_, width) in zip(tables, _table_shapes(state), strict=True) for mask in table]
    return b"".join(mask.to_bytes(width, "little") for mask, width in (*view_id, *rows) if width)


def _output_widths(state: PipelineState) -> list[int]:
    """The bytes in a mask of each stream's outputs, and then in one of the patch constants that the stage writes."""
    streams = state.output_vectors if state.stage == "geometry" else (state.output_vectors[0], 0, 0, 0)
    written = state.patch_constant_vectors if state.stage in ("hull", "mesh") else 0
    return [(vectors + 7) // 8 * 4 for vectors in (*streams, written)]


def _view_id_widths(state: PipelineState) -> list[int]:
    return [width if state.uses_view_id else 0 for width in _output_widths(state)]


def _table_shapes(state: PipelineState) -> list[tuple[int, int]]:
    """The rows of each dependency table and the bytes in a row, in file order."""
    widths = _output_widths(state)
    inputs = 0 if state.stage == "mesh" else 4 * state.input_vectors
    read_patch_constants = 4 * state.patch_constant_vectors if state.stage == "domain" else 0
    return [*((inputs, width) for width in widths), (read_patch_constants, widths[0])]
