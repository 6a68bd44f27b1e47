"""Paths that match a pattern. `glob` would follow link loops without end under `**`, so the walker takes that part."""

import glob
import os
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatch
from functools import partial

from dxilkit.sources.files import Root, walk


def expand(arguments: Iterable[str], exclude: str | Iterable[str] = ()) -> list[str]:
    """Expand wildcards, since Windows shells do not. A pattern that matches nothing stays, and fails when read."""
    return excluding([path for argument in arguments for path in _matches(argument) or [argument]], exclude)


def excluding(roots: list[str], exclude: str | Iterable[str]) -> list[str]:
    """The same roots, which leave out the files that match these patterns wherever they are walked."""
    patterns = [_steps(pattern) for pattern in ([exclude] if isinstance(exclude, str) else exclude)]
    if not patterns:
        return roots
    marked = [root if isinstance(root, Root) else Root(root) for root in roots]
    for root in marked:
        root.leaves_out = partial(_is_excluded, list(filter(None, patterns)))
    return [*marked]


def _is_excluded(patterns: list[list[str]], path: str, name: str) -> bool:
    """A pattern matches a file or a folder at any depth. Only one of several steps can reach above the root."""
    return any(_match_ends(_steps(path if len(pattern) > 1 else name), ["**", *pattern]) for pattern in patterns)


def _steps(path: str) -> list[str]:
    return [step for step in path.replace("\\", "/").split("/") if step not in ("", os.curdir)]


def _matches(pattern: str) -> list[str]:
    if not _has_any(pattern, "*?[") or os.path.lexists(pattern):
        return []
    # Brackets are more often part of a folder's name than a set of characters, so they are tried as that first.
    paths, wildcards = _matching(pattern.replace("[", "[[]")), "*?"
    if not paths and "[" in pattern:
        paths, wildcards = _matching(pattern), "*?["
    fixed = pattern
    while _has_any(fixed, wildcards):
        fixed = os.path.dirname(fixed)
    return [_named(path, fixed) for path in paths]


def _has_any(path: str, wildcards: str) -> bool:
    return any(wildcard in os.path.splitdrive(path)[1] for wildcard in wildcards)  # a long Windows path starts with ?


def _named(path: str, fixed: str) -> Root:
    match, name = Root(path), os.path.relpath(path, fixed or os.curdir)
    match.name = "" if name == os.curdir else name.replace(os.sep, "/")
    return match


def _matching(pattern: str) -> list[str]:
    """Sorted, hidden ones included. What lies in a folder that `**` matched is left out, so as not to be read twice."""
    steps = pattern.replace(os.sep, "/").split("/")
    if "**" not in steps:
        return sorted(glob.glob(pattern, include_hidden=True))
    at = steps.index("**")
    roots = glob.glob("/".join([*steps[:at], ""]), include_hidden=True) if at else [""]
    return sorted({path for root in roots for path in _below(root, list(filter(None, steps[at:])))})


def _below(root: str, pattern: Sequence[str]) -> Iterator[str]:
    for file in walk([root or os.curdir]):
        steps = file.name.split("/")
        if ends := _match_ends(steps, pattern):
            yield os.path.join(root, *steps[: min(ends)]) or os.curdir
        elif file.problem:  # what it holds might match
            yield file.path


def _match_ends(steps: Sequence[str], pattern: Sequence[str]) -> set[int]:
    """Each count of leading steps that the pattern matches."""
    ends = {0}
    for wanted in pattern:
        if wanted == "**" and ends:
            ends = set(range(min(ends), len(steps) + 1))
        else:
            ends = {
                end + 1 for end in ends if end < len(steps) and (steps[end] == wanted or fnmatch(steps[end], wanted))
            }
    return ends
