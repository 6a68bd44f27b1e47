"""What all values share, and the module's variables and aliases."""

from collections import defaultdict
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from dxilkit.ir.cached import cached
from dxilkit.ir.types import Type
from dxilkit.native import NONE

if TYPE_CHECKING:
    from dxilkit.ir.functions import Instruction
    from dxilkit.ir.module import Module

# Numbers that are not here are obsolete or unknown, and LLVM reads them as external.
_LINKAGES = {
    1: "weak", 2: "appending", 3: "internal", 4: "linkonce", 7: "extern_weak", 8: "common", 9: "private",
    10: "weak_odr", 11: "linkonce_odr", 12: "available_externally", 13: "private", 14: "private", 16: "weak",
    17: "weak_odr", 18: "linkonce", 19: "linkonce_odr",
}  # fmt: skip
_THREAD_MODELS = {0: None, 2: "localdynamic", 3: "initialexec", 4: "localexec"}
_LARGEST_ALIGNMENT_CODE = 30


class Comdat(NamedTuple):
    name: str
    selection: str


class Value:
    """A row of the value table. `integer` (zero-extended), `signed` and `real` are None but for such constants."""

    integer: int | None = None
    signed: int | None = None
    real: float | None = None
    is_undef = False

    def __init__(self, module: "Module", row: int) -> None:
        self.module, self.row = module, row

    @property
    def type(self) -> Type:
        return self.module.type(self.module.value_columns.type[self.row])

    @cached
    def name(self) -> str | None:
        return None if self.row == NONE else self.module.value_name(self.row)

    @property
    def users(self) -> "list[Instruction]":
        """The instructions that have this value as an operand, each once and in order."""
        return [] if self.row == NONE else list(map(self.module.instruction, self.module.user_rows(self.row)))

    def __str__(self) -> str:
        return self.module.spell(self)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name or self.row!r}>"


class Global(Value):
    """A variable, function or alias. `FIELDS` names the operands of its record; old files lack the last ones."""

    FIELDS: ClassVar[tuple[str, ...]]

    @cached
    def fields(self) -> dict[str, int]:
        return defaultdict(int, zip(self.FIELDS, self.module.record(self._record), strict=False))

    @property
    def _record(self) -> int:
        return self.module.value_columns.source[self.row]

    @cached
    def value_type(self) -> Type:
        """What the global holds. Its own `type` is a pointer to this."""
        return self.type.element or self.type

    @cached
    def linkage(self) -> str:
        return _LINKAGES.get(self.fields["linkage"], "external")

    @property
    def visibility(self) -> str | None:
        is_local = self.linkage in ("internal", "private")
        return None if is_local else {1: "hidden", 2: "protected"}.get(self.fields["visibility"])

    @property
    def dll_storage(self) -> str | None:
        # Before the field existed, linkages 5 and 6 said this.
        storage = self.fields["dll_storage"] if self._has("dll_storage") else self.fields["linkage"] - 4
        return {1: "dllimport", 2: "dllexport"}.get(storage)

    @property
    def thread_model(self) -> str | None:
        return _THREAD_MODELS.get(self.fields["thread_model"], "generaldynamic")

    @property
    def alignment(self) -> int:
        return alignment(self.module, self.fields["alignment"])

    @property
    def section(self) -> str | None:
        return self.module.numbered(self.module.sections, self.fields["section"], "section")

    @property
    def comdat(self) -> Comdat | None:
        # Before the field existed, these linkages implied one.
        if self.fields["linkage"] in (1, 4, 10, 11) and not self._has("comdat") and self.name:
            return Comdat(self.name, "any")
        return self.module.numbered(self.module.comdats, self.fields["comdat"], "comdat")

    def _has(self, field: str) -> bool:
        return field in self.FIELDS[: self.module.record_columns.count[self._record]]

    def _constant(self, number: int) -> Value:
        return self.module.value(self.module.constant_row(number, self._record))


class Variable(Global):
    FIELDS = (
        "type", "flags", "initializer", "linkage", "alignment", "section", "visibility", "thread_model",
        "unnamed_address", "externally_initialized", "dll_storage", "comdat",
    )  # fmt: skip

    @property
    def initializer(self) -> Value | None:
        return self._constant(self.fields["initializer"] - 1) if self.fields["initializer"] else None

    @property
    def is_constant(self) -> bool:
        return bool(self.fields["flags"] & 1)

    @property
    def address_space(self) -> int:
        return self.type.address_space


class Alias(Global):
    FIELDS = ("type", "aliasee", "linkage", "visibility", "dll_storage", "thread_model", "unnamed_address")

    @property
    def aliasee(self) -> Value:
        """What it stands for. That can be another alias, and in a damaged file this one."""
        return self._constant(self.fields["aliasee"])


def alignment(module: "Module", code: int) -> int:
    """Bytes, or 0 if unstated, from a logarithm plus one."""
    if code > _LARGEST_ALIGNMENT_CODE:
        raise module.error(f"an alignment of 2^{code - 1} is too large")
    return 1 << code >> 1


def signed(number: int, bits: int) -> int:
    """The low `bits` of a number, read as two's complement."""
    sign = 1 << bits >> 1
    return (number & (1 << bits) - 1 ^ sign) - sign
