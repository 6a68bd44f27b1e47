"""Limits that the user sets: expressions over a shader's figures, and the newest shader model."""

import re
from collections.abc import Iterable, Iterator

from dxilkit.checks.findings import Finding, Subject, finding
from dxilkit.counters import COUNTER_NAMES, TOTALS
from dxilkit.errors import UsageError
from dxilkit.estimates import Estimates
from dxilkit.tables.expressions import Expression
from dxilkit.text import printable
from dxilkit.usage import Usage

_COUNTERS = (*COUNTER_NAMES, *TOTALS)
_OWN = ("path", "member", "size", "format", "stage", "model", "digest_status")
COLUMNS = (*_OWN, *_COUNTERS, *Usage._fields, *Estimates._fields)
_MODEL = re.compile(r"([0-9]{1,2})[._]([0-9]{1,2})")


class Budget:
    def __init__(self, fail_if: Iterable[str] = (), max_model: str | None = None) -> None:
        self._expressions = [Expression(text, COLUMNS) for text in fail_if]
        self._max_model = _version(max_model or "")
        if max_model is not None and self._max_model is None:
            raise UsageError(f"--max-model: expected a shader model such as 6.2, found {max_model!r}")

    def check(self, shader: Subject) -> Iterator[Finding]:
        model = _version(shader.model or "")
        if self._max_model and model and model > self._max_model:
            message = "shader model {}.{} is above {}.{}".format(*model, *self._max_model)
            yield finding(shader.origin, "max-model", shader.model or "", message)
        for expression in self._expressions:
            row = {name: _value(shader, name) for name in expression.columns}
            verdict = expression.holds(row)
            unknown = [name for name in expression.figures if row[name] is None]
            if verdict is None and unknown:
                message = f"{expression.text} was not checked: this shader has no figure for {', '.join(unknown)}"
                if set(unknown) & set(Estimates._fields) and (reason := _value(shader, "cost_reason")):
                    message += f" ({reason})"
                yield finding(shader.origin, "unchecked-budget", expression.text, message)
            elif verdict:
                values = ", ".join(f"{name} = {value}" for name, value in row.items())
                message = f"{expression.text} is true" + (f": {values}" if values else "")
                yield finding(shader.origin, "budget", expression.text, message)


def _version(text: str) -> tuple[int, int] | None:
    match = _MODEL.fullmatch(text)
    return (int(match[1]), int(match[2])) if match else None


def _value(shader: Subject, name: str) -> object:
    if name in _COUNTERS:
        return shader.counters[name] if shader.counters else None
    if name in Usage._fields:
        return int(getattr(shader.usage, name)) if shader.usage else None
    if name in Estimates._fields:
        return getattr(shader.estimates, name, None)
    value = getattr(shader, name)
    return printable(value) if isinstance(value, str) else value
