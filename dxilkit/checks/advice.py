"""Advice on what is legal but wasteful: unused resources, sparse buffers, local arrays, doubles and loose packing."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from dxilkit.checks.findings import Fault, Finding, Subject, counters_of, noun, resource_name
from dxilkit.checks.packing import COLUMNS, REGISTERS
from dxilkit.checks.signature_layouts import signatures_of
from dxilkit.reflection.dxil_module import DxilModule
from dxilkit.reflection.records import Resource
from dxilkit.reflection.variable_use import Ranges, merged, overlapping
from dxilkit.text import plural

_WORTH_SAVING = 64  # bytes of a constant buffer
_LISTED = 4
_ROW = 16
_Field = tuple[str, int, int]  # a name, a start and an end


def check_waste(shader: Subject) -> Iterator[Fault]:
    analysis = shader._analysis
    for resource in shader.resources:
        name = resource_name(resource)
        if resource.access == ():
            yield "unused-resource", name, f"{name} is declared and never used"
        elif message := _sparse(resource):
            yield "sparse-cbuffer", name, f"the code reads {name} {message}"
    if (counters := counters_of(shader)) and (size := counters.array_local_bytes):
        yield "local-array", "array_local_bytes", f"local arrays take {plural(size, 'byte')} in each thread"
    if shader.usage and shader.usage.fp64:
        yield "doubles", "double", "the code computes with doubles"
    if analysis:
        yield from _loose_packing(analysis.program)


def _sparse(resource: Resource) -> str | None:
    """Where a constant buffer is read, if that is less than half of it."""
    ranges, size = resource.read_ranges, resource.size
    if resource.class_ != "cbuffer" or not ranges or not size:
        return None
    read = sum(end - start for start, end in ranges)
    if 2 * read >= size or size - read < _WORTH_SAVING:
        return None
    listed = _listed([f"{start}-{end - 1}" for start, end in ranges])
    return f"in {'only' if resource.exact else 'at most'} {read:,} of its {size:,} bytes ({listed})"


class BufferUse(NamedTuple):
    """What one shader reads of a constant buffer."""

    identity: tuple[str, int, tuple[_Field, ...]]  # its name, size and fields
    read: Ranges
    advice: Finding | None


def buffer_uses(shader: Subject, findings: list[Finding]) -> list[BufferUse]:
    """What a shader reads of each constant buffer. Its `sparse-cbuffer` advice moves here, out of `findings`."""
    advice = {found.culprit: found for found in findings if found.rule == "sparse-cbuffer"}
    findings[:] = [found for found in findings if found.rule != "sparse-cbuffer"]
    uses = []
    for one in shader.resources if shader.contents == "program" else ():
        if one.class_ == "cbuffer" and one.size:
            fields = tuple((field.name, field.offset, field.offset + field.size) for field in one.variables or ())
            read = [(0, one.size)] if one.read_ranges is None else [*one.read_ranges]
            uses.append(BufferUse((one.name or one.binding, one.size, fields), read, advice.get(resource_name(one))))
    return uses


class SharedBuffers:
    """Advice on constant buffers across shaders. Of a buffer that many share, only what none reads is waste."""

    def __init__(self) -> None:
        self._uses: dict[Hashable, tuple[int, BufferUse]] = {}  # how many there are, and all of them as one

    def add(self, uses: Iterable[BufferUse]) -> None:
        for use in uses:
            count, whole = self._uses.get(use.identity, (0, use))
            read = merged(whole.read + use.read)
            self._uses[use.identity] = count + 1, BufferUse(use.identity, read, whole.advice or use.advice)

    def findings(self) -> Iterator[Finding]:
        for count, ((_, size, fields), read, advice) in self._uses.values():
            if advice and count == 1:
                yield advice
            elif advice:
                unread = _unread(fields, read, size)
                if (waste := sum(end - start for _, start, end in unread)) >= _WORTH_SAVING:
                    what = f"{_listed([name for name, _, _ in unread])} ({waste:,} of its {size:,} bytes)"
                    yield advice._replace(
                        message=f"none of the {count:,} shaders that bind {advice.culprit} reads {what}"
                    )


def _unread(fields: Sequence[_Field], read: Ranges, size: int) -> list[_Field]:
    """The fields of which no byte is read or, where they are not known, the gaps too wide to be padding."""
    if fields:
        return [(name, start, end) for name, start, end in fields if not overlapping(read, start, end)]
    edges = [0, *chain(*read), size]
    return [
        (f"bytes {start}-{end - 1}", start, end)
        for start, end in zip(edges[::2], edges[1::2], strict=True)
        if end - start >= _ROW
    ]


def _listed(names: Sequence[str]) -> str:
    return ", ".join(names[:_LISTED]) + (", ..." if names[_LISTED:] else "")


def _loose_packing(program: DxilModule) -> Iterator[Fault]:
    for entry in program.entries:
        for signature in signatures_of(program, entry):
            # A register that is left empty keeps the place of another stage's output.
            taken = {one.start_row + row for one in signature.elements for row in range(min(one.rows, REGISTERS))}
            stored, components = len(taken), sum(block.rows * block.columns for block in signature.blocks)
            has_room = stored and components <= COLUMNS * (stored - 1)
            if stored and has_room and (best := signature.rows(optimized=True)) and best < stored:
                what = f"{noun(signature.which, entry.stage)}s"
                yield "loose-packing", what, f"the {what} of {entry.name} take {stored} rows, and would fit in {best}"
