"""Which outputs each input can still affect, for the view ID tables of the module and of PSV0.

The compiler's tables are only ever narrowed, so they stay safe wherever this is less exact than the compiler.
"""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from itertools import islice

from dxilkit.container.psv import PipelineState
from dxilkit.reflection.analysis import Analysis
from dxilkit.rewrite.liveness import Dependence, Item
from dxilkit.rewrite.targets import Port, ports_by_instruction
from dxilkit.rewrite.writer.draft import NO_TYPE, Draft, Function, Instruction, Value

_COMPONENTS = 128  # in a signature
# A source is a bit: each input component, each patch constant that a domain shader reads, and the view ID.
_INPUTS, _PATCH_CONSTANTS, _VIEW_ID = 0, _COMPONENTS, 2 * _COMPONENTS
_EVERYTHING = (2 << _VIEW_ID) - 1
_WORD = 32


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

    def narrow_pipeline_state(self, state: PipelineState) -> PipelineState:
        def narrow(table: Sequence[int], signature: str, stream: int, first: int) -> tuple[int, ...]:
            return tuple(mask & self._affected[signature, stream, source] for source, mask in enumerate(table, first))

        by_stream = enumerate(state.view_id_outputs)
        return state._replace(
            view_id_outputs=tuple(mask & self._affected["outputs", stream, _VIEW_ID] for stream, mask in by_stream),
            view_id_patch_constants=state.view_id_patch_constants & self._affected["patch_constants", 0, _VIEW_ID],
            input_to_outputs=tuple(
                narrow(table, "outputs", stream, _INPUTS) for stream, table in enumerate(state.input_to_outputs)
            ),
            input_to_patch_constants=narrow(state.input_to_patch_constants, "patch_constants", 0, _INPUTS),
            patch_constants_to_outputs=narrow(state.patch_constants_to_outputs, "outputs", 0, _PATCH_CONSTANTS),
        )

    def narrow_words(self, stored: Sequence[int], had_view_id: bool, has_view_id: bool) -> list[int]:
        """dx.viewIdState has the input count, then each signature's count, view ID mask, and mask for each input."""
        stage, words = self._stage, iter(stored)
        result = list(islice(words, 1))

        def narrow(signature: str, stream: int, sources: range, outputs: int) -> Iterator[int]:
            for source in sources:
                mask = self._affected[signature, stream, source]
                for place, word in enumerate(islice(words, -(-outputs // _WORD))):
                    yield word & mask >> _WORD * place

        inputs = range(min(sum(result), _COMPONENTS))
        tables = [("outputs", stream) for stream in range(4 if stage == "geometry" else 1)]
        count = 0
        for signature, stream in tables + [("patch_constants", 0)] * (stage in ("hull", "mesh")):
            result.append(count := next(words, 0))
            view_id_mask = list(narrow(signature, stream, range(_VIEW_ID, _VIEW_ID + had_view_id), count))
            result += [*view_id_mask * has_view_id, *narrow(signature, stream, inputs, count)]
        if stage == "domain":
            result.append(patch_constants := next(words, 0))
            sources = range(_PATCH_CONSTANTS, _PATCH_CONSTANTS + min(patch_constants, _COMPONENTS))
            result += narrow("outputs", 0, sources, count)
        return result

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
            return 1 << _VIEW_ID
        port = self._ports.get(instruction)
        if not port or port.is_store:
            return 0
        if port.signature != "inputs" and self._stage != "domain":  # a hull shader reads back its own outputs
            return _EVERYTHING
        return _components(port) << (_INPUTS if port.signature == "inputs" else _PATCH_CONSTANTS)


def _components(port: Port) -> int:
    """A bit for each packed component that an access can be of, at 4 × register + column."""
    element = port.element
    rows = (row for row in range(element.rows) if port.row in (None, row) and element.start_row >= 0)
    places = (4 * (element.start_row + row) + element.start_column + port.column for row in rows)
    return sum(1 << place for place in places if place < _COMPONENTS and element.start_column >= 0)
