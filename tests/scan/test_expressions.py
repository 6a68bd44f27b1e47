import pytest

from dxilkit import UsageError, limits
from dxilkit.tables.expressions import Expression

COLUMNS = ["name", "stage", "model", "insts", "floats"]
PAIRED = ["name", "old.insts", "new.insts", "old.model", "new.model"]
ROW = {"name": "a;b.dxil", "stage": "pixel", "model": "6.10", "insts": 7, "floats": None}


@pytest.mark.parametrize(
    ("text", "truth"),
    [
        ("insts > 6 and stage = 'pixel'", True),
        ("INSTS > 7", False),
        ('"insts" = 7 -- a comment (', True),
        ("insts / 2 = 3.5", True),
        ("insts % 2", True),
        ("floats > 0", None),
        ("insts / 0", None),
        ("floats is null", True),
        ("name like '%;b.%'", True),
        ("name = 'insts'", False),
        ("stage in ('vertex', 'pixel')", True),
        ("max(insts, 9) = 9", True),
        ("model > 6.9", True),
        ("model = 6.10", True),
        ("model = 6.1", False),
        ("model >= 6", True),
        ("insts > '6'", True),
        ("1", True),
    ],
)
def test_truth(text, truth):
    assert Expression(text, COLUMNS).holds(ROW) is truth


def test_dotted_columns_and_many_rows():
    expression = Expression('new.insts / "old".insts > 1.05 and name is not null', PAIRED)
    values = {"new.insts": [106, 105, 1], "old.insts": [100, 100, None], "name": list("abc")}

    assert expression.columns == ("new.insts", "old.insts", "name")
    assert expression.test(values, 3) == [True, False, None]
    assert Expression("new.insts - old.insts", PAIRED).evaluate(values, 3) == [6, 5, None]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("inst > 5", "no column 'inst' (did you mean 'insts'?); the columns are name, stage, model, insts, floats"),
        ('"inst" > 5', "did you mean 'insts'"),
        ('stage = "pixel"', "single quotes"),
        ("stage = pixel", "single quotes: 'pixel'"),
        ("stage = 'pixle'", "did you mean 'pixel'"),
        ("stage in ('pixel', 'vs')", "did you mean 'vertex'"),
        ("insts >", "missing"),
        ("insts insts", 'near "insts"'),
        ("", "empty"),
        ("(insts", "brackets"),
        ("1) order by (1", "brackets"),
        ("name = 'a", "quote"),
        ("sum(insts) > 1", "one row at a time"),
        ("row_number() over ()", "one row at a time"),
        ("1; drop table row", "one expression"),
        ("insts > (select 1)", "subquery"),
        ("load_extension('x')", "not authorized"),
        ("length(zeroblob(1000000000))", "too big"),
        ("nope(insts)", "no such function"),
        ("insts > ?", "bindings"),
        ("name = '\udcff'", "surrogates"),
        ("rowid = 1", "no column"),
        ("name = '\0'", "null character"),
        ("(" * 5000 + "1" + ")" * 5000, "--fail-if"),
    ],
    ids=lambda value: ascii(value[:30]),
)
def test_mistakes_are_named(text, said):
    with pytest.raises(UsageError) as caught:
        Expression(text, COLUMNS).holds(ROW)
    assert said in str(caught.value)


def test_paired_columns_are_listed_once():
    with pytest.raises(UsageError, match=r"did you mean '\w+.insts'.*name; insts, model \(after old. or new.\)"):
        Expression("insts > 5", PAIRED)


def test_ctrl_c_inside_sqlite_is_not_a_mistake():
    def interrupt(value):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Expression("wait(insts)", COLUMNS, functions={"wait": interrupt}).holds(ROW)


def test_choices_are_checked():
    with pytest.raises(UsageError, match=r"no name 'remove' \(did you mean 'removed'"):
        Expression("name not in ('added', 'remove')", COLUMNS, choices={"name": ["added", "removed"]})


def test_steps_are_bounded(monkeypatch):
    expression = Expression(" + ".join(["abs(insts)"] * 500), COLUMNS)
    monkeypatch.setattr(limits, "MAX_EXPRESSION_STEPS", 10)
    with pytest.raises(UsageError, match="steps"):
        expression.evaluate({"insts": [1] * 50}, 50)
