"""Two scans side by side: one row for each shader that either has."""

from collections.abc import Iterable, Iterator
from functools import partial, reduce
from typing import Any, NamedTuple, TypeAlias
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from dxilkit.counters import COUNTER_NAMES
from dxilkit.errors import UsageError
from dxilkit.tables import columns, fingerprints
from dxilkit.tables.columns import NULL, Column, hash_numbers, numbered
from dxilkit.tables.table import Table, concatenate, labels

SIDES = ("old", "new")
# recompiled: other bytes with the same counters    unreadable: in the new build    repaired: only in the old one
STATUSES = ("identical", "recompiled", "changed", "renamed", "added", "removed", "unreadable", "repaired")
COMPARED = STATUSES[:4]
_ALTERED = ("recompiled", "changed")  # those of them whose bytes differ
INTERFACE_PARTS = {part: column for part, (column, _) in fingerprints.PARTS.items()} | {"threads": "threads"}
FLAGS = {f"{part}_changed": [part] for part in INTERFACE_PARTS} | {"interface_changed": list(INTERFACE_PARTS)}
_PLACE = ("name", "member", "offset")
_FIELDS = (*_PLACE, "stage", "status", "was")
_ROWS_AT_ONCE = 20_000
Rows: TypeAlias = NDArray[np.int64]

ABSENT = -1


class Change(NamedTuple):
    """What happened to one shader. Its place is that in the new build, unless it was removed."""

    name: str
    member: str | None
    offset: int | None
    stage: str | None
    status: str
    was: str | None  # what a renamed shader was called
    error: str | None
    counters: dict[str, tuple[int, int]]  # old and new, of those that differ


class Move(NamedTuple):
    """One shader's value of a counter, before and after."""

    shader: str
    old: int
    new: int


class Total(NamedTuple):
    """One counter over many shaders. Those in which it changed are affected: helped if it fell, hurt if it rose."""

    old: int
    new: int
    affected_old: int
    affected_new: int
    helped: int
    hurt: int
    best: Move | None
    worst: Move | None


class Pairs:
    """Paired shaders, addressed by row number: those of the new scan in its order, and then the removed ones."""

    def __init__(self, old: Table, new: Table, keys: tuple[str, ...] = ("name", "member"), lone: bool = False) -> None:
        """`lone` says that each side is one shader, and that they pair whatever they are."""
        self.tables = {"old": old, "new": new}
        first = np.zeros(1, np.int64)
        old_rows, new_rows, renamed = (first, first, np.zeros(1, bool)) if lone else join(old, new, keys)
        self._rows = {"old": old_rows, "new": new_rows}
        self._statuses = self._classify(renamed)
        self.compared = self.having(*COMPARED)
        self.altered = self.having(*_ALTERED)
        unreadable = self.having("unreadable")
        # Those that the old build did not have with the same damage.
        self.broken = unreadable[self.column("old.error", unreadable) != self.column("new.error", unreadable)]

    def __len__(self) -> int:
        return len(self._statuses)

    def having(self, *statuses: str) -> Rows:
        return np.flatnonzero(self._has_status(statuses))

    def has(self, name: str) -> bool:
        """Whether both sides have what a column is made from, which a saved scan may lack."""
        return all(set(stored([name])) <= table.columns.keys() or not len(table) for table in self.tables.values())

    def column(self, name: str, rows: Rows | slice = slice(None)) -> Column:
        """`old.insts`, `status`, `was`, a flag, or a bare `name`: the new side's, unless the shader is gone."""
        if name in FLAGS:
            return self._flag(name, np.arange(len(self))[rows])
        if name == "was":
            former = np.array(self.labels(rows, "old."), object)
            former[self.column("status", rows) != "renamed"] = None
            return former
        if name == "status":
            return np.array(STATUSES, object)[self._statuses[rows]]
        side, _, bare = name.rpartition(".")
        if not side:
            gone = self._rows["new"][rows] == ABSENT
            found = self.column(f"new.{name}", rows)
            return np.where(gone, self.column(f"old.{name}", rows), found) if gone.any() else found
        positions = self._rows[side][rows]
        if not len(self.tables[side]):
            return columns.nulls(bare, len(positions))
        if not set(columns.stored([bare])) <= self.tables[side].columns.keys():
            raise UsageError(f"the {side} side was saved without {bare}: {columns.how_to_scan([bare])}")
        found = self.tables[side].select(columns.stored([bare])).take(positions).column(bare).astype(columns.kind(bare))
        found[positions == ABSENT] = columns.nulls(bare, 1)
        return found

    def change(self, name: str, rows: Rows) -> NDArray[np.int64]:
        """A figure's new value less its old one in each row, or 0 where a side has no value."""
        old, new = (self.column(f"{side}.{name}", rows) for side in SIDES)
        return np.where((old < 0) | (new < 0), 0, new - old)

    def values(self, name: str, rows: Rows | slice = slice(None)) -> list[Any]:
        return columns.to_values(self.column(name, rows))

    def labels(self, rows: Rows | slice = slice(None), prefix: str = "") -> list[str]:
        return labels(Table({key: self.column(prefix + key, rows) for key in _PLACE}))

    def changes(self, rows: Rows) -> Iterator[Change]:
        for step in in_steps(rows):
            counters: list[dict[str, tuple[int, int]]] = [{} for _ in step]
            for name in COUNTER_NAMES:
                moved = np.flatnonzero(self.change(name, step))
                values = (self.values(f"{side}.{name}", step[moved]) for side in SIDES)
                for position, before, after in zip(moved.tolist(), *values, strict=True):
                    counters[position][name] = before, after
            old_errors, new_errors = (self.column(f"{side}.error", step) for side in SIDES)
            errors = np.where(new_errors.astype(bool), new_errors, old_errors)
            yield from map(Change, *(self.values(name, step) for name in _FIELDS), errors, counters)

    def total(self, name: str, rows: Rows) -> Total:
        """What happened to one figure, over those of these shaders that have it on both sides."""
        old, new = (self.column(f"{side}.{name}", rows) for side in SIDES)
        known = (old >= 0) & (new >= 0)
        rows, old, new = rows[known], old[known], new[known]
        sums = (old.sum(), new.sum(), old[old != new].sum(), new[old != new].sum())
        helped, hurt = int((new < old).sum()), int((new > old).sum())

        def move(at: np.intp) -> Move:
            return Move(self.labels(rows[[at]])[0], int(old[at]), int(new[at]))

        best, worst = move((new - old).argmin()) if helped else None, move((new - old).argmax()) if hurt else None
        return Total._make([*map(int, sums), helped, hurt, best, worst])

    def _has_status(self, statuses: Iterable[str], rows: Rows | slice = slice(None)) -> NDArray[np.bool_]:
        return np.isin(self._statuses[rows], [STATUSES.index(status) for status in statuses])

    def _flag(self, name: str, rows: Rows) -> Column:
        """A `_changed` flag for each row: 0 or 1, or null if that cannot be told or the shader is on one side only."""
        is_altered, found = self._has_status(_ALTERED, rows), np.where(self._has_status(COMPARED, rows), 0, NULL)
        for part in FLAGS[name]:
            cells = (self.column(f"{side}.{INTERFACE_PARTS[part]}", rows[is_altered]) for side in SIDES)
            told = columns.from_values(name, list(map(partial(fingerprints.differs, part), *cells)))
            found[is_altered] = np.where((told == 0) | (found[is_altered] == 1), found[is_altered], told)
        return found

    def _classify(self, renamed: NDArray[np.bool_]) -> NDArray[np.uint8]:
        changed = np.zeros(len(renamed), bool)
        for name in COUNTER_NAMES:
            changed |= self.column(f"old.{name}") != self.column(f"new.{name}")
        tests = {
            "removed": self._rows["new"] == ABSENT,
            "unreadable": self.column("new.error").astype(bool),
            "added": self._rows["old"] == ABSENT,
            "repaired": self.column("old.error").astype(bool),
            "renamed": renamed,
            "changed": changed,
            "recompiled": self.column("old.hash") != self.column("new.hash"),
        }
        return np.select(list(tests.values()), [STATUSES.index(status) for status in tests]).astype(np.uint8)


def stored(names: Iterable[str]) -> tuple[str, ...]:
    """The columns of a scan that these columns of pairs are made from."""
    parts = ([INTERFACE_PARTS[part] for part in FLAGS[name]] if name in FLAGS else [name] for name in names)
    bare = (name.rpartition(".")[2] for part in parts for name in part)
    return columns.stored(name for name in bare if name not in ("compared", "status", *STATUSES))


def in_steps(rows: Rows) -> Iterator[Rows]:
    """The rows in runs that are short enough for their values to be Python objects."""
    return (rows[start : start + _ROWS_AT_ONCE] for start in range(0, len(rows), _ROWS_AT_ONCE))


def join(old: Table, new: Table, keys: tuple[str, ...]) -> tuple[Rows, Rows, NDArray[np.bool_]]:
    """Pair rows that agree in `keys` and stage, then what is left by hash alone.

    For each new row in order, then each old one with no partner: both row numbers or ABSENT, and if it was renamed.
    """
    both = concatenate(table.select([*keys, "stage", "hash", "offset", "error"]) for table in (old, new)).columns
    is_new, sound = np.arange(len(old) + len(new)) >= len(old), ~both["error"].astype(bool)
    # Ties go by place in the file, which survives the sorting of a saved scan.
    in_order, partners = np.argsort(both["offset"], kind="stable"), np.full(len(is_new), ABSENT)

    def match(key: Rows, taking_part: NDArray[np.bool_] | bool = True) -> None:
        """Among free rows, pair the nth old one that has a key with the nth new one that has it."""
        free = in_order[((partners == ABSENT) & taking_part)[in_order]]
        olds, news = free[~is_new[free]], free[is_new[free]]
        _, left, right = np.intersect1d(_ranked(key[olds]), _ranked(key[news]), assume_unique=True, return_indices=True)
        partners[olds[left]], partners[news[right]] = news[right], olds[left]

    # macOS and Windows spell an accent differently, and editors swap spaces for others that look the same.
    place = _combined(*(numbered(name and normalize("NFKC", name) for name in both[key]) for key in keys))
    identity, content = _combined(place, numbered(both["stage"])), _combined(hash_numbers(both["hash"]))
    match(_combined(identity, content))
    match(identity)
    match(place, is_new != sound)  # a damaged shader may have lost its stage
    match(place, is_new | ~sound)
    unnamed = partners == ABSENT
    match(content, sound)
    removed = np.flatnonzero(partners[: len(old)] == ABSENT)
    return (
        np.concatenate([partners[is_new], removed]),
        np.concatenate([np.arange(len(new)), np.full(len(removed), ABSENT)]),
        np.concatenate([(unnamed & (partners != ABSENT))[is_new], np.zeros(len(removed), bool)]),
    )


def _combined(*keys: Column) -> Rows:
    """A small number for each distinct value of one key, or of two small ones."""
    numbers: Rows = np.unique(reduce(lambda high, low: high << 32 | low, keys), return_inverse=True)[1]
    return numbers


def _ranked(keys: Rows) -> Rows:
    """Each key joined with the count of equal ones before it, which makes them all differ."""
    order = np.argsort(keys, kind="stable")
    ranks = np.empty(len(keys), np.int64)
    ranks[order] = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
    return keys << 32 | ranks
