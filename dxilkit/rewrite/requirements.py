"""What a function needs: the flags, shader model and stages that DXC's validator works out from its code.

These rules differ a little between versions of the validator. So they are applied before and after folding, and only
the difference is carried over to what the compiler stored.
"""

from collections.abc import Collection, Iterable, Iterator, Set
from typing import NamedTuple

from dxilkit.data.flags import FLAGS, feature_mask
from dxilkit.ir.codes import TypeCode
from dxilkit.reflection.entries import Entry
from dxilkit.reflection.records import Resource
from dxilkit.reflection.resources import TYPED_KINDS
from dxilkit.rewrite.arithmetic import real
from dxilkit.rewrite.effects import operation_named
from dxilkit.rewrite.handles import Handles
from dxilkit.rewrite.writer.draft import Function, Instruction, Linked, Type, Value, is_undef
from dxilkit.stages import STAGES

CLAMPING_SAMPLES = ("Sample", "SampleBias", "SampleGrad", "SampleCmp", "SampleCmpBias", "SampleCmpGrad")
DOUBLE_EXTENSIONS = ("fdiv", "uitofp", "sitofp", "fptoui", "fptosi")
GROUPSHARED_SPACE = 3
Version = tuple[int, int]
ANY_STAGE = (1 << len(STAGES)) - 1


# The bits of the shader flags that depend on the code or on the resources.
_BITS = {
    "doubles": [2], "raw_buffers": [4], "low_precision": [5], "double_extensions": [6], "msad": [7],
    "inner_coverage": [10], "tiled_resources": [12], "uav_load_formats": [13], "many_uavs": [15], "uavs": [16],
    "ordered_views": [18], "wave_ops": [19], "int64": [20], "view_id": [21], "barycentrics": [22], "shading_rate": [24],
    "raytracing_1_1": [25], "sampler_feedback": [26], "typed_atomic64": [27], "groupshared_atomic64": [28],
    "derivatives": [29, 39], "resource_heap": [30], "sampler_heap": [31], "heap_atomic64": [32],
    "uavs_may_not_alias": [33], "advanced_textures": [34], "writable_msaa": [35], "compare_gradient_or_bias": [37],
    "command_info": [38], "group": [40],
}  # fmt: skip
_OPERATION_FLAGS = {
    "CheckAccessFullyMapped": "tiled_resources", "Msad": "msad", "InnerCoverage": "inner_coverage", "ViewID": "view_id",
    "AllocateRayQuery": "raytracing_1_1", "AllocateRayQuery2": "raytracing_1_1", "GeometryIndex": "raytracing_1_1",
    "AttributeAtVertex": "barycentrics", "SampleCmpLevel": "advanced_textures", "TextureGatherRaw": "advanced_textures",
    "TextureStoreSample": "advanced_textures", "StartVertexLocation": "command_info",
    "StartInstanceLocation": "command_info", "GetGroupWaveIndex": "group", "GetGroupWaveCount": "group",
}  # fmt: skip
_SIGNATURE_FLAGS = {"Barycentrics": "barycentrics", "ShadingRate": "shading_rate"}
_ATOMICS = ("AtomicBinOp", "AtomicCompareExchange")
_ANNOTATIONS = ("AnnotateHandle", "CreateHandleFromBinding")
# A library can be linked for a lower model than these belong to.
_TRANSLATABLE = (
    "RawBufferLoad", "RawBufferStore", "CreateHandleForLib", "QuadVote", "BarrierByMemoryType", *_ANNOTATIONS,
)  # fmt: skip
_FEW_UAVS = 8
_GLOBAL_FENCE, _GROUP_MEMORY, _ALL_MEMORY, _GROUP_SEMANTICS = 2, 2, 15, 3

_GROUPS = "compute mesh amplification node"
_HITS = "library intersection anyhit closesthit"
# The stages that can run each range of opcodes, where a function that is not an entry point may hold them.
_STAGES_OF_OPCODES = {
    f"library pixel {_GROUPS}": "60-61 64 81 83-86 122-123 222 255",
    _GROUPS: "93-96 2147483649-2147483650",
    "pixel": "76-77 82 87-92 137",
    "library pixel": "174-175",
    _HITS: "141-143 149-152 161 213",
    f"{_HITS} miss": "144 147-148 153-154",
    f"{_HITS} miss raygeneration callable": "145-146",
    "anyhit": "155-156",
    "library intersection": "158",
    "library raygeneration closesthit miss": "157 262-267 269-289 2147483654 2147483658",
    "library raygeneration closesthit miss callable": "159",
    "library raygeneration": "268",
    "library anyhit closesthit": "2147483651 2147483655",
    "mesh": "168-172",
    "amplification": "173",
    "node": "238-243 246-253",
}


def _stage_mask(stages: str) -> int:
    return sum(1 << STAGES.index(stage) for stage in stages.split())


_STAGE_MASKS = {
    opcode: _stage_mask(stages)
    for stages, spans in _STAGES_OF_OPCODES.items()
    for span in spans.split()
    for opcode in range(int(span.split("-")[0]), int(span.split("-")[-1]) + 1)
}


class Requirements(NamedTuple):
    flags: frozenset[str] = frozenset()
    model: Version = (6, 0)
    stages: int = ANY_STAGE

    def merged(self, other: "Requirements") -> "Requirements":
        return Requirements(self.flags | other.flags, max(self.model, other.model), self.stages & other.stages)


class Rules(NamedTuple):
    handles: Handles
    validator: Version

    def of_function(self, function: Function, entry: Entry | None) -> Requirements:
        elements = (*entry.inputs, *entry.outputs) if entry else ()
        flags = {_SIGNATURE_FLAGS[element.kind] for element in elements if element.kind in _SIGNATURE_FLAGS}
        model, stages = (6, 0), ANY_STAGE
        for instruction in function.instructions():
            if instruction.opcode != "call" or instruction.operation:
                flags.update(_type_flags(instruction))
            if (
                instruction.operation in CLAMPING_SAMPLES
            ):  # in the validator, the last such call alone decides this flag
                flags.discard("compare_gradient_or_bias")
            if instruction.operation:
                flags.update(self._call_flags(instruction, instruction.operation))
                model, stages = max(model, self._model(instruction)), stages & self._stages(instruction)
        return Requirements(frozenset(flags), model, stages)

    def of_resources(self, resources: Collection[Resource]) -> Iterator[str]:
        uavs = [resource for resource in resources if resource.class_ == "uav"]
        slots = len(uavs) if self.validator < (1, 6) else sum(uav.count or _FEW_UAVS + 1 for uav in uavs)
        holds = {
            "uavs": uavs,
            "many_uavs": slots > _FEW_UAVS,
            "ordered_views": any(uav.rasterizer_ordered for uav in uavs),
            "raw_buffers": any(resource.kind in ("RawBuffer", "StructuredBuffer") for resource in resources),
        }
        yield from (flag for flag, held in holds.items() if held)
        yield from self.of_declared_uavs(uavs)

    def of_declared_uavs(self, resources: Iterable[Resource]) -> Iterator[str]:
        """Before 1.8, every function had these flags if the module declared such a UAV."""
        if self.validator < (1, 8):
            yield from (flag for resource in resources for flag in _uav_flags(resource))

    def _call_flags(self, call: Instruction, name: str) -> Iterator[str]:
        operation = operation_named(name)
        if name in _OPERATION_FLAGS:
            yield _OPERATION_FLAGS[name]
        if "wave" in operation.traits:
            yield "wave_ops"
        if "feedback" in operation.traits:
            yield "sampler_feedback"
        elif "gradient" in operation.traits:
            yield "derivatives"
        if "barrier" in operation.traits and _needs_group(call):
            yield "group"
        if name == "CreateHandleFromHeap":
            yield "sampler_heap" if call.operands[2].bits else "resource_heap"
        if name.startswith("Sample") or name == "TextureLoad":
            yield from self._texture_flags(call, name)
        yield from self._resource_flags(call, name)

    def _resource_flags(self, call: Instruction, name: str) -> Iterator[str]:
        if name in ("CreateHandle", "CreateHandleForLib", "AnnotateHandle") and self.validator >= (1, 8):
            yield from _uav_flags(self._seen_resource(call))
        elif name in ("TextureLoad", "BufferLoad") and (resource := self._seen_resource(call.operands[1])):
            is_wide = resource.kind in TYPED_KINDS and resource.components != 1
            if resource.class_ == "uav" and (is_wide or self.validator == (1, 0)):
                yield "uav_load_formats"
        elif name in _ATOMICS and call.type.bits == 64:
            handle = self.handles.follow(call.operands[1])
            if handle.annotation and handle.annotation.kind in TYPED_KINDS:
                yield "typed_atomic64"
            if not handle.resource:
                yield "heap_atomic64"
        elif name == "TextureStoreSample":
            yield "writable_msaa"

    def _texture_flags(self, call: Instruction, name: str) -> Iterator[str]:
        arguments = dict(zip(operation_named(name).operands, call.operands[1:], strict=False))
        if any(key.startswith("offset") and not isinstance(value, Linked) for key, value in arguments.items()):
            yield "advanced_textures"
        clamp = arguments.get("clamp")
        if clamp and self.validator >= (1, 8) and not is_undef(clamp) and real(clamp) != 0:
            yield "tiled_resources"
        if name in ("SampleCmpGrad", "SampleCmpBias"):
            yield "compare_gradient_or_bias"

    def _seen_resource(self, value: Value) -> Resource | None:
        """The validator does not see through the indexing of a library's resource array."""
        handle = self.handles.follow(value)
        if handle.annotation or not handle.resource:
            return handle.annotation
        is_in_library = isinstance(value, Instruction) and value.operation == "CreateHandleForLib"
        return None if is_in_library and handle.resource.count != 1 else handle.resource

    def _model(self, call: Instruction) -> Version:
        name = call.operation or ""
        if (name in _ATOMICS and call.type.bits == 64) or (name in _ANNOTATIONS and self.validator < (1, 8)):
            return 6, 6
        major, minor = ("6.0" if name in _TRANSLATABLE else operation_named(name).model).split(".")
        return int(major), int(minor)

    def _stages(self, call: Instruction) -> int:
        operation = operation_named(call.operation or "")
        if self.validator < (1, 8) and "gradient" in operation.traits:
            return _stage_mask("library pixel")
        if self.validator >= (1, 5) and "barrier" in operation.traits and _needs_group(call):
            return _stage_mask(f"library {_GROUPS}")
        return _STAGE_MASKS.get(operation.opcode, ANY_STAGE)


def carry_over(stored: int, before: Set[str], after: Set[str], *, as_features: bool) -> int:
    """Shader flags, or SFI0's features, without the flags that were lost and with those that were gained."""
    lost, gained = (
        sum(1 << bit for name in names for bit in _BITS[name]) for names in (before - after, after - before)
    )
    if as_features:
        lost, gained = feature_mask(lost) | feature_mask(lost | FLAGS["native_low_precision"]), feature_mask(gained)
    return stored & ~lost | gained


def is_groupshared(type_: Type) -> bool:
    return type_.code == TypeCode.POINTER and type_.length == GROUPSHARED_SPACE


def _type_flags(instruction: Instruction) -> Iterator[str]:
    if instruction.opcode in ("extractelement", "insertelement"):
        return
    for type_ in {instruction.type, *(operand.type for operand in instruction.operands)}:
        if type_.bits == 16:
            yield "low_precision"
        elif type_.bits == 64 and type_.is_float:
            yield "doubles"
            if instruction.opcode in DOUBLE_EXTENSIONS or instruction.operation == "Fma":
                yield "double_extensions"
        elif type_.bits == 64:
            yield "int64"
            if instruction.opcode in ("atomicrmw", "cmpxchg"):
                yield "groupshared_atomic64"
        elif is_groupshared(type_):
            yield "group"


def _uav_flags(resource: Resource | None) -> Iterator[str]:
    if resource and resource.class_ == "uav":
        yield "uavs_may_not_alias"
        if resource.kind.startswith("Texture2DMS"):
            yield "writable_msaa"


def _needs_group(barrier: Instruction) -> bool:
    if barrier.operation == "Barrier":
        return barrier.operands[1].bits not in (None, _GLOBAL_FENCE)
    memory, semantics = barrier.operands[1].bits or 0, barrier.operands[2].bits or 0
    return bool((memory != _ALL_MEMORY and memory & _GROUP_MEMORY) or semantics & _GROUP_SEMANTICS)
