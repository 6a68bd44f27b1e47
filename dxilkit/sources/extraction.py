"""Writes each container as a file of its own, under a name that is safe on every platform."""

import os
import re
import unicodedata
import zlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby, islice

from dxilkit import output, text
from dxilkit.container.container import MAGIC, read_container, read_part_table
from dxilkit.errors import Error, FormatError, InputError, UsageError
from dxilkit.sources.files import STDIN, File, real_folder
from dxilkit.sources.items import Found, Item, Skipped
from dxilkit.sources.search import find
from dxilkit.stages import PROFILES

_STAGE_TAGS = {stage: f".{profile}" for profile, stage in PROFILES.items()}
_CODELESS_SUFFIXES = {"root signature": ".rts", "reflection": ".refl"}
_OLD_SUFFIXES = re.compile(r"(?<=.)(\.(dxil|dxbc|cso|fxc|bin|bc|o|rts|refl|h|inc))?(\.(gz|zst|xz|bz2|lz4))?$", re.I)
_FORBIDDEN = frozenset('<>:"/\\|?*')
_DEVICE = re.compile(r"(CON|PRN|AUX|NUL|CONIN\$|CONOUT\$|(COM|LPT)[\d¹²³]) *(\.|$)", re.I)
# With the output folder in front, a path should still fit the 260 characters that many Windows programs allow.
_LONGEST_NAME, _LONGEST_FOLDERS = 80, 140


def extract(
    roots: Sequence[str], folder: str, *, member: str | None = None, part: str | None = None
) -> Iterator[str | InputError | Skipped | None]:
    """Give each path written; None for a container without `part`; each error; and notes on packs met in folders."""
    return write_each(find(roots, member, without=real_folder(folder)), OutputFolder(folder, roots), part)


def write_each(
    found: Iterable[tuple[File, Item]], target: "OutputFolder", part: str | None = None
) -> Iterator[str | InputError | Skipped | None]:
    for file, pairs in groupby(found, key=lambda pair: pair[0]):
        items = (item for _, item in pairs)
        first = list(islice(items, 2))
        for item in chain(first, items):
            if not isinstance(item, Found):
                yield item if isinstance(item, Skipped) and not (file.named or item.fails) else item.error
            elif (data := item.data if part is None else _part(item, part)) is None:
                yield None
            else:
                *folders, stem = _place(file, item, alone=len(first) == 1)
                stage, suffix = _kind(item)
                bare_stem = _OLD_SUFFIXES.sub("", stem, count=1)
                # What was a file keeps its name. Other names, such as a permutation's, may be shared by stages.
                stem = bare_stem if bare_stem != stem else stem + stage
                yield target.write(folders, stem, suffix if part is None else f".{_safe(part)}", data)


def _part(found: Found, name: str) -> bytes | None:
    if not found.data.startswith(MAGIC):
        return None
    parts = read_part_table(found.data, found.origin)[1]
    return next((found.data[at : at + size] for code, at, size in parts if code.upper() == name.upper()), None)


def _place(file: File, found: Found, *, alone: bool) -> list[str]:
    """A container's output folders and name. A pack becomes a folder, unless it has just one, unnamed container."""
    steps = ("stdin" if file.path == STDIN else file.name).split("/")
    inner = [step for step in re.split(r"[/\\]", found.origin.member or "") if step.strip(".")]
    return steps + (inner or ([] if alone else [f"{found.origin.offset:08x}"]))


def _kind(found: Found) -> tuple[str, str]:
    """The two ends of a container's file name: its stage, as in `.ps`, and its suffix."""
    try:
        container = read_container(found.data, found.origin)
    except FormatError:
        return "", ".bin"
    if container.program is None:
        return "", _CODELESS_SUFFIXES.get(container.contents, ".bin")
    suffix = ".bc" if container.bare else f".{container.program.format}"
    return _STAGE_TAGS.get(container.program.stage or "", ""), suffix


def _safe(name: str) -> str:
    """One step of a path that is valid on Windows, macOS and Linux."""
    safe = "".join(letter if letter.isprintable() and letter not in _FORBIDDEN else "_" for letter in name)
    safe = safe.strip(". ") or "_"
    if len(safe.encode()) > _LONGEST_NAME:
        safe = f"{safe.encode()[: _LONGEST_NAME - 9].decode(errors='ignore')}-{_digest(name)}"
    return f"_{safe}" if _DEVICE.match(safe) or safe.startswith("-") else safe


def _digest(name: str) -> str:
    return f"{zlib.crc32(text.encode(name)):08x}"


class OutputFolder:
    """The output folder. A name is used once, whatever its case, and never if it leads out or to an input."""

    def __init__(self, folder: str, roots: Sequence[str]) -> None:
        self._folder, self._real = folder, real_folder(folder)
        inputs = {real_folder(root) for root in roots if root != STDIN}
        if self._real in inputs:
            raise UsageError(f"{folder}: the output folder cannot be an input too")
        self._inputs = {root for root in inputs if root.startswith(self._real)}
        self._uses: dict[str, int] = {}

    def write(self, folders: list[str], stem: str, suffix: str, data: bytes) -> str:
        # Only files have dots, so a folder's name is never a file's.
        steps = [_safe(step.replace(".", "_")) for step in folders]
        if len("/".join(steps)) > _LONGEST_FOLDERS:
            steps = [steps[0], _digest("/".join(folders))]
        folder = os.path.join(self._folder, *steps)
        path = self._unused(os.path.join(folder, _safe(stem)), suffix)
        output.make_folder(folder)
        output.write_bytes(path, data)
        return path

    def _unused(self, stem: str, suffix: str) -> str:
        path = stem + suffix
        wanted = _folded(path)
        while _folded(path) in self._uses or self.is_input(path):
            self._uses[wanted] = self._uses.get(wanted, 1) + 1
            path = f"{stem}-{self._uses[wanted]}{suffix}"
        self.reserve(path)
        return path

    def reserve(self, path: str) -> None:
        self._uses[_folded(path)] = 1

    def is_input(self, path: str) -> bool:
        real = real_folder(path)
        if not real.startswith(self._real):
            raise Error(f"{path}: cannot write: a link leads out of the output folder")
        return os.path.lexists(path) and any(map(real.startswith, self._inputs))


def _folded(path: str) -> str:
    return unicodedata.normalize("NFD", path).casefold()
