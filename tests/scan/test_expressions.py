import pytest

from dxilkit import UsageError
from dxilkit.compare.gates import Gate
from dxilkit.tables import columns
from dxilkit.tables.expressions import Expression

ROW = {
    "name": "a;b.dxil", "stage": "pixel", "model": "6.10", "insts": 7, "floats": None, "format": "dxil", "member": None,
    "fp64": 1, "fp16": 0, "writes": "u0", "hash": "0123456789012345", "error": None, "digest_status": "valid",
}  # fmt: skip
COLUMNS = list(ROW)
PAIRED = ["name", "old.insts", "new.insts", "old.model", "new.model"]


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
        ("insts / 6.5 > 1.10 and model >= 6.0", False),
        ("insts / 6.3 > 1.10 and model >= 6.0", True),
        ("6.9 < model and 6.10 = model", True),
        ("model between 6.9 and 6.10", True),
        ("model in (6.1, '6.2')", False),
        ("coalesce(model, 6.0) > 6.9", True),
        ("case model when 6.1 then 0 when 6.10 then 1 end", True),
        ("(stage, model) = ('pixel', 6.10)", True),
        ("model < 7 and model > 0 and model < 6.99 and model like '6.%'", True),
        ("cast(model as real) * 10 = 61", True),
        ("insts + 1 > '6'", True),
        ("insts * '2' = 14", True),
        ("insts < 7 * (105 / 100)", True),
        ("cast(insts as int) / 2 = 3", True),
        ("insts & 3 = 3 and (insts | 8) = 0xF and insts >> 1 = 3", True),
        ("(insts > 1) + (insts > 2) >= 2", True),
        ("(insts > 1) & (insts > 2)", True),
        ("insts > 1 = insts > 2", True),
        ("insts > 9 is not true", True),
        ("stage || '/' || format = 'pixel/dxil'", True),
        ("upper(stage) = 'PIXEL' and stage collate nocase = 'Pixel' and stage like 'P%'", True),
        ("substr(stage, 1, 3) = 'pix' and name not glob '*|*' and name != '||'", True),
        ("iif(insts > .5, 'big', 'small') = 'big'", True),
        ("[insts] = `insts` and floats isnull and insts notnull", True),
        ("replace(name, ';', '/') like 'a/%'", True),
        ("fp64 | fp16", True),
        ("member not like '%DEBUG%' and insts > 5", True),
        ("member != 'a' and member not in ('b') and not member glob 'c*' and instr(member, 'd') = 0", True),
        ("member = 'a' or member like 'a%' or member = 5", False),
        ("member is null and coalesce(member, 'none') = 'none' and ifnull(lower(member), 'x') = 'x'", True),
    ],
)
def test_truth(text, truth):
    assert Expression(text, COLUMNS).holds(ROW) == truth


def test_dotted_columns_and_many_rows():
    expression = Expression('new.insts / "old".insts > 1.05 and name is not null', PAIRED)
    values = {"new.insts": [106, 105, 1], "old.insts": [100, 100, None], "name": list("abc")}

    assert expression.columns == ("new.insts", "old.insts", "name")
    assert expression.evaluate(values.get, 3) == [True, False, None]
    assert Expression("new.insts - old.insts", PAIRED, condition=False).evaluate(values.get, 3) == [6, 5, None]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("inst > 5", "no column 'inst' (did you mean 'insts'?)"),
        ("zzz > 5", "no column 'zzz'; docs/scan.md lists the columns"),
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
        ("(" * 5000 + "1" + ")" * 5000, "nested too deeply"),
        ("char(" * 40 + "1" + ")" * 40, "nested too deeply"),
        ("not " * 5000 + "1", "nested too deeply"),
        (" + ".join(["insts"] * 2000), "too large"),
        ("insts in json_each('[1]')", "--fail-if"),
        ("insts > 5 || floats > 5", "for ||, did you mean 'or'"),
        ("(insts > 5) || (floats > 5)", "did you mean 'or'"),
        ("stage = 'pixel' || stage = 'vertex'", "did you mean 'or'"),
        ("stage = 'pixel' || 'vertex'", "did you mean 'or'"),
        ("stage = 'pixel' || fp64", "did you mean 'or'"),
        ("stage = 'pixel' || insts", "did you mean 'or'"),
        ("stage = 'pixel' || member is null", "did you mean 'or'"),
        ("member is null || stage = 'pixel'", "did you mean 'or'"),
        ("name like 'a%' || name like 'b%'", "did you mean 'or'"),
        ("fp64 || name like 'a%'", "did you mean 'or'"),
        ("fp64 || fp16", "did you mean 'or'"),
        ("insts > 5 || fp64", "did you mean 'or'"),
        ("insts > 5 | floats > 5", "for |, did you mean 'or'"),
        ("(insts > 5) | (floats > 5)", "did you mean 'or'"),
        ("insts > 5 | floats", "did you mean 'or'"),
        ("fp64 | insts > 5", "did you mean 'or'"),
        ("insts & floats", "did you mean 'and'"),
        ("insts > 5 & fp64", "did you mean 'and'"),
        ("insts > 5 && fp64", "did you mean 'and'"),
        ("'insts > 5'", "cmd.exe"),
        ("not ('insts > 5')", "cmd.exe"),
        ("'insts' > 5", "compares text ('insts') with a number (5)"),
        ("'stage' = 'pixel'", "reads no column"),
        ("stage = 'pixel' or 'vertex'", "in (a, b)"),
        ("model = 6.0 or 6.1", "in (a, b)"),
        ("error", "not null"),
        ("case when name then 1 end", "not a condition"),
        ("insts > '1,000'", "compares a number (insts) with text ('1,000')"),
        ("insts between 1 and '1k'", "compares a number"),
        ("insts in (1, 'two')", "compares a number"),
        ("max(insts, 'x') > 1", "compares a number"),
        ("fp64 = 'true'", "compares a flag"),
        ("lower(name) > insts", "compares text"),
        ("hash = 0123456789012345", "single quotes"),
        ("writes > 0", "compares text"),
        ("insts * '1,05' > 5", "arithmetic needs numbers"),
        ("insts > 1,05", 'near ","'),
        ("1000 > insts > 50", "do not chain"),
        ("insts = floats = 0", "do not chain"),
        ("insts > 1 between 0 and 9", "do not chain"),
        ("(1 < insts) < 50", "only 0 or 1"),
        ("'ps' = stage", "did you mean 'pixel'"),
        ("lower(stage) != 'ps'", "did you mean 'pixel'"),
        ("stage is 'Pixel'", "did you mean 'pixel'"),
        ("stage like 'ps%'", "did you mean 'pixel'"),
        ("case stage when 'cs' then 1 end", "did you mean 'compute'"),
        ("stage = 0", "there is no stage"),
        ("'DXIL' = format", "did you mean 'dxil'"),
        ("digest_status = 'invalid'", "one of valid, unsigned, bypass, wrong"),
        ("model >= '6_0'", "did you mean 6.0"),
        ("model in ('ps_6_6')", "did you mean 6.6"),
        ("model >= 65", "did you mean 6.5"),
        ("model >= 6.50", "did you mean 6.5"),
        ("model > insts", "compares a shader model"),
        ("floats = null", "is null"),
        ("insts not in (1, null)", "is null"),
        ("has('writes', 'u0')", "has needs one of"),
    ],
    ids=lambda value: ascii(value[:30]),
)
def test_mistakes_are_named(text, said):
    with pytest.raises(UsageError) as caught:
        Expression(text, COLUMNS).holds(ROW)
    assert said in str(caught.value)


@pytest.mark.parametrize(
    ("column", "nearest"),
    [
        ("insts", "'new.insts'?"),
        ("old.inst", "'old.insts' or"),
        ("nwe.insts", "'new.insts'?"),
        ("old.CBufferLoadLegacy", "'old.dxil_CBufferLoadLegacy'"),
    ],
)
def test_an_unknown_column_gets_the_nearest_few_on_its_side(column, nearest):
    with pytest.raises(UsageError) as raised:
        Gate(f"{column} > 5")

    assert f"did you mean {nearest}" in str(raised.value) and str(raised.value).count(" or ") <= 2


def test_a_number_may_be_typed_as_views_print_it_unless_its_comma_may_mean_more():
    assert [Expression("insts > 1,234,567", COLUMNS).holds({"insts": n}) for n in (1234567, 1234568)] == [0, 1]
    assert Expression("insts in (1,234) and name <> '1,000'", COLUMNS).holds({"insts": 234, "name": "1000"})
    for text in ("insts > 1,050 * floats", "insts / floats > 1,050", "insts > 1,05", "insts > 0,500"):
        with pytest.raises(UsageError, match="syntax error"):
            Expression(text, COLUMNS)


def test_ctrl_c_inside_sqlite_is_not_a_mistake(monkeypatch):
    def interrupt(listed, register):
        raise KeyboardInterrupt

    expression = Expression("has(writes, 'u0')", ["writes"])
    monkeypatch.setattr(columns, "has_register", interrupt)
    with pytest.raises(KeyboardInterrupt):
        expression.holds({"writes": "u0"})


def test_choices_are_checked():
    with pytest.raises(UsageError, match=r"no status 'remove' \(did you mean 'removed'"):
        Expression("status not in ('added', 'remove')", ["status"], choices={"status": ["added", "removed"]})


def test_no_column_is_taken_for_a_keyword():
    for name in columns.catalogue().values():
        if not name.startswith(("llvm_", "dxil_", "sm4_", "has_constant")):
            text = f"{name} is null or {name} = {name.upper()} or {name} in ({name}) or max({name}, {name}) < {name}"
            assert Expression(text, [name]).columns == (name,)


def test_long_and_deep_expressions_work_as_far_as_sqlite_takes_them():
    assert Expression(" or ".join(f"insts = {number}" for number in range(900)), COLUMNS).holds(ROW)
    assert Expression("(" * 80 + "insts > 6" + ")" * 80, COLUMNS).holds(ROW)
