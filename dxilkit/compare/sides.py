"""One side of a diff, read as a table."""

import os
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeAlias

from dxilkit.bulk.scan import scan_batches
from dxilkit.errors import InputError, UsageError
from dxilkit.sources.files import File, walk
from dxilkit.sources.items import Skipped
from dxilkit.sources.reader import read_path
from dxilkit.sources.search import find_in_file
from dxilkit.tables import columns
from dxilkit.tables.saved.reader import saved_columns
from dxilkit.tables.table import Table, concatenate

Path: TypeAlias = str | os.PathLike[str]
Source: TypeAlias = Path | Iterable[Path] | Table
Progress: TypeAlias = Callable[[int, int | None], None]

COLUMNS = tuple(name for name in columns.STANDARD if name not in ("schema", "path"))
_NO_CODE = "it holds no shader code"


class Side(NamedTuple):
    title: str
    table: Table
    roots: tuple[str, ...]  # the paths that were scanned just now: not saved scans
    file: str | None  # the one file that all the rows come from, if that is what was named
    member: str | None = None


def read_side(
    source: Source, member: str | None = None, jobs: int | None = None, progress: Progress | None = None
) -> Side:
    if isinstance(source, Table):
        if missing := [name for name in COLUMNS if name not in source.columns]:
            raise UsageError(f"a table to compare needs the columns {', '.join(missing)}")
        return Side("<table>", source.select(COLUMNS), (), None)
    paths = [os.fsdecode(path) for path in ([source] if isinstance(source, str | bytes | os.PathLike) else source)]
    return side_of(paths, member, scan_batches(paths, COLUMNS, member=member, jobs=jobs, progress=progress))


def side_of(paths: Sequence[str], member: str | None, batches: Iterable[Table]) -> Side:
    """Raises InputError if the side is one file, and no shader in it can be read."""
    table = concatenate(
        Table({name: columns.narrowed(column) for name, column in batch.columns.items()}, batch.census)
        for batch in batches
    )
    roots = tuple(path for path in paths if saved_columns(path) is None)
    file = roots[0] if len(paths) == len(roots) == 1 and not os.path.isdir(roots[0]) else None
    errors = table.column("error")
    if file is not None and all(errors):
        reason = errors[0] if len(table) else next(iter(table.census.skipped), _NO_CODE)
        raise InputError(reason, file)
    return Side(paths[0] if len(paths) == 1 else f"<{len(paths):,} paths>", table, roots, file, member)


def with_lost_shaders(side: Side, missing: dict[str, set[str | None]]) -> Side:
    """Add an error row for each missing shader whose file or member is still there. `missing` has members by name.

    A scan passes over whatever does not look like a shader, so one that was emptied or overwritten has no row.
    """
    with_rows = set(side.table.column("name"))
    lost: list[dict[str, str | None]] = []
    for file in walk(side.roots):
        name = _spelled(file.name)
        if name in missing and os.path.isfile(file.path):
            reasons = _lost_members(file, missing[name]) if name in with_rows else {None: _why_empty(file)}
            lost += ({"name": name, "member": member, "error": reason} for member, reason in reasons.items())
    if not lost:
        return side
    rows = Table({name: columns.from_values(name, [row.get(name) for row in lost]) for name in side.table.columns})
    return side._replace(table=concatenate([side.table, rows]))


def _lost_members(file: File, members: set[str | None]) -> dict[str | None, str]:
    """Why some of `members` gave no shader. The key None is for a part of the file that cannot be read."""
    skipped = (item for item in read_path(file.path) if isinstance(item, Skipped))
    named = ((item.origin.member and _spelled(item.origin.member), item) for item in skipped)
    return {member: item.reason for member, item in named if (member in members if member else item.known)}


def _why_empty(file: File) -> str:
    item = next(find_in_file(read_path(file.path), file.path, None))
    return item.reason if isinstance(item, Skipped) else _NO_CODE


def _spelled(name: str) -> str:
    """A name as a scan's rows have it."""
    return columns.storable(name).replace("\\", "/")
