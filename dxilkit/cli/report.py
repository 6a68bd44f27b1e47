"""`dxilkit report`: a scan or a diff as one HTML page."""

import argparse

from dxilkit.cli.diff import side
from dxilkit.cli.inputs import add_options
from dxilkit.cli.terminal import complain
from dxilkit.compare.report.page import NEW_COLUMNS, OLD_COLUMNS, Page, with_sparse_opcodes
from dxilkit.errors import UsageError
from dxilkit.estimates import RANKS
from dxilkit.output import replacing


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", metavar="PATH", help="a file, folder, pack or saved scan")
    parser.add_argument("--baseline", metavar="OLD", help="an earlier build or saved scan to compare with")
    parser.add_argument("-o", "--output", required=True, metavar="OUT.html", help="the page to write")
    parser.add_argument("--rank", choices=RANKS, default="insts", help="open on this figure; est_ ones are estimates")
    add_options(parser, "--member", "--exclude", "--jobs")


def run(args: argparse.Namespace) -> int:
    # This also keeps a slip of the hand from overwriting a shader or a baseline.
    if not args.output.lower().endswith((".html", ".htm")):
        raise UsageError(f"{args.output}: the name of a page must end in .html")
    page = Page(args.rank)
    with replacing(args.output) as draft:
        old = None if args.baseline is None else side(args.baseline, args, extra=OLD_COLUMNS)
        new = side(args.path, args, extra=NEW_COLUMNS, shrink=with_sparse_opcodes)
        warnings, damaged = page.write(draft, new, old)
    for warning in warnings:
        complain(warning)
    return 1 if damaged else 0
