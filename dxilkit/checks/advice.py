"""What is legal, and wasteful."""

from collections.abc import Iterator

from dxilkit.checks.findings import Fault, Subject, counters_of, noun, resource_name
from dxilkit.checks.packing import COLUMNS
from dxilkit.checks.signature_layouts import signatures_of
from dxilkit.reflection.dxil_module import DxilModule
from dxilkit.reflection.records import Resource
from dxilkit.text import plural

_WORTH_SAVING = 64  # bytes of a constant buffer
_LISTED = 4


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
    listed = ", ".join(f"{start}-{end - 1}" for start, end in ranges[:_LISTED]) + (", ..." if ranges[_LISTED:] else "")
    return f"in {'only' if resource.exact else 'at most'} {read:,} of its {size:,} bytes ({listed})"


def _loose_packing(program: DxilModule) -> Iterator[Fault]:
    for entry in program.entries:
        for signature in signatures_of(program, entry):
            stored, components = signature.rows(), sum(block.rows * block.columns for block in signature.blocks)
            has_room = stored and components <= COLUMNS * (stored - 1)
            if stored and has_room and (best := signature.rows(optimized=True)) and best < stored:
                what = f"{noun(signature.which, entry.stage)}s"
                yield "loose-packing", what, f"the {what} of {entry.name} take {stored} rows, and would fit in {best}"
