"""One side of a diff: a table, and the way back to its shaders for what the table does not say."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import numpy as np
from xxhash import xxh3_64_hexdigest

from dxilkit.bulk.batches import Request
from dxilkit.bulk.scan import input_paths, scan_batches, without_excluded
from dxilkit.bulk.scheduler import Cache, scan_files
from dxilkit.bulk.workers import threads
from dxilkit.errors import InputError, UsageError
from dxilkit.sources.files import File, Path, walk
from dxilkit.sources.items import OUT_OF_REACH, Found
from dxilkit.sources.reader import read_path
from dxilkit.sources.wildcards import excluding
from dxilkit.tables import columns
from dxilkit.tables.saved.reader import available, saved_columns
from dxilkit.tables.table import Table, concatenate, empty, narrowed

if TYPE_CHECKING:
    from dxilkit.shader import Shader

Source: TypeAlias = Path | Iterable[Path] | Table

COLUMNS = tuple(name for name in columns.STANDARD if name not in ("schema", "path"))
OF_ALTERED = (*columns.COST, *columns.INTERFACE)  # what every diff asks of the shaders whose bytes changed
NO_CODE = "it holds no shader code"


class Side(NamedTuple):
    title: str
    table: Table
    roots: tuple[str, ...] = ()  # the paths that were scanned just now
    saved: tuple[str, ...] = ()  # those that are saved scans
    file: str | None = None  # the one file that all the rows come from, if that is what was named
    member: str | None = None
    jobs: int | None = None

    @property
    def out_of_reach(self) -> list[str]:
        """A line for each file whose shaders could not be read. Unlike damage, the other side does not excuse it."""
        failed = self.table.take(self.table.column("error").astype(bool))
        errors = zip(failed.values("name"), failed.values("error"), strict=True)
        return list(dict.fromkeys(f"{name}: {error}" for name, error in errors if error.startswith(OUT_OF_REACH)))

    def offers(self, names: Iterable[str]) -> list[str]:
        """Those of these columns that reading the side again would give."""
        return available(self.saved, names) if self.roots or self.saved else []

    def read_again(self, names: Sequence[str], rows: Table, paths: Iterable[str | None]) -> Table:
        """These columns for `rows`, from the files at `paths`. They are null for a shader that is not found again."""
        wanted = ["hash", *names]
        found = [empty(wanted), *(map(narrowed, scan_batches(self.saved, wanted)) if self.saved else ())]
        with threads(self.jobs) as workers:
            batches = scan_files(self._files(set(paths)), Request.for_columns(wanted, self.member), workers, Cache())
            found += (narrowed(batch.select(wanted)) for batch in batches)
        table = concatenate([*found, Table({name: columns.nulls(name, 1) for name in wanted})])
        order = np.argsort(table.columns["hash"], kind="stable")
        at = order[np.searchsorted(table.columns["hash"], rows.columns["hash"], sorter=order) % len(table)]
        return narrowed(table.take(np.where(table.columns["hash"][at] == rows.columns["hash"], at, -1)).select(names))

    def shaders(
        self, paths: Collection[str | None], hashes: set[str], pdb: Path | None = None
    ) -> "Iterator[tuple[str, Shader]]":
        """A shader for each of these hashes that the files at `paths` still have."""
        from dxilkit.sources.load import shader_maker  # a diff of builds seldom needs a Shader

        make = shader_maker(pdb)
        for item in (item for file in self._files(paths) for item in read_path(file.path)):
            if isinstance(item, Found) and (key := xxh3_64_hexdigest(item.data)) in hashes:
                hashes.remove(key)
                with suppress(InputError):
                    yield key, make(item)

    def _files(self, paths: Collection[str | None]) -> Iterator[File]:
        """The side's files that have these values of `path`, without pipes, which cannot be read again."""
        files = walk(self.roots if paths else ())
        return (file for file in files if columns.storable(file.path) in paths and os.path.isfile(file.path))


def read_side(
    source: Source,
    member: str | None = None,
    jobs: int | None = None,
    progress: Callable[[int, int | None], None] | None = None,
    extra: Iterable[str] = (),
    shrink: Callable[[Table], Table] = lambda batch: batch,
    exclude: str | Iterable[str] = (),
) -> Side:
    """Scan one side, with the `extra` columns unless a saved scan lacks them. A lone unreadable file is an error."""
    if isinstance(source, Table):
        if missing := [name for name in COLUMNS if name not in source.columns]:
            raise UsageError(f"a table to compare needs the columns {', '.join(missing)}")
        [title] = excluding(["<table>"], exclude)
        return Side(title, without_excluded(source, title))
    paths = excluding(input_paths(source), exclude)
    saved = tuple(path for path in paths if saved_columns(path) is not None)
    roots = tuple(path for path in paths if path not in saved)
    can_wait = not saved and all(os.path.isdir(path) or os.path.isfile(path) for path in roots)
    names = available(saved, ["path", "digest_status", *(() if can_wait else OF_ALTERED), *columns.stored(extra)])
    batches = scan_batches(paths, [*dict.fromkeys([*COLUMNS, *names])], member=member, jobs=jobs, progress=progress)
    table = concatenate(narrowed(shrink(batch)) for batch in batches)
    file = roots[0] if len(paths) == len(roots) == 1 and not os.path.isdir(roots[0]) else None
    errors = table.column("error")
    if file is not None and all(errors):
        raise InputError(errors[0] if len(table) else next(iter(table.census.skipped), NO_CODE), file)
    title = str(paths[0]) if len(paths) == 1 else f"<{len(paths):,} paths>"
    return Side(title, table, roots, saved, file, member, jobs)
