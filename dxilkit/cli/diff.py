"""`dxilkit diff`: what changed between two builds."""

import argparse
import sys
from collections.abc import Sequence
from typing import Any

from dxilkit.cli.inputs import add_options, expand
from dxilkit.cli.terminal import complain, paint, progress, table, wrapped
from dxilkit.compare.diff import Diff
from dxilkit.compare.document import json_pieces
from dxilkit.compare.gates import Gate, Verdict
from dxilkit.compare.sides import Side, read_side
from dxilkit.compare.summary import DEFAULT_TOP, markdown, sections
from dxilkit.errors import UsageError

_MARKS = {"-": "red", "+": "green"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("old", metavar="OLD", help="a file, folder, pack or saved scan")
    parser.add_argument("new", metavar="NEW", help="the same, for the later build")
    parser.add_argument(
        "--fail-if", action="append", default=[], metavar="EXPR",
        help='exit 1 if this SQL is true of any shader, as in "new.insts > 1.05 * old.insts"; repeats',
    )  # fmt: skip
    parser.add_argument(
        "--fail-if-total", action="append", default=[], metavar="EXPR",
        help='exit 1 if this SQL is true of the totals, as in "new.insts > 1.01 * old.insts or removed > 0"; repeats',
    )  # fmt: skip
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--markdown", action="store_true", help="write Markdown for a pull request")
    form.add_argument("--json", action="store_true", help="write one JSON object, with complete lists")
    parser.add_argument("--code", action="store_true", help="show how the code of two single shaders differs")
    parser.add_argument("--top", type=int, default=DEFAULT_TOP, metavar="N", help=f"rows in each list ({DEFAULT_TOP})")
    add_options(parser, "--member", "--exclude", "--pdb", "--jobs")


def run(args: argparse.Namespace) -> int:
    if args.top < 0:
        raise UsageError(f"--top needs a count, not {args.top}")
    gates = [*map(Gate, args.fail_if), *(Gate(text, on_totals=True) for text in args.fail_if_total)]
    scanned = [name for gate in gates for name in gate.scanned]
    diff = Diff(side(args.old, args, extra=scanned), side(args.new, args, extra=scanned), args.pdb)
    verdicts, code = list(map(diff.gate, gates)), diff.code() if args.code else None
    for problem in diff.problems:
        complain(problem)
    if "digest_status" not in diff.pairs.tables["new"].columns and diff.counts["changed"] + diff.counts["recompiled"]:
        complain(f"{diff.new}: digests are not verified, as it was saved without --columns digest_status")
    if args.json:
        sys.stdout.writelines(json_pieces(diff, verdicts, code))
        print()
    elif args.markdown:
        print(markdown(diff, verdicts, args.top, code or ()), end="")
    else:
        _print(diff, verdicts, args.top)
        if code is not None:
            print("\n" + paint("Code" if code else "The code is the same", "bold"))
            sys.stdout.writelines(f"{paint(line, _MARKS.get(line[0], 'dim'))}\n" for line in code)
    return 0 if diff.passes(verdicts) else 1


def side(argument: str, args: argparse.Namespace, **options: Any) -> Side:
    member = getattr(argument, "member", None) or ""  # of a pack that was named as game.zip[blur.dxil]
    title = argument + (f"[{member}]" if member and not member.startswith("@0x") else member)
    with progress("Reading") as update:
        paths = expand([argument], args.exclude)
        return read_side(paths, args.member, args.jobs, update, **options)._replace(title=title)


def _print(diff: Diff, verdicts: Sequence[Verdict], top: int) -> None:
    print(wrapped(paint(f"{diff.old} -> {diff.new}", "bold")))
    print(wrapped(diff.headline))
    for section in sections(diff, verdicts, top):
        title = section.title + (f": {section.subject}" if section.subject else "")
        print("\n" + wrapped(paint(title, {None: "bold", True: "red", False: "green"}[section.failed])))
        if section.rows:
            print(table(section.rows, section.header, section.align))
        if section.left_out:
            print(paint(f"  and {section.left_out:,} more (--top N lists N)", "dim"))
