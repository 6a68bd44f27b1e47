"""What analysis finds, as plain values."""

from typing import NamedTuple, TypeAlias

Key: TypeAlias = tuple[str, int]  # a bound resource's class and id
Ranges: TypeAlias = tuple[tuple[int, int], ...]  # sorted, merged [start, end) pairs
Masks: TypeAlias = dict[tuple[int, int], int]  # by element id and row in the element; bit 0 is the register's x


class ResourceUse(NamedTuple):
    """Ranges are bytes of a constant buffer, or of one element of a structured buffer. Other kinds have none."""

    access: tuple[str, ...] = ()
    samplers: tuple[str, ...] = ()
    read_ranges: Ranges | None = None
    exact: bool = True
    touched_ranges: Ranges | None = None  # read or written


UNUSED = ResourceUse()


class IndexSource(NamedTuple):
    """A heap index that is a constant buffer's field, plus a constant."""

    cbuffer: Key  # one that is itself from the heap is ("heap", its position among the heap resources)
    offset: int
    add: int


class HeapResource(NamedTuple):
    resource_class: str | None
    kind: str | None
    format: str | None
    index: int | None  # type: ignore[assignment]
    index_from: IndexSource | None
    non_uniform: bool
    use: ResourceUse


class StreamUse(NamedTuple):
    """How many instructions emit a vertex to a geometry stream, and how many cut its strip."""

    stream: int
    emits: int
    cuts: int


class SignatureUse(NamedTuple):
    """The components that the code loads or stores. A mesh shader's primitive outputs are `patch_constants`."""

    inputs: Masks
    outputs: Masks
    patch_constants: Masks
    evaluated: Masks  # inputs read by Evaluate*
    per_vertex: Masks  # inputs read by GetAttributeAtVertex
    outputs_read: Masks  # what a hull shader reads back
    patch_constants_read: Masks
    precise_outputs: Masks
    precise_patch_constants: Masks
    streams: tuple[StreamUse, ...]
    clip_distances: int
    cull_distances: int
    system_values: dict[str, str]  # those that have no signature row, with the components read
