"""Runs a scan: one row for each shader in files, folders, packs and saved scans."""

import os
import re
import stat
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from itertools import groupby

from dxilkit.bulk.batches import Request
from dxilkit.bulk.plan import Plan
from dxilkit.bulk.scheduler import Cache, scan_files
from dxilkit.bulk.workers import Workers, threads
from dxilkit.errors import InputError, UnsupportedError, UsageError
from dxilkit.sources import wildcards
from dxilkit.sources.files import STDIN, File, Path, Root
from dxilkit.sources.items import Found, Skipped
from dxilkit.tables.columns import STANDARD, stored
from dxilkit.tables.saved.reader import SHADER_SUFFIXES, available, read_saved, saved_columns
from dxilkit.tables.table import Census, Table, concatenate, empty, narrowed

_DRAFT = re.compile(r"\.dxilkit-[0-9a-f]+\.tmp")  # an output that is being written


def scan(
    paths: Path | Iterable[Path],
    *,
    columns: str | Iterable[str] = (),
    where: str | None = None,
    sort: str | None = None,
    top: int | None = None,
    unique: bool = False,
    member: str | int | None = None,
    jobs: int | None = None,
    cache: Path | None = None,
    cluster: str | None = None,
    exclude: str | Iterable[str] = (),
    hash: str | Iterable[str] = (),
    select: str | Iterable[str] = (),
    group_by: str | None = None,
    defines: Path | bool = False,
    pdb: Path | None = None,
) -> Table:
    """One row for each shader in these files, folders, packs or saved scans. The options are those of the command.

    A damaged shader is a row with `error`. What gave no row is in the table's `census`.
    """
    roots = wildcards.excluding(input_paths(paths), exclude)
    plan = Plan(roots, columns, where, sort, top, unique, hash, select, group_by, defines, pdb)
    batches = scan_batches(roots, plan.needed, member=member, jobs=jobs, cache=cache, cluster=cluster)
    return concatenate(narrowed(batch.select(plan.names)) for batch in plan.results(plan.filter(batches)))


def input_paths(paths: Path | Iterable[Path]) -> list[str]:
    """One path or several, as the other functions here take them: with wildcards expanded, and each pipe opened."""
    roots = wildcards.expand(map(os.fsdecode, [paths] if isinstance(paths, str | bytes | os.PathLike) else paths))
    for at, path in enumerate(roots):
        if _is_pipe(path):
            from dxilkit.bulk.pipes import look_into

            roots[at] = pipe = look_into(path)
            pipe.leaves_out = path.leaves_out if isinstance(path, Root) else None
    return roots


def scan_batches(
    paths: Sequence[str],
    names: Sequence[str] = STANDARD,
    *,
    member: str | int | None = None,
    jobs: int | None = None,
    cache: Path | None = None,
    cluster: str | None = None,
    progress: Callable[[int, int | None], None] | None = None,
    outputs: Iterable[str] = (),
) -> Generator[Table, None, None]:
    """Rows with these columns, in a stable order and at least one batch. The cache and `outputs` are not scanned."""
    if jobs is not None and jobs < 1:
        raise UsageError(f"the number of jobs must be at least 1, and is {jobs}")
    _check_some_readable(paths, cluster)
    cache = None if cache is None else os.fsdecode(cache)
    request, own = Request.for_columns(names, member), [*outputs, *filter(None, [cache])]
    yield empty(names)
    census, rows, placed = Census(), 0, False
    is_saved = {path: saved_columns(path) is not None for path in paths}
    with ExitStack() as stack:
        if not all(is_saved.values()):
            workers, known = stack.enter_context(_workers(jobs, cluster)), stack.enter_context(_cache(cache, request))
        for saved, group in groupby(paths, is_saved.get):
            if saved:
                batches = _saved_rows(group, names, member)
            else:
                batches = scan_files(_without(workers.walk(list(group)), own), request, workers, known)
            for batch in batches:
                census.add(batch.census)
                rows += len(batch)
                placed = placed or saved or bool((batch.columns["size"] >= 0).any())
                if progress:
                    progress(max(rows + census.codeless + census.skipped.total(), census.files), None)
                yield batch.select(names)
    if len(paths) == 1 and not placed and os.path.isfile(paths[0]):
        _refuse_lone_file(paths[0], census, rows)


def _refuse_lone_file(path: str, census: Census, rows: int) -> None:
    """Raise if the only input gave no container because it is the wrong kind of file. Damage stays a row."""
    from dxilkit.sources.reader import read_path

    if not rows and census.examples:
        raise UnsupportedError("; ".join(census.examples), path)
    items = read_path(path) if rows == 1 else ()
    item = next((item for item in items if not isinstance(item, Skipped) or item.fails), None)
    if item and not isinstance(item, Found) and isinstance(item.error, UnsupportedError) and not item.origin.member:
        raise item.error


def _saved_rows(paths: Iterable[str], names: Sequence[str], member: str | int | None) -> Iterator[Table]:
    for path in paths:
        if member is not None:
            raise UsageError(f"{path}: --member picks from packs; in a saved scan, use --where \"member = '...'\"")
        places = available([path], ["path", "name"]) if isinstance(path, Root) and path.leaves_out else []
        for batch in read_saved(path, stored([*names, *places])):
            yield without_excluded(Table(batch), path)


def without_excluded(rows: Table, root: str) -> Table:
    """Those of a finished scan's rows whose files `root` does not leave out."""
    if not (isinstance(root, Root) and root.leaves_out):
        return rows
    files = zip(rows.values("path" if "path" in rows.columns else "name"), rows.values("name"), strict=True)
    return rows.take([at for at, (path, name) in enumerate(files) if not root.leaves_out(path or name, name)])


def _workers(jobs: int | None, cluster: str | None) -> AbstractContextManager[Workers]:
    if cluster is None:
        return threads(jobs)
    from dxilkit.bulk.cluster import connect

    return connect(cluster)


def _cache(path: str | None, request: Request) -> AbstractContextManager[Cache]:
    if path is None:
        return nullcontext(Cache())
    from dxilkit.bulk.cache_file import open_cache

    return open_cache(path, request)


def _check_some_readable(paths: Sequence[str], cluster: str | None) -> None:
    """Raise if none of the paths can be read. Among several, one that cannot is a row with an error."""
    if paths and not any(_readable(path) or (cluster and "://" in path) for path in paths):
        advice = "; a URL needs --cluster" if "://" in paths[0] else ""
        cause = "permission denied" if os.path.exists(paths[0]) else "no such file or folder"
        raise InputError(f"cannot read: {cause}{advice}", paths[0])


def _is_pipe(path: str) -> bool:
    is_fifo = not path.endswith(SHADER_SUFFIXES) and os.path.exists(path) and stat.S_ISFIFO(os.stat(path).st_mode)
    return path == STDIN or is_fifo


def _readable(path: str) -> bool:
    return path == STDIN or (os.path.exists(path) and os.access(path, os.R_OK))


def _without(files: Iterable[File], own: Iterable[str]) -> Iterator[File]:
    """The files, less this scan's own cache and outputs, and any output that is being written."""
    real = {os.path.normcase(os.path.realpath(path)) for path in own}
    endings = (".tmp", *(os.path.basename(path) for path in (*own, *map(os.path.realpath, own))))
    for file in files:
        suspect = file.path.endswith(endings)
        if not suspect or not (_DRAFT.search(file.name) or os.path.normcase(os.path.realpath(file.path)) in real):
            yield file
