"""The rules with their fixes, the `Finding` that a broken rule gives, and how messages name the pieces of a shader."""

from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from dxilkit.counters import Counters
from dxilkit.errors import Origin
from dxilkit.reflection.records import Resource
from dxilkit.reflection.signature_rows import SignatureRow

if TYPE_CHECKING:
    from dxilkit.shader import Shader

ERROR, ADVICE = "error", "advice"
Fault = tuple[str, str, str]  # a rule, a culprit and a message, of a shader that the caller knows

_REBUILD = "Compile it again; after editing a container, rebuild the parts that describe its code."
# Each rule, with what to do about it.
_ERRORS = {
    "wrong-digest": "The bytes changed after signing: fetch or compile it again, or run `dxilkit sign --edited`.",
    "damaged-part": "Fetch or compile the file again.",
    "missing-part": "Compile it again, and remove parts with `dxilkit strip`, which keeps what the runtime needs.",
    "repeated-part": "Keep one of them.",
    "spare-bytes": "Leave padding out of the bitcode's size in the program header.",
    "part-mismatch": _REBUILD,
    "feature-flags": _REBUILD,
    "undeclared-use": "Compile it again, with validation on.",
    "semantic-overlap": "Give each its own semantic index; an array or matrix takes one for each row.",
    "signature-layout": "Compile it again, with validation on.",
    "register-overlap": "Move one to a free register, or to another space.",
    "root-missing": "Add or widen a range for it, visible to this stage, or run `dxilkit emit root-signature`.",
    "root-descriptor": "Bind it through a descriptor table.",
    "root-denied": "Remove that flag from the root signature.",
    "root-overlap": "Bind each register once for each stage.",
    "root-heap": "Add that flag to the root signature.",
    "root-input-layout": "Add that flag to the root signature.",
    "root-size": "Move some into a table. A table costs 1, a root descriptor 2, and each constant 1.",
    "root-invalid": "Correct the root signature; Direct3D 12 cannot create it.",
    "root-mismatch": "Compile every stage with the same root signature.",
    "link-stages": "Name the stages of one pipeline, or check each alone with --alone.",
    "link-missing": "Add it to the earlier stage's outputs, or remove it from these inputs.",
    "link-undeclared": "Declare the domain shader's inputs with the hull shader's own structs.",
    "link-position": "Write SV_Position in the last stage before the pixel shader.",
    "link-register": "Declare both signatures with one struct, or for DXIL run `dxilkit link`.",
    "link-mask": "Declare the input with as many components as the output.",
    "link-type": "Give both the same type.",
    "link-unwritten": "Write those components in the earlier stage.",
    "link-state": "Make the two stages agree.",
    "link-format": "Compile every stage with DXC, or every stage with FXC.",
    "link-constants": "Compile both stages again from the same declaration of that buffer.",
    "budget": "Make the shader cheaper, or raise the budget.",
    "unchecked-budget": "Limit the budget to shaders that have the figure, as in format = 'dxil' and (...).",
    "max-model": "Compile it for a lower shader model.",
}
_ADVICE = {
    "unsigned": "Run `dxilkit sign`, or compile with validation on; older runtimes refuse unsigned shaders.",
    "damaged-extra": "The runtime does not need that part: run `dxilkit strip`, or compile again.",
    "stale-part": "Tools that trust that part will be misled: compile again, or for STAT run `dxilkit strip`.",
    "unused-resource": "Remove it, or do not bind it.",
    "sparse-cbuffer": "Upload only those bytes, or split the buffer.",
    "short-root-constants": "Raise num32BitConstants; what lies past them is undefined.",
    "local-array": "Unroll the loops that index them, or use a buffer; they can spill to slow memory.",
    "doubles": "Use float where it is enough; doubles are optional, and slow on most GPUs.",
    "unread-output": "Unless stream output or another pipeline needs it, remove it, as `dxilkit link` does for DXIL.",
    "droppable-rows": "Remove the unread outputs from both stages, as `dxilkit link` does for DXIL.",
    "loose-packing": "Order the fields widest first, compile both stages with -pack-optimized, or run `dxilkit link`.",
}
RULES = _ERRORS | _ADVICE

Subject: TypeAlias = "Shader"  # the shader that is checked. Its class imports this package, so only its name is here
_NOUNS = {"inputs": "input", "outputs": "output", "patch_constants": "patch constant"}


class Finding(NamedTuple):
    origin: Origin
    rule: str
    severity: str
    culprit: str  # the part, resource, semantic or expression at fault
    message: str

    @property
    def fix(self) -> str:
        return RULES[self.rule]


def finding(origin: Origin, rule: str, culprit: str, message: str, *, is_certain: bool = True) -> Finding:
    """A finding with its rule's severity, or only advice if the error is not certain to come about."""
    return Finding(origin, rule, ERROR if is_certain and rule in _ERRORS else ADVICE, culprit, message)


def rows_of(shader: Subject, which: str) -> tuple[SignatureRow, ...]:
    """The rows of a shader's "inputs", "outputs" or "patch_constants", with the components that the code uses."""
    return getattr(shader, which) or ()


def counters_of(shader: Subject) -> Counters | None:
    """A shader's counters. Those of its analysis save a pass over the code."""
    return shader._analysis.counters if shader._analysis else shader.counters


def noun(which: str, stage: str | None) -> str:
    return "primitive output" if (which, stage) == ("patch_constants", "mesh") else _NOUNS[which]


def resource_name(resource: Resource) -> str:
    return f"{resource.name} ({resource.binding})" if resource.name else resource.binding
