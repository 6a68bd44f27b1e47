"""The comments after instructions: source positions, debug variables, and what each DXIL operation is."""

from functools import cache, lru_cache

from dxilkit.container.enums import FORMATS, KINDS
from dxilkit.data.operations import opcodes, operations
from dxilkit.disassembly.names import Names
from dxilkit.ir.constants import Constant
from dxilkit.ir.functions import Instruction, MetadataArgument
from dxilkit.ir.metadata import DebugNode
from dxilkit.ir.printer.debug import expression_text
from dxilkit.ir.printer.loaded import Loaded
from dxilkit.ir.spelling import TextLimit
from dxilkit.ir.values import Value
from dxilkit.native import NONE
from dxilkit.reflection.analysis import Analysis
from dxilkit.reflection.dxil_module import DxilModule
from dxilkit.reflection.resources import FEEDBACK_KINDS, TYPED_KINDS, annotated_resource

_COMPONENTS: dict[str | None, str] = {
    name: name.upper().replace("NORM_", "Norm") for name in FORMATS[1 : FORMATS.index("unorm_f64") + 1]
}
_BLOCKS = ("DILexicalBlock", "DILexicalBlockFile")


def add_comments(loaded: Loaded) -> None:
    module, columns, comments = loaded.module, loaded.module.instruction_columns, loaded.comments
    loaded.operation_comments = common = _common_operations()
    column, annotate = module.tables.instructions["operation"], opcodes("dxil")["AnnotateHandle"]
    resources: dict[int, str] = {}  # by the constant that gives a handle's properties
    for row in ((column == annotate) | (column >= len(common))).nonzero()[0].tolist():
        if columns.operation[row] != annotate:
            comments[row] = _operation(columns.operation[row])
        elif columns.operand_count[row] > 3:
            properties = module.operand_rows[columns.first_operand[row] + 2]
            if properties not in resources:
                resources[properties] = common[annotate] + _properties(module.value(properties))
            comments[row] = resources[properties]
    if loaded.has_debug_info:
        functions: dict[DebugNode, DebugNode | None] = {}
        budget = TextLimit(module)
        for row, record in enumerate(columns.location):
            if row in loaded.debug_calls:
                comments[row] = budget.spend(_variable(loaded.debug_calls[row], functions))
            elif (location := module.location(record)) and location.line:
                comment = comments[row] or _operation(columns.operation[row])
                comments[row] = f" ; line:{location.line} col:{location.column}{comment}"


def add_names(loaded: Loaded, names: Names) -> None:
    """Name the resources that each operation takes, and the field that each part of a constant buffer's row is."""
    analysis = Analysis(DxilModule(loaded.module))
    known = (row for row in analysis.batch.rows("handles") if row.resource != NONE)
    resources = {row.value: names.resource(*analysis.program.resources[row.resource][1:3]) for row in known}

    def comment(instruction: Instruction, found: list[str]) -> None:
        if found:
            usual = loaded.comments[instruction.index] or _operation(columns.operation[instruction.index])
            loaded.comments[instruction.index] = loaded.budget.spend(f"{usual}  ; {', '.join(dict.fromkeys(found))}")

    columns = loaded.module.instruction_columns
    for call in loaded.module.calls(*(opcode for opcode, row in operations("dxil").items() if row.access)):
        taken = [resources.get(argument.row) for argument in call.arguments]
        comment(call, [name for resource in taken for name in names.fields(resource, ())])
        if operations("dxil")[call.operation or 0].footprint == "row" and len(taken) > 2 and call.type.members:
            width, row = 16 // len(call.type.members), call.arguments[2]
            start = _constant_term(row)
            for user in call.users if start is not None else ():
                offsets = [16 * (start or 0) + width * member for member in user.literals[:1]]
                if user.opcode == "extractvalue":
                    comment(user, names.fields(taken[1], offsets, is_indexed=row.integer is None))


def _constant_term(index: Value) -> int | None:
    """The constant in a buffer's row index, which is where the array starts if the index is dynamic."""
    if isinstance(index, Instruction):
        terms = [operand.signed for operand in index.operands] if index.opcode in ("add", "or") else []
        return sum(filter(None, terms))
    return index.integer


@cache
def _common_operations() -> list[str]:
    """The comment of each opcode from 0 up. Experimental ones lie far beyond."""
    return list(map(_operation, range(len(operations("dxil")))))


def _operation(opcode: int) -> str:
    if known := operations("dxil").get(opcode):
        return f"  ; {known.name}({','.join(known.operands)})"
    return "" if opcode == NONE else f"  ; invalid DXIL opcode #{opcode}"


def _properties(value: Value) -> str:
    if not isinstance(value, Constant):
        return ""
    words = [operand.integer or 0 for operand in value.operands]
    return f"  resource: {_resource(*words if len(words) == 2 else (0, 0))}"


@lru_cache(maxsize=1024)
def _resource(basic: int, extra: int) -> str:
    resource = annotated_resource(basic, extra)
    kind = resource.kind
    if kind == "Sampler":
        return "SamplerComparisonState" if resource.comparison else "SamplerState"
    if kind in ("CBuffer", "RTAccelerationStructure") or (kind, resource.class_) == ("TBuffer", "srv"):
        return kind
    if kind.startswith("Feedback") and kind in KINDS:
        is_known = resource.feedback in FEEDBACK_KINDS
        return f"{kind}<{resource.feedback if is_known else '<invalid sampler feedback type>'}>"
    prefix = "globallycoherent " * resource.globally_coherent + "reordercoherent " * resource.reorder_coherent
    prefix += "ROV" if resource.rasterizer_ordered else "RW" if resource.class_ == "uav" else ""
    if kind in TYPED_KINDS:
        count = f"{resource.components}x" if resource.components not in (None, 1) else ""
        return f"{prefix}{kind}<{count}{_COMPONENTS.get(resource.format, '<invalid CompType>')}>"
    if kind == "StructuredBuffer":
        return f"{prefix}{kind}<stride={resource.stride}{', counter' * resource.counter}>"
    return f"{prefix}ByteAddressBuffer" if kind == "RawBuffer" else "<invalid resource properties>"


def _variable(call: Instruction, functions: dict[DebugNode, DebugNode | None]) -> str:
    match call.arguments[-2:]:
        case (
            MetadataArgument(metadata=DebugNode(kind="DILocalVariable") as variable),
            MetadataArgument(metadata=DebugNode(kind="DIExpression") as expression),
        ):
            text = f' ; var:"{variable.fields["name"] or ""}" {expression_text(expression.fields["elements"])}'
            function = _function_of(variable.fields["scope"], functions)
            return f'{text} func:"{function.fields["name"] or ""}"' if function else text
    return ""


def _function_of(scope: object, known: dict[DebugNode, DebugNode | None]) -> DebugNode | None:
    """The subprogram around some lexical blocks. `known` remembers it for each, which also ends a cycle."""
    blocks = []
    while isinstance(scope, DebugNode) and scope.kind in _BLOCKS and scope not in known:
        known[scope] = None
        blocks.append(scope)
        scope = scope.fields["scope"]
    function = None
    if isinstance(scope, DebugNode):
        function = scope if scope.kind == "DISubprogram" else known.get(scope)
    known.update(dict.fromkeys(blocks, function))
    return function
