"""Read-only SQLite expressions over named columns, for filters, orders, budgets and gates."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from typing import Any, TypeAlias

from dxilkit import limits
from dxilkit.errors import UsageError
from dxilkit.tables import columns

Values: TypeAlias = Callable[[str], Sequence[object]]  # gives a column of some rows, by its name

_DEEPEST = 1000  # SQLite's default, which some builds raise


class Expression:
    """One expression about a row. It may use the columns in `names`, and `.columns` are those that it does use.

    A condition gives 1, 0 or None. `choices` lists the values of a column that has only a few.
    """

    def __init__(
        self,
        text: str,
        names: Iterable[str],
        label: str = "--fail-if",
        choices: Mapping[str, Sequence[str]] = columns.CHOICES,
        condition: bool = True,
    ) -> None:
        from dxilkit.tables.syntax import Kind, Translation  # sqlglot takes a tenth of a second to import

        self.text, self.label = text, label
        with _explaining(label, text):
            translation = Translation(text, names, choices, condition)
        self.columns = tuple(dict.fromkeys(translation.columns))
        # No member and no error are answers. In any other column, null means that nobody knows.
        may_be_null = ("member", "error", "cost_reason")
        self.figures = [name for name in self.columns if name.rpartition(".")[2] not in may_be_null]
        self._sql = f"NOT NOT ({translation.sql})" if condition else translation.sql
        self.is_model = translation.kind == Kind.MODEL  # its values are then spelled so that they sort as versions
        if self.is_model:
            self._sql = f"version({self._sql})"
        self._declarations = [f'"{name}" {_type(name.rpartition(".")[2], choices)}' for name in self.columns]
        # SQLite refuses aggregates in a WHERE clause, where among the results they would fold all rows into one.
        self._run(f"SELECT 1 FROM row WHERE ({self._sql})", lambda name: [], 0)

    def holds(self, row: Mapping[str, object]) -> int | None:
        truth: int | None = self.evaluate(lambda name: [row[name]], 1)[0]
        return truth

    def evaluate(self, values: Values, length: int) -> list[Any]:
        """Its value in each of `length` rows."""
        return self._run(f"SELECT ({self._sql}) FROM row ORDER BY rowid", values, length)

    def untested(self, values: Values, results: Sequence[object]) -> list[int]:
        """The positions of those `results` that are null for want of a figure."""
        figures = [values(name) for name in self.figures] if None in results else []
        return [at for at, row in enumerate(zip(*figures, strict=True)) if results[at] is None and None in row]

    def _run(self, query: str, values: Values, length: int) -> list[Any]:
        with _explaining(self.label, self.text), closing(sqlite3.connect(":memory:")) as database:
            database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, limits.MAX_EXPRESSION_VALUE_BYTES)
            database.setlimit(sqlite3.SQLITE_LIMIT_EXPR_DEPTH, _DEEPEST)
            database.create_collation("version", lambda left, right: _version(left) - _version(right))
            database.create_function("version", 1, lambda model: model and str(_version(model)).zfill(8))
            database.create_function("has", 2, columns.has_register)
            database.execute(f"CREATE TABLE row ({', '.join(self._declarations or ['unused'])})")
            insert(database, "row", [*map(values, self.columns)] or [range(length)])
            database.set_authorizer(_only_read)
            return [value for (value,) in database.execute(query)]


def terms(text: str, label: str) -> list[tuple[str, str]]:
    """The expressions in a list such as that of `--sort`, each with `asc`, `desc` or nothing."""
    from dxilkit.tables.syntax import sort_terms

    with _explaining(label, text):
        return sort_terms(text)


@contextmanager
def _explaining(label: str, text: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, RecursionError, sqlite3.Error) as error:
        message = "it is nested too deeply" if isinstance(error, RecursionError) else str(error)
        if message.startswith("user-defined function"):
            raise KeyboardInterrupt from None  # it came inside one of the functions here, and SQLite dropped it
        if message.startswith("misuse of"):
            message = f"it sees one row at a time, so it cannot use {message.split()[-1]}"
        raise UsageError(f"{label} {text!r}: {message}") from None


def _type(name: str, choices: Mapping[str, Sequence[str]]) -> str:
    if name == "model":
        return "TEXT COLLATE version"
    # With integers, `new.insts / old.insts > 1.05` would round down and pass.
    return "REAL" if columns.kind(name) == columns.NUMBER and name not in choices else "TEXT"


def _version(model: object) -> int:
    """A number that puts 6.10 above 6.9."""
    major, _, minor = str(model).partition(".")
    return int(major[:3]) * 1000 + int(minor[:3] or 0) if f"{major}{minor}".isdecimal() and major else -1


def _only_read(action: int, table: str | None, *_: object) -> int:
    """SQLite's authorizer. With no other table and no recursion, an expression's time is bounded by its length."""
    reading = action == sqlite3.SQLITE_READ and table == "row"
    allowed = reading or action in (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_FUNCTION)
    return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY


def insert(database: sqlite3.Connection, table: str, columns: Sequence[Iterable[object]]) -> None:
    """Add rows that are given column by column."""
    database.executemany(f"INSERT INTO {table} VALUES ({','.join('?' * len(columns))})", zip(*columns, strict=True))
