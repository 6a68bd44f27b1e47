"""Which source a scanned shader is a permutation of, and with which defines."""

import os
import re
import sys
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from xxhash import xxh3_64_hexdigest

from dxilkit.errors import InputError, UsageError
from dxilkit.tables.columns import storable
from dxilkit.tables.saved import csv_format
from dxilkit.tables.saved.cells import Malformed
from dxilkit.tables.saved.reader import blaming
from dxilkit.tables.table import Table
from dxilkit.text import plural

# A comma parts two words only if an option or a define follows it, since float3(1,2,3) is one value.
_WORD = re.compile(r'(?:"[^"]*"|,(?![\s/-]|[A-Za-z_]\w*(?:[=,;\s]|$)|$)|[^\s,;])+')
_SPACED = re.compile(r"(?<=\w)\s+=\s*")
_DEFINE = re.compile(r"([A-Za-z_]\w*)(?:=(.*))?", re.DOTALL)
_OUTPUT = re.compile(r"[-/](?:F(?:[odhce]|re|rs|sh)|Vn)(.*)", re.DOTALL)  # names a file or variable to write
_MEMBER = re.compile(r"(.*/)?([A-Za-z_][\w ]*=[^/]*)", re.DOTALL)
_HEADINGS = ("name", "flags", "defines", "source")


class Permutation(NamedTuple):
    source: str  # all else that decides the code
    defines: tuple[str, ...]  # each as X=1

    def of(self, source: str) -> "Permutation":
        return Permutation(sys.intern(f"{source}\0{self.source}"), self.defines)


@lru_cache(4096)  # many sources are built with the same flags
def _from_flags(text: str) -> Permutation:
    """The permutation that a compiler's command line makes, or a list such as `A=1;B`."""
    return _from_words([word.replace('"', "") for word in _WORD.findall(_SPACED.sub("=", text))])


def _from_words(words: list[str]) -> Permutation:
    defines, others, pending = {}, [], iter(words)
    is_list = not any(word.startswith(("-", "/")) for word in words)  # on a command line, `main` is no define
    for word in pending:
        is_option = word.startswith(("-D", "/D"))
        define = _DEFINE.fullmatch(word[2:] or next(pending, "") if is_option else word)
        if define and (is_option or is_list or define[2] is not None):
            defines[define[1]] = sys.intern(f"{define[1]}={'1' if define[2] is None else define[2]}")
        elif output := _OUTPUT.fullmatch(word):
            if not output[1]:
                next(pending, None)
        elif not word.startswith(("-Q", "/Q")):  # those strip or embed parts, and leave the code alone
            others.append(word)
    return Permutation("\0".join(others), tuple(defines.values()))


class StoredDefines:
    """Shaders' defines from their names in a pack, or else from debug information, for which files are read again."""

    def __init__(self, pdb: str | None) -> None:
        from dxilkit.sources.load import shader_maker

        self._pdb, self._maker = pdb, lru_cache(16)(shader_maker)
        self._maker(pdb)  # a wrong folder is refused before any file is read
        self._built = lru_cache(1)(self._debug_defines)  # the rows of a file come together

    def of(self, batch: Table) -> Iterator[Permutation | None]:
        debug = batch.values("debug_bytes") if "debug_bytes" in batch.columns else [0] * len(batch)
        for path, member, key, has_debug in zip(*map(batch.values, ("path", "member", "hash")), debug, strict=True):
            if named := _MEMBER.fullmatch(member or ""):
                yield _from_flags(named[2]).of(f"{path}/{named[1]}")
            else:
                yield self._built(path).get(key) if (has_debug or self._pdb) and os.path.isfile(path or "") else None

    def refusal(self, example: str) -> str:
        return (
            f"--defines: no shader, such as {example}, has defines in its member's name or in debug information: "
            "give --pdb DIR, or a table with the columns name and flags"
        )

    def remarks(self) -> list[str]:
        return []

    def _debug_defines(self, path: str) -> dict[str, Permutation]:
        """The permutation of each container in a file that has debug information, by the container's hash."""
        from dxilkit.sources.search import find

        found, make = {}, self._maker(self._pdb or os.path.dirname(path) or os.curdir)
        for _, item in find([path]):
            with suppress(InputError):  # the shader is counted among those with no known defines
                if build := (shader := make(item)).build:
                    words = [*build.arguments, *(f"-D{define}" for define in build.defines)]
                    source = f"{build.sources[0].name if build.sources else ''}\0{build.entry}"
                    found[xxh3_64_hexdigest(shader.data)] = _from_words(list(map(storable, words))).of(source)
        return found


class ListedDefines:
    """Shaders' defines from a CSV or TSV with the columns `name`, `flags`, and optionally `source`."""

    def __init__(self, path: str) -> None:
        self._path, self._listed = path, dict[str, Permutation]()
        with blaming(path):
            if os.path.isdir(path):
                raise UsageError(f"--defines {path}: this is a folder, not a table; put --defines after the paths")
            headings = {one.strip(' "').lower(): one for one in reversed(csv_format.header(path, _HEADINGS))}
            wanted = [headings.get("name"), headings.get("flags", headings.get("defines"))]
            if None in wanted:
                raise Malformed("it is not a CSV or TSV table of defines: it has no header with name and flags")
            self._has_sources = "source" in headings
            wanted.append(headings.get("source", wanted[0]))
            for line, *cells in csv_format.rows(path, list(filter(None, wanted)), _HEADINGS):
                name, flags, source = (storable(str(cell).replace("\xa0", " ").strip()) for cell in cells)
                found = _from_flags(flags).of(_folded(source) if self._has_sources else "")
                if name and self._listed.setdefault(_folded(name), found) != found:
                    raise Malformed(f"line {line}: {name:.80} is listed before, with other flags")
        self._unmatched = set(self._listed)

    def of(self, batch: Table) -> Iterator[Permutation | None]:
        for path, name, member in zip(*map(batch.values, ("path", "name", "member")), strict=True):
            key = next(filter(self._listed.__contains__, _spellings(os.path.abspath(path or name), member)), "")
            self._unmatched.discard(key)
            yield self._listed.get(key)

    def refusal(self, example: str) -> str:
        listed = f"it lists {next(iter(self._listed))!r}" if self._listed else "it has no rows"
        return f"{self._path}: this table matches no shader: {listed}, and the first shader is {example!r}"

    def remarks(self) -> list[str]:
        count = len(self._unmatched)
        remarks = [f"no shader matches {plural(count, 'row')}, such as {min(self._unmatched)}"] if count else []
        if not self._has_sources:
            remarks.append("with no column named source, shaders whose other flags agree count as one source")
        return [f"{self._path}: {remark}" for remark in remarks]


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold().replace("\\", "/").removeprefix("./")


def _spellings(path: str, member: str | None) -> Iterable[str]:
    """What a table may call a shader, the longest first: any tail of its path, with or without its suffixes."""
    places = [f"{path}[{member}]", f"{path}/{member}"] if member else []
    for whole in map(_folded, [*places, path]):
        stem = os.path.splitext(whole)[0]
        forms, start = (whole, stem, os.path.splitext(stem)[0]), 0
        for step in whole.split("/"):
            for form in forms:
                yield form[start:]
            start += len(step) + 1
