"""A diff as one JSON object on one line. Its lists are complete, and are written as they are made."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from dxilkit.compare.diff import Diff
from dxilkit.compare.gates import Verdict
from dxilkit.compare.interface import InterfaceChange, by_shaders
from dxilkit.compare.pairs import STATUSES, Change

SCHEMA = 1


def json_pieces(diff: Diff, verdicts: Sequence[Verdict] = (), code: list[str] | None = None) -> Iterator[str]:
    return _pieces(
        {
            "schema": SCHEMA,
            "old": diff.old,
            "new": diff.new,
            "passed": diff.passes(verdicts),
            "problems": diff.problems,
            "notes": diff.notes,
            "counts": diff.counts,
            "totals": {name: _plain(total) for name, total in diff.totals.items()},
            "estimates": diff.estimates and {name: _plain(total) for name, total in diff.estimates.items()},
            "new_loops": diff.new_loops and map(_plain, diff.new_loops),
            "lines": diff.lines and map(_plain, diff.lines),
            "interface": diff.interface and (_alike(diff, group) for group in by_shaders(diff.interface)),
            "code": code,
            "contents": None if diff.contents is None else [found._asdict() for found in diff.contents],
            "gates": map(_verdict, verdicts),
            **{status: map(_change, diff.shaders(status)) for status in STATUSES[1:]},
        }
    )


def _plain(value: Any) -> Any:
    """Named tuples as objects."""
    return {key: _plain(item) for key, item in value._asdict().items()} if hasattr(value, "_asdict") else value


def _alike(diff: Diff, group: list[InterfaceChange]) -> dict[str, Any]:
    changes = [dict(zip(InterfaceChange._fields[:-1], change, strict=False)) for change in group]
    return {"changes": changes, "shaders": diff.pairs.labels(group[0].rows)}


def _verdict(verdict: Verdict) -> dict[str, Any]:
    offenders = ({"shader": offender.shader, **offender.values} for offender in verdict.offenders())
    return {name: getattr(verdict, name) for name in ("expression", "passed", "totals")} | {"offenders": offenders}


def _change(change: Change) -> dict[str, Any]:
    counters = {name: {"old": old, "new": new} for name, (old, new) in change.counters.items()}
    return change._asdict() | {"counters": counters}


def _pieces(value: Any) -> Iterator[str]:
    """A value's JSON text, piece by piece. An iterator is written as an array."""
    if isinstance(value, Iterator):
        yield "["
        for position, item in enumerate(value):
            yield ", " if position else ""
            yield from _pieces(item)
        yield "]"
    elif isinstance(value, dict) and any(hasattr(item, "__next__") for item in value.values()):
        for position, (key, item) in enumerate(value.items()):
            yield f'{", " if position else "{"}"{key}": '
            yield from _pieces(item)
        yield "}"
    else:
        yield json.dumps(value)
