"""The view that `inspect` prints by default. Each section gives its lines, or nothing if it has nothing to say."""

from collections.abc import Mapping, Sequence
from itertools import groupby, zip_longest
from typing import Any

from dxilkit.cli.terminal import paint, place, room, table, wrapped
from dxilkit.container.signatures import in_columns
from dxilkit.estimates import CAVEAT, FIGURES, Estimates
from dxilkit.reflection.bindings_table import TABLE_COLUMNS, table_order, table_row
from dxilkit.reflection.records import Resource
from dxilkit.reflection.signature_rows import SignatureRow
from dxilkit.shader import Shader
from dxilkit.text import plural, printable

_LONGEST_LIST = 12
_COMMONEST = 5
_BAR_WIDTH = 30
_MOST_ACROSS = 4
_QUALIFIERS = ("comparison", "globally_coherent", "reorder_coherent", "rasterizer_ordered", "atomic64")
_SPARE_COLUMNS = ("ID", "Notes", "Format", "System value")  # in the order in which a narrow terminal loses them


def summary(shader: Shader, most: int | None = _LONGEST_LIST) -> str:
    """What the shader costs, and then what it is and binds. Lists stop at `most` rows; None leaves nothing out."""
    sections = [
        title(shader),
        section(f"Cost ({CAVEAT})", _estimates(shader.estimates)),
        section("Counters", counter_grid(shader.counters or {})),
        section("Commonest operations" if most else "Operations", _operations(shader, most and _COMMONEST)),
        section("Shader" if shader.stage else "Container", _description(shader)),
        *signature_sections(shader.stage, shader.inputs, shader.outputs, shader.patch_constants, most=most),
        section("Signature use", signature_use(shader.signature_use)),
        section("Resources", resource_table(shader.resources, most)),
        section("Descriptor heap", _heap(shader, most)),
        _root_signature(shader, whole=not (most and shader.stage)),
        section("Functions", _functions(shader, most)),
        section("Subobjects", _sparse_table([one[:2] for one in shader.subobjects], ("Kind", "Name"), "", most)),
        section("Build", _build(shader, most)),
    ]
    return "\n\n".join(filter(None, sections))


def title(shader: Shader) -> str:
    return wrapped(
        f"{paint(place(shader.origin), 'cyan')}: {paint(shader.describe(), 'bold')}, {shader.size:,} bytes", 2
    )


def section(heading: str, body: str) -> str:
    return f"{wrapped(paint(heading, 'bold'))}\n{body}" if body else ""


def facts(rows: Mapping[str, object]) -> str:
    """Labelled lines, without those that are empty."""
    return table((label, spell(value)) for label, value in rows.items() if value not in (None, "", (), []))


def spell(value: Any) -> str:
    """A JSON value on one line."""
    if isinstance(value, Mapping):
        shown = {name: item for name, item in value.items() if item is not None and item is not False}
        return ", ".join(name if item is True else f"{name} {_nested(item)}" for name, item in shown.items())
    if isinstance(value, tuple | list):
        return ", ".join(map(_nested, value))
    return "yes" if value is True else "no" if value is False else str(value)


def indented(text: str) -> str:
    return "\n".join(wrapped(f"  {printable(line)}") for line in text.splitlines())


def counter_grid(counters: Mapping[str, int]) -> str:
    """The counters that are not zero, largest first."""
    return _grid(sorted(((name, count) for name, count in counters.items() if count), key=lambda cell: -cell[1]))


def signature_sections(
    stage: str | None, *signatures: Sequence[SignatureRow] | None, prefix: str = "", most: int | None = None
) -> list[str]:
    titles = ("Inputs", "Outputs", "Primitive outputs" if stage == "mesh" else "Patch constants")
    return [section(prefix + name, _signature(rows or (), most)) for name, rows in zip(titles, signatures, strict=True)]


def signature_use(details: Mapping[str, Any] | None) -> str:
    return facts({name.replace("_", " "): value for name, value in (details or {}).items() if value})


def resource_table(resources: Sequence[Resource], most: int | None = None) -> str:
    """The bindings, with what the code does with each. If only `most` fit, each class has its share of the rows."""
    classes = (list(alike) for _, alike in groupby(sorted(resources, key=table_order), table_order))
    in_turn = [one for turn in zip_longest(*classes) for one in turn if one]
    ordered = sorted(in_turn[:most], key=table_order)
    rows = [(*table_row(one, verbatim=False), _access(one), _notes(one)) for one in ordered + in_turn[len(ordered) :]]
    return _sparse_table(rows, (*TABLE_COLUMNS, "Access", "Notes"), "<<<<<<>", most, keep=len(TABLE_COLUMNS))


def _nested(value: Any) -> str:
    return f"({spell(value)})" if isinstance(value, Mapping | tuple | list) else spell(value)


def _grid(figures: Sequence[tuple[str, int]]) -> str:
    """Names and figures, down as many columns as the terminal has room for."""
    widest = max((len(f"  {name}  {figure:,}  ") for name, figure in figures), default=1)
    height = -(-len(figures) // min(room() // widest or 1, _MOST_ACROSS)) or 1
    rows = zip_longest(*(figures[at : at + height] for at in range(0, len(figures), height)), fillvalue=("", ""))
    return table(([item for cell in row for item in (*cell, "")] for row in rows), align="<><" * _MOST_ACROSS)


def _sparse_table(
    rows: Sequence[Sequence[object]], header: Sequence[str], align: str, most: int | None, keep: int = 0
) -> str:
    """The first `most` rows, without the columns, after the first `keep`, in which none has a value."""
    rows, rest = rows[:most], len(rows) - len(rows[:most])
    shown = [at for at in range(len(header)) if at < keep or any(row[at] not in (None, "") for row in rows)]
    cells = ([row[at] for at in shown] for row in rows)
    align = "".join(align.ljust(len(header), "<")[at] for at in shown)
    text = table(cells, [header[at] for at in shown], align, spare=_SPARE_COLUMNS if most else ()) if rows else ""
    return text + ("\n" + paint(f"  and {rest:,} more (--all lists them)", "dim") if rest else "")


def _description(shader: Shader) -> str:
    usage = shader.usage._asdict() if shader.usage else {}
    rows = {
        "entry": shader.entry,
        "threads": " × ".join(map(str, shader.threads or ())),
        "state": spell({name: value for name, value in shader.properties.items() if name != "threads"}),
        "uses": spell({name: value for name, value in usage.items() if value}),
        "needs": shader.features,
        "feature level": shader.min_feature_level if shader.format == "dxbc" else None,
        "compiler": shader.compiler,
        "digest": shader.digest_status and f"{shader.hashes['digest']} ({shader.digest_status})",
        "hash": shader.hashes["shader_hash"],
        "debug name": shader.debug_name,
        "PDB": shader.pdb,
        "parts": [part.name for part in shader.parts],
    }
    return facts(rows)


def _estimates(estimates: Estimates | None) -> str:
    if estimates is None:
        return ""
    names = sorted(FIGURES, key=lambda name: name.startswith("loop"))
    figures = [(name, figure) for name in names if (figure := getattr(estimates, name)) is not None]
    reason = estimates.cost_reason and indented(f"No estimate: {estimates.cost_reason}")
    return "\n".join(filter(None, [_grid(figures), reason]))


def _signature(rows: Sequence[SignatureRow], most: int | None) -> str:
    has_streams = any(row.stream for row in rows)
    cells = [
        (
            row.semantic,
            row.index,
            row.stream if has_streams else None,
            row.register,
            row.min_precision or row.type,
            in_columns(row.mask, "."),
            None if (used := row.stored_used if row.used is None else row.used) is None else in_columns(used, "."),
            row.interpolation,
            row.system_value,
        )
        for row in rows
    ]
    header = ("Semantic", "Index", "Stream", "Register", "Type", "Mask", "Used", "Interpolation", "System value")
    return _sparse_table(cells, header, "<>>>", most)


def _access(resource: Resource) -> str | None:
    return None if resource.access is None else ", ".join(resource.access) or "unused"


def _notes(resource: Resource) -> str:
    notes = [name.replace("_", " ") for name in _QUALIFIERS if getattr(resource, name)]
    notes += [f"stride {resource.stride}"] if resource.stride else []
    notes += [resource.feedback] if resource.feedback else []
    notes += [f"with {' '.join(resource.samplers)}"] if resource.samplers else []
    if resource.size is not None:
        read = sum(end - start for start, end in resource.read_ranges or ())
        share = "" if resource.read_ranges is None else f"reads {'' if resource.exact else 'up to '}{read:,} of "
        notes.append(f"{share}{resource.size:,} bytes")
    return ", ".join(notes)


def _heap(shader: Shader, most: int | None) -> str:
    rows = []
    for one in shader.heap or ():
        index = "dynamic" if one.index is None else str(one.index)
        if source := one.index_from:
            index = source.variable or f"{source.cbuffer} byte {source.offset}"
            index += f" {source.add:+}" if source.add else ""
        index += " (non-uniform)" if one.non_uniform else ""
        rows.append(
            (one.class_, one.kind, one.format, index, ", ".join(one.access) or "unused", " ".join(one.samplers))
        )
    return _sparse_table(rows, ("Class", "Kind", "Format", "Index", "Access", "Samplers"), "", most)


def _root_signature(shader: Shader, whole: bool) -> str:
    if not (root := shader.root_signature):
        return ""
    counts = plural(len(root.parameters), "parameter"), plural(len(root.samplers), "static sampler")
    text = f"{', '.join(counts)} (--all lists them)"
    if whole:
        from dxilkit.container.root_signature_text import root_signature_text

        text = root_signature_text(root) or "(empty)"
    return section(f"Root signature {root.version}", indented(text))


def _functions(shader: Shader, most: int | None) -> str:
    functions = shader.functions or ()
    if len(functions) < 2 and shader.stage != "library":
        return ""
    rows = [
        (
            function.name,
            function.stage,
            function.counters.insts if function.counters else None,
            " ".join(resource.name or resource.binding for resource in function.resources or ()),
            spell({name: value for name, value in function.usage._asdict().items() if value}) if function.usage else "",
        )
        for function in functions
    ]
    return _sparse_table(rows, ("Name", "Stage", "Instructions", "Resources", "Uses"), "<<>", most)


def _build(shader: Shader, most: int | None) -> str:
    if not (build := shader.build):
        return ""
    names = [source.name for source in build.sources]
    rows = {
        "profile": build.profile,
        "entry": build.entry,
        "arguments": " ".join(build.arguments),
        "defines": " ".join(build.defines),
        "sources": names if names == names[:most] else f"{len(names):,} files (--all lists them)",
        "libraries": build.libraries,
    }
    return facts(rows)


def _operations(shader: Shader, commonest: int | None) -> str:
    """A bar for each operation. A call of a DXIL operation counts under that name, and not as a `call`."""
    counts = {**(shader.llvm_ops or {}), **(shader.dxil_ops or {}), **(shader.sm4_ops or {})}
    if shader.dxil_ops:
        counts["call"] -= sum(shader.dxil_ops.values())
    ranked = sorted(((name, count) for name, count in counts.items() if count), key=lambda item: -item[1])[:commonest]
    rows = ((name, count, "█" * max(1, round(_BAR_WIDTH * count / ranked[0][1]))) for name, count in ranked)
    return table(rows, align="<>")
