"""Expressions as sqlglot parses them. Each part gets a kind, and what cannot mean what was typed is refused.

SQLite runs the user's own text. Only columns and literals are replaced, so its grammar and functions stay exact.
"""

import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import StrEnum
from fnmatch import fnmatchcase
from itertools import accumulate, pairwise, takewhile

from sqlglot import ParseError, TokenError, exp
from sqlglot.dialects.sqlite import SQLite
from sqlglot.tokenizer_core import Token, TokenType

from dxilkit.stages import PROFILES
from dxilkit.tables import columns, constants
from dxilkit.text import did_you_mean, nearest
from dxilkit.usage import Usage


class Kind(StrEnum):
    NUMBER = "a number"
    FLAG = "a flag"  # a number that is 0 or 1
    CONDITION = "a condition"
    TEXT = "text"
    MODEL = "a shader model"
    UNKNOWN = "anything"


_NUMERIC = {Kind.NUMBER, Kind.FLAG, Kind.CONDITION}
_EQUALITIES = (exp.EQ, exp.NEQ, exp.NullSafeEQ, exp.NullSafeNEQ, exp.In)
_COMPARISONS = (*_EQUALITIES, exp.LT, exp.LTE, exp.GT, exp.GTE, exp.Between)
_ARITHMETIC = (exp.Add, exp.Sub, exp.Mul, exp.Div, exp.Mod, exp.Neg, exp.BitwiseLeftShift, exp.BitwiseRightShift)
_TEXT_FUNCTIONS = {"hex", "lower", "ltrim", "printf", "replace", "rtrim", "substr", "substring", "trim", "upper"}
_NUMBER_FUNCTIONS = {"abs", "ceil", "floor", "instr", "length", "log", "log2", "pow", "round", "sign", "sqrt"}
_CONNECTIVES = {TokenType.DPIPE: "or", TokenType.PIPE: "or", TokenType.DAMP: "and", TokenType.AMP: "and"}
_NUMERAL = re.compile(r" *-?([0-9]+\.?[0-9]*|\.[0-9]+)(e[+-]?[0-9]+)? *", re.IGNORECASE)
_MODEL = re.compile(r"(?![4-6][0-9])([0-9]{1,3})(?:\.(0?[0-9]|10|[1-9][1-9])?)?")  # 60 and 6.50 are slips
_GROUPED = re.compile(r"[1-9][0-9]{0,2}(,[0-9]{3})+\b")
_MOST_NODES = 20_000  # nested calls can make the parser backtrack without end
_PARSER_FRAMES = 3000  # enough for the hundred nested brackets that SQLite takes


def sort_terms(text: str) -> list[tuple[str, str]]:
    """`a, max(b, c) asc` as its expressions and their directions. Raises ValueError, as `Translation` does."""
    tokens, terms = _tokens(text), []
    commas = [at for at, depth in enumerate(_depths(tokens)) if not depth and tokens[at].token_type == TokenType.COMMA]
    for before, after in pairwise([-1, *commas, len(tokens)]):
        term = tokens[before + 1 : after]
        direction = term.pop().text if term and term[-1].token_type in (TokenType.ASC, TokenType.DESC) else ""
        terms.append((text[term[0].start : term[-1].end + 1] if term else "", direction))
    return terms


class Translation:
    """An expression checked and respelled as `sql`, for a table that has its `columns`. A refusal is a ValueError."""

    def __init__(self, text: str, names: Iterable[str], choices: Mapping[str, Sequence[str]], condition: bool) -> None:
        self._known, self._choices, self._condition = {name.lower(): name for name in names}, choices, condition
        self._kinds: dict[int, Kind] = {}
        self._edits: dict[tuple[int, int], str] = {}  # by the first and last character that they replace
        text = _without_separators(text)
        tokens = list(_with_constants(text, _tokens(text)))
        tree = _parse(text, tokens)
        self.columns = [self._name(column) for column in tree.find_all(exp.Column, bfs=False)]
        try:
            for node in reversed(list(tree.dfs())):  # children first, with no recursion, as `or` may join hundreds
                self._kinds[id(node)] = self._check(node)
            if condition:
                self._expect_condition(tree)
        except ValueError as mistake:
            raise ValueError(f"{mistake}{_connective_hint(tokens)}") from None
        if not condition and isinstance(tree.unnest(), exp.Literal):
            raise ValueError("it is a constant, so it orders nothing; a column goes in no quotes")
        self.kind, self.sql = self._kind(tree), text[: tokens[-1].end + 1]
        for (first, last), replacement in sorted(self._edits.items(), reverse=True):
            self.sql = f"{self.sql[:first]} {replacement} {self.sql[last + 1 :]}"
        if isinstance(tree, exp.Collate) and tree.right.name.lower() == "nocase":
            self.sql = f"lower({self.sql})"  # a sort sees only the values

    def _check(self, node: exp.Expr) -> Kind:
        """The kind of a node whose children have theirs."""
        operands = list(node.iter_expressions())
        match node:
            case exp.Column():
                return self._column(node)
            case exp.Literal():
                return Kind.TEXT if node.is_string else Kind.NUMBER
            case exp.Boolean():
                return Kind.FLAG
            case exp.Paren() | exp.Collate() | exp.Escape() | exp.Pos():
                return self._kind(node.this)
            case exp.And() | exp.Or() | exp.Not():
                for operand in operands:
                    self._expect_condition(operand)
                return Kind.CONDITION
            case exp.Predicate():
                return self._predicate(node, operands)
            case exp.BitwiseAnd() | exp.BitwiseOr() | exp.DPipe():
                return self._joined(node)
            case exp.Case():
                return self._case(node)
            case exp.Cast():
                return Kind.TEXT if node.to.is_type(*exp.DataType.TEXT_TYPES) else Kind.NUMBER
            case exp.Func():
                return self._call(_function(node), operands)
        return self._arithmetic(node, operands) if isinstance(node, _ARITHMETIC) else Kind.UNKNOWN

    def _name(self, column: exp.Column) -> str:
        name = ".".join(part.name for part in column.parts)
        name, bracket, number = name.partition("(") if constants.is_column(column.name) else (name, "", "")
        if name.lower() in self._known:
            return self._known[name.lower()] + bracket + number
        is_text = column.this.args.get("quoted") or any(name in values for values in self._choices.values())
        advice = f"; text goes in single quotes: {name!r}" if is_text else ""
        raise ValueError(columns.no_such_column(name, self._known.values(), advice))

    def _column(self, column: exp.Column) -> Kind:
        name = self._name(column)
        bare, sql = name.rpartition(".")[2], f'"{name}"'
        if bare == "member" and self._condition and not _is_tested_for_null(column):
            sql = f"ifnull({sql}, '')"  # a shader outside a pack has no member, which is an answer and no gap
            if name != bare:  # but the missing side of an added or removed shader stays null
                self.columns.append(name.replace(bare, "name"))
                sql = f'iif("{self.columns[-1]}" IS NULL, NULL, {sql})'
        self._edits[column.parts[0].meta["start"], column.parts[-1].meta["end"]] = sql
        if bare in self._choices or columns.kind(bare) != columns.NUMBER:
            return Kind.MODEL if bare == "model" else Kind.TEXT
        is_flag = Usage._field_defaults.get(bare) is False or bare.endswith("_changed") or constants.is_column(bare)
        return Kind.FLAG if is_flag else Kind.NUMBER

    def _expect_condition(self, node: exp.Expr) -> None:
        inner = node.unnest()
        if isinstance(inner, exp.Literal) and isinstance(node.parent, exp.Connector) and inner.name not in ("0", "1"):
            raise ValueError(f"{_shown(inner)} is a constant, not a condition; for several values, write x in (a, b)")
        if inner.is_string:
            raise ValueError("it is text, not a condition; cmd.exe keeps single quotes, so use double ones around it")
        if self._kind(node) in (Kind.TEXT, Kind.MODEL):
            raise ValueError(f"{_shown(node)} is text, not a condition; compare it, or ask whether it is not null")

    def _predicate(self, node: exp.Expr, operands: list[exp.Expr]) -> Kind:
        if all(operand.unnest().is_string for operand in operands):
            raise ValueError(f"{_shown(node)} compares text with text and reads no column; a column goes in no quotes")
        if isinstance(node, _COMPARISONS):
            of_truths = isinstance(node, _EQUALITIES) and Kind.NUMBER not in map(self._kind, operands)
            if any(isinstance(operand, exp.Predicate) for operand in operands) and not of_truths:
                raise ValueError("comparisons do not chain; write a < b and b < c")
            for other in operands[1:]:
                self._compare(operands[0], other, isinstance(node, _EQUALITIES))
        elif isinstance(node, exp.Like | exp.Glob) and node.right.is_string:
            name, pattern = _bare_name(node.left), node.right.name.lower()
            pattern = pattern if isinstance(node, exp.Glob) else pattern.translate(str.maketrans("%_*?", "*?%%"))
            if name in self._choices and not any(fnmatchcase(value, pattern) for value in self._choices[name]):
                raise self._no_such_value(name, node.right.name)
        return Kind.CONDITION

    def _compare(self, left: exp.Expr, right: exp.Expr, equality: bool) -> None:
        left, right = left.unnest(), right.unnest()
        if isinstance(left, exp.Null) or isinstance(right, exp.Null):
            raise ValueError("a comparison with null is never true; write is null, or is not null")
        if isinstance(left, exp.Tuple):
            for one, other in zip(left.expressions, right.expressions, strict=False):
                self._compare(one, other, equality)
        elif isinstance(right, exp.Literal):
            self._fit(right, left, equality)
        elif isinstance(left, exp.Literal):
            self._fit(left, right, equality)
        kinds = {self._kind(left), self._kind(right)}
        if kinds & _NUMERIC and kinds & {Kind.TEXT, Kind.MODEL}:
            sides = (f"{self._kind(side)} ({_shown(side)})" for side in (left, right))
            raise ValueError(f"it compares {' with '.join(sides)}; text goes in single quotes, and numbers in digits")

    def _fit(self, literal: exp.Expr, subject: exp.Expr, equality: bool) -> None:
        """Read a literal as the kind of thing that it is compared with, where nothing else can have been meant."""
        kind, name, typed = self._kind(subject), _bare_name(subject), literal.name
        if kind == Kind.MODEL:
            if not (model := _MODEL.fullmatch(typed)):
                digits = re.search(r"([4-6])[._,]?(10|[0-9])", typed)
                hint = f" (did you mean {digits[1]}.{digits[2]}?)" if digits else " such as 6.2"
                raise ValueError(f"{_shown(literal)} is not a shader model{hint}")
            self._replace(literal, f"'{int(model[1])}.{int(model[2] or 0)}' COLLATE version", kind)
        elif kind == Kind.CONDITION and _NUMERAL.fullmatch(typed) and float(typed) > 1:
            raise ValueError(f"{_shown(subject)} is only 0 or 1; join comparisons with and")
        elif kind in _NUMERIC and literal.is_string and _NUMERAL.fullmatch(typed):
            self._replace(literal, f"({typed})", kind)
        elif equality and name in ("name", "member") and typed.isdecimal():
            self._replace(literal, f"'{typed}'", kind)
        elif equality and name in self._choices:
            value = typed if isinstance(subject, exp.Column) else typed.lower()
            if value not in self._choices[name]:
                raise self._no_such_value(name, typed)

    def _joined(self, node: exp.Binary) -> Kind:
        """The kind of `||`, `|` or `&`. SQL joins text or bits with them, so one that was meant as logic is refused."""
        kinds = {self._kind(node.left), self._kind(node.right)}
        comparison = node.parent if isinstance(node.parent, exp.Predicate) else None
        if isinstance(node, exp.DPipe):
            is_odd_text = Kind.NUMBER in kinds or isinstance(node.left, exp.Null) or not node.find(exp.Column)
            outer = comparison and comparison.find_ancestor(exp.Predicate, exp.Func)
            splits = comparison and (is_odd_text or isinstance(outer, exp.Predicate))
            if not splits and not kinds & {Kind.FLAG, Kind.CONDITION}:
                return Kind.TEXT
        elif kinds == {Kind.FLAG} or (isinstance(node, exp.BitwiseAnd) and kinds <= {Kind.FLAG, Kind.CONDITION}):
            return Kind.FLAG
        elif kinds <= {Kind.NUMBER, Kind.UNKNOWN}:
            is_exact = isinstance(node.parent, exp.Paren) or (isinstance(node, exp.BitwiseOr) and not comparison)
            if is_exact or not node.right.find(exp.Column):  # a constant is a mask
                return Kind.NUMBER
        raise ValueError(f"{_shown(node)} does not join conditions")

    def _arithmetic(self, node: exp.Expr, operands: list[exp.Expr]) -> Kind:
        for operand in (operand.unnest() for operand in operands):
            is_text = isinstance(operand, exp.Column | exp.Literal) and self._kind(operand) == Kind.TEXT
            if is_text and not _NUMERAL.fullmatch(operand.name):
                raise ValueError(f"{_shown(operand)} is text, and arithmetic needs numbers")
            if isinstance(node, exp.Div) and operand.name.isdecimal() and not node.find(exp.Cast):
                self._replace(operand, f"{operand.name}.0", Kind.NUMBER)  # or 105 / 100 would be 1
        return Kind.NUMBER

    def _case(self, node: exp.Case) -> Kind:
        for branch in node.args["ifs"]:
            if node.this:
                self._compare(node.this, branch.this, equality=True)
            else:
                self._expect_condition(branch.this)
        return self._shared([*(branch.args["true"] for branch in node.args["ifs"]), node.args.get("default")])

    def _call(self, name: str, arguments: list[exp.Expr]) -> Kind:
        if name in ("min", "max", "nullif"):
            for one, other in pairwise(arguments):
                self._compare(one, other, equality=False)
        if name in ("min", "max", "nullif", "coalesce", "ifnull"):
            return self._shared(arguments)
        if name == "iif" and arguments:
            self._expect_condition(arguments[0])
            return self._shared(arguments[1:])
        if name == "has" and len(arguments) == 2:
            listed, register = arguments
            if not any(_bare_name(column) in columns.BINDINGS for column in listed.find_all(exp.Column)):
                raise ValueError(f"has needs one of {', '.join(columns.BINDINGS)} first, as in has(writes, 'u3')")
            if isinstance(register, exp.Literal) and columns.has_register("none", register.name) is None:
                raise ValueError(f"{_shown(register)} is not a register, such as 'u3' or 't0,space1'")
            return Kind.CONDITION
        return Kind.TEXT if name in _TEXT_FUNCTIONS else Kind.NUMBER if name in _NUMBER_FUNCTIONS else Kind.UNKNOWN

    def _shared(self, alternatives: Sequence[exp.Expr | None]) -> Kind:
        """The kind of a choice among these alternatives, as in `case` or `max`. Beside a model, a number is a model."""
        nodes = [node for node in alternatives if node and not isinstance(node, exp.Null)]
        if model := next((node for node in nodes if self._kind(node) == Kind.MODEL), None):
            for number in (node for node in nodes if node.is_number):
                self._fit(number, model, equality=False)
            return Kind.MODEL
        kinds = {Kind.NUMBER if kind in _NUMERIC else kind for kind in map(self._kind, nodes)}
        return kinds.pop() if len(kinds) == 1 else Kind.UNKNOWN

    def _no_such_value(self, name: str, value: str) -> ValueError:
        """The refusal of a misspelt stage or status, which would quietly match nothing and so pass every gate."""
        hint = did_you_mean(nearest(PROFILES.get(value.lower().rstrip("%*"), value), self._choices[name], 1))
        return ValueError(f"there is no {name} {value!r}{hint}; it is one of {', '.join(self._choices[name])}")

    def _kind(self, node: exp.Expr) -> Kind:
        return self._kinds[id(node)]

    def _replace(self, literal: exp.Expr, sql: str, kind: Kind) -> None:
        if "start" in literal.meta:  # the parser makes .5 from two tokens, and gives it no place
            self._edits[literal.meta["start"], literal.meta["end"]] = sql
            self._kinds[id(literal)] = kind


def _tokens(text: str) -> list[Token]:
    try:
        tokens = SQLite().tokenize(f"({text}")[1:]  # as a first word, `replace` would start a statement
    except TokenError:
        raise ValueError("a quote or a comment is not closed") from None
    for token in tokens:
        token.start, token.end = token.start - 1, token.end - 1
    if not tokens:
        raise ValueError("it is empty")
    statements = (TokenType.SEMICOLON, TokenType.SELECT, TokenType.VALUES, TokenType.WITH)
    if any(token.token_type in statements for token in tokens):
        raise ValueError("it must be one expression, with no statement or subquery")
    if min(depths := _depths(tokens)) < 0 or depths[-1]:
        raise ValueError("its brackets do not match")
    return tokens


def _without_separators(text: str) -> str:
    """The text with 7,000 as 7000. Not in brackets, where commas part lists, nor beside * or /, as in 1,050 * x."""
    tokens = _tokens(text)
    if any(token.token_type in (TokenType.STAR, TokenType.SLASH) for token in tokens):
        return text
    for token, depth in zip(tokens, _depths(tokens), strict=True):
        if not depth and token.token_type == TokenType.NUMBER and (number := _GROUPED.match(text, token.start)):
            text = text[: token.start] + number[0].replace(",", "").ljust(len(number[0])) + text[number.end() :]
    return text


def _with_constants(text: str, tokens: list[Token]) -> Iterator[Token]:
    """Each call of `has_constant` becomes one name, since a scan works it out as it does a column."""
    rest = iter(tokens)
    for token in rest:
        if token.token_type == TokenType.VAR and token.text.lower() == constants.FUNCTION:
            call = [*takewhile(lambda one: one.token_type != TokenType.R_PAREN, rest)]
            opens = bool(call) and call[0].token_type == TokenType.L_PAREN
            token.end = text.index(")", call[-1].end + 1) if opens else token.end
            token.text = constants.column_name(text[call[0].end + 1 : token.end] if opens else "")
        yield token


def _depths(tokens: list[Token]) -> list[int]:
    return list(accumulate({TokenType.L_PAREN: 1, TokenType.R_PAREN: -1}.get(token.token_type, 0) for token in tokens))


def _parse(text: str, tokens: list[Token]) -> exp.Expr:
    for token in tokens:  # this comment keeps a call as it was typed, where sqlglot would translate it
        token.comments = [exp.SQLGLOT_ANONYMOUS] if token.token_type == TokenType.R_PAREN else []
    frames = sys.getrecursionlimit()
    sys.setrecursionlimit(max(frames, _PARSER_FRAMES))
    try:
        (tree,) = SQLite().parser(max_nodes=_MOST_NODES).parse_into(exp.Condition, tokens, text)
    except ParseError as error:
        reason, near = (error.errors[0][key] for key in ("description", "highlight"))
        if reason.startswith("Maximum"):  # of depth, or of nodes
            raise RecursionError from None
        fault = "something is missing" if reason.startswith("Required") else "syntax error"
        raise ValueError(f'{fault} near "{near}"{_connective_hint(tokens)}') from None
    finally:
        sys.setrecursionlimit(frames)
    assert tree
    return tree


def _connective_hint(tokens: list[Token]) -> str:
    sign = next((token for token in tokens if token.token_type in _CONNECTIVES), None)
    return f"; for {sign.text}, did you mean {_CONNECTIVES[sign.token_type]!r}?" if sign else ""


def _function(node: exp.Expr | None) -> str:
    return node.name.lower() if isinstance(node, exp.Anonymous) else node.key if node else ""


def _bare_name(node: exp.Expr) -> str:
    """The column that a node reads, in whatever letter case, with no `old.` or `new.`."""
    while _function(node) in ("paren", "collate", "lower", "upper"):
        node = next(node.iter_expressions(), exp.Null())
    return node.name.lower().rpartition(".")[2] if isinstance(node, exp.Column) else ""


def _is_tested_for_null(node: exp.Expr | None) -> bool:
    while node and _function(node) not in ("coalesce", "ifnull", "typeof"):
        if isinstance(node, exp.Is) and isinstance(node.right, exp.Null):
            break
        node = node.parent
    return node is not None


def _shown(node: exp.Expr) -> str:
    return node.sql("sqlite", comments=False, normalize_functions=False)
