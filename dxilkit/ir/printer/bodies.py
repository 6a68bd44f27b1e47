"""Function bodies as text. Native code writes them, and asks here for all that is not a name."""

from dxilkit import _core
from dxilkit.ir.codes import OPCODE_NAMES, BlockId, UseListCode
from dxilkit.ir.functions import Function
from dxilkit.ir.printer.instructions import instruction_form
from dxilkit.ir.printer.loaded import Loaded
from dxilkit.ir.printer.metadata import MetadataTexts
from dxilkit.ir.printer.values import ValueTexts, pointee
from dxilkit.text import encode


class BodyTexts:
    """Metadata and attribute groups are numbered as a body is written, so call `text` for each function in turn."""

    def __init__(self, loaded: Loaded, values: ValueTexts, metadata: MetadataTexts) -> None:
        self.loaded, self.values, self.metadata, self._module = loaded, values, metadata, loaded.module

    def text(self, function: Function) -> str:
        module, body = self._module, function.body
        records = module.select(BlockId.USE_LISTS, UseListCode.BLOCK, body)  # [where each use goes..., block]
        shuffles = {words[-1]: words[:-1] for words in (module.record(record, at_least=3) for record in records)}
        return _core.body_text(self, body, shuffles)

    def form(self, opcode: int, count: int, literals: tuple[int, ...]) -> bytes:
        return encode(instruction_form(self.loaded, OPCODE_NAMES[opcode], count, literals))

    def pointee(self, type_: int) -> int:
        return pointee(self._module.type(type_)).row

    def attached(self, row: int) -> str:
        """An instruction's location and other metadata."""
        record = self._module.instruction_columns.location[row]
        location = self._module.location(record) if self.loaded.has_debug_info else None
        text = f", !dbg {self.metadata.location(location)}" if location else ""
        return text + self.metadata.attachments(self.loaded.attachments[row] or (), ", ")
