"""`dxilkit inspect`: what a shader is, costs, binds and uses."""

import argparse

from dxilkit.cli.inputs import Shaders, add_member_option, add_pdb_option
from dxilkit.cli.terminal import complain
from dxilkit.errors import InputError
from dxilkit.shader import Shader


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="a shader, PDB, pack or folder; - is standard input")
    shown = parser.add_mutually_exclusive_group()
    shown.add_argument("--json", action="store_true", help="print everything, as one JSON object a line")
    shown.add_argument(
        "-a", "--all", action="store_true", help="add buffer layouts, hashes, every opcode and every part"
    )
    shown.add_argument("--sources", action="store_true", help="print the sources in a PDB or debug build instead")
    add_member_option(parser)
    add_pdb_option(parser)


def run(args: argparse.Namespace) -> int:
    shaders = Shaders(args.files, args.member, args.pdb)
    gap = ""
    for shader in shaders:
        try:
            text, warnings = _render(shader, args), shader.warnings
        except InputError as error:
            shaders.fail(error)
            continue
        print(gap + text)
        gap = "" if args.json else "\n"
        for warning in warnings:
            complain(f"{shader.origin}: warning: {warning}")
    return shaders.exit_code


def _render(shader: Shader, args: argparse.Namespace) -> str:
    if args.json:
        import json

        return json.dumps(shader.to_dict())
    if not (args.all or args.sources):
        from dxilkit.cli.inspect_summary import summary

        return summary(shader)
    from dxilkit.cli.inspect_detail import detail, sources

    return detail(shader) if args.all else sources(shader)
