"""The code of FXC's listing. Native code walks the tokens, and asks here for each opcode, operand and declaration."""

import struct
from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import NamedTuple

from dxilkit import _core, limits
from dxilkit.container.enums import name_in
from dxilkit.container.part import Part
from dxilkit.container.program import Program
from dxilkit.data.operations import operations
from dxilkit.disassembly.fxc_operands import CLASSES, Operand, Spelling, read_operand
from dxilkit.disassembly.names import Names
from dxilkit.ir.values import signed
from dxilkit.reflection.properties import DOMAINS, INPUT_PRIMITIVES, OUTPUT_PRIMITIVES, PARTITIONINGS
from dxilkit.stages import PROFILES
from dxilkit.text import decode, printable

_OPCODES = 2048
_DIMENSIONS = (
    "<unknown dimension>", "buffer", "texture1d", "texture2d", "texture2dms", "texture3d", "texturecube",
    "texture1darray", "texture2darray", "texture2dmsarray", "texturecubearray", "raw_buffer", "structured_buffer",
)  # fmt: skip
_RETURN_TYPES = ("0", "unorm", "snorm", "sint", "uint", "float", "mixed", "double", "<continued>", "<unused>")
_INTERPOLATIONS = (
    "undefined", "constant", "linear", "linear centroid", "linear noperspective", "linear noperspective centroid",
    "linear sample", "linear noperspective sample",
)  # fmt: skip
_TESS_FACTORS = (
    "QuadUeq0Edge", "QuadVeq0Edge", "QuadUeq1Edge", "QuadVeq1Edge", "QuadUInside", "QuadVInside", "TriUeq0Edge",
    "TriVeq0Edge", "TriWeq0Edge", "TriInside", "LineDetail", "LineDensity",
)  # fmt: skip
_SYSTEM_VALUES = (
    "undefined", "position", "clip_distance", "cull_distance", "rendertarget_array_index", "viewport_array_index",
    "vertex_id", "primitive_id", "instance_id", "is_front_face", "sampleIndex",
    *(f"final{factor}TessFactor" for factor in _TESS_FACTORS),
)  # fmt: skip
# By bit of the opcode token, in the order that FXC prints them.
_GLOBAL_FLAGS = {
    11: "refactoringAllowed", 12: "enableDoublePrecisionFloatOps", 14: "enableRawAndStructuredBuffers",
    13: "forceEarlyDepthStencil", 15: "skipOptimization", 16: "enableMinimumPrecision",
    17: "enable11_1DoubleExtensions", 18: "enable11_1ShaderExtensions", 19: "allResourcesBound",
}  # fmt: skip
_UAV_FLAGS = {16: "_glc", 23: "_opc", 17: "_rov"}
# Declarations whose opcode token holds a setting: the text around it, and its names.
_SETTINGS = {
    "dcl_gs_input_primitive": ("{} ", INPUT_PRIMITIVES),
    "dcl_gs_output_primitive_topology": ("{} ", ("undefined", "pointlist", "2", "linestrip", "4", "trianglestrip")),
    "dcl_input_control_point_count": ("{}", ()),
    "dcl_output_control_point_count": ("{}", ()),
    "dcl_tess_domain": ("domain_{}", DOMAINS),
    "dcl_tess_partitioning": ("partitioning_{}", PARTITIONINGS),
    "dcl_tess_output_primitive": ("output_{}", OUTPUT_PRIMITIVES),
}
# What follows the name of those that hold only numbers.
_NUMBERS = {
    "dcl_max_output_vertex_count": "{}", "dcl_temps": "{}", "dcl_indexable_temp": "x{}[{}], {}",
    "dcl_function_body": "fb{}", "dcl_hs_fork_phase_instance_count": "{}", "dcl_hs_join_phase_instance_count": "{}",
    "dcl_thread_group": "{}, {}, {}", "dcl_gs_instance_count": "{}",
}  # fmt: skip
_COMMENT, _CONSTANTS, _MESSAGE = 0, 3, 4  # classes of custom data
_ERROR_MESSAGE = 0x200103
_ESCAPES = str.maketrans({"\b": r"\b", "\n": r"\n", "\r": r"\r", "\t": r"\t", "\\": r"\\"})


class _Form(NamedTuple):
    """What an opcode token prints, and how the operands after it are to be spelled."""

    text: str
    literals: str
    converted: list[bool]  # for each operand, whether it is converted to the result's precision
    opens: bool
    closes: bool


class CodeTexts:
    """Prints a program's tokens. Native code calls back `form`, `operand` and `whole`."""

    def __init__(self, program: Program, names: Names | None) -> None:
        self._program, self._names = program, names
        self._spelling = Spelling((program.major, program.minor) == (5, 1), names is not None)
        self.is_plain, self.most_text = _plain_opcodes(), limits.MAX_MODULE_TEXT

    def lines(self) -> list[str]:
        program = self._program
        prefix = next((prefix for prefix, stage in PROFILES.items() if stage == program.stage), "lib")
        lines = _core.token_lines(program.code + bytes(16), self)
        self._part.check_limit(sum(map(len, lines)), self.most_text, "bytes of text")
        return [f"{prefix}_{program.major}_{program.minor}", *lines]

    def form(self, head: bytes) -> _Form:
        token, *extensions = _tokens(head)
        operation, by_kind = operations("sm4")[token % _OPCODES], {word & 0x3F: word for word in extensions}
        text = (operation.spelling or operation.name) + "_aoffimmi" * (1 in by_kind)
        text += "_indexable" * (2 in by_kind or 3 in by_kind) + "_sat" * (token >> 13 & 1)
        if precise := "".join(letter for bit, letter in enumerate("xyzw", 19) if token >> bit & 1):
            text += " [precise]" if precise == "xyzw" else f" [precise({precise})]"
        text += "".join(_extension(kind, word) for kind, word in sorted(by_kind.items()))
        text += ("_nz" if token >> 18 & 1 else "_z") if "tests" in operation.traits else _suffix(operation.name, token)
        converted = [str(position) in operation.converted for position in range(len(operation.operands))]
        gap = "" if operation.name == "sync" else " "
        return _Form(
            text + gap, operation.literals, converted, *(way in operation.traits for way in ("opens", "closes"))
        )

    def operand(self, data: bytes, literals: str, result_precision: int | None) -> tuple[str, list[str]]:
        """An operand's text, and in a readable listing the names of what it reads."""
        operand = read_operand(_tokens(data))
        return self._spelling.operand(operand, literals, result_precision), self._names_in(operand)

    def whole(self, data: bytes, at: int) -> str:
        """The text of an instruction that is no plain list of operands, such as a declaration."""
        token = next(tokens := _tokens(data))
        if not (operation := operations("sm4").get(token % _OPCODES)) or operation.name.startswith("op"):
            return " ".join([f"op{token % _OPCODES}", *(f"{word:#010x}" for word in tokens)])
        try:
            if operation.name == "customdata":
                return self._custom_data(token >> 11, data)
            if token >> 31:  # a long list has its length here
                next(tokens)
            return (operation.spelling or operation.name) + self._rest(operation.name, token, tokens)
        except (StopIteration, IndexError, ValueError, RuntimeError):
            raise self._part.error(f"a {operation.name} ends inside its operands", at) from None

    def _rest(self, name: str, token: int, tokens: Iterator[int]) -> str:
        """What follows a declaration's name."""
        if name in _SETTINGS:
            return " " + _SETTINGS[name][0].format(name_in(_SETTINGS[name][1], token >> 11 & 63))
        if name in _NUMBERS:
            return " " + _NUMBERS[name].format(*tokens)
        match name:
            case "dcl_global_flags":
                return f" {' | '.join(flag for bit, flag in _GLOBAL_FLAGS.items() if token >> bit & 1) or 'none'}"
            case "dcl_hs_max_tessfactor":
                return f" l({self._spelling.number(next(tokens), 'float')})"
            case "dcl_function_table":
                return f" ft{next(tokens)} = {{{', '.join(f'fb{body}' for body in islice(tokens, next(tokens)))}}}"
            case "dcl_interface":
                number, calls, lengths = next(tokens), next(tokens), next(tokens)
                tables = ", ".join(f"ft{table}" for table in islice(tokens, lengths & 0xFFFF))
                return f"{'_dynamicindexed' * (token >> 11 & 1)} fp{number}[{lengths >> 16}][{calls}] = {{{tables}}}"
            case "interface_call":
                site = next(tokens)
                return f" {self._spelling.operand(read_operand(tokens))}[{site}]"
        operand, rest = read_operand(tokens), list(tokens)
        if operand.register in CLASSES:
            comment = "".join(f"  // {found}" for found in self._names_in(operand._replace(components=None)))
            return self._binding(name, token, operand, rest) + comment
        mode = f" {name_in(_INTERPOLATIONS, token >> 11 & 15)}" if name.startswith("dcl_input_ps") else ""
        text = f"{mode} {self._spelling.operand(operand)}"
        if name.endswith(("_siv", "_sgv")):
            return f"{text}, {name_in(_SYSTEM_VALUES, rest[0] & 0xFFFF)}"
        return f"{text} {rest[0]}" if name == "dcl_index_range" else ", ".join([text, *map(str, rest)])

    def _binding(self, name: str, token: int, operand: Operand, rest: list[int]) -> str:
        """The rest of a binding's declaration. Model 5.1 has [id, first, last], a cbuffer's length, then the space."""
        number, *more = (index for index, _ in operand.indices)
        is_range, is_cbuffer = len(more) == 2, operand.register == "cb"
        register = f"{operand.register.upper() if is_range or is_cbuffer else operand.register}{number}"
        register += f"[{more[0]}:{'*' if more[1] == -1 else more[1]}]" if is_range else ""
        flags = "".join(flag for bit, flag in _UAV_FLAGS.items() if token >> bit & 1 and operand.register == "u")
        if is_cbuffer:
            indexing = "dynamic" if token >> 11 & 1 else "immediate"
            text = f" {register}[{(rest if is_range else more)[0]}], {indexing}Indexed"
        elif name == "dcl_sampler":
            text = f" {register}, mode_{name_in(('default', 'comparison', 'mono'), token >> 11 & 15)}"
        elif name in ("dcl_resource", "dcl_uav_typed"):
            dimension = name_in(_DIMENSIONS, token >> 11 & 31)
            samples = f"({token >> 16 & 0x7F})" if "ms" in dimension and name == "dcl_resource" else ""
            text = f"_{dimension}{samples}{flags} {_return_types(rest[0])} {register}"
        else:
            text = f"{flags} {register}" + (f", {rest[0]}" if name.endswith("structured") else "")
        return f"{text}, space={rest[-1]}" if is_range else text

    def _custom_data(self, kind: int, data: bytes) -> str:
        """Custom data is [class, length, ...]. A message has [id, format, characters, operands, their length, ...]."""
        tokens = islice(_tokens(data), 2, None)
        if kind == _CONSTANTS:
            numbers = [self._spelling.number(bits, "any") for bits in tokens]
            rows = (f"{{ {', '.join(numbers[at : at + 4])}}}" for at in range(0, len(numbers) - 3, 4))
            return "dcl_immediateConstantBuffer { " + f",\n{'':30}".join(rows) + " }"
        if kind == _MESSAGE:
            identity, _, characters, count, length = (next(tokens) for _ in range(5))
            text = printable(decode(data[28 + 4 * length :][:characters]).translate(_ESCAPES))
            operands = (self._spelling.operand(read_operand(tokens), "any") for _ in range(count))
            return ", ".join([f'{"errorf" if identity == _ERROR_MESSAGE else "printf"} "{text}"', *operands])
        if kind == _COMMENT:
            return "// COMMENT: " + printable(decode(data[8:].partition(b"\0")[0]))
        return "undecipherable custom data"

    def _names_in(self, operand: Operand) -> list[str]:
        if not self._names:
            return []
        found = [name for _, added in operand.indices if added for name in self._names_in(added)]
        if operand.register not in CLASSES or not operand.indices or operand.indices[0][1]:
            return found
        resource = self._names.resource(CLASSES[operand.register], operand.indices[0][0])
        if operand.register != "cb" or not operand.components:
            return self._names.fields(resource, ()) + found
        row, added = operand.indices[-1]
        offsets = [16 * row + 4 * "xyzw".index(letter) for letter in operand.components]
        return self._names.fields(resource, offsets, is_indexed=bool(added)) + found

    @property
    def _part(self) -> Part:
        return Part(self._program.part or "", 0, self._program.code, self._program.origin)


@cache
def _plain_opcodes() -> list[bool]:
    """For each opcode, whether all that follows it is operands."""
    names = {opcode: row.name for opcode, row in operations("sm4").items()}
    others = ("dcl_", "op", "customdata", "interface_call")
    return [not names.get(opcode, "op").startswith(others) for opcode in range(_OPCODES)]


def _tokens(data: bytes) -> Iterator[int]:
    return iter(struct.unpack(f"<{len(data) // 4}I", data))


def _return_types(word: int) -> str:
    return f"({','.join(name_in(_RETURN_TYPES, word >> shift & 15) for shift in (0, 4, 8, 12))})"


def _extension(kind: int, word: int) -> str:
    """A token that adds texel offsets, a resource's dimension, or its return types to an opcode."""
    if kind == 1:
        return f"({','.join(str(signed(word >> shift, 4)) for shift in (9, 13, 17))})"
    if kind == 2:
        stride = word >> 11 & 0xFFF
        return f"({name_in(_DIMENSIONS, word >> 6 & 31)}{f', stride={stride}' if stride else ''})"
    return _return_types(word >> 6) if kind == 3 else ""


def _suffix(name: str, token: int) -> str:
    if name == "sync":
        memory = "_uglobal" if token >> 14 & 1 else "_ugroup" if token >> 13 & 1 else ""
        return memory + "_g" * (token >> 12 & 1) + "_t" * (token >> 11 & 1)
    return {("resinfo", 1): "_rcpfloat", ("resinfo", 2): "_uint", ("sample_info", 1): "_uint"}.get(
        (name, token >> 11 & 3), ""
    )
