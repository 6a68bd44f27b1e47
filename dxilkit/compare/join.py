"""Which row of the old scan is which row of the new one. Everything here works on whole arrays."""

from functools import reduce
from itertools import count
from typing import Any, NamedTuple, TypeAlias
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from dxilkit.tables.columns import hash_numbers
from dxilkit.tables.table import Table

Rows: TypeAlias = NDArray[np.int64]

ABSENT = -1


class Join(NamedTuple):
    """A full outer join: each new row in order, then the old rows that have no partner."""

    old: Rows  # a row number, or ABSENT
    new: Rows
    renamed: NDArray[np.bool_]


def join(old: Table, new: Table, keys: tuple[str, ...]) -> Join:
    """Pair rows that agree in `keys` and stage, then what is left by hash alone."""

    def both(name: str) -> NDArray[Any]:
        return np.concatenate([old.column(name), new.column(name)])

    pairing = _Pairing(len(old), both("offset"))
    place = reduce(_combined, (numbered(_normalised(both(key))) for key in keys))
    identity = _combined(place, numbered(both("stage")))
    hashes, damaged = both("hash"), present(both("error"))
    content = np.unique(hash_numbers(hashes), return_inverse=True)[1]

    pairing.match(identity * len(content) + content)
    pairing.match(identity)
    # A damaged shader may have lost its stage.
    pairing.match(place, old_rows=~damaged, new_rows=damaged)
    pairing.match(place, old_rows=damaged)
    by_name = pairing.partner != ABSENT
    known = (hashes != b"") & ~damaged
    pairing.match(content, old_rows=known, new_rows=known)

    renamed = (pairing.partner != ABSENT) & ~by_name
    removed = np.flatnonzero(pairing.partner[: len(old)] == ABSENT)
    return Join(
        np.concatenate([pairing.partner[len(old) :], removed]),
        np.concatenate([np.arange(len(new)), np.full(len(removed), ABSENT)]),
        np.concatenate([renamed[len(old) :], np.zeros(len(removed), bool)]),
    )


def numbered(texts: NDArray[Any]) -> Rows:
    """For each text, the position at which it first occurs."""
    first: dict[str | None, int] = {}
    return np.fromiter(map(first.setdefault, texts, count()), np.int64, len(texts))


def present(texts: NDArray[Any]) -> NDArray[np.bool_]:
    """Which cells of a text column are not null."""
    return texts.astype(bool)


class _Pairing:
    """The old rows and then the new rows in one numbering, and the partner that each has so far."""

    def __init__(self, old_count: int, offsets: NDArray[Any]) -> None:
        self.partner = np.full(len(offsets), ABSENT)
        self._is_old = np.arange(len(offsets)) < old_count
        # Ties go by place in the file, which survives the sorting of a saved scan.
        self._order = np.argsort(offsets, kind="stable")

    def match(
        self, key: Rows, old_rows: NDArray[np.bool_] | bool = True, new_rows: NDArray[np.bool_] | bool = True
    ) -> None:
        """Among free rows, pair the nth old one that has a key with the nth new one that has it."""
        old, new = self._free(self._is_old & old_rows, key), self._free(~self._is_old & new_rows, key)
        old_keys, new_keys = key[old], key[new]
        rank = np.arange(len(old)) - np.searchsorted(old_keys, old_keys)
        position = np.searchsorted(new_keys, old_keys) + rank
        found = position < np.searchsorted(new_keys, old_keys, side="right")
        old, new = old[found], new[position[found]]
        self.partner[old], self.partner[new] = new, old

    def _free(self, wanted: NDArray[np.bool_], key: Rows) -> Rows:
        rows: Rows = self._order[(wanted & (self.partner == ABSENT))[self._order]]
        return rows[np.argsort(key[rows], kind="stable")]


def _normalised(names: NDArray[Any]) -> NDArray[Any]:
    """macOS and Windows spell an accent differently, and editors swap spaces for others that look the same."""
    if all(map(str.isascii, filter(None, names))):
        return names
    return np.array([name and normalize("NFKC", name) for name in names], object)


def _combined(first: Rows, second: Rows) -> Rows:
    """One number for each distinct pair. Like its arguments it is less than their length, so nothing overflows."""
    numbers: Rows = np.unique(first * len(first) + second, return_inverse=True)[1]
    return numbers
