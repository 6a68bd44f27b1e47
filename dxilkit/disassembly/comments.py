"""The comments after instructions: source positions, debug variables, and what each DXIL operation is."""

from functools import cache, lru_cache

from dxilkit.container.enums import FORMATS, KINDS
from dxilkit.data.operations import opcodes, operations
from dxilkit.ir.constants import Constant
from dxilkit.ir.functions import Instruction, MetadataArgument
from dxilkit.ir.metadata import DebugNode
from dxilkit.ir.printer.debug import expression_text
from dxilkit.ir.printer.loaded import Loaded
from dxilkit.ir.spelling import TextLimit
from dxilkit.ir.values import Value
from dxilkit.native import NONE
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
