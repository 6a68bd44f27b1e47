"""`dxilkit disasm`: the text that `dxc -dumpbin` or `fxc /dumpbin` prints."""

import argparse
import sys
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

from dxilkit.cli.inputs import add_options, expand
from dxilkit.cli.shaders import Shaders
from dxilkit.cli.terminal import complain, place
from dxilkit.errors import UsageError
from dxilkit.output import replacing, would_replace
from dxilkit.shader import Shader
from dxilkit.sources.search import find
from dxilkit.text import encode, printable


class _Listing(NamedTuple):
    text: str
    warnings: tuple[str, ...]
    pdb: str | None


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="shaders, PDBs, packs or folders; - is standard input")
    parser.add_argument("-o", "--output", metavar="OUT", help="write the text to this file")
    parser.add_argument("--readable", action="store_true", help="show floats in decimal, and name what the code reads")
    add_options(parser, "--member", "--exclude", "--pdb", "--jobs")


def run(args: argparse.Namespace) -> int:
    found = find(expand(args.files, args.exclude), args.member)
    first = list(islice(found, 2))
    shaders = Shaders(chain(first, found), args.pdb)
    texts = _texts(shaders, args, is_alone=len(first) == 1)
    if (opening := next(texts, None)) is None:
        if not shaders.exit_code:
            raise UsageError(f"{', '.join(args.files)}: there is no code to disassemble")
        return 2
    if args.output:
        with replacing(args.output) as draft, open(draft, "wb") as file:
            file.write(encode(opening))
            file.writelines(encode(f"\n{text}") for text in texts)
    elif sys.stdout.isatty():
        for text in chain([opening], texts):
            print(*map(printable, text.split("\n")), sep="\n")
    else:  # the compilers' programs add a line end to what they print
        sys.stdout.buffer.writelines(encode(f"{text}\n") for text in chain([opening], texts))
    return shaders.exit_code


def _texts(shaders: Shaders, args: argparse.Namespace, is_alone: bool) -> Iterator[str]:
    for _, found, listing in shaders.map(partial(_listing, args.readable, is_alone), args.jobs):
        if args.output and any(would_replace(args.output, path) for path in (found.origin.path, listing.pdb or "")):
            raise UsageError(f"{args.output}: the output would replace an input")
        for warning in listing.warnings:
            complain(f"{found.origin}: warning: {warning}")
        if listing.text:
            yield listing.text


def _listing(readable: bool, is_alone: bool, shader: Shader, _: object) -> _Listing:
    """A shader's listing. Among several, a comment names each, and a container with no code is only a warning."""
    if not is_alone and shader.contents != "program":
        return _Listing("", (f"it holds only {shader.contents}".replace("only no", "no"),), None)
    text, warnings = shader.disassemble(readable=readable), tuple(shader._reflection.salvage.warnings)
    heading = "" if is_alone else f"{';' if shader.format == 'dxil' else '//'} ==== {place(shader.origin)}\n"
    return _Listing(heading + text, warnings, shader.pdb if shader._pdb else None)
