"""A shader as a notebook shows it."""

from collections.abc import Iterable, Sequence
from operator import attrgetter
from typing import TYPE_CHECKING

from dxilkit.reflection.bindings_table import TABLE_COLUMNS, table_order, table_row
from dxilkit.reflection.entries import SIGNATURES
from dxilkit.text import html_table, html_text

if TYPE_CHECKING:
    from dxilkit.shader.shader import Shader

_SIGNATURE_COLUMNS = ("Semantic", "Index", "Register", "Type", "Mask", "Used")


def as_html(shader: "Shader") -> str:
    counters = {name: count for name, count in (shader.counters or {}).items() if count}
    resources = [
        (*table_row(one, verbatim=False), ", ".join(one.access or ()))
        for one in sorted(shader.resources, key=table_order)
    ]
    tables: list[tuple[str, Iterable[str], Sequence[Iterable[object]]]] = [
        ("Counters", counters, [counters.values()] if counters else []),
        ("Resources", (*TABLE_COLUMNS, "Access"), resources),
    ]
    for which in SIGNATURES:
        cells = list(map(attrgetter(*map(str.lower, _SIGNATURE_COLUMNS)), getattr(shader, which) or ()))
        tables.append((which.replace("_", " ").capitalize(), _SIGNATURE_COLUMNS, cells))
    blocks = [f"<p><b>{html_text(shader.origin)}</b>: {html_text(shader.describe())}, {shader.size:,} bytes</p>"]
    blocks += [html_table(title, header, rows) for title, header, rows in tables if rows]
    blocks += [f"<p>Warning: {html_text(warning)}</p>" for warning in shader.warnings]
    return f"<div>{''.join(blocks)}</div>"
