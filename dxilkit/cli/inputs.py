"""How every command takes its inputs: wildcards, standard input, folders, packs and their members."""

import argparse
from typing import TYPE_CHECKING

from dxilkit.cli.terminal import complain
from dxilkit.errors import Error, UsageError
from dxilkit.sources.wildcards import expand as expand

if TYPE_CHECKING:
    from dxilkit.shader import Shader


def add_member_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--member", metavar="NAME|N", help="pick from a pack by name, wildcard or position from 0")


def add_pdb_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--pdb", metavar="DIR", help="where to find the PDB that gives a stripped shader its names")


def add_jobs_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-j", "--jobs", type=_job_count, metavar="N", help="cores to use (default: all)")


def _job_count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"the number of jobs must be at least 1, and is {text}")
    return int(text)


def one_shader(argument: str, member: str | None = None, pdb: str | None = None) -> "Shader":
    from dxilkit.sources.load import load  # a plain scan needs no `Shader`

    paths = expand([argument])
    if len(paths) > 1:
        raise UsageError(f"{argument}: matches {len(paths):,} files, and one is needed")
    return load(paths[0], member=member, pdb=pdb)


class Tally:
    """What became of a command's inputs. Each failure is printed as one line, and costs only itself."""

    read = failed = notes = 0

    def report(self, error: Error, *, is_note: bool = False) -> None:
        """A note, on a pack that was met in a folder and cannot be read, is no failure."""
        self.notes += is_note
        self.failed += not is_note
        complain(error)

    @property
    def exit_code(self) -> int:
        """0 if all was read, 1 if only some of it, and 2 if nothing."""
        if self.read:
            return 1 if self.failed else 0
        return 2 if self.failed or self.notes else 0
