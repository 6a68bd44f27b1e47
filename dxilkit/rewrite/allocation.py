"""Decides what crosses the link between two stages, and gives it new places in both of their signatures."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import reduce
from operator import or_
from typing import Any, NamedTuple, TypeAlias

from dxilkit.checks.linkage import runs_for_each_sample
from dxilkit.checks.packing import REGISTERS, rows_used
from dxilkit.checks.signature_layouts import signatures_of
from dxilkit.errors import UnsupportedError
from dxilkit.reflection.analysis import Analysis
from dxilkit.reflection.entries import SIGNATURES, Element, Entry, semantic_name
from dxilkit.rewrite.targets import ports

Name: TypeAlias = tuple[int, str, int]  # of a signature's row: its stream, semantic in lower case, and index
Needs: TypeAlias = dict[Name, int]  # masks, from an element's first column


class Slot(NamedTuple):
    """An element of a new signature. Its columns are those of the old rows that `kept` has, moved together."""

    element: Element
    kept: int


Layout: TypeAlias = dict[str, list[Slot]]  # the signatures of a stage that change


def names_of(element: Element) -> tuple[Name, ...]:
    return tuple((element.stream, element.semantic.lower(), index) for index in element.indices[: element.rows])


def components_spanned(elements: Iterable[Element]) -> int:
    """One more than the last component that these elements take in stream 0."""
    placed = (one for one in elements if one.start_row >= 0 and not one.stream)
    return max((one.component(one.rows - 1, one.columns) for one in placed), default=0)


def registers_spanned(elements: Iterable[Element]) -> int:
    return -(-components_spanned(elements) // 4)


def elements_of(stage: Analysis, which: str) -> Sequence[Element]:
    return tuple(getattr(entry_of(stage), which))


def entry_of(stage: Analysis) -> Entry:
    if not (entry := stage.program.entry):
        raise stage.program.module.error("it has no entry point")
    return entry


def feeds(producer: Analysis) -> dict[str, str]:
    """For each signature that a stage writes, the signature of the next stage that it feeds."""
    second = {"hull": "patch_constants", "mesh": "inputs"}.get(producer.program.stage or "")
    return {"outputs": "inputs"} | ({"patch_constants": second} if second else {})


def needs(producer: Analysis, consumer: Analysis, keep: Iterable[Name]) -> dict[str, Needs]:
    """What the producer must still write. Fixed hardware takes system values, and stream output the other streams."""
    found, signatures = dict[str, Needs](), producer.shader.signatures
    for which, fed in feeds(producer).items():
        wanted, found[which] = _reads(consumer, fed) | dict.fromkeys(keep, 15), {}
        for element in elements_of(producer, which):
            for row, name in enumerate(names_of(element)):
                mask = signatures.mask(element, row, "read_back") >> max(element.start_column, 0) | wanted.get(name, 0)
                found[which][name] = _whole(element).kept & (15 if _is_fixed(element) else mask)
    return found


def _reads(consumer: Analysis, which: str) -> Needs:
    signatures, stage = consumer.shader.signatures, consumer.program.stage
    return {
        name: signatures.mask(element, row) >> max(element.start_column, 0)
        or runs_for_each_sample(stage, element.interpolation)
        for element in elements_of(consumer, which)
        for row, name in enumerate(names_of(element))
    }


def _is_fixed(element: Element) -> bool:
    return element.kind != "Arbitrary" or element.stream != 0


def _whole(element: Element) -> Slot:
    return Slot(element, (1 << element.columns) - 1)


def allocate(producer: Analysis, consumer: Analysis, needed: Mapping[str, Needs]) -> tuple[Layout, Layout]:
    """New signatures for both stages. The producer writes no more than is `needed`."""
    given, taken = Layout(), Layout()
    for which, fed in feeds(producer).items():
        pairs = list(_Link(producer, which, consumer, fed).shared(needed[which]))
        given[which] = [ours for ours, _ in pairs]
        taken[fed] = taken.get(fed, []) + [theirs for _, theirs in pairs if theirs]
    crossing = {name for slots in taken.values() for slot in slots for name in names_of(slot.element)}
    generated = [
        _whole(one) for one in entry_of(consumer).inputs if _is_fixed(one) and names_of(one)[0] not in crossing
    ]
    if producer.program.stage == "mesh":  # which is linked by semantic alone
        given = {which: _packed(producer, which, slots) for which, slots in given.items()}
        return given, {"inputs": _packed(consumer, "inputs", taken["inputs"] + generated)}
    for which, fed in feeds(producer).items():
        count = len(given[which])
        placed = _packed(producer, which, given[which] + (generated if fed == "inputs" else []))
        places = {names_of(one): (one.start_row, one.start_column) for one, _ in placed}
        given[which] = placed[:count]
        taken[fed] = [_moved(slot, *places[names_of(slot.element)]) for slot in taken[fed]] + placed[count:]
    return given, taken


class _Link:
    """One signature of a stage, and the signature of the next stage that it feeds."""

    def __init__(self, producer: Analysis, which: str, consumer: Analysis, fed: str) -> None:
        self._stages, self._origin = (producer.program.stage, consumer.program.stage), consumer.program.module.origin
        self._offered = elements_of(producer, which)
        self._declared = {name: one for one in elements_of(consumer, fed) for name in names_of(one)}
        self._reads = _reads(consumer, fed)
        # Rows are placed one by one, except those that have to stay together.
        arrays = [*filter(_is_fixed, self._offered), *_indexed(producer, which), *_indexed(consumer, fed)]
        self._runs = {name: run for run in sorted(map(names_of, arrays), key=len) for name in run}
        for array in arrays:
            names = names_of(array)
            run = self._runs[names[0]]
            if any(self._runs[name] != run for name in names) or run[run.index(names[0]) :][: len(names)] != names:
                raise self._refusal(array, "is indexed in both stages, as arrays that overlap only in part")

    def shared(self, needed: Needs) -> Iterator[tuple[Slot, Slot | None]]:
        """Each element that the producer keeps, and the same in the consumer, if that takes it."""
        for element in self._offered:
            for name in names_of(element):
                run = self._runs.get(name, (name,))
                if _is_fixed(element) and run != names_of(element):
                    raise self._refusal(element, "is indexed as an array that the earlier stage does not have")
                if name == run[0] and (kept := reduce(or_, (needed.get(one, 0) for one in run))):
                    yield self._pair(element, run, kept)

    def _pair(self, element: Element, run: Sequence[Name], kept: int) -> tuple[Slot, Slot | None]:
        producer, consumer = self._stages
        shape = element._replace(indices=tuple(index for *_, index in run), rows=len(run), columns=kept.bit_count())
        ours = theirs = shape._replace(dynamic_mask=0, usage_mask=0)
        declared = (name for name in run if name in self._declared)
        readers = [self._declared[name] for name in declared if self._reads[name] or _is_fixed(element)]
        if readers:
            theirs = theirs._replace(type=readers[0].type)
        if readers and consumer == "pixel":  # the only stage whose modes have an effect
            if len({one.interpolation for one in readers}) > 1:
                raise self._refusal(element, "is indexed as one array, and read with several interpolation modes")
            theirs = theirs._replace(interpolation=readers[0].interpolation)
            ours = ours if producer == "mesh" else ours._replace(interpolation=theirs.interpolation)
        return Slot(ours, kept), Slot(theirs, kept) if readers or consumer == "domain" else None

    def _refusal(self, element: Element, why: str) -> UnsupportedError:
        return UnsupportedError(f"{semantic_name(element.semantic, element.indices[0])} {why}", str(self._origin))


def _indexed(stage: Analysis, which: str) -> set[Element]:
    """The elements in which the code picks a row at run time."""
    return {port.element for port in ports(stage.shader) if port.signature == which and port.row is None}


def _packed(stage: Analysis, which: str, slots: Sequence[Slot]) -> list[Slot]:
    """The slots with their new places. Stream 0 is packed in whichever of Direct3D's two ways takes fewer registers."""
    movable = (slot.element._replace(id=at) for at, slot in enumerate(slots) if slot.element.start_row >= 0)
    only: dict[str, Any] = dict.fromkeys(SIGNATURES, ()) | {which: tuple(movable)}
    entry = entry_of(stage)._replace(**only)
    placed = list(slots)
    for signature in (one for one in signatures_of(stage.program, entry) if not one.stream):
        ways = signature.packed(), signature.packed(optimized=True)
        places = min(ways, key=lambda way: rows_used(signature.blocks, way) or REGISTERS + 1)
        for element, place in zip(signature.elements, places, strict=True):
            if place is None:
                reason = f"{element.semantic} does not fit in the {REGISTERS} registers"
                raise UnsupportedError(reason, str(stage.program.module.origin))
            placed[element.id] = _moved(slots[element.id], *place)
    return placed


def _moved(slot: Slot, row: int, column: int) -> Slot:
    return slot._replace(element=slot.element._replace(start_row=row, start_column=column))
