"""How every command takes its inputs: wildcards, standard input, folders, packs and their members."""

import argparse
from typing import Any

from dxilkit.cli.terminal import complain
from dxilkit.errors import Error, UsageError
from dxilkit.sources.wildcards import expand as expand


def _job_count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise UsageError(f"the number of jobs must be at least 1, and is {text}")
    return int(text)


_OPTIONS: dict[str, dict[str, Any]] = {
    "--member": {"metavar": "NAME|N", "help": "pick from a pack by name, wildcard or position from 0"},
    "--exclude": {"action": "append", "default": [], "metavar": "GLOB", "help": "leave these files out; repeats"},
    "--pdb": {"metavar": "DIR", "help": "where to find the PDB that gives a stripped shader its names"},
    "-j --jobs": {"type": _job_count, "metavar": "N", "help": "cores to use (default: all)"},
}


def add_options(parser: argparse.ArgumentParser, *names: str) -> None:
    """Add the shared options that have these long names."""
    for flags, settings in _OPTIONS.items():
        if flags.split()[-1] in names:
            parser.add_argument(*flags.split(), **settings)


class Tally:
    """What became of a command's inputs. Each failure is printed as one line, and costs only itself."""

    read = failed = notes = 0

    def report(self, error: Error, *, is_note: bool = False) -> None:
        """Print and count a failure, or a note: a pack that was met in a folder and has no shader to read."""
        self.notes += is_note
        self.failed += not is_note
        complain(error)

    @property
    def exit_code(self) -> int:
        """0 if all was read, 1 if only some of it, and 2 if nothing."""
        if self.read:
            return 1 if self.failed else 0
        return 2 if self.failed or self.notes else 0
