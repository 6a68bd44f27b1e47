"""Picks the command, and turns whatever ends it into an exit code."""

import argparse
import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from dxilkit import __version__
from dxilkit.cli.terminal import complain
from dxilkit.errors import Error

COMMANDS = {
    "inspect": "show what a shader is, costs, binds and uses",
    "scan": "one row for each shader in folders, caches and archives",
    "disasm": "print the text that dxc -dumpbin prints",
    "extract": "write each container found as a file of its own",
    "check": "check shaders, budgets, and whether stages fit together",
    "diff": "compare two builds",
    "report": "write a scan or a diff as one HTML page",
    "fold": "specialise a shader for textures of known size or of one colour",
}
FAILED = 2
INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if argv is None else argv)
    args = _parser(arguments[0] if arguments else None).parse_args(arguments)
    try:
        code: int = args.run(args)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return INTERRUPTED
    except Error as error:
        complain(error)
        return FAILED
    except MemoryError:
        complain("out of memory")
        return FAILED
    except OSError as error:
        return _end_after(error)
    return code


def console_main() -> NoReturn:
    # numpy's BLAS would start a thread for each core at import, and nothing here multiplies floats.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    gc.set_threshold(50_000)  # collecting during imports, and again at exit, is a fifth of a short command's time
    code = main()
    gc.freeze()
    sys.exit(code)


def _parser(chosen: str | None) -> argparse.ArgumentParser:
    """Only the chosen command's module is imported."""
    parser = argparse.ArgumentParser(prog="dxilkit", description="Read Direct3D shader binaries without a compiler.")
    parser.add_argument("--version", action="version", version=f"dxilkit {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        # Abbreviated options would become ambiguous, and so break scripts, when a later release adds a flag.
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        if name == chosen:
            module = import_module(f"dxilkit.cli.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    return parser


def _end_after(error: OSError) -> int:
    # Windows reports a closed pipe as EINVAL.
    closed_pipe = isinstance(error, BrokenPipeError) or (os.name == "nt" and error.errno == 22 and not error.filename)
    if not closed_pipe:
        complain(f"{error.filename or 'output'}: {error.strerror or error}")
    try:
        sys.stdout.flush()
    except OSError:  # Python would flush again at exit, and print a traceback
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 0 if closed_pipe else FAILED
