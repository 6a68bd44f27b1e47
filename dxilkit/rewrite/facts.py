"""What a caller can say of a texture, and whether it suits the texture."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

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
