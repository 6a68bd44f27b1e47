"""A diff as titled tables, which a terminal and Markdown both show."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, islice
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from dxilkit.bulk.columns import NUMBER, kind
from dxilkit.compare.contents import Difference
from dxilkit.compare.gates import Verdict
from dxilkit.compare.joining import Rows
from dxilkit.compare.pairs import Change, Pairs
from dxilkit.compare.totals import Move, Total
from dxilkit.text import plural

if TYPE_CHECKING:
    from dxilkit.compare.diffing import Diff

DEFAULT_TOP = 10
_OTHER_COUNTERS = 4
_TOPICS = {
    "shader": "Shader", "llvm_ops": "LLVM opcodes", "dxil_ops": "DXIL operations", "sm4_ops": "SM4 and SM5 opcodes",
    "resources": "Bindings", "variables": "Variables", "heap": "Heap resources", "inputs": "Inputs",
    "outputs": "Outputs", "patch_constants": "Patch constants", "usage": "Usage", "functions": "Functions",
}  # fmt: skip
# What is said of a binding, variable, signature row or function that came or went.
_GIST = ("class", "kind", "format", "type", "register", "space", "offset", "mask", "access", "stage", "insts")


class Section(NamedTuple):
    """Text from files is only in `subject` and in the columns that are aligned left."""

    title: str
    header: Sequence[str]
    align: str
    rows: list[Sequence[object]]
    full_length: int = 0  # of all the rows, if some may have been left out
    subject: str = ""
    failed: bool | None = None  # of a gate

    @property
    def left_out(self) -> int:
        return max(0, self.full_length - len(self.rows))


def sections(diff: "Diff", verdicts: Sequence[Verdict] = (), top: int = DEFAULT_TOP) -> list[Section]:
    pairs = diff.pairs
    if diff.contents is not None:
        found = [_counters_of_one(diff.totals), *_contents(diff.contents)]
    else:
        found = [_totals(diff.totals), _extremes(diff.totals), *_changed(pairs, top), *_unpaired(pairs, top)]
    found.append(Section("Passed over", (), "<", [[note] for note in diff.notes]))
    return [section for section in found if section.rows or section.full_length] + [
        _gate(verdict, top) for verdict in verdicts
    ]


def _totals(totals: Mapping[str, Total]) -> Section:
    def affected(total: Total) -> tuple[object, ...]:
        if not (total.helped or total.hurt):
            return ("",) * 5
        return *_before_and_after(total.affected_old, total.affected_new), total.helped, total.hurt

    header = ("counter", "old", "new", "change", "affected old", "affected new", "change", "helped", "hurt")
    rows: list[Sequence[object]] = [
        (name, *_before_and_after(total.old, total.new), *affected(total)) for name, total in _in_use(totals)
    ]
    return Section("Totals", header, "<" + ">" * 8, rows)


def _counters_of_one(totals: Mapping[str, Total]) -> Section:
    rows: list[Sequence[object]] = [
        (name, *_before_and_after(total.old, total.new)) for name, total in _in_use(totals) if total.old != total.new
    ]
    return Section("Counters", ("counter", "old", "new", "change"), "<>>>", rows)


def _in_use(totals: Mapping[str, Total]) -> list[tuple[str, Total]]:
    return sorted(
        ((name, total) for name, total in totals.items() if total.old or total.new), key=lambda item: item[0] != "insts"
    )


def _extremes(totals: Mapping[str, Total]) -> Section:
    def cells(move: Move | None) -> tuple[str, str]:
        return (move.shader, f"{move.new - move.old:+,}") if move else ("", "")

    rows: list[Sequence[object]] = [
        (name, *cells(total.worst), *cells(total.best)) for name, total in _in_use(totals) if total.worst or total.best
    ]
    return Section("Worst and best", ("counter", "worst", "by", "best", "by"), "<<><>", rows)


def _changed(pairs: Pairs, top: int) -> Iterator[Section]:
    def cells(change: Change) -> str:
        moves = [f"{name} {new - old:+,}" for name, (old, new) in change.counters.items() if name != "insts"]
        return ", ".join(moves[:_OTHER_COUNTERS] + ["..."] * (len(moves) > _OTHER_COUNTERS))

    changed = pairs.having("changed")
    change = pairs.change("insts", changed)
    order = np.argsort(-abs(change), kind="stable")
    for title, sign in (("More instructions", 1), ("Fewer instructions", -1), ("As many instructions", 0)):
        rows = changed[order[np.sign(change[order]) == sign]]
        shown = rows[:top]
        insts = map(_before_and_after, pairs.values("old.insts", shown), pairs.values("new.insts", shown))
        lines = zip(
            pairs.labels(shown), pairs.values("stage", shown), insts, map(cells, pairs.changes(shown)), strict=True
        )
        header = ("shader", "stage", "old", "new", "change", "other counters")
        yield Section(
            title, header, "<<>>><", [(label, stage, *both, other) for label, stage, both, other in lines], len(rows)
        )


def _unpaired(pairs: Pairs, top: int) -> Iterator[Section]:
    def listing(title: str, rows: Rows, align: str, **columns: str) -> Section:
        shown = rows[:top]
        values = (pairs.values(name, shown) for name in columns.values())
        return Section(
            title, ("shader", *columns), f"<{align}", list(zip(pairs.labels(shown), *values, strict=True)), len(rows)
        )

    def heaviest(status: str) -> Rows:
        rows = pairs.having(status)
        return rows[np.argsort(-pairs.column("insts", rows), kind="stable")]

    yield listing("Added", heaviest("added"), "<>", stage="stage", insts="insts")
    yield listing("Removed", heaviest("removed"), "<>", stage="stage", insts="insts")
    yield listing("Renamed", pairs.having("renamed"), "<", was="was")
    yield listing("Unreadable in the old build only", pairs.having("repaired"), "<", cause="old.error")
    yield listing(
        "Unreadable in both builds", np.setdiff1d(pairs.having("unreadable"), pairs.broken), "<", cause="error"
    )
    yield listing("Unreadable in the new build", pairs.broken, "<", cause="error")


def _contents(differences: Sequence[Difference]) -> Iterator[Section]:
    for topic, group in groupby(differences, lambda difference: difference.topic):
        if topic.endswith("_ops"):
            moves = sorted(group, key=lambda found: found.old - found.new)
            rows: list[Sequence[object]] = [
                (found.item, found.old, found.new, f"{found.new - found.old:+,}") for found in moves
            ]
            yield Section(_TOPICS[topic], ("opcode", "old", "new", "change"), "<>>>", rows)
        else:
            rows = [
                (found.item + (f": {found.field}" if found.field else ""), _spell(found.old), _spell(found.new))
                for found in group
            ]
            yield Section(_TOPICS[topic], ("what", "old", "new"), "<<<", rows)


def _gate(verdict: Verdict, top: int) -> Section:
    offenders = list(islice(verdict.offenders(), top))
    rows: list[Sequence[object]] = [(offender.shader, *offender.values.values()) for offender in offenders]
    if not verdict.tripped:
        title = "Gate passed" if verdict.passed else f"Gate failed because {verdict.problems[0]}"
    elif verdict.totals is None:
        title = f"Gate failed for {plural(verdict.offender_count, 'shader')}"
    else:
        title = "Gate failed with " + (
            ", ".join(f"{name} = {value:,}" for name, value in verdict.totals.items()) or "any totals"
        )
    align = "<" + "".join(
        ">" if kind(name.rpartition(".")[2]) == NUMBER and name != "status" else "<" for name in verdict.columns
    )
    return Section(
        title, ("shader", *verdict.columns), align, rows, verdict.offender_count, verdict.expression, not verdict.passed
    )


def _before_and_after(old: int, new: int) -> tuple[int, int, str]:
    if old == new:
        return old, new, ""
    return old, new, f"{(new - old) / old:+.2%}" if old else "from 0"


def _spell(value: Any) -> str:
    if isinstance(value, Mapping):
        return ", ".join(f"{key} {_spell(value[key])}" for key in _GIST if value.get(key) is not None)
    if isinstance(value, list | tuple):
        return (
            " ".join(f"{item[0]}..{item[1]}" if isinstance(item, list | tuple) else str(item) for item in value)
            or "none"
        )
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "-" if value is None else str(value) or "none"
