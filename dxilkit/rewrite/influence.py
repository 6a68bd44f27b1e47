"""Which outputs each input can still affect, for the view ID tables of the module and of PSV0.

The compiler's tables are only ever narrowed, so they stay safe wherever this is less exact than the compiler.
"""

from collections import defaultdict
from collections.abc import Sequence

from dxilkit.reflection.analysis import Analysis
from dxilkit.rewrite.liveness import Dependence, Item
from dxilkit.rewrite.targets import Port, ports_by_instruction
from dxilkit.rewrite.writer.draft import NO_TYPE, Draft, Function, Instruction, Value

COMPONENTS = 128  # in a signature
# A source is a bit: each input component, each patch constant that a domain shader reads, and the view ID.
_FIRST_BITS = {"inputs": 0, "patch_constants": COMPONENTS, "view_id": 2 * COMPONENTS}
_READS = ("load", "atomicrmw", "cmpxchg")
_EVERYTHING = (2 << _FIRST_BITS["view_id"]) - 1


class Influence:
    def __init__(self, draft: Draft, analysis: Analysis) -> None:
        self._stage, self._ports = analysis.program.stage, ports_by_instruction(draft, analysis)
        # A target is a bit too. Each signature and stream that is stored to has a run of them.
        self._first_targets: dict[tuple[str, int], int] = defaultdict(lambda: COMPONENTS * len(self._first_targets))
        self._affected: dict[int, int] = defaultdict(int)  # the targets of each source
        functions = draft.definitions
        has_calls = len(functions) > 1 + (self._stage == "hull")  # nothing is followed through a call
        for function in functions:
            calls = [instruction for instruction in function.instructions() if instruction.opcode == "call"]
            targets: dict[Item, int] = defaultdict(int, {it: self._targets(it) for it in calls if it in self._ports})
            if not has_calls and any(targets.values()):
                _spread(draft, function, targets)
            for call in calls:
                sources = _EVERYTHING if has_calls and targets[call] else self._own_sources(call)
                for source in range(sources.bit_length()):
                    if sources >> source & 1:
                        self._affected[source] |= targets[call]

    def narrow(self, source: str, signature: str, stream: int, masks: Sequence[int]) -> list[int]:
        """A `TableEdit` that leaves each source only the targets that it still affects."""
        first, whole = self._first_targets[signature, stream], (1 << COMPONENTS) - 1
        return [mask & whole & self._affected[bit] >> first for bit, mask in enumerate(masks, _FIRST_BITS[source])]

    def _targets(self, access: Instruction) -> int:
        port = self._ports[access]
        return _components(port) << self._first_targets[port.signature, port.element.stream] if port.is_store else 0

    def _own_sources(self, instruction: Instruction) -> int:
        if instruction.facts.signature == "SV_ViewID":
            return 1 << _FIRST_BITS["view_id"]
        port = self._ports.get(instruction)
        if not port or port.is_store:
            return 0
        if port.signature != "inputs" and self._stage != "domain":  # a hull shader reads back its own outputs
            return _EVERYTHING
        return _components(port) << _FIRST_BITS.get(port.signature, 0)


def _spread(draft: Draft, function: Function, targets: dict[Item, int]) -> None:
    """Give each item the targets of all that depends on it. All memory but local arrays counts as one cell."""
    dependence, memory = Dependence(draft, function), Value(NO_TYPE)
    writes: list[Item] = [it for it in dependence.effects if isinstance(it, Instruction) and not it.operation]
    reads = {it for it in dependence.homes if it.opcode in _READS and it.operands[0] not in dependence.arrays}
    # Items are taken from the end, so that outside loops each is taken once, after all that depends on it.
    pending: dict[Item, None] = {memory: None}
    for block in function.blocks:
        pending |= dict.fromkeys([block, *block.instructions])
    while pending:
        item, _ = pending.popitem()
        own, needs = targets[item], writes if item is memory else dependence.needs(item)
        for needed in [*needs, memory] if item in reads else needs:
            if own | (old := targets[needed]) != old:
                targets[needed], pending[needed] = old | own, None


def _components(port: Port) -> int:
    """A bit for each packed component that an access can be of, at 4 × register + column."""
    element = port.element
    rows = (row for row in range(element.rows) if port.row in (None, row) and element.start_row >= 0)
    places = (element.component(row, port.column) for row in rows)
    return sum(1 << place for place in places if place < COMPONENTS and element.start_column >= 0)
