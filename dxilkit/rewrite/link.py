"""Links the stages of one pipeline, so that each writes only what the next one reads, in the same places."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from dxilkit.checks.findings import ERROR, Subject
from dxilkit.checks.linkage import GRAPHICS_STAGES, check_linkage, check_shared_buffers
from dxilkit.checks.verdicts import check_shader
from dxilkit.container.container import read_container
from dxilkit.container.signatures import mask_letters
from dxilkit.counters import Counters
from dxilkit.errors import Origin, UnsupportedError, UsageError
from dxilkit.reflection.analysis import Analysis
from dxilkit.reflection.entries import SIGNATURES, semantic_name
from dxilkit.reflection.reflection import Reflection
from dxilkit.rewrite import allocation, control_flow
from dxilkit.rewrite.allocation import Layout, Name, Needs, elements_of, entry_of, names_of, registers_spanned
from dxilkit.rewrite.fold import finish
from dxilkit.rewrite.liveness import remove_dead_code
from dxilkit.rewrite.lowering import lowered
from dxilkit.rewrite.specialisation import strip_debug_information
from dxilkit.rewrite.targets import Port, ports_by_instruction
from dxilkit.rewrite.writer.copy import load_draft
from dxilkit.rewrite.writer.draft import collector_paused


class LinkedStage(NamedTuple):
    origin: Origin
    stage: str
    data: bytes  # the new container, signed
    before: Counters
    after: Counters
    rows: dict[str, tuple[int, int]]  # the registers of each signature that was allocated again, before and after
    dropped: tuple[str, ...]  # the outputs that it no longer writes, with the components if some are left
    removed: tuple[str, ...]  # the resources that it no longer binds
    notes: tuple[str, ...]

    def __repr__(self) -> str:
        return f"<LinkedStage {self.stage} from {self.before.insts} to {self.after.insts} instructions>"


def link(shaders: Iterable[Subject], *, keep: str | Iterable[str] = ()) -> list[LinkedStage]:
    """Link graphics stages, given in any order. The results are in the pipeline's order, and fit only each other.

    `keep` names outputs that stay although no stage reads them, as for stream output.
    """
    stages = [_Stage(shader) for shader in _pipeline(list(shaders))]
    kept = _kept_rows(stages, [keep] if isinstance(keep, str) else keep)
    stages[-1].trim({})
    for consumer, producer in zip(reversed(stages), reversed(stages[:-1]), strict=False):
        # What a hull shader reads back may serve only code that the first round removes.
        for _ in range(2 if producer.shader.stage == "hull" else 1):
            producer.trim(allocation.needs(producer.analysis, consumer.analysis, kept))
        given, taken = allocation.allocate(producer.analysis, consumer.analysis, producer.needed)
        producer.layout |= given
        consumer.layout |= taken
    return [stage.result(earlier) for earlier, stage in zip([None, *stages], stages, strict=False)]


def _pipeline(shaders: Sequence[Subject]) -> list[Subject]:
    """The stages in the pipeline's order. Raises if they cannot be linked."""
    by_stage: dict[str | None, Subject] = {}
    for shader in shaders:
        if not shader._container.part("DXIL") or shader.stage not in GRAPHICS_STAGES:
            reason = f"linking needs a container with a graphics stage in DXIL, and this is a {shader.describe()}"
            raise UnsupportedError(reason, str(shader.origin))
        if (other := by_stage.setdefault(shader.stage, shader)) is not shader:
            raise UsageError(f"{other.origin} and {shader.origin} are both {shader.stage} shaders: link one pipeline")
    if len(shaders) < 2:
        raise UsageError("linking needs at least two stages")
    findings = [one for shader in shaders for one in check_shader(shader) if not one.rule.startswith("root-")]
    findings += [*check_linkage(shaders, before_linking=True), *check_shared_buffers(shaders, None)]
    if errors := [one for one in findings if one.severity == ERROR]:
        raise UsageError("; ".join(f"{one.origin}: {one.message}" for one in errors))
    return [by_stage[stage] for stage in GRAPHICS_STAGES if stage in by_stage]


def _kept_rows(stages: Sequence["_Stage"], semantics: Iterable[str]) -> set[Name]:
    """The signature rows that `keep` names. A semantic without an index stands for all of its indices."""
    given = (elements_of(stage.analysis, which) for stage in stages for which in allocation.feeds(stage.analysis))
    rows = [name for elements in given for element in elements for name in names_of(element)]
    kept = set()
    for typed in semantics:
        if not (found := {row for row in rows if typed.strip().lower() in (row[1], f"{row[1]}{row[2]}")}):
            raise UsageError(f"{typed} cannot be kept: no stage has such an output")
        kept |= found
    return kept


class _Stage:
    """A shader that is being linked: first it loses code, and then it gets its new signatures."""

    def __init__(self, shader: Subject) -> None:
        self.shader, self.layout, self.needed = shader, Layout(), dict[str, Needs]()
        self._removed, self._notes = list[str](), list[str]()
        self._take(shader._reflection)
        if entry_of(self.analysis).function is None:
            reason = "a hull shader that has no code for its control points cannot be linked"
            raise UnsupportedError(reason, str(shader.origin))
        for one in (one for which in SIGNATURES for one in elements_of(self.analysis, which)):
            if not (0 < one.rows <= len(one.indices) and 0 < one.columns <= 4):
                raise shader.origin.error(f"{one.semantic} has no rows or columns, or fewer indices than rows")
        self._before = self.analysis.counters

    def _take(self, reflection: Reflection) -> None:
        assert reflection.code
        self._reflection, self.analysis = reflection, Analysis(reflection.code)

    @collector_paused()
    def trim(self, needed: dict[str, Needs]) -> None:
        """Remove the stores of all that is not needed, and the code and resources that only they used."""
        draft = load_draft(self.analysis.program.module)
        dead = {store for store, port in ports_by_instruction(draft, self.analysis).items() if _is_dead(port, needed)}
        strip_debug_information(draft)
        for function in draft.definitions:
            for block in function.blocks:
                block.instructions = [instruction for instruction in block.instructions if instruction not in dead]
            remove_dead_code(draft, function)
            control_flow.merge_blocks(function)
        trimmed = finish(self._reflection, self.analysis, draft)
        self.needed = needed
        self._removed += trimmed.removed
        self._notes += trimmed.notes
        self._take(Reflection(read_container(trimmed.data, self.shader.origin)))

    def result(self, earlier: "_Stage | None") -> LinkedStage:
        shader, container = self.shader, self._reflection.container
        data, after = lowered(container, self.analysis, self.layout, earlier._reflection.container if earlier else None)
        rows = {
            which: (registers_spanned(old), registers_spanned(slot.element for slot in self.layout[which]))
            for which in SIGNATURES
            if which in self.layout and (old := elements_of(self.analysis, which))
        }
        lost = self._dropped(), tuple(self._removed), tuple(self._notes)
        return LinkedStage(shader.origin, shader.stage or "", data, self._before, after, rows, *lost)

    def _dropped(self) -> tuple[str, ...]:
        dropped = []
        for which, needed in self.needed.items():
            for element in elements_of(self.analysis, which):
                for name in names_of(element):
                    if lost := (1 << element.columns) - 1 & ~needed[name]:
                        part = f".{mask_letters(lost)}" if needed[name] else ""
                        dropped.append(semantic_name(element.semantic, name[2]) + part)
        return tuple(dropped)


def _is_dead(port: Port, needed: Mapping[str, Needs]) -> bool:
    if not port.is_store or port.signature not in needed:
        return False
    names = names_of(port.element)
    rows = names if port.row is None else [names[port.row]]
    return not any(needed[port.signature][name] >> port.column & 1 for name in rows)
