"""From the names that a caller gives to the textures that they mean."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from dxilkit.container.enums import REGISTER_LETTERS
from dxilkit.errors import UsageError
from dxilkit.reflection.records import Resource
from dxilkit.rewrite.facts import checked_colour, checked_size, is_texture

_REGISTER = re.compile(r"([tubs])(\d{1,10})(?:, *space(\d{1,10}))?", re.IGNORECASE)
_ELEMENT = re.compile(r"(.+)\[(\d{1,10})\]")
_MOST_LISTED = 12


class Texture(NamedTuple):
    """One element of a resource, or all of them."""

    resource: Resource
    element: int | None

    @property
    def exists(self) -> bool:
        count = self.resource.count
        return self.element is None or (self.element >= 0 and (count is None or self.element < count))

    @property
    def spelling(self) -> str:
        """A name that finds this texture."""
        resource = self.resource
        if resource.register is None or (self.element is None and resource.name):
            is_element = resource.count != 1 and self.element is not None
            return f"{resource.name}[{self.element}]" if is_element else f"{resource.name}"
        return resource._replace(register=resource.register + (self.element or 0)).binding

    def __str__(self) -> str:
        resource = self.resource
        if not resource.name or resource.register is None:
            return self.spelling
        if self.element is None or resource.count == 1:
            return f"{resource.name} ({resource.binding})"
        return f"{resource.name}[{self.element}] ({self.spelling})"


Knowledge: TypeAlias = dict[tuple[str, Texture], Any]  # with "size" a texture's `Size`, and with "colour" its colour


def checked_knowledge(resources: Sequence[Resource], given: Mapping[str, Mapping[str, Any]]) -> Knowledge:
    """`given` has names in place of textures, and each fact as the caller spelled it."""
    known: Knowledge = {}
    for fact, check in (("size", checked_size), ("colour", checked_colour)):
        for name, value in given[fact].items():
            try:
                texture = _find(name, resources)
                if (fact, texture) in known:
                    raise UsageError(f"{texture} is given twice")
                known[fact, texture] = check(value, texture.resource)
            except UsageError as error:
                raise UsageError(f"{name}: {error}") from None
    return known


def _find(name: str, resources: Sequence[Resource]) -> Texture:
    found = [it for it in dict.fromkeys(_candidates(name, resources)) if it.exists]
    found = [it for it in found if is_texture(it.resource)] or found  # a sampler may have its texture's name
    if not found:
        raise UsageError(f"the shader binds no such resource; {_choices(resources)}")
    if len(found) > 1:
        raise UsageError(f"this could be {found[0]} or {found[1]}; give a register with its space, as in t0,space0")
    if not is_texture(found[0].resource):
        raise UsageError(f"{found[0]} is a {found[0].resource.kind}, not a texture")
    return found[0]


def _candidates(name: str, resources: Sequence[Resource]) -> Iterator[Texture]:
    """Those at the register that the name spells, then those that are called so."""
    if found := _REGISTER.fullmatch(name):
        place = found[1].lower(), int(found[3] or 0)
        for resource in resources:
            if resource.register is not None and (REGISTER_LETTERS[resource.class_], resource.space or 0) == place:
                yield Texture(resource, int(found[2]) - resource.register)
    indexed = _ELEMENT.fullmatch(name)
    for resource in resources:
        if resource.name == name:
            yield Texture(resource, 0 if resource.count == 1 else None)
        elif indexed and resource.name == indexed[1]:
            yield Texture(resource, int(indexed[2]))


def _choices(resources: Sequence[Resource]) -> str:
    textures = [str(Texture(resource, None)) for resource in resources if is_texture(resource)]
    if not textures:
        return "it binds no textures, and one from a descriptor heap cannot be folded"
    return "its textures are " + ", ".join(textures[:_MOST_LISTED]) + ", ..." * (len(textures) > _MOST_LISTED)
