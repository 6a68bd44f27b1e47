"""`dxilkit sign`: shaders with their digests. `strip` takes its inputs and reports in the same way."""

import argparse
from collections.abc import Callable

from dxilkit.bulk.shipping import Shipped, sign
from dxilkit.cli import inputs
from dxilkit.cli.terminal import wrapped
from dxilkit.errors import UsageError
from dxilkit.text import plural, printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_paths(parser)
    parser.add_argument("--edited", action="store_true", help="replace a wrong digest: the change was meant")


def run(args: argparse.Namespace) -> int:
    return ship(args, sign, edited=args.edited)[1]


def add_paths(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help="files, folders, packs or wildcards; - reads stdin")
    parser.add_argument("-o", "--output", required=True, metavar="OUT", help="a file for one shader, or a folder")
    inputs.add_options(parser, "--member", "--exclude", "--pdb", "--jobs")


def ship(args: argparse.Namespace, write: Callable[..., Shipped], **options: bool) -> tuple[dict[str, int], int]:
    """Run `strip` or `sign`, and say what it wrote. Gives the bytes saved, by kind, and the exit code."""
    if args.output == "-":
        raise UsageError("-o takes a file or a folder, and not standard output")
    tally, shared = inputs.Tally(), {name: getattr(args, name) for name in ("member", "exclude", "pdb", "jobs")}
    shipped = write(args.paths, args.output, on_error=tally.report, **shared, **options)
    tally.read, saved = shipped.files, sum(shipped.saved.values())
    left_out = f"; left out {plural(shipped.left_out, 'input')} with nothing to ship, such as a PDB or bare bitcode"
    left_out = left_out if shipped.left_out else ""
    if not shipped.files and not tally.failed:
        raise UsageError(f"{', '.join(args.paths)}: no shaders to write{left_out}")
    if shipped.files:
        less = f", {saved:,} fewer ({saved / (saved + shipped.size):.0%})" if saved else ""
        wrote = f"wrote {plural(shipped.files, 'file')} to {args.output}: {shipped.size:,} bytes"
        print(wrapped(printable(wrote + less + left_out)))
    return shipped.saved, tally.exit_code
