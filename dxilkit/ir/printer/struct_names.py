"""The names that structs have once their modules are loaded together."""

from itertools import count

from dxilkit.ir.codes import TypeCode
from dxilkit.ir.module import Module
from dxilkit.ir.types import IDENTIFIED


class StructNames:
    """A struct whose name is taken is the name's owner if their fields are the same, and otherwise gets a number."""

    def __init__(self) -> None:
        self._owners: dict[str, object] = {}
        self._shapes: dict[object, int] = {}
        self._suffixes = count()

    def load(self, module: Module) -> dict[int, str]:
        """The name of each of a module's named structs, by row."""
        columns, shapes, names = module.type_columns, self._shapes, {}
        identities: dict[int, object] = {}
        types = zip(columns.kind, columns.length, columns.flag, module.type_parts, strict=True)
        for row, (code, length, flag, parts) in enumerate(types):
            shape = (code, length, flag, *map(identities.get, parts))
            if code not in IDENTIFIED:
                identities[row] = shapes.setdefault(shape, len(shapes))
            elif name := module.name(columns.name[row], 0):
                identities[row] = names[row] = self._claim(name, object() if code == TypeCode.OPAQUE else shape)
            else:
                identities[row] = object()
        return names

    def _claim(self, wanted: str, shape: object) -> str:
        name = wanted
        while name in self._owners:
            name = f"{wanted}.{next(self._suffixes)}"
        self._owners[name] = shape
        return wanted if self._owners[wanted] == shape else name
