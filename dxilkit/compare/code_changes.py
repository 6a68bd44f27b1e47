"""How two shaders' code differs, line by line in their readable listings.

One more instruction renumbers every later value, so lines are aligned without their values' names. Aligned lines count
as the same only if they also use the same values.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from dxilkit import limits
from dxilkit.errors import LimitError
from dxilkit.tables.columns import numbered

if TYPE_CHECKING:
    from dxilkit.shader import Shader

_CONTEXT = 2
_NO_CODE = re.compile(r"$|;(?! <label>)|[!%]|//|target |declare |attributes | +call void @llvm\.dbg\.")
_DEBUG_LOCATION = re.compile(r", !dbg ![0-9]+| ; line:[0-9]+ col:[0-9]+")
_NAME = r'(?:[-\w.$]+|"[^"]*")'
_LOCAL = re.compile(f"%{_NAME}")
_TYPE = re.compile(f"^%{_NAME}(?= = type )", re.MULTILINE)
_LABEL = re.compile(f"; <label>:([0-9]+)|({_NAME}):")
_NUMBERED_OR_COMMENT = re.compile(r"(?<=\s)[!#][0-9]+|  +; .*")


class _Line(NamedTuple):
    text: str
    form: str  # what is left without comments, and without the names of values, blocks and metadata
    names: list[tuple[int, str]]  # of values and blocks, each with the number of its function
    defined: int  # how many of those the line defines, which come first


def code_changes(old: "Shader", new: "Shader") -> list[str]:
    """Lines that start with `-` or `+`, some around them that start with a space, and `...` for each run left out."""
    lines = list(_marked(list(_code(old)), list(_code(new))))
    is_changed = np.array([line[0] != " " for line in lines] + [False] * 2 * _CONTEXT)
    is_near = np.convolve(is_changed, np.ones(2 * _CONTEXT + 1))[_CONTEXT:] > 0
    runs = groupby(zip(lines, is_near, strict=False), lambda pair: pair[1])
    shown = ([line for line, _ in run] if near else ["..."] for near, run in runs)
    return [line for run in shown for line in run] if is_changed.any() else []


def _code(shader: "Shader") -> Iterator[_Line]:
    listing = shader.disassemble(readable=True)
    if listing.count("\n") > limits.MAX_DIFFED_LINES:
        raise LimitError(f"its listing has more than {limits.MAX_DIFFED_LINES:,} lines to compare", str(shader.origin))
    types, function = set(_TYPE.findall(listing)), 0
    for text in _DEBUG_LOCATION.sub("", listing).split("\n"):
        function += (is_head := text.startswith("define "))
        if label := _LABEL.match(text):
            yield _Line(text, ":", [(function, f"%{label[1] or label[2]}")], 1)
        elif not _NO_CODE.match(text):
            code = _NUMBERED_OR_COMMENT.sub("", text)
            names = [(function, name) for name in _LOCAL.findall(code) if name not in types]
            form = _LOCAL.sub(lambda name: name[0] if name[0] in types else "%", code)
            yield _Line(text, form, names, len(names) if is_head else code.startswith("  %"))


def _marked(old: Sequence[_Line], new: Sequence[_Line]) -> Iterator[str]:
    """Both listings' lines in one sequence, each after `-`, `+` or a space."""
    from rapidfuzz.distance import Levenshtein

    forms = numbered(line.form for line in (*old, *new)).tolist()
    blocks = Levenshtein.editops(forms[: len(old)], forms[len(old) :], score_hint=0).as_matching_blocks()
    aligned = [(block.a + at, block.b + at) for block in blocks for at in range(block.size)]
    renamed = {old[one].names[at]: new[other].names[at] for one, other in aligned for at in range(old[one].defined)}
    kept, old_done, new_done = set(renamed.values()), 0, 0
    for one, other in aligned:
        uses = zip(old[one].names, new[other].names, strict=True)
        if all(renamed.get(before) == (after if after in kept else None) for before, after in uses):
            yield from (f"-{line.text}" for line in old[old_done:one])
            yield from (f"+{line.text}" for line in new[new_done:other])
            yield f" {new[other].text}"
            old_done, new_done = one + 1, other + 1
    yield from (f"-{line.text}" for line in old[old_done:])
    yield from (f"+{line.text}" for line in new[new_done:])
