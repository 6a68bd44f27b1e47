"""`dxilkit inspect`: what a shader is, costs, binds and uses."""

import argparse
import json
from collections.abc import Callable
from functools import partial

from dxilkit.cli.inputs import add_options, expand
from dxilkit.cli.inspect_detail import detail, sources
from dxilkit.cli.inspect_summary import summary
from dxilkit.cli.shaders import Shaders
from dxilkit.cli.terminal import complain
from dxilkit.shader import Shader
from dxilkit.sources.search import find


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="a shader, PDB, pack or folder; - is standard input")
    shown = parser.add_mutually_exclusive_group()
    shown.add_argument("--json", action="store_true", help="print everything, as one JSON object a line")
    shown.add_argument(
        "-a", "--all", action="store_true", help="show whole lists, the root signature, layouts and parts"
    )
    shown.add_argument("--sources", action="store_true", help="print the sources in a PDB or debug build instead")
    add_options(parser, "--member", "--exclude", "--pdb", "--jobs")


def run(args: argparse.Namespace) -> int:
    return print_each(args, _as_json if args.json else detail if args.all else sources if args.sources else summary)


def print_each(args: argparse.Namespace, view: Callable[[Shader], str]) -> int:
    """Print a view of each shader in `args.files`, and give the exit code."""
    shaders = Shaders(find(expand(args.files, args.exclude), args.member), args.pdb)
    gap = ""
    # The other views are coloured for this process's terminal.
    for _, found, (text, warnings) in shaders.map(partial(_with_warnings, view), args.jobs if args.json else 1):
        print(gap + text)
        gap = "" if args.json else "\n"
        for warning in warnings:
            complain(f"{found.origin}: warning: {warning}")
    return shaders.exit_code


def _as_json(shader: Shader) -> str:
    return json.dumps(shader.to_dict())


def _with_warnings(view: Callable[[Shader], str], shader: Shader, _: object) -> tuple[str, tuple[str, ...]]:
    return view(shader), shader.warnings
