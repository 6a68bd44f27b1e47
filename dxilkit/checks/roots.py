"""Whether a root signature covers a shader's bindings."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from dxilkit import limits
from dxilkit.checks.declarations import Span, overlaps, span
from dxilkit.checks.findings import ADVICE, Finding, finding
from dxilkit.checks.subject import Subject, resource_name, rows_of
from dxilkit.container.enums import UNSET
from dxilkit.container.part import Part
from dxilkit.container.root_signature import RootParameter, RootSignature, parse_root_signature
from dxilkit.errors import LimitError, Origin
from dxilkit.reflection.records import Resource

_CLASSES = {"constants": "cbuffer", "cbv": "cbuffer", "srv": "srv", "uav": "uav"}
_BY_ADDRESS = ("CBuffer", "RawBuffer", "StructuredBuffer", "RTAccelerationStructure")
_HEAP_FLAGS = {"resource_heap": "CBV_SRV_UAV_HEAP_DIRECTLY_INDEXED", "sampler_heap": "SAMPLER_HEAP_DIRECTLY_INDEXED"}
_INPUT_LAYOUT, _LOCAL = "ALLOW_INPUT_ASSEMBLER_INPUT_LAYOUT", "LOCAL_ROOT_SIGNATURE"
_MOST_DWORDS = 64
_FIRST_RESERVED_SPACE = 0xFFFFFFF0
_DATA_FLAGS = 0b1110


class _Slot(NamedTuple):
    span: Span
    visibility: str
    parameter: RootParameter | None  # None for a static sampler


class _Slots:
    """Slots that can be searched by register."""

    def __init__(self, slots: Sequence[_Slot]) -> None:
        self._slots = sorted((slot for slot in slots if slot.span.first <= slot.span.last), key=lambda slot: slot.span)
        self._starts = [slot.span[:3] for slot in self._slots]

    def holding(self, resource: Resource) -> _Slot | None:
        """The slot that has a resource's first register."""
        start = (resource.class_, resource.space or 0, resource.register or 0)
        before = bisect_right(self._starts, start)
        slot = self._slots[before - 1] if before else None
        return slot if slot and slot.span[:2] == start[:2] and start[2] <= slot.span.last else None


def check_root_signature(origin: Origin, root: RootSignature) -> Iterator[Finding]:
    """What is wrong with a root signature whatever the shader."""
    slots = list(_slots(root))
    found: dict[tuple[Span, Span], None] = {}
    for stage in sorted({"all", *(slot.visibility for slot in slots if slot.visibility.isalpha())}):
        found |= dict.fromkeys(overlaps(slot.span for slot in slots if slot.visibility in ("all", stage)))
    for earlier, later in found:
        binding = Resource(None, later.class_, 0, later.space, later.first, 1, "").binding
        yield finding(origin, "root-overlap", binding, f"{earlier.name} and {later.name} both bind {binding}")
    size = sum(1 if one.type == "table" else 2 if one.constants is None else one.constants for one in root.parameters)
    if size > _MOST_DWORDS and _LOCAL not in root.flag_names:
        yield finding(origin, "root-size", "RTS0", f"the root signature takes {size:,} DWORDs of {_MOST_DWORDS}")
    faults = [(slot.span.name, fault) for slot in slots for fault in _span_faults(slot.span)]
    faults += [(f"root parameter {at}", fault) for at, one in enumerate(root.parameters) for fault in _faults(one)]
    yield from (finding(origin, "root-invalid", name, f"{name} {fault}") for name, fault in faults)


def _span_faults(registers: Span) -> Iterator[str]:
    if not registers.first <= registers.last <= UNSET:
        yield "has a range that is empty, or that runs past the last register"
    if registers.space >= _FIRST_RESERVED_SPACE:
        yield f"is in space {registers.space:#x}, which is reserved for the system"


def _faults(parameter: RootParameter) -> Iterator[str]:
    if len({one.resource_class == "sampler" for one in parameter.ranges}) > 1:
        yield "has samplers in one table with other descriptors"
    if any(one.count is None and following.offset is None for one, following in pairwise(parameter.ranges)):
        yield "has a range with no offset after an unbounded one"
    all_flags = (parameter.flags, *(one.flags for one in parameter.ranges))
    if any(((flags or 0) & _DATA_FLAGS).bit_count() > 1 for flags in all_flags):
        yield "has more than one DATA_ flag"


def shared_registers(root: RootSignature, first: Subject, second: Subject) -> set[str]:
    """The bindings that two stages get from the same root parameter."""
    theirs, ours = _visible(root, first), _visible(root, second)
    return {one.binding for one in second.resources if (slot := ours.holding(one)) and slot == theirs.holding(one)}


def _visible(root: RootSignature, shader: Subject) -> _Slots:
    return _Slots([slot for slot in _slots(root) if slot.visibility in ("all", shader.stage)])


def check_coverage(shader: Subject, root: RootSignature, *, embedded: bool) -> Iterator[Finding]:
    visible, anywhere, local = _visible(root, shader), _Slots(list(_slots(root))), _local_slots(shader)
    resources = [resource for resource in shader.resources if resource.register is not None]
    for resource in resources:
        if slot := visible.holding(resource):
            yield from _check_slot(shader, resource, slot)
        elif (resource.class_, resource.space or 0, resource.register) not in local:
            yield _uncovered(shader, resource, anywhere.holding(resource))
    denial = f"DENY_{(shader.stage or '').upper()}_SHADER_ROOT_ACCESS"
    if resources and denial in root.flag_names:
        names = ", ".join(map(resource_name, resources[:3])) + (" and more" if resources[3:] else "")
        yield finding(shader.origin, "root-denied", denial, f"the root signature's {denial} flag shuts out {names}")
    inputs = rows_of(shader, "inputs") if shader.stage == "vertex" and _INPUT_LAYOUT not in root.flag_names else ()
    if fetched := next((row for row in inputs if row.system_value not in ("VertexID", "InstanceID")), None):
        message = f"input {fetched.semantic} needs an input layout, and the root signature lacks {_INPUT_LAYOUT}"
        yield finding(shader.origin, "root-input-layout", _INPUT_LAYOUT, message)
    for use, flag in _HEAP_FLAGS.items():
        if shader._analysis and getattr(shader._analysis.shader.usage, use) and flag not in root.flag_names:
            message = f"the code indexes a descriptor heap, and the root signature lacks {flag}"
            lack = finding(shader.origin, "root-heap", flag, message)
            # DXC's validator lets an embedded one pass, and the application may pass another.
            yield lack._replace(severity=ADVICE) if embedded else lack


def _check_slot(shader: Subject, resource: Resource, slot: _Slot) -> Iterator[Finding]:
    name, parameter = resource_name(resource), slot.parameter
    room = slot.span.last - (resource.register or 0) + 1
    # An unbounded array needs only its first register.
    if (resource.count or 1) > room and slot.span.last != UNSET:
        message = f"{name} takes {resource.count:,} registers, and {slot.span.name} has only {room:,} of them"
        yield finding(shader.origin, "root-missing", name, message)
    elif parameter and parameter.type in ("srv", "uav") and (resource.counter or resource.kind not in _BY_ADDRESS):
        what = "has a counter" if resource.counter else f"is a {resource.kind}"
        message = f"{name} {what}, which {slot.span.name}, a root descriptor, cannot bind"
        yield finding(shader.origin, "root-descriptor", name, message)
    elif parameter and parameter.constants is not None and resource.read_ranges and resource.exact:
        end, size = resource.read_ranges[-1][1], 4 * parameter.constants
        if end > size:
            message = f"the code reads {name} up to byte {end:,}, and {slot.span.name} holds {size:,} bytes"
            yield finding(shader.origin, "short-root-constants", name, message)


def _uncovered(shader: Subject, resource: Resource, hidden: _Slot | None) -> Finding:
    name = resource_name(resource)
    message = f"the root signature does not bind {name}"
    if hidden:
        message += f" for {shader.stage} shaders: {hidden.span.name} is visible only to {hidden.visibility} shaders"
    return finding(shader.origin, "root-missing", name, message)


def _local_slots(shader: Subject) -> set[tuple[str, int, int | None]]:
    """The bindings of a library that one of its own local root signatures provides."""
    local = (one.root_signature for one in shader.subobjects if one.kind == "LocalRootSignature")
    roots = [parse_root_signature(Part("RDAT", 0, data, shader.origin)) for data in dict.fromkeys(local) if data]
    tables = [_Slots(list(_slots(root))) for root in roots]
    if len(tables) * len(shader.resources) > limits.MAX_ANALYSIS_STEPS:
        raise LimitError("it has too many local root signatures and resources to compare", str(shader.origin), "RDAT")
    held = (resource for resource in shader.resources if any(table.holding(resource) for table in tables))
    return {(resource.class_, resource.space or 0, resource.register) for resource in held}


def _slots(root: RootSignature) -> Iterator[_Slot]:
    for position, parameter in enumerate(root.parameters):
        name = f"root parameter {position}"
        spans = [span(one.resource_class, one.space, one.register, one.count, name) for one in parameter.ranges]
        if parameter.register is not None:
            spans = [span(_CLASSES[parameter.type], parameter.space, parameter.register, 1, name)]
        yield from (_Slot(one, parameter.visibility, parameter) for one in spans if one.class_.isalpha())
    for position, sampler in enumerate(root.samplers):
        one = span("sampler", sampler.space, sampler.register, 1, f"static sampler {position}")
        yield _Slot(one, sampler.visibility, None)
