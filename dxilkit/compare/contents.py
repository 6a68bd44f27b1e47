"""What differs inside two single shaders: opcodes, bindings, signatures and usage."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple, TypeAlias

from dxilkit.reflection.records import Resource

Facts: TypeAlias = Mapping[str, Any]

_VARIABLE = ("type", "offset", "row_major", "bits", "used")


class Difference(NamedTuple):
    """One fact that differs. `topic` is a key of `inspect --json`, `shader` or `variables`; a lacking side has None."""

    topic: str
    item: str
    field: str | None  # None if the whole item came or went, or is a single value
    old: Any
    new: Any


def differences(old: Facts, new: Facts) -> list[Difference]:
    """Compare two results of `Shader.to_dict`."""
    # Names follow a resource to another register, but a stripped shader has none.
    named = all(resource["name"] for shader in (old, new) for resource in shader.get("resources") or ())
    before, after = _topics(old, named), _topics(new, named)
    return [found for topic in before if topic in after for found in _compare(topic, before[topic], after[topic])]


def _topics(shader: Facts, named: bool) -> dict[str, Facts]:
    """Each topic that the shader knows of, with its items by name."""
    resources = _keyed(shader.get("resources"), (lambda resource: resource["name"]) if named else _register)
    topics = {
        "shader": {key: shader.get(key) for key in ("format", "stage", "model", "threads", "size")},
        **{key: shader.get(key) or {} for key in ("llvm_ops", "dxil_ops", "sm4_ops")},
        "resources": {name: _binding_facts(resource) for name, resource in resources.items()},
        "variables": dict(_variables(resources.items(), "variables")) if named else None,
        "heap": _keyed(shader.get("heap"), _heap_slot),
        **{key: _keyed(shader.get(key), _semantic) for key in ("inputs", "outputs", "patch_constants")},
        "usage": shader.get("usage"),
        "functions": _functions(shader["functions"]) if shader["stage"] == "library" else None,
    }
    return {topic: items for topic, items in topics.items() if items is not None}


def _compare(topic: str, old: Facts, new: Facts) -> Iterator[Difference]:
    missing = 0 if topic.endswith("_ops") else None
    for item in {**old, **new}:
        before, after = old.get(item, missing), new.get(item, missing)
        if isinstance(before, Mapping) and isinstance(after, Mapping):
            fields = (field for field in {**before, **after} if before.get(field) != after.get(field))
            yield from (Difference(topic, item, field, before.get(field), after.get(field)) for field in fields)
        elif before != after:
            yield Difference(topic, item, None, before, after)


def _keyed(items: Iterable[Facts] | None, key: Callable[[Facts], str]) -> dict[str, Facts]:
    """The items by their keys. Those that share a key get ` #2`, ` #3` and so on."""
    groups: dict[str, list[Facts]] = {}
    for item in items or ():
        groups.setdefault(key(item), []).append(item)
    return {f"{name} #{n + 1}" if n else name: item for name, group in groups.items() for n, item in enumerate(group)}


def _functions(functions: Iterable[Facts] | None) -> Facts:
    by_name = _keyed(functions, lambda function: function["name"])
    return {name: {"stage": function["stage"], **(function["counters"] or {})} for name, function in by_name.items()}


def _variables(owners: Iterable[tuple[str, Facts]], key: str) -> Iterator[tuple[str, Facts]]:
    for path, owner in owners:
        members = [(f"{path}.{member['name']}", member) for member in owner.get(key) or ()]
        yield from ((name, {field: member.get(field) for field in _VARIABLE}) for name, member in members)
        yield from _variables(members, "members")


def _binding_facts(resource: Facts) -> Facts:
    """What is compared of a resource. Its id is left out, since one new resource changes the ids of all later ones."""
    left_out = ("id", "register", "space", "variables")
    return {"binding": _register(resource)} | {key: fact for key, fact in resource.items() if key not in left_out}


def _register(resource: Facts) -> str:
    place = (resource[key] for key in ("name", "class", "id", "space", "register", "count", "kind"))
    return Resource(*place).binding


def _heap_slot(resource: Facts) -> str:
    index = resource.get("index")
    return f"{resource['kind'] or resource['class']}[{'?' if index is None else index}]"


def _semantic(row: Facts) -> str:
    return f"{row['semantic'].upper()}{row['index']}" + (f" in stream {row['stream']}" if row["stream"] else "")
