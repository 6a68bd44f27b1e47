"""dxilkit extract"""

import argparse

from dxilkit.cli import inputs
from dxilkit.cli.terminal import complain, progress
from dxilkit.errors import InputError, UsageError
from dxilkit.sources.extraction import extract
from dxilkit.sources.items import Skipped
from dxilkit.text import plural, printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help="files, folders, packs or wildcards; - reads stdin")
    parser.add_argument("-o", "--output", required=True, metavar="DIR", help="the folder to write into")
    parser.add_argument("--part", type=_part_name, metavar="NAME", help="write only this part's data, such as RTS0")
    inputs.add_member_option(parser)


def run(args: argparse.Namespace) -> int:
    written = lacking = failed = notes = 0
    with progress("extracting") as update:
        for outcome in extract(inputs.expand(args.paths), args.output, member=args.member, part=args.part):
            if isinstance(outcome, InputError):
                failed += 1
                complain(outcome)
            elif isinstance(outcome, Skipped):
                notes += 1
                complain(outcome.error)
            elif outcome is None:
                lacking += 1
            else:
                written += 1
                update(written, None)
    without = f"{plural(lacking, 'container')} with no {args.part} part"
    if lacking and not written:
        raise UsageError(f"nothing to write: found only {without}")
    if written:
        print(printable(f"wrote {plural(written, 'file')} to {args.output}" + (f"; left {without}" if lacking else "")))
    return inputs.exit_code(written, failed, notes)


def _part_name(name: str) -> str:
    if len(name) != 4:
        raise argparse.ArgumentTypeError(f"a part's name has 4 characters, such as DXIL or RTS0, not {name!r}")
    return name
