"""The names that a readable listing puts beside the instructions which use them."""

from collections.abc import Iterable, Sequence

from dxilkit.reflection.records import Resource
from dxilkit.reflection.resource_use import by_key, field_path
from dxilkit.text import printable


class Names:
    def __init__(self, resources: Iterable[Resource]) -> None:
        self._resources = by_key(resources)

    def resource(self, class_: str, id_: int) -> Resource | None:
        return self._resources.get((class_, id_))

    def fields(self, resource: Resource | None, offsets: Sequence[int], *, is_indexed: bool = False) -> list[str]:
        """The variables at these bytes of a buffer, or else the resource's own name, if it has one."""
        if resource is None:
            return []
        paths = (field_path(resource.variables or (), offset, is_indexed=is_indexed) for offset in offsets)
        letters: dict[str, str] = {}  # the components of each vector
        for path in dict.fromkeys(filter(None, paths)):
            vector, _, letter = path.rpartition(".") if path[-2:] in (".x", ".y", ".z", ".w") else (path, "", "")
            letters[vector] = letters.get(vector, "") + letter
        found = [f"{vector}.{some}" if some else vector for vector, some in letters.items()]
        return list(map(printable, found or filter(None, [resource.name])))
