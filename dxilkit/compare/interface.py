"""How shaders' interfaces changed. Fingerprints say which did, and one shader with each fingerprint says how."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import numpy as np

from dxilkit.compare.pairs import INTERFACE_PARTS, SIDES, Pairs, Rows
from dxilkit.compare.sides import Side
from dxilkit.errors import InputError

if TYPE_CHECKING:
    from dxilkit.reflection.records import Resource, Variable
    from dxilkit.shader import Shader

_Detail: TypeAlias = tuple[str | None, str | None, str | None]  # an item, and what it was and is
_Facts: TypeAlias = dict[tuple[str, ...], str]  # by a path, such as a buffer and its field


class InterfaceChange(NamedTuple):
    """One change, and every shader that has it. Of a saved side, only the `part` is known, unless that is `threads`."""

    part: str  # bindings, layout, signature or threads
    item: str | None  # a resource, a buffer's field, or a row of a signature
    old: str | None  # None if the item is new
    new: str | None  # None if it is gone
    rows: Rows  # the shaders' positions in `Diff.columns()`


def interface_changes(pairs: Pairs, sides: Mapping[str, Side]) -> list[InterfaceChange]:
    """Each distinct change of interface, with the one that most shaders have first."""
    groups = [(part, rows) for part in INTERFACE_PARTS for rows in _alike(pairs, part)]
    examples = np.array([rows[0] for part, rows in groups if part != "threads"], np.int64)
    examples = examples if all(side.roots for side in sides.values()) else examples[:0]
    old, new = (_examples(pairs, name, sides[name], np.unique(examples)) for name in SIDES)
    found: dict[tuple[str, str | None, str | None, str | None], list[Rows]] = {}
    for part, rows in groups:
        first, details = int(rows[0]), list[_Detail]()
        if part == "threads":
            details = [("size", pairs.values("old.threads", rows[:1])[0], pairs.values("new.threads", rows[:1])[0])]
        elif first in old and first in new:
            details = _details(part, old[first], new[first])
        for change in details or [(None, None, None)]:
            found.setdefault((part, *change), []).append(rows)
    changes = [InterfaceChange(*change, np.sort(np.concatenate(rows))) for change, rows in found.items()]
    return sorted(changes, key=lambda change: (-len(change.rows), change.rows[0]))


def by_shaders(changes: Sequence[InterfaceChange]) -> list[list[InterfaceChange]]:
    """The changes in groups, each of which the same shaders have."""
    groups: dict[bytes, list[InterfaceChange]] = {}
    for change in changes:
        groups.setdefault(change.rows.tobytes(), []).append(change)
    return list(groups.values())


def _alike(pairs: Pairs, part: str) -> Iterator[Rows]:
    """The shaders whose part changed, in groups that changed in the same way. Only the bindings name the buffers."""
    rows = pairs.altered[pairs.column(f"{part}_changed", pairs.altered) > 0]
    names = [INTERFACE_PARTS[part], *[INTERFACE_PARTS["bindings"]] * (part == "layout")]
    keys = zip(*(pairs.values(f"{side}.{name}", rows) for name in names for side in SIDES), strict=True)
    groups: dict[object, list[int]] = {}
    for key, row in zip(keys, rows.tolist(), strict=True):
        groups.setdefault(key, []).append(row)
    return map(np.array, groups.values())


class _Interface(NamedTuple):
    """What is kept of an example shader, to say how its interface changed."""

    resources: "Sequence[Resource]"
    signature: _Facts


def _examples(pairs: Pairs, name: str, side: Side, rows: Rows) -> dict[int, _Interface]:
    """The interface of each of these rows' shaders on one side. One that can no longer be read is left out."""
    hashes, found = pairs.values(f"{name}.hash", rows), {}
    for key, shader in side.shaders(set(pairs.values(f"{name}.path", rows)), set(hashes)) if len(rows) else ():
        with suppress(InputError):
            found[key] = _Interface(shader.resources, _signature(shader))
    return {row: found[key] for row, key in zip(rows.tolist(), hashes, strict=True) if key in found}


def _details(part: str, old: _Interface, new: _Interface) -> list[_Detail]:
    """How one part of an interface changed. The fields of a buffer or struct that came or went are left out."""
    before, after = old.signature, new.signature
    if part != "signature":
        resources = [*old.resources, *new.resources]
        # Names follow a resource to another register, but a stripped shader has none.
        named = all(resource.name for resource in resources)
        facts = _bindings if part == "bindings" else _layouts
        before, after = facts(old.resources, named), facts(new.resources, named)
    shared = {(), *(before.keys() & after.keys())}
    paths = (path for path in before | after if before.get(path) != after.get(path) and path[:-1] in shared)
    return [(".".join(path), before.get(path), after.get(path)) for path in paths]


def _bindings(resources: "Sequence[Resource]", named: bool) -> _Facts:
    def described(resource: "Resource") -> str:
        kind = "Comparison" * resource.comparison + resource.kind
        element = f"<{resource.format}>" if resource.components else ""
        count = "" if resource.count == 1 else f"[{resource.count or ''}]"
        return f"{resource.binding} {kind}{element}{count}"

    return {(_label(resource, named),): described(resource) for resource in resources}


def _layouts(resources: "Sequence[Resource]", named: bool) -> _Facts:
    facts: _Facts = {}
    for resource in resources:
        if resource.stride or resource.size:
            path, variables = (_label(resource, named),), (named and resource.variables) or ()
            facts[path] = f"stride {resource.stride}" if resource.stride else f"{resource.size} bytes"
            is_struct = resource.stride and variables and variables[0].members
            facts |= _fields(path, variables[0].members if is_struct else variables)
    return facts


def _fields(owner: tuple[str, ...], variables: "Sequence[Variable]") -> Iterator[tuple[tuple[str, ...], str]]:
    for variable in variables:
        bits = ", bit {} + {}".format(*variable.bits) if variable.bits else ""
        path = (*owner, variable.name)
        yield path, f"{'row_major ' * bool(variable.row_major)}{variable.type} at {variable.offset}{bits}"
        yield from _fields(path, variable.members)


def _label(resource: "Resource", named: bool) -> str:
    return (named and resource.name) or resource.binding


def _signature(shader: "Shader") -> _Facts:
    facts: _Facts = {}
    for which, rows in shader.signatures._asdict().items():
        for row in rows or ():
            name = f"{which[:-1].replace('_', ' ')} {row.semantic.upper()}{row.index}"
            name += f" of stream {row.stream}" if row.stream else ""
            place = "" if row.register is None else f" in {row.register}.{row.mask}"
            facts[name,] = f"{row.min_precision or row.type}{place}"
    return facts
