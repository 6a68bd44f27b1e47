"""How every command takes its inputs: wildcards, standard input, folders, packs and their members."""

import argparse
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from dxilkit.cli.terminal import complain
from dxilkit.errors import Error, UsageError
from dxilkit.sources.items import Item, Skipped
from dxilkit.sources.wildcards import expand as expand

if TYPE_CHECKING:
    from dxilkit.shader import Shader


def add_member_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--member", metavar="NAME|N", help="pick from a pack by name, wildcard or position from 0")


def add_pdb_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--pdb", metavar="DIR", help="where to find the PDB that gives a stripped shader its names")


def one_shader(argument: str, member: str | None = None, pdb: str | None = None) -> "Shader":
    from dxilkit.sources.load import load

    paths = expand([argument])
    if len(paths) > 1:
        raise UsageError(f"{argument}: matches {len(paths):,} files, and one is needed")
    return load(paths[0], member=member, pdb=pdb)


class Shaders:
    """Every container in a command's inputs. Each failure is printed as one line, and costs only itself."""

    def __init__(self, arguments: Iterable[str], member: str | None = None, pdb: str | None = None) -> None:
        self._paths, self._member, self._pdb = expand(arguments), member, pdb
        self._read = self._failed = self._notes = 0

    def __iter__(self) -> "Iterator[Shader]":
        from dxilkit.sources.load import shaders_of

        for shader in shaders_of(self._items(), self._pdb, self._report):
            self._read += 1
            yield shader

    def fail(self, error: Error) -> None:
        """Report that the command could not use a shader that it was given."""
        self._read -= 1
        self._report(error)

    @property
    def exit_code(self) -> int:
        return exit_code(self._read, self._failed, self._notes)

    def _items(self) -> Iterator[Item]:
        from dxilkit.sources.search import find

        for file, item in find(self._paths, self._member):
            if isinstance(item, Skipped) and not file.named:
                self._notes += 1
                complain(item.error)
            else:
                yield item

    def _report(self, error: Error) -> None:
        self._failed += 1
        complain(error)


def exit_code(read: int, failed: int, notes: int) -> int:
    """0 if all was read, 1 if only some of it, and 2 if nothing. A note on a pack met in a folder is no failure."""
    if read > 0:
        return 1 if failed else 0
    return 2 if failed or notes else 0
