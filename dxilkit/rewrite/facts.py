"""What a caller says of textures: which texture a name means, and whether a size or colour suits it."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from dxilkit.container.enums import REGISTER_LETTERS
from dxilkit.errors import UsageError
from dxilkit.reflection.records import Resource
from dxilkit.rewrite.arithmetic import rounded

Colour: TypeAlias = tuple[float, ...]

_SIZE = re.compile(r"(\d{1,9}(?:x\d{1,9}){0,2})((?:,(?:mips|layers|samples)=\d{1,9})*)")
_INTEGER_RANGES = {
    "i1": (0, 1), "i16": (-(1 << 15), (1 << 15) - 1), "u16": (0, (1 << 16) - 1), "i32": (-(1 << 31), (1 << 31) - 1),
    "u32": (0, (1 << 32) - 1),
}  # fmt: skip
_NORMALISED_RANGES = {"unorm": (0, 1), "snorm": (-1, 1)}
# Direct3D 12's own limits.
_LONGEST_SIDE, _LONGEST_VOLUME_SIDE, _MOST_LAYERS = 16384, 2048, 2048
_SAMPLE_COUNTS = (1, 2, 4, 8, 16, 32)
_REGISTER = re.compile(r"([tubs])(\d{1,10})(?:, *space(\d{1,10}))?", re.IGNORECASE)
_ELEMENT = re.compile(r"(.+)\[(\d{1,10})\]")
_MOST_LISTED = 12


class Size(NamedTuple):
    """The size of a texture's first mip, as its view shows it. `layers` of a cube array counts cubes."""

    width: int
    height: int | None = None
    depth: int | None = None
    mips: int | None = None
    layers: int | None = None
    samples: int | None = None

    @property
    def sides(self) -> tuple[int, ...]:
        return tuple(side for side in self[:3] if side is not None)

    def __str__(self) -> str:
        named = zip(self._fields[3:], self[3:], strict=True)
        counts = (f",{name}={count}" for name, count in named if count is not None)
        return "x".join(map(str, self.sides)) + "".join(counts)


class Shape:
    def __init__(self, texture: Resource) -> None:
        kind = texture.kind
        self.sides = {"Texture1": 1, "Texture3": 3}.get(kind[:8], 2)
        self.is_array, self.is_cube, self.is_multisampled = "Array" in kind, "Cube" in kind, "MS" in kind
        self.has_mips = texture.class_ == "srv" and not self.is_multisampled


def is_texture(resource: Resource) -> bool:
    return resource.kind.startswith("Texture")


def checked_size(given: str | Size, resource: Resource) -> Size:
    """The size with just the sides that the texture has, and with its mip count."""
    size, shape = _parse_size(str(given)), Shape(resource)
    sides, kind = size.sides, f"a {'RW' * (resource.class_ == 'uav')}{resource.kind}"
    if len(sides) < shape.sides or any(side != 1 for side in sides[shape.sides :]):
        raise UsageError(f"the size of {kind} is {'WxHxD'[: 2 * shape.sides - 1]}, not {Size(*sides)}")
    sides = sides[: shape.sides]
    for side in sides:
        _require_within(side, _LONGEST_VOLUME_SIDE if shape.sides == 3 else _LONGEST_SIDE, f"each side of {kind}")
    if shape.is_cube and size.width != size.height:
        raise UsageError(f"the faces of {kind} are square")
    mips = _checked_count(size.mips, "mips", shape.has_mips, max(sides).bit_length(), kind)
    layers = _checked_count(size.layers, "layers", shape.is_array, _MOST_LAYERS // (6 if shape.is_cube else 1), kind)
    width, height, depth = (*sides, None, None)[:3]
    samples = _checked_samples(size.samples, resource, shape, kind)
    return Size(width or 1, height, depth, mips, layers if shape.is_array else None, samples)


def checked_colour(given: str | Sequence[float], resource: Resource) -> Colour:
    if resource.class_ == "uav":
        raise UsageError("a UAV can be written and cannot be sampled, so only its size can be folded")
    try:
        colour = tuple(map(float, given.split(",") if isinstance(given, str) else given))
    except (TypeError, ValueError, OverflowError):
        colour = ()
    if len(colour) != 4 or not all(map(math.isfinite, colour)):
        raise UsageError(f"a colour is four finite numbers, R,G,B,A, not {given!r}")
    format_ = resource.format or "f32"
    bounds = _INTEGER_RANGES.get(format_) or _NORMALISED_RANGES.get(format_.partition("_")[0])
    for channel in colour:
        if format_ in _INTEGER_RANGES and not channel.is_integer():
            raise UsageError(f"the format {format_} holds whole numbers, not {channel:g}")
        if bounds and not bounds[0] <= channel <= bounds[1]:
            raise UsageError(f"the format {format_} holds {bounds[0]} to {bounds[1]}, not {channel:.12g}")
        if not bounds and math.isinf(rounded(channel, 16 if format_ == "f16" else 32)):
            raise UsageError(f"the format {format_} cannot hold {channel:g}")
    return colour


def _parse_size(text: str) -> Size:
    found = _SIZE.fullmatch(text.replace(" ", "").lower())
    pairs = [item.split("=") for item in found[2].split(",")[1:]] if found else []
    counts = {name: int(count) for name, count in pairs}
    if not found or len(counts) < len(pairs):
        raise UsageError(f"a size is WxH[xD],mips=N[,layers=N][,samples=N], not {text!r}")
    return Size(*map(int, found[1].split("x")), **counts)


def _checked_count(count: int | None, name: str, applies: bool, most: int, kind: str) -> int:
    if not applies and count not in (None, 1):
        raise UsageError(f"{kind} has no {name}")
    if applies and count is None:
        raise UsageError(f"the size of {kind} needs {name}=N")
    _require_within(1 if count is None else count, most, f"the number of {name} of {kind} of this size")
    return count or 1


def _checked_samples(count: int | None, resource: Resource, shape: Shape, kind: str) -> int | None:
    if not shape.is_multisampled:
        _checked_count(count, "samples", False, 1, kind)
        return None
    if count not in (None, *_SAMPLE_COUNTS):
        raise UsageError(f"a sample count is a power of two up to {_SAMPLE_COUNTS[-1]}, not {count}")
    if count and resource.samples and count != resource.samples:
        raise UsageError(f"the shader declares {resource.samples} samples, not {count}")
    return count or resource.samples


def _require_within(number: int, most: int, what: str) -> None:
    if not 1 <= number <= most:
        raise UsageError(f"{what} is from 1 to {most}, not {number}")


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
    """The facts by texture, checked. `given` has names in place of textures, and each fact as the caller spelled it."""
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
    """The textures at the register that a name spells, then those that are called so."""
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
