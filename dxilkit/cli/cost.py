"""`dxilkit cost`: what a shader is estimated to cost, and where to look."""

import argparse
import json
import math
import ntpath
from collections.abc import Sequence
from functools import partial

from dxilkit.cli.inputs import add_options
from dxilkit.cli.inspect import print_each
from dxilkit.cli.inspect_summary import indented, section, title
from dxilkit.cli.terminal import paint, table, wrapped
from dxilkit.errors import UnsupportedError, UsageError
from dxilkit.estimates import GPU, GUESSED_TRIPS, TYPICAL_ERRORS
from dxilkit.reflection.cost import UNITS, Cost, Loop, Peak, Share
from dxilkit.shader import Shader
from dxilkit.shader.document import cost_document
from dxilkit.text import plural

_DEFAULT_TOP = 6
_BAR_WIDTH = 10
_DEEPEST_INDENT = 6
_LONGEST_SOURCE_LINE = 120
_HOW_TO_GET_LINES = "For source lines, compile with -Zi, and with -Qembed_debug or else give --pdb."
_MEANINGS = {
    "est_insts": "machine instructions",
    "est_cycles": "cycles for 64 threads",
    "est_live": "vector values live at once",
    "est_vgprs": "vector registers",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="a shader, PDB, pack or folder; - is standard input")
    parser.add_argument("--json", action="store_true", help="print everything, as one JSON object a line")
    parser.add_argument("--top", type=int, default=_DEFAULT_TOP, metavar="N", help=f"rows in a list ({_DEFAULT_TOP})")
    add_options(parser, "--member", "--exclude", "--pdb", "--jobs")


def run(args: argparse.Namespace) -> int:
    if args.top < 0:
        raise UsageError(f"--top needs a count, not {args.top}")
    return print_each(args, _as_json if args.json else partial(_screen, top=args.top))


def _cost_of(shader: Shader) -> Cost:
    if shader.cost is None:
        raise UnsupportedError("it holds no shader code", str(shader.origin))
    return shader.cost


def _as_json(shader: Shader) -> str:
    return json.dumps(cost_document(shader, _cost_of(shader)))


def _screen(shader: Shader, top: int) -> str:
    cost = _cost_of(shader)
    threads = math.prod(shader.threads or ()) if shader.stage == "compute" else 0
    sections = [
        title(shader),
        section(f"Estimates, fitted to {GPU}", _estimates(cost, threads)),
        section("Work", _work(cost)),
        section("Loops", _loops(cost, top)),
        section("Costliest files", _shares(cost, cost.files or (), top // 2)),
        section("Costliest functions", _shares(cost, cost.functions, top)),
        section("Costliest lines", _lines(cost, top)),
    ]
    if cost.lines is None and shader.format == "dxil":
        sections.append(wrapped(paint(_HOW_TO_GET_LINES, "dim"), 0))
    return "\n\n".join(filter(None, sections))


def _estimates(cost: Cost, threads: int) -> str:
    figures = cost.estimates._asdict()
    rows = [
        (figures[name], name, meaning, f"typically within {TYPICAL_ERRORS[name]}%")
        for name, meaning in _MEANINGS.items()
    ]
    lines = [table([row for row in rows if row[0] is not None], align=">")]
    if cost.peak:
        lines.append(indented(f"Most are live {_peak(cost, cost.peak)}"))
    if cost.peak and threads % 64 and threads != 32:
        lines.append(indented(f"A group of {plural(threads, 'thread')} leaves lanes idle, which adds to the cycles"))
    if reason := cost.estimates.cost_reason:
        lines.append(indented(f"No estimate: {reason}" + (f" ({cost.culprit})" if cost.culprit else "")))
    return "\n".join(filter(None, lines))


def _peak(cost: Cost, peak: Peak) -> str:
    place = f"at {_place(peak)}" if peak.line else f"at instruction {peak.instruction + 1:,}, {peak.operation}"
    return place if peak.loop is None else f"{place}, in loop {peak.loop + 1}"


def _work(cost: Cost) -> str:
    rows = []
    for unit in UNITS:
        if found := [work for work in cost.work if work.unit == unit]:
            runs, insts, cycles = (sum(column) for column in list(zip(*found, strict=True))[2:])
            commonest = ", ".join(work.name for work in found[:3])
            rows.append((unit, *_part(cost, cycles), round(insts), round(runs), commonest))
    return table(rows, ("", "cycles", "", "in code", "run", "mostly"), "<><>>") if rows else ""


def _loops(cost: Cost, top: int) -> str:
    """The costliest loops, in the code's order. A loop costs no less than those inside it, so none lacks its parent."""
    shown = sorted(sorted(range(len(cost.loops)), key=lambda at: -(cost.loops[at].est_cycles or 0))[: 2 * top])
    rows = []
    for at in shown:
        loop = cost.loops[at]
        number = "  " * min(loop.depth - 1, _DEEPEST_INDENT) + str(at + 1)
        notes = ["unrolled"] if loop.unrolled and loop.trips else ["irreducible"] if loop.irreducible else []
        notes += [_place(loop)] if loop.line else [loop.function] if loop.function and len(cost.functions) > 1 else []
        trips = "?" if loop.trips is None else loop.trips or "never"
        rows.append((number, *_part(cost, loop.est_cycles), trips, ", ".join(notes)))
    lines = [table(rows, ("loop", "cycles", "", "trips", ""), "<><>")] if rows else []
    if rest := len(cost.loops) - len(shown):
        lines.append(paint(f"  and {rest:,} more (--top N lists more)", "dim"))
    if cost.work and any(loop.trips is None for loop in cost.loops):
        lines.append(paint(f"  ? depends on the data, and is counted as {GUESSED_TRIPS} trips", "dim"))
    return "\n".join(lines)


def _shares(cost: Cost, shares: Sequence[Share], top: int) -> str:
    rows = [(*_part(cost, share.est_cycles), share.name) for share in shares[:top]]
    return table(rows, align=">") if len(shares) > 1 else ""


def _lines(cost: Cost, top: int) -> str:
    shown = [line for line in cost.lines or () if line.line][:top]
    rows = [
        (_part(cost, line.est_cycles)[0], line.insts, f"{ntpath.basename(line.file)}:{line.line}", _squeezed(line.text))
        for line in shown
    ]
    return table(rows, ("cycles", "insts", "line", ""), ">>") if rows else ""


def _squeezed(text: str | None) -> str:
    text = " ".join((text or "").split())
    return text if len(text) <= _LONGEST_SOURCE_LINE else f"{text[:_LONGEST_SOURCE_LINE]}…"


def _place(place: Loop | Peak) -> str:
    return f"{ntpath.basename(place.file or '')}:{place.line}" + (f" in {place.function}" if place.function else "")


def _part(cost: Cost, cycles: float | None) -> tuple[str, str]:
    """Some cycles as a share of the shader's: a percentage and a bar."""
    if cycles is None or not cost.estimates.est_cycles:
        return "-", ""
    part = min(cycles / cost.estimates.est_cycles, 1)
    return "<1%" if 0 < part < 0.005 else f"{part:.0%}", "█" * round(part * _BAR_WIDTH)
