"""Which row of the old scan is which row of the new one."""

from functools import reduce
from typing import TypeAlias
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from dxilkit.tables.columns import Column, hash_numbers, numbered
from dxilkit.tables.table import Table, concatenate

Rows: TypeAlias = NDArray[np.int64]

ABSENT = -1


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
