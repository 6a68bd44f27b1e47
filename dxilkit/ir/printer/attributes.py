"""Attributes as text, and the numbered groups that stand for a function's or a call's."""

from collections.abc import Iterable

from dxilkit.ir.attributes import Attribute


class AttributeGroups:
    """Numbers each distinct group when it is first asked for."""

    def __init__(self) -> None:
        self._numbers: dict[tuple[Attribute, ...], int] = {}

    def reference(self, group: tuple[Attribute, ...]) -> str:
        return f" #{self._numbers.setdefault(group, len(self._numbers))}" if group else ""

    def lines(self) -> list[str]:
        return [f"attributes #{n} = {{{spaced(group, in_group=True)} }}" for group, n in self._numbers.items()]


def spaced(attributes: Iterable[Attribute], *, in_group: bool = False) -> str:
    """Each attribute with a space before it."""
    return "".join([f" {_text(attribute, in_group)}" for attribute in attributes])


def _text(attribute: Attribute, in_group: bool) -> str:
    name, value = attribute
    if value is None:
        return name
    if attribute.is_string:
        return f'"{name}"="{value}"' if value else f'"{name}"'
    if in_group:
        return f"{name}={value}"
    return f"align {value}" if name == "align" else f"{name}({value})"
