"""Which row of the old scan is which row of the new one."""

from functools import reduce
from typing import NamedTuple, TypeAlias
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from dxilkit.tables.columns import Column, hash_numbers, numbered
from dxilkit.tables.table import Table, concatenate

Rows: TypeAlias = NDArray[np.int64]

ABSENT = -1


class Join(NamedTuple):
    """A full outer join: each new row in order, then the old rows that have no partner."""

    old: Rows  # a row number, or ABSENT
    new: Rows
    renamed: NDArray[np.bool_]


def join(old: Table, new: Table, keys: tuple[str, ...]) -> Join:
    """Pair rows that agree in `keys` and stage, then what is left by hash alone."""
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

    place = _combined(*(numbered(_normalised(both[key])) for key in keys))
    identity, content = _combined(place, numbered(both["stage"])), _combined(hash_numbers(both["hash"]))
    match(_combined(identity, content))
    match(identity)
    match(place, is_new != sound)  # a damaged shader may have lost its stage
    match(place, is_new | ~sound)
    unnamed = partners == ABSENT
    match(content, sound)
    removed = np.flatnonzero(partners[: len(old)] == ABSENT)
    return Join(
        np.concatenate([partners[is_new], removed]),
        np.concatenate([np.arange(len(new)), np.full(len(removed), ABSENT)]),
        np.concatenate([(unnamed & (partners != ABSENT))[is_new], np.zeros(len(removed), bool)]),
    )


def _normalised(names: Column) -> Column | list[str | None]:
    """macOS and Windows spell an accent differently, and editors swap spaces for others that look the same."""
    return names if all(map(str.isascii, filter(None, names))) else [name and normalize("NFKC", name) for name in names]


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
