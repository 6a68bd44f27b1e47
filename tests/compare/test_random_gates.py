"""Random gates against a plain Python evaluation of the same rows, in which None is SQL's NULL."""

import operator
import random

import pytest

import dxilkit
from dxilkit.tables import columns
from dxilkit.tables.table import from_rows

ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "=": operator.eq, "!=": operator.ne}
ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
MODELS = ["5.0", "6.0", "6.1", "6.2", "6.9", "6.10"]
NUMBERS = ["1", "2", "3", "100", "105", "0.10", "0.5", "1.05", "1.10", "6.10", "1.20"]
STAGES = ["pixel", "vertex", "compute"]
MEMBERS = [None, "DEBUG=1", "LOW"]


def version(model):
    return tuple(map(int, model.split(".")))


def lifted(function, *parts):
    """Null if any part is."""
    return lambda row: None if None in (values := [part(row) for part in parts]) else function(*values)


class Maker:
    """Each method gives some SQL and the function of a row that it stands for."""

    def __init__(self, seed, prefixes):
        self.pick, self.prefixes = random.Random(seed).choice, prefixes

    def column(self, *names):
        name = self.pick(self.prefixes) + self.pick(names)
        return self.pick([name, name.upper(), f'"{name}"']), operator.itemgetter(name)

    def constant(self, choices, meaning, *spellings):
        text = self.pick(choices)
        return self.pick(spellings).format(text), lambda row: meaning(text)

    def factor(self):
        return self.pick([self.column("insts", "floats", "size"), self.constant(NUMBERS, float, "{}")])

    def number(self):
        """Divisors are never zero here: a gate has a rule of its own for that."""
        (left, first), (right, second), sign = self.factor(), self.factor(), self.pick(list(ARITHMETIC))
        return self.pick([(left, first), (f"{left} {sign} {right}", lifted(ARITHMETIC[sign], first, second))])

    def compared(self, one, other, signs=tuple(ORDERS)):
        (left, first), (right, second) = self.pick([(one, other), (other, one)])
        return f"{left} {(sign := self.pick(signs))} {right}", lifted(ORDERS[sign], first, second)

    def model(self):
        text, value = self.column("model")
        return self.compared((text, lifted(version, value)), self.constant(MODELS, version, "{}", "'{}'"))

    def member(self):
        text, value = self.column("member")
        name = text.strip('"').lower().replace("member", "name")

        def present(row):
            return row[name] and (value(row) or "")

        return self.pick([
            (f"{text} not like '%debug%'", lifted(lambda member: "DEBUG" not in member, present)),
            (f"{text} is null", lambda row: value(row) is None),
            self.compared((text, present), self.constant(MEMBERS[1:], str, "'{}'"), ("=", "!=")),
        ])  # fmt: skip

    def condition(self, depth):
        if not depth:
            stage = self.compared(self.column("stage"), self.constant(STAGES, str, "'{}'"), ("=", "!="))
            return self.pick([self.compared(self.number(), self.number()), self.model(), self.member(), stage])
        (left, first), (right, second) = (self.condition(self.pick(range(depth))) for _ in range(2))

        def joined(deciding):
            return lambda row: (
                deciding if deciding in (both := (first(row), second(row))) else None if None in both else not deciding
            )

        negated = (f"not ({left})", lifted(operator.not_, first))
        return self.pick([(f"({left} or {right})", joined(True)), (f"{left} and {right}", joined(False)), negated])


def build(chance, side, numbers):
    rows = {}
    for number in numbers:
        row = dict.fromkeys(columns.STANDARD) | dict.fromkeys([*dxilkit.COUNTER_NAMES, "offset"], 0)
        row |= {name: chance.choice([1, 2, 10, 11, 100, 105, 110, 127]) for name in ("insts", "floats", "size")}
        row |= {"name": f"s{number}", "member": MEMBERS[number % 3], "stage": STAGES[number // 3 % 3]}
        rows[number] = row | {"model": chance.choice(MODELS), "hash": f"{side}{number:015x}"}
    return rows, from_rows(columns.STANDARD, [list(row.values()) for row in rows.values()])


@pytest.mark.parametrize("seed", range(4))
def test_gates_and_filters_agree_with_python(seed):
    (old, old_table), (new, new_table) = (
        build(random.Random(2 * seed + at), at, range(4 * at, 40 + at)) for at in (0, 1)
    )
    changes, gates, filters = dxilkit.diff(old_table, new_table), Maker(seed, ["old.", "new."]), Maker(seed, [""])
    pairs = {
        f"s{number}": {
            f"{side}.{name}": rows.get(number, {}).get(name)
            for side, rows in (("old", old), ("new", new))
            for name in columns.STANDARD
        }
        for number in old | new
    }
    for _ in range(60):
        text, holds = gates.condition(3)
        tripped = {offender.shader.partition("[")[0] for offender in changes.gate(text).offenders()}
        assert tripped == {name for name, pair in pairs.items() if holds(pair)}, text

        text, holds = filters.condition(3)
        assert new_table.where(text).values("name") == [row["name"] for row in new.values() if holds(row)], text
