"""Which source lines the difference between two shaders came from."""

import ntpath
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from dxilkit.reflection.cost import SourceLine


class LineChange(NamedTuple):
    """A line whose instructions or estimated cycles differ. Its number is None on a side that has no code for it."""

    file: str
    old_line: int | None
    new_line: int | None
    text: str | None
    old_insts: int
    new_insts: int
    old_est_cycles: float
    new_est_cycles: float


def line_changes(old: "Sequence[SourceLine]", new: "Sequence[SourceLine]") -> list[LineChange]:
    """The source lines whose cost changed, by most first. They pair by their text, so a move is no change."""
    by_text = all(any(line.text for line in side) for side in (old, new))
    shared = set.intersection(*({ntpath.basename(line.file) for line in side} for side in (old, new)))
    before, after = _keyed(old, shared, by_text), _keyed(new, shared, by_text)
    found = []
    for key in {**after, **before}:
        pair = before.get(key), after.get(key)
        insts = [line.insts if line else 0 for line in pair]
        cycles = [(line and line.est_cycles) or 0.0 for line in pair]
        if insts[0] != insts[1] or cycles[0] != cycles[1]:
            shown, numbers = after.get(key) or before[key], [line and line.line for line in pair]
            found.append(LineChange._make([shown.file, *numbers, shown.text, *insts, *cycles]))
    return sorted(
        found, key=lambda one: (-abs(one.new_est_cycles - one.old_est_cycles), -abs(one.new_insts - one.old_insts))
    )


def _keyed(lines: "Sequence[SourceLine]", shared: set[str], by_text: bool) -> "dict[tuple[object, ...], SourceLine]":
    """Source lines by file name and text. Folders are ignored, and so is a name that the sides have not `shared`.

    Lines that read the same are told apart by their order.
    """
    groups: dict[tuple[object, ...], list[SourceLine]] = {}
    for line in sorted(lines, key=lambda line: (line.file, line.line)):
        file = ntpath.basename(line.file)
        groups.setdefault((file in shared and file, (by_text and line.text) or line.line), []).append(line)
    return {(*key, at): line for key, group in groups.items() for at, line in enumerate(group)}
