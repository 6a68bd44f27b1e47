"""Whether the stages of a pipeline agree on where the fields of a constant buffer lie."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from dxilkit.checks.findings import ADVICE, Finding, finding
from dxilkit.checks.roots import shared_registers
from dxilkit.checks.subject import Subject, resource_name
from dxilkit.container.root_signature import RootSignature
from dxilkit.reflection.records import Variable


def check_shared_buffers(shaders: Sequence[Subject], root: RootSignature | None) -> Iterator[Finding]:
    """One register of two stages is one buffer if the root signature says so or, without one, if it has one name."""
    for first, second in combinations(shaders, 2):
        buffers = {one.binding: one for one in first.resources if one.class_ == "cbuffer"}
        shared = shared_registers(root, first, second) if root else ()
        for ours in second.resources:
            theirs = buffers.get(ours.binding)
            if not theirs or not (ours.binding in shared if root else ours.name == theirs.name):
                continue
            for name, here, there in _moved(ours.variables or (), theirs.variables or ()):
                other = f"the {first.stage} shader {first.origin}"
                message = f"{name} in {resource_name(ours)} is read {here}, and {other} reads it {there}"
                found = finding(second.origin, "link-constants", name, message)
                # Direct3D 11 gives each stage its own slots, and an application gives each its own loose globals.
                is_certain = root or (second.format == "dxil" and ours.name != "$Globals")
                yield found if is_certain else found._replace(severity=ADVICE)


def _moved(ours: Sequence[Variable], theirs: Sequence[Variable], path: str = "") -> Iterator[tuple[str, str, str]]:
    """Each field that both stages read, and at different places, with those places."""
    by_name = {one.name: one for one in theirs if one.used is not False}
    for one in ours:
        if one.used is False or not (other := by_name.get(one.name)):
            continue
        if one.offset != other.offset:
            yield path + one.name, f"at byte {one.offset:,}", f"at byte {other.offset:,}"
        elif one.stride and other.stride and one.stride != other.stride:
            yield path + one.name, f"in steps of {one.stride:,} bytes", f"in steps of {other.stride:,}"
        else:
            yield from _moved(one.members, other.members, f"{path}{one.name}.")
