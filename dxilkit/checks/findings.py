"""The rules by name, and what breaking one gives."""

from typing import NamedTuple

from dxilkit.errors import Origin

ERROR, ADVICE = "error", "advice"


class Rule(NamedTuple):
    severity: str
    fix: str


_REBUILD = "Compile it again; after editing a container, rebuild the parts that describe its code."
RULES = {
    "wrong-digest": Rule(ERROR, "The bytes changed after signing: fetch or compile the file again."),
    "damaged-part": Rule(ERROR, "Fetch or compile the file again."),
    "missing-part": Rule(ERROR, "Strip only debug, reflection, private and root signature parts."),
    "repeated-part": Rule(ERROR, "Keep one of them."),
    "spare-bytes": Rule(ERROR, "Leave padding out of the bitcode's size in the program header."),
    "part-mismatch": Rule(ERROR, _REBUILD),
    "feature-flags": Rule(ERROR, _REBUILD),
    "undeclared-use": Rule(ERROR, "Compile it again, with validation on."),
    "semantic-overlap": Rule(ERROR, "Give each its own semantic index; an array or matrix takes one for each row."),
    "signature-layout": Rule(ERROR, "Compile it again, with validation on."),
    "register-overlap": Rule(ERROR, "Move one to a free register, or to another space."),
    "root-missing": Rule(ERROR, "Add or widen a range for it, visible to this stage."),
    "root-descriptor": Rule(ERROR, "Bind it through a descriptor table."),
    "root-denied": Rule(ERROR, "Remove that flag from the root signature."),
    "root-overlap": Rule(ERROR, "Bind each register once for each stage."),
    "root-heap": Rule(ERROR, "Add that flag to the root signature."),
    "root-input-layout": Rule(ERROR, "Add that flag to the root signature."),
    "root-size": Rule(ERROR, "Move some into a table. A table costs 1, a root descriptor 2, and each constant 1."),
    "root-invalid": Rule(ERROR, "Correct the root signature; Direct3D 12 cannot create it."),
    "root-mismatch": Rule(ERROR, "Compile every stage with the same root signature."),
    "link-stages": Rule(ERROR, "Name the stages of one pipeline, or check each alone with --alone."),
    "link-missing": Rule(ERROR, "Add it to the earlier stage's outputs, or remove it from these inputs."),
    "link-undeclared": Rule(ERROR, "Declare the domain shader's inputs with the hull shader's own structs."),
    "link-position": Rule(ERROR, "Write SV_Position in the last stage before the pixel shader."),
    "link-register": Rule(ERROR, "Declare both signatures with one struct."),
    "link-mask": Rule(ERROR, "Declare the input with as many components as the output."),
    "link-type": Rule(ERROR, "Give both the same type."),
    "link-unwritten": Rule(ERROR, "Write those components in the earlier stage."),
    "link-state": Rule(ERROR, "Make the two stages agree."),
    "link-format": Rule(ERROR, "Compile every stage with DXC, or every stage with FXC."),
    "link-constants": Rule(ERROR, "Compile both stages again from the same declaration of that buffer."),
    "budget": Rule(ERROR, "Make the shader cheaper, or raise the budget."),
    "unchecked-budget": Rule(
        ERROR, "Limit the budget to shaders that have the figure, as in format = 'dxil' and (...)."
    ),
    "max-model": Rule(ERROR, "Compile it for a lower shader model."),
    "unsigned": Rule(ADVICE, "Compile with validation on, which signs it; older runtimes refuse unsigned shaders."),
    "damaged-extra": Rule(ADVICE, "The runtime does not need that part: strip it, or compile again."),
    "stale-part": Rule(ADVICE, "Tools that trust that part will be misled: strip it, or compile again."),
    "unused-resource": Rule(ADVICE, "Remove it, or do not bind it."),
    "sparse-cbuffer": Rule(ADVICE, "Upload only those bytes, or split the buffer."),
    "short-root-constants": Rule(ADVICE, "Raise num32BitConstants; what lies past them is undefined."),
    "local-array": Rule(ADVICE, "Unroll the loops that index them, or use a buffer; they can spill to slow memory."),
    "doubles": Rule(ADVICE, "Use float where it is enough; doubles are optional, and slow on most GPUs."),
    "unread-output": Rule(ADVICE, "Remove it from both stages, unless stream output or another pipeline needs it."),
    "droppable-rows": Rule(ADVICE, "Remove the unread outputs from both stages."),
    "loose-packing": Rule(ADVICE, "Order the fields widest first, or compile both stages with -pack-optimized."),
}


class Finding(NamedTuple):
    origin: Origin
    rule: str
    severity: str
    culprit: str  # the part, resource, semantic or expression at fault
    message: str

    @property
    def fix(self) -> str:
        return RULES[self.rule].fix


def finding(origin: Origin, rule: str, culprit: str, message: str) -> Finding:
    return Finding(origin, rule, RULES[rule].severity, culprit, message)
