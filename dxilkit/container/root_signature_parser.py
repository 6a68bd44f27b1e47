"""Reads a root signature in HLSL's syntax, with the names that `root_signature_text` writes."""

import re
from collections.abc import Callable, Mapping
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
from lark import Lark, Tree, UnexpectedInput

from dxilkit.container.enums import REGISTER_LETTERS, UNSET, Names
from dxilkit.container.root_signature import (
    ROOT_FLAGS,
    VISIBILITIES,
    DescriptorRange,
    RootParameter,
    RootSignature,
    StaticSampler,
)
from dxilkit.container.root_signature_text import DATA_FLAGS, RANGE_KEYWORDS, SAMPLER_FLAGS, SAMPLER_OPTIONS
from dxilkit.errors import FormatError

# What is ignored lets the text be a macro too, as it stands in a shader's source.
_GRAMMAR = r"""
    start: (clause ("," clause)* ","?)?
    clause: WORD "(" _argument ("," _argument)* ")"
    _argument: clause | option | value
    option: WORD "=" value
    value: WORD ("|" WORD)*
    WORD: /[\w.+-]+/
    %ignore /[\s"\\]+/ | /#\s*define\s+\w+/ | /\/\/.*/ | /\/\*.*?\*\//s
"""
_CLASSES = {keyword.lower(): class_ for class_, keyword in RANGE_KEYWORDS.items()}
_LARGEST_FLOAT = 3.4028235e38


class _Refusal(Exception):
    """A mistake in the text. Its arguments are the node of the parse tree, and what is wrong with it."""


class _Option(NamedTuple):
    field: str
    default: float | str | None
    read: Callable[[str], Any]  # raises ValueError or KeyError


def root_signature_from_text(text: str, path: str = "<text>") -> RootSignature:
    """The root signature that DXC compiles this text to. `path` names the text in errors."""
    try:
        return _root(_parser().parse(text).children)
    except UnexpectedInput as error:
        place = f"line {error.line}, column {error.column}"
        raise FormatError(
            f"{place}: expected a root signature and nothing else, such as CBV(b0), SRV(t0)", path
        ) from error
    except _Refusal as refusal:
        node, reason = refusal.args
        raise FormatError(f"line {node.meta.line}, column {node.meta.column}: {reason}", path) from None


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr", propagate_positions=True)


def _number(word: str, unset: str = "") -> int | None:
    """A 32-bit number. With `unset`, that word and the largest number both give None."""
    number = UNSET if word == unset else int(word)
    if not 0 <= number <= UNSET:
        raise ValueError(word)
    return None if unset and number == UNSET else number


def _float(word: str) -> float:
    number = float(word.removesuffix("F"))
    if not abs(number) <= _LARGEST_FLOAT:
        raise ValueError(word)
    return float(np.float32(number))


def _enumerator(names: Names, prefix: str = "") -> Callable[[str], int]:
    pairs = names.items() if isinstance(names, Mapping) else enumerate(names)
    return {prefix + name: number for number, name in pairs}.__getitem__


def _flags(names: Names, words: str) -> int:
    return 0 if words == "0" else sum({1 << _enumerator(names)(word) for word in words.split("|")})


_SPACE = {"space": _Option("space", 0, _number)}
_STAGES = {f"SHADER_VISIBILITY_{stage.upper()}": stage for stage in VISIBILITIES}
_VISIBILITY = {"visibility": _Option("visibility", "all", _STAGES.__getitem__)}
_ROOT_DATA_FLAGS = {bit: name for bit, name in DATA_FLAGS.items() if name.startswith("DATA_")}
_DESCRIPTOR = _SPACE | _VISIBILITY | {"flags": _Option("flags", 0, partial(_flags, _ROOT_DATA_FLAGS))}
_CONSTANTS = _SPACE | _VISIBILITY | {"num32bitconstants": _Option("constants", None, _number)}
_RANGE = _SPACE | {
    "numdescriptors": _Option("count", 1, partial(_number, unset="UNBOUNDED")),
    "offset": _Option("offset", None, partial(_number, unset="DESCRIPTOR_RANGE_OFFSET_APPEND")),
    "flags": _Option("flags", 0, partial(_flags, DATA_FLAGS)),
}
_SAMPLER = _SPACE | _VISIBILITY | {"flags": _Option("flags", None, partial(_flags, SAMPLER_FLAGS))}
_SAMPLER |= {
    name.lower(): _Option(field, default, _enumerator(names, prefix) if names else _float if "LOD" in name else _number)
    for name, (field, default, prefix, names) in SAMPLER_OPTIONS.items()
}


def _root(clauses: list[Any]) -> RootSignature:
    flags, parameters, samplers = None, [], []
    for clause in clauses:
        keyword, *arguments = clause.children
        match keyword.lower():
            case "rootflags" if flags is None and [one.data for one in arguments] == ["value"]:
                flags = _value(arguments[0], "RootFlags", partial(_flags, ROOT_FLAGS))
            case "descriptortable":
                ranges = tuple(_range(one) for one in arguments if one.data == "clause")
                options = _options(keyword, [one for one in arguments if one.data != "clause"], _VISIBILITY)
                parameters.append(RootParameter("table", ranges=ranges, **options))
            case "rootconstants":
                parameters.append(RootParameter("constants", **_fields(clause, "cbuffer", _CONSTANTS)))
                if parameters[-1].constants is None:
                    raise _Refusal(clause, f"{keyword} needs num32BitConstants")
            case "cbv" | "srv" | "uav" as type_:
                parameters.append(RootParameter(type_, **_fields(clause, _CLASSES[type_], _DESCRIPTOR)))
            case "staticsampler":
                samplers.append(StaticSampler(**_fields(clause, "sampler", _SAMPLER)))
            case _:
                raise _Refusal(clause, f"expected a root parameter, a sampler or one RootFlags, found {keyword}")
    if all(sampler.flags is None for sampler in samplers):
        return RootSignature("1.1", flags or 0, tuple(parameters), tuple(samplers))
    flagged = tuple(sampler._replace(flags=sampler.flags or 0) for sampler in samplers)
    return RootSignature("1.2", flags or 0, tuple(parameters), flagged)


def _range(clause: Tree[Any]) -> DescriptorRange:
    if not (class_ := _CLASSES.get(str(clause.children[0]).lower())):
        raise _Refusal(clause, f"a descriptor table cannot hold {clause.children[0]}")
    return DescriptorRange(class_, **_fields(clause, class_, _RANGE))


def _fields(clause: Any, class_: str, options: Mapping[str, _Option]) -> dict[str, Any]:
    """A clause's register and options, by the names of its record's fields."""
    keyword, *arguments = clause.children
    letter = REGISTER_LETTERS[class_]
    register = next((one for one in arguments if one.data == "value"), None)
    if not register or not re.fullmatch(rf"{letter}\d+", register.children[0]):
        raise _Refusal(clause, f"{keyword} needs a register, such as {letter}0")
    fields = _options(keyword, [one for one in arguments if one is not register], options)
    return fields | {"register": _value(register, "a register", lambda word: _number(word[1:]))}


def _options(keyword: str, arguments: list[Any], options: Mapping[str, _Option]) -> dict[str, Any]:
    given = {}
    for argument in arguments:
        name = argument.children[0]
        option = options.get(name.lower()) if argument.data == "option" else None
        if option is None or option.field in given:
            raise _Refusal(argument, f"{keyword} cannot take {name}{' twice' if option else ''}")
        given[option.field] = _value(argument.children[1], name, option.read)
    return {option.field: option.default for option in options.values()} | given


def _value(value: Any, name: str, read: Callable[[str], Any]) -> Any:
    words = "|".join(value.children)
    try:
        return read(words.upper())
    except (KeyError, ValueError):
        raise _Refusal(value, f"{name} cannot be {words}") from None
