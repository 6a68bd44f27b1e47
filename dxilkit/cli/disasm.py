"""`dxilkit disasm`: the text that `dxc -dumpbin` prints."""

import argparse
import sys

from dxilkit.cli.inputs import add_options, one_shader
from dxilkit.cli.terminal import complain
from dxilkit.errors import UsageError
from dxilkit.output import would_replace, write_bytes
from dxilkit.text import encode, printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a shader, a PDB, bare bitcode or a pack; - is standard input")
    parser.add_argument("-o", "--output", metavar="OUT", help="write the text to this file")
    add_options(parser, "--member", "--pdb")


def run(args: argparse.Namespace) -> int:
    shader = one_shader(args.file, args.member, args.pdb)
    sources = [shader.path, shader.pdb] if args.pdb and shader.pdb else [shader.path]
    if args.output and any(would_replace(args.output, source) for source in sources):
        raise UsageError(f"{args.output}: the output would replace the input")
    text = shader.disassemble()
    if args.output:
        write_bytes(args.output, encode(text))
    elif sys.stdout.isatty():
        print(*map(printable, text.split("\n")), sep="\n")
    else:
        sys.stdout.buffer.write(encode(f"{text}\n"))  # DXC's program adds a line end to what it prints
    for warning in shader._reflection.salvage.warnings:
        complain(f"{shader.origin}: warning: {warning}")
    return 0
