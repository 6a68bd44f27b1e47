"""`--group-by`: a row for each group of shaders, with its keys, its size and its totals."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

import numpy as np

from dxilkit.errors import UsageError
from dxilkit.tables import columns, constants
from dxilkit.tables.columns import FIGURE, NULL, NUMBER, TEXT
from dxilkit.tables.expressions import Expression, insert, terms
from dxilkit.tables.query import fetched, scratch_database
from dxilkit.tables.table import Census, Table, evaluate, regrouped
from dxilkit.text import plural

_BATCH_ROWS = 4096
_LABEL = "--group-by"


class Groups:
    """Totals by group. `names` are the columns before the totals, and `columns` those of the scan that it reads."""

    order = "insts"

    def __init__(self, text: str) -> None:
        keys = terms(text, _LABEL)
        if any(direction for _, direction in keys):
            raise UsageError(f"{_LABEL} {text!r}: asc and desc belong to --sort")
        self._keys: dict[str, Expression | None] = {}  # None for a plain column
        for at, (term, _) in enumerate(keys, 1):
            if (name := columns.catalogue().get(term.strip('"').lower())) and name != constants.FUNCTION:
                self._keys[name] = None
            else:
                self._keys[f"key{at}" if len(keys) > 1 else "key"] = _key(term)
        self.names = (*self._keys, "shaders")
        self.columns = tuple(column for name, key in self._keys.items() for column in (key.columns if key else [name]))

    def rows(self, batches: Iterable[Table], figures: Sequence[str]) -> Iterator[Table]:
        """A row for each group. SQLite adds up the sums of each batch, so any number of groups fits in memory."""
        census, unknown = Census(), dict.fromkeys(figures, 0)
        keys, totals = ([f'"{name}"' for name in names] for names in (self._keys, ["shaders", *figures]))
        with scratch_database() as database:
            database.execute(f"CREATE TABLE sums ({', '.join(keys + totals)})")
            for batch in regrouped(batches, _BATCH_ROWS):
                census.add(batch.census)
                values = [
                    list(map(_plain, evaluate(key, batch, census))) if key else batch.values(name)
                    for name, key in self._keys.items()
                ]
                firsts, groups = np.unique(columns.numbered(zip(*values, strict=True)), return_inverse=True)
                sums = [np.bincount(groups)]
                for name in figures:
                    known = batch.columns[name] != NULL
                    unknown[name] += int((~known).sum())
                    total = np.bincount(groups, batch.columns[name] * known)
                    sums.append(np.where(np.bincount(groups, known), total, np.nan))  # which SQLite stores as null
                found = [[key[at] for at in firsts.tolist()] for key in values]
                insert(database, "sums", [*found, *(column.tolist() for column in sums)])
            for count in sorted(set(unknown.values()) - {0}):
                name, *more = (name for name in figures if unknown[name] == count)
                which = f"{name} and {plural(len(more), 'more column')}" if more else name
                census.remarks.append(f"the totals leave out {plural(count, 'shader')} with null in {which}")
            kinds = {name: columns.kind(name) for name in self._keys}
            for name in filter(self._keys.get, self._keys):
                is_text = database.execute(f"SELECT 1 FROM sums WHERE typeof({name}) = 'text'").fetchone()
                kinds[name] = TEXT if is_text else FIGURE
            kinds |= dict.fromkeys(["shaders", *figures], NUMBER)
            shown = [f'CAST("{name}" AS TEXT)' if kinds[name] == TEXT else f'"{name}"' for name in self._keys]
            results = ", ".join(chain(shown, (f"sum({total})" for total in totals)))
            cursor = database.execute(f"SELECT {results} FROM sums GROUP BY {', '.join(keys)}")
            yield from fetched(cursor, kinds, census)


def _key(term: str) -> Expression:
    names = columns.catalogue().values()
    key = Expression(term, names, _LABEL, condition=False)
    return Expression(f"cast(({term}) as text)", names, _LABEL, condition=False) if key.is_model else key


def _plain(key: object) -> object:
    """A key that every format can hold: a blob is spelled in hex, and infinity is null."""
    if isinstance(key, float) and math.isinf(key):
        return None
    return key.hex() if isinstance(key, bytes) else key
