"""`--where`, `--unique`, `--sort` and `--top` over a stream of batches, in bounded memory."""

import re
from collections.abc import Iterable, Iterator
from itertools import accumulate, pairwise

import numpy as np

from dxilkit.errors import UsageError
from dxilkit.tables import columns
from dxilkit.tables.table import Table, row_expression

_DIRECTION = re.compile(r"(.*?)(?:\s+(asc|desc))?\s*", re.IGNORECASE | re.DOTALL)


class Query:
    """Compiles at once, so a mistake is heard before any file is read. `columns` are those that it needs."""

    def __init__(
        self, where: str | None = None, sort: str | None = None, top: int | None = None, unique: bool = False
    ) -> None:
        if top is not None and top < 0:
            raise UsageError(f"--top must not be negative, and is {top}")
        self._top, self._unique = top, unique
        self._where = None if where is None else row_expression(where, columns.catalogue().values(), "--where")
        terms = _terms(sort) if sort is not None else [("insts", None)] if top is not None else []
        self._keys = [(row_expression(text, columns.catalogue().values(), "--sort"), way) for text, way in terms]
        expressions = [*filter(None, [self._where]), *(key for key, _ in self._keys)]
        self.columns = tuple(dict.fromkeys(name for expression in expressions for name in expression.columns))

    def filter(self, batches: Iterable[Table]) -> Iterator[Table]:
        seen: set[int] = set()
        for batch in batches:
            batch = batch.where(self._where) if self._where else batch
            yield _unseen(batch, seen) if self._unique else batch

    def order(self, batches: Iterable[Table]) -> Iterable[Table]:
        if not self._keys:
            return batches
        from dxilkit.tables.order import sort

        return sort(batches, self._keys, self._top)


def _terms(sort: str) -> list[tuple[str, str | None]]:
    """`a, max(b, c) asc` as its expressions and their directions."""
    masked = re.sub(r"'[^']*'", lambda text: " " * len(text[0]), sort)
    depths = accumulate((letter == "(") - (letter == ")") for letter in masked)
    cuts = [-1, *(at for at, depth in enumerate(depths) if masked[at] == "," and not depth), len(sort)]
    terms = (_DIRECTION.fullmatch(sort[start + 1 : stop]) for start, stop in pairwise(cuts))
    return [(term[1].strip(), term[2] and term[2].lower()) for term in terms if term]


def _unseen(batch: Table, seen: set[int]) -> Table:
    """The first row with each hash. Rows with none are all kept."""
    keep = np.ones(len(batch), bool)
    for position, number in enumerate(columns.hash_numbers(batch.columns["hash"]).tolist()):
        if number:
            keep[position] = number not in seen
            seen.add(number)
    return batch.take(keep)
