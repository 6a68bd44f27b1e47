"""From a path or a buffer to shaders."""

import os
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import repeat
from typing import TYPE_CHECKING, TypeAlias

from dxilkit.container.pdb import PdbFinder
from dxilkit.errors import InputError
from dxilkit.shader import Shader
from dxilkit.sources.files import File
from dxilkit.sources.items import Found, Item
from dxilkit.sources.pdb import each_shader_once
from dxilkit.sources.reader import BUFFER, read_buffer, read_path
from dxilkit.sources.search import find, find_in_file, find_one
from dxilkit.sources.wildcards import excluding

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
        item = find_one(read_path(path), path, member)
    else:
        item = find_one(read_buffer(source), BUFFER, member)
    return shader_maker(pdb)(item)


def load_all(
    source: "Path | ReadableBuffer",
    *,
    member: str | int | None = None,
    pdb: Path | None = None,
    on_error: Callable[[InputError], None] | None = None,
    exclude: str | Iterable[str] = (),
) -> Iterator[Shader]:
    """Every container in a file, folder or buffer, one at a time and in a stable order.

    A PDB is left out if its shader is there too, and otherwise comes last.
    Damage, and a pack whose shaders cannot be read, raise an error, or go to `on_error` and cost only themselves.
    `exclude` has patterns of files to leave out.
    """
    if isinstance(source, str | os.PathLike):
        found = find(excluding([os.fsdecode(source)], exclude), member)
    else:
        found = zip(repeat(File(BUFFER, BUFFER, True, None)), find_in_file(read_buffer(source), BUFFER, member))
    return _shaders((item for _, item in each_shader_once(found)), shader_maker(pdb), on_error)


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
