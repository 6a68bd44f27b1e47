"""Whether a root signature covers a shader's bindings."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import pairwise

from dxilkit import limits
from dxilkit.checks.declarations import Span, overlaps, span
from dxilkit.checks.findings import Finding, Subject, finding, resource_name, rows_of
from dxilkit.container.enums import UNSET
from dxilkit.container.part import Part
from dxilkit.container.root_signature import MOST_DWORDS, RootParameter, RootSignature, dwords, parse_root_signature
from dxilkit.errors import LimitError, Origin
from dxilkit.reflection.records import Resource, binding_name
from dxilkit.reflection.signature_rows import SignatureRow

_CLASSES = {"constants": "cbuffer", "cbv": "cbuffer", "srv": "srv", "uav": "uav"}
_BY_ADDRESS = ("CBuffer", "RawBuffer", "StructuredBuffer", "RTAccelerationStructure")
_HEAP_FLAGS = {"resource_heap": "CBV_SRV_UAV_HEAP_DIRECTLY_INDEXED", "sampler_heap": "SAMPLER_HEAP_DIRECTLY_INDEXED"}
_INPUT_LAYOUT, _LOCAL = "ALLOW_INPUT_ASSEMBLER_INPUT_LAYOUT", "LOCAL_ROOT_SIGNATURE"
_FIRST_RESERVED_SPACE = 0xFFFFFFF0
_DATA_FLAGS = 0b1110


def check_root_signature(origin: Origin, root: RootSignature) -> Iterator[Finding]:
    """Findings on a root signature by itself, whatever the shader."""
    slots = list(_spans(root))
    stages = sorted({"all", *(slot.visibility for slot in slots if slot.visibility.isalpha())})
    for earlier, later in dict.fromkeys(pair for stage in stages for pair in overlaps(_visible(slots, stage))):
        binding = binding_name(later.class_, later.space, later.first)
        yield finding(origin, "root-overlap", binding, f"{earlier.name} and {later.name} both bind {binding}")
    size = dwords(root.parameters)
    if size > MOST_DWORDS and _LOCAL not in root.flag_names:
        yield finding(origin, "root-size", "RTS0", f"the root signature takes {size:,} DWORDs of {MOST_DWORDS}")
    faults = [(slot.name, fault) for slot in slots for fault in _span_faults(slot)]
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
    theirs, ours = (_visible(_slots(root), shader.stage) for shader in (first, second))
    return {one.binding for one in second.resources if (slot := _holding(ours, one)) and slot == _holding(theirs, one)}


def check_coverage(shader: Subject, root: RootSignature, *, embedded: bool) -> Iterator[Finding]:
    anywhere, local = _slots(root), locally_bound(shader)
    visible = _visible(anywhere, shader.stage)
    resources = [resource for resource in shader.resources if resource.register is not None]
    for resource in resources:
        name = resource_name(resource)
        if slot := _holding(visible, resource):
            if fault := _slot_fault(name, resource, slot, root):
                yield finding(shader.origin, fault[0], name, fault[1])
        elif resource.binding not in local:
            message = f"the root signature does not bind {name}"
            if hidden := _holding(anywhere, resource):
                message += f" for {shader.stage} shaders: {hidden.name} is visible only to {hidden.visibility} shaders"
            yield finding(shader.origin, "root-missing", name, message)
    denial = f"DENY_{(shader.stage or '').upper()}_SHADER_ROOT_ACCESS"
    if resources and denial in root.flag_names:
        names = ", ".join(map(resource_name, resources[:3])) + (" and more" if resources[3:] else "")
        yield finding(shader.origin, "root-denied", denial, f"the root signature's {denial} flag shuts out {names}")
    for flag, reason in needed_flags(shader):
        if flag not in root.flag_names:
            rule = "root-input-layout" if flag == _INPUT_LAYOUT else "root-heap"
            # DXC's validator lets an embedded one lack a heap's flag, and the application may pass another.
            is_certain = flag == _INPUT_LAYOUT or not embedded
            message = f"{reason}, and the root signature lacks {flag}"
            yield finding(shader.origin, rule, flag, message, is_certain=is_certain)


def needed_flags(shader: Subject) -> Iterator[tuple[str, str]]:
    """Each root flag that the shader cannot run without, and why."""
    if fetched := fetched_inputs(shader):
        yield _INPUT_LAYOUT, f"input {fetched[0].semantic} needs an input layout"
    for use, flag in _HEAP_FLAGS.items():
        # Reflection on its own has no code, and only the compiler's word.
        if getattr(usage, use) if (usage := shader.usage) else f"{use}_indexing" in (shader.features or ()):
            yield flag, "the code indexes a descriptor heap"


def fetched_inputs(shader: Subject) -> list[SignatureRow]:
    """The inputs that come from vertex buffers."""
    inputs = rows_of(shader, "inputs") if shader.stage == "vertex" else ()
    return [row for row in inputs if row.system_value not in ("VertexID", "InstanceID")]


def _slot_fault(name: str, resource: Resource, slot: Span, root: RootSignature) -> tuple[str, str] | None:
    """A rule and a message, if the slot that has a resource's first register cannot serve it."""
    parameter = None if slot.parameter is None else root.parameters[slot.parameter]
    room = slot.last - (resource.register or 0) + 1
    # An unbounded array needs only its first register.
    if (resource.count or 1) > room and slot.last != UNSET:
        return "root-missing", f"{name} takes {resource.count:,} registers, and {slot.name} has only {room:,} of them"
    if parameter and parameter.type in ("srv", "uav") and (resource.counter or resource.kind not in _BY_ADDRESS):
        what = "has a counter" if resource.counter else f"is a {resource.kind}"
        return "root-descriptor", f"{name} {what}, which {slot.name}, a root descriptor, cannot bind"
    if parameter and parameter.constants is not None and resource.read_ranges and resource.exact:
        end, size = resource.read_ranges[-1][1], 4 * parameter.constants
        if end > size:
            message = f"the code reads {name} up to byte {end:,}, and {slot.name} holds {size:,} bytes"
            return "short-root-constants", message
    return None


def locally_bound(shader: Subject) -> set[str]:
    """The bindings of a library that one of its own local root signatures provides."""
    local = dict.fromkeys(one.root_signature for one in shader.subobjects if one.kind == "LocalRootSignature")
    tables = [_slots(parse_root_signature(Part("RDAT", 0, data, shader.origin))) for data in local if data]
    if len(tables) * len(shader.resources) > limits.MAX_ANALYSIS_STEPS:
        raise LimitError("it has too many local root signatures and resources to compare", str(shader.origin), "RDAT")
    return {resource.binding for resource in shader.resources if any(_holding(table, resource) for table in tables)}


def _spans(root: RootSignature) -> Iterator[Span]:
    for position, parameter in enumerate(root.parameters):
        name, visibility = f"root parameter {position}", parameter.visibility
        spans = [span(one.resource_class, one.space, one.register, one.count, name) for one in parameter.ranges]
        if parameter.register is not None:
            spans = [span(_CLASSES[parameter.type], parameter.space, parameter.register, 1, name)]
        yield from (one._replace(visibility=visibility, parameter=position) for one in spans if one.class_.isalpha())
    for position, one in enumerate(root.samplers):
        yield Span("sampler", one.space, one.register, one.register, f"static sampler {position}", one.visibility)


def _slots(root: RootSignature) -> list[Span]:
    """The spans that are not empty, sorted for `_holding`."""
    return sorted(one for one in _spans(root) if one.first <= one.last)


def _visible(slots: list[Span], stage: str | None) -> list[Span]:
    return [slot for slot in slots if slot.visibility in ("all", stage)]


def _holding(slots: list[Span], resource: Resource) -> Span | None:
    """The slot that has a resource's first register."""
    start = (resource.class_, resource.space or 0, resource.register or 0)
    before = bisect_right(slots, start, key=lambda slot: slot[:3])
    slot = slots[before - 1] if before else None
    return slot if slot and slot[:2] == start[:2] and start[2] <= slot.last else None
