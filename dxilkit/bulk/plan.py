"""What a scan's options ask for: the columns to read, the rows to keep, their grouping and their order."""

import os
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from dxilkit.counters import COUNTER_NAMES
from dxilkit.errors import UsageError
from dxilkit.sources.files import Path
from dxilkit.tables import constants
from dxilkit.tables.columns import NUMBER, STANDARD, WASTE, catalogue, expand, kind, no_such_column
from dxilkit.tables.query import HASH_COLUMNS, Query, hash_digits, with_hashes
from dxilkit.tables.saved.reader import available, saved_columns
from dxilkit.tables.table import Table

if TYPE_CHECKING:
    from dxilkit.bulk.defines import Defines
    from dxilkit.tables.groups import Groups

_UNSUMMED = ("schema", "offset", constants.FUNCTION)


class Plan:
    """A scan's options, checked before any file is read.

    The scan reads the columns `needed` and gives `names`. A terminal prints `shown`, or if that is empty, its own list.
    """

    def __init__(
        self,
        paths: Sequence[str],
        columns: str | Iterable[str],
        where: str | None,
        sort: str | None,
        top: int | None,
        unique: bool,
        hashes: str | Iterable[str],
        select: str | Iterable[str],
        group_by: str | None,
        defines: Path | bool,
        pdb: Path | None,
    ) -> None:
        self._hashes = hash_digits([hashes] if isinstance(hashes, str) else hashes)
        self._hash_columns = available(paths, HASH_COLUMNS) if self._hashes else []
        self._aggregate = aggregate = _aggregate(paths, group_by, defines, pdb)
        own = aggregate.names if aggregate else ()
        self.asked = expand(_words(columns))
        picked = [name for one in _words(select) for name in ([one.lower()] if one.lower() in own else expand([one]))]
        if aggregate:
            summable = [name for name in catalogue().values() if kind(name) == NUMBER and name not in _UNSUMMED + own]
            self.query = Query(where, aggregate.order if sort is None else sort, top, unique, [*own, *summable])
            wanted = [*picked, *self.asked, *self.query.sorted_by]
            if wrong := [name for name in wanted if name not in own and name not in summable]:
                raise UsageError(no_such_column(wrong[0], [*own, *summable], " here: only numbers are added up"))
            usual = ["insts", "size", *COUNTER_NAMES] if not picked else []
            self._figures = [name for name in dict.fromkeys([*usual, *wanted]) if name not in own]
            names, shown = [*own, *self._figures], [*own, *usual[:2], *wanted]
            self.needed = ("hash", *aggregate.columns, *self._figures, *self.query.tested, *self._hash_columns)
        else:
            self.query = Query(where, sort, top, unique)
            saved = available(paths, saved_columns(paths[0]) or ()) if paths and all(map(saved_columns, paths)) else ()
            names, shown = [*STANDARD, *saved, *self.asked], []
            self.needed = ("hash", "insts", *(picked or names), *self.asked, *self.query.columns, *self._hash_columns)
        self.names = tuple(dict.fromkeys([*picked, *self.asked] if picked else names))
        self.shown = self.names if picked else tuple(dict.fromkeys(shown))

    def filter(self, batches: Iterable[Table]) -> Iterator[Table]:
        return self.query.filter(with_hashes(batches, self._hashes, self._hash_columns) if self._hashes else batches)

    def results(self, kept: Iterable[Table]) -> Iterable[Table]:
        """The kept shaders, or their groups or defines, sorted and cut to `--top`."""
        return self.query.order(self._aggregate.rows(kept, self._figures) if self._aggregate else kept)


def _aggregate(
    paths: Sequence[str], group_by: str | None, defines: Path | bool, pdb: Path | None
) -> "Groups | Defines | None":
    if defines is not False and group_by is not None:
        raise UsageError("--group-by and --defines each make their own rows: use one of them")
    if pdb is not None and defines is not True:
        raise UsageError("a scan uses --pdb only for --defines with no table")
    if group_by is not None:
        from dxilkit.tables.groups import Groups

        return Groups(group_by)
    if defines is False:
        return None
    from dxilkit.bulk.defines import Defines

    table = None if defines is True else os.fsdecode(defines)
    return Defines(table, None if pdb is None else os.fsdecode(pdb), available(paths, WASTE))


def _words(lists: str | Iterable[str]) -> list[str]:
    return " ".join([lists] if isinstance(lists, str) else lists).replace(",", " ").split()
