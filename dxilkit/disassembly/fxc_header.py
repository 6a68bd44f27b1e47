"""The comments that FXC puts before its listing. Each section gives its lines without their two slashes."""

from collections.abc import Iterator
from typing import Any

from dxilkit.container.container import Container
from dxilkit.container.enums import UNSET, name_in
from dxilkit.container.features import parse_features
from dxilkit.container.interfaces import parse_interfaces
from dxilkit.container.part import Part
from dxilkit.container.signatures import parse_signature, signature_part
from dxilkit.container.statistics import parse_settings
from dxilkit.data.flags import FEATURES
from dxilkit.disassembly.signatures import STORED_HEADING, stored_lines
from dxilkit.ir.spelling import left
from dxilkit.reflection import rdef
from dxilkit.reflection.bindings_table import table_row
from dxilkit.reflection.rdef import Definitions
from dxilkit.reflection.sm4 import with_system_value

_KNOWN_FEATURES = 14
_EARLY_DEPTH = 1  # the bit whose place this note takes: FXC says nothing of raw buffers
_FEATURE_OF_FLAG = {12: 0, 13: _EARLY_DEPTH, 16: 4, 17: 5, 18: 6}  # by bit of dcl_globalFlags
_BUFFER_TITLES = ("cbuffer", "tbuffer", "interfaces", "Resource bind info for")
_OFFSET_COLUMN, _STEP = 38, 4
_RETURN_TYPES = ("NA", "unorm", "snorm", "sint", "uint", "float", "mixed", "double")
_COUNTED = {9: "append", 10: "consume"}  # by a binding's type
_MIN_PRECISIONS = {"min16float": "min16f", "min10float": "min2_8f", "min16int": "min16i", "min16uint": "min16u"}
_DOMAINS = ("Undefined", "Isoline", "Triangle", "Quadrilateral")
_PRIMITIVES = ("Undefined", "Point", "Line", "Clockwise Triangles", "Counter-Clockwise Triangles")
_PARTITIONINGS = ("Undefined", "Integer", "Integer Power of 2", "Odd Fractional", "Even Fractional")
_SLOTS_RULE = " +----------+---------+---------------------------------------"


def features(part: Part | None, global_flags: int) -> Iterator[str]:
    flags = parse_features(part) & ~(1 << _EARLY_DEPTH) if part else 0
    flags |= sum(1 << feature for flag, feature in _FEATURE_OF_FLAG.items() if global_flags >> flag & 1)
    if bits := [bit for bit in range(_KNOWN_FEATURES) if flags >> bit & 1]:
        yield from ("", " Note: shader requires additional functionality:")
        yield from (
            f"{'':7}{'Early depth-stencil' if bit == _EARLY_DEPTH else FEATURES[bit].description}" for bit in bits
        )
        yield ""


class BufferDefinitions:
    def __init__(self, definitions: Definitions) -> None:
        self._definitions = definitions
        self._is_opening = False  # whether a struct has begun since the last variable

    def lines(self) -> Iterator[str]:
        definitions = self._definitions
        yield from ("", " Buffer Definitions: ", "") if definitions.buffers else ()
        for buffer in definitions.buffers:
            yield from (f" {name_in(_BUFFER_TITLES, buffer.type)} {definitions.name(buffer.name)}", " {", "")
            for position, row in enumerate(definitions.variables(buffer)):
                offset, size = ("N/A", "N/A") if row.offset == UNSET else (row.offset, row.size)
                place = f"Offset: {offset:>4} Size: {size:>5}{'' if row.flags & rdef.USED else ' [unused]'}"
                yield from self._variable(row, 0, 0, place + _objects(row), is_first=not position)
                words = [f"{word:#010x} " for word in definitions.default_value(row)]
                yield from (f"{'' if at else '=':>7} {''.join(words[at : at + 4])}" for at in range(0, len(words), 4))
            yield from ("", " }", "")

    def _variable(self, row: Any, base: int, depth: int, place: str = "", *, is_first: bool = False) -> Iterator[str]:
        definitions, indent, offset = self._definitions, " " * (3 + _STEP * depth), base + row.offset & UNSET
        type_ = definitions.type(row, depth)
        if type_.shape == rdef.OBJECT:
            return
        yield from [indent] * (self._is_opening or (type_.shape == rdef.STRUCT and not is_first))
        self._is_opening = type_.shape == rdef.STRUCT
        if type_.shape == rdef.STRUCT:
            yield from (f"{indent}struct {definitions.type_name(type_)}".rstrip(), f"{indent}{{")
            for member in definitions.members(type_):
                yield from self._variable(member, offset, depth + 1)
            yield ""
            text = "}"
        elif type_.shape > rdef.STRUCT:
            text = f"interface {definitions.type_name(type_)}"
        else:
            text = "row_major " * (type_.shape == rdef.ROW_MAJOR) + rdef.numeric_name(type_)
        name = definitions.name(row.name) + (f"[{type_.elements}]" if type_.elements > 1 else "")
        yield f"{left(f'{indent}{text} {name};', _OFFSET_COLUMN)}// {place or f'Offset: {offset:4}'}"


def _objects(row: Any) -> str:
    """A further line with the registers of the textures and samplers in a struct."""
    found = [
        f"{what}s: {gap}{letter}{first}-{letter}{first + count - 1}"
        if count > 1
        else f"{what}: {gap * 2}{letter}{first}"
        for what, letter, gap, first, count in (
            ("Texture", "t", " ", row.get("first_texture"), row.get("textures")),
            ("Sampler", "s", "", row.get("first_sampler"), row.get("samplers")),
        )
        if count
    ]
    return f"\n{'':{_OFFSET_COLUMN + 2}}// {', '.join(found)}" if found else ""


def bindings(definitions: Definitions) -> Iterator[str]:
    if not definitions.bindings:
        yield ""
        return
    id_heading, id_rule = ("      ID", " -------") if definitions.has_ranges else ("", "")
    yield from ("", " Resource Bindings:", "")
    yield f" Name                                 Type  Format         Dim{id_heading}      HLSL Bind  Count"
    yield f" ------------------------------ ---------- ------- -----------{id_rule} -------------- ------"
    for row in definitions.bindings:
        resource = definitions.resource(row)
        name, word, format_, dimension, id_, bind, _ = table_row(resource)
        if resource.kind == "TBuffer":
            word, format_, dimension = "tbuffer", "NA", "NA"
        elif resource.components:
            format_ = name_in(_RETURN_TYPES, row.return_type) + str(resource.components).replace("1", "")
        cells = f"{word + '_c' * resource.comparison:>10} {format_:>7} {_COUNTED.get(row.type, dimension):>11}"
        cells += f" {id_:>7}" if definitions.has_ranges else ""
        yield f" {left(name, 30)} {cells} {bind:>14} {row.count or 'unbounded':>6} "
    yield from ("", "")


def signatures(container: Container, stage: str | None) -> Iterator[str]:
    for which, title in {"patch_constants": "Patch Constant", "inputs": "Input", "outputs": "Output"}.items():
        if part := signature_part(container, which):
            rows = [
                row._replace(type=_MIN_PRECISIONS.get(row.min_precision or "", row.type))
                for row in parse_signature(part)
            ]
            rows = list(map(with_system_value, rows)) if (stage, which) == ("pixel", "outputs") else rows
            is_input = which == "inputs" or (stage, which) == ("domain", "patch_constants")
            yield from ("", f" {title} signature:", "", *STORED_HEADING)
            yield from (line.replace("RefSTENCIL", "Ref STENCIL") for line in stored_lines(rows, is_input))
            yield "" if rows else f" no {title}"


def settings(part: Part) -> Iterator[str]:
    stored = parse_settings(part)
    if stored.get("sample_frequency"):
        yield from (" Pixel Shader runs at sample frequency", "")
    if stored.get("domain") or stored.get("control_points"):
        yield from (" Tessellation Domain   # of control points", f" {'':-<20} {'':-<20}")
        yield from (f" {name_in(_DOMAINS, stored['domain']):20} {stored['control_points']:20}", "")
    if stored.get("output_primitive") or stored.get("partitioning"):
        primitive, partitioning = (
            name_in(_PRIMITIVES, stored["output_primitive"]),
            name_in(_PARTITIONINGS, stored["partitioning"]),
        )
        yield from (" Tessellation Output Primitive  Partitioning Type ", f" {'':-<30} {'':-<18}")
        yield from (f" {primitive:30} {partitioning:18}", "")


def interfaces(part: Part) -> Iterator[str]:
    stored = parse_interfaces(part)
    yield from ("", " Available Class Types:", "", " Name                             ID CB Stride Texture Sampler")
    yield " ------------------------------ ---- --------- ------- -------"
    for id_, one in enumerate(stored.types):
        yield f" {left(one.name, 30)} {id_:4} {one.stride:9} {one.textures:7} {one.samplers:7}"
    if stored.instances:
        yield from (
            "",
            " Available Class Instances:",
            "",
            " Name                        Type CB CB Offset Texture Sampler",
        )
        yield " --------------------------- ---- -- --------- ------- -------"
    for one in stored.instances:
        places = ("-" if place == 0xFFFF else place for place in (one.buffer, one.offset, one.texture, one.sampler))
        name = left(one.name + (f"[{one.elements}]" if one.elements > 1 else ""), 27)
        yield f" {name} {one.type:4}" + " {:>2} {:>9} {:>7} {:>7}".format(*places)
    yield from ("", f" Interface slots, {stored.slot_count} total:", "", "             Slots", _SLOTS_RULE)
    first = 0
    for slot in stored.slots:
        span = f"{first:3}" + (f"-{first + slot.span - 1:<3}" if slot.span > 1 else "    ")
        yield f" | Type ID  | {span} |{''.join(f'{id_:<4} ' for id_ in slot.types)}"
        yield from (f" | Table ID |         |{''.join(f'{id_:<4} ' for id_ in slot.tables)}", _SLOTS_RULE)
        first += slot.span
