"""DXC tidies the names of dx.op functions as it loads a module, and its text shows the result."""

from itertools import count

from dxilkit.container.enums import UNSET
from dxilkit.data.operations import Operation, operations
from dxilkit.ir.attributes import FUNCTION, Attribute, Attributes
from dxilkit.ir.functions import Function
from dxilkit.ir.printer.loaded import Added, Loaded
from dxilkit.ir.tables import NONE
from dxilkit.ir.types import Type

# A function is named for its family and its overload: the type of its result, unless the family is listed here.
_BY_PARAMETER = {
    1: "BinaryWithCarryOrBorrow BinaryWithTwoOuts CheckAccessFullyMapped CreateHandleForLib Dot IsSpecialFloat "
    "SplitDouble UnaryBits VectorReduce WaveActiveAllEqual WaveMatch",
    2: "CallShader HitObject_Attributes HitObject_Invoke Pack4x8 TempRegStore",
    3: "CalculateLOD HitObject_FromRayQueryWithAttrs ReportHit",
    4: "BufferStore DispatchMesh MinPrecXRegStore RawBufferStore RawBufferVectorStore StoreOutput StorePatchConstant "
    "StorePrimitiveOutput StoreVertexOutput",
    5: "TextureStore TextureStoreSample",
    15: "HitObject_TraceRay TraceRay",
}
_PARAMETERS = {family: position for position, families in _BY_PARAMETER.items() for family in families.split()}
_BY_FIRST_FIELD = (
    "CBufferLoadLegacy",
    "Sample",
    "TextureLoad",
    "BufferLoad",
    "TextureGather",
    "RawBuffer",
    "Unpack4x8",
)
_NOT_OVERLOADED = (
    "AllocateRayQuery", "Bitcast", "BufferUpdateCounter", "ClusterID", "FinishedCrossGroupSharing", "GetGroupWave",
    "GetInputRecordCount", "GetRemainingRecursionLevels", "HitObject_LoadLocalRootTableConstant", "IsDebuggingEnabled",
    "Legacy", "NodeOutputIsValid", "RenderTargetGetSampleCount", "WaveAllOp", "WaveAllTrue", "WaveAnyTrue",
    "WaveGetLane", "WaveIsFirstLane", "WaveMultiPrefixBitCount",
)  # fmt: skip
_ODD_STEMS = {"CBufferLoad": "cbufferLoad", "CBufferLoadLegacy": "cbufferLoadLegacy", "GSInstanceID": "gsInstanceID"}
_MEMORY_ATTRIBUTES = {"none": "readnone", "read": "readonly"}


def tidy_operation_names(loaded: Loaded) -> None:
    """One that is overloaded on a struct is renamed after it. Any other misnamed one gets a well-named twin."""
    taken, suffixes = {function.name for function in loaded.functions}, count(1)
    for function, operation in _operation_functions(loaded):
        overload = _overload(operation, function.value_type)
        name = _proper_name(operation, overload)
        if name is None or name == function.name:
            continue
        if overload and _named_struct(overload) and function.is_declaration:
            taken.discard(function.name)
            unique = name
            while unique in taken:
                unique = f"{name}{next(suffixes)}"
            name = loaded.renamed[function] = unique
        elif name not in taken:
            loaded.added.append(Added(name, function.value_type, _attributes(operation)))
        taken.add(name)


def _operation_functions(loaded: Loaded) -> list[tuple[Function, Operation]]:
    """Each function that is called with a known opcode, and the operation of its last call."""
    tables, known = loaded.module.tables, operations("dxil")
    table = tables.instructions
    calls = (table["operation"] != NONE).nonzero()
    callees = tables.operands[table["first_operand"][calls] + table["operand_count"][calls] - 1]
    last = dict(zip(callees.tolist(), (table["operation"][calls] & UNSET).tolist(), strict=True))
    found = [(function, known.get(last.get(function.row, NONE))) for function in loaded.functions]
    # Linear algebra operations have several overloads each, and only compilers that name them well.
    return [(function, op) for function, op in found if op and not op.family.startswith("LinAlg")]


def _overload(operation: Operation, signature: Type) -> Type | None:
    family, result = operation.family, signature.element
    if family in _PARAMETERS:
        return next(iter(signature.members[_PARAMETERS[family] :]), None)
    if not result or result.kind == "void" or family.startswith(_NOT_OVERLOADED):
        return None
    if result.kind == "struct":
        return result.members[0] if result.members and family.startswith(_BY_FIRST_FIELD) else None
    if operation.name.endswith("TriangleObjectPosition"):
        return result.scalar
    return None if operation.name == "WavePrefixBitCount" else result


def _proper_name(operation: Operation, overload: Type | None) -> str | None:
    family = operation.family
    stem = f"dx.op.{_ODD_STEMS.get(family, family[0].lower() + family[1:])}"
    if overload is None:
        return stem
    if struct := _named_struct(overload):
        return f"{stem}.{struct}"
    vector, scalar = f"v{overload.length}" if overload.kind == "vector" else "", overload.scalar
    return f"{stem}.{vector}{'i' if scalar.kind == 'integer' else 'f'}{scalar.bits}" if scalar.bits else None


def _named_struct(overload: Type) -> str | None:
    return (overload.element or overload).name if overload.kind in ("pointer", "struct") else None


def _attributes(operation: Operation) -> Attributes:
    names = ["nounwind", _MEMORY_ATTRIBUTES.get(operation.memory)]
    if "barrier" in operation.traits or operation.name == "DebugBreak":
        names.insert(0, "noduplicate")
    elif operation.name in ("IgnoreHit", "AcceptHitAndEndSearch"):
        names.insert(0, "noreturn")
    return Attributes({FUNCTION: tuple(Attribute(name) for name in names if name)})
