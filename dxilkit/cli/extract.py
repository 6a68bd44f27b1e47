"""`dxilkit extract`: each container as a file of its own."""

import argparse

from dxilkit.cli import inputs
from dxilkit.cli.terminal import progress, wrapped
from dxilkit.errors import InputError, UsageError
from dxilkit.sources.extraction import extract
from dxilkit.sources.items import Skipped
from dxilkit.text import plural, printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help="files, folders, packs or wildcards; - reads stdin")
    parser.add_argument("-o", "--output", required=True, metavar="DIR", help="the folder to write into")
    parser.add_argument("--part", type=_part_name, metavar="NAME", help="write only this part's data, such as RTS0")
    inputs.add_options(parser, "--member", "--exclude")


def run(args: argparse.Namespace) -> int:
    roots, tally, lacking = inputs.expand(args.paths, args.exclude), inputs.Tally(), 0
    with progress("extracting") as update:
        for outcome in extract(roots, args.output, member=args.member, part=args.part):
            if isinstance(outcome, InputError):
                tally.report(outcome)
            elif isinstance(outcome, Skipped):
                tally.report(outcome.error, is_note=True)
            elif outcome is None:
                lacking += 1
            else:
                tally.read += 1
                update(tally.read, None)
    without = f"{plural(lacking, 'container')} with no {args.part} part"
    if lacking and not tally.read:
        raise UsageError(f"nothing to write: found only {without}")
    if tally.read:
        wrote = f"wrote {plural(tally.read, 'file')} to {args.output}"
        print(wrapped(printable(f"{wrote}; left {without}" if lacking else wrote)))
    return tally.exit_code


def _part_name(name: str) -> str:
    if len(name) != 4:
        raise argparse.ArgumentTypeError(f"a part's name has 4 characters, such as DXIL or RTS0, not {name!r}")
    return name
