"""Gates: SQL expressions over old and new values, which fail when they are true."""

from collections.abc import Iterable, Iterator
from functools import cache, partial
from itertools import filterfalse
from typing import Any, NamedTuple

import numpy as np

from dxilkit.compare.pairs import FLAGS, SIDES, STATUSES, Pairs, Rows, in_steps, stored
from dxilkit.errors import UsageError
from dxilkit.tables import columns
from dxilkit.tables.columns import CHOICES
from dxilkit.tables.expressions import Expression


def is_number(name: str) -> bool:
    """Whether a gate's column, such as `old.insts` or `stage`, holds numbers."""
    return name != "status" and columns.kind(name.rpartition(".")[2]) == columns.NUMBER


class Offender(NamedTuple):
    shader: str
    values: dict[str, Any]  # by column, as in old.insts


class Gate:
    """A gate's expression. It is compiled at once, so that a mistake shows before anything is scanned."""

    def __init__(self, text: str, on_totals: bool = False) -> None:
        self.on_totals = on_totals
        scanned = [
            name for name in columns.catalogue().values() if name != "schema" and (is_number(name) or not on_totals)
        ]
        names = ["compared", *STATUSES] if on_totals else ["status", *filterfalse(is_number, scanned)]
        names += [*FLAGS, *(f"{side}.{name}" for name in scanned for side in SIDES)]
        label = "--fail-if-total" if on_totals else "--fail-if"
        try:
            self.expression = Expression(text, names, label, CHOICES | {"status": STATUSES})
        except UsageError as error:
            advice = "; in --fail-if-total, old.insts and new.insts are the totals"
            raise UsageError(f"{error}{advice if 'one row at a time' in str(error) else ''}") from None
        self.scanned = stored(name for name in self.expression.columns if name not in FLAGS)  # of every shader


class Verdict:
    """What a gate found. It does not pass while the diff has `problems`, whatever its expression gave."""

    def __init__(self, gate: Gate, pairs: Pairs, problems: list[str]) -> None:
        self.expression, self.problems, self._pairs = gate.expression.text, problems, pairs
        bare = {name: name.rpartition(".")[2] for name in gate.expression.columns}
        figures = dict.fromkeys(bare[name] for name in bare if name != bare[name] and is_number(name))
        self._numbers = list(filter(pairs.has, figures))  # which are shown for both sides
        others = [name for name in bare if bare[name] not in (*self._numbers, "name", "member", "compared", *STATUSES)]
        self.columns = [f"{side}.{name}" for name in self._numbers for side in SIDES]
        self.columns += [*others, "status"] if gate.on_totals else others
        self.totals = {name: self._total(name) for name in bare} if gate.on_totals else None
        self.untested = 0  # offenders that are in both builds, and lack a figure which the gate needs
        if self.totals is None:
            found = (self._tripping(gate.expression, rows) for rows in in_steps(np.arange(len(pairs))))
            rows = np.concatenate([np.empty(0, np.int64), *found])
            self.tripped = len(rows) > 0
        else:
            truth, totals = gate.expression.holds(self.totals), self.totals
            rose = any(totals.get(f"old.{name}") == 0 and totals.get(f"new.{name}") for name in self._numbers)
            self.tripped = rose if truth is None else bool(truth)
            rows = self._moving(totals) if self.tripped else np.empty(0, np.int64)
            nulls = [pairs.column(name, pairs.compared) < 0 for name in self.columns[:-1]]
            lacking = pairs.compared[np.any(nulls, axis=0)] if nulls else rows[:0]
            self.untested, self.tripped = len(lacking), self.tripped or len(lacking) > 0
            rows = np.union1d(rows, lacking)
        self._rows = self._worst_first(rows)

    @property
    def passed(self) -> bool:
        return not self.tripped and not self.problems

    @property
    def offender_count(self) -> int:
        return len(self._rows)

    def offenders(self) -> Iterator[Offender]:
        """The shaders that fail the gate, the worst first. For a gate on totals, those that moved the totals."""
        for rows in in_steps(self._rows):
            values = (self._pairs.values(name, rows) for name in self.columns)
            for shader, *row in zip(self._pairs.labels(rows), *values, strict=True):
                yield Offender(shader, dict(zip(self.columns, row, strict=True)))

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        outcome = "passed" if self.passed else "; ".join(["failed", *self.problems])
        return f"<Verdict {self.expression!r}: {outcome}; offenders: {self.offender_count:,}>"

    def _total(self, name: str) -> int:
        if "." in name or name in FLAGS:
            return int(self._pairs.column(name, self._pairs.compared).clip(0).sum())
        return len(self._pairs.compared if name == "compared" else self._pairs.having(name))

    def _tripping(self, expression: Expression, rows: Rows) -> Rows:
        pairs, values = self._pairs, cache(partial(self._pairs.values, rows=rows))
        results = expression.evaluate(values, len(rows))
        untested = np.intersect1d(rows[expression.untested(values, results)], pairs.compared, assume_unique=True)
        self.untested += len(untested)
        truths = np.array(results, float)  # NULL becomes NaN
        for name in self._numbers:
            # SQL makes NULL of `new.x / old.x` when old.x is 0, which would let the largest rise of all pass.
            truths[np.isnan(truths) & (pairs.column(f"old.{name}", rows) == 0) & (pairs.change(name, rows) > 0)] = 1
        return np.union1d(rows[truths == 1], untested)

    def _moving(self, totals: Iterable[str]) -> Rows:
        pairs = self._pairs
        rows = pairs.having(*(name for name in totals if name in STATUSES))
        for flag in filter(FLAGS.__contains__, totals):
            rows = np.union1d(rows, pairs.altered[pairs.column(flag, pairs.altered) > 0])
        for name in self._numbers:
            change = pairs.change(name, pairs.compared)
            rows = np.union1d(rows, pairs.compared[change < 0 if change.sum() < 0 else change > 0])
        return rows

    def _worst_first(self, rows: Rows) -> Rows:
        keys = [self._pairs.column(f"new.{name}", rows) for name in self._numbers[:1]]
        keys += [abs(self._pairs.change(name, rows)) for name in reversed(self._numbers)]
        return rows[np.lexsort([rows, *(-key for key in keys)])]
