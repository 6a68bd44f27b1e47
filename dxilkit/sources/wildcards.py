"""Paths that match a pattern. `glob` would follow link loops without end under `**`, so the walker takes that part."""

import glob
import os
from collections.abc import Iterator, Sequence
from fnmatch import fnmatch

from dxilkit.sources.files import walk


def matching(pattern: str) -> list[str]:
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


def _match_ends(steps: Sequence[str], pattern: Sequence[str]) -> set[int]:
    """Each count of leading steps that the pattern matches."""
    ends = {0}
    for wanted in pattern:
        if wanted == "**" and ends:
            ends = set(range(min(ends), len(steps) + 1))
        else:
            ends = {end + 1 for end in ends if end < len(steps) and fnmatch(steps[end], wanted)}
    return ends
