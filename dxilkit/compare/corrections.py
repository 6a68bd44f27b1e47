"""Repairs to each side's rows before they are paired: folder names, repeated PDBs, bad digests and lost shaders."""

import os
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, product, starmap

import numpy as np

from dxilkit.compare.sides import NO_CODE, Side
from dxilkit.counters import COUNTER_NAMES
from dxilkit.sources.files import walk
from dxilkit.sources.items import Skipped
from dxilkit.sources.reader import read_path
from dxilkit.tables import columns
from dxilkit.tables.columns import Column
from dxilkit.tables.table import Table, concatenate, from_rows

_PDB = (".pdb", ".PDB")
# A PDB's code is its shader's with calls for the debugger, which count only in insts.
_SAME_IN_A_PDB = ("stage", "model", *(name for name in COUNTER_NAMES if name != "insts"))


def with_folders(old: Side, new: Side) -> tuple[Side, Side, list[str]]:
    """Both sides, with as many folders in their rows' names as pairs the most, and any names that several files share.

    A file that was named, by a person, a shell or an earlier dxilkit's wildcard, has its folders only in `path`.
    """
    ways = list(product(_namings(old.table, new.table), _namings(new.table, old.table)))
    if len(ways) == 1:
        return old, new, []
    before, after = max(ways, key=lambda names: len(set(names[0]).intersection(names[1])))
    old, new = _with(old, name=before), _with(new, name=after)
    counts = (Counter(name for _, name in set(_files(side.table))) for side in (old, new))
    return old, new, sorted(name for side in counts for name in side if side[name] > 1)


def _namings(table: Table, other: Table) -> list[Column]:
    """The rows' names: below the folder that all their files share, below each folder above that, and as they are."""
    names = table.columns["name"]
    roots = {_path(path, name).removesuffix(name) for (path, name), _ in groupby(_files(table))}
    if len(roots) < 2 and (_has_folders(table) or not _has_folders(other)):
        return [names]
    shared = len(os.path.commonprefix([root.split("/")[:-1] for root in roots]))  # noqa: RUF071 (of lists)
    paths = list(starmap(_path, _files(table)))
    return [*(np.array([path.split("/", up)[-1] for path in paths], object) for up in range(shared, -1, -1)), names]


def _files(table: Table) -> Iterator[tuple[str | None, str]]:
    return zip(table.columns.get("path", table.columns["name"]), table.columns["name"], strict=True)


def _path(path: str | None, name: str) -> str:
    """A row's path with forward slashes, or its name if the path is missing or does not end in that name."""
    return path if (path := (path or "").replace("\\", "/")).endswith(name) else name


def _has_folders(table: Table) -> bool:
    return "/" in "".join(table.columns["name"])


def without_repeated_pdbs(old: Side, new: Side) -> Iterator[Side]:
    """Both sides without the rows that older baselines have for a PDB beside its shader, unless one has a partner."""
    repeats = [_repeating_pdbs(side) for side in (old, new)]
    for side, repeated, other, repeated_there in zip((old, new), repeats, (new, old), repeats[::-1], strict=True):
        if repeated.any():
            needed = set(_places(other.table.take(~repeated_there)))
            unneeded = np.array([place not in needed for place in _places(side.table)])
            side = side._replace(table=side.table.take(~(repeated & unneeded)))
        yield side


def _repeating_pdbs(side: Side) -> Column:
    is_pdb = np.array([(member or name).endswith(_PDB) for name, member in _places(side.table)], bool)
    is_pdb &= not side.roots  # a scan leaves them out by itself
    if is_pdb.any():
        figures = columns.numbered(zip(*map(side.table.values, _SAME_IN_A_PDB), strict=True))
        is_pdb &= np.isin(figures, figures[~is_pdb]) & (side.table.columns["insts"] >= 0)
    return is_pdb


def _places(table: Table) -> Iterator[tuple[str, str | None]]:
    return zip(table.columns["name"], table.columns["member"], strict=True)


def with_wrong_digests(side: Side, other: Side) -> Side:
    """Mark a shader as damaged if its bytes are new and its digest is wrong: a flipped bit may break nothing else."""
    found = side.table.columns
    wrong = np.flatnonzero(found.get("digest_status", np.empty(0, object)) == "wrong")
    errors = found["error"].copy()
    for row in wrong[~np.isin(found["hash"][wrong], other.table.columns["hash"])] if len(wrong) else ():
        # The hash tells this damage from the other side's, which would excuse it.
        errors[row] = errors[row] or f"its digest is not that of its bytes, whose hash is {found['hash'][row].decode()}"
    return _with(side, error=errors)


def with_lost_shaders(side: Side, missing: dict[str, set[str | None]]) -> Side:
    """Add an error row for each missing shader whose file or member is still there. `missing` has members by name.

    A scan passes over what looks like no shader and is not named like one, so such a file has no row.
    """
    with_rows, lost = set(side.table.column("name")), list[dict[str, str | None]]()
    for file in walk(side.roots):
        if (name := _spelled(file.name)) in missing and os.path.isfile(file.path) and not name.endswith(_PDB):
            skipped = (item for item in read_path(file.path) if isinstance(item, Skipped) and not item.fails)
            named = {item.origin.member and _spelled(item.origin.member): item for item in skipped}
            reasons = {key: item.reason for key, item in named.items() if (key in missing[name] if key else item.known)}
            if name not in with_rows:
                reasons = {None: next((item.reason for item in named.values()), NO_CODE)}
            lost += ({"name": name, "member": member, "error": reason} for member, reason in reasons.items())
    if not lost:
        return side
    rows = from_rows(side.table.columns, [list(map(row.get, side.table.columns)) for row in lost])
    return side._replace(table=concatenate([side.table, rows]))


def _spelled(name: str) -> str:
    """A name as a scan's rows have it."""
    return columns.storable(name).replace("\\", "/")


def _with(side: Side, **replaced: Column) -> Side:
    return side._replace(table=side.table.with_columns(replaced))
