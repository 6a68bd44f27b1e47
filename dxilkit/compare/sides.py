"""One side of a diff, read as a table."""

import os
from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeAlias

from dxilkit.bulk.scan import Path, available, input_paths, scan_batches, without_excluded
from dxilkit.errors import InputError, UsageError
from dxilkit.sources.items import OUT_OF_REACH
from dxilkit.sources.wildcards import excluding
from dxilkit.tables import columns
from dxilkit.tables.saved.reader import saved_columns
from dxilkit.tables.table import Table, concatenate, narrowed

Source: TypeAlias = Path | Iterable[Path] | Table

COLUMNS = tuple(name for name in columns.STANDARD if name not in ("schema", "path"))
OPTIONAL = ("path", "digest_status", *columns.COST)
NO_CODE = "it holds no shader code"


class Side(NamedTuple):
    title: str
    table: Table
    roots: tuple[str, ...] = ()  # the paths that were scanned just now: not saved scans
    file: str | None = None  # the one file that all the rows come from, if that is what was named
    member: str | None = None

    @property
    def out_of_reach(self) -> list[str]:
        """A line for each file whose shaders could not be read. Unlike damage, the other side does not excuse it."""
        failed = self.table.take(self.table.column("error").astype(bool))
        errors = zip(failed.values("name"), failed.values("error"), strict=True)
        return list(dict.fromkeys(f"{name}: {error}" for name, error in errors if error.startswith(OUT_OF_REACH)))


def read_side(
    source: Source,
    member: str | None = None,
    jobs: int | None = None,
    progress: Callable[[int, int | None], None] | None = None,
    extra: Iterable[str] = (),
    shrink: Callable[[Table], Table] = lambda batch: batch,
    exclude: str | Iterable[str] = (),
) -> Side:
    """`extra` columns are read unless a saved scan lacks them. A lone file with no readable shader is an error."""
    if isinstance(source, Table):
        if missing := [name for name in COLUMNS if name not in source.columns]:
            raise UsageError(f"a table to compare needs the columns {', '.join(missing)}")
        [title] = excluding(["<table>"], exclude)
        kept = source.select(name for name in source.columns if name in COLUMNS + OPTIONAL)
        return Side(title, without_excluded(kept, title))
    paths = excluding(input_paths(source), exclude)
    names = [*COLUMNS, *available(paths, [*OPTIONAL, *extra])]
    batches = scan_batches(paths, names, member=member, jobs=jobs, progress=progress)
    table = concatenate(narrowed(shrink(batch)) for batch in batches)
    roots = tuple(path for path in paths if saved_columns(path) is None)
    file = roots[0] if len(paths) == len(roots) == 1 and not os.path.isdir(roots[0]) else None
    errors = table.column("error")
    if file is not None and all(errors):
        raise InputError(errors[0] if len(table) else next(iter(table.census.skipped), NO_CODE), file)
    return Side(str(paths[0]) if len(paths) == 1 else f"<{len(paths):,} paths>", table, roots, file, member)
