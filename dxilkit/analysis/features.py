"""The feature flags that DXC's validator derives from the instructions, by their names in SFI0."""

from dxilkit.analysis.code import Analysis
from dxilkit.analysis.instructions import LLVM, Code, Scope
from dxilkit.analysis.usage import any_64_bit, memory_atomics, number_types
from dxilkit.ir.tables import NONE

_BY_OPERATIONS = {
    "shader_extensions_11_1": ("Msad",),
    "tiled_resources": ("CheckAccessFullyMapped",),
    "view_id": ("ViewID",),
    "extended_command_info": ("StartVertexLocation", "StartInstanceLocation"),
}
CLAMPING_SAMPLES = ("Sample", "SampleBias", "SampleGrad", "SampleCmp", "SampleCmpBias", "SampleCmpGrad")
DOUBLE_EXTENSIONS = ("fdiv", "uitofp", "sitofp", "fptoui", "fptosi")
# The rest depend on declarations too, or on the version of the validator.
CODE_FEATURES = frozenset({
    *_BY_OPERATIONS, "doubles", "double_extensions", "int64_ops", "minimum_precision", "native_low_precision",
    "wave_ops", "atomic_int64_on_groupshared", "resource_heap_indexing", "sampler_heap_indexing",
})  # fmt: skip


def code_features(analysis: Analysis) -> frozenset[str]:
    """Those of `CODE_FEATURES` that must be set. Unlike `Usage`, this counts i64 indices and overlooks vectors."""
    scope, usage, program = analysis.shader.scope, analysis.shader.usage, analysis.program
    opcodes = scope.instructions["opcode"]
    counted = (opcodes != LLVM["call"]) | (scope.instructions["operation"] != NONE)
    counted &= (opcodes != LLVM["extractelement"]) & (opcodes != LLVM["insertelement"])
    scalars = {(type_.kind, type_.bits) for type_ in number_types(scope, counted, counted)}
    needs = {name: bool(scope.calls_of(*names)) for name, names in _BY_OPERATIONS.items()}
    needs["tiled_resources"] |= (program.validator_version or (1, 0)) >= (1, 8) and _clamps_mips(scope)
    needs |= {
        "doubles": ("double", 64) in scalars,
        "double_extensions": ("double", 64) in scalars and _extends_doubles(scope),
        "int64_ops": ("integer", 64) in scalars,
        "minimum_precision" if program.min_precision else "native_low_precision": any(b == 16 for _, b in scalars),
        "wave_ops": usage.wave_ops,
        "atomic_int64_on_groupshared": any_64_bit(scope, memory_atomics(scope)),
        "resource_heap_indexing": usage.resource_heap,
        "sampler_heap_indexing": usage.sampler_heap,
    }
    return frozenset(name for name, needed in needs.items() if needed)


def _clamps_mips(scope: Scope) -> bool:
    code = scope.code
    clamps = (value for row in scope.calls_of(*CLAMPING_SAMPLES) for value in code.operands(row)[-2:-1] if value >= 0)
    return any(not clamp.is_undef and clamp.real != 0 for clamp in map(code.module.value, clamps))


def _extends_doubles(scope: Scope) -> bool:
    rows = [*scope.calls_of("Fma"), *(row for opcode in DOUBLE_EXTENSIONS for row in scope.having(opcode))]
    return any(_involves_double(scope.code, row) for row in rows)


def _involves_double(code: Code, row: int) -> bool:
    return any(type_ and type_.kind == "double" for type_ in map(code.type_of, [code.result[row], *code.operands(row)]))
