"""How LLVM's text spells names and strings, and the cap on how much of it is made."""

import re
from collections.abc import Sequence

import numpy as np

from dxilkit import limits
from dxilkit.ir.records import Records
from dxilkit.text import encode

_PLAIN_NAME = re.compile(r"[-A-Za-z._][-A-Za-z._0-9]*")
_ESCAPED = re.compile(rb"[^ !#-\[\]-~]")


class TextLimit:
    """Counts text as it is made. A small file can name something long so often that the text would not fit."""

    def __init__(self, module: Records) -> None:
        self._module, self._room = module, limits.MAX_MODULE_TEXT

    def spend(self, text: str) -> str:
        self._room -= len(text)
        if self._room < 0:
            self.reserve(0)
        return text

    def join(self, parts: Sequence[str]) -> str:
        self.reserve(sum(map(len, parts)))
        return ", ".join(parts)

    def reserve(self, size: int) -> None:
        self._room -= size
        if self._room < 0:
            raise self._module.limit_error(f"the text takes more than {limits.MAX_MODULE_TEXT:,} bytes to make")


def left(text: str, width: int) -> str:
    """Text padded on the right to `width` bytes, not characters."""
    return text + " " * (width - len(encode(text)))


def shortest_decimal(number: float, kind: str) -> str:
    """The fewest digits that give a "half", "float" or "double" back."""
    return str({"half": np.float16, "float": np.float32}.get(kind, np.float64)(number))


def quoted(text: str | bytes) -> str:
    return f'"{escaped(encode(text) if isinstance(text, str) else text)}"'


def escaped(data: bytes, special: re.Pattern[bytes] = _ESCAPED) -> str:
    """Bytes with each special one as a backslash and two hexadecimal digits."""
    return special.sub(lambda match: b"\\%02X" % match[0][0], data).decode()


def identifier(name: str) -> str:
    """A name as it follows `%` or `@`."""
    return name if _PLAIN_NAME.fullmatch(name) else quoted(name)
