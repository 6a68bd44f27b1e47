"""What the declarations of a shader model 4 or 5 program say, in place of DXIL's metadata."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeVar

from construct import Float32l

from dxilkit.container.container import Container
from dxilkit.container.enums import name_in
from dxilkit.container.part import Part
from dxilkit.container.program import Program
from dxilkit.container.signatures import SignatureElement
from dxilkit.data.operations import operation_name
from dxilkit.errors import Salvage
from dxilkit.native import Batch, Step, analyse
from dxilkit.reflection import properties as dxil
from dxilkit.reflection.bindings_table import table_order
from dxilkit.reflection.entries import INTERPOLATIONS
from dxilkit.reflection.rdef import parse_rdef
from dxilkit.reflection.records import Resource
from dxilkit.reflection.resources import named_resource
from dxilkit.reflection.signature_rows import SignatureRow

_Row = TypeVar("_Row", SignatureRow, SignatureElement)

_INPUT_REGISTER = 1
# Declarations that hold a property in their opcode token, and those that hold it in the next.
_SETTINGS = {
    "dcl_gs_input_primitive": ("input_primitive", dxil.INPUT_PRIMITIVES),
    "dcl_gs_output_primitive_topology": ("output_topology", dxil.TOPOLOGIES),
    "dcl_input_control_point_count": ("input_control_points", ()),
    "dcl_output_control_point_count": ("output_control_points", ()),
    "dcl_tess_domain": ("domain", dxil.DOMAINS),
    "dcl_tess_partitioning": ("partitioning", dxil.PARTITIONINGS),
    "dcl_tess_output_primitive": ("output_primitive", dxil.OUTPUT_PRIMITIVES),
}
_COUNTS = {"dcl_max_output_vertex_count": "max_vertices", "dcl_gs_instance_count": "instances"}
_EARLY_DEPTH_STENCIL = 0x4
_MODEL_4_LEVELS = {"4.0": "10_0", "4.1": "10_1"}
# FXC leaves the system value of a pixel shader's outputs at zero, and the runtime goes by their names.
_OUTPUTS = {
    "sv_target": "Target", "sv_depth": "Depth", "sv_coverage": "Coverage", "sv_depthgreaterequal": "DepthGE",
    "sv_depthlessequal": "DepthLE", "sv_stencilref": "StencilRef",
}  # fmt: skip


class _Declaration(NamedTuple):
    name: str  # of its opcode, in data/sm4_ops.tsv
    controls: int  # the opcode token, whose bits from 11 up depend on the opcode
    body: Part  # the tokens after that one

    @property
    def register(self) -> int:
        """The number of the register that it declares."""
        operand = self.body.word("a declaration", 0)
        if not operand >> 20 & 3:
            raise self.body.error(f"the register of a {self.name} has no number")
        return self.body.word("a declaration", 8 if operand >> 31 else 4)


def _analysed(program: Program, *steps: Step) -> Batch:
    batch = analyse([program.code], "as_tokens", "declarations")
    batch.require(program.origin, program.part, "counting", *steps)
    return batch


def _declarations(program: Program) -> Iterator[_Declaration]:
    code = Part(program.part or "", 0, program.code, program.origin)
    for start, length in _analysed(program).rows("declarations"):
        token, body = code.word("a declaration", 4 * start), code.slice(4 * start + 4, 4 * length - 4, "a declaration")
        yield _Declaration(operation_name("sm4", token & 0x7FF), token, body)


def resources(container: Container, salvage: Salvage) -> tuple[Resource, ...]:
    """The bound resources, in the order of the bindings table.

    Where RDEF is stripped or damaged, they have no names, and a constant buffer's size is only what the code reads.
    """
    rows = _analysed(container.program, "resources").rows("resources") if container.program else ()
    found = [named_resource(row, None) for row in rows]
    if (part := container.part("RDEF")) and (named := salvage.attempt(parse_rdef, part)) is not None:
        declared = {(resource.class_, resource.id): resource for resource in found}
        found = [_with_ordering(one, declared.get((one.class_, one.id), one)) for one in named]
    return tuple(sorted(found, key=lambda resource: (table_order(resource), resource.id)))


def _with_ordering(named: Resource, declared: Resource) -> Resource:
    """A resource from RDEF with the two UAV flags that only its declaration has."""
    return named._replace(globally_coherent=declared.globally_coherent, rasterizer_ordered=declared.rasterizer_ordered)


def properties(program: Program) -> dxil.Properties:
    """The shader's properties, under the names that DXIL's have. The two number their enumerations alike."""
    found: dxil.Properties = {"stream_mask": 1, "instances": 1} if program.stage == "geometry" else {}
    streams = 0
    for declaration in _declarations(program):
        name, setting, body = declaration.name, declaration.controls >> 11 & 63, declaration.body
        if name in _SETTINGS:
            key, names = _SETTINGS[name]
            found[key] = name_in(names, setting) if names else setting
        elif name in _COUNTS:
            found[_COUNTS[name]] = body.word("a declaration", 0)
        elif name == "dcl_thread_group":
            found["threads"] = list(body.words("the thread group's size", 0, 3))
        elif name == "dcl_hs_max_tessfactor":
            factor = body.parse("tessellation_factor" / Float32l)
            found["max_tess_factor"] = factor if math.isfinite(factor) else None
        elif name == "dcl_global_flags" and setting & _EARLY_DEPTH_STENCIL:
            found["early_depth_stencil"] = True
        elif name == "dcl_stream":
            found["stream_mask"] = streams = streams | 1 << (declaration.register & 3)
    return found


def min_feature_level(container: Container, model: str, features: Iterable[str]) -> str:
    if part := container.part("Aon9"):  # Direct3D 9 code, whose version token follows a size
        return "9_3" if part.data[4:5] == b"\1" else "9_1"
    return _MODEL_4_LEVELS.get(model) or ("11_1" if "uav_slots_64" in features else "11_0")


def global_flags(program: Program) -> int:
    """The token of dcl_globalFlags."""
    return next((found.controls for found in _declarations(program) if found.name == "dcl_global_flags"), 0)


def with_system_value(output: _Row) -> _Row:
    return output._replace(system_value=output.system_value or _OUTPUTS.get(output.semantic.lower()))


def with_interpolation(inputs: Iterable[SignatureRow], program: Program) -> tuple[SignatureRow, ...]:
    """A pixel shader's inputs with their interpolation modes, which are declared only for those that it reads."""
    modes = declared_interpolations(program)

    def interpolation(row: SignatureRow) -> str | None:
        places = [(row.register or 0, "xyzw".index(letter)) for letter in row.mask if row.register is not None]
        return next((name_in(INTERPOLATIONS, modes[place]) for place in places if place in modes), "") or None

    return tuple(row._replace(interpolation=interpolation(row)) for row in inputs)


def declared_interpolations(program: Program) -> dict[tuple[int, int], int]:
    """The DXIL::InterpolationMode of each (register, column) that a pixel shader declares as an input."""
    modes: dict[tuple[int, int], int] = {}
    for found in _declarations(program):
        operand = found.body.word("a declaration", 0) if found.name.startswith("dcl_input_ps") else 0
        if operand >> 12 & 0xFF == _INPUT_REGISTER:
            register, mask = found.register, operand >> 4
            modes |= {(register, column): found.controls >> 11 & 15 for column in range(4) if mask >> column & 1}
    return modes
