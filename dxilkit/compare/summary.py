"""A diff for a person to read: titled tables, and their Markdown for a pull request or a notebook."""

import ntpath
import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby, islice
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from dxilkit.compare.contents import Difference
from dxilkit.compare.gates import Verdict, is_number
from dxilkit.compare.interface import by_shaders
from dxilkit.compare.pairs import INTERFACE_PARTS, SIDES, Change, Move, Pairs, Rows, Total
from dxilkit.compare.source_changes import LineChange
from dxilkit.estimates import CAVEAT
from dxilkit.text import plural, printable

if TYPE_CHECKING:
    from dxilkit.compare.diff import Diff

DEFAULT_TOP = 10
_OTHER_COUNTERS = 4
_NAMED_SHADERS = 3
_LONGEST_TEXT = 72  # of a source line
_TOPICS = {
    "shader": "Shader", "llvm_ops": "LLVM opcodes", "dxil_ops": "DXIL operations", "sm4_ops": "SM4 and SM5 opcodes",
    "resources": "Bindings", "variables": "Variables", "heap": "Heap resources", "inputs": "Inputs",
    "outputs": "Outputs", "patch_constants": "Patch constants", "usage": "Usage", "functions": "Functions",
}  # fmt: skip
# What is said of a binding, variable, signature row or function that came or went.
_GIST = ("binding", "kind", "format", "type", "mask", "register", "offset", "access", "stage", "insts")
# Renderers disagree on where a code span in a table ends if it holds one of these.
_RISKY = re.compile(r"[`|<]|\]\(")
_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")


class Section(NamedTuple):
    """A titled table. Text from files is only in `subject`, after a title's `because`, and in left-aligned columns."""

    title: str
    header: Sequence[str]
    align: str
    rows: Sequence[Sequence[object]]
    left_out: int = 0  # rows past the last
    subject: str = ""
    failed: bool | None = None  # of a gate


def sections(diff: "Diff", verdicts: Sequence[Verdict] = (), top: int = DEFAULT_TOP) -> list[Section]:
    totals, estimates = _moved({"insts": diff.totals["insts"]} | diff.totals), _moved(diff.estimates or {})
    if diff.contents is not None:
        found = [_figures_of_one(f"Cost ({CAVEAT})", estimates), *_sources(diff.lines or [], top)]
        found += [_figures_of_one("Counters", totals), *_contents(diff.contents)]
    else:
        found = [*_interface(diff, top), _totals("Totals", totals)]
        found += [_totals(f"Cost of the shaders whose bytes changed ({CAVEAT})", estimates), *_costs(diff, top)]
        found += [_extremes(totals), *_changed(diff.pairs, top), _not_compared(diff)]
    found += _unpaired(diff.pairs, top)
    found.append(Section("Passed over", (), "<", [[note] for note in diff.notes]))
    found = [section for section in found if section.rows or section.left_out]
    return found + [_gate(verdict, top) for verdict in verdicts]


def _moved(totals: Mapping[str, Total]) -> dict[str, Total]:
    return {name: total for name, total in totals.items() if total.helped or total.hurt}


def _interface(diff: "Diff", top: int) -> Iterator[Section]:
    """A section for each set of shaders that changed in the same ways."""
    groups = by_shaders(diff.interface or [])
    for group in groups[:top]:
        rows = group[0].rows
        shaders = ", ".join(diff.pairs.labels(rows[:_NAMED_SHADERS]))
        shaders += f" and {len(rows) - _NAMED_SHADERS:,} more" if len(rows) > _NAMED_SHADERS else ""
        told = [change[:-1] if change.item else (change.part, "changed", "", "") for change in group[:top]]
        title = f"Interface changed in {plural(len(rows), 'shader')}"
        yield Section(title, ("part", "what", "old", "new"), "<<<<", told, len(group) - len(told), shaders)
    yield Section("Other sets of interface changes", (), "", [], len(groups[top:]))


def _not_compared(diff: "Diff") -> Section:
    pairs, notes = diff.pairs, []
    lacking = [name for name, found in (("cost", diff.estimates), ("interface", diff.interface)) if found is None]
    if lacking and len(pairs.altered):
        notes.append(f"{' and '.join(lacking)}: save the scans with --columns {','.join(lacking)}")
    for part in INTERFACE_PARTS if diff.interface is not None else ():
        if unknown := int((pairs.column(f"{part}_changed", pairs.altered) < 0).sum()):
            cause = "reflection is stripped or damaged" if part == "layout" else "it could not be read"
            notes.append(f"{part} of {plural(unknown, 'shader')}: {cause}")
    return Section("Not compared", (), "<", [[note] for note in notes])


def _totals(title: str, totals: Mapping[str, Total]) -> Section:
    def affected(total: Total) -> tuple[object, ...]:
        return *_before_and_after(total.affected_old, total.affected_new), total.helped, total.hurt

    header = ("counter", "old", "new", "change", "affected old", "affected new", "change", "helped", "hurt")
    rows = [(name, *_before_and_after(total.old, total.new), *affected(total)) for name, total in totals.items()]
    return Section(title, header, "<" + ">" * 8, rows)


def _figures_of_one(title: str, totals: Mapping[str, Total]) -> Section:
    rows = [(name, *_before_and_after(old, new)) for name, (old, new, *_) in totals.items() if old != new]
    return Section(title, ("counter", "old", "new", "change"), "<>>>", rows)


def _costs(diff: "Diff", top: int) -> Iterator[Section]:
    """The shaders with new loops, and those with more estimated cycles. Neither need have more instructions."""
    pairs = diff.pairs
    if diff.estimates is None:
        return
    cycles, loops = (pairs.change(name, pairs.altered) for name in ("est_cycles", "loop_count"))
    order = np.argsort(-cycles, kind="stable")
    header = ("shader", "stage", "old cycles", "new cycles", "change", "old loops", "new loops")
    for title, chosen in (("New loops", loops > 0), ("More estimated cycles", (cycles > 0) & (loops <= 0))):
        found = pairs.altered[order[chosen[order]]]
        names = ("stage", *(f"{side}.{name}" for name in ("est_cycles", "loop_count") for side in SIDES))
        shaders = zip(pairs.labels(found[:top]), *(pairs.values(name, found[:top]) for name in names), strict=True)
        rows = [(label, stage, *_before_and_after(old, new), *rest) for label, stage, old, new, *rest in shaders]
        yield Section(title, header, "<<>>>>>", rows, len(found) - len(rows))


def _sources(lines: Sequence[LineChange], top: int) -> Iterator[Section]:
    def changes(some: Sequence[LineChange]) -> tuple[str, str]:
        cycles = sum(line.new_est_cycles - line.old_est_cycles for line in some)
        return f"{cycles:+,.0f}", f"{sum(line.new_insts - line.old_insts for line in some):+,}"

    def cells(line: LineChange) -> tuple[str, ...]:
        state = "new" if line.old_line is None else "gone" if line.new_line is None else ""
        place = f"{ntpath.basename(line.file)}:{line.new_line or line.old_line or 0}"
        return *changes([line]), place, state, textwrap.shorten(line.text or "", _LONGEST_TEXT, placeholder="…")

    files: dict[str, list[LineChange]] = {}
    for line in lines:
        files.setdefault(ntpath.basename(line.file), []).append(line)
    rows = [(*changes(some), file) for file, some in islice(files.items(), top)]
    yield Section("Source files", ("est_cycles", "insts", "file"), ">><", rows, len(files) - len(rows))
    shown = list(map(cells, lines[:top]))
    yield Section("Source lines", ("est_cycles", "insts", "line", "", "text"), ">><<<", shown, len(lines) - len(shown))


def _extremes(totals: Mapping[str, Total]) -> Section:
    def cells(move: Move | None) -> tuple[str, str]:
        return (move.shader, f"{move.new - move.old:+,}") if move else ("", "")

    rows = [(name, *cells(worst), *cells(best)) for name, (*_, best, worst) in totals.items() if best or worst]
    return Section("Worst and best", ("counter", "worst", "by", "best", "by"), "<<><>", rows)


def _changed(pairs: Pairs, top: int) -> Iterator[Section]:
    def cells(label: str, change: Change, before: int, after: int) -> tuple[object, ...]:
        moves = [f"{name} {new - old:+,}" for name, (old, new) in change.counters.items() if name != "insts"]
        others = ", ".join(moves[:_OTHER_COUNTERS] + ["..."] * (len(moves) > _OTHER_COUNTERS))
        return label, change.stage, *_before_and_after(before, after), others

    header = ("shader", "stage", "old", "new", "change", "other counters")
    changed = pairs.having("changed")
    change = pairs.change("insts", changed)
    order = np.argsort(-abs(change), kind="stable")
    for title, sign in (("More instructions", 1), ("Fewer instructions", -1), ("As many instructions", 0)):
        found = changed[order[np.sign(change[order]) == sign]]
        shown = found[:top]
        insts = (pairs.values(f"{side}.insts", shown) for side in SIDES)
        rows = list(map(cells, pairs.labels(shown), pairs.changes(shown), *insts))
        yield Section(title, header, "<<>>><", rows, len(found) - len(rows))


def _unpaired(pairs: Pairs, top: int) -> Iterator[Section]:
    def listing(title: str, found: Rows, *columns: str) -> Section:
        shown = found[:top]
        rows = list(zip(pairs.labels(shown), *(pairs.values(name, shown) for name in columns), strict=True))
        return Section(title, ("shader", *columns), _alignment(columns), rows, len(found) - len(rows))

    for status in ("added", "removed"):
        found = pairs.having(status)
        heaviest_first = found[np.argsort(-pairs.column("insts", found), kind="stable")]
        yield listing(status.capitalize(), heaviest_first, "stage", "insts")
    yield listing("Renamed", pairs.having("renamed"), "was")
    yield listing("Unreadable in the old build only", pairs.having("repaired"), "old.error")
    yield listing("Unreadable in both builds", np.setdiff1d(pairs.having("unreadable"), pairs.broken), "error")
    yield listing("Unreadable in the new build", pairs.broken, "error")


def _contents(differences: Sequence[Difference]) -> Iterator[Section]:
    for topic, group in groupby(differences, lambda difference: difference.topic):
        found = [(f"{item}: {field}" if field else item, old, new) for _, item, field, old, new in group]
        if topic.endswith("_ops"):
            found.sort(key=lambda row: row[1] - row[2])
            counts = [(opcode, old, new, f"{new - old:+,}") for opcode, old, new in found]
            yield Section(_TOPICS[topic], ("opcode", "old", "new", "change"), "<>>>", counts)
        else:
            facts = [(what, _spell(old), _spell(new)) for what, old, new in found]
            yield Section(_TOPICS[topic], ("what", "old", "new"), "<<<", facts)


def _gate(verdict: Verdict, top: int) -> Section:
    if not verdict.tripped:
        outcome = "passed" if verdict.passed else f"failed because {verdict.problems[0]}"
    elif verdict.totals is None:
        outcome = f"failed for {plural(verdict.offender_count, 'shader')}"
    else:
        outcome = ", ".join(["failed", *(f"{name} = {value:,}" for name, value in verdict.totals.items())])
    outcome += f" ({verdict.untested:,} could not be tested)" if verdict.untested else ""
    title = f"Gate {outcome}" if verdict.totals is None else f"Gate on totals {outcome}"
    rows = [(offender.shader, *offender.values.values()) for offender in islice(verdict.offenders(), top)]
    listing = Section(title, ("shader", *verdict.columns), _alignment(verdict.columns), rows)
    return listing._replace(left_out=verdict.offender_count - len(rows), subject=verdict.expression, failed=not verdict)


def _alignment(columns: Sequence[str]) -> str:
    """The `align` of a table that has a shader's label and then these columns."""
    return "<" + "".join(">" if name != "was" and is_number(name) else "<" for name in columns)


def _before_and_after(old: int | None, new: int | None) -> tuple[int | None, int | None, str]:
    if old == new or old is None or new is None:
        return old, new, ""
    return old, new, f"{(new - old) / old:+.2%}" if old else "from 0"


def _spell(value: Any) -> str:
    if isinstance(value, Mapping):
        facts = ((key, value[key]) for key in _GIST if value.get(key) not in (None, [], ""))
        return ", ".join(f"{key} {fact}" if isinstance(fact, int) else _spell(fact) for key, fact in facts)
    if isinstance(value, list):
        items = (f"{item[0]}..{item[1]}" if isinstance(item, list) else str(item) for item in value)
        return " ".join(items) or "none"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "-" if value is None else str(value) or "none"


def markdown(diff: "Diff", verdicts: Sequence[Verdict] = (), top: int = DEFAULT_TOP, code: Sequence[str] = ()) -> str:
    blocks = [f"### Shaders: {_code(diff.old)} to {_code(diff.new)}", f"{diff.headline}."]
    blocks += [f"> **Warning:** {_prose(problem)}." for problem in diff.problems]
    # A reviewer reads from the top, so the gates come first.
    for section in sorted(sections(diff, verdicts, top), key=lambda section: section.failed is None):
        blocks += _blocks(section)
    if code:
        lines = (printable(line).replace("~~~", "~ ~ ~") for line in code)
        blocks += ["#### Code", "\n".join(["~~~diff", *lines, "~~~"])]
    return "\n\n".join(blocks) + "\n"


def _blocks(section: Section) -> Iterable[str]:
    mark = {None: "", True: "\N{CROSS MARK} ", False: "\N{WHITE HEAVY CHECK MARK} "}[section.failed]
    title, because, problem = section.title.partition(" because ")
    yield f"#### {mark}{title}{because}{_prose(problem)}" + (f": {_code(section.subject)}" if section.subject else "")
    if section.rows:
        lines = [section.header or [""], ["---:" if side == ">" else ":---" for side in section.align]]
        lines += [list(map(_cell, row, section.align)) for row in section.rows]
        yield "\n".join(f"| {' | '.join(line)} |" for line in lines)
    if section.left_out:
        yield f"and {section.left_out:,} more"


def _cell(value: object, side: str) -> str:
    if value is None or isinstance(value, int):
        return "-" if value is None else f"{value:,}"
    return _code(str(value)) if side == "<" else str(value)


def _prose(problem: str) -> str:
    """One of a diff's problems as Markdown. It may name a file, so any but plain words are shown as code."""
    return problem if re.fullmatch("[a-z0-9 ,;]*", problem) else _code(problem)


def _code(text: str) -> str:
    """Text as Markdown code, in which it cannot become markup, a link, a mention or an emoji."""
    text = printable(text)
    if _RISKY.search(text):
        return f"<code>{_PUNCTUATION.sub(lambda match: f'&#{ord(match[0])};', text)}</code>"
    return f"`{text}`" if text else ""
