"""The files below some paths, lazily and in a stable order."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import BinaryIO, NamedTuple, TypeAlias

Path: TypeAlias = str | os.PathLike[str]

STDIN = "-"

# Shaders are found by content. A suffix only tells a shader that was lost from a file that never was one.
_ALWAYS_SHADERS = "dxil|dxbc|cso|qsb|mgfxo|ushaderbytecode"
_OFTEN_SHADERS = r"bin|fxc|fxo|vso|pso|d3d12\.cache|sodb|rdc|assets|bundle|unity3d|pak|utoc|pck|vcs"
# macOS keeps the attributes of `a.dxil` in `._a.dxil`, in archives and on other systems' disks.
_NAME = r"(?is)(?>.*[/\\])?+(?!\._).*\.(%s)(\.(gz|zst|xz|bz2|lz4))?"
promises_shaders = partial(re.fullmatch, _NAME % _ALWAYS_SHADERS)
suggests_shaders = partial(re.fullmatch, _NAME % f"{_ALWAYS_SHADERS}|{_OFTEN_SHADERS}|zip|tar|tgz")
names_shaders = partial(re.fullmatch, _NAME % f"{_ALWAYS_SHADERS}|{_OFTEN_SHADERS}" + "|.*shader.*")


class File(NamedTuple):
    path: str
    name: str  # below the root or a wildcard's fixed folders, with "/"; the base name of a file that was named
    named: bool  # a root, as opposed to something found in a folder
    problem: str | None  # why this folder could not be listed
    member: str | None = None  # its root's `member`


class Root(str):
    """A path that was given as an input, with what else its argument and options said."""

    name = ""  # if a wildcard matched it: its part below the pattern's fixed folders, with "/"
    member: str | None = None  # what to pick from this file, in place of the member that is picked from all
    leaves_out: Callable[[str, str], bool] | None = None  # whether a file, by its path and name, is excluded


class Pipe(Root):
    """The path of a pipe that is open already, since its start had to be looked at."""

    stream: BinaryIO


class _Folder(NamedTuple):
    prefix: str  # its path, ending in a separator
    name: str  # below the root, ending in "/"
    real: str  # its path with links resolved
    entries: Iterator[str]


def walk(roots: Iterable[Path], without: str | None = None) -> Iterator[File]:
    """Each root that is no folder, unchecked, and the regular files below each that is, sorted by `name`.

    `without` is the `real_folder` of a folder to leave out.
    """
    for root in map(os.fsdecode, roots):
        name = root.name if isinstance(root, Root) else ""
        if root != STDIN and os.path.isdir(root):
            yield from not_excluded(root, _walk_folder(root, name and f"{name}/", without))
        else:
            member = root.member if isinstance(root, Root) else None
            yield from not_excluded(root, [File(root, name or os.path.basename(root), True, None, member)])


def with_member(argument: str) -> str:
    """The root that `pack.zip[blur.dxil]` or `game.exe@0x40` stands for. Any other path is given back as it is."""
    if ("@0x" in argument or argument.endswith("]")) and not os.path.lexists(argument):
        for start in re.finditer(r"[\[@]", argument):
            root, rest = Root(argument[: start.start()]), argument[start.start() :]
            if (label := re.fullmatch(r"(?s)(?:\[(.+)\])?(@0x[0-9a-f]+)?", rest)) and os.path.isfile(root):
                root.member = "".join(label.groups(""))
                return root
    return argument


def not_excluded(root: str, files: Iterable[File]) -> Iterable[File]:
    leaves_out = root.leaves_out if isinstance(root, Root) else None
    return (file for file in files if not leaves_out(file.path, file.name)) if leaves_out else files


def _walk_folder(root: str, name: str, without: str | None) -> Iterator[File]:
    real_root = real_folder(root)
    passed = {without}
    stack: list[_Folder] = []
    yield from _enter(stack, root, name, real_root)
    while stack:
        prefix, below, real_parent, entries = stack[-1]
        for entry in entries:
            if entry[-1] != "/":
                yield File(prefix + entry, below + entry, False, None)
                continue
            path = prefix + entry[:-1]
            # Resolving a path visits each folder above it, so only links are resolved.
            linked = _is_link(path)
            real = real_folder(path) if linked else real_parent + os.path.normcase(entry)
            inside = real.startswith(real_root)
            # What lies inside the root is found under its own name, and a link to above the root is a loop.
            if real in passed or (linked and (inside or real_root.startswith(real))):
                continue
            if not inside:
                passed.add(real)
            yield from _enter(stack, path, below + entry, real)
            break
        else:
            stack.pop()


def _is_link(path: str) -> bool:
    """Unlike `os.path.islink`, true of Windows junctions too."""
    try:
        return bool(os.readlink(path))
    except (OSError, ValueError):
        return False


def real_folder(folder: str) -> str:
    """The path with links resolved and a separator at its end, so that `startswith` tells what lies in it."""
    return os.path.join(os.path.normcase(os.path.realpath(folder)), "")


def _enter(stack: list[_Folder], path: str, name: str, real: str) -> Iterator[File]:
    """Put a folder on the walk's stack, or yield it with the reason why it cannot be listed."""
    try:
        stack.append(_Folder(os.path.join(path, ""), name, real, iter(_listing(path))))
    except OSError as error:
        yield File(path, name[:-1] or ".", not stack, f"cannot list this folder: {error.strerror}")


def _listing(path: str) -> list[str]:
    """Sorted names of files and folders. A folder's ends in "/", which makes the order that of whole paths."""
    with os.scandir(path) as entries:
        return sorted(filter(None, map(_listed_name, entries)))


def _listed_name(entry: os.DirEntry[str]) -> str | None:
    """An entry's name, or None for a pipe or device. A broken link is listed only if it is named like a shader."""
    try:
        if entry.is_file():
            return entry.name
        if entry.is_dir():
            return entry.name + "/"
        entry.stat()
    except OSError:
        return entry.name if suggests_shaders(entry.name) else None
    return None
