"""What LLVM changes as it loads a module. Its text shows the result, not the file."""

from typing import NamedTuple

from dxilkit.ir.attributes import FUNCTION, Attribute, Attributes
from dxilkit.ir.codes import MetadataCode
from dxilkit.ir.functions import Function
from dxilkit.ir.metadata import Node, wrapped_row
from dxilkit.ir.module import Module
from dxilkit.ir.printer.struct_names import StructNames
from dxilkit.ir.types import Type
from dxilkit.ir.values import Value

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


class Added(NamedTuple):
    """A function to declare after the module's own."""

    name: str
    type: Type
    attributes: Attributes


class Loaded:
    """Debug information is dropped unless the module's flags give its version as the current one.

    `renamed` and `added` are for the caller to fill before printing. `context` names the structs of a later module.
    """

    def __init__(self, module: Module) -> None:
        self.module = module
        self.renamed: dict[Value, str] = {}
        self.added: list[Added] = []
        self.has_debug_info = _debug_info_version(module) == _DEBUG_INFO_VERSION
        self.debug_calls = {
            call.index: call
            for function in filter(None, map(module.function, DEBUG_INTRINSICS))
            for call in function.users
            if call.callee is function
        }
        self.functions = [f for f in module.functions if self.has_debug_info or f.name not in DEBUG_INTRINSICS]
        self.named_metadata = {
            name: nodes
            for name, nodes in module.named_metadata.items()
            if self.has_debug_info or not name.startswith("llvm.dbg.")
        }
        self.context = StructNames()
        self.struct_names = self.context.load(module)
        self.nodes: dict[int, Node] = {}
        self.strings: dict[int, str] = {}
        self.wrapped_values: dict[int, int] = {}
        self._sort_metadata()
        kinds = dict.fromkeys((*_BUILT_IN_KINDS, *module.metadata_kinds.values()))
        self._kind_ranks = {kind: rank for rank, kind in enumerate(kinds)}

    def _sort_metadata(self) -> None:
        """Most metadata is strings and numbers, which need no views."""
        module, codes = self.module, self.module.record_columns.code
        for row, record in enumerate(module.metadata_records):
            if codes[record] == MetadataCode.VALUE:
                self.wrapped_values[row] = wrapped_row(module, record)
            elif isinstance(item := module.metadata(row), Node):
                self.nodes[row] = item
            elif isinstance(item, str):
                self.strings[row] = item

    def in_order(self, attachments: dict[str, Node]) -> list[tuple[str, Node]]:
        return sorted(attachments.items(), key=lambda pair: self._kind_ranks[pair[0]])


def loaded_attributes(function: Function) -> Attributes:
    """An intrinsic has the attributes that LLVM knows it to have, whatever the file says."""
    return _INTRINSIC_ATTRIBUTES.get(function.name) or function.attributes


def _debug_info_version(module: Module) -> int | None:
    for flag in module.named_metadata.get("llvm.module.flags", ()):
        match flag.operands:
            case (_, "Debug Info Version", Value(integer=version), *_):
                return version
    return None
