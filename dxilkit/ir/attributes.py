"""Attributes of functions, calls, results and parameters."""

from collections.abc import Iterator
from itertools import takewhile
from typing import TYPE_CHECKING, NamedTuple

from dxilkit import limits
from dxilkit.ir.codes import AttributeCode, BlockId
from dxilkit.text import decode, encode

if TYPE_CHECKING:
    from dxilkit.ir.module import Module

# By their number in the file, and in the order that LLVM keeps and prints them.
_NAMES = {
    1: "align", 2: "alwaysinline", 35: "builtin", 3: "byval", 38: "inalloca", 36: "cold", 43: "convergent",
    4: "inlinehint", 5: "inreg", 40: "jumptable", 6: "minsize", 7: "naked", 8: "nest", 9: "noalias", 10: "nobuiltin",
    11: "nocapture", 12: "noduplicate", 13: "noimplicitfloat", 14: "noinline", 15: "nonlazybind", 39: "nonnull",
    41: "dereferenceable", 42: "dereferenceable_or_null", 16: "noredzone", 17: "noreturn", 18: "nounwind",
    19: "optsize", 37: "optnone", 20: "readnone", 21: "readonly", 45: "argmemonly", 22: "returned",
    23: "returns_twice", 24: "signext", 25: "alignstack", 26: "ssp", 27: "sspreq", 28: "sspstrong", 44: "safestack",
    29: "sret", 30: "sanitize_address", 31: "sanitize_thread", 32: "sanitize_memory", 33: "uwtable", 34: "zeroext",
}  # fmt: skip
_RANKS = {name: rank for rank, name in enumerate(_NAMES.values())}
_FLAG, _NUMBER, _KEY, _KEY_AND_VALUE = 0, 1, 3, 4
RESULT, FUNCTION = 0, 0xFFFFFFFF


class Attribute(NamedTuple):
    """`nounwind` has no value, `align 4` a number, and `"fp32-denorm-mode"="ftz"` a string, which may be empty."""

    name: str
    value: int | str | None = None

    @property
    def is_string(self) -> bool:
        return isinstance(self.value, str)


class Attributes(NamedTuple):
    """The attributes of a function or call, by place: RESULT, FUNCTION, or a parameter's position counted from 1."""

    places: dict[int, tuple[Attribute, ...]]

    @property
    def function(self) -> tuple[Attribute, ...]:
        return self.places.get(FUNCTION, ())

    @property
    def result(self) -> tuple[Attribute, ...]:
        return self.places.get(RESULT, ())

    def parameter(self, position: int) -> tuple[Attribute, ...]:
        return self.places.get(position + 1, ())


def read_attribute_lists(module: "Module") -> list[Attributes]:
    groups = {}
    for record in module.select(BlockId.ATTRIBUTE_GROUPS, AttributeCode.GROUP):
        number, place, *words = module.record(record, at_least=2)
        group = set(_group(module, record, iter(words)))
        if len(group) > limits.MAX_ATTRIBUTES:
            raise module.limit_error(f"a group has more than {limits.MAX_ATTRIBUTES} attributes", record)
        if group:
            groups[number] = place & FUNCTION, tuple(sorted(group, key=_order))
    if old := module.select(BlockId.ATTRIBUTES, AttributeCode.OLD_LIST):
        raise module.error("attributes are in an encoding from before LLVM 3.3", old[0])
    lists = map(module.record, module.select(BlockId.ATTRIBUTES, AttributeCode.LIST))
    return [Attributes(dict(groups[number] for number in numbers if number in groups)) for numbers in lists]


def _group(module: "Module", record: int, words: Iterator[int]) -> Iterator[Attribute]:
    for form in words:
        if form in (_KEY, _KEY_AND_VALUE):
            yield Attribute(_string(words), _string(words) if form == _KEY_AND_VALUE else "")
        elif form in (_FLAG, _NUMBER) and (name := _NAMES.get(next(words, 0))):
            yield Attribute(name, next(words, 0) if form == _NUMBER else None)
        else:
            raise module.error("an attribute is of an unknown kind", record)


def _string(words: Iterator[int]) -> str:
    return decode(bytes(word & 0xFF for word in takewhile(bool, words)))


def _order(attribute: Attribute) -> tuple[int, int, bytes]:
    """The key that sorts attributes as LLVM does: flags, then numbers from the smallest, then strings by key."""
    name, value = attribute
    if isinstance(value, str):
        return 2, 0, encode(f"{name}\0{value}")
    return (0, _RANKS[name], b"") if value is None else (1, value, name.encode())
