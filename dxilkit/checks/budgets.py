"""Limits that the user sets: expressions over a shader's figures, and the newest shader model."""

import os
import re
from collections.abc import Iterable, Iterator

from dxilkit.checks.findings import Finding, Subject, finding
from dxilkit.errors import UsageError
from dxilkit.tables import columns
from dxilkit.tables.expressions import Expression
from dxilkit.tables.native_columns import measure
from dxilkit.tables.table import Table
from dxilkit.text import printable

_MODEL = re.compile(r"([0-9]{1,2})[._]([0-9]{1,2})")


class Budget:
    def __init__(self, fail_if: Iterable[str] = (), max_model: str | None = None) -> None:
        self._expressions = [Expression(text, columns.catalogue().values()) for text in fail_if]
        self._columns = tuple(dict.fromkeys(name for expression in self._expressions for name in expression.columns))
        self._max_model = _version(max_model or "")
        if max_model is not None and self._max_model is None:
            raise UsageError(f"--max-model: expected a shader model such as 6.2, found {max_model!r}")

    def check(self, shader: Subject, name: str | None = None) -> Iterator[Finding]:
        """`name` is that of its file below the folder that was given, as in a scan."""
        model = _version(shader.model or "")
        if self._max_model and model and model > self._max_model:
            message = "shader model {}.{} is above {}.{}".format(*model, *self._max_model)
            yield finding(shader.origin, "max-model", shader.model or "", message)
        values = _row(shader, name or os.path.basename(shader.path), self._columns) if self._expressions else {}
        for expression in self._expressions:
            row = {name: values[name] for name in expression.columns}
            verdict = expression.holds(row)
            unknown = [name for name in expression.figures if row[name] is None]
            if verdict is None and unknown:
                message = f"{expression.text} was not checked: this shader has no figure for {', '.join(unknown)}"
                if set(unknown) & set(columns.COST) and values["cost_reason"]:
                    message += f" ({values['cost_reason']})"
                yield finding(shader.origin, "unchecked-budget", expression.text, message)
            elif verdict:
                read = ", ".join(f"{name} = {value}" for name, value in row.items())
                message = f"{expression.text} is true" + (f": {read}" if read else "")
                yield finding(shader.origin, "budget", expression.text, message)


def _version(text: str) -> tuple[int, int] | None:
    match = _MODEL.fullmatch(text)
    return (int(match[1]), int(match[2])) if match else None


def _row(shader: Subject, file_name: str, names: tuple[str, ...]) -> dict[str, object]:
    """What a scan has in these columns for the shader."""
    names += ("cost_reason",) * (not set(names).isdisjoint(columns.COST))
    table = Table(measure([shader.data], columns.stored(names))[1])
    path, member, offset = shader.origin
    place = {"path": path, "name": file_name, "member": member, "offset": offset, "model": shader.model}
    row = {name: table.values(name)[0] for name in names} | place | {"schema": columns.SCHEMA, "size": shader.size}
    return {name: printable(value) if isinstance(value, str) else value for name, value in row.items()}
