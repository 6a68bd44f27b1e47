"""A function's body as text: its blocks, their predecessors, and the metadata on its instructions."""

from collections.abc import Iterator, Sequence

from dxilkit.ir.codes import BlockId, UseListCode
from dxilkit.ir.functions import Block, Function
from dxilkit.ir.printer.attributes import AttributeGroups
from dxilkit.ir.printer.instructions import InstructionTexts
from dxilkit.ir.printer.loading import Loaded
from dxilkit.ir.printer.metadata import MetadataTexts
from dxilkit.ir.printer.values import ValueTexts
from dxilkit.ir.spelling import Budget
from dxilkit.ir.tables import NONE

_COMMENT_COLUMN = 50


class BodyTexts:
    def __init__(
        self, loaded: Loaded, values: ValueTexts, metadata: MetadataTexts, groups: AttributeGroups, budget: Budget
    ) -> None:
        self._loaded, self._values, self._metadata, self._budget = loaded, values, metadata, budget
        self._dropped = {} if loaded.has_debug_info else loaded.debug_calls
        # A metadata argument is written ~row, which indexes this room from its end.
        values.typed += [""] * len(loaded.module.tables.metadata)
        self._instructions = InstructionTexts(loaded.module, values, groups, budget)

    def lines(self, function: Function, comments: Sequence[str]) -> list[str]:
        """`comments` has one for each instruction of the module, or none."""
        rows, labels = function.instruction_rows, self._values.labels[function]
        endings = list(comments[rows.start : rows.stop]) or [""] * len(rows)
        for row, attached in self._number_metadata(function):
            endings[row - rows.start] = self._budget.spend(attached + endings[row - rows.start])
        lines = self._instructions.lines(function, endings)
        shuffles, body = _use_list_shuffles(function), []
        for block in function.blocks:
            body += self._heading(block, labels, shuffles.get(block.index, []))
            own = block.instruction_rows
            if self._dropped:
                body += [lines[row - rows.start] for row in own if row not in self._dropped]
            else:
                body += lines[own.start - rows.start : own.stop - rows.start]
        return body

    def _number_metadata(self, function: Function) -> Iterator[tuple[int, str]]:
        """Spell metadata arguments and give each instruction's attachments, in the order that numbers their nodes."""
        module, rows, metadata = function.module, function.instruction_rows, self._metadata
        users, operands = module.uses(rows)
        arguments: dict[int, list[int]] = {}
        for user, operand in zip(users[operands < 0].tolist(), operands[operands < 0].tolist(), strict=True):
            arguments.setdefault(user, []).append(operand)
        attachments, locations = function.attachments_by_row, module.instruction_columns.location
        located = [row for row in rows if locations[row] != NONE] if self._loaded.has_debug_info else []
        for row in sorted({*arguments, *attachments, *located} - {NONE}):
            if row in self._dropped:
                continue
            for operand in arguments.get(row, ()):
                self._values.typed[operand] = self._budget.spend(f"metadata {metadata.reference(~operand)}")
            location = module.location(locations[row]) if located else None
            text = f", !dbg {metadata.location(location)}" if location else ""
            if row in attachments:
                text += metadata.attachments(self._loaded.in_order(attachments[row]), ", ")
            yield row, text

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
