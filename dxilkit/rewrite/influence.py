"""Which outputs each input can still affect, for the view ID tables of the module and of PSV0.

The compiler's tables are only ever narrowed, so they stay safe wherever this is less exact than the compiler.
"""

from collections import defaultdict, deque
from collections.abc import Sequence

from dxilkit.reflection.analysis import Analysis
from dxilkit.rewrite.liveness import Dependence, Item
from dxilkit.rewrite.targets import Port, ports_by_instruction
from dxilkit.rewrite.writer.draft import NO_TYPE, Draft, Function, Instruction, Value

COMPONENTS = 128  # in a signature
# A source is a bit: each input component, each patch constant that a domain shader reads, and the view ID.
_FIRST_BITS = {"inputs": 0, "patch_constants": COMPONENTS, "view_id": 2 * COMPONENTS}
_EVERYTHING = (2 << _FIRST_BITS["view_id"]) - 1


class Influence:
    def __init__(self, draft: Draft, analysis: Analysis) -> None:
        self._stage, self._ports = analysis.program.stage, ports_by_instruction(draft, analysis)
        self._affected: dict[tuple[str, int, int], int] = defaultdict(int)
        functions = draft.definitions
        has_calls = len(functions) > 1 + (self._stage == "hull")  # nothing is followed through a call
        for function in functions:
            sources = defaultdict(lambda: _EVERYTHING) if has_calls else self._spread(draft, function)
            for store in function.instructions():
                if (port := self._ports.get(store)) and port.is_store:
                    for source in range(sources[store].bit_length()):
                        if sources[store] >> source & 1:
                            self._affected[port.signature, port.element.stream, source] |= _components(port)

    def narrow(self, source: str, signature: str, stream: int, masks: Sequence[int]) -> list[int]:
        """A `TableEdit`."""
        return [mask & self._affected[signature, stream, bit] for bit, mask in enumerate(masks, _FIRST_BITS[source])]

    def _spread(self, draft: Draft, function: Function) -> dict[Item, int]:
        """The sources that each instruction depends on. All memory but local arrays counts as one cell."""
        dependence, memory = Dependence(draft, function), Value(NO_TYPE)
        dependants: dict[Item, list[Item]] = defaultdict(list)
        sources: dict[Item, int] = defaultdict(int, dict.fromkeys(function.blocks, 0))
        for instruction in function.instructions():
            sources[instruction] = self._own_sources(instruction)
            is_read = instruction.opcode in ("load", "atomicrmw", "cmpxchg")
            if is_read and instruction.operands[0] not in dependence.arrays:
                dependants[memory].append(instruction)
        for effect in dependence.effects:
            if isinstance(effect, Instruction) and not effect.operation:
                dependants[effect].append(memory)
        for item in list(sources):
            for needed in dependence.needs(item):
                dependants[needed].append(item)

        pending = deque(sources)
        waiting = set(pending)
        while pending:
            waiting.remove(item := pending.popleft())
            for dependant in dependants[item]:
                if sources[item] & ~sources[dependant]:
                    sources[dependant] |= sources[item]
                    if dependant not in waiting:
                        waiting.add(dependant)
                        pending.append(dependant)
        return sources

    def _own_sources(self, instruction: Instruction) -> int:
        if instruction.facts.signature == "SV_ViewID":
            return 1 << _FIRST_BITS["view_id"]
        port = self._ports.get(instruction)
        if not port or port.is_store:
            return 0
        if port.signature != "inputs" and self._stage != "domain":  # a hull shader reads back its own outputs
            return _EVERYTHING
        return _components(port) << _FIRST_BITS.get(port.signature, 0)


def _components(port: Port) -> int:
    """A bit for each packed component that an access can be of, at 4 × register + column."""
    element = port.element
    rows = (row for row in range(element.rows) if port.row in (None, row) and element.start_row >= 0)
    places = (element.component(row, port.column) for row in rows)
    return sum(1 << place for place in places if place < COMPONENTS and element.start_column >= 0)
