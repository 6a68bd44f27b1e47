"""A function's body as text: its blocks, their predecessors, and the metadata on its instructions."""

from collections.abc import Sequence

from dxilkit.ir.codes import BlockId, UseListCode
from dxilkit.ir.functions import Block, Function
from dxilkit.ir.printer.attributes import AttributeGroups
from dxilkit.ir.printer.instructions import instruction_lines
from dxilkit.ir.printer.loaded import Loaded
from dxilkit.ir.printer.metadata import MetadataTexts
from dxilkit.ir.printer.values import ValueTexts
from dxilkit.ir.spelling import TextLimit
from dxilkit.ir.tables import NONE

_COMMENT_COLUMN = 50


class BodyTexts:
    """Call `number_metadata` for each function in turn, then `spell`; only then is any `text` known."""

    def __init__(
        self, loaded: Loaded, values: ValueTexts, metadata: MetadataTexts, comments: Sequence[str], budget: TextLimit
    ) -> None:
        self._loaded, self._values, self._metadata, self._budget = loaded, values, metadata, budget
        module = loaded.module
        self._dropped = {} if loaded.has_debug_info else loaded.debug_calls
        self._endings = list(comments) or [""] * len(module.tables.instructions)
        self._lines: list[str] = []
        # A metadata argument is written ~row, which indexes this room from its end.
        values.typed += [""] * len(module.tables.metadata)
        self._has_metadata_arguments = bool((module.tables.operands < 0).any())

    def number_metadata(self, function: Function) -> None:
        """Spell each instruction's metadata arguments and attachments, in the order that numbers their nodes."""
        module, metadata, spend = function.module, self._metadata, self._budget.spend
        arguments, attachments = self._metadata_arguments(function), function.attachments_by_row
        has_locations, locations = self._loaded.has_debug_info, module.instruction_columns.location
        for row in function.instruction_rows if has_locations else sorted({*arguments, *attachments} - {NONE}):
            if row in self._dropped:
                continue
            for operand in arguments.get(row, ()):
                self._values.typed[operand] = spend(f"metadata {metadata.reference(~operand)}")
            location = module.location(locations[row]) if has_locations else None
            text = f", !dbg {metadata.location(location)}" if location else ""
            if row in attachments:
                text += metadata.attachments(self._loaded.in_order(attachments[row]), ", ")
            self._endings[row] = text + self._endings[row]

    def spell(self, groups: AttributeGroups) -> None:
        self._lines = instruction_lines(self._loaded.module, self._values, groups, self._endings, self._budget)

    def text(self, function: Function) -> str:
        labels, shuffles, lines = self._values.labels[function.body], _use_list_shuffles(function), []
        for block in function.blocks:
            lines += self._heading(block, labels, shuffles.get(block.index, []))
            rows = block.instruction_rows
            if self._dropped:
                lines += [self._lines[row] for row in rows if row not in self._dropped]
            else:
                lines += self._lines[rows.start : rows.stop]
        return "\n".join(lines)

    def _metadata_arguments(self, function: Function) -> dict[int, list[int]]:
        arguments: dict[int, list[int]] = {}
        if self._has_metadata_arguments:
            users, operands = function.module.uses(function.instruction_rows)
            for user, operand in zip(users[operands < 0].tolist(), operands[operands < 0].tolist(), strict=True):
                arguments.setdefault(user, []).append(operand)
        return arguments

    def _heading(self, block: Block, labels: list[str], shuffle: list[int]) -> list[str]:
        # LLVM lists a block's uses from the newest, and then applies the order that the writer may have stored.
        sources = [labels[source.index] for source in reversed(block.predecessors)]
        if len(shuffle) == len(sources):
            sources = [source for _, source in sorted(zip(shuffle, sources, strict=True), key=lambda pair: pair[0])]
        label = labels[block.index][1:]
        heading = f"{label}:" if block.name else f"; <label>:{label}" if sources else ""
        if block.index == 0:
            return [heading] if heading else []
        comment = f"; preds = {self._budget.join(sources)}" if sources else "; No predecessors!"
        line = f"{heading:{_COMMENT_COLUMN - 1}} {comment}"
        return ["", line] if heading else [line]


def _use_list_shuffles(function: Function) -> dict[int, list[int]]:
    """By block, where each of its uses goes."""
    module = function.module
    records = module.select(BlockId.USE_LISTS, UseListCode.BLOCK, function.body)
    return {words[-1]: words[:-1] for words in (module.record(record, at_least=3) for record in records)}
