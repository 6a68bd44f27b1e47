"""`strip` and `sign`, of one file or of a whole build."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from typing import NamedTuple, TypeAlias

from dxilkit import limits, native
from dxilkit.bulk.workers import in_processes
from dxilkit.container.container import MAGIC, SIZE_AT, signed
from dxilkit.container.pdb import PdbFinder
from dxilkit.errors import InputError, Origin, UsageError
from dxilkit.output import would_replace, write_bytes
from dxilkit.rewrite.strip import stripped
from dxilkit.sources.extraction import OutputFolder, write_each
from dxilkit.sources.files import File, Path, Root, real_folder, walk
from dxilkit.sources.glance import file_start
from dxilkit.sources.items import Damaged, Found, Item, Skipped, runs
from dxilkit.sources.search import find, items_of
from dxilkit.sources.wildcards import expand

OnError: TypeAlias = Callable[[InputError], None]

_TASK_FILES = 256
_RUN_BYTES = 512 << 10  # checked in one native call
_FIRST_READ = 64 << 10
_MOST_PADDING = 4096
_CREATING = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)


class Shipped(NamedTuple):
    """What `strip` or `sign` wrote."""

    files: int
    size: int  # of them all, in bytes
    saved: dict[str, int]  # bytes, for each of debug, reflection, root_signature and private that was found
    left_out: int  # PDBs, reflection blobs, bare bitcode, and packs with no shader to read


def strip(
    paths: Path | Iterable[Path],
    output: Path,
    *,
    debug: bool = False,
    reflection: bool = False,
    root_signature: bool = False,
    private: bool = False,
    member: str | int | None = None,
    exclude: str | Iterable[str] = (),
    pdb: Path | None = None,
    jobs: int | None = None,
    on_error: OnError | None = None,
) -> Shipped:
    """Write these shaders, signed and without the parts named. With none named, only the root signature stays.

    A shader that is refused raises an error, or goes to `on_error` and costs only itself.
    """
    asked = {"debug": debug, "reflection": reflection, "root_signature": root_signature, "private": private}
    kinds = set(filter(asked.get, asked)) or asked.keys() - {"root_signature"}
    return _Run(_Edit(kinds, False, pdb), on_error).write(_roots(paths, exclude), os.fsdecode(output), member, jobs)


def sign(
    paths: Path | Iterable[Path],
    output: Path,
    *,
    edited: bool = False,
    member: str | int | None = None,
    exclude: str | Iterable[str] = (),
    pdb: Path | None = None,
    jobs: int | None = None,
    on_error: OnError | None = None,
) -> Shipped:
    """Write these shaders with their digests, unless `check` finds them damaged. `edited` excuses a wrong digest."""
    return _Run(_Edit(set(), edited, pdb), on_error).write(_roots(paths, exclude), os.fsdecode(output), member, jobs)


def _roots(paths: Path | Iterable[Path], exclude: str | Iterable[str]) -> list[str]:
    return expand(map(os.fsdecode, [paths] if isinstance(paths, str | os.PathLike) else paths), exclude)


class _Edit:
    """Strips the parts of these `kinds` from a container, and signs it."""

    def __init__(self, kinds: set[str], edited: bool, pdb: Path | None) -> None:
        self._kinds, self._edited, self._pdb = kinds, edited, None if pdb is None else PdbFinder(pdb)

    def apply(self, found: Found, digest_status: str | None, totals: Counter[str]) -> bytes | None:
        """The new container, which is added to `totals`. None if it is not one to ship."""
        origin, data = found
        if digest_status == "wrong" and not self._edited:
            advice = "if that was meant, run `dxilkit sign --edited`"
            raise InputError(f"its digest is wrong, so it has changed since it was signed; {advice}", str(origin))
        if not (result := data.startswith(MAGIC) and stripped(data, self._kinds)):
            totals["left_out"] += 1
            return None
        data, saved = result
        data = signed(data)
        # Stripping a shader whose digest holds vouches for nothing that its signer did not.
        if digest_status != "valid" or not self._kinds or self._pdb:
            self._refuse_damage(data, origin)
        for key, count in [("files", 1), ("size", len(data)), *saved]:
            totals[key] += count
        return data

    def _refuse_damage(self, data: bytes, origin: Origin) -> None:
        from dxilkit.shader import Shader  # signed shaders are stripped without it

        for found in Shader(data, origin, self._pdb).check():
            if found.severity == "error" or found.rule == "damaged-extra":
                raise InputError(f"not signed, since check finds [{found.rule}]: {found.message}", str(origin))


class _Run:
    """One `strip` or `sign`: finds the containers, names their outputs and keeps the totals."""

    def __init__(self, edit: _Edit, on_error: OnError | None) -> None:
        self._edit, self._on_error, self._totals = edit, on_error, Counter[str]()

    def write(self, roots: list[str], output: str, member: str | int | None, jobs: int | None) -> Shipped:
        is_one_file = len(roots) == 1 and not os.path.isdir(roots[0]) and not (type(roots[0]) is Root and roots[0].name)
        if is_one_file and os.path.basename(output) and not os.path.isdir(output):
            self._write_file(roots[0], output, member)
        else:
            target = OutputFolder(output, roots)
            files = walk(roots, real_folder(output))
            packs = files if member is not None else self._write_lone(files, output, target, jobs)
            self._write_members(((file, item) for file in packs for item in items_of(file, member)), target)
        totals = self._totals
        return Shipped(
            totals.pop("files", 0), totals.pop("size", 0), left_out=totals.pop("left_out", 0), saved={**totals}
        )

    def _write_file(self, path: str, output: str, member: str | int | None) -> None:
        """Write the one input. `output` is a file for one container, and a folder for a pack of several."""
        if would_replace(output, path):
            raise UsageError(f"{output}: this is the input, which is never replaced")
        found = find([path], member)
        first = list(islice(found, 2))
        if len(first) > 1:
            self._write_members(chain(first, found), OutputFolder(output, [path]))
            return
        for _, item in self._edited(first):
            if isinstance(item, Found):
                write_bytes(output, item.data)
            else:
                self._report(item.error)

    def _write_lone(self, files: Iterable[File], folder: str, target: OutputFolder, jobs: int | None) -> list[File]:
        """Write each file that is one container under its own name, and return the other files."""
        others, distinct = [], self._first_of_each_name(files)
        tasks = iter(lambda: list(islice(distinct, _TASK_FILES)), [])
        first = list(islice(tasks, 2))
        work = partial(_do_task, self._edit, folder, target)
        for task, (outcomes, totals) in in_processes(work, chain(first, tasks), jobs if first[1:] else 1):
            self._totals.update(totals)
            for file, outcome in zip(task, outcomes, strict=True):
                if outcome is None:
                    others.append(file)
                elif isinstance(outcome, InputError):
                    self._report(outcome)
                else:
                    target.reserve(outcome)
        return others

    def _first_of_each_name(self, files: Iterable[File]) -> Iterator[File]:
        paths: dict[str, str] = {}
        for file in files:
            earlier = paths.get(name := os.path.normcase(file.name))
            if earlier is None or not _lone_container(file).data:
                paths[name] = file.path
                yield file
            elif not would_replace(earlier, file.path):
                self._report(InputError(f"not written, since {earlier} takes its name in the output", file.path))

    def _write_members(self, found: Iterable[tuple[File, Item]], target: OutputFolder) -> None:
        for outcome in write_each(self._edited(found), target):
            if isinstance(outcome, InputError):
                self._report(outcome)
            elif isinstance(outcome, Skipped):
                self._totals["left_out"] += 1

    def _edited(self, found: Iterable[tuple[File, Item]]) -> Iterator[tuple[File, Item]]:
        for file, item in found:
            try:
                if not isinstance(item, Found):
                    yield file, item
                elif data := self._edit.apply(item, _digest_statuses([item])[0], self._totals):
                    yield file, item._replace(data=data)
            except InputError as error:
                yield file, Damaged(item.origin, error)

    def _report(self, error: InputError) -> None:
        if self._on_error is None:
            raise error
        self._on_error(error)


def _do_task(
    edit: _Edit, folder: str, target: OutputFolder, files: list[File]
) -> tuple[list[str | InputError | None], Counter[str]]:
    """For each file: the path written, why it is refused, or None if it is no lone container."""
    outcomes: list[str | InputError | None] = []
    totals, prefix = Counter[str](), os.path.join(folder, "")
    for run in runs(zip(files, map(_lone_container, files), strict=True), _TASK_FILES, _RUN_BYTES):
        for (file, found), status in zip(run, _digest_statuses([found for _, found in run]), strict=True):
            path = prefix + file.name.replace("/", os.sep)
            try:
                if status and (data := edit.apply(found, status, totals)):
                    _write(path, data, file, target)
                outcomes.append(status and path)
            except InputError as error:
                outcomes.append(error)
    return outcomes, totals


def _lone_container(file: File) -> Found:
    """The container that a file is, but for any padding. Empty for other files, which are left to `sources`."""
    data = b""
    if not (file.problem or file.member) and (not file.named or os.path.isfile(file.path)):
        data = file_start(file.path, _FIRST_READ) or b""
    size = int.from_bytes(data[SIZE_AT : SIZE_AT + 4], "little") if data.startswith(MAGIC) else 0
    if len(data) == _FIRST_READ and 0 < size <= limits.MAX_HELD_BYTES:
        data = file_start(file.path, size + _MOST_PADDING) or b""
    is_alone = len(data) < size + _MOST_PADDING and data.find(MAGIC, size) < 0
    return Found(Origin(file.path), data[:size] if is_alone else b"")


def _digest_statuses(containers: list[Found]) -> list[str | None]:
    """The status of each container's digest, or None for what is no sound container."""
    rows = native.analyse([found.data for found in containers], "digest_status").tables["shaders"]
    return [native.DIGEST_STATUSES[status] for status in rows["digest_status"].tolist()]


def _write(path: str, data: bytes, source: File, target: OutputFolder) -> None:
    if not _created(path, data):  # it exists, its folder does not, or there is an error for `write_bytes` to name
        if would_replace(path, source.path) or target.is_input(path):
            raise UsageError(f"{path}: this is an input, which is never replaced")
        with suppress(OSError):
            os.makedirs(os.path.dirname(path), exist_ok=True)
        write_bytes(path, data)


def _created(path: str, data: bytes) -> bool:
    """Write a new file whole or not at all. A draft, as for a file that is replaced, would take far longer."""
    is_whole = False
    with suppress(OSError):
        descriptor = os.open(path, _CREATING, 0o666)
        try:
            is_whole = os.write(descriptor, data) == len(data)
        finally:
            os.close(descriptor)
            if not is_whole:
                os.remove(path)
        return is_whole
    return False
