"""The number types and the features that some instructions use."""

from collections.abc import Iterable
from functools import cache

import numpy as np

from dxilkit.analysis.instructions import LLVM, Scope, Selection
from dxilkit.data.operations import operations
from dxilkit.ir.codes import TypeCode
from dxilkit.ir.constants import Constant
from dxilkit.ir.tables import NONE, ValueKind
from dxilkit.ir.types import Type
from dxilkit.ir.values import Variable
from dxilkit.reflection.dxil_module import DxilModule
from dxilkit.usage import Usage

GROUPSHARED_SPACE = 3
_BY_NAME = {
    "GroupId": "workgroup_id",
    "ThreadIdInGroup": "local_invocation_id",
    "FlattenedThreadIdInGroup": "local_invocation_id",
    "ThreadId": "global_invocation_id",
    "Discard": "discard",
    "TraceRay": "ray_tracing",
    "HitObject_TraceRay": "ray_tracing",
    "AtomicBinOp": "atomics",
    "AtomicCompareExchange": "atomics",
}
_BY_TRAIT = {"gradient": "derivatives", "wave": "wave_ops", "barrier": "barriers"}
_BY_CATEGORY = {"Quad Wave Ops": "quad_ops", "Inline Ray Query": "ray_query"}
_NON_UNIFORM_ARGUMENT = {"CreateHandle": 4, "CreateHandleFromBinding": 3, "CreateHandleFromHeap": 3}
# Their constant operands are positions and sizes, often i64, and any other operand is some instruction's result.
_ADDRESSING = np.zeros(max(LLVM.values()) + 1, bool)
_ADDRESSING[[LLVM[name] for name in ("getelementptr", "extractelement", "insertelement", "alloca", "call")]] = True
_WANTED_KINDS = np.zeros(64, bool)
_WANTED_KINDS[[TypeCode.HALF, TypeCode.DOUBLE, TypeCode.VECTOR]] = True


def usage(scope: Scope, program: DxilModule) -> Usage:
    code = scope.code
    found = {feature for operation in scope.calls for feature in _features(operation)}
    computing = ~_ADDRESSING[scope.instructions["opcode"]] | (scope.instructions["operation"] != NONE)
    scalars = {(type_.scalar.kind, type_.scalar.bits) for type_ in number_types(scope, slice(None), computing)}
    for scalar, name in {("half", 16): "fp16", ("integer", 16): "int16"}.items():
        if scalar in scalars:
            found.add(f"min_{name}" if program.min_precision else name)
    heaps = {bool(code.constant(row, 2)) for row in scope.calls_of("CreateHandleFromHeap")}
    in_memory = memory_atomics(scope)
    found |= {"atomics"} if in_memory else set()
    on_resources = [code.result[row] for row in scope.calls_of("AtomicBinOp", "AtomicCompareExchange")]
    return Usage(
        **dict.fromkeys(found, True),
        fp64=("double", 64) in scalars,
        int64=("integer", 64) in scalars,
        atomics64=any_64_bit(scope, in_memory + on_resources),
        resource_heap=False in heaps,
        sampler_heap=True in heaps,
        non_uniform_indexing=_indexes_non_uniformly(scope),
        groupshared_bytes=_groupshared_bytes(scope),
    )


def number_types(scope: Scope, giving: Selection, taking: Selection) -> list[Type]:
    """The 16- and 64-bit scalars, and the vectors, that some of a scope's instructions give and that some take."""
    tables = scope.code.tables
    kinds, lengths = tables.types["kind"], tables.types["length"]
    wanted = _WANTED_KINDS.take(kinds, mode="clip") | (
        (kinds == TypeCode.INTEGER) & ((lengths == 16) | (lengths == 64))
    )
    present = np.zeros(len(wanted) + 1, bool)  # the last place takes NONE
    present[scope.instructions["type"][giving]] = True
    present[tables.values["type"][scope.operands_of(wanted, taking)]] = True
    return [scope.code.module.type(row) for row in (present[:-1] & wanted).nonzero()[0].tolist()]


def memory_atomics(scope: Scope) -> list[int]:
    """The operand of each atomic on group-shared memory or a node record."""
    return [scope.code.operands(row)[1] for opcode in ("atomicrmw", "cmpxchg") for row in scope.having(opcode)]


def any_64_bit(scope: Scope, values: Iterable[int]) -> bool:
    return any(type_ and type_.bits == 64 for type_ in map(scope.code.type_of, values))


@cache
def _features(opcode: int) -> list[str]:
    operation = operations("dxil").get(opcode)
    if operation is None:
        return []
    found = (_BY_NAME.get(operation.name), _BY_CATEGORY.get(operation.category), *map(_BY_TRAIT.get, operation.traits))
    return [feature for feature in found if feature]


def _indexes_non_uniformly(scope: Scope) -> bool:
    code = scope.code
    if any(set(code.constants(scope.calls_of(name), at)) - {0} for name, at in _NON_UNIFORM_ARGUMENT.items()):
        return True
    # A library marks the indexing of the resource's global variable instead.
    rows = scope.having("getelementptr") if scope.calls_of("CreateHandleForLib") else ()
    return any("dx.nonuniform" in code.module.instruction(row).attachments for row in rows)


def _groupshared_bytes(scope: Scope) -> int:
    module, tables = scope.code.module, scope.code.tables
    is_pointer = tables.types["kind"] == TypeCode.POINTER
    if not (is_pointer & (tables.types["length"] == GROUPSHARED_SPACE)).any():
        return 0
    pointers = scope.operands_of(is_pointer, slice(None))
    kinds = tables.values["kind"][pointers]
    fixed = pointers[(kinds <= ValueKind.CONSTANT) & (kinds != ValueKind.FUNCTION)]
    variables = set()
    for value in map(module.value, set(fixed.tolist())):
        while isinstance(value, Constant) and value.operands:
            value = value.operands[0]
        if isinstance(value, Variable) and value.address_space == GROUPSHARED_SPACE:
            variables.add(value)
    return sum(variable.value_type.size for variable in variables)
