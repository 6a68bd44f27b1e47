"""`dxilkit strip`: shaders without the parts that the runtime does not need."""

import argparse

from dxilkit.bulk.shipping import strip
from dxilkit.cli import sign
from dxilkit.cli.terminal import wrapped

# For each kind of part: what it holds, and what a shader without it can no longer tell.
_KINDS = {
    "debug": ("debug information", "its source, lines and build arguments, unless its PDB is at hand"),
    "reflection": ("reflection", "the names and layouts of its buffers and resources, and stored counters"),
    "root_signature": ("the root signature", "which one it needs: the application must pass it"),
    "private": ("private data", "what a tool stored in it"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    sign.add_paths(parser)
    parts = parser.add_argument_group("what to remove (default: all but the root signature)")
    for kind, (what, _) in _KINDS.items():
        parts.add_argument(f"--{kind.replace('_', '-')}", action="store_true", help=what)


def run(args: argparse.Namespace) -> int:
    saved, code = sign.ship(args, strip, **{kind: getattr(args, kind) for kind in _KINDS})
    for kind, (what, lost) in _KINDS.items():
        if kind in saved:
            print(wrapped(f"  {saved[kind]:,} bytes were {what}, without which a shader cannot tell {lost}"))
    return code
