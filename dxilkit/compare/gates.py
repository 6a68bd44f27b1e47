"""Gates: SQL expressions over old and new values, which fail when they are true."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dxilkit.compare.join import Rows
from dxilkit.compare.pairs import SIDES, STATUSES, Pairs, in_steps
from dxilkit.counters import COUNTER_NAMES
from dxilkit.errors import UsageError
from dxilkit.tables.columns import CHOICES, TOTALS
from dxilkit.tables.expressions import Expression

NUMBERS = (*COUNTER_NAMES, *TOTALS, "size")
_TEXTS = ("name", "member", "stage", "model", "format", "hash")
_SHADER_COLUMNS = (*_TEXTS, "status", *(f"{side}.{name}" for name in (*NUMBERS, *_TEXTS) for side in SIDES))
_TOTAL_COLUMNS = ("compared", *STATUSES, *(f"{side}.{name}" for name in NUMBERS for side in SIDES))


class Offender(NamedTuple):
    shader: str
    values: dict[str, Any]  # by column, as in old.insts


class Verdict:
    """What a gate found. It does not pass while the diff has `problems`, whatever its expression gave."""

    def __init__(self, gate: "Gate", pairs: Pairs, problems: list[str]) -> None:
        self.expression, self.problems = gate.text, problems
        self.totals = gate.read_totals(pairs) if gate.on_totals else None
        self.tripped, self._rows = gate.run(pairs) if self.totals is None else gate.run_on_totals(pairs, self.totals)
        self._pairs, self.columns = pairs, gate.shown_columns

    @property
    def passed(self) -> bool:
        return not self.tripped and not self.problems

    @property
    def offender_count(self) -> int:
        return len(self._rows)

    def offenders(self) -> Iterator[Offender]:
        """The worst first. For a gate on totals, the shaders that moved those totals."""
        for rows in in_steps(self._rows):
            values = (self._pairs.values(name, rows) for name in self.columns)
            for shader, *row in zip(self._pairs.labels(rows), *values, strict=True):
                yield Offender(shader, dict(zip(self.columns, row, strict=True)))

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        outcome = "passed" if self.passed else "; ".join(["failed", *self.problems])
        return f"<Verdict {self.expression!r}: {outcome}; offenders: {self.offender_count:,}>"


class Gate:
    """Compiled at once, so that a mistake shows before anything is scanned."""

    def __init__(self, text: str, on_totals: bool = False) -> None:
        self.text, self.on_totals = text, on_totals
        self._expression = _compile(text, on_totals)
        read = self._expression.columns
        self._numbers = [*dict.fromkeys(bare for name in read if (bare := name.rpartition(".")[2]) in NUMBERS)]
        others = [name for name in read if name.rpartition(".")[2] not in (*NUMBERS, "name", "member")]
        self.shown_columns = [f"{side}.{name}" for name in self._numbers for side in SIDES]
        self.shown_columns += ["status"] if on_totals else others

    def read_totals(self, pairs: Pairs) -> dict[str, int]:
        def total(name: str) -> int:
            if "." in name:
                return int(pairs.column(name, pairs.compared).sum())
            return len(pairs.compared if name == "compared" else pairs.having(name))

        return {name: total(name) for name in self._expression.columns}

    def run(self, pairs: Pairs) -> tuple[bool, Rows]:
        """Whether any shader trips it, and which do."""
        found = (self._offenders(pairs, step) for step in in_steps(np.arange(len(pairs))))
        rows = np.concatenate([np.empty(0, np.int64), *found])
        return len(rows) > 0, self._worst_first(pairs, rows)

    def run_on_totals(self, pairs: Pairs, totals: Mapping[str, int]) -> tuple[bool, Rows]:
        truth = self._expression.holds(totals)
        if truth is None:
            truth = any(totals.get(f"old.{name}") == 0 and totals.get(f"new.{name}") for name in self._numbers)
        if not truth:
            return False, np.empty(0, np.int64)
        rows = pairs.having(*(name for name in totals if name in STATUSES))
        for name in self._numbers:
            change = pairs.change(name, pairs.compared)
            rows = np.union1d(rows, pairs.compared[change < 0 if change.sum() < 0 else change > 0])
        return True, self._worst_first(pairs, rows)

    def _offenders(self, pairs: Pairs, rows: Rows) -> Rows:
        truths = np.array(
            self._expression.evaluate(lambda name: pairs.values(name, rows), len(rows)), float
        )  # NULL becomes NaN
        return rows[np.flatnonzero((truths == 1) | (np.isnan(truths) & self._rose_from_zero(pairs, rows)))]

    def _rose_from_zero(self, pairs: Pairs, rows: Rows) -> NDArray[np.bool_]:
        """SQL makes NULL of `new.x / old.x` when old.x is 0, which would let the largest rise of all pass."""
        rose = np.zeros(len(rows), bool)
        for name in self._numbers:
            rose |= (pairs.column(f"old.{name}", rows) == 0) & (pairs.column(f"new.{name}", rows) > 0)
        return rose

    def _worst_first(self, pairs: Pairs, rows: Rows) -> Rows:
        if not self._numbers:
            return rows
        keys = [pairs.column(f"new.{self._numbers[0]}", rows)]
        keys += [abs(pairs.change(name, rows)) for name in reversed(self._numbers)]
        return rows[np.lexsort([-key for key in keys])]


def _compile(text: str, on_totals: bool) -> Expression:
    if on_totals:
        return Expression(text, _TOTAL_COLUMNS, "--fail-if-total")
    try:
        return Expression(text, _SHADER_COLUMNS, "--fail-if", CHOICES | {"status": STATUSES})
    except UsageError as error:
        if "one row at a time" in str(error):
            raise UsageError(f"{error}; in --fail-if-total, old.insts and new.insts are the totals") from None
        raise
