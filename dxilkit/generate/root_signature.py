"""A root signature that covers some shaders."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from typing import NamedTuple

from dxilkit.checks.findings import resource_name
from dxilkit.checks.roots import check_root_signature, locally_bound, needed_flags
from dxilkit.container.enums import UNSET, range_size
from dxilkit.container.root_signature import (
    MOST_DWORDS,
    ROOT_FLAGS,
    VISIBILITIES,
    DescriptorRange,
    RootParameter,
    RootSignature,
    dwords,
)
from dxilkit.container.root_signature_text import root_signature_text
from dxilkit.errors import Origin, UsageError
from dxilkit.generate.emitted import Emitted
from dxilkit.shader import Shader

_DESCRIPTORS_VOLATILE = 1  # so that the unused part of an unbounded range may be left empty, and filled later


class _Need(NamedTuple):
    """Registers that a stage needs bound."""

    class_: str
    space: int
    first: int
    last: int
    visibility: str
    identity: Hashable = None  # equal for what is surely one resource


def emit_root_signature(shaders: Iterable[Shader]) -> Emitted:
    """Root descriptors for single constant buffers, and tables for the rest, each visible only where it is needed."""
    needs, flags, notes = set(), set(), []
    for shader in shaders:
        notes += [f"{shader.origin}: {warning}" for warning in shader.warnings]
        flags |= {1 << ROOT_FLAGS.index(flag) for flag, _ in needed_flags(shader)}
        stage, local = shader.stage if shader.stage in VISIBILITIES else "all", locally_bound(shader)
        for one in shader.resources:
            if one.register is None:
                notes.append(f"{shader.origin}: {resource_name(one)} has no register yet, and so is not covered")
            elif one.binding not in local:
                last = UNSET if one.count is None else min(one.register + one.count - 1, UNSET)
                fields = tuple((field.name, field.offset) for field in one.variables or ())
                identity = (one.name, one.kind, one.register, last, fields) if one.name else stage
                needs.add(_Need(one.class_, one.space or 0, one.register, last, stage, identity))
    ranges = list(_ranges(needs))
    choices = (
        _parameters(ranges, direct, aliased) for direct, aliased in ((True, False), (False, False), (False, True))
    )
    root = RootSignature("1.1", sum(flags), next(one for one in choices if dwords(one) <= MOST_DWORDS), ())
    for found in check_root_signature(Origin(), root):
        raise UsageError(f"no root signature can cover these shaders: {found.message}")
    return Emitted((root_signature_text(root) or "RootFlags(0)") + "\n", tuple(notes))


def _ranges(needs: Iterable[_Need]) -> Iterator[_Need]:
    """The ranges to bind. Stages share one if they bind the same resource there, and otherwise each has its own."""
    for whole, group in _overlapping(needs):
        stages = {one.visibility for one in group}
        if "all" in stages or (len(stages) > 1 and len({one.identity for one in group}) == 1):
            yield whole._replace(visibility="all")
        else:
            for stage in sorted(stages):
                yield from (own for own, _ in _overlapping(one for one in group if one.visibility == stage))


def _overlapping(needs: Iterable[_Need]) -> list[tuple[_Need, list[_Need]]]:
    """Each group of needs that overlap, paired with one need that spans them all."""
    runs: list[tuple[_Need, list[_Need]]] = []
    for one in sorted(needs, key=lambda need: need[:5]):
        if runs and runs[-1][0][:2] == one[:2] and one.first <= runs[-1][0].last:
            whole, group = runs[-1]
            group.append(one)
            runs[-1] = whole._replace(last=max(whole.last, one.last)), group
        else:
            runs.append((one, [one]))
    return runs


def _parameters(ranges: list[_Need], direct: bool, aliased: bool) -> tuple[RootParameter, ...]:
    """Root parameters. `direct` gives constant buffers root descriptors; `aliased` unbounded ranges share a table."""
    descriptors = []
    tables: dict[tuple[int, bool, int], list[DescriptorRange]] = defaultdict(list)
    for position, (class_, space, first, last, visibility, _) in enumerate(ranges, 1):
        if direct and class_ == "cbuffer" and first == last:
            descriptors.append(RootParameter("cbv", visibility, register=first, space=space, flags=0))
            continue
        span, own_table = DescriptorRange(class_, range_size(first, last), first, space, 0, None), 0
        if span.count is None:  # nothing can follow it in a table
            span = span._replace(flags=_DESCRIPTORS_VOLATILE, offset=0 if aliased else None)
            own_table = 1 if aliased else position
        tables[VISIBILITIES.index(visibility), class_ == "sampler", own_table].append(span)
    return (*descriptors, *(RootParameter("table", VISIBILITIES[key[0]], tuple(tables[key])) for key in sorted(tables)))
