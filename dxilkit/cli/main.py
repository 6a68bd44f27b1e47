"""Picks the command, and turns whatever ends it into an exit code."""

import argparse
import gc
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from dxilkit import __version__
from dxilkit.cli.terminal import complain, standard_stream
from dxilkit.errors import Error, UsageError
from dxilkit.sources.files import with_member

COMMANDS = {
    "inspect": "show what a shader is, costs, binds and uses",
    "cost": "estimate what a shader costs, and show where that comes from",
    "scan": "one row for each shader in folders, caches and archives",
    "disasm": "print the listing that DXC or FXC prints",
    "extract": "write each container found as a file of its own",
    "check": "check shaders, budgets, and whether stages fit together",
    "diff": "compare two builds",
    "report": "write a scan or a diff as one HTML page",
    "fold": "specialise a shader for textures of known size or of one colour",
    "strip": "remove debug information and reflection, and sign",
    "sign": "give containers their digest",
    "emit": "write a C++ header, a root signature or an input layout",
    "link": "drop the outputs that the next stage never reads, and pack both signatures again",
}
FAILED = 2
INTERRUPTED = 130
_INPUTS = ("file", "files", "path", "paths", "stages", "old", "new", "baseline")  # the arguments that name shaders
_STOP_SIGNALS = ("SIGTERM", "SIGHUP", "SIGBREAK")  # each platform has some of them


def main(argv: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if argv is None else argv)
    try:
        args = _parser(arguments[0] if arguments else None).parse_args(arguments)
        for name in _INPUTS:
            if given := getattr(args, name, None):
                setattr(args, name, _input(given) if isinstance(given, str) else list(map(_input, given)))
        if not gc.isenabled():  # `console_main` paused it for the imports
            gc.freeze()
            gc.enable()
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
        complain(f"{error.filename or 'output'}: {error.strerror or error}")
        return FAILED
    return code


def console_main() -> NoReturn:
    # numpy's BLAS would start a thread for each core at import, and nothing here multiplies floats.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    sys.stdout, sys.stderr = standard_stream(sys.stdout), standard_stream(sys.stderr)
    for stop in signal.Signals:
        if stop.name in _STOP_SIGNALS and signal.getsignal(stop) == signal.SIG_DFL:
            # Exiting unwinds the command, which removes its temporary files.
            signal.signal(stop, lambda number, _: sys.exit(128 + number))
    # Modules are never garbage, and searching them as they are imported, and at exit, is a fifth of a short command.
    gc.disable()
    sys.exit(main())


def _input(argument: str) -> str:
    """A path, or a member of a pack as the views print it."""
    if (root := with_member(argument)) is not argument:
        from dxilkit.tables.saved.reader import saved_columns

        if saved_columns(root):
            raise UsageError(f"{argument}: this is a saved scan and not a pack; pick its rows with --where")
    return root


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
