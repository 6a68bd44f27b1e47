"""What a shader binds, in the same terms for DXIL and for shader models 4 and 5."""

import warnings
from typing import Any, NamedTuple

from dxilkit.container.enums import REGISTER_LETTERS


class Variable(NamedTuple):
    """A field of a constant buffer, or of a structured buffer's element."""

    name: str
    type: str  # as HLSL spells it: float4, float3x4, Light[8]
    offset: int  # in bytes from the start of the buffer or element; inside an array, of its first element
    size: int  # of the whole array, without padding after its last element
    used: bool | None = None
    members: tuple["Variable", ...] = ()
    elements: int | None = None  # an array's length, over all its dimensions
    stride: int | None = None  # bytes from one element of an array to the next
    rows: int | None = None  # of a scalar, vector or matrix
    columns: int | None = None
    row_major: bool | None = None  # of a matrix
    bits: tuple[int, int] | None = None  # a bit field's first bit and width
    maybe: bool = False  # used only in that a run-time index, or code that cannot be seen, might reach it


class Resource(NamedTuple):
    """A bound resource. A field is None where the file does not hold it, or where it has no meaning for this kind."""

    name: str | None
    class_: str  # one of CLASSES
    id: int
    space: int | None
    register: int | None  # None in a library that leaves it to the linker
    count: int | None  # type: ignore[assignment]  # None for an unbounded array
    kind: str  # one of KINDS
    format: str | None = None  # one of FORMATS, "byte" or "struct"
    components: int | None = None  # in one element of a texture or typed buffer
    stride: int | None = None
    size: int | None = None  # of a constant buffer, in bytes
    samples: int | None = None
    feedback: str | None = None  # MinMip or MipRegionUsed
    comparison: bool = False
    counter: bool = False
    globally_coherent: bool = False
    reorder_coherent: bool = False
    rasterizer_ordered: bool = False
    atomic64: bool = False
    variables: tuple[Variable, ...] | None = None
    # What the code does with it.
    access: tuple[str, ...] | None = None
    samplers: tuple[str, ...] | None = None
    read_ranges: tuple[tuple[int, int], ...] | None = None
    exact: bool | None = None

    @property
    def binding(self) -> str:
        return binding_name(self.class_, self.space, self.register)


def _left_out(field: str) -> Any:
    def read(binding: "Binding") -> None:
        warnings.warn(f"{field} is always None in Shader.bindings: use Shader.resources", stacklevel=2)

    return property(read)


class Binding(Resource):
    """A resource as declared. Reading a field that only `Shader.resources` fills gives None, and a warning."""

    __slots__ = ()
    variables, access, samplers, read_ranges, exact = map(_left_out, Resource._fields[-5:])


def binding_name(class_: str, space: int | None, register: int | None) -> str:
    """A register as HLSL writes it: `t3`, `b0,space2`, or `t?` if it is not assigned yet."""
    return f"{REGISTER_LETTERS[class_]}{'?' if register is None else register}" + (f",space{space}" if space else "")
