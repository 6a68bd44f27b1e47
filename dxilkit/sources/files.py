"""The files below some paths, lazily and in a stable order."""

import os
from collections.abc import Iterable, Iterator
from typing import NamedTuple

STDIN = "-"


class File(NamedTuple):
    path: str
    name: str  # below the root, with "/"; the base name of a root that is a file
    named: bool  # a root, as opposed to something found in a folder
    problem: str | None  # why this folder could not be listed


class _Folder(NamedTuple):
    prefix: str  # its path, ending in a separator
    name: str  # below the root, ending in "/"
    real: str  # its path with links resolved
    entries: Iterator[str]


def walk(roots: Iterable[str | os.PathLike[str]]) -> Iterator[File]:
    """Each root that is no folder, unchecked, and the regular files below each that is, sorted by `name`."""
    for root in map(os.fsdecode, roots):
        if root != STDIN and os.path.isdir(root):
            yield from _walk_folder(root)
        else:
            yield File(root, os.path.basename(root), True, None)


def _walk_folder(root: str) -> Iterator[File]:
    real_root = real_folder(root)
    outside: set[str] = set()
    stack: list[_Folder] = []
    yield from _enter(stack, root, "", real_root)
    while stack:
        prefix, below, real_parent, entries = stack[-1]
        for entry in entries:
            if entry[-1] != "/":
                yield File(prefix + entry, below + entry, False, None)
                continue
            path = prefix + entry[:-1]
            real = real_folder(path)  # which sees through Windows junctions too
            linked = real != real_parent + os.path.normcase(entry)
            inside = real.startswith(real_root)
            # What lies inside the root is found under its own name, and a link to above the root is a loop.
            if real in outside or (linked and (inside or real_root.startswith(real))):
                continue
            if not inside:
                outside.add(real)
            yield from _enter(stack, path, below + entry, real)
            break
        else:
            stack.pop()


def real_folder(folder: str) -> str:
    """The path with links resolved and a separator at its end, so that `startswith` tells what lies in it."""
    return os.path.join(os.path.normcase(os.path.realpath(folder)), "")


def _enter(stack: list[_Folder], path: str, name: str, real: str) -> Iterator[File]:
    """Push a folder, or give the reason why it cannot be listed."""
    try:
        stack.append(_Folder(os.path.join(path, ""), name, real, iter(_listing(path))))
    except OSError as error:
        yield File(path, name[:-1] or ".", not name, f"cannot list this folder: {error.strerror}")


def _listing(path: str) -> list[str]:
    """Sorted names of files and folders. A folder's ends in "/", which makes the order that of whole paths."""
    names = []
    with os.scandir(path) as entries:
        for entry in entries:
            try:
                if entry.is_file():
                    names.append(entry.name)
                elif entry.is_dir():
                    names.append(entry.name + "/")
            except OSError:  # a link that leads to itself, or through a closed folder
                continue
    names.sort()
    return names
