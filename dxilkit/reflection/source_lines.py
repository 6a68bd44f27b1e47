"""Where instructions came from: the files, lines and functions of debug information, and the lines' text."""

import posixpath
import re
from collections.abc import Iterable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dxilkit import limits
from dxilkit.container.build_info import SourceFile
from dxilkit.ir.metadata import DebugNode, Location
from dxilkit.ir.module import Module
from dxilkit.native import NONE

_LINE_END = re.compile(r"\r\n?|\n")
_LINE_DIRECTIVE = re.compile(r'\s*#\s*line\s+([0-9]{1,9})\s*(?:"(.*)")?')


class Place(NamedTuple):
    file: str | None = None
    line: int | None = None
    functions: tuple[str, ...] = ()  # the one that holds the line, then those that it was inlined into


def places_of(module: Module) -> tuple[list[Place], NDArray[np.intp]]:
    """The distinct places, of which the first is nowhere, and each instruction's number among them."""
    rows, records, words = module.tables.instructions, module.tables.records, module.tables.words
    located = np.flatnonzero(rows["location"] != NONE)
    starts = records["start"][rows["location"][located]]  # of [line, column, scope, inlined at]
    keys = np.column_stack([rows["body"][located].astype(np.uint64), *(words[starts + field] for field in (0, 2, 3))])
    _, firsts, kinds = np.unique(keys, axis=0, return_index=True, return_inverse=True)
    numbers = np.zeros(len(rows), np.intp)
    numbers[located] = 1 + kinds.ravel()
    names: dict[object, str] = {}
    locations = map(module.location, rows["location"][located[firsts]].tolist())
    return [Place(), *(_place(location, names) if location else Place() for location in locations)], numbers


def twin_locations(module: Module, debug: Module) -> list[Location | None]:
    """The location of each instruction of a stripped module, from the same code with debug information."""
    debug = Module(debug.bitcode, debug.origin, debug.part)
    notes = [one for one in debug.functions if (one.name or "").startswith("llvm.dbg.")]
    twins = np.delete(debug.tables.instructions, [call.index for one in notes for call in one.users])
    if not all(np.array_equal(twins[field], module.tables.instructions[field]) for field in ("opcode", "operation")):
        raise debug.error("its instructions are not those of the program, so they give no source lines")
    return list(map(debug.location, twins["location"].tolist()))


def _place(location: Location, names: dict[object, str]) -> Place:
    scopes, caller = [location.scope], location.inlined_at
    while caller and len(scopes) < limits.MAX_METADATA_DEPTH:
        scopes.append(_field(caller, "scope"))
        caller = _field(caller, "inlinedAt")
    functions = filter(None, (_function(scope, names) for scope in scopes))
    return Place(location.file, location.line if location.file else None, tuple(dict.fromkeys(functions)))


def _function(scope: object, names: dict[object, str]) -> str:
    """The name of the function around a scope. `names` keeps each answer, so that no path is walked twice."""
    path = []
    while scope not in names:
        names[scope] = _field(scope, "name") or ""
        path.append(scope)
        scope = scope if names[scope] else _field(scope, "scope")
    names.update(dict.fromkeys(path, names[scope]))
    return names[scope]


def _field(node: object, name: str) -> Any:
    return node.fields.get(name) if isinstance(node, DebugNode) else None


class SourceText:
    """The lines of a build's sources. Some compilers place code where `#line` says, and others where it stands."""

    def __init__(self, sources: Iterable[SourceFile]) -> None:
        self._files = {_plain(name): _LINE_END.split(text) for name, text in sources}

    def line(self, file: str, number: int) -> str | None:
        if (lines := self._files.get(_plain(file))) is None:
            return self._directed.get((_plain(file), number))
        return lines[number - 1].strip() if 0 < number <= len(lines) else None

    @cached_property
    def _directed(self) -> dict[tuple[str, int], str]:
        found = {}
        for file, lines in self._files.items():
            number = 1
            for line in lines:
                if directive := _LINE_DIRECTIVE.match(line):
                    file, number = _plain(directive[2] or file), int(directive[1])
                else:
                    found[file, number], number = line.strip(), number + 1
        return found


def _plain(path: str) -> str:
    """A source file's path in one spelling, since DXC uses several."""
    return posixpath.normpath(path.replace("\\", "/")).lower()
