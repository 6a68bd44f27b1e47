"""The changes that LLVM makes to a module as it loads it. A listing shows the changed module, not the file."""

from itertools import count
from typing import NamedTuple, cast

from dxilkit import _core
from dxilkit.ir.attributes import FUNCTION, Attribute, Attributes
from dxilkit.ir.functions import Function
from dxilkit.ir.metadata import Node
from dxilkit.ir.module import Module
from dxilkit.ir.printer.attributes import AttributeGroups
from dxilkit.ir.spelling import TextLimit
from dxilkit.ir.types import spell_types
from dxilkit.ir.values import Value
from dxilkit.native import NONE

DEBUG_INTRINSICS = ("llvm.dbg.declare", "llvm.dbg.value")
_DEBUG_INFO_VERSION = 3
_BUILT_IN_KINDS = (
    "dbg", "tbaa", "prof", "fpmath", "range", "tbaa.struct", "invariant.load", "alias.scope", "noalias", "nontemporal",
    "llvm.mem.parallel_loop_access", "nonnull", "dereferenceable", "dereferenceable_or_null",
)  # fmt: skip
_NO_UNWIND = Attribute("nounwind")
_INTRINSIC_ATTRIBUTES: dict[str | None, Attributes] = {
    **dict.fromkeys(DEBUG_INTRINSICS, Attributes({FUNCTION: (_NO_UNWIND, Attribute("readnone"))})),
    **dict.fromkeys(
        ("llvm.lifetime.start", "llvm.lifetime.end"),
        Attributes({FUNCTION: (_NO_UNWIND,), 2: (Attribute("nocapture"),)}),
    ),
}


class Listed(NamedTuple):
    """What is known of a function without its view. Most are plain declarations, which need no more."""

    row: int
    name: str | None
    signature: int  # a type
    attributes: int
    is_plain: bool  # whether it has nothing but a type and attributes, as DXIL's operations do
    operation: int  # that of its last call, or NONE


class Loaded:
    """A module on its way to text. Debug information is dropped unless its flags give the current version.

    The caller may fill `renamed`, `added` and the comments before printing. An instruction ends with its entry in
    `comments`, or else with its operation's.
    """

    def __init__(self, module: Module, *, in_decimal: bool = False) -> None:
        self.in_decimal = in_decimal  # whether every float is, which LLVM's text is not
        self.module, self.budget, self.groups = module, TextLimit(module), AttributeGroups()
        self.renamed: dict[int, str] = {}  # by row
        self.added: list[tuple[str, int, tuple[Attribute, ...]]] = []  # declarations: name, signature, attributes
        self.comments: list[str | None] = [None] * len(module.tables.instructions)
        self.operation_comments: list[str] = []
        self.has_debug_info = _debug_info_version(module) == _DEBUG_INFO_VERSION
        self.listed = listed = list(map(Listed._make, _core.list_functions(module)))
        intrinsics = {each.name: module.value(each.row) for each in listed if each.name in DEBUG_INTRINSICS}.values()
        self.debug_calls = {call.index: call for each in intrinsics for call in each.users if call.callee is each}
        self.functions = [each for each in listed if self.has_debug_info or each.name not in DEBUG_INTRINSICS]
        self.views = {each.row: cast(Function, module.value(each.row)) for each in listed if not each.is_plain}
        self.named_metadata = {
            name: nodes
            for name, nodes in module.named_metadata.items()
            if self.has_debug_info or not name.startswith("llvm.dbg.")
        }
        self._struct_owners, self._suffixes = dict[str, str](), count()
        self.struct_names, self.struct_fields, self.types = self.load_types(module)
        self.metadata = _core.metadata_items(module)
        self._kind_ranks = dict(zip(dict.fromkeys((*_BUILT_IN_KINDS, *module.metadata_kinds.values())), count()))
        self.attachments: list[list[tuple[str, Node]] | None] = [None] * len(module.tables.instructions)
        for function in module.definitions:
            for row in function.attachments_by_row.keys() - {NONE}:
                self.attachments[row] = self.in_order(function.attachments_by_row[row])

    def load_types(self, module: Module) -> tuple[dict[int, str], dict[int, str], list[str]]:
        """The names and the fields of structs by row, and every type's text, for this module or one loaded after it.

        A struct whose name is taken is the name's owner if their fields are the same, and otherwise gets a number.
        """
        names, fields, owners = dict[int, str](), dict[int, str](), self._struct_owners

        def define(row: int, text: str) -> None:
            fields[row] = text
            if row not in names and (wanted := module.name(module.type_columns.name[row], 0)):
                name = wanted
                while name in owners:
                    name = f"{wanted}.{next(self._suffixes)}"
                owners[name] = text
                names[row] = wanted if owners[wanted] == text != "opaque" else name

        return names, fields, spell_types(module, names, TextLimit(module), define)

    def in_order(self, attachments: dict[str, Node]) -> list[tuple[str, Node]]:
        """Attached metadata in the order of its kinds."""
        return sorted(attachments.items(), key=lambda pair: self._kind_ranks[pair[0]])

    def attributes(self, function: Listed) -> Attributes:
        """An intrinsic has the attributes that LLVM knows it to have, whatever the file says."""
        return _INTRINSIC_ATTRIBUTES.get(function.name) or self.module.attributes(function.attributes)


def _debug_info_version(module: Module) -> int | None:
    for flag in module.named_metadata.get("llvm.module.flags", ()):
        match flag.operands:
            case (_, "Debug Info Version", Value(integer=version), *_):
                return version
    return None
