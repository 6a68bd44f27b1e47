"""`dxilkit emit`: source text for the application that runs the shaders."""

import argparse
from collections.abc import Iterator

from dxilkit.cli import inputs
from dxilkit.cli.terminal import complain
from dxilkit.errors import InputError, UsageError
from dxilkit.generate.header import emit_header
from dxilkit.generate.input_layout import emit_input_layout
from dxilkit.generate.root_signature import emit_root_signature
from dxilkit.output import would_replace, write_bytes
from dxilkit.shader import Shader
from dxilkit.sources.items import Skipped
from dxilkit.sources.load import shader_maker
from dxilkit.sources.pdb import each_shader_once
from dxilkit.sources.search import find

_GENERATORS = {"header": emit_header, "root-signature": emit_root_signature, "input-layout": emit_input_layout}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("what", choices=_GENERATORS, help="C++ structs and bindings, HLSL text, or a C++ array")
    parser.add_argument("files", nargs="+", metavar="FILE", help="shaders, folders, packs or wildcards")
    parser.add_argument("-o", "--output", default="-", metavar="OUT", help="the file to write (default: print it)")
    inputs.add_options(parser, "--member", "--exclude", "--pdb")


def run(args: argparse.Namespace) -> int:
    emitted = _GENERATORS[args.what](_shaders(args))
    for note in emitted.notes:
        complain(note)
    if args.output == "-":
        print(emitted.text, end="")
    else:
        write_bytes(args.output, emitted.text.encode())
    return 0


def _shaders(args: argparse.Namespace) -> Iterator[Shader]:
    """The input shaders. One that cannot be read raises, since the text must cover them all."""
    make, is_empty = shader_maker(args.pdb), True
    for file, item in each_shader_once(find(inputs.expand(args.files, args.exclude), args.member)):
        if isinstance(item, Skipped) and not (file.named or item.fails):
            complain(item.error)
        elif would_replace(args.output, file.path):
            raise UsageError(f"{args.output}: this is an input, which is never replaced")
        elif (shader := make(item)).stage:
            is_empty = False
            yield shader
        elif file.named and item.origin.member is None:
            raise InputError(f"it describes no shader: it holds {shader.contents}", str(shader.origin))
    if is_empty:
        raise UsageError(f"{', '.join(args.files)}: no shaders")
