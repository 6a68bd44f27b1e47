"""What `inspect --all` adds to the summary, and `inspect --sources`."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from dxilkit.cli import inspect_summary as brief
from dxilkit.cli.inspect_summary import counter_grid, facts, indented, section, spell
from dxilkit.cli.terminal import paint, table, wrapped
from dxilkit.errors import UnsupportedError
from dxilkit.reflection.records import Resource, Variable
from dxilkit.shader import Shader
from dxilkit.shader.document import as_json, subobject_text
from dxilkit.shader.functions import Function
from dxilkit.text import printable


def detail(shader: Shader) -> str:
    document = shader.to_dict()
    functions = shader.functions or ()
    sections = [
        brief.summary(shader, most=None),
        section("Counters stored by the compiler", counter_grid(shader.stored_counters or {})),
        *map(_layout, shader.resources),
        *(_function(function) for function in functions if len(functions) > 1 or shader.stage == "library"),
        *_subobjects(shader),
        section("Pipeline state (PSV0)", "\n".join(_tree(document["pipeline_state"] or {}))),
        section("Runtime data (RDAT)", "\n".join(_tree(document["runtime_data"] or {}))),
        section("Hashes", facts(shader.hashes)),
        section("Parts", _parts(shader)),
    ]
    return "\n\n".join(filter(None, sections))


def sources(shader: Shader) -> str:
    if not shader.build or not shader.build.sources:
        reason = "it holds no sources: they need -Zi with -Qembed_debug, or the shader's PDB (see --pdb)"
        raise UnsupportedError(reason, str(shader.origin))
    files = (
        "\n".join([paint(f"// {source.name}", "cyan"), *map(_source_line, source.text.splitlines())])
        for source in shader.build.sources
    )
    return "\n\n".join(files)


def _source_line(line: str) -> str:
    return "\t".join(map(printable, line.split("\t")))


def _layout(resource: Resource) -> str:
    rows = list(_variable_rows(resource.variables or (), ""))
    body = table(rows, ("Offset", "Size", "Variable", "Type", "Used"), ">>") if rows else ""
    return section(f"Layout of {resource.name or 'the buffer'} ({resource.binding})", body)


def _variable_rows(variables: Iterable[Variable], indent: str) -> Iterator[tuple[object, ...]]:
    for one in variables:
        type_ = f"row_major {one.type}" if one.row_major else one.type
        type_ += f", {one.bits[1]} bits from bit {one.bits[0]}" if one.bits else ""
        used = None if one.used is None else "maybe" if one.maybe else spell(one.used)
        yield one.offset, one.size, indent + one.name, type_, used
        yield from _variable_rows(one.members, indent + "  ")


def _function(function: Function) -> str:
    described = {"stage": function.stage, "mangled name": function.mangled_name, "needs": function.features}
    signatures = function.inputs, function.outputs, function.patch_constants
    sections = [
        section(f"Function {function.name}", "\n".join([facts(described), *_tree(function.properties)])),
        *brief.signature_sections(function.stage, *signatures, prefix=f"{function.name}: "),
        section(f"{function.name}: Signature use", brief.signature_use(function.signature_use)),
        section(f"{function.name}: Resources", brief.resource_table(function.resources or ())),
        section(f"{function.name}: Counters", counter_grid(function.counters or {})),
    ]
    return "\n".join(filter(None, sections))


def _subobjects(shader: Shader) -> Iterator[str]:
    for subobject in shader.subobjects:
        text = subobject_text(shader, subobject)
        fields = as_json(subobject._replace(kind="", name="", root_signature=None))
        yield section(f"{subobject.kind} {subobject.name}", indented(text) if text else facts(fields))


def _parts(shader: Shader) -> str:
    rows = [(part.name, part.offset, len(part.data)) for part in shader.parts]
    return table(rows, ("Name", "Offset", "Size"), "<>>") if rows else ""


def _tree(fields: Mapping[str, Any]) -> Iterator[str]:
    """A line for each field that has a value, and for each record of a list."""
    for name, value in fields.items():
        if isinstance(value, list) and value and isinstance(value[0], Mapping):
            yield f"  {name}:"
            yield from (wrapped(f"    {printable(spell(record))}", 6) for record in value)
        elif value is not None and (text := spell(value)):
            yield wrapped(f"  {name}: {printable(text)}")
