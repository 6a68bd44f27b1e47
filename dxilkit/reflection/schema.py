"""Checked access to metadata in its plain form, as `Module.data` gives it."""

from typing import Any, TypeAlias, TypeVar

from dxilkit import limits
from dxilkit.ir.constants import Constant

Node: TypeAlias = tuple[Any, ...]
_T = TypeVar("_T")


class Malformed(Exception):
    """Metadata has the wrong shape. `DxilModule` turns this into an error that names the file and the node."""


class PastLimit(Malformed):
    pass


def checked_name(name: str) -> str:
    """The name, unless it is too long: it is repeated wherever its owner is, and would blow up the output."""
    if len(name) > limits.MAX_NAME_LENGTH:
        raise PastLimit(f"a name has more than {limits.MAX_NAME_LENGTH:,} characters")
    return name


def expect(kind: type[_T], value: object, what: str) -> _T:
    if not isinstance(value, kind):
        raise Malformed(f"{what} is malformed")
    return value


def items(node: object, what: str) -> Node:
    """A list's items. Null is the empty list."""
    return () if node is None else expect(tuple, node, what)


def fields(node: object, shape: tuple[Any, ...], what: str) -> Node:
    """A record's first fields, which must have the types in `shape`. A newer compiler may have added more."""
    if not (isinstance(node, tuple) and len(node) >= len(shape) and all(map(isinstance, node, shape))):
        raise Malformed(f"{what} is malformed")
    return node[: len(shape)]


def integers(node: object, count: int, what: str) -> tuple[int, ...]:
    return fields(node, (int,) * count, what)


def tagged(node: object, what: str) -> dict[Any, Any]:
    """A list in which tags and values alternate."""
    if node is None:
        return {}
    if not isinstance(node, tuple) or len(node) % 2:
        raise Malformed(f"{what} is not a list of tags and values")
    return dict(zip(node[::2], node[1::2], strict=True))


def number(tags: dict[int, Any], tag: int, what: str) -> int | None:
    value = tags.get(tag)
    return None if value is None else expect(int, value, what)


def array(node: object, what: str) -> list[int]:
    """The numbers in a node that wraps one constant array."""
    match node:
        case (Constant() as constant, *_) if (numbers := constant.numbers) is not None:
            return list(numbers)
    raise Malformed(f"{what} is not an array of numbers")


def blob(node: object, what: str) -> bytes:
    return bytes(byte & 0xFF for byte in array(node, what))
