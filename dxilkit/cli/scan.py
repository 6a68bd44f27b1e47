"""`dxilkit scan`: one row for each shader, saved, listed or summarised."""

import argparse
import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, nullcontext
from threading import Thread

from dxilkit.bulk.plan import Plan
from dxilkit.bulk.scan import input_paths, scan_batches
from dxilkit.cli import scan_view
from dxilkit.cli.inputs import add_options, expand
from dxilkit.cli.scan_summary import Summary
from dxilkit.cli.terminal import complain, progress
from dxilkit.errors import UsageError
from dxilkit.estimates import RANKS
from dxilkit.output import would_replace
from dxilkit.sources.files import walk
from dxilkit.tables.columns import GROUPS, STANDARD, WASTE
from dxilkit.tables.saved import formats
from dxilkit.tables.saved.reader import available, saved_columns
from dxilkit.tables.table import Table, regrouped
from dxilkit.text import printable

_STDOUT = "-"
_DEFINES = "give what each define adds; they come from member names, debug information, or a CSV with name and flags"
_LEAST_BATCH_ROWS = 256  # each large file is a batch of its own, and a batch has a cost for each column


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="+", metavar="PATH", help="files, folders, packs, or saved scans")
    add("-o", "--output", metavar="OUT", help=f"save the rows, as its suffix says: {', '.join(formats.SUFFIXES)}")
    add("--format", choices=("csv", "jsonl"), help="write the rows to standard output")
    add("--columns", action="append", default=[], metavar="NAMES", help=f"add columns, or groups: {', '.join(GROUPS)}")
    add("--where", metavar="SQL", help="keep rows of which this is true: \"insts > 500 and has(writes, 'u3')\"")
    add("--hash", action="append", default=[], metavar="X", help="keep shaders with this hash, of any kind; repeats")
    add("--select", action="append", default=[], metavar="NAMES", help="give only these columns")
    add("--group-by", metavar="SQL", help="give a row for each value of these expressions, with its totals")
    add("--defines", nargs="?", const=True, default=False, metavar="TABLE", help=_DEFINES)
    add("--sort", metavar="SQL", help="order by these expressions; numbers fall unless followed by asc")
    add("--top", type=int, metavar="N", help="keep the first N rows, by --sort or else by insts")
    add("--unique", action="store_true", help="keep only the first of containers that are the same, byte for byte")
    add("--summary", action="store_true", help="print the full summary even when saving or listing rows")
    add("--rank", choices=RANKS, help="print the summary by this figure, not by insts; est_ ones are estimates")
    add_options(parser, "--member", "--exclude", "--pdb", "--jobs")
    add("--cache", metavar="FILE", help="read only what has changed since the last scan with this cache")
    add("--cluster", metavar="ADDRESS", help="run on this Dask scheduler; a PATH may then be an fsspec URL")


def run(args: argparse.Namespace) -> int:
    streamed = _check_output(args)
    saved = args.output if args.output != _STDOUT else None
    paths = _without_output(input_paths(expand(args.paths, args.exclude)), saved)
    plan = Plan(
        paths, args.columns, args.where, args.sort, args.top, args.unique, args.hash, args.select, args.group_by,
        args.defines, args.pdb,
    )  # fmt: skip
    is_query = any(option is not None for option in (args.where, args.sort, args.top))
    asks_for_rows = is_query or args.columns or args.hash or plan.shown
    summarises = args.summary or args.rank or not (saved or streamed or asks_for_rows)
    summary = Summary(args.rank or "insts") if summarises else None
    summed = (*available(paths, WASTE), *summary.columns) if summary else ()
    totals = scan_view.Totals()
    # A bar would be drawn over rows that are being printed.
    quiet = not sys.stderr.isatty() or (sys.stdout.isatty() and not saved and (streamed or asks_for_rows))
    with nullcontext() if quiet else progress("scanning") as update:
        batches = scan_batches(
            paths, (*STANDARD, *plan.needed, *summed), member=args.member, jobs=args.jobs, cache=args.cache,
            cluster=args.cluster, progress=update and _with_total(update, paths), outputs=filter(None, [saved]),
        )  # fmt: skip
        with closing(batches):
            rows = plan.filter(_watched(regrouped(batches, _LEAST_BATCH_ROWS), totals.add))
            rows = _watched(plan.results(_watched(rows, summary.add) if summary else rows), totals.add_kept)
            if saved:
                formats.save(saved, plan.names, rows)
            elif streamed:
                lines = formats.module(streamed).text_of(plan.names, rows)
                sys.stdout.writelines((f"{printable(line[:-1])}\n" for line in lines) if sys.stdout.isatty() else lines)
            elif plan.shown:
                scan_view.print_columns(rows, plan.shown, [] if args.select or "size" in plan.asked else ["size"])
            elif asks_for_rows:
                scan_view.print_rows(rows, plan.query.columns, [name for name in plan.asked if name not in STANDARD])
            else:
                deque(rows, 0)
    scan_view.print_ending(totals, summary.sections() if summary else None, saved)
    return int(totals.damaged > 0)


def _check_output(args: argparse.Namespace) -> str | None:
    """The format for standard output, if rows are to be written there."""
    if args.output not in (None, _STDOUT):
        if args.format not in (None, formats.for_output(args.output)):
            raise UsageError(f"--format is for standard output: the suffix of {args.output} picks its format")
        if args.cache and os.path.realpath(args.cache) == os.path.realpath(args.output):
            raise UsageError("the cache and the output must be two files")
        if isinstance(args.defines, str) and would_replace(args.output, args.defines):
            raise UsageError("the table of defines and the output must be two files")
        return None
    streamed: str | None = args.format or (args.output and "csv")
    if streamed and (args.summary or args.rank):
        raise UsageError("--summary and the rows cannot share standard output: save the rows with -o")
    return streamed


def _without_output(paths: list[str], saved: str | None) -> list[str]:
    """The inputs less the output, which `scan * -o out.csv` names too. Among saved scans alone it stays, to merge."""
    if saved is None or not os.path.exists(saved):
        return paths
    name = os.path.basename(saved)
    own = {path for path in paths if path.endswith(name) and os.path.realpath(path) == os.path.realpath(saved)}
    if not own or all(path in own or saved_columns(path) for path in paths):
        return paths
    complain(f"{saved}: this is the output, so it is not read")
    return [path for path in paths if path not in own]


def _watched(batches: Iterable[Table], watch: Callable[[Table], None]) -> Iterator[Table]:
    for batch in batches:
        watch(batch)
        yield batch


def _with_total(update: Callable[[int, int | None], None], paths: Sequence[str]) -> Callable[[int, int | None], None]:
    """A progress callback whose total is counted on another thread. Once packs give more rows, the bar has no end."""
    total: list[int] = []
    Thread(target=lambda: total.append(sum(1 for _ in walk(paths))), daemon=True).start()
    return lambda done, _: update(done, total[0] if total and done <= total[0] else None)
