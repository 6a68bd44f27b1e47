"""Read-only SQL expressions over named columns, for filters, budgets and gates."""

import difflib
import re
import sqlite3
import weakref
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import accumulate
from typing import Any

from dxilkit import limits
from dxilkit.errors import UsageError
from dxilkit.stages import PROFILES, STAGES

_NAME = r"""(?:[^\W\d]\w*|"(?:[^"]|"")*")"""
_TOKEN = re.compile(
    rf"""(?P<text>'(?:[^']|'')*')|(?P<comment>--[^\n]*|/\*.*?\*/)|(?P<name>{_NAME}(?:\.{_NAME})?)|\d[\w.]*|[^\s]""",
    re.DOTALL,
)
_COMPARED_WITH_TEXT = re.compile(
    r"""\b(\w+)"?(?:\s*(?:[!=]?=|<>)|\s+is(?:\s+not)?|(?:\s+not)?\s+in\s*\()((?:\s*'[^']*',?)+)""", re.IGNORECASE
)
_CHOICES = {"stage": STAGES, "format": ("dxil", "dxbc")}
_MODEL_ENDING_IN_ZERO = re.compile(r"\d\.[1-9]0")
_SUBQUERY_WORDS = {"select", "values", "with"}
_ROW_NUMBER_WORDS = {"rowid", "oid", "_rowid_"}
_STEPS_PER_TICK = 1000
_LONGEST_LIST = 80


class Expression:
    """One SQL expression. `columns` are the names that it may use; `.columns` are those that it does use.

    `choices` lists the values of any column that has only a few.
    """

    def __init__(
        self,
        text: str,
        columns: Iterable[str],
        label: str = "--fail-if",
        functions: Mapping[str, Callable[..., Any]] | None = None,
        choices: Mapping[str, Sequence[str]] | None = None,
    ) -> None:
        self.text, self._label = text, label
        self._known = {name.lower(): name for name in columns}
        self._slots: dict[str, str] = {}
        self._sql = self._translate()
        self.columns = tuple(self._slots)
        self._check_choices({**_CHOICES, **(choices or {})})
        self._database = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
        weakref.finalize(self, self._database.close)
        self._database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, limits.MAX_EXPRESSION_VALUE_BYTES)
        self._database.create_collation("version", _compare_versions)
        self._refusals: list[str] = []
        for name, function in (functions or {}).items():
            self._database.create_function(name, function.__code__.co_argcount, _noting(function, self._refusals))
        # SQLite refuses aggregates in a WHERE clause, where among the results they would fold all rows into one.
        self._run(f"SELECT 1 FROM row WHERE ({self._sql})", dict.fromkeys(self.columns, ()), 0)

    def holds(self, row: Mapping[str, object]) -> bool | None:
        """Whether it is true of one row. None is SQL's NULL."""
        return self.test({name: [row[name]] for name in self.columns}, 1)[0]

    def test(self, values: Mapping[str, Sequence[object]], length: int) -> list[bool | None]:
        """`holds` for `length` rows, given as a list for each of `columns`."""
        truths = self._run(f"SELECT NOT NOT ({self._sql}) FROM row ORDER BY rowid", values, length)
        return [None if truth is None else truth == 1 for truth in truths]

    def evaluate(self, values: Mapping[str, Sequence[object]], length: int) -> list[Any]:
        """Its value in each row."""
        return self._run(f"SELECT ({self._sql}) FROM row ORDER BY rowid", values, length)

    def _translate(self) -> str:
        """The text with a slot of the scratch table in place of each column."""
        words = [token[0] for token in _TOKEN.finditer(self.text) if not token["comment"]]
        depths = list(accumulate((word == "(") - (word == ")") for word in words))
        if not words:
            raise self._mistake("it is empty")
        if ";" in words or _SUBQUERY_WORDS.intersection(map(str.lower, words)):
            raise self._mistake("it must be one expression, with no statement or subquery")
        if "'" in words or '"' in words:
            raise self._mistake("a quote is not closed")
        if min(depths) < 0 or depths[-1]:
            raise self._mistake("its brackets do not match")
        return _TOKEN.sub(self._translate_token, self.text)

    def _translate_token(self, token: re.Match[str]) -> str:
        word = token[0]
        if token["comment"]:
            return " "
        if _MODEL_ENDING_IN_ZERO.fullmatch(word) and "model" in self.text.lower():
            return f"'{word}'"  # as a number, 6.10 is 6.1
        if not token["name"]:
            return word
        name = word.replace('"', "")
        if name.lower() in self._known and not self.text[token.end() :].lstrip().startswith("("):
            return self._slots.setdefault(self._known[name.lower()], f"slot_{len(self._slots)}")
        if name != word:  # SQLite would take a misspelt "name" for text
            raise self._unknown(name, "; text goes in single quotes")
        if name.lower() in _ROW_NUMBER_WORDS:
            raise self._unknown(name)
        return word

    def _check_choices(self, choices: Mapping[str, Sequence[str]]) -> None:
        """A misspelt value would quietly match nothing, and so pass every gate."""
        for column, listed in _COMPARED_WITH_TEXT.findall(self.text):
            allowed = choices.get(column := column.lower())
            for value in re.findall(r"'([^']*)'", listed):
                if allowed and value not in allowed:
                    hint = _hint(PROFILES.get(value, value), allowed)
                    raise self._mistake(f"there is no {column} '{value}'{hint}; it is one of {', '.join(allowed)}")

    def _run(self, query: str, values: Mapping[str, Sequence[object]], length: int) -> list[Any]:
        database = self._database
        ticks = iter(range(limits.MAX_EXPRESSION_STEPS * (length + 1) // _STEPS_PER_TICK))
        database.execute("BEGIN")
        try:
            self._fill(values, length)
            database.set_authorizer(_only_read)
            database.set_progress_handler(lambda: next(ticks, None) is None, _STEPS_PER_TICK)
            return [value for (value,) in database.execute(query)]
        except (sqlite3.Error, UnicodeEncodeError) as error:
            stopped = str(error).startswith(("interrupted", "user-defined")) and not self._refusals
            if stopped and next(ticks, None) is not None:
                raise KeyboardInterrupt from None  # it came inside a callback, and SQLite dropped it
            raise self._explain(error) from None
        finally:
            database.set_authorizer(None)
            database.set_progress_handler(None, 0)
            database.rollback()

    def _fill(self, values: Mapping[str, Sequence[object]], length: int) -> None:
        slots = [f"{slot} {_declaration(name, values[name])}" for name, slot in self._slots.items()] or ["unused"]
        columns = [values[name] for name in self.columns] or [range(length)]
        self._database.execute(f"CREATE TABLE row ({', '.join(slots)})")
        self._database.executemany(f"INSERT INTO row VALUES ({','.join('?' * len(slots))})", zip(*columns, strict=True))

    def _explain(self, error: Exception) -> UsageError:
        message = str(error)
        if self._refusals:
            return self._mistake(self._refusals.pop())
        if message == "interrupted":
            return self._mistake(f"it takes more than {limits.MAX_EXPRESSION_STEPS:,} steps a row")
        if message.startswith("no such column: "):
            return self._unknown(message.partition(": ")[2])
        if message.startswith("misuse of"):
            return self._mistake(f"it sees one row at a time, so it cannot use {message.split()[-1]}")
        for name, slot in reversed(self._slots.items()):
            message = message.replace(slot, name)
        message = message.replace('near ")": syntax error', "something is missing at its end or before a bracket")
        return self._mistake(f"{message}; the columns are {_listing(self._known.values())}")

    def _unknown(self, name: str, advice: str = "") -> UsageError:
        if name in STAGES:
            advice = f"; text goes in single quotes: '{name}'"
        return self._mistake(no_such_column(name, self._known.values(), advice))

    def _mistake(self, what: str) -> UsageError:
        return UsageError(f"{self._label} {self.text!r}: {what}")


def no_such_column(name: str, columns: Iterable[str], advice: str = "") -> str:
    """A message with the nearest column and those that exist."""
    known = list(columns)
    return f"there is no column {name!r}{_hint(name, known)}{advice}; the columns are {_listing(known)}"


def _noting(function: Callable[..., Any], refusals: list[str]) -> Callable[..., Any]:
    """SQLite would drop the text of a function's ValueError."""

    def call(*arguments: object) -> Any:
        try:
            return function(*arguments)
        except ValueError as error:
            refusals.append(str(error))
            raise

    return call


def _hint(word: str, choices: Sequence[str]) -> str:
    by_lower_case = {choice.lower(): choice for choice in choices}
    nearest = difflib.get_close_matches(word.lower(), by_lower_case, 1) or [
        choice for choice in by_lower_case if choice.endswith(f".{word.lower()}")
    ]
    return f" (did you mean {by_lower_case[nearest[0]]!r}?)" if nearest else ""


def _listing(columns: Iterable[str]) -> str:
    """Names that share their prefixes, as old.x and new.x do, are given once."""
    prefixes: dict[str, list[str]] = {}
    for column in columns:
        prefix, dot, name = column.rpartition(".")
        prefixes.setdefault(name, []).append(prefix + dot)
    groups: dict[tuple[str, ...], list[str]] = {}
    for name, found in prefixes.items():
        groups.setdefault(tuple(found), []).append(name)
    return "; ".join(
        ", ".join(names[:_LONGEST_LIST])
        + (f" and {len(names) - _LONGEST_LIST} more" if len(names) > _LONGEST_LIST else "")
        + (f" (after {' or '.join(prefix or 'nothing' for prefix in found)})" if any(found) else "")
        for found, names in groups.items()
    )


def _declaration(name: str, values: Sequence[object]) -> str:
    if name.rpartition(".")[2] == "model":
        return "TEXT COLLATE version"
    # With integers, `new.insts / old.insts > 1.05` would round down and pass.
    return "TEXT" if isinstance(next((value for value in values if value is not None), 0), str) else "REAL"


def _compare_versions(left: str, right: str) -> int:
    first, second = ([(len(part), part) for part in text.removesuffix(".0").split(".")] for text in (left, right))
    return (first > second) - (first < second)


def _only_read(action: int, table: str | None, *_: object) -> int:
    reading = action == sqlite3.SQLITE_READ and table == "row"
    allowed = reading or action in (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_FUNCTION)
    return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY
