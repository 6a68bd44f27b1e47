"""A shader as a notebook shows it."""

from collections.abc import Iterable, Sequence
from html import escape
from operator import attrgetter
from typing import TYPE_CHECKING

from dxilkit.reflection.bindings_table import TABLE_COLUMNS, table_order, table_row
from dxilkit.reflection.elements import SIGNATURES
from dxilkit.text import printable

if TYPE_CHECKING:
    from dxilkit.shader.shader import Shader

_SIGNATURE_COLUMNS = ("Semantic", "Index", "Register", "Type", "Mask", "Used")


def as_html(shader: "Shader") -> str:
    counters = {name: count for name, count in (shader.counters or {}).items() if count}
    resources = [
        (*table_row(one, verbatim=False), ", ".join(one.access or ()))
        for one in sorted(shader.resources, key=table_order)
    ]
    blocks = [
        f"<p><b>{_text(shader.origin)}</b>: {_text(shader.describe())}, {shader.size:,} bytes</p>",
        _table("Counters", list(counters), [list(counters.values())] if counters else []),
        _table("Resources", (*TABLE_COLUMNS, "Access"), resources),
    ]
    for which in SIGNATURES:
        cells = list(map(attrgetter(*map(str.lower, _SIGNATURE_COLUMNS)), getattr(shader, which) or ()))
        blocks.append(_table(which.replace("_", " ").capitalize(), _SIGNATURE_COLUMNS, cells))
    blocks += [f"<p>Warning: {_text(warning)}</p>" for warning in shader.warnings]
    return f"<div>{''.join(blocks)}</div>"


def _table(title: str, header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    body = "".join(_row("td", row) for row in rows)
    return f"<table><caption>{title}</caption>{_row('th', header)}{body}</table>" if rows else ""


def _row(tag: str, cells: Iterable[object]) -> str:
    return f"<tr>{''.join(f'<{tag}>{_text(cell)}</{tag}>' for cell in cells)}</tr>"


def _text(value: object) -> str:
    # A notebook would typeset what lies between two dollar signs, as in $Globals and $Element.
    return "" if value is None else escape(printable(str(value))).replace("$", "<span>$</span>")
