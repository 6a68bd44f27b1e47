"""Whether each stage of a pipeline gets what it reads from the one before, and they agree on their buffers."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from itertools import combinations, pairwise
from operator import or_
from typing import NamedTuple, TypeAlias

from dxilkit.checks.findings import Finding, Subject, finding, noun, resource_name, rows_of
from dxilkit.checks.roots import shared_registers
from dxilkit.checks.signature_layouts import Signature, signatures_of
from dxilkit.container.root_signature import RootSignature
from dxilkit.container.signatures import mask_letters
from dxilkit.reflection.entries import semantic_name
from dxilkit.reflection.records import Variable
from dxilkit.reflection.signature_rows import SignatureRow
from dxilkit.text import plural

_Name: TypeAlias = tuple[str, int]

GRAPHICS_STAGES = ("vertex", "hull", "domain", "geometry", "amplification", "mesh", "pixel")
FOLLOWERS = {
    "vertex": ("hull", "geometry", "pixel"), "hull": ("domain",), "domain": ("geometry", "pixel"),
    "geometry": ("pixel",), "amplification": ("mesh",), "mesh": ("pixel",),
}  # fmt: skip
# What the hardware gives a pixel shader if no earlier stage does.
_GENERATED = {"IsFrontFace", "SampleIndex", "ShadingRate", "Barycentrics", "Coverage", "InnerCoverage", "PrimitiveID"}
# Attributes of the earlier stage and of the later one that must agree.
_SHARED_STATE = {
    "hull": (("domain", "domain", "domain"), ("output_control_points", "input_control_points", "control point count")),
    "amplification": (("payload_size", "payload_size", "payload size"),),
}
# The primitives that a tessellator can give, by its domain.
_TESSELLATED = {"isoline": ("point", "line"), "tri": ("point", "triangle"), "quad": ("point", "triangle")}


class _Link(NamedTuple):
    """One signature of a stage, and the rows of the stage before that feed it."""

    producer: Subject
    consumer: Subject
    which: str  # the consumer's signature
    offered: dict[_Name, SignatureRow]
    declared: dict[_Name, SignatureRow]


def check_linkage(shaders: Iterable[Subject], *, before_linking: bool = False) -> Iterator[Finding]:
    """Findings between neighbouring stages, given in any order. `before_linking` leaves out what `link` mends."""
    stages = {shader.stage: shader for shader in shaders}
    for producer, consumer in pairwise(stages[stage] for stage in GRAPHICS_STAGES if stage in stages):
        source = _described(producer)
        if consumer.stage not in FOLLOWERS[producer.stage or ""]:
            message = f"a {consumer.stage} shader cannot follow {source}"
            yield finding(consumer.origin, "link-stages", consumer.stage or "", message)
            continue
        if consumer.format != producer.format:
            message = f"it is of shader model {consumer.model}, and {source} of {producer.model}"
            yield finding(consumer.origin, "link-format", consumer.stage or "", message)
        yield from _shared_state(producer, consumer)
        for link in _links(producer, consumer):
            if before_linking:
                yield from (*_faults(linked := _as_if_linked(link)), *_omissions(linked))
            else:
                yield from [*_faults(link), *_omissions(link)] or _unread(link)
    if "domain" in stages and "geometry" in stages:
        yield from _tessellated_primitive(stages.get("hull", stages["domain"]), stages["geometry"])


def _described(shader: Subject) -> str:
    return f"the {shader.stage} shader {shader.origin}"


def _tessellated_primitive(tessellating: Subject, geometry: Subject) -> Iterator[Finding]:
    """Whether the geometry shader takes the tessellator's primitive. With no hull shader, the domain allows two."""
    named, taken = tessellating.properties.get("output_primitive"), geometry.properties.get("input_primitive")
    given = (named.partition("_")[0],) if named else _TESSELLATED.get(tessellating.properties.get("domain", ""))
    if given and taken and taken not in given:
        message = f"its input primitive is {taken}, and {_described(tessellating)} gives {' or '.join(given)}"
        yield finding(geometry.origin, "link-state", "input primitive", message)


def _shared_state(producer: Subject, consumer: Subject) -> Iterator[Finding]:
    for given, taken, what in _SHARED_STATE.get(producer.stage or "", ()):
        theirs, ours = producer.properties.get(given), consumer.properties.get(taken)
        # A stage that declares no payload or no control points takes none.
        if ours and theirs is not None and ours != theirs:
            message = f"its {what} is {ours}, and that of {_described(producer)} is {theirs}"
            yield finding(consumer.origin, "link-state", what, message)


def _links(producer: Subject, consumer: Subject) -> list[_Link]:
    patch = rows_of(producer, "patch_constants")
    outputs = rows_of(producer, "outputs") + (patch if producer.stage == "mesh" else ())
    feeds = {"patch_constants": _by_name(patch)} if producer.stage == "hull" else {}
    # The runtime links to stream 0, whichever stream the application has it rasterise.
    feeds["inputs"] = _by_name(row for row in outputs if row.stream == 0)
    return [_Link(producer, consumer, which, rows, _by_name(rows_of(consumer, which))) for which, rows in feeds.items()]


def _as_if_linked(link: _Link) -> _Link:
    """The link as `dxilkit link` leaves it: without unneeded inputs, and with the same places and widths in both."""
    declared = {
        key: row
        for key, row in link.declared.items()
        if row.used != "" or row.system_value or runs_for_each_sample(link.consumer.stage, row.interpolation)
    }
    offered = dict(link.offered)
    for key, theirs in link.offered.items():
        if ours := declared.get(key):
            width = max(len(ours.mask), len(theirs.mask))
            declared[key], offered[key] = _at_the_start(ours, width), _at_the_start(theirs, width)
        elif not theirs.system_value:
            declared[key] = theirs
    return link._replace(offered=offered, declared=declared)


def runs_for_each_sample(stage: str | None, interpolation: str | None) -> bool:
    """Whether an input makes a pixel shader run for each sample, as it does even if the code never reads it."""
    return stage == "pixel" and "sample" in (interpolation or "")


def _at_the_start(row: SignatureRow, width: int) -> SignatureRow:
    return row._replace(register=row.register and 0, mask="xyzw"[:width], used=mask_letters(_used(row)))


def _by_name(rows: Iterable[SignatureRow]) -> dict[_Name, SignatureRow]:
    return {(row.semantic.lower(), row.index): row for row in rows}


def _faults(link: _Link) -> Iterator[Finding]:
    generated = _GENERATED if link.consumer.stage == "pixel" else set()
    if link.producer.stage in ("geometry", "mesh"):  # those stages make new primitives, and must number them
        generated = generated - {"PrimitiveID"}
    for key, row in link.declared.items():
        name, offered = semantic_name(row.semantic, row.index), link.offered.get(key)
        if row.register is None or (offered is None and row.system_value in generated):
            continue
        if fault := _fault(link, row, offered):
            message = f"{noun(link.which, link.consumer.stage)} {name} {fault[1]}"
            yield finding(link.consumer.origin, fault[0], name, message)


def _omissions(link: _Link) -> Iterator[Finding]:
    """Findings on what must pass even unread: all of a hull shader's outputs, and SV_Position to the rasteriser."""
    producer, consumer = link.producer, link.consumer
    if consumer.stage == "domain":
        for row in (row for key, row in link.offered.items() if key not in link.declared):
            name, what = semantic_name(row.semantic, row.index), noun(link.which, "domain")
            message = f"it does not declare the {what} {name}, which {_described(producer)} writes"
            yield finding(consumer.origin, "link-undeclared", name, message)
    elif consumer.stage == "pixel" and not any(row.system_value == "Position" for row in link.offered.values()):
        message = f"it gives the rasteriser no SV_Position, so {_described(consumer)} cannot run"
        yield finding(producer.origin, "link-position", "SV_Position", message)


def _fault(link: _Link, row: SignatureRow, offered: SignatureRow | None) -> tuple[str, str] | None:
    source = _described(link.producer)
    if offered is None:
        return "link-missing", f"is not an output of {source}"
    # A mesh shader is linked by semantic alone.
    if link.producer.stage != "mesh" and (row.register, row.mask[:1]) != (offered.register, offered.mask[:1]):
        places = f"{row.register}.{row.mask}, and {source} puts it in {offered.register}.{offered.mask}"
        return "link-register", f"is in register {places}"
    may_be_narrower = link.producer.stage not in ("hull", "mesh")
    if len(row.mask) > len(offered.mask) or (len(row.mask) < len(offered.mask) and not may_be_narrower):
        return "link-mask", f"has {plural(len(row.mask), 'component')}, and {source} gives {len(offered.mask)}"
    ours, theirs = (one.min_precision or one.type for one in (row, offered))
    if ours != theirs and "unknown" not in (ours, theirs):
        return "link-type", f"is {ours}, and {source} gives {theirs}"
    entry = link.producer._entry
    only_copies = link.which == "inputs" and entry and entry.function is None  # a hull shader, with no code for that
    if not only_copies and (unwritten := _used(row) & ~_used(offered)):
        return "link-unwritten", f"is read in {mask_letters(unwritten)}, which {source} never writes"
    return None


def _used(row: SignatureRow) -> int:
    """The components in use, counted from the row's own first: by the code if that is known, else as stored."""
    letters = (row.stored_used or "") if row.used is None else row.used
    return sum(1 << position for position, letter in enumerate(row.mask) if letter in letters)


def _unread(link: _Link) -> Iterator[Finding]:
    read = defaultdict[_Name, int](int)
    for key, row in link.declared.items():
        is_per_sample = runs_for_each_sample(link.consumer.stage, row.interpolation)
        read[key] = 15 if row.used is None else _used(row) or is_per_sample
    analysis, entry, scope = link.producer._analysis, link.producer._entry, link.producer._scope
    if scope and (elements := scope.signatures.elements):  # a hull shader can read its own outputs
        for element in elements.outputs if link.which == "inputs" else elements.patch_constants:
            for position, index in enumerate(element.indices):
                mask = scope.signatures.mask(element, position, "read_back")
                read[element.semantic.lower(), index] |= mask >> max(element.start_column, 0)
    reader = _described(link.consumer)
    for key, row in link.offered.items():
        unread = (1 << len(row.mask)) - 1 & ~read[key]
        if unread and not row.system_value:
            name = semantic_name(row.semantic, row.index)
            part = f".{mask_letters(unread)}" if read[key] else ""
            what = "output" if link.which == "inputs" else "patch constant"
            yield finding(link.producer.origin, "unread-output", name, f"{what} {name}{part} is never read by {reader}")
    if analysis and entry:
        yield from _savings(link, signatures_of(analysis.program, entry), read)
    elif link.producer.format == "dxbc":  # how FXC would pack them again is not known, so only empty rows count
        before = {row.register for row in link.offered.values()}
        after = {row.register for key, row in link.offered.items() if read[key] or row.system_value}
        yield from _droppable(link, "outputs" if link.which == "inputs" else link.which, len(before), len(after))


def _savings(link: _Link, signatures: Iterable[Signature], read: dict[_Name, int]) -> Iterator[Finding]:
    feeding = ["outputs" if link.which == "inputs" else link.which]
    feeding += ["patch_constants"] if link.producer.stage == "mesh" else []
    for signature in signatures:
        if signature.which not in feeding or signature.stream:
            continue
        columns = {
            element.id: reduce(or_, (read[element.semantic.lower(), index] for index in element.indices), 0).bit_count()
            for element in signature.elements
            if element.kind == "Arbitrary"
        }
        narrowed = {one.id: columns[one.id] for one in signature.elements if columns.get(one.id, 4) < one.columns}
        before, after = signature.rows(), signature.narrowed(narrowed).rows(optimized=False)
        if narrowed and before and after is not None:
            yield from _droppable(link, signature.which, before, after)


def _droppable(link: _Link, which: str, before: int, after: int) -> Iterator[Finding]:
    if after < before:
        what, reader = f"{noun(which, link.producer.stage)}s", _described(link.consumer)
        message = f"without what {reader} never reads, its {what} would take {plural(after, 'row')}, not {before}"
        yield finding(link.producer.origin, "droppable-rows", what, message)


def check_shared_buffers(shaders: Sequence[Subject], root: RootSignature | None) -> Iterator[Finding]:
    """Findings on fields that two stages read at different offsets of one constant buffer.

    A register of both is one buffer if the root signature says so or, without one, if both give it the same name.
    """
    for first, second in combinations(shaders, 2):
        buffers = {one.binding: one for one in first.resources if one.class_ == "cbuffer"}
        shared = shared_registers(root, first, second) if root else ()
        for ours in second.resources:
            theirs = buffers.get(ours.binding)
            if not theirs or not (ours.binding in shared if root else ours.name == theirs.name):
                continue
            for name, here, there in _moved(ours.variables or (), theirs.variables or ()):
                message = f"{name} in {resource_name(ours)} is read {here}, and {_described(first)} reads it {there}"
                # Direct3D 11 gives each stage its own slots, and an application gives each its own loose globals.
                is_certain = root is not None or (second.format == "dxil" and ours.name != "$Globals")
                yield finding(second.origin, "link-constants", name, message, is_certain=is_certain)


def _moved(ours: Sequence[Variable], theirs: Sequence[Variable], path: str = "") -> Iterator[tuple[str, str, str]]:
    """Each field that both stages read, and at different places, with those places."""
    by_name = {one.name: one for one in theirs if one.used is not False}
    for one in ours:
        if one.used is False or not (other := by_name.get(one.name)):
            continue
        if one.offset != other.offset:
            yield path + one.name, f"at byte {one.offset:,}", f"at byte {other.offset:,}"
        elif one.stride and other.stride and one.stride != other.stride:
            yield path + one.name, f"in steps of {one.stride:,} bytes", f"in steps of {other.stride:,}"
        else:
            yield from _moved(one.members, other.members, f"{path}{one.name}.")
