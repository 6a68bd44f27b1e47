"""From a path or a buffer to shaders."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from itertools import chain, islice, repeat
from typing import TYPE_CHECKING, Any

from dxilkit.container.pdb import PdbFinder
from dxilkit.errors import InputError, UsageError
from dxilkit.shader import Shader
from dxilkit.sources.files import File, Path
from dxilkit.sources.items import Found, Item
from dxilkit.sources.pdb import each_shader_once
from dxilkit.sources.reader import BUFFER, read_buffer, read_path
from dxilkit.sources.search import find, find_in_file, find_one
from dxilkit.sources.wildcards import expand

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer
    from typing_extensions import TypeIs

    from dxilkit.sources.rows import Row


def load(source: "Path | ReadableBuffer | Row", *, member: str | int | None = None, pdb: Path | None = None) -> Shader:
    """The shader in a file or buffer: a container, bare bitcode, a PDB, or a pack. Or that of a scan's row.

    `member` picks from a pack with several: a name, a wildcard pattern, or a position from 0. `pdb` is the shader's
    PDB or a folder to look for it in, which gives a stripped shader its names back.
    """
    if isinstance(source, str | os.PathLike):
        path, *others = expand([os.fsdecode(source)])
        if others:
            raise UsageError(f"{os.fsdecode(source)}: matches {len(others) + 1:,} files, and one is needed")
        item = find_one(read_path(path), path, member)
    elif isinstance(source, Mapping):
        [item] = _of_rows([source], member)
    elif not _is_buffer(source):
        raise UsageError(f"load takes a path, bytes or one row, not a {type(source).__name__}; load_all takes many")
    else:
        item = find_one(read_buffer(source), BUFFER, member)
    return shader_maker(pdb)(item)


def load_all(
    source: "Path | ReadableBuffer | Iterable[Path] | Iterable[Row]",
    *,
    member: str | int | None = None,
    pdb: Path | None = None,
    on_error: Callable[[InputError], None] | None = None,
    exclude: str | Iterable[str] = (),
) -> Iterator[Shader]:
    """Every container in a buffer, in files and folders, or in a scan's rows, one at a time and in a stable order.

    A PDB is left out if its shader is there too, and otherwise comes last.
    Damage, and a pack whose shaders cannot be read, raise an error, or go to `on_error` and cost only themselves.
    `exclude` has patterns of files to leave out.
    """
    found: Iterable[tuple[File, Item]]
    if _is_buffer(source):
        found = zip(repeat(File(BUFFER, BUFFER, True, None)), find_in_file(read_buffer(source), BUFFER, member))
    else:
        given: Iterator[Any] = iter([source] if isinstance(source, str | os.PathLike | Mapping) else source)
        first = list(islice(given, 1))
        if first and isinstance(first[0], Mapping):
            return _shaders(_of_rows(chain(first, given), member or exclude or None), shader_maker(pdb), on_error)
        found = find(expand(map(os.fsdecode, chain(first, given)), exclude), member)
    return _shaders((item for _, item in each_shader_once(found)), shader_maker(pdb), on_error)


def _is_buffer(source: Any) -> "TypeIs[ReadableBuffer]":
    try:
        memoryview(source)
    except TypeError:
        return False
    return True


def _of_rows(rows: "Iterable[Row]", picks: object) -> Iterator[Item]:
    from dxilkit.sources.rows import items_of_rows

    if picks is not None:
        raise UsageError("member and exclude pick from files; to pick rows, use the table's where")
    return items_of_rows(rows)


def shader_maker(pdb: Path | None) -> Callable[[Item], Shader]:
    """Makes a shader of an item, or raises the item's error. All its shaders share one listing of `pdb`."""
    return partial(_shader, None if pdb is None else PdbFinder(pdb))


def _shader(finder: PdbFinder | None, item: Item) -> Shader:
    if not isinstance(item, Found):
        raise item.error
    return Shader(item.data, item.origin, pdb=finder)


def _shaders(
    items: Iterable[Item], make: Callable[[Item], Shader], on_error: Callable[[InputError], None] | None
) -> Iterator[Shader]:
    for item in items:
        try:
            shader = make(item)
        except InputError as error:
            if on_error is None:
                raise
            on_error(error)
        else:
            yield shader
