"""`dxilkit fold`: a shader specialised for textures of known size or of one colour."""

import argparse
import json
import os
import sys

from dxilkit.cli.inputs import add_options
from dxilkit.cli.terminal import complain, table, with_changes, wrapped
from dxilkit.errors import Origin, UsageError
from dxilkit.output import would_replace, write_bytes
from dxilkit.rewrite.fold import Folded
from dxilkit.rewrite.suggestions import Suggestion
from dxilkit.sources.load import load
from dxilkit.text import printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add, size = parser.add_argument, "a texture's size; TEXTURE is a register (t0, or t3,space1) or a name; repeats"
    add("file", metavar="FILE", help="a DXIL shader, or a pack with --member; - is standard input")
    add("--size", action="append", default=[], metavar="TEXTURE=WxH[xD],mips=N[,layers=N]", help=size)
    add("--color", action="append", default=[], metavar="TEXTURE=R,G,B,A", help="a texture's one colour; repeats")
    add("-o", "--output", metavar="OUT", help="where to write the new container")
    add("--in-place", action="store_true", help="replace FILE")
    add("--suggest", action="store_true", help="show what each texture's size or colour would save")
    add("--json", action="store_true", help="print the results as JSON")
    add_options(parser, "--member", "--pdb")


def run(args: argparse.Namespace) -> int:
    if args.suggest and (args.size or args.color or args.output or args.in_place):
        raise UsageError("--suggest writes nothing, and takes no --size, --color, -o or --in-place")
    if not args.suggest and bool(args.output) == args.in_place:
        raise UsageError("give one of -o OUT, --in-place and --suggest")
    sizes, colours = _by_texture(args.size, "--size"), _by_texture(args.color, "--color")
    shader = load(args.file, member=args.member, pdb=args.pdb)
    if args.suggest:
        _print_suggestions(shader.suggest_folds(), args.json)
        for warning in shader.warnings:
            complain(warning)
        return 0

    target = _target(args, shader.origin, len(shader.data))
    folded = shader.fold(sizes=sizes, colors=colours)
    if target == "-":
        sys.stdout.buffer.write(folded.data)
    else:
        write_bytes(target, folded.data)
    for note in folded.notes:
        complain(note)
    print(_summary(folded, args.json), file=sys.stderr if target == "-" else sys.stdout)
    return 0


def _by_texture(options: list[str], flag: str) -> dict[str, str]:
    values: dict[str, str] = {}
    for option in options:
        name, _, value = option.partition("=")
        if not name or not value:
            raise UsageError(f"{flag} takes TEXTURE=VALUE, not {option!r}")
        if name in values:
            raise UsageError(f"{flag} is given twice for {name}")
        values[name] = value
    return values


def _target(args: argparse.Namespace, origin: Origin, size: int) -> str:
    is_file = args.file != "-" and os.path.isfile(origin.path)
    if args.in_place:
        if not is_file or origin.member is not None or origin.offset or os.path.getsize(origin.path) != size:
            raise UsageError(f"{origin}: --in-place needs a file that holds one container and nothing else")
        return origin.path
    if is_file and would_replace(args.output, origin.path):
        raise UsageError(f"{args.output}: this is the input; to replace it, give --in-place instead of -o")
    if args.output == "-" and sys.stdout.isatty():
        raise UsageError("a container is binary, and standard output is a terminal")
    return str(args.output)


def _summary(folded: Folded, as_json: bool) -> str:
    if as_json:
        counters = {"before": dict(folded.before), "after": dict(folded.after)}
        return json.dumps(counters | {"removed": folded.removed, "notes": folded.notes})
    pairs = ((name, before, folded.after[name]) for name, before in folded.before.items())
    rows = with_changes((name, old, new) for name, old, new in pairs if old or new)
    lines = [table(rows, ("counter", "before", "after", "change"), "<>>>", indent=0)]
    if folded.removed:
        lines.append(wrapped(printable(f"No longer bound: {', '.join(folded.removed)}")))
    return "\n".join(lines)


def _print_suggestions(suggestions: list[Suggestion], as_json: bool) -> None:
    if as_json:
        for suggestion in suggestions:
            print(json.dumps(suggestion._asdict()))
    elif not suggestions:
        print("The shader binds no textures.")
    else:
        rows = [
            (it.texture, f"--{it.option} {it.name}={it.value}", it.instructions, it.fetches, it.branches, it.resources)
            if it.option
            else (it.texture, f"({it.note})", None, None, None, None)
            for it in suggestions
        ]
        header = ("texture", "saved by", "insts", "fetches", "branches", "resources")
        print(table(rows, header, "<<>>>>", indent=0, spare=("resources", "branches")))
