"""From a path or a buffer to shaders."""

import os
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, TypeAlias

from dxilkit.bulk.sources.finding import find, find_in_file
from dxilkit.bulk.sources.items import Damaged, Found, Item, Skipped
from dxilkit.bulk.sources.reading import read_buffer, read_path
from dxilkit.bulk.sources.selecting import Listing
from dxilkit.container.header import read_part_table
from dxilkit.errors import InputError, UsageError
from dxilkit.shader import Shader

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

Path: TypeAlias = str | os.PathLike[str]


def load(source: "Path | ReadableBuffer", *, member: str | int | None = None, pdb: Path | None = None) -> Shader:
    """The shader in a file or buffer: a container, bare bitcode, a PDB, or a pack.

    `member` picks from a pack with several: a name, a wildcard pattern, or a position from 0. `pdb` is the shader's
    PDB or a folder to look for it in, which gives a stripped shader its names back.
    """
    if isinstance(source, str | os.PathLike):
        path = os.fsdecode(source)
        items = read_path(path)
    else:
        path, items = "<bytes>", read_buffer(memoryview(source))
    return _shader(_only(find_in_file(items, path, member), path, member), pdb)


def load_all(
    source: "Path | ReadableBuffer",
    *,
    member: str | int | None = None,
    pdb: Path | None = None,
    on_error: Callable[[InputError], None] | None = None,
) -> Iterator[Shader]:
    """Every container in a file, folder or buffer, one at a time and in a stable order.

    Damage, and a pack whose shaders cannot be read, raise an error, or go to `on_error` and cost only themselves.
    """
    if isinstance(source, str | os.PathLike):
        items: Iterable[Item] = (item for _, item in find([source], member))
    else:
        items = find_in_file(read_buffer(memoryview(source)), "<bytes>", member)
    for item in items:
        try:
            shader = _shader(item, pdb)
        except InputError as error:
            if on_error is None:
                raise
            on_error(error)
        else:
            yield shader


def _shader(item: Item, pdb: Path | None) -> Shader:
    if not isinstance(item, Found):
        raise item.error
    return Shader(item.data, item.origin, pdb=pdb)


def _only(items: Iterable[Item], path: str, member: str | int | None) -> Item:
    """The one program, or failing that the one container, or failing that the reason for there being none."""
    listing, best, best_rank, ties = Listing(), None, -1, 0
    for item in items:
        if not isinstance(item, Skipped):
            listing.add(item.origin)
        rank = _rank(item)
        if rank > best_rank:
            best, best_rank, ties = item, rank, 0
        ties += rank == best_rank > 0
    if ties > 1 and member is None:
        raise UsageError(f"{path}: holds several shaders; pick one member by name or position: {listing}")
    if ties > 1:
        raise UsageError(
            f"{path}: {member!r} picks {ties:,} members; give one's full name, or its position in the file"
        )
    assert best is not None
    return best


def _rank(item: Item) -> int:
    if isinstance(item, Skipped):
        return 0
    if isinstance(item, Damaged) or not item.data.startswith(b"DXBC"):
        return 2
    return 1 + any(
        name in ("DXIL", "ILDB", "SHEX", "SHDR") for name, _, _ in read_part_table(item.data, item.origin)[1]
    )
